"""When disruptive changes may start. Windows go by the clock on the wall, whatever daylight saving does."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from gitsync.model.config import Window

_MINUTE = timedelta(minutes=1)


def _spans(window: Window, around: datetime, days: range) -> Iterator[tuple[datetime, datetime]]:
    """Wall-clock starts and ends, without a zone."""
    for offset in days:
        day = around.date() + timedelta(days=offset)
        if day.weekday() in window.days:
            last = day + timedelta(days=window.end <= window.start)
            yield datetime.combine(day, window.start), datetime.combine(last, window.end)


def _wall(window: Window, moment: datetime) -> datetime:
    return moment.astimezone(ZoneInfo(window.timezone)).replace(tzinfo=None)


def _contains(window: Window, moment: datetime) -> bool:
    wall = _wall(window, moment)
    return any(start <= wall < end for start, end in _spans(window, wall, range(-1, 1)))


def is_open(windows: Sequence[Window], now: datetime) -> bool:
    return not windows or any(_contains(window, now) for window in windows)


def _edges(windows: Sequence[Window], now: datetime) -> list[datetime]:
    """The coming moments at which a window may open or close."""
    found = set()
    for window in windows:
        zone = ZoneInfo(window.timezone)
        for edge in (edge for span in _spans(window, _wall(window, now), range(-1, 16)) for edge in span):
            # When clocks change, a time comes twice, or not at all. Then the window opens or closes
            # somewhere between its two readings.
            moment, last = sorted(edge.replace(tzinfo=zone, fold=fold).astimezone(UTC) for fold in (0, 1))
            while moment <= last:
                found.add(moment)
                moment += _MINUTE
    return sorted(moment for moment in found if moment > now)


def next_opening(windows: Sequence[Window], now: datetime) -> datetime | None:
    return next((moment for moment in _edges(windows, now) if is_open(windows, moment)), None)


def next_closing(windows: Sequence[Window], now: datetime) -> datetime | None:
    return next((moment for moment in _edges(windows, now) if not is_open(windows, moment)), None)


def local(windows: Sequence[Window], moment: datetime) -> datetime:
    """The moment in the time zone of the window that opens then."""
    opening = (w for w in windows if _contains(w, moment) and not _contains(w, moment - _MINUTE))
    return next((moment.astimezone(ZoneInfo(window.timezone)) for window in opening), moment)
