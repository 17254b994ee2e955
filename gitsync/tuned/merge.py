"""Resolve what a recommend rule names into the settings and kernel arguments that a node ends up with."""

from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from gitsync.tuned.chain import Catalog, Chain, load
from gitsync.tuned.cmdline import Argument, CommandLine, bootloader_units, command_line, outline
from gitsync.tuned.host import UNKNOWN_HOST, Host
from gitsync.tuned.includes import Include
from gitsync.tuned.sections import Layer, Setting, merge_units
from gitsync.tuned.variables import Variables

_MOST_LOADS = 200
_MOST_LAYERS = 30_000


@dataclass(frozen=True)
class Resolved:
    """A profile merged with all that it includes."""

    chain: tuple[tuple[str, str | None], ...]
    """Every profile that is or may be loaded, in load order, with its text where that is known."""
    settings: Mapping[str, Mapping[str, Setting]]
    """The options that custom profiles set in enabled sections, and their variables, unexpanded."""
    arguments: tuple[Argument, ...]
    basis: Hashable
    """Where this is equal, a node computes the same kernel arguments. It is () where there are none."""
    doubts: tuple[str, ...]
    """Why the arguments are not exactly known."""
    condition: str
    """The first of those that may also take away an argument which is written out in full."""
    missing: tuple[tuple[str, str | None], ...]
    """Required names that no profile has, each with its includer."""
    broken: tuple[str, ...]
    cycle: tuple[str, ...]
    """As in (a, b, a). Like `missing` and `broken`, it leaves out what only a computed include reaches."""

    @cached_property
    def links(self) -> tuple[str, ...]:
        return tuple(name for name, _ in self.chain)

    @property
    def loads(self) -> bool:
        return not (self.missing or self.broken)

    @cached_property
    def cmdline(self) -> tuple[str, ...]:
        return tuple(argument.token for argument in self.arguments)


def resolve(
    name: str, profiles: Mapping[str, str], opaque: Collection[str] = (), host: Host = UNKNOWN_HOST
) -> Resolved:
    """`opaque` names profiles that exist and may set kernel arguments, but whose text is unknown."""
    return resolve_in(Catalog(profiles, opaque, host), name)


def resolve_in(catalog: Catalog, name: str) -> Resolved:
    certain = load(name, catalog)
    computed = any(include.computed for layer in certain.layers for include in layer.includes)
    possible = load(name, catalog, catalog.candidates) if computed else certain

    line = command_line(certain.layers)
    basis = certain_basis = _basis(certain, line)
    doubts, condition = line.doubts, line.condition
    if computed and bootloader_units(possible.layers):
        basis = _basis_of_every_outcome(name, catalog, possible.layers)
        if basis != certain_basis:
            line = command_line(possible.layers)
            condition = "an include that the node computes can change the kernel arguments"
            doubts = (condition, *line.doubts)
    return Resolved(
        chain=tuple((layer.name, layer.text) for layer in possible.layers),
        settings=_settings(possible.layers),
        arguments=line.arguments,
        basis=basis,
        doubts=doubts,
        condition=condition,
        missing=certain.missing,
        broken=_broken(certain),
        cycle=certain.cycle,
    )


def _settings(layers: Sequence[Layer]) -> dict[str, dict[str, Setting]]:
    units = merge_units(unit for layer in layers for unit in layer.units)
    sections = {
        "variables": Variables(layers).merged,
        **{n: u.options for n, u in units.items() if u.enabled},
    }
    custom = {
        name: {key: setting for key, setting in options.items() if setting.line}
        for name, options in sections.items()
    }
    return {name: options for name, options in custom.items() if options}


def _broken(chain: Chain) -> tuple[str, ...]:
    return tuple(layer.name for layer in chain.layers if layer.broken)


def _basis(chain: Chain, line: CommandLine) -> Hashable:
    # A chain that fails to load applies nothing, so mending it is what brings its arguments.
    return ("fails", line.basis) if line.basis and (chain.missing or _broken(chain)) else line.basis


class _Undecided(Exception):
    def __init__(self, include: Include) -> None:
        self.include = include


class _TooManyOutcomes(Exception):
    pass


def _basis_of_every_outcome(name: str, catalog: Catalog, layers: Sequence[Layer]) -> Hashable:
    """A decision tree over the computed includes, less the decisions that make no difference."""
    variables = Variables(layers)
    loads: Iterator[int] = iter(range(min(_MOST_LOADS, _MOST_LAYERS // len(layers))))

    def decide(decided: Mapping[Include, tuple[Include, ...]]) -> Hashable:
        def compute(include: Include) -> tuple[Include, ...]:
            if include not in decided:
                raise _Undecided(include)
            return decided[include]

        if next(loads, None) is None:
            raise _TooManyOutcomes
        try:
            chain = load(name, catalog, compute)
        except _Undecided as undecided:
            include = undecided.include
        else:
            return _basis(chain, command_line(chain.layers))
        branches = {outcome: decide({**decided, include: outcome}) for outcome in catalog.outcomes(include)}
        if not branches:
            return decide({**decided, include: ()})
        if len(results := set(branches.values())) == 1:
            return results.pop()
        # Naming a profile that changes nothing is the same as naming an optional one that is absent.
        telling = frozenset(
            (key, value) for key, value in branches.items() if not key or value != branches.get(())
        )
        return include, variables.history(variables.needed_by([include.name])), telling

    try:
        return decide({})
    except _TooManyOutcomes:
        # Coarser, but as safe: any edit to an include, a variable or a bootloader section counts.
        sections = {unit.name for _, unit in bootloader_units(layers)}
        return tuple(
            (
                layer.name,
                layer.includes,
                layer.broken,
                tuple(outline(u) for u in layer.units if u.name in sections or u.type == "variables"),
            )
            for layer in layers
        )
