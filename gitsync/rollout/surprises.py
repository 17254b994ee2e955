"""Notices a pool that rolls after a write which promised it no disruption."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from gitsync.diff.compare import content_name
from gitsync.diff.draft import Draft
from gitsync.model.objects import Ref, fingerprint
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

    def _standalone_context(self, state: ClusterState) -> str:
        """Of gitsync's own objects only the content is known before they are written, not the generation."""
        refs = sorted(ref for ref in self._managed if ref.kind in standalone.KINDS)
        own = filter(None, (content_name(ref, state.get(ref), self.draft.live) for ref in refs))
        return fingerprint([evidence.standalone_context(self.draft.state, self._managed), list(own)])

    @cached_property
    def _edited_by_hand(self) -> set[Ref]:
        """The pools that someone else's edit may be about to roll, though they show nothing yet."""
        live, edits = self.draft.live, self.draft.edits
        recorded = self.draft.comparison.recovered or (live.record.objects if live.record else ())
        edited = {
            entry.ref
            for entry in recorded
            if entry.ref in edits and entry.left != content_name(entry.ref, edits[entry.ref].live, live)
        }
        rows = self.draft.assessment.rows if edited else ()
        return {row.pool for row in rows if row.effect.disruptive and not edited.isdisjoint(row.causes)}

    def _context(self, pool: Ref, state: ClusterState) -> str:
        hosted = pool.kind == "NodePool"
        return evidence.hosted_context(pool, state) if hosted else state.derived(self._standalone_context)

    def bystander(self, write: PoolWrite, after: ClusterState, earlier: Bystander | None) -> Bystander | None:
        """None for a pool that is rolling anyway, or may be about to."""
        pool, state = write.pool, self.draft.state
        answers = health.POOLS[pool.kind]
        if state.get(pool) is None or answers.rolling(pool, state) or not health.marker(pool, state):
            return None
        if is_paused(pool, state.get(pool), state.time) or pool in self._edited_by_hand:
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
