"""Follow includes in the order in which TuneD loads them (tuned/profiles/loader.py and locator.py)."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from itertools import product

from gitsync.tuned.host import UNKNOWN_HOST, Host
from gitsync.tuned.includes import Include, include_of, possible_results
from gitsync.tuned.sections import Layer, custom_layer, opaque_layer, stock_layer
from gitsync.tuned.stock import PERFORMANCE_PREFIX, STOCK, generated_by

_RECOMMENDABLE = re.compile(r"[a-zA-Z0-9_.-]+")


@dataclass(frozen=True)
class Catalog:
    """The profiles that a node can load. Catalogs with the same names may share `globbed`."""

    profiles: Mapping[str, str]
    opaque: Collection[str]
    host: Host = UNKNOWN_HOST
    globbed: dict[str, list[str]] = field(default_factory=dict)  # the names that fit each pattern

    def find(self, name: str) -> list[Layer]:
        """A custom profile comes before the stock one that it hides."""
        found = [stock_layer(name, self.host)] if name in STOCK else []
        if name in self.profiles:
            return [custom_layer(name, self.profiles[name], self.host), *found]
        if name in self.opaque:
            # What a PerformanceProfile recommends builds on openshift-node, and so on provider profiles.
            generated = all(n in self.opaque for n in generated_by(name.removeprefix(PERFORMANCE_PREFIX)))
            return [opaque_layer(name, ["openshift-node"] if generated else []), *found]
        return found

    def outcomes(self, computed: Include) -> Iterator[tuple[Include, ...]]:
        """Each list of plain includes that a computed one could come to without failing."""
        for result in possible_results(str(computed)):
            for choice in product(*map(self._matches, result)):
                yield tuple(include for include in choice if include)

    def candidates(self, computed: Include) -> list[Include]:
        """Every profile that a computed include could name, once."""
        patterns = dict.fromkeys(pattern for result in possible_results(str(computed)) for pattern in result)
        names = dict.fromkeys(match.name for each in patterns for match in self._matches(each) if match)
        return [Include(name, optional=True, computed=False) for name in names]

    def _matches(self, pattern: Include) -> list[Include | None]:
        """None stands for an optional name that no profile has."""
        name = _file_name(pattern)
        if "*" not in name:
            return [Include(name, pattern.optional, False)] if pattern.optional or self.find(name) else []
        if name not in self.globbed:
            glob, known = name.replace("[", "[[]"), {*self.profiles, *self.opaque, *STOCK}
            self.globbed[name] = sorted(each for each in known if fnmatchcase(each, glob))
        matches: list[Include | None] = [
            Include(each, pattern.optional, False) for each in self.globbed[name]
        ]
        return [None, *matches] if pattern.optional or name.startswith("*") else matches


@dataclass(frozen=True)
class Chain:
    """The profiles that TuneD loads for a name, in order. `Resolved` explains `missing` and `cycle`."""

    layers: tuple[Layer, ...]
    missing: tuple[tuple[str, str | None], ...]
    cycle: tuple[str, ...]


def load(
    name: str, catalog: Catalog, compute: Callable[[Include], Iterable[Include]] = lambda _: ()
) -> Chain:
    """Depth first, each profile once, the includer last.

    `compute` stands in for the node's functions. Without it, a computed include comes to nothing.
    """

    def plain(entries: Iterable[Include]) -> Iterator[Include]:
        for entry in entries:
            yield from compute(entry) if entry.computed else (entry,)

    # TuneD drops invalid names silently, and fails only if none is left.
    roots = [include_of(word) for word in name.split() if _RECOMMENDABLE.fullmatch(word)]
    missing: list[tuple[str, str | None]] = [] if roots else [(name, None)]
    layers: list[Layer] = []
    cycle: tuple[str, ...] = ()
    times_found: dict[str, int] = {}
    path: list[Layer] = []
    unfinished: set[str] = set()
    pending = [plain(roots)]
    while pending:
        include = next(pending[-1], None)
        if include is None:
            pending.pop()
            if path:
                layers.append(path.pop())
                unfinished.discard(layers[-1].name)
            continue
        wanted = _file_name(include)
        found = catalog.find(wanted)
        loaded = times_found.get(wanted, 0)
        if loaded < len(found):
            times_found[wanted] = loaded + 1
            path.append(found[loaded])
            unfinished.add(wanted)
            pending.append(plain(found[loaded].includes))
        elif not found and not include.optional:
            missing.append((include.name, path[-1].name if path else None))
        elif wanted in unfinished and wanted not in STOCK and not cycle:
            names = [layer.name for layer in path]
            cycle = (*names[names.index(wanted) :], wanted)
    return Chain(tuple(layers), tuple(dict.fromkeys(missing)), cycle)


def _file_name(include: Include) -> str:
    return include.name.rpartition("/")[2]
