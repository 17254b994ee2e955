"""What `status` and `history` print, as text and as JSON."""

from collections.abc import Callable, Sequence
from datetime import UTC

from gitsync.model.control import ControlCommand, Rollback
from gitsync.model.objects import Object
from gitsync.model.record import Pass
from gitsync.model.status import Status
from gitsync.report.fleet_status import fleet_sections
from gitsync.report.json_report import cluster_data, document, progress_data, timestamp
from gitsync.report.parts.clusters import worth_naming
from gitsync.report.parts.facts import background, fact_lines, facts_of
from gitsync.report.parts.findings import finding_lines
from gitsync.report.parts.layout import Line, Tone, moment, page, titled, wrap
from gitsync.report.parts.progress import pool_lines
from gitsync.report.parts.verdict import result_tone

_Sections = Callable[[Status, int], list[list[Line]]]


def status_text(statuses: Sequence[Status], *, width: int = 80, colour: bool = False) -> str:
    if len(statuses) > 1:
        return page(fleet_sections(statuses, width), colour)
    return _text(statuses, _status_sections, width, colour)


def history_text(statuses: Sequence[Status], *, width: int = 80, colour: bool = False) -> str:
    return _text(statuses, _history_sections, width, colour)


def status_json(statuses: Sequence[Status]) -> str:
    return _json(statuses, _status_data)


def history_json(statuses: Sequence[Status]) -> str:
    return _json(statuses, lambda status: {"history": [_pass_data(each) for each in _history(status)]})


def _text(statuses: Sequence[Status], body: _Sections, width: int, colour: bool) -> str:
    named = worth_naming([status.cluster for status in statuses])
    sections = []
    for status in statuses:
        head = wrap("Cluster ", status.cluster, width, Tone.BOLD) if named else []
        head += finding_lines(status.problem, [], width) if status.problem else []
        first, *rest = body(status, width) or [[]]
        sections += [head + first, *rest]
    return page(sections, colour) or "no clusters\n"


def _history(status: Status) -> tuple[Pass, ...]:
    return status.record.history if status.record else ()


def _status_sections(status: Status, width: int) -> list[list[Line]]:
    facts = fact_lines([*facts_of(status), *background(status)], width)
    return [facts, titled("Progress", pool_lines([("", each) for each in status.progress], width))]


def _history_sections(status: Status, width: int) -> list[list[Line]]:
    if passes := _history(status):
        return [_pass_lines(each, width) for each in passes]
    if status.problem:
        return []
    return [[Line("no pass has changed anything or failed" if status.record else "never synced")]]


def _pass_lines(entry: Pass, width: int) -> list[Line]:
    head = [moment(entry.time.astimezone(UTC)), entry.result, (entry.revision or "")[:12], entry.author]
    lines = wrap("", "  ".join(filter(None, head)), width, result_tone(entry.result), hang=4)
    for text in filter(None, [entry.subject, entry.message and f"{entry.result}: {entry.message}"]):
        lines += wrap("    ", text, width, hang=6)
    if order := entry.approval:
        lines += wrap("    ", f"approved {order.told}", width, hang=6)
    for change in [*entry.changes, *([f"and {entry.more} more"] if entry.more else [])]:
        lines += wrap("      ", change, width, hang=8)
    for drift in entry.drifts:
        setter = f" was set by {drift.manager}" if drift.manager else " was changed"
        lines += wrap("    ", f"drift: {drift.field} of {drift.object}{setter}", width, hang=6)
    return lines


def _json(statuses: Sequence[Status], body: Callable[[Status], Object]) -> str:
    return document({"clusters": [cluster_data(each) | body(each) for each in statuses]})


def _status_data(status: Status) -> Object:
    record, control, last, approval = status.record, status.control, status.last, status.approval
    return {
        "source": (record and record.source) or None,
        "last": last and _pass_data(last),
        "checked": timestamp(status.checked),
        "holder": status.holder,
        "managed": record and len(record.objects),
        "suspended": control.suspended and _order_data(control.suspended),
        "resumed": control.resumed and _order_data(control.resumed),
        "approval": approval
        and {
            "digest": approval.digest,
            "openWindow": approval.open_window,
            "now": approval.now,
            "pool": approval.pool or None,
            **_order_data(approval.order),
        },
        "awaitedDigest": status.awaited_digest,
        "digest": status.digest,
        "rollbacks": [_rollback_data(each) for each in control.rollbacks],
        "pausedPools": status.paused_pools,
        "suspendedPools": [{"pool": pool, **_order_data(o)} for pool, o in control.suspended_pools.items()],
        "skippedClusters": [
            {"cluster": name, **_order_data(o)} for name, o in control.skipped_clusters.items()
        ],
        "dismissed": [{"pool": pool, **_order_data(order)} for pool, order in control.dismissed.items()],
        "progress": [progress_data(each) for each in status.progress],
    }


def _order_data(order: ControlCommand) -> Object:
    return {"by": order.by, "time": timestamp(order.time), "reason": order.reason or None}


def _rollback_data(rollback: Rollback) -> Object:
    return {
        "to": rollback.to,
        "pools": [pool.short for pool in rollback.pools],
        "objects": [str(ref) for ref in rollback.objects],
        "wave": rollback.wave or None,
        "automatic": rollback.automatic,
        **_order_data(rollback.order),
    }


def _pass_data(entry: Pass) -> Object:
    return {
        "time": timestamp(entry.time),
        "result": entry.result,
        "message": entry.message or None,
        "revision": entry.revision,
        "author": entry.author or None,
        "subject": entry.subject or None,
        "changes": entry.changes,
        "moreChanges": entry.more,
        "approvedBy": entry.approval and entry.approval.by,
        "approval": entry.approval and _order_data(entry.approval),
        "drifts": [
            {"object": d.object, "field": d.field, "manager": d.manager or None} for d in entry.drifts
        ],
        "reverted": entry.reverted,
    }
