"""Loads a tree of files as what each cluster should hold, with every problem in it as a finding."""

import posixpath
from collections.abc import Collection, Iterable
from dataclasses import replace

from gitsync.model.config import CONFIG_FILE, DEFAULT_CLUSTER, ClusterConfig, Config
from gitsync.model.desired import DesiredState, Repository
from gitsync.model.errors import InputError
from gitsync.model.findings import Finding, errors
from gitsync.model.objects import Path
from gitsync.runtime.deadline import Deadline
from gitsync.source.assembly import assemble
from gitsync.source.config.file import UNUSABLE, Settings, find_settings
from gitsync.source.config.inherited import folder_above, inherit
from gitsync.source.files.listing import (
    Listing,
    ignorer,
    is_kustomization,
    is_manifest,
    is_under,
    joined,
    visible,
)
from gitsync.source.files.texts import TooMuch, check_size, check_totals, objects_at_least, text_of
from gitsync.source.files.tree import Entry, EntryKind, Tree
from gitsync.source.library import read_library, unused
from gitsync.source.manifests.parse import Manifests, read_manifests


def load(tree: Tree, path: str, deadline: Deadline, *, only: Collection[str] | None = None) -> Repository:
    """`path` is the folder of gitsync.yaml, or one file. Clusters that are not in `only` come back empty.

    Raises InputError only if `path` does not exist.
    """
    try:
        listing, base, settings = _opened(tree, path)
    except InputError as error:
        if error.rule == "path-not-found":
            raise
        return Repository(UNUSABLE, {}, (error.finding(),))
    config = settings.config
    states = {cluster.name: DesiredState() for cluster in config.clusters}
    loading = _Loading(listing, base, posixpath.normpath(path), settings, deadline)
    if not settings.errors:
        try:
            states |= loading.states([each for each in config.clusters if only is None or each.name in only])
        except InputError as error:
            loading.findings.append(error.finding())
    return Repository(config, states, tuple(dict.fromkeys(loading.findings)), settings.text)


def load_config(tree: Tree, path: str) -> Config:
    settings = _opened(tree, path)[2]
    for first in settings.findings:
        raise InputError(first.cause, first.fix, rule=first.rule, file=first.file, line=first.line)
    return settings.config


def load_stream(data: bytes, name: str = "<stdin>") -> Repository:
    """Rendered manifests, as the one cluster `default`."""
    try:
        text = text_of(name, data)
        check_totals(objects=objects_at_least(text))
        manifests = read_manifests(name, text)
        state, findings = assemble([manifests], None, {})
    except InputError as error:
        error.file = name
        return Repository(Config(), {DEFAULT_CLUSTER: DesiredState()}, (error.finding(),))
    return Repository(Config(), {DEFAULT_CLUSTER: state}, (*manifests.findings, *findings))


def _opened(tree: Tree, path: str) -> tuple[Listing, str, Settings]:
    listing, base = Listing(tree), posixpath.normpath(path)
    listing.require(base)
    if base in listing.entries and _stands_for_its_folder(base):
        base = posixpath.dirname(base) or "."
    if top := folder_above(listing, base):
        return listing, *inherit(listing, base, top)
    return listing, base, Settings(Config()) if base in listing.entries else find_settings(listing, base)


def _stands_for_its_folder(file: str) -> bool:
    return posixpath.basename(file) == CONFIG_FILE or is_kustomization(file)


