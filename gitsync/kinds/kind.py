"""What gitsync needs to know about a kind of object."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from gitsync.model.desired import Desired
from gitsync.model.findings import Finding
from gitsync.model.objects import Object, Ref
from gitsync.model.tracking import TrackedRollout
from gitsync.nodes.state import CheckContext, ClusterState, Transition


def _nothing(*_: Any) -> tuple[()]:
    return ()


def _none(*_: Any) -> None:
    return None


def _itself(value: Object, *_: Any) -> Object:
    return value


@dataclass(frozen=True)
class Resource:
    """Where the API server keeps a kind. `trim` drops what planning never looks at, as pages arrive."""

    name: str
    api_version: str
    plural: str
    namespaced: bool = False
    home: str | None = None  # the only namespace in which the operator looks
    trim: Callable[[Object], Object] = _itself
    selector: str = ""  # only objects with these labels are read

    @property
    def group(self) -> str:
        return self.api_version.rpartition("/")[0]

    @property
    def qualified(self) -> str:
        """The name of its CRD, and its name in RBAC errors."""
        return f"{self.plural}.{self.group}".rstrip(".")


@dataclass(frozen=True)
class Kind(Resource):
    """A kind that Git can hold. Every hook has a default, so a new kind states only what is special.

    What it does to nodes is for the node model to say. Of a kind that the model lacks, any edit may reboot
    every pool.
    """

    # Ownership. A whole object is marked and pruned; of any other, only stated fields are managed.
    body: str = "spec"
    whole: bool = True
    fields: tuple[str, ...] | None = None  # the only spec fields that may be managed
    left_alone: tuple[str, ...] = ()  # spec fields that never are
    labelled: bool = False  # the stated labels are managed, though the object is not whole
    merged_lists: tuple[str, ...] = ()  # spec fields in which an apply keeps other managers' items
    creatable: bool = True
    opt_in: bool = False  # it is written only with `managePools`
    # Objects are written in rising stage, and pruned after all of them.
    stage: int = 1
    # The OpenAPI schema of the body, as of the operator versions in docs/impact.md.
    schema: Object = field(default_factory=dict)
    # Other kinds to read when this one is in use: always, and only once something changes.
    context: tuple[str, ...] = ()
    impact_context: tuple[str, ...] = ("MachineConfigPool", "CoreNode", "NodePool")

    # Whether an object of this kind is node tuning at all.
    accepts: Callable[[Object], bool] = lambda obj: True
    # Who generates this object, if an operator or the installer does.
    reserved: Callable[[Ref, Object], str | None] = _none
    # The body with forms that mean the same made equal.
    normal: Callable[[Object], Object] = _itself
    # The body as a tree in the tuning's own terms: equal trees mean the same.
    view: Callable[[Object], Object] = _itself
    # The object with embedded files replaced by their digests.
    digested: Callable[[Object], Object] = _itself

    # Mistakes in one object, which may be embedded in a ConfigMap.
    check: Callable[[Desired], Iterable[Finding]] = _nothing
    # Mistakes among objects. Kinds may share this: each function runs once.
    check_all: Callable[[CheckContext], Iterable[Finding]] = _nothing
    # The objects that must exist before this one is written, and that stay while it names them.
    references: Callable[[Ref, Object], Iterable[Ref]] = _nothing
    named_by: tuple[str, ...] = ()  # the kinds whose `references` can name this one
    # Given desired and live: a manifest that has to be applied, and to finish, first, and why.
    detour: Callable[[Object, Object], tuple[Object, str] | None] = _none
    # A body to write first, so that this object and another of the same edits never contradict each other.
    interim: Callable[[Ref, Transition], Object | None] = _none
    # Why a manifest may not be written yet, given the cluster and the rollouts that have not finished.
    blocked_by: Callable[[Object, ClusterState, Sequence[TrackedRollout]], str | None] = _none
    # The kinds whose manifests this one may carry as text, and those that one object does carry.
    embeds: tuple[str, ...] = ()
    embedded: Callable[[Desired], Iterable["Embedded"]] = _nothing

    @property
    def metadata(self) -> tuple[str, ...]:
        """The parts of an object's metadata in which stated keys are managed."""
        return ("labels", "annotations") if self.whole else ("labels",) * self.labelled

    def manages(self, name: str) -> bool:
        """Whether Git may have the say over this field of the body."""
        return name not in self.left_alone and (self.fields is None or name in self.fields)


@dataclass(frozen=True)
class Embedded:
    """A manifest inside another. `strict`: its operator rejects unknown fields instead of ignoring them."""

    kind: Kind
    desired: Desired
    strict: bool
