"""How unfinished waves hold back later ones, within a cluster and across the fleet."""

from collections.abc import Iterable
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Barrier:
    """A wave that has not finished. If it is `stuck`, it will not without a person."""

    wave: int
    reason: str
    stuck: bool = False


def first(barriers: Iterable[Barrier | None]) -> Barrier | None:
    return min(filter(None, barriers), key=lambda barrier: (barrier.wave, not barrier.stuck), default=None)


@dataclass
class Gate:
    """What some clusters hold back.

    A wave that is rolling or has failed holds back everything after it. A change that only waits for a
    window, the budget or an approval holds back later disruptive changes, and later changes from the same
    file. So an unrelated fix goes out.
    """

    blocking: Barrier | None = None
    unfinished: Barrier | None = None
    by_file: dict[str, Barrier] = field(default_factory=dict)
    failed: Barrier | None = None  # the only thing that holds back even a fix
    rolled_back: dict[str, Barrier] = field(default_factory=dict)  # by file; it holds its own wave too
    to_blame: set[tuple[int, str]] = field(default_factory=set)  # each failed wave, with the commit
    reverted: set[tuple[int, str]] = field(default_factory=set)  # the same, once a rollback has undone it
    # By wave and cluster: those that are rolling, and whether they are stuck; those that are next in line.
    rolling: dict[tuple[int, str], bool] = field(default_factory=dict)
    queued: set[tuple[int, str]] = field(default_factory=set)
    unseen: dict[str, str] = field(default_factory=dict)  # by cluster: why it only may be rolling

    def block(self, barrier: Barrier | None) -> None:
        self.blocking = first((self.blocking, barrier))
        self.failed = first((self.failed, barrier if barrier and barrier.stuck else None))
        self.delay(barrier)

    def delay(self, barrier: Barrier | None, files: Iterable[str] = ()) -> None:
        self.unfinished = first((self.unfinished, barrier))
        for file in files if barrier else ():
            self.by_file[file] = first((self.by_file.get(file), barrier)) or self.by_file[file]

    def absorb(self, other: "Gate") -> None:
        self.block(other.blocking)
        self.block(other.failed)
        self.delay(other.unfinished)
        for file, barrier in other.by_file.items():
            self.delay(barrier, [file])
        self.rolled_back |= other.rolled_back
        self.to_blame |= other.to_blame
        self.reverted |= other.reverted
        self.rolling |= other.rolling
        self.queued |= other.queued
        self.unseen |= other.unseen

    def before(self, wave: int, files: Iterable[str], *, disruptive: bool) -> Barrier | None:
        """What a change of this wave has to wait for."""
        barriers = (self.blocking, self.unfinished if disruptive else None, *map(self.by_file.get, files))
        return first(barrier for barrier in barriers if barrier and barrier.wave < wave)


def joined(gates: Iterable[Gate]) -> Gate:
    result = Gate()
    for gate in gates:
        result.absorb(gate)
    return result
