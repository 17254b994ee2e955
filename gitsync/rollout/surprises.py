"""Notices a pool that rolls after a write which promised it no disruption."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from gitsync.diff.compare import schema_of
from gitsync.diff.draft import Draft
from gitsync.kinds.schema import with_defaults
from gitsync.kinds.table import KINDS
from gitsync.model.objects import Object, Ref, dig, fingerprint, labels, mapping
from gitsync.model.plan import Effect
from gitsync.model.tracking import Baseline, Bystander, TrackedRollout
from gitsync.model.words import listed
from gitsync.nodes import evidence, health
from gitsync.nodes.hosted.pool import in_place
from gitsync.nodes.pause import is_paused
from gitsync.nodes.standalone import model as standalone
from gitsync.nodes.state import ClusterState
from gitsync.rollout.tracking import PoolWrite
from gitsync.rollout.waves import Waves

_MOST_OBJECTS = 10


@dataclass(frozen=True, eq=False)
class Lookout:
    """Watches the bystanders of one cluster."""

    draft: Draft
    waves: Waves

    @cached_property
    def _managed(self) -> Collection[Ref]:
        recorded = self.draft.live.record.objects if self.draft.live.record else ()
        return {*self.draft.request.desired.objects, *(entry.ref for entry in recorded)}

    def _content(self, ref: Ref, obj: Object) -> object:
        kind = KINDS[ref.kind]
        body = with_defaults(mapping(obj, kind.body), schema_of(kind, self.draft.live))
        return ref, labels(obj), kind.normal({key: body[key] for key in body if kind.manages(key)})

    def _standalone_context(self, state: ClusterState) -> str:
        """Of gitsync's own objects only the content is known before they are written, not the generation."""
        refs = sorted(ref for ref in self._managed if ref.kind in standalone.KINDS)
        found = ((ref, state.get(ref)) for ref in refs)
        own = [
            self._content(ref, obj)
            for ref, obj in found
            if obj and not dig(obj, "metadata", "deletionTimestamp")
        ]
        return fingerprint([evidence.standalone_context(self.draft.state, self._managed), own])

    def _context(self, pool: Ref, state: ClusterState) -> str:
        hosted = pool.kind == "NodePool"
        return evidence.hosted_context(pool, state) if hosted else state.derived(self._standalone_context)

    def bystander(self, write: PoolWrite, after: ClusterState, earlier: Bystander | None) -> Bystander | None:
        """None for a pool that is rolling anyway, or may as soon as it is unpaused."""
        pool, state = write.pool, self.draft.state
        answers = health.POOLS[pool.kind]
        if state.get(pool) is None or answers.rolling(pool, state) or not health.marker(pool, state):
            return None
        if is_paused(pool, state.get(pool), state.time):
            return None
        nodes = tuple(answers.nodes(pool, state))
        return Bystander(
            pool=pool,
            wave=self.waves[write.wave].name,
            revision=write.revision,
            written=state.time,
            marker=health.marker(pool, state),
            context=self._context(pool, after),
            renders=write.forecast.origin != write.forecast.target or bool(earlier and earlier.renders),
            nodes=nodes,
            boots=evidence.boots(pool, nodes, state),
            objects=tuple(sorted(write.objects)[:_MOST_OBJECTS]),
            previous=write.previous,
        )

    def _explained(self, bystander: Bystander) -> bool:
        """Whether something else, such as an upgrade or an edit by hand, could make the pool roll."""
        pool, state = bystander.pool, self.draft.state
        return state.get(pool) is None or self._context(pool, state) != bystander.context

    def _sign(self, bystander: Bystander) -> str:
        """What shows that the pool rolls. A node that reboots on its own does not."""
        pool, state = bystander.pool, self.draft.state
        if health.marker(pool, state) == bystander.marker and not health.POOLS[pool.kind].rolling(
            pool, state
        ):
            return ""
        seen = evidence.observed(pool, bystander.nodes, bystander.boots, bystander.marker, state)
        if seen.nodes:
            return f"{listed(seen.nodes)} {'rebooted' if seen.effect is Effect.REBOOT else 'replaced'}"
        replaced = pool.kind == "NodePool" and not in_place(state.get(pool))
        if bystander.renders and not replaced:
            return ""
        return f"the pool has left config {bystander.marker}"

    def _surprise(self, bystander: Bystander, sign: str) -> TrackedRollout:
        pool, state = bystander.pool, self.draft.state
        replaced = pool.kind == "NodePool" and not in_place(state.get(pool))
        return TrackedRollout(
            pool=pool,
            wave=bystander.wave,
            effect=Effect.REPLACE if replaced else Effect.REBOOT,
            certain=False,
            count=health.POOLS[pool.kind].size(state.get(pool)),
            nodes=bystander.nodes,
            causes=tuple(sorted({ref.kind for ref in bystander.objects})),
            baseline=Baseline(bystander.marker),
            written=bystander.written,
            objects=bystander.objects,
            begun=True,
            revision=bystander.revision,
            previous=bystander.previous,
            boots=bystander.boots,
            surprise=sign,
        )

    def review(self, bystanders: Iterable[Bystander]) -> Iterator[Bystander | TrackedRollout]:
        """Each that is still to be watched, or the rollout that it has turned out to have."""
        state = self.draft.state
        for each in bystanders:
            if each.pool.kind in state.unknown:
                yield each
            elif self._explained(each):
                continue
            elif sign := self._sign(each):
                yield self._surprise(each, sign)
            elif state.time - each.written < self.waves.rollout.start_timeout or (
                each.renders and health.POOLS[each.pool.kind].rolling(each.pool, state)
            ):
                yield each
