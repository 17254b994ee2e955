"""One document of a file, or one object inside a List or a Policy."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from gitsync.model.desired import Origin
from gitsync.model.objects import Path, dig

BUTANE = "Butane config"


class Item(NamedTuple):
    """One manifest of a file. `policy` is the title of the ACM Policy that holds it."""

    value: Any
    origin: Origin
    policy: str | None = None

    @property
    def kind(self) -> str:
        return BUTANE if is_butane(self.value) else str(dig(self.value, "kind"))

    @property
    def name(self) -> str | None:
        name = dig(self.value, "metadata", "name")
        return name if isinstance(name, str) else None

    @property
    def title(self) -> str:
        parts = (dig(self.value, "metadata", "namespace"), self.name)
        return f"{self.kind} {'/'.join(str(part) for part in parts if part)}".rstrip()

    def at(self, path: Path, value: Any) -> "Item":
        """The part of this one at `path`, which is `value`."""
        locate = self.origin.locate
        origin = Origin(self.origin.file, lambda below, inner: locate((*path, *below), inner))
        return Item(value, origin, self.policy)


def is_butane(value: Any) -> bool:
    return isinstance(value, dict) and "kind" not in value and "variant" in value and "version" in value


def is_object(value: Any) -> bool:
    """As opposed to other YAML, such as a tool's settings."""
    return bool(dig(value, "kind")) or is_butane(value)


def flattened(item: Item) -> Iterator[Item]:
    """The item itself, or what a List holds. The items of a typed list need not repeat their kind."""
    value, kind = item.value, dig(item.value, "kind")
    if not (
        isinstance(kind, str) and kind.endswith("List") and isinstance(value.get("items", ""), list | None)
    ):
        yield item
        return
    shared = (
        {} if kind == "List" else {"apiVersion": value.get("apiVersion"), "kind": kind.removesuffix("List")}
    )
    for at, each in enumerate(value["items"] or ()):
        yield from flattened(item.at(("items", at), shared | each if isinstance(each, dict) else each))
