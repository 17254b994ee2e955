"""What a repository asks for, and where it says so."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from gitsync.model.config import Config, Variable
from gitsync.model.findings import Finding, Severity
from gitsync.model.objects import Object, Path, Ref
from gitsync.model.unassessed import Unassessed

# Instructions to gitsync in a file's annotations. They are never written to a cluster.
ADOPT = "gitsync/adopt"
SILENCE = "gitsync/ignore-warnings"
VARS = "gitsync/vars"
# The mark on a whole object in the cluster. Its value names the instance: "<state namespace>/<name>".
MARK = "gitsync/managed-by"
# On a pool that gitsync holds paused: who paused it, and why.
PAUSED = "gitsync/paused"

# The line, from 1, of the deepest part of a path that exists. With a second argument N, the path
# leads to a string, and the answer is the line that holds line N of that string.
Locate = Callable[[Path, int | None], int | None]


@dataclass(frozen=True, slots=True)
class Origin:
    """Where a value came from. Lines are worked out only when something asks."""

    file: str
    locate: Locate = field(default=lambda path, inner: None, compare=False)

    def line(self, path: Path = (), inner: int | None = None) -> int | None:
        return self.locate(path, inner)

    def within(self, path: Path, locate: Locate) -> "Origin":
        """The origin of a document that is embedded in the string at `path`."""
        return Origin(self.file, lambda below, inner: self.locate(path, locate(below, inner)))


@dataclass(frozen=True, slots=True)
class Desired:
    """One object from Git.

    `manifest` holds apiVersion, kind, metadata (name, namespace, labels, annotations) and the fields that
    gitsync manages. Status, server noise and instructions to gitsync are gone.
    """

    ref: Ref
    manifest: Object
    origin: Origin
    adopt: bool = False
    silenced: frozenset[str] = frozenset()
    library: str | None = None  # the library tuning that this ConfigMap was made from
    vars: Mapping[str, Variable] | None = None  # a NodePool's own, for its library tunings
    applied_by: str | None = None  # the Policy or tool that applies it: it is reviewed, and never synced

    @property
    def embedded(self) -> bool:
        """Whether `manifest` is one that the object `ref` carries as text."""
        return self.manifest.get("kind") != self.ref.kind

    def finding(
        self, severity: Severity, rule: str, cause: str, fix: str, path: Path = (), inner: int | None = None
    ) -> Finding:
        return Finding(severity, rule, cause, fix, self.origin.file, self.origin.line(path, inner), self.ref)

    def error(self, rule: str, cause: str, fix: str, path: Path = (), inner: int | None = None) -> Finding:
        return self.finding(Severity.ERROR, rule, cause, fix, path, inner)

    def warning(self, rule: str, cause: str, fix: str, path: Path = (), inner: int | None = None) -> Finding:
        return self.finding(Severity.WARNING, rule, cause, fix, path, inner)


@dataclass(frozen=True)
class DesiredState:
    """One cluster's objects. `skipped` has the names in documents that were passed over: never pruned.

    `unapplied` has the MachineConfigPools that were passed over, and that a diff can still judge.
    """

    objects: Mapping[Ref, Desired] = field(default_factory=dict)
    skipped: frozenset[str] = frozenset()
    unassessed: tuple[Unassessed, ...] = ()
    unapplied: Mapping[Ref, Desired] = field(default_factory=dict)


@dataclass(frozen=True)
class Commit:
    sha: str
    author: str
    subject: str


@dataclass(frozen=True)
class Repository:
    """A loaded tree. It has an entry for each cluster of `config`, also when `findings` has errors.

    `unassessed` has whole files. `unrendered` has the errors that ask for another tool to render a part.
    """

    config: Config
    clusters: Mapping[str, DesiredState]
    findings: tuple[Finding, ...] = ()
    config_text: str | None = None
    unassessed: tuple[Unassessed, ...] = ()
    unrendered: frozenset[Finding] = frozenset()
