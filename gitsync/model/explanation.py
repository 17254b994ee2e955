"""What is in force on a node, and where each part of it is stated."""

from dataclasses import dataclass
from enum import StrEnum

from gitsync.model.objects import Ref


@dataclass(frozen=True, slots=True)
class Source:
    """Where a setting comes from.

    `file` and `line` are set where the repository has the same text. `ref` is None for a stock profile.
    """

    ref: Ref | None = None
    profile: str | None = None
    profile_line: int | None = None
    file: str | None = None
    line: int | None = None


class RuleResult(StrEnum):
    WINS = "wins"
    MAY_WIN = "may-win"
    LOSES = "loses"


@dataclass(frozen=True, slots=True)
class Verdict:
    """How one recommend rule fares."""

    tuned: str
    profile: str
    priority: int
    result: RuleResult
    reason: str
    source: Source


@dataclass(frozen=True, slots=True)
class Value:
    section: str
    key: str
    value: str
    source: Source


@dataclass(frozen=True, slots=True)
class KernelArgument:
    text: str
    source: Source


@dataclass(frozen=True, slots=True)
class Applied:
    """A profile merged with its includes. `chain` is in load order; `stock` is the part of it not read."""

    name: str
    chain: tuple[str, ...]
    stock: tuple[str, ...]
    settings: tuple[Value, ...]


@dataclass(frozen=True, slots=True)
class Case:
    """Nodes that share one answer. They get `profile` unless the rule of one of `alternatives` holds."""

    nodes: tuple[str, ...]
    rules: tuple[Verdict, ...]
    profile: Applied | None
    alternatives: tuple[Applied, ...]


@dataclass(frozen=True, slots=True)
class Overridden:
    """A file that one object states, and that the pool takes from another."""

    path: str
    source: Source
    winner: Source


@dataclass(frozen=True)
class Explanation:
    """The kernel arguments are the pool's, and so the same in all `cases`."""

    target: Ref
    pool: Ref | None
    cases: tuple[Case, ...]
    arguments: tuple[KernelArgument, ...]
    uncertain: tuple[str, ...]
    cluster: str = ""
    after: bool = False
    notes: tuple[str, ...] = ()
    settings: tuple[Value, ...] = ()  # of the pool's PerformanceProfile, kubelet and container runtime
    overridden: tuple[Overridden, ...] = ()


@dataclass(frozen=True, slots=True)
class PoolValue:
    """What a pool has for one key: None if nothing in sight sets it. `nodes` is empty if all have it."""

    cluster: str
    pool: Ref
    nodes: tuple[str, ...]
    value: Value | None
    certain: bool
    uncertain: tuple[str, ...]  # as in the pool's explanation


@dataclass(frozen=True)
class KeySurvey:
    """One key across a fleet."""

    key: str
    after: bool
    rows: tuple[PoolValue, ...]
    notes: tuple[str, ...]
    likely: str | None = None  # the key that was probably meant, if no pool sets this one
