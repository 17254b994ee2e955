"""What `status` says of one cluster, as labelled facts."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from gitsync.model.control import ControlCommand
from gitsync.model.durations import format_duration
from gitsync.model.status import Status
from gitsync.model.words import counted, listed
from gitsync.report.parts.layout import Line, Tone, moment, wrap
from gitsync.report.parts.schedule import approve_command
from gitsync.report.parts.verdict import result_tone
from gitsync.rollout.provenance import origin


class Fact(NamedTuple):
    label: str
    text: str
    tone: Tone = Tone.PLAIN


def fact_lines(facts: Iterable[Fact], width: int) -> list[Line]:
    return [line for label, text, tone in facts for line in wrap(f"{label:<11}", text, width, tone)]


def _when(time: datetime, now: datetime) -> str:
    return f"{moment(time.astimezone(UTC))} ({format_duration(now - time)} ago)"


def _ordered(order: ControlCommand, now: datetime | None) -> str:
    """Who gave an order and why; with `now`, also when."""
    if now is None:
        return order.told
    return f"by {order.by}, {_when(order.time, now)}" + (f": {order.reason}" if order.reason else "")


def result_fact(status: Status) -> Iterator[Fact]:
    last, digest = status.last, status.awaited_digest
    if last:
        # The lines on the approval say the same.
        repeated = digest and f"`{approve_command(digest)}`" in last.message
        why = f": {last.message}" if last.message and not repeated else ""
        yield Fact("Result", last.result + why, result_tone(last.result))
    elif not status.problem:
        yield Fact("Result", "never synced", Tone.YELLOW)


def holds(status: Status, now: datetime | None, where: str = "") -> Iterator[Fact]:
    """The orders that stand until a person ends them. `where` is the flag that names the cluster."""
    control = status.control
    if control.suspended:
        yield Fact("Suspended", _ordered(control.suspended, now), Tone.YELLOW)
        yield Fact("", f"to go on: gitsync resume{where}", Tone.BOLD)
    for pool, order in control.suspended_pools.items():
        yield Fact("Suspended", f"pool {pool} {_ordered(order, now)}", Tone.YELLOW)
        yield Fact("", f"to go on: gitsync resume --pool {pool}{where}", Tone.BOLD)
    for each in control.rollbacks:
        pools = listed(pool.short for pool in each.pools)
        yield Fact("Rollback", f"{pools} held at commit {each.to[:12]} {_ordered(each.order, now)}", Tone.RED)
        yield Fact("", "to go on: commit a fix or a revert", Tone.BOLD)


def paused(status: Status) -> Iterator[Fact]:
    if pools := status.paused_pools:
        yield Fact("Paused", f"{listed(pools, 10)} by gitsync, so that the nodes reboot once", Tone.YELLOW)


def skipped(status: Status, now: datetime | None) -> Iterator[Fact]:
    for name, order in status.control.skipped_clusters.items():
        yield Fact("Skipped", f"cluster {name} {_ordered(order, now)}", Tone.YELLOW)


def awaited(status: Status, digest: str) -> Iterator[Fact]:
    yield Fact("Approval", f"awaited: {status.record.awaiting if status.record else ''}", Tone.YELLOW)
    yield Fact("", f"to go on: {approve_command(digest)}", Tone.BOLD)


def facts_of(status: Status) -> Iterator[Fact]:
    now, control = status.time, status.control
    yield from (*result_fact(status), *holds(status, now), *paused(status), *skipped(status, now))
    if control.resumed and not control.suspended:
        yield Fact("Resumed", _ordered(control.resumed, now))
    if approval := status.approval:
        terms = {
            f"for pool {approval.pool}": approval.pool,
            "opening the window once": approval.open_window,
            "past waves, soaks and windows": approval.now,
        }
        how = "".join(f", {text}" for text, given in terms.items() if given)
        yield Fact("Approved", f"{approval.digest}{how}{how and ','} {_ordered(approval.order, now)}")
    if digest := status.awaited_digest:
        yield from awaited(status, digest)
    elif status.digest and not (approval and approval.now):
        yield Fact("Plan", f"{status.digest} waits")
        # After a failure, what waits is most likely the change that failed.
        if not (control.rollbacks or any(each.phase.failed for each in status.progress)):
            yield Fact("", f"for an urgent fix: {approve_command(status.digest)} --now")
    for pool, order in control.dismissed.items():
        yield Fact("Dismissed", f"{pool} {_ordered(order, now)}")


def background(status: Status) -> Iterator[Fact]:
    now, record, last = status.time, status.record, status.last
    details = {
        "Source": record and origin(record.source),
        "Commit": last and f"{(last.revision or '')[:12]} {last.subject}".strip(),
        "Author": last and last.author,
        "When": last and _when(last.time, now),
        "Checked": status.checked and _when(status.checked, now),
        "Lease": status.holder and f"held by {status.holder}",
        "Managed": record and counted(len(record.objects), "object"),
    }
    return (Fact(label, text) for label, text in details.items() if text)
