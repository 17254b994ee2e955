"""One setting in every pool of a cluster: a TuneD option, a kernel argument or a setting of the pool."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from gitsync.explain.effective import explain
from gitsync.kinds.sysctl_files import dotted
from gitsync.kinds.sysctl_names import NAMES
from gitsync.model.desired import Desired
from gitsync.model.explanation import Applied, Explanation, PoolValue, Value
from gitsync.model.findings import closest
from gitsync.model.objects import Ref
from gitsync.nodes.placement import topology_of
from gitsync.nodes.state import ClusterState
from gitsync.nodes.topology import pool_ref
from gitsync.runtime.secrets import redact

_ARGUMENT = "kernel argument"


def _is(key: str, value: Value) -> bool:
    """`vm.dirty_ratio` is a sysctl, and also the option dirty_ratio of TuneD's section vm."""
    return dotted(key) == dotted(value.key) or key == f"{value.section}.{value.key}"


def _of_pool(key: str, found: Explanation) -> Iterator[Value]:
    for argument in found.arguments:
        if (name := argument.text.partition("=")[0]) in (key, f"sysctl.{key}"):
            # A secret may be known only with its name.
            value = redact(argument.text).removeprefix(name).removeprefix("=")
            yield Value(_ARGUMENT, name, value, argument.source)
    yield from (value for value in found.settings if _is(key, value))


def _of_profile(key: str, profile: Applied | None) -> list[Value]:
    return [value for value in profile.settings if _is(key, value)] if profile else []


def rows_of(key: str, cluster: str, found: Explanation) -> Iterator[PoolValue]:
    """Nodes that agree share a row, and are named only where the rest of their pool differs."""
    shared = list(_of_pool(key, found))
    unset: Sequence[Value | None] = () if shared else (None,)
    nodes: dict[tuple[Value | None, bool], list[str]] = {}
    for case in found.cases:
        sure = _of_profile(key, case.profile)
        others = [_of_profile(key, profile) for profile in case.alternatives]
        outcomes = [own or unset for own in (sure, *others)]
        for value in dict.fromkeys(value for outcome in outcomes for value in outcome):
            certain = all(value in outcome for outcome in outcomes)
            nodes.setdefault((value, certain), []).extend(case.nodes)
    everyone = sum(len(case.nodes) for case in found.cases)
    for (value, certain), names in nodes.items():
        some = tuple(sorted(names)) if len(names) < everyone else ()
        yield PoolValue(cluster, found.target, some, value, certain, found.uncertain)
    yield from (PoolValue(cluster, found.target, (), value, True, found.uncertain) for value in shared)


def every_pool(state: ClusterState, desired: Mapping[Ref, Desired], *, after: bool) -> list[Explanation]:
    pools = (*map(pool_ref, sorted(topology_of(state).pools)), *state.all("NodePool"))
    return [explain(pool, state, desired, after=after) for pool in pools]


def _keys(found: Explanation) -> Iterator[str]:
    yield from (argument.text.partition("=")[0] for argument in found.arguments)
    yield from (value.key for value in found.settings)
    for case in found.cases:
        for profile in filter(None, (case.profile, *case.alternatives)):
            for value in profile.settings:
                yield from (value.key, f"{value.section}.{value.key}")


def likely_key(key: str, pools: Iterable[Explanation]) -> str | None:
    """What a key that no pool sets may be a slip for. The name of a real sysctl is no slip."""
    sysctls = {f"{group}.{name}" for group, names in NAMES.items() for name in names}
    if dotted(key) in sysctls:
        return None
    return closest(key, {each for found in pools for each in _keys(found)}) or closest(dotted(key), sysctls)
