"""Finds the line of a repository that states something which a cluster has."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from gitsync.kinds.schema import without_nulls
from gitsync.kinds.table import KINDS
from gitsync.model.desired import Desired
from gitsync.model.explanation import Source
from gitsync.model.objects import Object, Path, Ref, dig, mappings
from gitsync.nodes.tuning.rules import Rule, Tuning
from gitsync.tuned.stock import PERFORMANCE_PREFIX


class Held(NamedTuple):
    """A manifest, and the object that is it or that carries it as text."""

    manifest: Object
    holder: Ref

    @property
    def name(self) -> str:
        return str(dig(self.manifest, "metadata", "name"))


def _same(stated: Any, held: Any) -> bool:
    """The API server adds defaults to what is stated."""
    if isinstance(stated, dict) and isinstance(held, dict):
        return all(item is None or _same(item, held.get(key)) for key, item in stated.items())
    return stated is not None and bool(without_nulls(stated) == held)


@dataclass(frozen=True)
class Sources:
    """The objects that profiles come from.

    `tuneds` lacks those that are only assumed. A PerformanceProfile stands for the one it generates.
    """

    desired: Mapping[Ref, Desired]
    tuning: Tuning
    tuneds: Mapping[str, Held]
    performance: Sequence[Held] = ()
    _documents: dict[Ref, list[Desired]] = field(default_factory=dict)

    def _generator(self, tuned: str) -> Source | None:
        found = (
            self.value(held, "spec") for held in self.performance if PERFORMANCE_PREFIX + held.name == tuned
        )
        return next(found, None)

    def rule(self, rule: Rule) -> Source:
        if generator := self._generator(rule.tuned):
            return generator
        if not (held := self.tuneds.get(rule.tuned)):
            return Source()
        items = mappings(held.manifest, "spec", "recommend")[rule.index : rule.index + 1]
        return self.item(held, "recommend", next(iter(items), None))

    def profile_line(self, profile: str, line: int) -> Source:
        for owner, _ in self.tuning.owners.get(profile, ()):
            if generator := self._generator(owner):
                return replace(generator, profile=profile)
        found = [
            self.item(held, "profile", item, line)
            for owner, _ in self.tuning.owners.get(profile, ())
            if (held := self.tuneds.get(owner))
            for item in mappings(held.manifest, "spec", "profile")
            if item.get("name") == profile
        ]
        return replace(found[0] if found else Source(), profile=profile, profile_line=line or None)

    def item(self, held: Held, name: str, item: Any, data_line: int | None = None) -> Source:
        """An item of the list `spec.<name>`. A file that has it differently would only mislead."""
        item = without_nulls(item)
        for stated in self._stated(held):
            items = without_nulls(dig(stated.manifest, "spec", name))
            if isinstance(items, list) and item in items:
                path: Path = ("spec", name, items.index(item))
                return _at(stated, (*path, "data") if data_line else path, data_line)
        return Source(held.holder)

    def value(self, held: Held, *path: str) -> Source:
        """Any field of a manifest."""
        for stated in self._stated(held):
            if _same(dig(stated.manifest, *path), dig(held.manifest, *path)):
                return _at(stated, path)
        return Source(held.holder)

    def whole(self, ref: Ref) -> Source:
        return _at(self.desired[ref]) if ref in self.desired else Source(ref)

    def _stated(self, held: Held) -> list[Desired]:
        """The documents of that name in the repository's version of its holder."""
        ref = held.holder
        if ref in self.desired and ref not in self._documents:
            own = self.desired[ref]
            self._documents[ref] = [own, *(inner.desired for inner in KINDS[ref.kind].embedded(own))]
        documents = self._documents.get(ref, ())
        return [each for each in documents if dig(each.manifest, "metadata", "name") == held.name]


def _at(stated: Desired, path: Path = (), data_line: int | None = None) -> Source:
    return Source(stated.ref, file=stated.origin.file, line=stated.origin.line(path, data_line))
