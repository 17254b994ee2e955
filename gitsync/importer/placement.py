"""Finds a cluster's place in a folder that may already be a repository, and lists it in gitsync.yaml."""

import posixpath
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from gitsync.kinds import pool
from gitsync.kinds.table import KINDS
from gitsync.model.config import CONFIG_FILE, DEFAULT_CLUSTER, ClusterConfig, Config
from gitsync.model.errors import InputError
from gitsync.model.objects import Object, Ref, fingerprint
from gitsync.source.config.file import find_settings, read_settings
from gitsync.source.files.folder import FolderTree
from gitsync.source.files.listing import (
    Listing,
    ignorer,
    is_kustomization,
    is_manifest,
    is_under,
    joined,
    with_parents,
)
from gitsync.source.files.tree import EntryKind
from gitsync.source.manifests.names import word_fix
from gitsync.yaml.reader import read_documents
from gitsync.yaml.writer import dump

_LONGEST_STEM = 200
_PLAIN = "version: 1\n"
_POOLS = "managePools: true                # write the MachineConfigPools in Git\n"
_ONE_REBOOT = (
    "rollout:\n  oneReboot: true                # pause a pool around writes that would reboot it twice\n"
)


@dataclass(frozen=True)
class ExistingRepo:
    """The folder to import into.

    `config` has no clusters if the folder is no repository yet. `files` are its manifests.
    Where it has no gitsync.yaml, `config` and `text` are those of the one to create.
    """

    config: Config
    text: str
    files: tuple[str, ...] = ()

    @property
    def lists_clusters(self) -> bool:
        return "clusters" in read_documents(self.text)[0].value


def repo_at(root: Path) -> ExistingRepo:
    if not root.is_dir():
        return _unconfigured((), pools=True)
    listing = Listing(FolderTree(root))
    settings = find_settings(listing, ".")
    for first in settings.errors:
        raise InputError(first.cause, first.fix, rule=first.rule, file=first.file, line=first.line)
    config, ignored = settings.config, ignorer(".", settings.config.ignore)
    files = tuple(
        path
        for path in listing.entries
        if (is_manifest(path) or is_kustomization(path))
        and not (ignored(path) or path == CONFIG_FILE or (config.tunings and is_under(path, config.tunings)))
    )
    if CONFIG_FILE not in listing.entries:
        # Pools that the folder already holds have been another tool's to apply.
        held = any(pool.KIND.name.encode() in data for data in listing.tree.read(_regular(listing, files)))
        return _unconfigured(files, pools=not held)
    repo = ExistingRepo(config, settings.text or _PLAIN, files)
    return repo if files or repo.lists_clusters else replace(repo, config=replace(config, clusters=()))


def _regular(listing: Listing, files: Sequence[str]) -> list[str]:
    return [file for file in files if listing.entries[file].kind is EntryKind.FILE]


def _unconfigured(files: tuple[str, ...], *, pools: bool) -> ExistingRepo:
    text = _PLAIN + (_POOLS if pools else "") + _ONE_REBOOT
    config = read_settings(text).config
    return ExistingRepo(config if files else replace(config, clusters=()), text, files)


def cluster_in(repo: ExistingRepo, names: Sequence[str], context: str | None) -> ClusterConfig:
    """The repository's own entry if it has one."""
    if len(names) > 1:
        raise InputError("import reads one cluster at a time", "give --cluster one name", rule="usage")
    for cluster in repo.config.clusters:
        if cluster.name in names or (not names and cluster.context == context):
            return cluster
    if repo.config.clusters and not names:
        cause = "the repository has clusters, and none of them is plainly the one to import"
        raise InputError(cause, "name it, or a new one, with --cluster", rule="unknown-cluster")
    name = names[0] if names else DEFAULT_CLUSTER
    if fix := word_fix(name):
        raise InputError(f"a cluster cannot be called {name!r}", fix, rule="usage")
    for other in (other for other in repo.config.clusters if other.context == context):
        which = f"the context {context!r}" if context else "the current context"
        fix = f"pass the --context of {name}, or import with --cluster {other.name}"
        raise InputError(f"{which} already stands for the cluster {other.name}", fix, rule="import-clash")
    return ClusterConfig(name, context, paths=(f"clusters/{name}",))


