"""Which wave a pool or a cluster is in, and how unfinished waves hold back later ones."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from gitsync.model import selectors
from gitsync.model.config import ClusterConfig, Rollout, Wave
from gitsync.model.desired import DesiredState
from gitsync.model.objects import Object, labels

_REST = "(rest)"


@dataclass(frozen=True)
class Waves:
    """The configured waves, and a last one for what none of them selects."""

    rollout: Rollout
    cluster: ClusterConfig

    def __getitem__(self, index: int) -> Wave:
        stated = self.rollout.waves
        return stated[index] if index < len(stated) else Wave(_REST if stated else "")

    def of(self, pool: Object | None) -> int:
        """A NodePool's labels lie over its cluster's. Anything else has only the cluster's."""
        given = {**self.cluster.labels, **labels(pool)}
        stated = self.rollout.waves
        return next(
            (n for n, wave in enumerate(stated) if selectors.selects(wave.selector, given)), len(stated)
        )

    def named(self, name: str, pool: Object | None) -> int:
        return next((n for n, wave in enumerate(self.rollout.waves) if wave.name == name), self.of(pool))

    def earliest(self, desired: DesiredState) -> int:
        """The first wave that a cluster which cannot be read may have a part in.

        Its NodePools may have any label that the cluster itself does not set.
        """
        own = self.of(None)
        if any(ref.kind in ("NodePool", "ConfigMap") for ref in desired.objects):
            for index, wave in enumerate(self.rollout.waves[:own]):
                if selectors.selects(
                    selectors.about(wave.selector, self.cluster.labels), self.cluster.labels
                ):
                    return index
        return own


@dataclass(frozen=True)
class Barrier:
    """A wave that is not through. `stuck`: it will not get through without a person."""

    wave: int
    reason: str
    stuck: bool = False


def _first(barriers: Iterable[Barrier | None]) -> Barrier | None:
    return min(filter(None, barriers), key=lambda barrier: (barrier.wave, not barrier.stuck), default=None)


@dataclass
class Gate:
    """`blocking` holds back everything in later waves.

    A change that only waits for a window, the budget or an approval holds back less: later disruptive
    changes (`unfinished`), and later changes from the same file (`by_file`). So an unrelated fix goes out.
    """

    blocking: Barrier | None = None
    unfinished: Barrier | None = None
    by_file: dict[str, Barrier] = field(default_factory=dict)
    failed: Barrier | None = None  # the only thing that holds back even a fix

    def block(self, barrier: Barrier | None) -> None:
        self.blocking = _first((self.blocking, barrier))
        self.failed = _first((self.failed, barrier if barrier and barrier.stuck else None))
        self.delay(barrier)

    def delay(self, barrier: Barrier | None, files: Iterable[str] = ()) -> None:
        self.unfinished = _first((self.unfinished, barrier))
        for file in files if barrier else ():
            self.by_file[file] = _first((self.by_file.get(file), barrier)) or self.by_file[file]

    def absorb(self, other: "Gate") -> None:
        self.block(other.blocking)
        self.block(other.failed)
        self.delay(other.unfinished)
        for file, barrier in other.by_file.items():
            self.delay(barrier, [file])

    def before(self, wave: int, files: Iterable[str], *, disruptive: bool) -> Barrier | None:
        """What a change of this wave has to wait for."""
        barriers = (self.blocking, self.unfinished if disruptive else None, *map(self.by_file.get, files))
        return _first(barrier for barrier in barriers if barrier and barrier.wave < wave)


def joined(gates: Mapping[str, Gate]) -> Gate:
    result = Gate()
    for gate in gates.values():
        result.absorb(gate)
    return result
