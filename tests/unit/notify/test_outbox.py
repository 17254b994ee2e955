from datetime import UTC, datetime, timedelta

from gitsync.cluster.codec import from_json, to_json
from gitsync.model.notice import Event, Notice, Outbox
from gitsync.model.record import Record
from gitsync.notify.outbox import MOST_PENDING, queued
from gitsync.runtime.secrets import keep_secret

NOW = datetime(2026, 1, 5, 3, tzinfo=UTC)
FAILED = Notice(Event.FAILED, "git", None, "Git is down")


def degraded(pool, text="is degraded"):
    return Notice(Event.DEGRADED, str(pool), "a" * 40, f"{pool} {text}", "gitsync status")


def after(*passes):
    outbox = Outbox()
    for number, notices in enumerate(passes):
        outbox = queued(outbox, notices, NOW + timedelta(minutes=number))
    return outbox


def told(*passes):
    return [notification.lines for notification in after(*passes).pending]


def test_a_standing_condition_leaves_the_outbox_alone_whatever_its_words_and_order():
    first = [degraded("web"), degraded("db")]
    assert after(first, [degraded("db", "is still degraded"), degraded("web")]) == after(first)
    assert after([], []) == Outbox()


def test_a_condition_that_comes_back_is_told_again():
    first, second = after([degraded("web")], [], [degraded("web")]).pending
    assert first.lines == second.lines
    assert first.id != second.id


def test_a_failed_pass_does_not_end_what_it_could_not_see():
    assert told([degraded("web")], [FAILED], [degraded("web")]) == [("web is degraded",), ("Git is down",)]


def test_one_key_may_serve_two_events():
    assert len(told([degraded("web"), Notice(Event.REVERTED, "web", "a" * 40, "web is back")])) == 2


def test_many_pools_make_one_notification():
    (notification,) = after([degraded(number) for number in range(200)]).pending
    assert (len(notification.lines), notification.more) == (10, 190)
    assert notification.commands == ("gitsync status",)


def test_the_record_stays_small_for_a_thousand_pools_and_no_receiver():
    passes = ([FAILED, *(degraded((n, pool), "x" * 600) for pool in range(1000))] for n in range(35))
    outbox = after(*passes)
    assert (len(outbox.pending), outbox.dropped) == (MOST_PENDING, 6)
    stored = to_json(Record(outbox=outbox))
    assert len(stored) < 256 << 10
    assert from_json(Record, stored).outbox == outbox


def test_a_secret_is_hidden_before_the_text_is_cut():
    secret = keep_secret("s3cr3t-" * 10)
    ((line,),) = told([degraded("web", "x" * 470 + secret)])
    assert line.endswith("x***")
