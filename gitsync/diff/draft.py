"""One cluster's changes, findings and impact, before anything is scheduled."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from gitsync.diff import checks
from gitsync.diff.base import no_cluster
from gitsync.diff.compare import Comparison, compare
from gitsync.diff.edit import Edit
from gitsync.diff.removals import add_removals
from gitsync.diff.renames import show_renames
from gitsync.kinds.table import KINDS, RESOURCES
from gitsync.model.config import ClusterConfig, Config
from gitsync.model.desired import DesiredState
from gitsync.model.findings import Finding, errors
from gitsync.model.live import LiveState
from gitsync.model.objects import Object, Ref, dig
from gitsync.nodes import releases
from gitsync.nodes.impact import Assessment, assess
from gitsync.nodes.state import CheckContext, ClusterState, Transition, Versions


@dataclass(frozen=True)
class Request:
    """What to plan for. With `advisory`, another tool applies it: nothing is adopted, refused or removed."""

    cluster: ClusterConfig
    config: Config
    desired: DesiredState
    strict: bool = False
    advisory: bool = False
    source: str = ""  # the repository and the path in it, where that is known
    revision: str = ""
    writes: bool = False  # it is a pass, and not just a look
    head: DesiredState | None = None  # what the commit asks for, where a rollback has changed `desired`
    unavailable: Mapping[str, str] = field(default_factory=dict)  # why a rollback's commit cannot be used
    # For a working tree: each source that it may be. Git is asked only where something is pruned.
    clone_of: Callable[[], tuple[str, ...]] = field(default=tuple, repr=False, compare=False)
    _checked: list[tuple[Mapping[str, Object], list[Finding]]] = field(default_factory=list, compare=False)

    def object_findings(self, schemas: Mapping[str, Object]) -> list[Finding]:
        """Remembered, so that a loop pays for these checks once for each commit."""
        if not self._checked or self._checked[0][0] != schemas:
            self._checked[:] = [(schemas, checks.check_objects(self.desired.objects.values(), schemas))]
        return self._checked[0][1]


@dataclass(frozen=True)
class Draft:
    request: Request
    live: LiveState
    comparison: Comparison
    transition: Transition
    assessment: Assessment
    findings: tuple[Finding, ...]

    @property
    def edits(self) -> Mapping[Ref, Edit]:
        return self.comparison.edits

    @property
    def state(self) -> ClusterState:
        return self.transition.before

    @property
    def failed(self) -> bool:
        return bool(errors(self.findings))

    def part(self, refs: Iterable[Ref]) -> dict[Ref, Object | None]:
        """Some of the edits, as a `Transition` takes them."""
        return {ref: self.transition.edits[ref] for ref in refs}


def _versions(live: LiveState, stated: str | None) -> Versions:
    own = releases.of_cluster(live.objects.get(Ref("ClusterVersion", "", "version")), stated, live.schemas)
    return Versions(own, releases.named(stated) or releases.ALL)


def state_of(live: LiveState, release: str | None = None) -> ClusterState:
    """`release` is what gitsync.yaml states. A base that is not live yet is an edit like any other."""
    unknown = {name: live.unknown.get(name, "not read") for name in RESOURCES if name not in live.read}
    # A PerformanceProfile lingers while what it generated is deleted, and has no say any more.
    leaving = {
        ref: None
        for ref, obj in live.objects.items()
        if ref.kind == "PerformanceProfile" and dig(obj, "metadata", "deletionTimestamp")
    }
    objects = (
        {ref: obj for ref, obj in {**live.objects, **leaving, **live.displaced}.items() if obj is not None}
        if live.displaced or leaving
        else live.objects
    )
    state = ClusterState(objects, unknown, _versions(live, release), live.time, live.hosted)
    return state.edited({ref: live.objects[ref] for ref in live.displaced}) if live.displaced else state


def comparison_for(request: Request, live: LiveState) -> Comparison:
    result = compare(request.desired, live, advisory=request.advisory)
    if not request.advisory:
        add_removals(result, request.desired, live, request.config)
    show_renames(result, live)
    return result


def _in_release(findings: list[Finding], state: ClusterState) -> list[Finding]:
    return [finding for finding in findings if finding.since <= max(state.versions.standalone)]


def draft_of(request: Request, live: LiveState, comparison: Comparison | None = None) -> Draft:
    comparison = comparison or comparison_for(request, live)
    edits = {ref: edit.after for ref, edit in comparison.edits.items()}
    if live.digested:
        # Files can be compared with a snapshot's only as digests.
        live = replace(live, objects={ref: _digested(ref, obj) for ref, obj in live.objects.items()})
        edits = {ref: obj and _digested(ref, obj) for ref, obj in edits.items()}
    transition = Transition(state_of(live, request.cluster.openshift), edits)
    one_reboot = request.config.rollout.one_reboot
    context = CheckContext(request.desired.objects, transition, live if live.read else None, one_reboot)
    own, together = (
        _in_release(request.object_findings(live.schemas), transition.before),
        checks.check_together(context),
    )
    found = [*comparison.findings, *checks.without_old_errors(own, together, context, comparison.edits)]
    found = checks.filter_findings(found, request.desired.objects, strict=request.strict)
    named = tuple(replace(finding, cluster=request.cluster.name) for finding in found)
    return Draft(request, live, comparison, transition, assess(transition), named)


def validated(request: Request) -> list[Finding]:
    """Every check that needs no cluster."""
    objects = request.desired.objects
    nothing = state_of(no_cluster(datetime.now(UTC)), request.cluster.openshift)
    context = CheckContext(
        objects, Transition(nothing, {ref: desired.manifest for ref, desired in objects.items()}), None
    )
    found = checks.filter_findings(
        [*_in_release(request.object_findings({}), nothing), *checks.check_together(context)],
        objects,
        strict=request.strict,
    )
    return [replace(finding, cluster=request.cluster.name) for finding in found]


def _digested(ref: Ref, obj: Object) -> Object:
    return KINDS[ref.kind].digested(obj) if ref.kind in KINDS else obj
