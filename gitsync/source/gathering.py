"""Finds the files and overlays of each cluster. Each is parsed or built once, for all that share it."""

import posixpath
from typing import TYPE_CHECKING

from gitsync.kinds.table import DEFAULT_KINDS, KINDS
from gitsync.model.config import ClusterConfig
from gitsync.model.errors import InputError
from gitsync.model.findings import Finding, Severity
from gitsync.model.objects import Path
from gitsync.model.unassessed import Unassessed
from gitsync.runtime.deadline import Deadline
from gitsync.source.config.file import Settings
from gitsync.source.files.listing import (
    IGNORE_IT,
    Listing,
    ignorer,
    is_kustomization,
    is_manifest,
    is_under,
    joined,
    visible,
)
from gitsync.source.files.texts import TooMuch, check_size, check_totals, objects_at_least, text_of
from gitsync.source.files.tree import Entry, EntryKind
from gitsync.source.manifests.file import ManifestFile
from gitsync.source.manifests.identify import is_managed
from gitsync.source.manifests.items import Item
from gitsync.source.unassessed.files import CHART, Unbuilt, charts_of, of_files

if TYPE_CHECKING:
    from gitsync.source.kustomize.build import Built


class Gathering:
    """The files of one load. Ask for each cluster's `sources`, and then `read` them all.

    `unrendered` has the errors that only say that another tool must render something.
    """

    def __init__(
        self, listing: Listing, asked: str, base: str, settings: Settings, deadline: Deadline, *, review: bool
    ) -> None:
        self.findings: list[Finding] = list(settings.findings)
        self.unrendered: set[Finding] = set()
        self.parsed: dict[str, ManifestFile] = {}
        self._listing, self._asked, self._base, self._settings = listing, asked, base, settings
        self._deadline, self._review = deadline, review
        self._kinds = KINDS if settings.config.manage_pools else DEFAULT_KINDS
        self._ignored = ignorer(base, settings.config.ignore)
        self._hidden = ignorer(base, ())
        self._library = settings.config.tunings and joined(base, settings.config.tunings)
        self._files: dict[str, Entry] = {}
        self._at_path: dict[str, list[str]] = {}
        self._built_from: set[str] = set()
        self._unbuilt = Unbuilt()
        self._objects = 0

    def sources(self, cluster: ClusterConfig, index: int) -> list[str]:
        """The files and overlays that make up a cluster, as keys of `parsed`."""
        sources: list[str] = []
        for at, relative in enumerate(cluster.paths):
            if (path := joined(self._base, relative)) not in self._at_path:
                self._at_path[path] = self._sources_at(path, ("clusters", index, "paths", at))
            sources += self._at_path[path]
        return list(dict.fromkeys(sources))

    def read(self) -> dict[str, str]:
        """Parses the clusters' files, and returns the texts of the library's."""
        shelved = self._plain(self._entries(self._library, ("tunings",))) if self._library else []
        texts = self._texts()
        library = {file: texts.pop(file) for file in shelved if file in texts}
        for file, text in texts.items():
            self._deadline.check(f"reading {file}")
            self._keep(file, ManifestFile(file, text, kinds=self._kinds, review=self._review))
        return library

    def unassessed(self) -> list[Unassessed]:
        """Among the files that gave no objects. An ignored file can change nodes all the same."""
        loaded = {file for file in self._files if file not in self.parsed or self.parsed[file].has_manifests}
        loaded |= {*self._built_from, self._settings.origin.file}
        # A plugin may use any file of the tree.
        scope = "." if self._unbuilt.plugins else self._asked
        hidden = ignorer(scope, ())
        near = {each.path for each in self._listing.under(scope) if not hidden(each.path)}
        unread = [self._listing.entries[path] for path in sorted((near | self._unbuilt.files) - loaded)]
        return list(of_files(self._listing, unread, self._unbuilt, self._deadline))

    def _sources_at(self, path: str, stated_at: Path) -> list[str]:
        entries = [entry for entry in self._entries(path, stated_at) if not self._is_reserved(entry.path)]
        try:
            overlay = self._overlay(path) if any(is_kustomization(each.path) for each in entries) else None
        except TooMuch:
            raise
        except InputError as error:
            self.findings.append(error.finding())
            return []
        return self._plain(self._without_charts(entries, path)) if overlay is None else [overlay]

    def _without_charts(self, entries: list[Entry], path: str) -> list[Entry]:
        """A chart is one error, not one for each template. One that `ignore` has broken up is none."""
        charts = charts_of(entries)
        if not charts or path in self._listing.entries:
            return entries
        kept = []
        for entry in entries:
            if (chart := charts.get(entry.path)) is None:
                kept.append(entry)
            elif entry.path == joined(chart, CHART):
                cause = (
                    "this is a Helm chart, which gitsync does not render, so `sync` refuses the repository"
                )
                fix = f"review what it renders with --before and --after, and {IGNORE_IT}"
                self.findings.append(Finding(Severity.ERROR, "not-rendered", cause, fix, entry.path))
                self.unrendered.add(self.findings[-1])
        return kept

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
        by_name = path == self._asked and path in self._listing.entries
        return entries if by_name else visible(entries, self._ignored)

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
        from gitsync.source.kustomize.build import choose

        tree = self._listing.tree
        folder = (posixpath.dirname(path) or ".") if path in self._listing.entries else path
        overlay = choose(tree, folder, ignored=lambda file: self._ignored(file) or self._is_reserved(file))
        if overlay is not None and overlay not in self.parsed and (built := self._build(overlay)):
            self.findings += built.findings
            check_totals(size=len(built.text), objects=objects_at_least(built.text))
            parsed = ManifestFile(
                overlay,
                built.text,
                kinds=self._kinds,
                review=self._review,
                origin_of=built.origin_of,
                ignored=lambda item: self._is_left_out(item, built.file_of(item.value), built.kustomizations),
            )
            self._keep(overlay, parsed)
        return overlay

    def _build(self, folder: str) -> "Built | None":
        """For a review, an overlay that needs a plugin, Helm or a remote file is built without them."""
        from gitsync.source.kustomize.build import Overlay
        from gitsync.source.kustomize.inputs import PLUGIN, REMOTE

        overlay, built = Overlay(self._listing.tree, folder), None
        if not (self._review and (inputs := overlay.inputs).refused):
            built = overlay.build(self._deadline)
            self._built_from |= built.files
            return built
        refusals = [problem for problem in inputs.problems if problem.rule in (PLUGIN, REMOTE)]
        self._unbuilt.plugins |= {str(each.file) for each in refusals if each.rule == PLUGIN}
        self._unbuilt.causes |= {
            *(str(each.file) for each in refusals),
            *(file for file, _ in inputs.refused),
        }
        self._unbuilt.files |= inputs.files
        told = list({each.rule: each for each in reversed(refusals)}.values())
        stated = {*inputs.resources, *(each.path for each in inputs.data_files)}
        if stated or refusals != inputs.problems:
            try:
                built = overlay.build_the_rest(self._deadline)
                self._built_from |= stated
            except TooMuch:
                raise
            except InputError as error:
                error.cause = f"the rest of {folder} cannot be reviewed either: {error.cause}"
                told.append(error)
        self.findings += [error.finding() for error in told]
        self.unrendered.update(self.findings[-len(told) :])
        return built

    def _is_left_out(self, item: Item, file: str, kustomizations: list[str]) -> bool:
        """Whether `ignore` takes a built object, which `file` states, out of its overlay.

        A whole base is often ignored only so that it is not taken for the overlay, so its tuning stays.
        """
        if not self._ignored(file) or self._hidden(file):
            return False
        folders = (posixpath.dirname(each) or "." for each in kustomizations if self._ignored(each))
        return not (is_managed(item.value, self._kinds) and any(is_under(file, folder) for folder in folders))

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

    def _keep(self, source: str, parsed: ManifestFile) -> None:
        self.parsed[source] = parsed
        self._objects += parsed.size
        check_totals(objects=self._objects)
