"""Where the desired state comes from: a commit, a working tree, or what another tool has rendered."""

import posixpath
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from gitsync.diff.checks import filter_findings
from gitsync.diff.draft import Request
from gitsync.model.config import ClusterConfig, Config, Rollout
from gitsync.model.desired import Commit, DesiredState, Repository
from gitsync.model.errors import InputError
from gitsync.model.findings import Finding, Severity, errors
from gitsync.model.limits import OBJECTS
from gitsync.runtime.deadline import Deadline
from gitsync.source import loader
from gitsync.source.files.folder import FolderTree
from gitsync.source.files.tree import Tree
from gitsync.source.git.settings import GitSettings
from gitsync.sync import baseline


@dataclass(frozen=True)
class Loaded:
    """A repository as it was loaded.

    `base` is the repository at the merge base. With `advisory`, another tool applies the manifests.
    """

    repository: Repository
    commit: Commit | None = None
    ref: str | None = None
    base: Repository | None = None
    advisory: bool = False
    rendered: bool = False  # both sides come from another tool
    source: str = ""  # the repository and the path in it, if it is what a sync would read
    # For a working tree: each source that it may be. Git is asked only where something is pruned.
    clone_of: Callable[[], tuple[str, ...]] = field(default=tuple, repr=False, compare=False)
    _requests: dict[str, Request] = field(default_factory=dict)

    @property
    def revision(self) -> str | None:
        return self.commit.sha if self.commit else None

    def request(self, cluster: ClusterConfig, *, strict: bool, writes: bool = False) -> Request:
        """The same one each time, as it remembers its checks."""
        desired = self.repository.clusters[cluster.name]
        made = Request(
            cluster,
            self.repository.config,
            desired,
            strict,
            self.advisory,
            self.source,
            self.revision or "",
            writes,
            clone_of=self.clone_of,
        )
        return self._requests.setdefault(f"{cluster.name} {strict} {writes}", made)

    def findings(self, *, strict: bool, allow_empty: bool) -> list[Finding]:
        """What loading found."""
        states = self.repository.clusters.values()
        objects = {ref: desired for state in states for ref, desired in state.objects.items()}
        by_cluster: dict[str | None, list[Finding]] = {}
        for finding in (
            baseline.tolerant(self.repository, self.base) if self.base else self.repository
        ).findings:
            by_cluster.setdefault(finding.cluster, []).append(finding)
        found = [
            each for some in by_cluster.values() for each in filter_findings(some, objects, strict=strict)
        ]
        if not (objects or allow_empty or errors(found) or self._has_other_content()):
            fix = "check the path and the branch; to mean it, pass --allow-empty"
            found.append(Finding(Severity.ERROR, "empty-source", "the source holds no tuning objects", fix))
        return found

    def _has_other_content(self) -> bool:
        """Whether a source without tuning is plainly the right one, and would have no sync prune all."""
        sides = [self.repository, *([self.base] if self.base else [])]
        states = [state for side in sides for state in side.clusters.values()]
        if had := [desired for state in states for desired in state.objects.values()]:
            return all(desired.applied_by for desired in had)
        if self.base and any(each.rule == "skipped-kind" for each in self.repository.findings):
            return True  # Other products' objects, and no tuning before the change either.
        return any(state.unassessed for state in states) or any(side.unassessed for side in sides)


def _at_base(tree: Tree, path: str, deadline: Deadline) -> Repository:
    """The folder may be one that the change adds."""
    try:
        return loader.load(tree, path, deadline, review=True)
    except InputError:
        return Repository(Config(), {})


class GitSource:
    """A branch, tag or commit of a repository. A commit that was loaded last time is not loaded again."""

    def __init__(self, settings: GitSettings, path: str) -> None:
        self.settings, self._path = settings, posixpath.normpath(path)
        self._last: Loaded | None = None

    def __str__(self) -> str:
        url = self.settings.public_url
        is_folder = self.settings.scheme == "file" and "://" not in url
        return f"{Path(url).resolve() if is_folder else url}#{self._path}"

    def load(self, deadline: Deadline, base: str | None = None, *, review: bool = False) -> Loaded:
        """With `review` or a `base`, it also reads what other tools apply."""
        from gitsync.source.git.remote import fetch

        with fetch(self.settings, deadline, base) as checkout:
            last = self._last
            # An error may have come from outside the commit, such as a missing kustomize.
            if last and last.commit == checkout.commit and not errors(last.repository.findings):
                return last
            try:
                repository = loader.load(
                    checkout.tree, self._path, deadline, review=review or base is not None
                )
            except InputError as error:
                repository = Repository(Config(clusters=()), {}, (error.finding(),))
            earlier = _at_base(checkout.base.tree, self._path, deadline) if checkout.base else None
            source = str(self) if base is None else ""
            self._last = Loaded(repository, checkout.commit, checkout.ref, earlier, source=source)
            return self._last

    def at(self, revision: str) -> "GitSource":
        """The same repository and path at another commit, whose signature is checked like any other."""
        return GitSource(replace(self.settings, ref=revision), self._path)

    def following(self) -> str | None:
        """The full name of the ref, once a fetch has shown it."""
        return self._last.ref if self._last else None

    def config(self, deadline: Deadline) -> Config:
        from gitsync.source.git.remote import fetch

        with fetch(self.settings, deadline) as checkout:
            return loader.load_config(checkout.tree, self._path)


