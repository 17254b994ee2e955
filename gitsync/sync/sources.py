"""Where the desired state comes from: a commit, a working tree or a stream."""

import posixpath
from dataclasses import dataclass, field
from pathlib import Path

from gitsync.diff.checks import filter_findings
from gitsync.diff.draft import Request
from gitsync.model.config import ClusterConfig, Config
from gitsync.model.desired import Commit, Repository
from gitsync.model.errors import InputError
from gitsync.model.findings import Finding, Severity, errors
from gitsync.runtime.deadline import Deadline
from gitsync.source import loader
from gitsync.source.files.folder import FolderTree
from gitsync.source.files.tree import Tree
from gitsync.source.git.settings import GitSettings


@dataclass(frozen=True)
class Loaded:
    """`base` is the repository at the merge base. With `advisory`, another tool applies the manifests."""

    repository: Repository
    commit: Commit | None = None
    ref: str | None = None
    base: Repository | None = None
    advisory: bool = False
    _requests: dict[str, Request] = field(default_factory=dict)

    @property
    def revision(self) -> str | None:
        return self.commit.sha if self.commit else None

    def request(self, cluster: ClusterConfig, *, strict: bool) -> Request:
        """The same one each time, as it remembers its checks."""
        desired = self.repository.clusters[cluster.name]
        made = Request(cluster, self.repository.config, desired, strict, self.advisory)
        return self._requests.setdefault(f"{cluster.name} {strict}", made)

    def findings(self, *, strict: bool, allow_empty: bool) -> list[Finding]:
        """What loading found."""
        states = self.repository.clusters.values()
        objects = {ref: desired for state in states for ref, desired in state.objects.items()}
        found = filter_findings(self.repository.findings, objects, strict=strict)
        if not (objects or allow_empty or errors(found)):
            fix = "check the path and the branch; to mean it, pass --allow-empty"
            found.append(Finding(Severity.ERROR, "empty-source", "the source holds no tuning objects", fix))
        return found


def _at_base(tree: Tree, path: str, deadline: Deadline) -> Repository:
    """The folder may be one that the change adds."""
    try:
        return loader.load(tree, path, deadline)
    except InputError:
        return Repository(Config(), {})


class GitSource:
    """A branch, tag or commit of a repository. A commit that was loaded last time is not loaded again."""

    def __init__(self, settings: GitSettings, path: str) -> None:
        self.settings, self._path = settings, posixpath.normpath(path)
        self._last: Loaded | None = None

    def __str__(self) -> str:
        return f"{self.settings.public_url}#{self._path}"

    def load(self, deadline: Deadline, base: str | None = None) -> Loaded:
        from gitsync.source.git.remote import fetch

        with fetch(self.settings, deadline, base) as checkout:
            last = self._last
            # An error may have come from outside the commit, such as a missing kustomize.
            if last and last.commit == checkout.commit and not errors(last.repository.findings):
                return last
            try:
                repository = loader.load(checkout.tree, self._path, deadline)
            except InputError as error:
                repository = Repository(Config(clusters=()), {}, (error.finding(),))
            earlier = _at_base(checkout.base.tree, self._path, deadline) if checkout.base else None
            self._last = Loaded(repository, checkout.commit, checkout.ref, earlier)
            return self._last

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

    def load(self, deadline: Deadline, base: str | None = None) -> Loaded:
        repository = loader.load(FolderTree(self._root, self._path), self._path, deadline)
        if base is None:
            return Loaded(repository)
        from gitsync.source.git.local import base_of

        with base_of(self._root, base, deadline) as checkout:
            return Loaded(repository, base=_at_base(checkout.tree, self._path, deadline))

    def config(self, deadline: Deadline) -> Config:
        """Looks for nothing but gitsync.yaml, as the folder may be anything, such as a home directory."""
        file = self._given / "gitsync.yaml"
        return (
            loader.load_config(FolderTree(self._given, file.name), file.name) if file.is_file() else Config()
        )


@dataclass(frozen=True)
class StreamSource:
    data: bytes

    def load(self, deadline: Deadline, base: str | None = None) -> Loaded:
        if base is not None:
            raise InputError("--base compares commits, and standard input is none", "leave one of them out")
        return Loaded(loader.load_stream(self.data), advisory=True)

    def config(self, deadline: Deadline) -> Config:
        return Config()


Source = GitSource | FolderSource | StreamSource
