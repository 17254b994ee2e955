"""The cluster as the simulated operators see it: late, and written only where it differs."""

from collections import deque
from collections.abc import Callable, Hashable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, Protocol, TypeVar

from gitsync.model.objects import Object, conditions, dig, mappings
from gitsync.sandbox.admin import identify

T = TypeVar("T")
_MANAGER = "simulated-operator"


class Store(Protocol):
    """The part of `Admin` that the simulator uses. Each write returns the object as stored."""

    def list(self, kind: str, namespace: str = "") -> Sequence[Object]: ...
    def apply(self, obj: Object, manager: str, force: bool) -> Object: ...
    def patch(self, kind: str, namespace: str, name: str, merge_patch: Object, manager: str) -> Object: ...
    def patch_status(self, kind: str, namespace: str, name: str, status: Object, manager: str) -> Object: ...
    def delete(self, kind: str, namespace: str, name: str) -> None: ...


def name_of(obj: Object) -> str:
    return str(obj["metadata"]["name"])


def batch_size(setting: Any, nodes: int) -> int:
    """How many nodes change at once, given a number or a percentage."""
    text = str(setting or 1)
    return max(1, nodes * int(text[:-1]) // 100 if text.endswith("%") else int(text))


def owned_by(owner: Object, obj: Object) -> Object:
    reference = {key: owner[key] for key in ("apiVersion", "kind")}
    reference |= {"name": name_of(owner), "uid": owner["metadata"]["uid"], "controller": True}
    return {**obj, "metadata": {**obj["metadata"], "ownerReferences": [reference]}}


def deleted(obj: Object) -> bool:
    """Whether only its finalizers keep an object."""
    return "deletionTimestamp" in obj["metadata"]


class View:
    """One store, read once a step. `disrupted`, `degraded` and `active` describe the step under way."""

    def __init__(
        self, store: Store, delay: int, fails: Callable[[str], bool], now: Callable[[], datetime]
    ) -> None:
        self._store, self._delay = store, delay
        self.fails, self.now = fails, now
        self._history: dict[Hashable, deque[Any]] = {}
        self._written: dict[tuple[str, str, str], Object] = {}
        self.writes = 0
        self.begin_step()

    def begin_step(self) -> None:
        self._listed: dict[str, dict[tuple[str, str], Object]] = {}
        self.disrupted: dict[str, int] = {}
        self.degraded: set[str] = set()
        self.active = False

    def all(self, kind: str) -> list[Object]:
        return [obj for _, obj in sorted(self._index(kind).items())]

    def named(self, kind: str, name: str, namespace: str | None = None) -> Object | None:
        """Without `namespace`, the first of that name in any."""
        index = self._index(kind)
        if namespace is None and ("", name) not in index:
            return next((obj for (_, found), obj in index.items() if found == name), None)
        return index.get((namespace or "", name))

    def release(self) -> tuple[int, ...]:
        """The cluster's OpenShift release, such as (4, 19). () if it has no ClusterVersion."""
        version = dig(self.named("ClusterVersion", "version"), "status", "desired", "version")
        return tuple(map(int, version.split(".")[:2])) if version else ()

    def late(self, key: Hashable, value: T) -> T | None:
        """What was given for `key` `delay` steps ago; None until there is such a step."""
        if not self._delay:
            return value
        history: deque[T] = self._history.setdefault(key, deque(maxlen=self._delay + 1))
        history.append(value)
        self.active |= self.lagging(key)
        return history[0] if len(history) > self._delay else None

    def lagging(self, key: Hashable) -> bool:
        history = self._history.get(key, deque())
        return len(history) <= self._delay != 0 or any(value != history[-1] for value in history)

    def noticed(self, obj: Object) -> bool:
        """Whether an object's operator has caught up with its latest edit. Ask once a step."""
        metadata = obj["metadata"]
        edit = (metadata["generation"], deleted(obj))
        return self.late(metadata["uid"], edit) == edit

    def put(self, obj: Object) -> Object:
        """Create or update a generated object, and return it as stored."""
        ref = kind, namespace, name = identify(obj)
        live = self.named(kind, name, namespace)
        # Only the last write can show that a field has been dropped, because the server adds others.
        if live is None or self._written.get(ref, obj) != obj or not _holds(live, obj):
            live = self._index(kind)[namespace, name] = self._store.apply(obj, _MANAGER, True)
            self._wrote()
        self._written[ref] = obj
        return live

    def patch(self, obj: Object, patch: Object) -> None:
        """Merge `patch` into the stored object, and into `obj`."""
        if not _holds(obj, patch):
            obj.update(self._store.patch(*identify(obj), patch, _MANAGER))
            self._wrote()

    def set_status(self, obj: Object, status: Object) -> None:
        if "conditions" in status:
            before = conditions(obj)
            status = {**status, "conditions": [self._dated(before, item) for item in status["conditions"]]}
        if not _holds(obj.get("status"), status):
            obj.update(self._store.patch_status(*identify(obj), status, _MANAGER))
            self._wrote()

    def delete(self, obj: Object) -> None:
        if not deleted(obj):
            ref = identify(obj)
            self._store.delete(*ref)
            self._listed.pop(ref[0], None)
            self._wrote()

    def release_finalizers(self, obj: Object) -> None:
        """Let a deleted object go."""
        self.patch(obj, {"metadata": {"finalizers": None}})
        self._listed.pop(obj["kind"], None)

    def collect_garbage(self, kinds: Sequence[str], owners: Sequence[str]) -> None:
        """Delete the objects of `kinds` whose owner is of a kind in `owners`, and is gone."""
        for obj in [obj for kind in kinds for obj in self._index(kind).values()]:
            for owner in mappings(obj["metadata"], "ownerReferences"):
                if owner["kind"] in owners and self.named(owner["kind"], owner["name"]) is None:
                    self.delete(obj)

    def _wrote(self) -> None:
        self.writes += 1
        self.active = True

    def _index(self, kind: str) -> dict[tuple[str, str], Object]:
        if kind not in self._listed:
            self._listed[kind] = {
                (obj["metadata"].get("namespace", ""), obj["metadata"]["name"]): obj
                for obj in self._store.list(kind)
            }
        return self._listed[kind]

    def _dated(self, before: Mapping[str, Object], condition: Object) -> Object:
        old = before.get(condition["type"], {})
        since = old.get("lastTransitionTime") if old.get("status") == condition["status"] else None
        since = since or self.now().astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        return {**condition, "lastTransitionTime": since}


def _holds(value: Any, patch: Any) -> bool:
    """Whether a merge patch would change nothing."""
    if isinstance(patch, dict) and isinstance(value, dict):
        for key, item in patch.items():
            found = value.get(key)
            if found != item and not _holds(found, item):
                return False
        return True
    # A server drops an empty mapping, and a patch that only removes keys finds none to remove.
    return bool(value == patch) or (value is None and isinstance(patch, dict) and _holds({}, patch))
