"""All that the guards know of one cluster. It is worked out once for each round of a pass."""

from collections.abc import Collection
from dataclasses import replace
from datetime import datetime
from functools import cached_property

from gitsync.diff.draft import Draft
from gitsync.model.control import Approval, Rollback
from gitsync.model.objects import Ref
from gitsync.model.plan import Action
from gitsync.model.tracking import Bystander, TrackedRollout
from gitsync.model.words import counted, listed
from gitsync.nodes import health
from gitsync.nodes.handover import Handover, handovers
from gitsync.nodes.impact import disrupted, exceeds
from gitsync.rollout import pauses, progress, provenance, rollbacks, windows
from gitsync.rollout.approval import ApprovalRequest, ApprovalState, approval_state
from gitsync.rollout.groups import ChangeGroup, groups_of
from gitsync.rollout.intents import settled
from gitsync.rollout.legs import Leg, next_leg
from gitsync.rollout.lost_record import assumed_rollouts, record_of
from gitsync.rollout.progress import Judged
from gitsync.rollout.surprises import Lookout
from gitsync.rollout.waves import Waves


class Situation:
    """One cluster's groups of changes, its rollouts under way, and the orders that stand."""

    def __init__(self, draft: Draft, also_linked: Collection[Ref] = ()) -> None:
        request, live = draft.request, draft.live
        self.draft, self.state, self.now, self.control = draft, draft.state, live.time, live.control
        self.name, self.rollout = request.cluster.name, request.config.rollout
        self.waves = Waves(request.config, request.cluster)
        self.record = settled(record_of(draft), live)
        as_linked = groups_of(draft, self.waves)
        self.groups = groups_of(draft, self.waves, also_linked) if also_linked else as_linked
        self.paused = pauses.held_paused(self.state, live.instance)
        self.wrong_cluster = provenance.other_cluster(request, self.record, has_changes=bool(draft.edits))
        self.rollbacks = rollbacks.in_force(self.control, request.head or request.desired)
        self.lookout = Lookout(draft, self.waves)
        # A look at a cluster may have read too little to tell a surprise from its explanation.
        watching = request.writes and not self.wrong_cluster
        seen = list(self.lookout.review(self.record.bystanders)) if watching else []
        self.bystanders = [each for each in seen if isinstance(each, Bystander)]
        self.judged = self._judged([each for each in seen if isinstance(each, TrackedRollout)])
        renamed_from = self.record.cluster if self.wrong_cluster else ""
        self.request = ApprovalRequest(draft, as_linked, self.paused, renamed_from)
        self.fleet_digest: str | None = None  # set before the first guard runs

    def _judged(self, surprises: list[TrackedRollout]) -> list[Judged]:
        assumed = assumed_rollouts(self.draft, self.paused) if self.draft.request.writes else ()
        rollouts = pauses.with_pauses((*self.record.watches, *surprises, *assumed), self.paused, self.state)
        current = (progress.with_limits(rollout, self.waves, self.state) for rollout in rollouts)
        kept = progress.kept_for(self.waves, has_changes=bool(self.draft.edits))
        judged = progress.judge(current, self.state, self.control, kept)
        # A re-tune does not answer for a pool that a later write has set rolling: that may be the fix.
        rolls = {each.rollout.pool: each.rollout.written for each in judged if each.rollout.effect.disruptive}
        return [
            replace(each, to_blame=False)
            if each.rollout.written < rolls.get(each.rollout.pool, each.rollout.written)
            else each
            for each in judged
        ]

    def wave_of(self, judged: Judged) -> int:
        return progress.wave_of(judged.rollout, self.waves, self.state)

    @cached_property
    def unfinished(self) -> list[TrackedRollout]:
        return [each.rollout for each in self.judged if not each.is_over]

    @cached_property
    def rolling_waves(self) -> set[int]:
        return {self.wave_of(each) for each in self.judged if not each.is_over and not each.rollout.finished}

    @cached_property
    def failed(self) -> set[Ref]:
        return {each.rollout.pool for each in self.judged if each.phase.failed}

    @cached_property
    def approval(self) -> ApprovalState:
        return approval_state(self.request, self.record, self.fleet_digest)

    @cached_property
    def _needed_by(self) -> dict[Ref, set[Ref]]:
        found: dict[Ref, set[Ref]] = {}
        for group in self.groups:
            for ref in group.needs:
                found.setdefault(ref, set()).update(group.pools)
        return found

    def approval_of(self, group: ChangeGroup) -> Approval | None:
        """One for a single pool takes along the new objects that the pool comes to name."""
        if self.approval.approval is None:
            return None
        return self.approval.for_pools(
            {*group.pools, *(p for r in group.refs for p in self._needed_by.get(r, ()))}
        )

    @cached_property
    def _held(self) -> dict[Ref, Rollback]:
        return {ref: rollback for rollback in self.rollbacks for ref in rollback.objects}

    def rollback_of(self, group: ChangeGroup) -> Rollback | None:
        return (
            next((self._held[ref] for ref in group.refs if ref in self._held), None) if self._held else None
        )

    def only_restores(self, group: ChangeGroup) -> Rollback | None:
        """A new change that moves with a rollback gets none of its exemptions."""
        return self.rollback_of(group) if all(ref in self._held for ref in group.refs) else None

    def is_urgent(self, group: ChangeGroup) -> bool:
        """Whether a person has said that it need not wait its turn."""
        approval, rollback = self.approval_of(group), self.only_restores(group)
        return bool(approval and approval.now and self.approval.covers(group)) or bool(
            rollback and not rollback.automatic
        )

    @cached_property
    def fixes(self) -> dict[Ref, int]:
        """The edits that may be the fix for a stuck wave, each with that wave.

        A fix hits a stuck pool, and belongs to its wave or edits what brought it down. It takes along the new
        objects that it names.
        """
        stuck: dict[Ref, list[Judged]] = {}
        for each in (each for each in self.judged if each.needs_person):
            stuck.setdefault(each.rollout.pool, []).append(each)
        found: dict[Ref, int] = {}
        for group in self.groups if stuck else ():
            hit = (each for row in group.impact for each in stuck.get(row.pool, ()))
            own = [
                self.wave_of(each)
                for each in hit
                if self.wave_of(each) == group.wave or not set(each.rollout.objects).isdisjoint(group.refs)
            ]
            new = (ref for ref in group.needs if self.draft.edits[ref].live is None)
            found |= dict.fromkeys((*group.refs, *new), min(own)) if own else {}
        return found

    @cached_property
    def _legs(self) -> dict[ChangeGroup, Leg]:
        return {}

    @cached_property
    def _handovers(self) -> list[Handover]:
        return handovers(self.draft.transition, self.draft.live.objects)

    def leg(self, group: ChangeGroup) -> Leg:
        if group not in self._legs:
            self._legs[group] = next_leg(group, self._handovers)
        return self._legs[group]

    def to_pause(self, group: ChangeGroup) -> set[Ref]:
        wanted = self.rollout.one_reboot and group.disrupted
        return pauses.worth_pausing(group, self.leg(group), self.state) if wanted else set()

    @cached_property
    def _windows(self) -> dict[int, tuple[bool, datetime | None]]:
        return {}

    def window(self, wave: int) -> tuple[bool, datetime | None]:
        """Whether a wave's window is open, and when that changes."""
        if wave not in self._windows:
            stated = self.waves.windows(wave)
            is_open = windows.is_open(stated, self.now)
            self._windows[wave] = (
                is_open,
                (windows.next_closing if is_open else windows.next_opening)(stated, self.now),
            )
        return self._windows[wave]

    def keeps_to_windows(self, group: ChangeGroup) -> bool:
        """A write to a pool that gitsync holds paused reboots nothing. The unpause does."""
        approval = self.approval_of(group)
        opened = self.is_urgent(group) or (approval is not None and approval.open_window)
        return not opened and any(pool not in self.paused for pool in group.disrupted)

    @cached_property
    def foreign_prunes(self) -> dict[Ref, str]:
        return provenance.foreign_prunes(self.draft, self.record)

    @cached_property
    def too_many_removals(self) -> str | None:
        pruned = sum(edit.change.action is Action.REMOVED for edit in self.draft.edits.values())
        limit = self.rollout.max_removals
        return (
            f"it prunes {counted(pruned, 'object')}, and maxRemovals is {limit}" if pruned > limit else None
        )

    @cached_property
    def too_many_nodes(self) -> str | None:
        """A pool whose rollout has failed is disrupted already, so its fix needs no approval."""
        limit, counts = self.rollout.approval_above, disrupted(self.draft.assessment.impact)
        exempt = self.failed.union(*(rollback.pools for rollback in self.rollbacks))
        fresh = [count for pool, count in counts.items() if pool not in exempt]
        if limit is None or not exceeds(fresh, limit):
            return None
        nodes = "an unknown number of nodes" if None in fresh else counted(sum(filter(None, fresh)), "node")
        return f"it disrupts {nodes}, and approvalAbove is {limit}"

    def source_change(self, refs: Collection[Ref]) -> str | None:
        foreign = [ref for ref in refs if ref in self.foreign_prunes]
        return (
            f"it prunes {listed(foreign)}, which came from {self.foreign_prunes[foreign[0]]}"
            if foreign
            else None
        )

    def wave_approval(self, group: ChangeGroup) -> str | None:
        wave = self.waves[group.wave]
        asks = wave.approval and group.disrupted.keys() - self.failed and not self.only_restores(group)
        return f"it disrupts nodes of wave {wave.name}, which has approval: true" if asks else None

    @cached_property
    def needs_approval(self) -> str | None:
        """Why the plan needs an approval, now or in a later wave, unless it has one."""
        if self.approval.approval and not self.approval.approval.pool:
            return None
        by_wave = next(filter(None, map(self.wave_approval, self.groups)), None)
        prunes = self.too_many_removals or self.source_change(self.foreign_prunes)
        return self.wrong_cluster or prunes or self.too_many_nodes or by_wave

    @cached_property
    def others_rolling(self) -> dict[Ref, int | None]:
        """The pools that roll without gitsync's doing, or with a rollout that was dismissed."""
        if self.rollout.max_disrupted_nodes is None:
            return {}
        ours = {
            rollout.pool for rollout in self.unfinished if rollout.effect.disruptive and not rollout.assumed
        }
        return {pool: count for pool, count in health.under_way(self.state).items() if pool not in ours}

    @cached_property
    def in_the_way(self) -> dict[str, datetime]:
        """Since when each of those has been rolling, by short name."""
        since = {each.rollout.pool.short: each.rollout.written for each in self.judged if each.dismissed}
        since |= self.record.in_the_way
        unread = {
            name: at for name, at in self.record.in_the_way.items() if _pool_kind(name) in self.state.unknown
        }
        return unread | {pool.short: since.get(pool.short, self.now) for pool in self.others_rolling}


def _pool_kind(short: str) -> str:
    return "NodePool" if "/" in short else "MachineConfigPool"
