"""Which plans need a person's word, and what that word covers."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from gitsync.diff.draft import Draft
from gitsync.model.control import Approval
from gitsync.model.objects import Ref, fingerprint
from gitsync.model.plan import Action
from gitsync.model.record import Grant, Record
from gitsync.nodes.impact import disrupted, exceeds
from gitsync.nodes.standalone.model import TUNING_KINDS
from gitsync.rollout.groups import ChangeGroup
from gitsync.tuned.stock import PERFORMANCE_PREFIX


def unpause_identity(pool: Ref) -> str:
    return fingerprint(["unpause", pool])


@dataclass(frozen=True)
class ApprovalRequest:
    """The part of a plan that a person answers for. Its digest outlasts unrelated commits."""

    draft: Draft
    groups: Sequence[ChangeGroup]
    paused: Collection[Ref]  # the pools that wait to be unpaused
    renamed_from: str = ""

    @cached_property
    def pools(self) -> dict[str, int | None]:
        return {str(pool): count for pool, count in disrupted(self.draft.assessment.impact).items()}

    @cached_property
    def risky(self) -> set[str]:
        """The disruptive changes and the prunes."""
        pruned = (edit for edit in self.draft.edits.values() if edit.change.action is Action.REMOVED)
        edits = (edit for group in self.groups if group.disrupted for edit in group.edits)
        renamed = [fingerprint(["cluster", self.renamed_from])] if self.renamed_from else []
        return {*(edit.identity for edit in (*pruned, *edits)), *map(unpause_identity, self.paused), *renamed}

    @cached_property
    def inputs(self) -> set[str]:
        """All else that the disrupted nodes come to get: an edit of that is harmless only until they do."""
        return set(map(fingerprint, self._inputs()))

    def _inputs(self) -> Iterator[object]:
        after, groups = self.draft.transition.after, [group for group in self.groups if group.disrupted]
        for ref in (ref for group in groups for ref in group.newly_named):
            yield ref, (after.get(ref) or {}).get("data")
        if any(ref.kind in TUNING_KINDS for group in groups for ref in group.refs):
            for ref, tuned in after.all("Tuned").items():
                generated = ref.name in ("default", "rendered") or ref.name.startswith(PERFORMANCE_PREFIX)
                if not generated and ref not in self.draft.request.desired.objects:
                    yield ref, tuned.get("spec")

    @cached_property
    def everything(self) -> set[str]:
        return {edit.identity for edit in self.draft.edits.values()}

    def _digest(self, named: set[str]) -> str:
        return fingerprint([self.draft.request.cluster.name, sorted(named), self.pools])[:12]

    @cached_property
    def digest(self) -> str:
        return self._digest((self.risky | self.inputs) or self.everything)

    def is_named_by(self, approval: Approval, record: Record) -> bool:
        """The digests of the first release left the inputs out."""
        old = approval.first_release or record.is_of_first_release
        return approval.digest == self.digest or (
            old and self._inputs_stand and approval.digest == self._digest(self.risky)
        )

    @property
    def _inputs_stand(self) -> bool:
        named = (self.draft.edits.get(ref) for group in self.groups for ref in group.newly_named)
        edited = (edit for edit in named if edit and edit.live and edit.identity not in self.risky)
        return not any(edited)

    def granted(self, approval: Approval) -> Grant:
        """With --now, harmless changes skip the canary too, but only those that the person has seen."""
        seen = approval.now and (not self.risky or approval.revision == self.draft.request.revision)
        changes = self.risky | self.inputs | (self.everything if seen else set())
        groups = (group for group in self.groups if group.disrupted and group.edits[1:])
        together = tuple(tuple(edit.identity for edit in group.edits) for group in groups)
        return Grant(approval.order.time, tuple(sorted(changes)), self.pools, together)

    def remains(self, grant: Grant, record: Record) -> Grant | None:
        """What is left of a grant. None once it is used up, or the plan is no longer within it."""
        if record.is_of_first_release and self._inputs_stand:
            grant = Grant(grant.approved, tuple(sorted({*grant.changes, *self.inputs})), grant.pools)
        named = set(grant.changes)

        def within(pool: str, count: int | None) -> bool:
            allowed = grant.pools.get(pool, -1)
            return allowed is None or not exceeds([count], allowed)

        covered = self.risky | self.inputs <= named and all(within(*pair) for pair in self.pools.items())
        # Nodes that get only some of what was approved for them get something else.
        unwritten = (named.intersection(changes) for changes in grant.together)
        whole = all(left <= self.everything or left.isdisjoint(self.everything) for left in unwritten)
        return grant if covered and whole and (self.risky or not named.isdisjoint(self.everything)) else None


@dataclass(frozen=True)
class ApprovalState:
    """The approval that is in force for a plan, if one is."""

    digest: str
    approval: Approval | None = None
    grant: Grant | None = None
    spent: datetime | None = None  # the time of the last approval that was used up, or has lapsed

    def for_pools(self, pools: Collection[Ref]) -> Approval | None:
        approval = self.approval
        return approval if approval and (not approval.pool or approval.pool in _names(pools)) else None

    @cached_property
    def _changes(self) -> frozenset[str]:
        return frozenset(self.grant.changes if self.grant else ())

    def covers(self, group: ChangeGroup) -> bool:
        return self.approval is not None and all(edit.identity in self._changes for edit in group.edits)


def _names(pools: Collection[Ref]) -> set[str]:
    return {name for pool in pools for name in (pool.short, pool.name)}


def approval_state(request: ApprovalRequest, record: Record, fleet_digest: str | None) -> ApprovalState:
    """An approval is spent once: when its plan is done, when the plan changes, and with the record."""
    approval, grant = request.draft.live.control.approval, record.grant
    if approval is None or approval.order.time == record.spent:
        return ApprovalState(request.digest, spent=record.spent)
    if grant is None or grant.approved != approval.order.time:
        named = approval.digest == fleet_digest or request.is_named_by(approval, record)
        grant = request.granted(approval) if named and not approval.taken else None
        if not (named or approval.taken or approval.revision or approval.digest in record.digests):
            # It was given ahead, and its plan is yet to come.
            return ApprovalState(request.digest, spent=record.spent)
    if grant := grant and request.remains(grant, record):
        return ApprovalState(request.digest, approval, grant, record.spent)
    return ApprovalState(request.digest, spent=approval.order.time)
