"""Why a plan needs a person's approval. Each question gives the reason, or None."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from gitsync.diff.draft import Draft
from gitsync.model.control import Rollback
from gitsync.model.objects import Ref
from gitsync.model.plan import Action
from gitsync.model.record import Record
from gitsync.model.words import counted, listed
from gitsync.nodes.impact import disrupted, exceeds
from gitsync.rollout import provenance
from gitsync.rollout.groups import ChangeGroup
from gitsync.rollout.waves import Waves


@dataclass(frozen=True)
class Thresholds:
    """One cluster's plan, held against the limits. A pool that has `failed` is disrupted already."""

    draft: Draft
    record: Record
    waves: Waves
    failed: set[Ref]
    rollbacks: Collection[Rollback]

    @cached_property
    def too_many_removals(self) -> str | None:
        pruned = sum(edit.change.action is Action.REMOVED for edit in self.draft.edits.values())
        limit = self.waves.rollout.max_removals
        return (
            f"it prunes {counted(pruned, 'object')}, and maxRemovals is {limit}" if pruned > limit else None
        )

    @cached_property
    def too_many_nodes(self) -> str | None:
        limit, counts = self.waves.rollout.approval_above, disrupted(self.draft.assessment.impact)
        exempt = self.failed.union(*(rollback.pools for rollback in self.rollbacks))
        fresh = [count for pool, count in counts.items() if pool not in exempt]
        if limit is None or not exceeds(fresh, limit):
            return None
        nodes = "an unknown number of nodes" if None in fresh else counted(sum(filter(None, fresh)), "node")
        return f"it disrupts {nodes}, and approvalAbove is {limit}"

    @cached_property
    def _foreign_prunes(self) -> dict[Ref, str]:
        return provenance.foreign_prunes(self.draft, self.record)

    def source_change(self, refs: Collection[Ref]) -> str | None:
        if not (foreign := [ref for ref in refs if ref in self._foreign_prunes]):
            return None
        cause = f"it prunes {listed(foreign)}, which came from {self._foreign_prunes[foreign[0]]}"
        request = self.draft.request
        now = provenance.origin(request.source, request.cluster.name)
        return f"{cause}, not from {now}" if request.source else cause

    def wave_approval(self, group: ChangeGroup) -> str | None:
        wave = self.waves[group.wave]
        asks = wave.approval and group.disrupted.keys() - self.failed
        return f"it disrupts nodes of wave {wave.name}, which has approval: true" if asks else None

    def first(self, groups: Collection[ChangeGroup]) -> str | None:
        """For the whole plan. Of its groups, only these count for their waves."""
        by_wave = next(filter(None, map(self.wave_approval, groups)), None)
        prunes = self.too_many_removals or self.source_change(self._foreign_prunes)
        return prunes or self.too_many_nodes or by_wave
