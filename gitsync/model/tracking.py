"""What the record keeps of rollouts: under way, unpromised and over. Field names are the stored format."""

from dataclasses import dataclass
from datetime import datetime

from gitsync.model.control import ControlCommand
from gitsync.model.objects import Ref
from gitsync.model.plan import Effect, Phase


@dataclass(frozen=True, slots=True)
class Baseline:
    """What a pool's status said before a write. A healthy status counts only once that has moved."""

    marker: str = ""  # names the pool's config
    failure: str = ""
    busy: bool = False  # an earlier change was rolling, or had failed
    due: bool = False  # an earlier change had yet to begin
    target: str = ""  # what the earlier change was rolling to
    latency: str = ""
    kata: str = ""
    members: str = ""  # for nodes that join a pool and get the config that it already has
    origin: str = ""  # names the pool's config in the model, before the first write that has not finished


@dataclass(frozen=True, slots=True)
class Awaited:
    """Something that an operator has to generate before a pool runs all that was predicted."""

    ref: Ref
    was: str  # names its content at the time of the write
    sure: bool = True  # if not, it is waited for only until the start timeout
    # Digests of kernel arguments that it must come to have, and to lack.
    gains: tuple[str, ...] = ()
    loses: tuple[str, ...] = ()
    parts: int | None = None  # how many objects it must come to, where it stands for several


@dataclass(frozen=True, slots=True)
class TrackedRollout:
    """What a write promised to do to one pool, and how far that has come."""

    pool: Ref
    wave: str
    effect: Effect
    certain: bool
    count: int | None
    nodes: tuple[str, ...]
    causes: tuple[str, ...]  # the kinds that were written
    baseline: Baseline
    written: datetime
    objects: tuple[Ref, ...] = ()  # what was written, and so where a fix may come
    # Seconds, from gitsync.yaml. They are kept here so that `status` needs no repository.
    start_timeout: float = 0
    timeout: float = 0
    soak: float = 0
    begun: bool = False
    finished: datetime | None = None
    verdict: str = ""  # set once the soak is over: what decided
    verified: bool = False
    revision: str = ""
    previous: str = ""  # the last commit that finished in this pool before
    whole: bool = True  # no other part of `revision` was left waiting for this pool
    partial: bool = False  # the rest of its changes follow once an operator has made room
    rounds: int = 1
    awaited: tuple[Awaited, ...] = ()
    stale: str | None = None  # the pool's marker when something awaited was last seen to be missing
    paused: bool = False  # by gitsync
    unsettled: datetime | None = None  # when a write was made that the operators may still be at work on
    started: datetime | None = None  # what the timeouts count from, if not from the write
    unwell: datetime | None = None  # since when, after it had finished
    boots: str = ""  # a digest of the boot ID of each of `nodes` before the write, with commas between
    approval: ControlCommand | None = None
    assumed: bool = False  # nothing is known of it, as the record was lost
    surprise: str = ""  # for a rollout that nothing promised: what shows it
    rollback: bool = False  # it returns the pool to `revision`, and `approval` is the order to

    @property
    def key(self) -> tuple[Ref, bool]:
        """A pool has at most one disruptive rollout, and one that is not."""
        return self.pool, self.effect.disruptive


@dataclass(frozen=True, slots=True)
class Bystander:
    """A pool that a write came near, and that was promised no disruption."""

    pool: Ref
    wave: str
    revision: str
    written: datetime
    marker: str
    context: str  # names all else that could make it roll, such as its release
    renders: bool = False  # it gets a new config all the same, so only a reboot is a surprise
    nodes: tuple[str, ...] = ()
    boots: str = ""
    objects: tuple[Ref, ...] = ()  # the first few that were written
    previous: str = ""  # the last commit that finished in this pool before


@dataclass(frozen=True, slots=True)
class Outcome:
    """What was promised for a pool, or observed in it. Without an `effect`, nothing."""

    effect: Effect | None = None
    count: int | None = None  # None where it is not known
    nodes: tuple[str, ...] = ()
    basis: str = ""  # what the observation rests on; "" if gitsync could not see


@dataclass(frozen=True, slots=True)
class Receipt:
    """One pool's rollout of one commit."""

    revision: str
    pool: Ref
    wave: str
    promised: Outcome
    observed: Outcome
    phase: Phase
    started: datetime
    finished: datetime | None = None
    certain: bool = True
    approval: ControlCommand | None = None
    surprise: str = ""
    objects: tuple[Ref, ...] = ()  # for a surprise: what was written before it
    detail: str = ""
    rollback: bool = False
    # What an estimate needs, to tell the pace of the nodes from the time that it took.
    rounds: int = 1
    unpaused: datetime | None = None
    dismissed: bool = False
