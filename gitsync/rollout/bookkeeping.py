"""The record before a pass writes, and after."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from gitsync.diff.draft import Draft
from gitsync.diff.edit import Edit
from gitsync.kinds.table import KINDS
from gitsync.model.objects import Ref, dig, fingerprint, mapping
from gitsync.model.plan import Action, Result
from gitsync.model.record import Managed, Pass, Record, TrackedRollout
from gitsync.nodes.impact import assess
from gitsync.nodes.state import Transition
from gitsync.rollout.conflicts import repairs_after
from gitsync.rollout.progress import watching
from gitsync.rollout.schedule import Schedule

_HISTORY, _CHANGES, _MESSAGE = 30, 50, 1000


def watches_after(draft: Draft, schedule: Schedule, edits: Sequence[Edit]) -> tuple[TrackedRollout, ...]:
    whole = len(edits) == len(draft.edits) and not schedule.detours
    caused = (
        draft.assessment
        if whole
        else assess(Transition(draft.state, {edit.ref: edit.after for edit in edits}))
    )
    return watching(schedule.watches, caused, schedule.reaching, schedule.waves, draft.state, draft.live.time)


def _stated_fields(ref: Ref, draft: Draft) -> tuple[str, ...]:
    kind = KINDS[ref.kind]
    return () if kind.whole else tuple(mapping(draft.request.desired.objects[ref].manifest, kind.body))


def widened(draft: Draft, schedule: Schedule) -> Record:
    """Lists all that the coming writes may leave behind, should the pass get no further."""
    record = draft.live.record or Record()
    entries = {entry.ref: entry for entry in record.objects}
    for edit in schedule.going:
        known = entries.get(edit.ref, Managed(edit.ref))
        # From here on, a difference from the old content may be gitsync's own doing and no drift.
        known = entries[edit.ref] = known if edit.change.drift else replace(known, content="")
        if edit.manifest is not None:
            fields = tuple(dict.fromkeys((*known.fields, *_stated_fields(edit.ref, draft))))
            entries[edit.ref] = replace(known, uid=dig(edit.live, "metadata", "uid") or "", fields=fields)
    # Whether a rollout follows depends on a write that has not happened yet.
    watches = watches_after(draft, schedule, schedule.going)
    unsure = tuple(replace(w, certain=False) if w.written == draft.live.time else w for w in watches)
    return _scheduled(replace(record, objects=tuple(entries.values()), watches=unsure), schedule)


def narrowed(draft: Draft, schedule: Schedule, wide: Record, uids: Mapping[Ref, str]) -> Record:
    """`uids` has the objects that were written. Those whose write failed stay as `wide` lists them."""
    entries = {entry.ref: entry for entry in wide.objects if entry.ref not in draft.comparison.forgotten}
    for ref, desired in draft.request.desired.objects.items():
        if ref in uids or ref not in draft.edits:
            uid = uids.get(ref) or dig(draft.live.objects.get(ref), "metadata", "uid")
            content = "" if ref in schedule.detours else fingerprint(desired.manifest)
            entries[ref] = Managed(ref, uid or "", content, _stated_fields(ref, draft))
    done = [edit for edit in schedule.going if edit.ref in uids]
    for edit in done:
        if edit.change.action in (Action.REMOVED, Action.RELEASED):
            del entries[edit.ref]
    watches = {
        (w.pool, w.effect.disruptive): w for w in (wide.watches if len(done) < len(schedule.going) else ())
    }
    watches |= {
        key: watch
        for watch in watches_after(draft, schedule, done)
        if (key := (watch.pool, watch.effect.disruptive)) not in watches or watch.written == draft.live.time
    }
    repairs = repairs_after(draft.live, draft.edits.values(), done, draft.live.time)
    record = replace(wide, objects=tuple(entries.values()), watches=tuple(watches.values()), repairs=repairs)
    return _scheduled(record, schedule)


def _scheduled(record: Record, schedule: Schedule) -> Record:
    standing, gate = schedule.standing, schedule.gate
    return replace(
        record,
        grant=standing.grant,
        spent=standing.spent,
        unfinished=gate.unfinished.wave if gate.unfinished else None,
        blocking=gate.blocking.wave if gate.blocking else None,
        stuck=bool(gate.unfinished and gate.unfinished.stuck),
    )


def with_pass(record: Record, entry: Pass, changes: Sequence[str] = ()) -> Record:
    """A pass that ends as the last one did leaves the record alone, and so a cron job does not flood it."""
    entry = replace(
        entry,
        message=entry.message[:_MESSAGE],
        changes=tuple(changes[:_CHANGES]),
        more=max(0, len(changes) - _CHANGES),
    )
    last = record.last
    if (
        last
        and not changes
        and (last.revision, last.result, last.message) == (entry.revision, entry.result, entry.message)
    ):
        return record
    recovered = last is not None and last.result is Result.FAILED
    newly_held = entry.result is Result.HELD and (last is None or last.result is not Result.HELD)
    notable = changes or entry.result is Result.FAILED or recovered or newly_held
    return replace(
        record, last=entry, history=(entry, *record.history)[:_HISTORY] if notable else record.history
    )
