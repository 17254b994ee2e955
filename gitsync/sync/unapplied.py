"""What a diff shows of the MachineConfigPools in Git that gitsync does not apply.

They are planned apart, so that the steps and the digest of a diff stay those of a sync.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from gitsync.diff.draft import Draft, Request
from gitsync.kinds import pool
from gitsync.model.desired import DesiredState, Repository
from gitsync.model.errors import GitsyncError
from gitsync.model.findings import Finding, Severity
from gitsync.model.objects import Ref
from gitsync.model.plan import Change, Impact, Plan
from gitsync.model.unassessed import Unassessed
from gitsync.nodes.impact import merged
from gitsync.sync import baseline
from gitsync.sync.sources import Loaded

_NOT_APPLIED = "gitsync will not apply {}, as gitsync.yaml does not say managePools: true"


@dataclass(frozen=True)
class Unapplied:
    """What one cluster's pools would do if someone applied them. `unjudged` could not be planned."""

    changes: tuple[Change, ...] = ()
    impact: tuple[Impact, ...] = ()
    findings: tuple[Finding, ...] = ()
    judged: frozenset[Ref] = frozenset()
    unjudged: frozenset[Ref] = frozenset()

    def added_to(self, plan: Plan) -> Plan:
        if not self.changes:
            return plan
        changes = {change.ref: change for change in (*self.changes, *plan.changes)}
        return replace(
            plan,
            changes=tuple(changes[ref] for ref in sorted(changes)),
            impact=merged((*plan.impact, *self.impact)),
        )


def _with_pools(state: DesiredState) -> DesiredState:
    return replace(state, objects={**state.unapplied, **state.objects})


def _as_if_managed(repository: Repository) -> Repository:
    return replace(repository, clusters={n: _with_pools(state) for n, state in repository.clusters.items()})


def planned(loaded: Loaded, request: Request, draft: Callable[[Loaded, Request], Draft]) -> Unapplied:
    pools = request.desired.unapplied
    own = frozenset(ref for ref in request.desired.objects if ref.kind == pool.KIND.name)
    base = loaded.base and baseline.comparable(loaded.base, loaded.repository, request.cluster)[0]
    earlier = _with_pools(base).objects if base else {}
    if all(ref in earlier and earlier[ref].manifest == each.manifest for ref, each in pools.items()):
        return Unapplied(judged=own.union(pools))
    both = Loaded(
        _as_if_managed(loaded.repository),
        base=loaded.base and _as_if_managed(loaded.base),
        advisory=loaded.advisory,
    )
    try:
        found = draft(both, both.request(request.cluster, strict=False))
    except GitsyncError:
        return Unapplied(unjudged=frozenset(pools))
    changed = {ref: edit.change for ref, edit in found.edits.items() if ref in pools}
    # Where another tool applies everything, that goes without saying.
    says = not (loaded.advisory or loaded.rendered)
    note, row_note = ((_NOT_APPLIED.format(what),) * says for what in ("this", "the pool"))
    return Unapplied(
        tuple(replace(change, released=(), notes=(*change.notes, *note)) for change in changed.values()),
        tuple(
            replace(row, notes=(*row.notes, *row_note))
            for row in found.assessment.impact
            if not changed.keys().isdisjoint(row.causes)
        ),
        tuple(replace(each, severity=Severity.WARNING) for each in found.findings if each.ref in changed),
        own.union(pools),
    )


def still_unassessed(entries: Iterable[Unassessed], results: Iterable[Unapplied]) -> tuple[Unassessed, ...]:
    """Without the pools that were judged in each cluster that has them."""
    judged: set[Ref] = set()
    unjudged: set[Ref] = set()
    for result in results:
        judged |= result.judged
        unjudged |= result.unjudged
    subjects = {str(ref) for ref in judged - unjudged}
    return tuple(entry for entry in entries if entry.subject.rstrip() not in subjects)