class FolderSource:
    """A working tree. File names start at the top of its Git repository, as a forge expects them."""

    def __init__(self, path: Path) -> None:
        from gitsync.source.git.local import top_level

        self._given = path.resolve()
        folder = self._given if self._given.is_dir() else self._given.parent
        here = Path.cwd()
        self._root = top_level(folder) or (here if folder.is_relative_to(here) else folder)
        self._path = self._given.relative_to(self._root).as_posix()

    def load(self, deadline: Deadline, base: str | None = None, *, review: bool = False) -> Loaded:
        tree = FolderTree(self._root, self._path)
        repository = loader.load(tree, self._path, deadline, review=review or base is not None)
        if base is None:
            return Loaded(repository, clone_of=tuple if review else cache(partial(self._clone_of, deadline)))
        from gitsync.source.git.local import base_of

        with base_of(self._root, base, deadline) as checkout:
            return Loaded(repository, base=_at_base(checkout.tree, self._path, deadline))

    def _clone_of(self, deadline: Deadline) -> tuple[str, ...]:
        from gitsync.source.git.local import remotes, top_level

        urls = (self._root, *remotes(self._root, deadline)) if top_level(self._root) else ()
        return tuple(f"{url}#{self._path}" for url in urls)

    def config(self, deadline: Deadline) -> Config:
        """Looks for nothing but gitsync.yaml, as the folder may be anything, such as a home directory."""
        file = self._given / "gitsync.yaml"
        return (
            loader.load_config(FolderTree(self._given, file.name), file.name) if file.is_file() else Config()
        )


@dataclass(frozen=True)
class StreamSource:
    data: bytes

    def load(self, deadline: Deadline, base: str | None = None, *, review: bool = False) -> Loaded:
        if base is not None:
            raise InputError("--base compares commits, and standard input is none", "leave one of them out")
        return Loaded(loader.load_stream(self.data), advisory=True)

    def config(self, deadline: Deadline) -> Config:
        return Config()


class RenderedFile(NamedTuple):
    name: str
    data: bytes


def load_rendered(
    before: Path | RenderedFile, after: Path | RenderedFile, names: Sequence[str], deadline: Deadline
) -> Loaded:
    """Two folders or files that another tool has rendered, and will apply to the clusters `names`."""
    return Loaded(_rendered(after, names, deadline), base=_rendered(before, names, deadline), rendered=True)


def _rendered(side: Path | RenderedFile, names: Sequence[str], deadline: Deadline) -> Repository:
    if isinstance(side, Path):
        repository = loader.load(FolderTree(side), ".", deadline, review=True)
    else:
        repository = loader.load_stream(side.data, side.name)
    # The fields that gitsync would leave alone are that tool's to write.
    findings = tuple(finding for finding in repository.findings if finding.rule != "fields-left-alone")
    states = {name: _applied_elsewhere(state) for name, state in repository.clusters.items()}
    config = repository.config
    if repository.config_text is None and states:
        clusters = tuple(map(ClusterConfig, names)) or config.clusters
        states = {cluster.name: states[config.clusters[0].name] for cluster in clusters}
        # No removal waits for gitsync's approval.
        config = Config(clusters, rollout=Rollout(max_removals=OBJECTS))
    return replace(repository, config=config, clusters=states, findings=findings)


def _applied_elsewhere(state: DesiredState) -> DesiredState:
    tool = "the tool that applies it"
    objects = {ref: replace(each, applied_by=each.applied_by or tool) for ref, each in state.objects.items()}
    return replace(state, objects=objects)


Source = GitSource | FolderSource | StreamSource
