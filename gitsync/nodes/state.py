"""A cluster's objects at one moment, real or planned."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, NamedTuple, Self, TypeVar

from gitsync.model.desired import Desired
from gitsync.model.live import HostedView, LiveState
from gitsync.model.objects import Object, Ref
from gitsync.nodes import releases

T = TypeVar("T")
Edits = Mapping[Ref, Object | None]


class _Deriving:
    @cached_property
    def _derived(self) -> dict[object, Any]:
        return {}

    def derived(self, compute: Callable[[Self], T]) -> T:
        """`compute(self)`, worked out once."""
        if compute not in self._derived:
            self._derived[compute] = compute(self)
        result: T = self._derived[compute]
        return result


class Versions(NamedTuple):
    """The releases that a cluster may run, and those of a hosted pool that does not tell its own."""

    standalone: tuple[int, ...] = releases.ALL
    hosted: tuple[int, ...] = releases.ALL


_ANY_VERSION, _LONG_AGO = Versions(), datetime(2000, 1, 1, tzinfo=UTC)


class ClusterState(_Deriving):
    """A cluster's objects. `unknown` gives the reason for each kind whose objects may be missing here."""

    def __init__(
        self,
        objects: Mapping[Ref, Object],
        unknown: Mapping[str, str],
        versions: Versions = _ANY_VERSION,
        time: datetime = _LONG_AGO,
        hosted: Mapping[str, HostedView] | None = None,
    ) -> None:
        self.unknown, self.versions, self.time = unknown, versions, time
        self.hosted = hosted or {}
        self._objects = objects
        self.parent: ClusterState | None = None
        self.edits: Edits = {}
        self._kinds: dict[str, Mapping[Ref, Object]] = {}

    def edited(self, edits: Edits) -> "ClusterState":
        """This state with objects replaced or, for None, removed. It costs no more than the edits."""
        child = ClusterState({}, self.unknown, self.versions, self.time, self.hosted)
        child.parent, child.edits = self, edits
        return child

    @property
    def root(self) -> "ClusterState":
        """The state before any edit."""
        return self.parent.root if self.parent else self

    def get(self, ref: Ref) -> Object | None:
        if ref in self.edits:
            return self.edits[ref]
        return self.parent.get(ref) if self.parent else self._objects.get(ref)

    def all(self, kind: str) -> Mapping[Ref, Object]:
        """The objects of one kind, sorted by name."""
        if kind not in self._kinds:
            edits = {ref: obj for ref, obj in self.edits.items() if ref.kind == kind}
            if self.parent and not edits:
                return self.parent.all(kind)
            found = {**self.parent.all(kind), **edits} if self.parent else self._by_kind.get(kind, {})
            self._kinds[kind] = {ref: obj for ref in sorted(found) if (obj := found[ref]) is not None}
        return self._kinds[kind]

    @cached_property
    def _by_kind(self) -> dict[str, dict[Ref, Object | None]]:
        found: dict[str, dict[Ref, Object | None]] = {}
        for ref, obj in self._objects.items():
            found.setdefault(ref.kind, {})[ref] = obj
        return found


@dataclass(frozen=True)
class Transition(_Deriving):
    """A state, and edits to it."""

    before: ClusterState
    edits: Edits

    @cached_property
    def after(self) -> ClusterState:
        return self.before.edited(self.edits)

    @cached_property
    def kinds(self) -> frozenset[str]:
        return frozenset(ref.kind for ref in self.edits)

    def pairs(self, kind: str) -> list[tuple[Ref, Object | None, Object | None]]:
        """Each edited object of a kind, before and after."""
        return [(ref, self.before.get(ref), new) for ref, new in self.edits.items() if ref.kind == kind]

    def versions(self, ref: Ref) -> list[Object]:
        """The object before and after, where it exists."""
        return [obj for obj in (self.before.get(ref), self.after.get(ref)) if obj is not None]


@dataclass(frozen=True)
class CheckContext:
    """What a check among objects can see. `live` is None offline."""

    desired: Mapping[Ref, Desired]
    transition: Transition
    live: LiveState | None
    one_reboot: bool = False  # gitsync may pause a pool around its writes

    @property
    def state(self) -> ClusterState:
        """The cluster as it would be after the plan; offline, the repository alone."""
        return self.transition.after

    def of(self, kind: str) -> list[Desired]:
        return [desired for ref, desired in self.desired.items() if ref.kind == kind]

    def knows(self, kind: str) -> bool:
        """Whether an object of this kind that `state` lacks is certainly absent."""
        return self.live is not None and kind in self.live.read
