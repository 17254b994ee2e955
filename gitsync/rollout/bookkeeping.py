"""The record and the orders before a round writes, and after."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from gitsync.diff import absence
from gitsync.diff.compare import content_name
from gitsync.diff.draft import Draft
from gitsync.diff.operation import Operation
from gitsync.kinds.table import KINDS
from gitsync.model.control import Control
from gitsync.model.objects import Ref, dig, fingerprint, mapping
from gitsync.model.plan import Action, Phase, Verb
from gitsync.model.record import Managed, Record
from gitsync.rollout import progress, provenance, rollbacks
from gitsync.rollout.approval import unpause_identity
from gitsync.rollout.conflicts import repairs_after
from gitsync.rollout.gates import Gate
from gitsync.rollout.intents import with_written
from gitsync.rollout.lost_record import still_unseen
from gitsync.rollout.promises import last_finished, promises
from gitsync.rollout.receipts import with_receipts
from gitsync.rollout.schedule import Schedule

_MOST_DIGESTS = 8


def _is_refused(schedule: Schedule) -> bool:
    return bool(schedule.situation.wrong_cluster) and schedule.situation.approval.approval is None


def orders_after(schedule: Schedule, fleet: Gate, returned: Collection[str]) -> Control:
    """The orders, less what is used up or over, and with the rollbacks that a failure calls for.

    `returned` are the clusters that are in step again.
    """
    situation, control = schedule.situation, schedule.situation.control
    if _is_refused(schedule):
        return control
    approval = situation.approval.approval or control.approval
    if approval and approval.order.time == situation.approval.spent:
        approval = None
    elif situation.approval.approval:
        approval = replace(situation.approval.approval, taken=True)
    elif approval and situation.record.is_of_first_release:
        approval = replace(approval, first_release=True)
    blamed = fleet.to_blame | fleet.reverted
    failed = [
        each
        for each in situation.judged
        if (situation.wave_of(each), each.rollout.revision) in blamed
        and not (each.dismissed or each.rollout.surprise)
    ]
    held = {ref for rollback in situation.rollbacks for ref in rollback.objects}
    reverting = situation.rollout.on_failure == "revert" and not control.suspended
    new = rollbacks.automatic(failed, held, situation.draft) if reverting else ()
    skipped = {name: order for name, order in control.skipped_clusters.items() if name not in returned}
    return replace(
        control, approval=approval, rollbacks=(*situation.rollbacks, *new), skipped_clusters=skipped
    )


def _behind(schedule: Schedule) -> dict[str, str]:
    """The pools in which this commit has not finished, each with the last one that has."""
    situation, record = schedule.situation, schedule.situation.record
    unfinished = {rollout.pool for rollout in situation.unfinished}
    held = {pool for rollback in situation.rollbacks for pool in rollback.pools}
    pools = {row.pool for group in schedule.waits for row in group.impact} | unfinished | held
    found = {pool: last_finished(record, pool) for pool in pools}
    for rollout in (each.rollout for each in situation.judged if each.is_over and not each.dismissed):
        since_then = str(rollout.pool) in record.behind and rollout.pool not in unfinished
        if since_then and rollout.pool in found and rollout.whole and rollout.revision:
            found[rollout.pool] = rollout.revision
    return {str(pool): revision for pool, revision in sorted(found.items())}


def _as_scheduled(schedule: Schedule, digests: tuple[str, ...]) -> Record:
    """The record with all that this round has found out, before it writes anything."""
    situation, gate, live = schedule.situation, schedule.gate, schedule.situation.draft.live
    record, request = situation.record, situation.draft.request
    waits = any(schedule.waits.values()) or situation.paused or situation.needs_approval
    if record.digests[:1] == digests[:1]:
        # The fleet's digest changes as other clusters go ahead, and the first ones may be in a review.
        earlier = [each for each in record.digests[:_MOST_DIGESTS] if each not in digests]
        digests = (*digests[:1], *earlier, *digests[1:])
    record = replace(record, digests=digests if waits else (), awaiting=situation.needs_approval or "")
    if _is_refused(schedule):
        return record
    ended = (each for each in situation.judged if each.phase is Phase.DONE or each.needs_person)
    blind = not live.unknown.keys().isdisjoint(absence.LISTS) and bool(schedule.waits)
    return replace(
        record,
        objects=tuple(_with_source(entry, record, situation.draft) for entry in record.objects),
        source=request.source,
        cluster=request.cluster.name,
        watches=tuple(each.rollout for each in situation.judged),
        bystanders=tuple(situation.bystanders),
        receipts=with_receipts(record.receipts, ended, situation.state),
        grant=situation.approval.grant,
        spent=situation.approval.spent,
        unfinished=gate.unfinished.wave if gate.unfinished else None,
        blocking=gate.blocking.wave if gate.blocking else None,
        stuck=bool(gate.unfinished and gate.unfinished.stuck),
        failed=tuple(sorted(gate.to_blame)),
        rolling=tuple(sorted(wave for wave, _ in gate.rolling)) if situation.rollout.waves else (),
        finished=record.finished if blind else request.revision,
        behind=record.behind if blind else _behind(schedule),
        populated=absence.populated(live, record),
        emptied=(record.emptied or live.time) if live.emptied else None,
        in_the_way=situation.budget.in_the_way,
        unseen=still_unseen(record, situation.draft),
    )


def _with_source(entry: Managed, record: Record, draft: Draft) -> Managed:
    source = (
        ""
        if entry.ref in draft.request.desired.objects
        else provenance.came_from(entry, record, draft.request)
    )
    return entry if source == entry.source else replace(entry, source=source)


def _stated_fields(ref: Ref, draft: Draft) -> tuple[str, ...]:
    kind = KINDS[ref.kind]
    return () if kind.whole else tuple(mapping(draft.request.desired.objects[ref].manifest, kind.body))


def before_writing(schedule: Schedule, digests: tuple[str, ...]) -> Record:
    """Lists all that the coming writes may leave behind, should the pass get no further."""
    situation, draft = schedule.situation, schedule.situation.draft
    record = _as_scheduled(schedule, digests)
    if not schedule.ready:
        return record
    entries = {entry.ref: entry for entry in record.objects}
    for edit in (edit for group in schedule.ready for edit in situation.leg(group).edits):
        known = entries.get(edit.ref, Managed(edit.ref))
        # From here on, a difference from the old content may be gitsync's own doing and no drift.
        known = entries[edit.ref] = known if edit.change.drift else replace(known, content="")
        if edit.manifest is not None:
            fields = tuple(dict.fromkeys((*known.fields, *_stated_fields(edit.ref, draft))))
            entries[edit.ref] = replace(known, uid=dig(edit.live, "metadata", "uid") or "", fields=fields)
    writing, bystanders = promises(schedule)
    # A rollout that a later write overtakes gets its receipt now.
    starting = (
        {rollout.key for rollout in writing.rollouts if rollout.written == situation.now} if writing else ()
    )
    overtaken = (
        each for each in situation.judged if each.rollout.key in starting and not each.rollout.paused
    )
    receipts = with_receipts(record.receipts, overtaken, situation.state, afresh=True)
    return replace(
        record,
        objects=tuple(entries.values()),
        writing=writing,
        bystanders=tuple(bystanders),
        receipts=receipts,
    )


def _entries_after(schedule: Schedule, before: Record, uids: Mapping[Ref, str]) -> tuple[Managed, ...]:
    """Objects whose write has failed stay as `before` lists them."""
    draft = schedule.situation.draft
    entries = {entry.ref: entry for entry in before.objects if entry.ref not in draft.comparison.forgotten}
    for ref, desired in draft.request.desired.objects.items():
        if ref in uids or ref not in draft.edits:
            uid = uids.get(ref) or dig(draft.live.objects.get(ref), "metadata", "uid")
            content = "" if ref in schedule.partial else fingerprint(desired.manifest)
            known = entries.get(ref)
            stands = known and known.content == content and ref not in uids and known.left
            left = stands or content_name(ref, schedule.transition.after.get(ref), draft.live)
            entries[ref] = Managed(ref, uid or "", content, _stated_fields(ref, draft), left=left)
    gone = {ref for ref in uids if draft.edits[ref].change.action in (Action.REMOVED, Action.RELEASED)}
    return tuple(entry for ref, entry in entries.items() if ref not in gone)


def after_writing(
    schedule: Schedule, before: Record, done: Sequence[Operation], uids: Mapping[Ref, str]
) -> Record:
    """`uids` has the objects that got their content."""
    situation, draft = schedule.situation, schedule.situation.draft
    if _is_refused(schedule):
        return before
    unpaused = {each.ref for each in done if each.verb is Verb.UNPAUSE}
    paused = {*situation.paused, *(each.ref for each in done if each.verb is Verb.PAUSE)} - unpaused
    # A write whose answer was lost may have happened, so the next pass settles a round with a failure.
    record = with_written(before, set(uids), paused) if len(done) == len(schedule.operations) else before
    rollouts = (
        progress.unpaused(r, situation.now) if r.paused and r.pool in unpaused else r for r in record.watches
    )
    if grant := record.grant:
        used = set(map(unpause_identity, unpaused))
        grant = replace(grant, changes=tuple(each for each in grant.changes if each not in used))
    written = [draft.edits[ref] for ref in uids]
    return replace(
        record,
        objects=_entries_after(schedule, before, uids),
        watches=tuple(rollouts),
        grant=grant,
        repairs=repairs_after(draft.live, draft.edits.values(), written, situation.now),
    )
