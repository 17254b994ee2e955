"""Builds JSON values from YAML events. Every manifest passes through here, so it is written for speed."""

import base64
import json
import math
from typing import Any

from ruamel.yaml.events import (
    AliasEvent,
    DocumentStartEvent,
    MappingEndEvent,
    MappingStartEvent,
    ScalarEvent,
    SequenceEndEvent,
)

from gitsync.model import limits
from gitsync.model.errors import InputError
from gitsync.model.objects import Object
from gitsync.yaml.events import NextEvent, not_rendered
from gitsync.yaml.scalars import resolve

_STANDARD = "tag:yaml.org,2002:"
_TYPES = {"!!int": (int,), "!!float": (int, float), "!!bool": (bool,), "!!null": (type(None),)}
_TAGS = {*_TYPES, "!", "!!str", "!!timestamp", "!!binary", "!!merge", "!!map", "!!seq"}
# Unquoted words that are known to mean themselves. Manifests repeat a few, and then share one copy.
_words: dict[str, str] = {}
_MOST_WORDS, _LONGEST_WORD = 4096, 64


def line_of(event: Any) -> int:
    return int(event.start_mark.line) + 1


def is_merge(key: Any) -> bool:
    return type(key) is ScalarEvent and key.value == "<<" and not key.style


class Builder:
    def __init__(self, next_event: NextEvent, lenient: bool) -> None:
        self._next = next_event
        self._lenient = lenient
        self._anchors: Object = {}
        self._aliased = 0

    def documents(self) -> list[tuple[Any, int]]:
        """Each document's value and first line."""
        found = []
        self._next()
        while type(self._next()) is DocumentStartEvent:
            event = self._next()
            found.append((self._value(event, 1), line_of(event)))
            self._next()
            self._anchors.clear()
        return found

    def _value(self, event: Any, depth: int) -> Any:
        kind = type(event)
        if kind is AliasEvent:
            return self._alias(event, depth)
        tag = None if event.ctag is None else self._tag(event)
        value: Any
        if kind is ScalarEvent:
            value = _tagged(event, tag) if tag else event.value if event.style else _unquoted(event)
        elif depth > limits.DEPTH:
            raise _too_deep(event)
        elif kind is MappingStartEvent:
            value = self._mapping(depth + 1)
        else:
            value = []
            while type(item := self._next()) is not SequenceEndEvent:
                value.append(self._value(item, depth + 1))
        if event.anchor is not None:
            self._anchors[event.anchor] = value
        return value

    def _mapping(self, depth: int) -> Object:
        result: Object = {}
        merged: set[str] | None = None
        next_event, known = self._next, _words.get
        while (kind := type(event := next_event())) is not MappingEndEvent:
            bare = kind is ScalarEvent and event.anchor is None and event.ctag is None
            key = known(event.value) if bare else None
            if key is None:
                if is_merge(event):
                    merged = self._merge(result, event, depth) | (merged or set())
                    continue
                key = self._key(event, depth)
            if key in result and not self._lenient:
                if not merged or key not in merged:
                    cause = f"the key {key!r} is stated twice, and kubectl would drop the first"
                    raise _duplicate(cause, "keep one, or put --- between two objects", event)
                merged.remove(key)
            event = next_event()
            bare = type(event) is ScalarEvent and event.anchor is None and event.ctag is None
            result[key] = (bare and known(event.value)) or self._value(event, depth)
        return result

    def _key(self, event: Any, depth: int) -> str:
        if type(event) is MappingStartEvent and event.flow_style:
            raise not_rendered(line_of(event))
        key = self._value(event, depth)
        if isinstance(key, str):
            return key
        if self._lenient and isinstance(key, int | float):
            return json.dumps(key)
        cause = "a key must be a string, not a list or a mapping"
        if type(event) is ScalarEvent:
            cause = f"the key `{event.value}` is read as {json.dumps(key)}, not as a string"
        raise InputError(cause, "put the key in quotes", rule="non-string-key", line=line_of(event))

    def _merge(self, result: Object, event: Any, depth: int) -> set[str]:
        """Returns the keys that it added, which later lines may override."""
        value = self._value(self._next(), depth - 1)
        incoming: Object = {}
        for source in value if isinstance(value, list) else [value]:
            if not isinstance(source, dict):
                cause = "<< can only merge mappings"
                raise InputError(cause, "write <<: *anchor", rule="yaml-syntax", line=line_of(event))
            incoming.update({key: item for key, item in source.items() if key not in incoming})
        for key, item in incoming.items():
            if result.get(key, item) != item and not self._lenient:
                cause = f"<< brings in {key!r} again; YAML keeps the value above, but kubectl does not"
                raise _duplicate(cause, "make << the first key of the mapping", event)
        added = incoming.keys() - result.keys()
        result.update(incoming)
        return added

    def _alias(self, event: Any, depth: int) -> Any:
        if event.anchor not in self._anchors:
            raise InputError(
                f"*{event.anchor} names no anchor that ends above it in this document",
                f"define &{event.anchor} first, or quote the value if it is text",
                rule="yaml-syntax",
                line=line_of(event),
            )
        return self._copy(self._anchors[event.anchor], event, depth)

    def _copy(self, value: Any, alias: Any, depth: int) -> Any:
        self._aliased += 1 + (len(value) // limits.ALIASED_CHARACTERS if isinstance(value, str) else 0)
        if self._aliased > limits.ALIASED_VALUES:
            raise InputError(
                f"aliases expand to more than {limits.ALIASED_VALUES:,} values",
                "use fewer aliases, or split the file",
                rule="alias-expansion",
                line=line_of(alias),
            )
        if not isinstance(value, dict | list):
            return value
        if depth > limits.DEPTH:
            raise _too_deep(alias)
        if isinstance(value, list):
            return [self._copy(item, alias, depth + 1) for item in value]
        self._aliased += sum(map(len, value)) // limits.ALIASED_CHARACTERS
        return {key: self._copy(item, alias, depth + 1) for key, item in value.items()}

    def _tag(self, event: Any) -> str:
        tag = str(event.ctag).replace(_STANDARD, "!!")
        if tag not in _TAGS and not self._lenient:
            fix = "remove it, or quote the value if it is text"
            raise InputError(f"the tag {tag!r} is unknown", fix, rule="unknown-tag", line=line_of(event))
        return tag


def _unquoted(event: Any) -> Any:
    text: str = event.value
    value: Any = resolve(text)
    if value is text:
        if len(_words) < _MOST_WORDS and len(text) <= _LONGEST_WORD and text != "<<":
            _words[text] = text
    elif isinstance(value, float) and not math.isfinite(value):
        cause = f"{text} is a number that JSON, and so Kubernetes, cannot hold"
        raise InputError(cause, "quote it if it is text", rule="not-finite", line=line_of(event))
    return value


def _tagged(event: Any, tag: str) -> Any:
    if tag == "!!binary":
        try:
            return base64.b64decode("".join(event.value.split()), validate=True).decode()
        except ValueError:
            pass
    elif tag not in _TYPES:
        return event.value
    elif type(value := _unquoted(event)) in _TYPES[tag]:
        return value
    cause = f"the value does not fit its tag {tag}"
    raise InputError(cause, "remove the tag", rule="yaml-syntax", line=line_of(event))


def _duplicate(cause: str, fix: str, event: Any) -> InputError:
    return InputError(cause, fix, rule="duplicate-key", line=line_of(event))


def _too_deep(event: Any) -> InputError:
    cause = f"values are nested more than {limits.DEPTH} levels deep"
    return InputError(cause, "flatten the document", rule="too-deep", line=line_of(event))
