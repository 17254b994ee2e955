"""Merge and expand [variables], and tell which of them a text depends on (tuned/profiles/variables.py)."""

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property

from gitsync.tuned.sections import Layer, Setting
from gitsync.tuned.stock import STOCK

_REFERENCE = re.compile(r"\$\{(\w+)\}")
_UNESCAPED_REFERENCE = re.compile(r"(?<!\\)\$\{(\w+)\}")
# TuneD expands twice, so such a "$" can become a reference to any variable.
_PARTIAL_REFERENCE = re.compile(r"\$(?!\{(\w+\}|f:))")
# Variables that double each other would otherwise fill the memory.
_LONGEST_VALUE = 2048
_MOST_REFERENCES = 256


def expand(text: str, values: Mapping[str, str]) -> str:
    return _UNESCAPED_REFERENCE.sub(lambda match: values.get(match[1], match[0]), text)


def expandable(text: str) -> bool:
    return text.count("${") <= _MOST_REFERENCES


class Variables:
    """The variables of a chain of profiles."""

    def __init__(self, layers: Sequence[Layer]) -> None:
        self._opaque = any(layer.opaque for layer in layers)
        self._layers = layers
        self._units = [(layer, unit) for layer in layers for unit in layer.units if unit.type == "variables"]

    @cached_property
    def merged(self) -> dict[str, Setting]:
        merged: dict[str, Setting] = {}
        for _, unit in self._units:
            if unit.flag("replace"):
                merged = {}
            if unit.flag("prepend"):
                merged = {key: value for key, value in unit.options.items() if key not in merged} | merged
            merged.update(unit.options)
        return merged

    @cached_property
    def plain(self) -> dict[str, str]:
        """The values that need nothing from the node."""
        values: dict[str, str] = {}
        for name, setting in self.merged.items():
            if not setting.line or not expandable(setting.value):
                continue
            if name == "include":
                values = {}  # A file on the node, which may set any of them again.
            elif "${" not in (value := expand(setting.value, values)) and len(value) <= _LONGEST_VALUE:
                values[name] = value
        return values

    @cached_property
    def _stock(self) -> dict[str, list[str]]:
        """By stock profile, a reference to each of its variables."""
        return {
            layer.name: [f"${{{name}}}" for name in unit.options]
            for layer, unit in self._units
            if layer.text is None
        }

    @cached_property
    def _sources(self) -> dict[str, list[str]]:
        """Every value that a variable is given. A stock one may be made from any other of its profile."""
        sources: dict[str, list[str]] = {}
        for layer, unit in self._units:
            for name, setting in unit.options.items():
                sources.setdefault(name, []).extend(
                    self._stock[layer.name] if layer.text is None else [setting.value]
                )
        return sources

    def needed_by(self, texts: Iterable[str], stock_profiles: Iterable[str] = ()) -> frozenset[str]:
        """The variables that these texts, and the arguments of these stock profiles, may be made from."""
        pending = [*texts, *(text for profile in stock_profiles for text in self._stock.get(profile, ()))]
        needed: set[str] = set()
        while pending:
            text = pending.pop()
            if _PARTIAL_REFERENCE.search(text):
                return frozenset(self._sources)
            for name in set(_REFERENCE.findall(text)) - needed:
                needed.add(name)
                pending += self._sources.get(name, ())
        if self._opaque:
            needed.update(name for layer, unit in self._units if layer.text for name in unit.options)
        return frozenset(needed)

    def shared(self, names: frozenset[str]) -> bool:
        """Whether a profile with unknown text has a say in any of these."""
        return self._opaque or any(not names.isdisjoint(STOCK[name].variables) for name in self._stock)

    def history(self, names: frozenset[str]) -> Hashable:
        """All that decides the values of these variables on a given node."""
        if not names:
            return ()
        if "include" in self.merged and self.merged["include"].line:
            names |= {"include"}
        steps: list[Hashable] = []
        values: dict[str, str] = {}
        for layer in self._layers:
            if layer.opaque:
                steps.append(layer.name)
            for unit in layer.units:
                if unit.type != "variables":
                    continue
                if layer.text is None:
                    steps += [] if names.isdisjoint(unit.options) else [layer.name]
                    continue
                own = {k: v.value for k, v in unit.options.items() if k in names}
                values.update(own)
                if unit.flag("replace"):
                    steps.append(None)
                if unit.flag("prepend") and own:
                    steps.append(("prepend", *own))
                else:
                    steps += [(name,) for name in own]
        return tuple(steps), frozenset(values.items())
