"""The trees that diffs run on: a body rearranged so that things are matched by identity, not position."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from gitsync.model.objects import Object


class Branch(dict[str, Any]):
    """A mapping that says how people should read it.

    `heading` takes the place of the path so far. `label` takes the place of this key in the labels below.
    `order` lists the members whose order has a meaning. `implied` members go without saying when the whole
    branch is added or removed. `text` is what it was parsed from, for a diff with text that does not parse.
    """

    def __init__(
        self,
        items: Mapping[str, Any],
        *,
        heading: str = "",
        label: str = "",
        order: Iterable[str] = (),
        implied: tuple[str, ...] = (),
        text: str | None = None,
    ) -> None:
        super().__init__(items)
        self.heading, self.label, self.order, self.implied = heading, label, tuple(order), implied
        self.text = text


@dataclass(frozen=True)
class Leaf:
    """A value that is shown as `value` and compared by `identity`.

    `tokens` makes the diff go token by token. A `fallback` leaf is shown only if nothing else differs.
    """

    value: Any
    identity: Any = None
    tokens: tuple[str, ...] | None = None
    fallback: bool = False


def keyed(items: Any, identity: Callable[[Object], object], show: Callable[[str, Object], Any]) -> Any:
    """A list of mappings as a mapping by identity. A repeat gets a number; bad input stays as it is."""
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        return items
    found: Object = {}
    seen: dict[str, int] = {}
    for item in items:
        key = name = str(identity(item))
        while key in found:
            seen[name] = seen.get(name, 1) + 1
            key = f"{name} #{seen[name]}"
        found[key] = show(key, item)
    return found


def without(item: Mapping[str, Any], *names: str) -> Object:
    return {key: value for key, value in item.items() if key not in names}


def reshaped(body: Any, **shapes: Callable[[Any], Any]) -> Any:
    """`body` with each named field that it has put through its function."""
    if not isinstance(body, dict):
        return body
    return {key: shapes[key](value) if key in shapes else value for key, value in body.items()}


def arguments(value: Any) -> Any:
    """Kernel arguments, given as one string or as a list."""
    if not isinstance(value, str | list):
        return value
    text = value if isinstance(value, str) else " ".join(map(str, value))
    return Leaf(value, tokens=tuple(re.findall(r'(?:"[^"]*"|\S)+', text)))


def selector(value: Any) -> Any:
    def expression(_: str, term: Object) -> Any:
        values = term.get("values")
        return sorted(values, key=str) if isinstance(values, list) and values else "set"

    return reshaped(
        value,
        matchExpressions=lambda terms: keyed(
            terms, lambda t: f"{t.get('key')} {t.get('operator')}", expression
        ),
    )
