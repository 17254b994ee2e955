"""What a diff takes from its base: the objects to compare with, and the changes that it cannot judge."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from gitsync.kinds.table import KINDS
from gitsync.model.config import ClusterConfig
from gitsync.model.desired import DesiredState, Repository
from gitsync.model.findings import Finding, Severity, errors
from gitsync.model.objects import mapping
from gitsync.model.unassessed import Told, Unassessed, changed_between
from gitsync.model.words import listed

_NOT_BUILT = frozenset({"kustomize-plugin", "kustomize-remote"})


def _state_at(base: Repository, head: Repository, cluster: ClusterConfig) -> DesiredState:
    """A repository's only cluster is the same one under a new name."""
    if len(head.config.clusters) == 1 and len(base.clusters) == 1:
        return next(iter(base.clusters.values()))
    return base.clusters.get(cluster.name, DesiredState())


def comparable(
    base: Repository, head: Repository, cluster: ClusterConfig
) -> tuple[DesiredState, DesiredState]:
    """One cluster before and after. An object that can no longer be judged has not been removed."""
    before, after = _state_at(base, head, cluster), head.clusters[cluster.name]
    unknown = {entry.ref for entry in after.unassessed if entry.ref}
    kinds = {ref.kind for ref in unknown if not ref.name}
    objects = {
        ref: desired
        for ref, desired in before.objects.items()
        if ref in after.objects or not (ref in unknown or (desired.applied_by and ref.kind in kinds))
    }
    # Only gitsync spares an object because a skipped document has its name.
    theirs = {ref.name for ref, desired in objects.items() if desired.applied_by}
    return replace(before, objects=objects), replace(after, skipped=after.skipped - theirs)


def tolerant(head: Repository, base: Repository) -> Repository:
    """`head` with a warning, not an error, for a chart, plugin or remote base that another tool renders.

    A new one stays an error if objects vanish with it: they may have moved there, and would show as removed.
    """
    known = {(finding.rule, finding.file) for finding in base.unrendered}
    vanished = bool(head.unrendered) and any(
        _state_at(base, head, cluster).objects.keys() - head.clusters[cluster.name].objects.keys()
        for cluster in head.config.clusters
    )

    def eased(finding: Finding) -> Finding:
        harmless = finding in head.unrendered and (not vanished or (finding.rule, finding.file) in known)
        return replace(finding, severity=Severity.WARNING) if harmless else finding

    return replace(head, findings=tuple(map(eased, head.findings)))


def broken(base: Repository) -> list[Finding]:
    return [finding for finding in errors(base.findings) if finding not in base.unrendered]


def unassessed(
    base: Repository | None, head: Repository, clusters: Iterable[ClusterConfig]
) -> tuple[Unassessed, ...]:
    """What has changed since `base`. Without one, every object that was read and cannot be judged."""
    found = [*_changed_files(base, head), *_lost(base, head)] if base else []
    for cluster in clusters:
        after = head.clusters[cluster.name]
        if base:
            before = _state_at(base, head, cluster)
            found += [*changed_between(before.unassessed, after.unassessed), *_dropped(before, after)]
        else:
            found += [entry for entry in after.unassessed if entry.told is Told.ALWAYS]
    return tuple(entry for _, entry in sorted({(e.file, e.line or 0, e.reason): e for e in found}.items()))


def _changed_files(base: Repository, head: Repository) -> list[Unassessed]:
    """A plugin that comes or goes is named itself, and not with every file that it might use."""
    was, now = ({each.rule for each in side.unrendered} & _NOT_BUILT for side in (base, head))
    found = changed_between(base.unassessed, head.unassessed)
    return [entry for entry in found if was == now or entry.told is not Told.NEARBY]


def _lost(base: Repository, head: Repository) -> Iterator[Unassessed]:
    """Files that were broken at the base and give nothing now, so that nobody knows what was removed."""
    files = {finding.file for finding in broken(base) if finding.file}
    if files:
        files -= {each.origin.file for state in head.clusters.values() for each in state.objects.values()}
    for file in sorted(files):
        reason = "this file had errors before this change, so what has left it is not known"
        yield Unassessed(file, reason, file, changed=True)


def _dropped(before: DesiredState, after: DesiredState) -> Iterator[Unassessed]:
    """Fields that gitsync would leave as they are once Git drops them, and that another tool may reset."""
    pools = {ref: pool for ref, pool in before.unapplied.items() if ref in after.unapplied}
    for ref, old in {**pools, **before.objects}.items():
        if old.applied_by and not (kind := KINDS[ref.kind]).whole:
            new = after.objects.get(ref) or after.unapplied.get(ref)
            gone = sorted(mapping(old.manifest, kind.body).keys() - mapping(new and new.manifest, kind.body))
            if gone or not new:
                what = f"{ref} loses {listed(gone)}" if new else f"{ref} is removed"
                reason = f"{what}, and what that does to nodes is up to {old.applied_by}"
                yield Unassessed((new or old).origin.file, reason, f"fields of {ref}", changed=True)
