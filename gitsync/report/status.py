"""What `status` and `history` print, as text and as JSON."""

from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime

from gitsync.model.control import Approval, ControlCommand
from gitsync.model.durations import format_duration
from gitsync.model.objects import Object
from gitsync.model.record import Pass
from gitsync.model.status import Status
from gitsync.model.words import counted
from gitsync.report.json_report import document, finding_data, progress_data, timestamp
from gitsync.report.parts.clusters import worth_naming
from gitsync.report.parts.findings import finding_lines
from gitsync.report.parts.layout import Line, Tone, moment, page, titled, wrap
from gitsync.report.parts.progress import pool_lines
from gitsync.report.parts.schedule import approve_command
from gitsync.report.text import result_tone

_Sections = Callable[[Status, int], list[list[Line]]]


def status_text(statuses: Sequence[Status], *, width: int = 80, colour: bool = False) -> str:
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


def _last(status: Status) -> Pass | None:
    return status.record.last if status.record else None


def _approval(status: Status) -> Approval | None:
    """The approval that has been given, unless it is used up."""
    approval = status.control.approval
    spent = status.record.spent if status.record else None
    return approval if approval and approval.order.time != spent else None


def _awaited(status: Status) -> str | None:
    digests = status.record.digests if status.record and status.record.awaiting else ()
    approval = _approval(status)
    return digests[0] if digests and not (approval and approval.digest in digests) else None


def _when(time: datetime, now: datetime) -> str:
    return f"{moment(time.astimezone(UTC))} ({format_duration(now - time)} ago)"


def _order(order: ControlCommand, now: datetime) -> str:
    return f"by {order.by}, {_when(order.time, now)}" + (f": {order.reason}" if order.reason else "")


def _status_sections(status: Status, width: int) -> list[list[Line]]:
    facts = [line for key, text, tone in _facts(status) for line in wrap(f"{key:<11}", text, width, tone)]
    return [facts, titled("Progress", pool_lines([("", each) for each in status.progress], width))]


def _facts(status: Status) -> Iterator[tuple[str, str, Tone]]:
    now, control, last, digest = status.time, status.control, _last(status), _awaited(status)
    if last:
        # The lines on the approval, below, say the same.
        repeated = digest and f"`{approve_command(digest)}`" in last.message
        why = f": {last.message}" if last.message and not repeated else ""
        yield "Result", last.result + why, result_tone(last.result)
    elif not status.problem:
        yield "Result", "never synced", Tone.YELLOW
    if control.suspended:
        yield "Suspended", _order(control.suspended, now), Tone.YELLOW
        yield "", "to go on: gitsync resume", Tone.BOLD
    elif control.resumed:
        yield "Resumed", _order(control.resumed, now), Tone.PLAIN
    if approval := _approval(status):
        window = ", opening the window once," if approval.open_window else ""
        yield "Approved", f"{approval.digest}{window} {_order(approval.order, now)}", Tone.PLAIN
    record = status.record
    if record and digest:
        yield "Approval", f"awaited: {record.awaiting}", Tone.YELLOW
        yield "", f"to go on: {approve_command(digest)}", Tone.BOLD
    for pool, order in control.dismissed.items():
        yield "Dismissed", f"{pool} {_order(order, now)}", Tone.PLAIN
    details = {
        "Source": record and record.source.removesuffix("#."),
        "Commit": last and f"{(last.revision or '')[:12]} {last.subject}".strip(),
        "Author": last and last.author,
        "When": last and _when(last.time, now),
        "Checked": status.checked and _when(status.checked, now),
        "Lease": status.holder and f"held by {status.holder}",
        "Managed": record and counted(len(record.objects), "object"),
    }
    yield from ((key, text, Tone.PLAIN) for key, text in details.items() if text)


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
    for change in [*entry.changes, *([f"and {entry.more} more"] if entry.more else [])]:
        lines += wrap("      ", change, width, hang=8)
    return lines


def _json(statuses: Sequence[Status], body: Callable[[Status], Object]) -> str:
    clusters = [
        {"name": each.cluster, "problem": each.problem and finding_data(each.problem), **body(each)}
        for each in statuses
    ]
    return document({"clusters": clusters})


def _status_data(status: Status) -> Object:
    record, control, last, approval = status.record, status.control, _last(status), _approval(status)
    return {
        "source": (record and record.source) or None,
        "last": last and _pass_data(last),
        "checked": timestamp(status.checked),
        "holder": status.holder,
        "managed": record and len(record.objects),
        "suspended": control.suspended and _order_data(control.suspended),
        "resumed": control.resumed and _order_data(control.resumed),
        "approval": approval
        and {"digest": approval.digest, "openWindow": approval.open_window, **_order_data(approval.order)},
        "awaitedDigest": _awaited(status),
        "dismissed": [{"pool": pool, **_order_data(order)} for pool, order in control.dismissed.items()],
        "progress": [progress_data(each) for each in status.progress],
    }


def _order_data(order: ControlCommand) -> Object:
    return {"by": order.by, "time": timestamp(order.time), "reason": order.reason or None}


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
    }
