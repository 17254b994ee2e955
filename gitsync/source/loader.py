"""Loads a tree of files as what each cluster should hold, with every problem in it as a finding."""

import posixpath
from collections.abc import Collection
from dataclasses import replace

from gitsync.model.config import CONFIG_FILE, DEFAULT_CLUSTER, ClusterConfig, Config
from gitsync.model.desired import DesiredState, Repository
from gitsync.model.errors import InputError
from gitsync.model.findings import errors
from gitsync.runtime.deadline import Deadline
from gitsync.source.assembly import assemble
from gitsync.source.config.file import UNUSABLE, Settings, find_settings
from gitsync.source.config.inherited import folder_above, inherit
from gitsync.source.files.listing import Listing, is_kustomization
from gitsync.source.files.texts import check_totals, objects_at_least, text_of
from gitsync.source.files.tree import Tree
from gitsync.source.gathering import Gathering
from gitsync.source.library import Library
from gitsync.source.manifests.file import ManifestFile
from gitsync.source.manifests.foreign import summarised
from gitsync.source.manifests.items import Item


def load(
    tree: Tree, path: str, deadline: Deadline, *, only: Collection[str] | None = None, review: bool = False
) -> Repository:
    """`path` is the folder of gitsync.yaml, or one file. Clusters that are not in `only` come back empty.

    With `review`, the result also has what other tools apply, so it must never be synced.
    Raises InputError only if `path` does not exist.
    """
    try:
        listing, asked, base, settings = _opened(tree, path)
    except InputError as error:
        if error.rule == "path-not-found":
            raise
        return Repository(UNUSABLE, {}, (error.finding(),))
    config = settings.config
    states = {cluster.name: DesiredState() for cluster in config.clusters}
    files, unassessed = Gathering(listing, asked, base, settings, deadline, review=review), []
    if not settings.errors:
        try:
            states |= _states(files, settings, only, deadline)
            unassessed = files.unassessed() if review else []
        except InputError as error:
            files.findings.append(error.finding())
    findings = tuple(dict.fromkeys(files.findings))
    return Repository(config, states, findings, settings.text, tuple(unassessed), frozenset(files.unrendered))


def load_config(tree: Tree, path: str) -> Config:
    settings = _opened(tree, path)[-1]
    for first in settings.findings:
        raise InputError(first.cause, first.fix, rule=first.rule, file=first.file, line=first.line)
    return settings.config


def load_stream(data: bytes, name: str = "<stdin>") -> Repository:
    """Rendered manifests, as the one cluster `default`. They are only ever reviewed."""
    try:
        text = text_of(name, data)
        check_totals(objects=objects_at_least(text))
        manifests = ManifestFile(name, text, review=True).manifests(None)
        state, findings, foreign = assemble([manifests], ClusterConfig())
    except InputError as error:
        error.file = name
        return Repository(Config(), {DEFAULT_CLUSTER: DesiredState()}, (error.finding(),))
    return Repository(
        Config(), {DEFAULT_CLUSTER: state}, (*manifests.findings, *findings, *summarised(foreign))
    )


def _opened(tree: Tree, path: str) -> tuple[Listing, str, str, Settings]:
    """With the file or folder that was asked for, and the one that the settings' paths start from."""
    listing, asked = Listing(tree), posixpath.normpath(path)
    listing.require(asked)
    if asked in listing.entries and (posixpath.basename(asked) == CONFIG_FILE or is_kustomization(asked)):
        asked = posixpath.dirname(asked) or "."
    if top := folder_above(listing, asked):
        return listing, asked, *inherit(listing, asked, top)
    return (
        listing,
        asked,
        asked,
        Settings(Config()) if asked in listing.entries else find_settings(listing, asked),
    )


def _states(
    files: Gathering, settings: Settings, only: Collection[str] | None, deadline: Deadline
) -> dict[str, DesiredState]:
    everyone, findings = settings.config.clusters, files.findings
    wanted = {at: cluster for at, cluster in enumerate(everyone) if only is None or cluster.name in only}
    sources = {cluster.name: files.sources(cluster, at) for at, cluster in wanted.items()}
    library = Library(files.read(), findings, has_variables=any(cluster.vars for cluster in everyone))
    # A cluster without variables must not take as plain text what another cluster fills in.
    filled = {source for cluster in wanted.values() if cluster.vars for source in sources[cluster.name]}
    states: dict[str, DesiredState] = {}
    foreign: dict[int, Item] = {}
    for parsed in files.parsed.values():
        findings += [] if parsed.has_variables else parsed.manifests(None).findings
    for cluster in wanted.values():
        deadline.check(f"loading the cluster {cluster.name}")
        read, found = [], []
        for source in sources[cluster.name]:
            if parsed_file := files.parsed.get(source):
                read.append(parsed_file.manifests(cluster.vars if source in filled else None))
                found += read[-1].findings if parsed_file.has_variables else []
        states[cluster.name], own, passed_over = assemble(read, cluster, library)
        findings += [replace(each, cluster=cluster.name) if everyone[1:] else each for each in found + own]
        foreign |= {id(item): item for item in passed_over}
    # A pool that was not loaded may be the one that uses a tuning.
    if len(wanted) == len(everyone) and not settings.partial and not errors(findings):
        findings += library.unused(
            {each.library for state in states.values() for each in state.objects.values()}
        )
    findings += summarised(foreign.values())
    return states
