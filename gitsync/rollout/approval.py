"""Which plans need a person's word, and what that word covers."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime

from gitsync.diff.draft import Draft
from gitsync.diff.edit import Edit
from gitsync.model.objects import Ref, fingerprint
from gitsync.model.plan import Action
from gitsync.model.record import Grant, Record
from gitsync.model.words import counted
from gitsync.nodes.impact import disrupted, exceeds


@dataclass(frozen=True)
class Standing:
    """`removals` and `disruption` say why that part of the plan has to wait for an approval."""

    digest: str
    removals: str | None = None
    disruption: str | None = None
    grant: Grant | None = None
    spent: datetime | None = None
    opens_window: bool = False


def standing_of(draft: Draft, disruptive: Iterable[Edit], stuck: Collection[Ref]) -> Standing:
    """The digest names the risky part of a plan, so that it outlasts unrelated commits."""
    rollout, record = draft.request.config.rollout, draft.live.record or Record()
    pruned = [edit for edit in draft.edits.values() if edit.change.action is Action.REMOVED]
    counts = disrupted(draft.assessment.impact)
    pools = {str(pool): count for pool, count in counts.items()}
    risky = sorted({edit.identity for edit in (*pruned, *disruptive)})
    named = risky or sorted(edit.identity for edit in draft.edits.values())
    digest = fingerprint([draft.request.cluster.name, named, pools])[:12]

    approval, grant, spent = draft.live.control.approval, record.grant, record.spent
    if approval is None or approval.order.time == spent:
        grant = None
    elif grant is None or grant.approved != approval.order.time:
        grant = Grant(approval.order.time, tuple(risky), pools) if approval.digest == digest else None
    if approval and grant:
        if risky and _covers(grant, risky, pools):
            return Standing(digest, grant=grant, spent=spent, opens_window=approval.open_window)
        spent = grant.approved

    removals = disruption = None
    if len(pruned) > rollout.max_removals:
        removals = f"it prunes {counted(len(pruned), 'object')}, and maxRemovals is {rollout.max_removals}"
    # A pool whose rollout has failed is disrupted already; its fix needs no approval.
    fresh = [count for pool, count in counts.items() if pool not in stuck]
    if rollout.approval_above is not None and exceeds(fresh, rollout.approval_above):
        nodes = "an unknown number of nodes" if None in fresh else counted(sum(filter(None, fresh)), "node")
        disruption = f"it disrupts {nodes}, and approvalAbove is {rollout.approval_above}"
    return Standing(digest, removals, disruption, spent=spent)


def _covers(grant: Grant, risky: Iterable[str], pools: dict[str, int | None]) -> bool:
    def within(pool: str, count: int | None) -> bool:
        allowed = grant.pools[pool]
        return allowed is None or not exceeds([count], allowed)

    return set(risky) <= set(grant.changes) and all(
        p in grant.pools and within(p, n) for p, n in pools.items()
    )