def folder_for(repo: ExistingRepo, cluster: ClusterConfig) -> str:
    """One that this cluster reads as plain files, and that no other cluster reads."""
    usual = f"clusters/{cluster.name}"
    others = [c for c in repo.config.clusters if c.name != cluster.name and repo.lists_clusters]
    for path in sorted(cluster.paths, key=lambda path: not is_under(usual, path)):
        folder = usual if is_under(usual, path) else path
        built = any(is_kustomization(file) and is_under(file, path) for file in repo.files)
        shared = any(is_under(folder, p) or is_under(p, folder) for other in others for p in other.paths)
        taken = cluster not in repo.config.clusters and any(is_under(file, folder) for file in repo.files)
        if not (built or shared or is_manifest(folder) or (taken and not repo.lists_clusters)):
            return folder
    cause = f"the cluster {cluster.name} has no folder of plain manifests that is its own"
    fix = f"in {CONFIG_FILE}, give it the path {usual}, and keep other clusters' paths off that folder"
    raise InputError(cause, fix, rule="import-clash")


def file_for(ref: Ref, folder: str, namespace: str | None) -> str:
    """A name has no "_", so one that has to be changed clashes with no other."""
    kind, stem = KINDS[ref.kind], ref.name
    if len(stem) > _LONGEST_STEM or stem in ("gitsync", "kustomization"):
        stem = f"{stem[:_LONGEST_STEM]}_{fingerprint(stem)[:8]}"
    if (kind.name, stem) == ("Node", "cluster"):
        return joined(folder, "node-config.yaml")
    below = "" if ref.namespace in (namespace, kind.home) else ref.namespace
    return joined(folder, posixpath.join(kind.plural, below, f"{stem}.yaml"))


def _paths_beside(folder: str, files: Collection[str]) -> tuple[str, ...]:
    """The widest paths that hold `files` and not `folder`."""
    if any(map(is_kustomization, files)):
        cause = "the repository is built by kustomize and lists no clusters"
        raise InputError(cause, f"list its cluster and overlay in {CONFIG_FILE} first", rule="import-clash")
    widest = ([path for path in with_parents(file) if not is_under(folder, path)][-1] for file in files)
    return tuple(dict.fromkeys(widest))


def _entry(cluster: ClusterConfig) -> Object:
    stated = {"name": cluster.name, "context": cluster.context, "namespace": cluster.namespace}
    return {**{key: value for key, value in stated.items() if value}, "paths": list(cluster.paths)}


def enrolled(repo: ExistingRepo, cluster: ClusterConfig) -> str:
    """The text of gitsync.yaml with one more cluster. No line that it had changes."""
    kept, added = repo.config.clusters, [cluster]
    if kept and not repo.lists_clusters:
        # The implied cluster reads every folder, and would apply the new one's files too.
        kept, added = (), [ClusterConfig(paths=_paths_beside(cluster.paths[0], repo.files)), cluster]
    entries = [_entry(each) for each in added]
    text = repo.text.removesuffix("\n") + "\n"
    text = _extended(text, dump(entries)) if repo.lists_clusters else text + dump({"clusters": entries})
    try:
        understood = read_settings(text).config == replace(repo.config, clusters=(*kept, *added))
    except InputError:
        understood = False
    if not understood:
        cause = "a cluster cannot be added without rewriting this file"
        fix = "write it in block style, with `clusters` as a list of `- name: ...` items, and import again"
        raise InputError(cause, fix, rule="import-clash", file=CONFIG_FILE)
    return text


def _extended(text: str, items: str) -> str:
    document, lines = read_documents(text)[0], text.removesuffix("\n").split("\n")
    start = document.locate(("clusters",))
    following = [line for key in document.value if (line := document.locate((key,))) > start]
    end = min(following, default=len(lines) + 1) - 1
    indent = next((found[1] for line in lines[start:end] if (found := re.match(r"( *)-(?: |$)", line))), "")
    # A comment that is indented like an item's keys belongs to that item, and any other to what follows.
    while re.fullmatch(rf"\s*| {{0,{len(indent)}}}#.*|\.\.\.", lines[end - 1]):
        end -= 1
    lines[end:end] = [indent + line for line in items.splitlines()]
    return "\n".join(lines) + "\n"
