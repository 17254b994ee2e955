"""Notes what a round is about to write, and settles afterwards what it did write.

The same settling follows a round that ended well and one that was killed. So an approval is used up by
exactly the writes that happened, and no rollout is waited for that nothing caused.
"""

from collections.abc import Collection
from dataclasses import replace

from gitsync.diff.edit import Edit
from gitsync.kinds.table import KINDS
from gitsync.model.live import LiveState
from gitsync.model.objects import Object, Ref, dig, fingerprint, labels, mapping
from gitsync.model.record import Intent, Record
from gitsync.model.tracking import TrackedRollout
from gitsync.nodes.pause import paused_by
from gitsync.rollout.approval import unpause_identity

_NOT_CONTENT = ("paused", "pausedUntil", "configuration", "replicas")


def _generation(obj: Object | None) -> int:
    return dig(obj, "metadata", "generation") or 0


def _content(ref: Ref, obj: Object | None) -> str:
    """A kind without generations has no status either, so there each new version is a write."""
    if obj is None or dig(obj, "metadata", "deletionTimestamp"):
        return ""
    kind = KINDS[ref.kind]
    body = {key: value for key, value in mapping(obj, kind.body).items() if key not in _NOT_CONTENT}
    return fingerprint([body, labels(obj), not _generation(obj) and dig(obj, "metadata", "resourceVersion")])


def intent_of(edit: Edit, identity: str, *, paused_first: bool) -> Intent:
    """An operator raises the generation of a MachineConfigPool too, so there it proves nothing."""
    counts = edit.live is not None and edit.ref.kind != "MachineConfigPool"
    generation = _generation(edit.live) + paused_first if counts else 0
    return Intent(edit.ref, identity, _content(edit.ref, edit.live), generation)


def _happened(intent: Intent, live: LiveState) -> bool:
    if intent.ref.kind not in live.read:
        return True
    obj = live.objects.get(intent.ref)
    return _content(intent.ref, obj) != intent.content or _generation(obj) > intent.generation > 0


def settled(record: Record, live: LiveState) -> Record:
    """The record of a pass that was killed, as that pass would have left it."""
    if record.writing is None:
        return record
    pools = (rollout.pool for rollout in record.writing.rollouts if rollout.paused)
    paused = {pool for pool in pools if paused_by(pool, live.objects.get(pool), live.time)}
    return with_written(
        record, {each.ref for each in record.writing.intents if _happened(each, live)}, paused
    )


def _in_part(rollout: TrackedRollout, *, certain: bool) -> TrackedRollout:
    unsure = tuple(replace(each, sure=False) for each in rollout.awaited)
    return replace(rollout, certain=rollout.certain and certain, awaited=unsure, whole=False)


def with_written(record: Record, written: set[Ref], paused: Collection[Ref]) -> Record:
    """`written` are the objects whose write happened, and `paused` the pools that gitsync holds paused."""
    if (writing := record.writing) is None:
        return record
    intended = {each.ref for each in writing.intents}
    rollouts = {rollout.key: rollout for rollout in record.watches}
    certain = {pool for pool, causes in writing.certain if written.issuperset(causes)}
    for rollout in writing.rollouts:
        own = intended.intersection(rollout.objects)
        rollout = replace(rollout, paused=rollout.paused and rollout.pool in paused)
        if own.isdisjoint(written):
            earlier = rollouts.get(rollout.key)
            if rollout.paused and (earlier is None or earlier.verdict):
                rollouts[rollout.key] = replace(
                    rollout, certain=False, awaited=(), partial=False, whole=False
                )
            continue
        sure = rollout.effect.disruptive and rollout.pool in certain
        rollouts[rollout.key] = rollout if own <= written else _in_part(rollout, certain=sure)
        # From now on, the pool's health speaks of this write and not of one that had finished.
        other = rollouts.get((rollout.pool, not rollout.effect.disruptive))
        if other and other.verdict and not (other.paused or other.surprise):
            del rollouts[other.key]
    if grant := record.grant:
        used = {each.identity for each in writing.intents if each.ref in written}
        left = {*grant.changes, *map(unpause_identity, paused)} - used
        grant = replace(grant, changes=tuple(sorted(left)))
    return replace(record, watches=tuple(rollouts.values()), grant=grant, writing=None)