class _Loading:
    """One load. Each file is parsed, and each overlay built, once for all the clusters that share it."""

    def __init__(
        self, listing: Listing, base: str, asked: str, settings: Settings, deadline: Deadline
    ) -> None:
        self.findings: list[Finding] = list(settings.findings)
        self._asked = None if _stands_for_its_folder(asked) else asked
        self._listing, self._base, self._settings, self._deadline = listing, base, settings, deadline
        self._ignored = ignorer(base, settings.config.ignore)
        self._library = settings.config.tunings and joined(base, settings.config.tunings)
        self._files: dict[str, Entry] = {}
        self._parsed: dict[str, Manifests] = {}
        self._objects = 0

    def states(self, wanted: list[ClusterConfig]) -> dict[str, DesiredState]:
        everyone = self._settings.config.clusters
        sources = {cluster.name: self._sources(cluster, everyone.index(cluster)) for cluster in wanted}
        shelved = self._plain(self._entries(self._library, ("tunings",))) if self._library else []
        texts = self._texts()
        library = read_library({file: texts.pop(file) for file in shelved if file in texts}, self.findings)
        for file, text in texts.items():
            self._deadline.check(f"reading {file}")
            self._keep(file, read_manifests(file, text))
        states = {}
        for cluster in wanted:
            self._deadline.check(f"loading the cluster {cluster.name}")
            files = [self._parsed[source] for source in sources[cluster.name] if source in self._parsed]
            states[cluster.name], found = assemble(files, cluster.namespace, library)
            self.findings += [replace(each, cluster=cluster.name) if everyone[1:] else each for each in found]
        # A pool that was not loaded may be the one that uses a tuning.
        whole = len(wanted) == len(everyone) and not self._settings.partial
        if library and whole and not errors(self.findings):
            used = {desired.library for state in states.values() for desired in state.objects.values()}
            self.findings += unused(library, used)
        return states

    def _sources(self, cluster: ClusterConfig, index: int) -> Iterable[str]:
        """The files and overlays that make up a cluster."""
        sources: list[str] = []
        for at, relative in enumerate(cluster.paths):
            path = joined(self._base, relative)
            entries = self._entries(path, ("clusters", index, "paths", at))
            entries = [entry for entry in entries if not self._is_reserved(entry.path)]
            try:
                overlay = (
                    self._overlay(path) if any(is_kustomization(each.path) for each in entries) else None
                )
            except TooMuch:
                raise
            except InputError as error:
                self.findings.append(error.finding())
            else:
                sources += self._plain(entries) if overlay is None else [overlay]
        return dict.fromkeys(sources)

    def _is_reserved(self, path: str) -> bool:
        in_library = self._library and is_under(path, self._library)
        return bool(in_library) or path == self._settings.origin.file

    def _entries(self, path: str, stated_at: Path) -> list[Entry]:
        origin = self._settings.origin
        try:
            self._listing.require(path)
        except InputError as error:
            if not error.file:
                error.file, error.line = origin.file, origin.line(stated_at)
            self.findings.append(error.finding())
        entries = self._listing.under(path)
        return (
            entries
            if self._asked in self._listing.entries and path == self._asked
            else visible(entries, self._ignored)
        )

    def _plain(self, entries: list[Entry]) -> list[str]:
        files = {}
        for entry in entries:
            if entry.kind is not EntryKind.FILE:
                self.findings.append(self._listing.unfollowed(entry, self._base))
            elif is_manifest(entry.path) or entry.path == self._asked:
                files[entry.path] = entry
        self._files |= files
        return list(files)

    def _overlay(self, path: str) -> str | None:
        from gitsync.source.kustomize.build import build, choose

        tree = self._listing.tree
        folder = (posixpath.dirname(path) or ".") if path in self._listing.entries else path
        overlay = choose(tree, folder, ignored=lambda file: self._ignored(file) or self._is_reserved(file))
        if overlay is not None and overlay not in self._parsed:
            built = build(tree, overlay, self._deadline)
            self.findings += built.findings
            check_totals(size=len(built.text), objects=objects_at_least(built.text))
            self._keep(overlay, read_manifests(overlay, built.text, built.origin_of))
        return overlay

    def _texts(self) -> dict[str, str]:
        """All are read before any is parsed, so that too much is refused at once."""
        readable = []
        for entry in self._files.values():
            try:
                check_size(entry.path, entry.size)
                readable.append(entry.path)
            except InputError as error:
                self.findings.append(error.finding())
        check_totals(size=sum(self._files[file].size for file in readable), objects=len(readable))
        texts, objects = {}, 0
        contents = self._listing.tree.read(readable)
        for at, file in enumerate(readable):
            self._deadline.check(f"reading {file}")
            try:
                texts[file] = text_of(file, next(contents))
            except InputError as error:
                error.file = file
                self.findings.append(error.finding())
                if error.rule == "unreadable":
                    contents = self._listing.tree.read(readable[at + 1 :])
            else:
                objects += objects_at_least(texts[file])
                check_totals(objects=objects)
        return texts

    def _keep(self, source: str, manifests: Manifests) -> None:
        self._parsed[source] = manifests
        self.findings += manifests.findings
        self._objects += len(manifests.objects)
        check_totals(objects=self._objects)
