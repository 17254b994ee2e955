"""Works out the files that an import writes, and what a first sync would make of them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from gitsync.diff.draft import draft_of
from gitsync.importer import placement
from gitsync.importer.select import exported
from gitsync.kinds.table import KINDS
from gitsync.kinds.views import without
from gitsync.model.config import CONFIG_FILE, ClusterConfig, Config
from gitsync.model.desired import DesiredState
from gitsync.model.findings import Finding, Severity, errors
from gitsync.model.live import LiveState
from gitsync.model.objects import Ref
from gitsync.model.words import listed
from gitsync.runtime.deadline import Deadline
from gitsync.sync import preview, reading
from gitsync.sync.clusters import Clusters
from gitsync.sync.sources import FolderSource
from gitsync.yaml.writer import dump


@dataclass(frozen=True)
class Import:
    """The files that an import writes.

    `files` are by their path below the repository's folder, and `objects` says which holds what.
    """

    cluster: ClusterConfig
    new: bool  # the repository did not have this cluster
    live: LiveState
    files: Mapping[str, bytes]
    objects: Mapping[Ref, str]
    left: Mapping[Ref, str]
    findings: tuple[Finding, ...]
    notes: tuple[str, ...]


def prepare(root: Path, clusters: Clusters, deadline: Deadline, *, adopt: bool, credentials: bool) -> Import:
    repo = placement.repo_at(root)
    cluster = placement.cluster_in(repo, clusters.names, clusters.context)
    folder, new = placement.folder_for(repo, cluster), cluster not in repo.config.clusters
    known = DesiredState()
    if not new:
        known = FolderSource(root).load(deadline).repository.clusters.get(cluster.name, known)
    live = reading.everything(clusters.reader(cluster), deadline, filter(None, [cluster.namespace]))
    export = exported(live, known, adopt=adopt, credentials=credentials)
    namespaces = {ref.namespace for ref in export.manifests if ref.namespace and not KINDS[ref.kind].home}
    if new and len(namespaces) == 1:
        cluster = replace(cluster, namespace=namespaces.pop())

    files, objects, notes = {}, {}, []
    for ref, manifest in export.manifests.items():
        file = placement.file_for(ref, folder, cluster.namespace)
        stated = known.objects.get(ref) or known.unapplied.get(ref)
        elsewhere = stated and not f"/{stated.origin.file}".endswith(f"/{file}")
        if elsewhere:
            export.left[ref] = "in another file of the repository; `gitsync diff` shows how they differ"
            continue
        if ref.namespace == cluster.namespace:
            manifest = {**manifest, "metadata": without(manifest["metadata"], "namespace")}
        files[file], objects[ref] = dump(manifest).encode(), file
    if new and files:
        settings = root / CONFIG_FILE
        ending = "\r\n" if settings.is_file() and b"\r\n" in settings.read_bytes() else "\n"
        files[CONFIG_FILE] = placement.enrolled(repo, cluster).replace("\n", ending).encode()
        if repo.config.clusters and not repo.lists_clusters:
            notes.append(f"{CONFIG_FILE} now lists the paths of the cluster default, which reads no others")
        notes += [
            f"the cluster {each.name} has no context, so it means whichever is current; give it one"
            for each in (*repo.config.clusters, cluster)
            if repo.config.clusters and not each.context
        ]
    config = repo.config if CONFIG_FILE in files or (root / CONFIG_FILE).is_file() else Config()
    if not config.manage_pools and any(KINDS[ref.kind].opt_in for ref in objects):
        notes.append(
            f"gitsync applies MachineConfigPools only once you add `managePools: true` to {CONFIG_FILE}"
        )
    if files and not config.rollout.one_reboot:
        notes.append(f"for one reboot per change, add `oneReboot: true` under `rollout` in {CONFIG_FILE}")
    return Import(cluster, new, live, files, objects, export.left, tuple(export.findings), tuple(notes))


def review(root: Path, done: Import, deadline: Deadline) -> list[Finding]:
    """What `validate` says of the written repository, and whatever else would surprise a first sync."""
    loaded = FolderSource(root).load(deadline)
    found = [
        *loaded.findings(strict=False, allow_empty=True),
        *preview.offline_findings(loaded, [done.cluster] if loaded.repository.clusters else [], strict=False),
    ]
    if errors(found):
        return found
    draft = draft_of(loaded.request(done.cluster, strict=False), done.live)
    if draft.failed:
        return found + errors(draft.findings)
    desired = draft.request.desired
    unread = [ref for ref in done.objects if ref not in desired.objects and ref not in desired.unapplied]
    changed = [
        ref
        for ref, edit in draft.edits.items()
        if edit.manifest is None or any(field.path[0] != "metadata" for field in edit.change.fields)
    ]
    return [*found, *_surprises([done.objects[ref] for ref in unread], changed)]


def _surprises(unread: list[str], changed: list[Ref]) -> Iterator[Finding]:
    if unread:
        fix = f"check .gitignore, and `ignore` in {CONFIG_FILE}"
        yield Finding(Severity.WARNING, "import-ignored", f"gitsync does not read {listed(unread)}", fix)
    if changed:
        cause = f"a sync of this repository would change or remove {listed(changed)}"
        yield Finding(Severity.WARNING, "import-differs", cause, "look at `gitsync diff` before you sync")
