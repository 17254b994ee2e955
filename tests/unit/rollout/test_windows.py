"""Maintenance windows across midnight and both daylight-saving changes."""

from datetime import UTC, datetime, time, timedelta

import pytest

from gitsync.model.config import Window
from gitsync.rollout.windows import is_open, next_opening

SATURDAY, SUNDAY, DAILY = {5}, {6}, range(7)
PRAGUE = "Europe/Prague"


def window(days, start, end, zone="UTC"):
    return Window(frozenset(days), time.fromisoformat(start), time.fromisoformat(end), zone)


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


# 2025-01-04 is a Saturday. Prague's clocks change at 01:00 UTC on the Sundays 2025-03-30 and 2025-10-26.
@pytest.mark.parametrize(
    ("stated", "opens", "closes"),
    [
        (window(SATURDAY, "09:00", "17:00"), "2025-01-04 09:00", "2025-01-04 17:00"),
        (window(SATURDAY, "22:00", "04:00"), "2025-01-04 22:00", "2025-01-05 04:00"),
        (window(SUNDAY, "22:00", "04:00"), "2025-01-05 22:00", "2025-01-06 04:00"),
        (window(SATURDAY, "22:00", "00:00"), "2025-01-04 22:00", "2025-01-05 00:00"),
        (window(SATURDAY, "06:00", "06:00"), "2025-01-04 06:00", "2025-01-05 06:00"),
        (window(SATURDAY, "01:00", "03:00", "Asia/Tokyo"), "2025-01-03 16:00", "2025-01-03 18:00"),
        (window(SATURDAY, "22:00", "04:00", PRAGUE), "2025-01-04 21:00", "2025-01-05 03:00"),
        (window(SATURDAY, "22:00", "04:00", PRAGUE), "2025-03-29 21:00", "2025-03-30 02:00"),
        (window(SATURDAY, "22:00", "04:00", PRAGUE), "2025-10-25 20:00", "2025-10-26 03:00"),
        # A start or an end that the clocks skip.
        (window(SUNDAY, "02:30", "04:00", PRAGUE), "2025-03-30 01:00", "2025-03-30 02:00"),
        (window(SUNDAY, "01:00", "02:30", PRAGUE), "2025-03-30 00:00", "2025-03-30 01:00"),
        # Inside the hour that comes twice.
        (window(SUNDAY, "02:15", "02:45", PRAGUE), "2025-10-26 00:15", "2025-10-26 00:45"),
        (window(SUNDAY, "02:15", "02:45", PRAGUE), "2025-10-26 01:15", "2025-10-26 01:45"),
    ],
)
def test_a_window_includes_its_start_and_not_its_end(stated, opens, closes):
    start, end, second = utc(opens), utc(closes), timedelta(seconds=1)
    moments = (start - second, start, start + (end - start) / 2, end - second, end)
    assert [is_open([stated], moment) for moment in moments] == [False, True, True, True, False]
    assert next_opening([stated], start - second) == start


def test_the_days_are_those_on_which_it_opens():
    assert not is_open([window(SATURDAY, "22:00", "04:00")], utc("2025-01-04 02:00"))


def test_a_window_inside_the_skipped_hour_stays_shut_that_week():
    skipped = [window(SUNDAY, "02:15", "02:45", PRAGUE)]
    assert next_opening(skipped, utc("2025-03-23 12:00")) == utc("2025-04-06 00:15")


def test_without_windows_it_is_always_open():
    assert is_open([], utc("2025-01-04 02:00"))


@pytest.mark.parametrize(
    ("zone", "change"),
    [
        (PRAGUE, "2025-03-30 01:00"),
        (PRAGUE, "2025-10-26 01:00"),
        # Clocks that change at midnight, and by half an hour.
        ("America/Santiago", "2025-04-06 03:00"),
        ("America/Santiago", "2025-09-07 04:00"),
        ("Australia/Lord_Howe", "2025-04-05 15:00"),
        ("Australia/Lord_Howe", "2025-10-04 15:30"),
    ],
)
@pytest.mark.parametrize(
    "spans",
    [
        [(DAILY, "22:00", "02:30")],
        [(DAILY, "02:15", "02:45")],
        [(DAILY, "00:00", "01:45")],
        [(SUNDAY, "02:30", "04:00"), (SATURDAY, "20:00", "23:30")],
    ],
)
def test_the_next_opening_is_the_first_open_moment(zone, change, spans):
    windows, quarter = [window(*span, zone) for span in spans], timedelta(minutes=15)
    moments = [utc(change) + quarter * n for n in range(-24, 8 * 96)]
    opened = [moment for moment in moments if is_open(windows, moment)]
    for now in (moment for moment in moments[:48] if moment not in opened):
        assert next_opening(windows, now) == next(moment for moment in opened if moment > now), now
