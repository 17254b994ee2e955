"""Works out the line of each value. Only text that the reader has accepted comes here."""

from typing import Any, NamedTuple

from ruamel.yaml.events import (
    AliasEvent,
    CollectionEndEvent,
    DocumentStartEvent,
    MappingStartEvent,
    ScalarEvent,
)

from gitsync.model.objects import Path
from gitsync.yaml.events import NextEvent
from gitsync.yaml.values import is_merge, line_of


class Place(NamedTuple):
    """Where a value starts. `children` holds the line of each key or item, and the place of its value."""

    line: int
    children: "dict[str | int, tuple[int, Place]] | None" = None
    text: str = ""
    literal: bool = False

    def locate(self, path: Path, inner: int | None) -> int:
        line, place = self.line, self
        for step in path:
            if not place.children or step not in place.children:
                return line
            line, place = place.children[step]
        if inner is None or place.children is not None:
            return line
        if not place.literal:
            return place.line
        return place.line + min(inner, place.text.count("\n", 0, -1) + 1)


def places(next_event: NextEvent) -> list[Place]:
    """One for each document."""
    found = []
    next_event()
    while type(next_event()) is DocumentStartEvent:
        found.append(_place(next_event(), next_event, {}))
        next_event()
    return found


def _place(event: Any, next_event: NextEvent, anchors: dict[str, Place]) -> Place:
    if type(event) is AliasEvent:
        return anchors[event.anchor]
    if type(event) is ScalarEvent:
        place = Place(line_of(event), text=event.value, literal=event.style == "|")
    else:
        children: dict[str | int, tuple[int, Place]] = {}
        while not isinstance(item := next_event(), CollectionEndEvent):
            first = _place(item, next_event, anchors)
            if type(event) is not MappingStartEvent:
                children[len(children)] = (line_of(item), first)
            elif is_merge(item):
                children.update(_merged(_place(next_event(), next_event, anchors)))
            else:
                children[first.text] = (line_of(item), _place(next_event(), next_event, anchors))
        place = Place(line_of(event), children)
    if event.anchor is not None:
        anchors[event.anchor] = place
    return place


def _merged(source: Place) -> dict[str | int, tuple[int, Place]]:
    children = source.children or {}
    if 0 not in children:
        return children
    return {key: at for _, item in reversed(children.values()) for key, at in _merged(item).items()}
