"""How long a wave is expected to take."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta


@dataclass(frozen=True, slots=True)
class Estimate:
    """One wave's time, from its first write to the end of its soak."""

    wave: str
    rolling: timedelta
    soak: timedelta = timedelta(0)
    basis: tuple[str, ...] = ()  # what it rests on, in words
    disruptive: bool = False
    window: timedelta | None = None  # from its earliest start until its window closes
    max_clusters: int | None = None

    @property
    def duration(self) -> timedelta:
        return self.rolling + self.soak

    @property
    def outlasts_window(self) -> bool:
        """The soak disrupts nothing, so it may run past the window."""
        return self.window is not None and self.rolling > self.window


def elapsed(jobs: Iterable[tuple[timedelta, int]], limit: int | None) -> timedelta:
    """When the last job ends, if each starts once its size fits the limit. One that never fits goes alone."""
    now, running = timedelta(0), list[tuple[timedelta, int]]()
    for span, size in jobs:
        while limit is not None and running and size + sum(taken for _, taken in running) > limit:
            running.sort()
            now, _ = running.pop(0)
        running.append((now + span, size))
    return max((end for end, _ in running), default=now)


def across_clusters(parts: Sequence[Estimate]) -> Estimate:
    """The estimate of one wave, from those of its clusters. It rests on the slowest."""
    slowest = max(parts, key=lambda each: each.rolling)
    limit = slowest.max_clusters
    in_turn = [f"{len(parts)} clusters, {limit} at a time"] if limit and len(parts) > limit else []
    return replace(
        slowest,
        rolling=elapsed(((each.rolling, 1) for each in parts), limit),
        basis=(*in_turn, *slowest.basis),
        disruptive=any(each.disruptive for each in parts),
        window=min((each.window for each in parts if each.window is not None), default=None),
    )
