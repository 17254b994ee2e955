"""All that the guards know of one cluster. It is worked out once for each round of a pass."""

from collections.abc import Collection
from datetime import datetime
from functools import cached_property

from gitsync.diff.draft import Draft
from gitsync.model.control import Approval, Rollback
from gitsync.model.objects import Ref
from gitsync.model.tracking import Bystander, TrackedRollout
from gitsync.nodes.handover import Handover, handovers
from gitsync.rollout import pauses, progress, provenance, rollbacks, windows
from gitsync.rollout.approval import ApprovalRequest, ApprovalState, approval_state
from gitsync.rollout.budget import Budget
from gitsync.rollout.fixes import fixes_among
from gitsync.rollout.groups import ChangeGroup, groups_of
from gitsync.rollout.intents import settled
from gitsync.rollout.legs import Leg, next_leg
from gitsync.rollout.lost_record import assumed_rollouts, record_of
from gitsync.rollout.progress import Judged
from gitsync.rollout.surprises import Lookout
from gitsync.rollout.thresholds import Thresholds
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
        self.failed = {each.rollout.pool for each in self.judged if each.phase.failed}
        self.fixes = fixes_among(self.groups, self.judged, draft, self.waves)
        self.budget = Budget(draft, self.record, self.judged)
        self.thresholds = Thresholds(draft, self.record, self.waves, self.failed, self.rollbacks)
        renamed_from = self.record.cluster if self.wrong_cluster else ""
        self.request = ApprovalRequest(draft, as_linked, self.paused, renamed_from)
        self.fleet_digest: str | None = None  # set before the first guard runs
        self._legs: dict[ChangeGroup, Leg] = {}
        self._windows: dict[int, tuple[bool, datetime | None]] = {}

    def _judged(self, surprises: list[TrackedRollout]) -> list[Judged]:
        assumed = assumed_rollouts(self.draft, self.record, self.paused) if self.draft.request.writes else ()
        rollouts = pauses.with_pauses((*self.record.watches, *surprises, *assumed), self.paused, self.state)
        current = (progress.with_limits(rollout, self.waves, self.state) for rollout in rollouts)
        kept = progress.kept_for(self.waves, has_changes=bool(self.draft.edits))
        return progress.judge(current, self.state, self.control, kept)

    def wave_of(self, judged: Judged) -> int:
        return progress.wave_of(judged.rollout, self.waves, self.state)

    @cached_property
    def unfinished(self) -> list[TrackedRollout]:
        return [each.rollout for each in self.judged if not each.is_over]

    @cached_property
    def rolling_waves(self) -> set[int]:
        return {self.wave_of(each) for each in self.judged if not each.is_over and not each.rollout.finished}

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
    def _handovers(self) -> list[Handover]:
        return handovers(self.draft.transition, self.draft.live.objects)

    def leg(self, group: ChangeGroup) -> Leg:
        if group not in self._legs:
            self._legs[group] = next_leg(group, self._handovers)
        return self._legs[group]

    def to_pause(self, group: ChangeGroup) -> set[Ref]:
        wanted = self.rollout.one_reboot and group.disrupted
        return pauses.worth_pausing(group, self.leg(group), self.state) if wanted else set()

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

    def wave_approval(self, group: ChangeGroup) -> str | None:
        return None if self.only_restores(group) else self.thresholds.wave_approval(group)

    @cached_property
    def needs_approval(self) -> str | None:
        """Why the plan needs an approval, now or in a later wave, unless it has one."""
        if self.approval.approval and not self.approval.approval.pool:
            return None
        return self.wrong_cluster or self.thresholds.first(
            [g for g in self.groups if not self.only_restores(g)]
        )
