"""Finds the node or pool that `explain` is asked about, in whichever cluster has it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from gitsync.cluster.reader import missing_crd
from gitsync.diff.draft import draft_of, state_of
from gitsync.explain.effective import TARGETS, explain, spelling
from gitsync.explain.key import every_pool, likely_key, rows_of
from gitsync.model.config import ClusterConfig, Config
from gitsync.model.desired import DesiredState
from gitsync.model.durations import format_duration
from gitsync.model.errors import GitsyncError, InputError
from gitsync.model.explanation import Explanation, KeySurvey
from gitsync.model.findings import Finding, did_you_mean, errors
from gitsync.model.live import LiveState
from gitsync.model.objects import Ref
from gitsync.model.words import counted, listed
from gitsync.nodes.hosted.access import hosted_cluster, hosted_nodes
from gitsync.nodes.state import ClusterState
from gitsync.runtime.deadline import Deadline
from gitsync.runtime.threads import concurrently
from gitsync.sync import preview, reading
from gitsync.sync.clusters import Clusters
from gitsync.sync.hosted import with_hosted
from gitsync.sync.sources import Loaded


@dataclass(frozen=True)
class _Seen:
    """A cluster that was read: as it is, or as the plan would leave it."""

    cluster: str
    state: ClusterState
    desired: DesiredState
    findings: Sequence[Finding] = ()
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class ExplainRequest:
    """What to explain.

    `loaded` is None with no repository at hand, which only a look at the live state can do without.
    """

    config: Config
    loaded: Loaded | None
    clusters: Clusters
    snapshots: Mapping[str, LiveState] | None
    after: bool
    deadline: Deadline

    def answer(self, name: str) -> Explanation:
        seen, gaps = self._searched(name)
        unseen = [view.problem for each in seen for view in each.state.hosted.values() if view.problem]
        place, target = _only(name, seen, [*gaps, *unseen])
        _refuse(place.findings)
        found = explain(target, place.state, place.desired.objects, after=self.after)
        return replace(found, cluster=place.cluster, notes=(*place.notes, *gaps))

    def survey(self, key: str) -> KeySurvey:
        (seen, notes), pools = self._searched(), []
        for each in seen:
            _refuse(each.findings)
            own = every_pool(each.state, each.desired.objects, after=self.after)
            pools += [(each.cluster, found) for found in own]
            unread = (each.state.unknown[kind] for kind in TARGETS if kind in each.state.unknown)
            notes += (f"cluster {each.cluster}: {note}" for note in (*each.notes, *unread))
        rows = tuple(row for cluster, found in pools for row in rows_of(key, cluster, found))
        likely = None if any(row.value for row in rows) else likely_key(key, (found for _, found in pools))
        return KeySurvey(key, self.after, rows, tuple(dict.fromkeys(notes)), likely)

    def _searched(self, name: str = "") -> tuple[list[_Seen], list[str]]:
        """The clusters that could be read, and a note for each of the others. No `name` means every pool."""
        if self.after and self.loaded:
            _refuse(self.loaded.findings(strict=False, allow_empty=False))
        chosen = self._chosen()
        attempts = concurrently(lambda cluster: self._attempt(cluster, name), chosen)
        results = dict(zip((each.name for each in chosen), attempts, strict=True))
        failed = {cluster: each for cluster, each in results.items() if isinstance(each, GitsyncError)}
        seen = [each for each in results.values() if isinstance(each, _Seen)]
        if failed and not seen:
            raise next(iter(failed.values()))
        gaps = [f"cluster {cluster} was not searched: {error.cause}" for cluster, error in failed.items()]
        whole_fleet = len(self.config.clusters) > 1 and not self.clusters.names
        if self.snapshots is not None and whole_fleet and not self.after:
            absent = (each.name for each in self.config.clusters if each.name not in self.snapshots)
            gaps += (f"cluster {cluster} was not searched: it is not in the snapshot" for cluster in absent)
        return seen, gaps

    def _chosen(self) -> list[ClusterConfig]:
        if self.after:
            return self.clusters.chosen(self.config)
        if self.snapshots is None:
            return self.clusters.addressed(self.config)
        for name in set(self.clusters.names).difference(self.snapshots):
            fix = did_you_mean(name, self.snapshots, f"it has {listed(self.snapshots, 10)}")
            raise InputError(f"the snapshot has no cluster {name!r}", fix, rule="bad-snapshot")
        stated = {cluster.name: cluster for cluster in self.config.clusters}
        return [stated.get(name) or ClusterConfig(name) for name in self.clusters.names or self.snapshots]

    def _attempt(self, cluster: ClusterConfig, name: str) -> _Seen | GitsyncError:
        try:
            if self.after and self.loaded:
                return self._planned(cluster, name, self.loaded)
            return self._live(cluster, name)
        except GitsyncError as error:
            return error

    def _desired(self, cluster: ClusterConfig) -> DesiredState:
        states = self.loaded.repository.clusters if self.loaded else {}
        return next(iter(states.values())) if len(states) == 1 else states.get(cluster.name, DesiredState())

    def _read(self, cluster: ClusterConfig, name: str) -> LiveState:
        namespaces = {ref.namespace for ref in self._desired(cluster).objects if ref.kind != "Tuned"}
        places = filter(None, (cluster.namespace, *namespaces))
        reader = self.clusters.reader(cluster)
        live = reading.everything(reader, self.deadline, places)
        return with_hosted(reader, live, _pools_to_search(name, live), self.deadline)

    def _live(self, cluster: ClusterConfig, name: str) -> _Seen:
        if self.snapshots is None:
            return _Seen(
                cluster.name, state_of(self._read(cluster, name), cluster.openshift), self._desired(cluster)
            )
        live = self.snapshots[cluster.name]
        age = f"the snapshot is {format_duration(datetime.now(UTC) - live.time)} old"
        return _Seen(cluster.name, state_of(live, cluster.openshift), self._desired(cluster), notes=[age])

    def _planned(self, cluster: ClusterConfig, name: str, loaded: Loaded) -> _Seen:
        request = loaded.request(cluster, strict=False)
        notes: list[str] = []
        if self.snapshots is None:
            # A plan's own survey reads too little: it leaves out kinds that the repository does not use.
            live = self._read(cluster, name)
            for kind in sorted({ref.kind for ref in request.desired.objects} & live.missing):
                raise missing_crd(kind)
            draft = draft_of(request, live)
        else:
            options = preview.DiffOptions(live=False, snapshots=self.snapshots)
            draft = preview.drafted(loaded, request, self.clusters, options, self.deadline)
            alone = len(self.clusters.chosen(loaded.repository.config)) == 1
            notes += preview.snapshot_notes(self.snapshots, [cluster], alone=alone, has_base=False)
        if why := draft.live.unknown.get(reading.RECORD):
            notes.append(f"what the plan prunes is still counted: {why}")
        return _Seen(cluster.name, draft.transition.after, request.desired, draft.findings, notes)


def _pools_to_search(name: str, live: LiveState) -> list[Ref]:
    """A NodePool needs only its own hosted cluster. A bare name may be that of a node in any."""
    pools = {ref: pool for ref, pool in live.objects.items() if ref.kind == "NodePool"}
    if named := [ref for ref in pools if name in (ref.name, ref.short)]:
        return named
    place = name.rpartition("/")[0]
    return [ref for ref, pool in pools.items() if place in ("", hosted_cluster(ref, pool))]


def _refuse(findings: Sequence[Finding]) -> None:
    if found := errors(findings):
        cause = f"there is no plan, as the repository has {counted(len(found), 'error')}: {found[0]}"
        raise InputError(cause, "`gitsync diff` shows them all", rule="no-plan")


def _only(name: str, seen: Sequence[_Seen], gaps: Sequence[str]) -> tuple[_Seen, Ref]:
    known = [(each, ref) for each in seen for kind in TARGETS for ref in each.state.all(kind)]
    known += [(each, ref) for each in seen for ref in hosted_nodes(each.state)]
    found = [(each, ref) for each, ref in known if name in (ref.name, spelling(ref))]
    if len(found) == 1:
        return found[0]
    if not found:
        unread = [each.state.unknown[kind] for each in seen for kind in TARGETS if kind in each.state.unknown]
        pools = dict.fromkeys(ref.short for _, ref in known if ref.kind != "CoreNode")
        otherwise = f"the pools are {listed(pools, 10)}" if pools else "check --context and --cluster"
        fix = did_you_mean(name, {spelling(ref) if "/" in name else ref.name for _, ref in known}, otherwise)
        reasons = "".join(f" ({why})" for why in dict.fromkeys((*gaps, *unread)))
        raise InputError(f"there is no node or pool {name!r}{reasons}", fix, rule="unknown-target")
    if len(clusters := dict.fromkeys(each.cluster for each, _ in found)) > 1:
        cause, fix = f"{name!r} is in the clusters {listed(clusters, 10)}", "pick one with --cluster"
    else:
        cause = f"{name!r} names several things"
        fix = f"write one of {listed((spelling(ref) for _, ref in found), 10)}"
    raise InputError(cause, fix, rule="ambiguous-target")
