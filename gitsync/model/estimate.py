"""How long a wave is expected to take."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from gitsync.model.durations import format_duration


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


def _longest_queue(spans: Iterable[timedelta], limit: int) -> list[timedelta]:
    """Each span begins once one of `limit` places is free. Returns those of the place that is free last."""
    places: list[list[timedelta]] = [[] for _ in range(limit)]
    for span in spans:
        min(places, key=lambda place: sum(place, timedelta(0))).append(span)
    return max(places, key=lambda place: sum(place, timedelta(0)))


def across_clusters(parts: Sequence[Estimate]) -> Estimate:
    """The estimate of one wave, from those of its clusters. It rests on the slowest."""
    slowest = max(parts, key=lambda each: each.rolling)
    limit, queue, basis = slowest.max_clusters, [slowest.rolling], slowest.basis
    if limit and len(parts) > limit:
        queue = _longest_queue((each.rolling for each in parts), limit)
        turns = Counter(map(format_duration, queue))
        terms = " + ".join(f"{count} x {span}" if count > 1 else span for span, count in turns.items())
        in_turn = f"{len(parts)} clusters, {limit} at a time, so {terms}"
        basis = (in_turn, f"the slowest takes {format_duration(slowest.rolling)}", *basis)
    return replace(
        slowest,
        rolling=sum(queue, timedelta(0)),
        basis=basis,
        disruptive=any(each.disruptive for each in parts),
        window=min((each.window for each in parts if each.window is not None), default=None),
    )
