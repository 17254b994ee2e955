import base64
import logging
import sys
import traceback
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from gitsync.cluster.codec import to_json
from gitsync.model.errors import ClusterError
from gitsync.model.notice import Event, Notice, Outbox
from gitsync.notify.notifier import Notifier
from gitsync.notify.outbox import queued
from gitsync.notify.url_file import read_destinations
from gitsync.runtime.deadline import Deadline
from tests.support.receiver import HOOK_SECRET, receiving

SHA = "ab" * 20
DEGRADED = Notice(Event.DEGRADED, "web", SHA, "NodePool clusters/web is degraded", "gitsync status")
REVERTED = Notice(Event.REVERTED, "web", SHA, "NodePool clusters/web is back")
TITLE = "gitsync: a rollout is degraded in cluster prod at commit abababababab"
BODY = "NodePool clusters/web is degraded\nNext: gitsync status"


@pytest.fixture
def receiver():
    with receiving() as running:
        yield running


@pytest.fixture
def other():
    with receiving() as running:
        yield running


@pytest.fixture(params=["http", "json"])
def url(request, receiver):
    """The receiver, as gitsync itself reaches it and as Apprise does."""
    return receiver.url.replace("http", request.param)


@pytest.fixture
def notifier(tmp_path):
    def make(*urls, seconds=60):
        (tmp_path / "urls").write_text("\n".join(urls))
        return Notifier(read_destinations(tmp_path / "urls"), seconds)

    return make


def holding(*notices, age=timedelta()):
    return queued(Outbox(), notices, datetime.now(UTC) - age)


def deliver(notifier, outbox):
    """The outbox as it was last saved."""
    saved = [outbox]
    notifier.deliver("prod", outbox, saved.append, Deadline())
    return saved[-1]


def test_the_json_post(receiver, notifier):
    outbox = holding(DEGRADED)
    assert deliver(notifier(receiver.url.replace("//", "//me:p%40ss@")), outbox) == Outbox(seen=outbox.seen)
    ((path, headers),), (document,) = receiver.requests, receiver.documents
    assert (path, headers["Content-Type"]) == (f"/hook/{HOOK_SECRET}", "application/json")
    assert headers["Authorization"] == "Basic " + base64.b64encode(b"me:p@ss").decode()
    assert datetime.fromisoformat(document.pop("time")) == outbox.pending[0].time.replace(microsecond=0)
    assert document.pop("id")
    assert document == {
        "version": 1,
        "event": "degraded",
        "cluster": "prod",
        "revision": SHA,
        "text": f"{TITLE}\n{BODY}",
        "commands": ["gitsync status"],
    }


def test_through_apprise(receiver, notifier):
    assert not deliver(notifier(receiver.url.replace("http", "json")), holding(DEGRADED)).pending
    (document,) = receiver.documents
    assert (document["title"], document["message"], document["type"]) == (TITLE, BODY, "failure")


@pytest.mark.parametrize("status", [307, 404, 500])
def test_only_the_destination_that_failed_is_tried_again(receiver, url, other, notifier, status, caplog):
    caplog.set_level(logging.DEBUG, "gitsync")
    receiver.status = status
    outbox = deliver(notifier(url, other.url), holding(DEGRADED))
    assert [len(receiver.requests), len(receiver.documents), len(other.documents)] == [1, 0, 1]
    assert "urls:1" in caplog.text
    assert "127.0.0.1" not in caplog.text + to_json(outbox).decode()
    assert HOOK_SECRET not in caplog.text + to_json(outbox).decode()
    assert deliver(notifier(url, other.url), outbox) is outbox
    receiver.status = 200
    assert not deliver(notifier(other.url, url), outbox).pending
    assert [len(receiver.documents), len(other.documents)] == [1, 1]


def test_a_destination_that_is_gone_is_not_waited_for(receiver, notifier, caplog):
    with receiving() as gone:
        pass
    outbox = deliver(notifier(gone.url, receiver.url), holding(DEGRADED))
    assert outbox.pending
    assert "could not be reached" in caplog.text
    assert not deliver(notifier(receiver.url), outbox).pending
    assert len(receiver.requests) == 1


def test_a_refused_notification_does_not_block_the_next(receiver, notifier):
    receiver.status = lambda document: 400 if document["event"] == "degraded" else 204
    (left,) = deliver(notifier(receiver.url), holding(DEGRADED, REVERTED)).pending
    assert (left.event, len(receiver.events("reverted"))) == (Event.DEGRADED, 1)


def test_a_receiver_that_hangs_is_waited_for_once_in_a_pass(receiver, url, notifier, caplog):
    receiver.status = None
    one_pass, outbox = notifier(url, seconds=0.3), holding(DEGRADED, REVERTED)
    assert deliver(one_pass, outbox) is deliver(one_pass, outbox) is outbox
    assert len(receiver.requests) <= 1
    assert caplog.text.count("did not answer in time") == 2
    # Python would wait at exit for a worker of concurrent.futures.
    for frame in sys._current_frames().values():
        stack = "".join(traceback.format_stack(frame))
        assert not ("concurrent/futures" in stack and "apprise" in stack)


@pytest.mark.parametrize("saves", range(4))
def test_a_save_that_fails_repeats_one_notification(receiver, other, notifier, saves):
    saved = [holding(DEGRADED, REVERTED)]

    def save(outbox):
        if len(saved) > saves:
            raise ClusterError("the API server is gone")
        saved.append(outbox)

    notifier(receiver.url, other.url).deliver("prod", saved[0], save, Deadline())
    assert not deliver(notifier(receiver.url, other.url), saved[-1]).pending
    assert len(receiver.documents) + len(other.documents) == 5
    assert [len({document["id"] for document in each.documents}) for each in (receiver, other)] == [2, 2]


def test_old_news_is_given_up_with_a_warning(receiver, notifier, caplog):
    outbox = replace(holding(DEGRADED, age=timedelta(hours=25)), dropped=3)
    assert deliver(notifier(receiver.url), outbox) == Outbox(seen=outbox.seen)
    assert not receiver.requests
    assert "after 24 hours: NodePool clusters/web is degraded" in caplog.text
    assert "gave up on 3 older" in caplog.text
