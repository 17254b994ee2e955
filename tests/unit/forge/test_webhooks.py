import base64
import hmac
import json
from urllib.parse import urlencode

import pytest

from gitsync.forge.webhooks import DeliveryOutcome, read_delivery

SECRET, MAIN, NOW = b"hook secret", "refs/heads/main", 1_700_000_000
PUSHES = {"github": "push", "gitlab": "Push Hook", "gitea": "push", "bitbucket": "repo:push"}


def headers(forge, body, event=None, secret=SECRET):
    digest, event = hmac.digest(secret, body, "sha256").hex(), event or PUSHES[forge]
    return {
        "github": {"X-GitHub-Event": event, "X-Hub-Signature-256": f"sha256={digest}"},
        "gitlab": {"X-Gitlab-Event": event, "X-Gitlab-Token": secret.decode()},
        "gitea": {"X-Gitea-Event": event, "X-Gitea-Signature": digest},
        "bitbucket": {"X-Event-Key": event, "X-Hub-Signature": f"sha256={digest}"},
    }[forge]


def outcome(forge, payload, event=None, ref=MAIN):
    body = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
    return read_delivery(forge, headers(forge, body, event), body, SECRET, ref, NOW).outcome


def cloud(*changes):
    return {"push": {"changes": list(changes)}}


@pytest.mark.parametrize(
    ("forge", "event", "payload", "expected"),
    [
        ("github", None, {"ref": MAIN}, "fetch"),
        ("github", None, {"ref": MAIN, "deleted": True}, "fetch"),
        ("github", None, urlencode({"payload": json.dumps({"ref": MAIN})}).encode(), "fetch"),
        ("github", None, {"ref": "refs/heads/main-2"}, "ignored"),
        ("github", None, {"ref": "refs/tags/main"}, "ignored"),
        ("github", "ping", {"zen": "..."}, "ignored"),
        ("gitlab", None, {"ref": MAIN}, "fetch"),
        ("gitlab", "Tag Push Hook", {"ref": "refs/tags/v1"}, "ignored"),
        ("gitlab", "Note Hook", {"ref": MAIN}, "ignored"),
        ("gitea", None, {"ref": MAIN}, "fetch"),
        ("gitea", "issue_comment", {}, "ignored"),
        (
            "bitbucket",
            None,
            cloud({"new": {"name": "x"}}, {"new": {"type": "branch", "name": "main"}}),
            "fetch",
        ),
        ("bitbucket", None, cloud({"new": None, "old": {"type": "branch", "name": "main"}}), "fetch"),
        ("bitbucket", None, cloud({"new": {"type": "tag", "name": "main"}}), "ignored"),
        ("bitbucket", "repo:refs_changed", {"changes": [{"ref": {"id": MAIN}}]}, "fetch"),
        ("bitbucket", "repo:refs_changed", {"changes": [{"ref": {"id": "refs/heads/x"}}]}, "ignored"),
    ],
)
def test_authentic_deliveries(forge, event, payload, expected):
    assert outcome(forge, payload, event) == expected


def test_a_followed_tag_and_an_unknown_ref_trigger():
    assert (
        outcome("gitlab", {"ref": "refs/tags/v1"}, "Tag Push Hook", ref="refs/tags/v1")
        is DeliveryOutcome.FETCH
    )
    assert outcome("github", {"ref": "refs/heads/any"}, ref=None) is DeliveryOutcome.FETCH


@pytest.mark.parametrize("body", [b"", b"\xff", b"[]", b'{"ref": [1]}', b"payload=", b"[" * 100_000], ids=len)
def test_a_signed_push_without_a_ref_is_refused(body):
    assert outcome("github", body) is DeliveryOutcome.REFUSED


@pytest.mark.parametrize("forge", PUSHES)
def test_wrong_missing_and_foreign_signatures_are_refused(forge):
    body = json.dumps({"ref": MAIN}).encode()
    event, signature = headers(forge, body).items()
    cases = [headers(forge, body, secret=b"other"), dict([event])]
    cases += [dict([event, (signature[0], text)]) for text in ("", "sha256=", "é☃")]
    cases += [{**headers(other, body), event[0]: event[1]} for other in PUSHES if other != forge]
    assert {read_delivery(forge, case, body, SECRET, MAIN, NOW).status for case in cases} == {401}
    unset = read_delivery(forge, headers(forge, body, secret=b""), body, b"", MAIN, NOW)
    assert unset.outcome is DeliveryOutcome.REFUSED


def test_the_vector_in_githubs_documentation():
    signed = {
        "x-github-event": "ping",
        "X-HUB-SIGNATURE-256": "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17",
    }
    secret = b"It's a Secret to Everybody"
    assert (
        read_delivery("github", signed, b"Hello, World!", secret, MAIN, NOW).outcome
        is DeliveryOutcome.IGNORED
    )
    assert (
        read_delivery("github", signed, b"Hello, World?", secret, MAIN, NOW).outcome
        is DeliveryOutcome.REFUSED
    )


def test_bitbuckets_unsigned_ping_does_nothing():
    delivery = read_delivery("bitbucket", {"X-Event-Key": "diagnostics:ping"}, b"{}", SECRET, None, NOW)
    assert (delivery.status, delivery.outcome) == (200, DeliveryOutcome.IGNORED)


@pytest.mark.parametrize(
    ("key", "sent", "expected"),
    [
        (b"key", NOW - 299, "fetch"),
        (b"key", NOW - 301, "refused"),
        (b"key", NOW + 301, "refused"),
        (b"key", "soon", "refused"),
        (b"key", 10**400, "refused"),
        (b"other", NOW, "refused"),
    ],
    ids=["fresh", "replayed", "future", "no-number", "huge", "wrong-key"],
)
def test_gitlabs_signing_token(key, sent, expected):
    body = json.dumps({"ref": MAIN}).encode()
    signature = base64.b64encode(hmac.digest(key, f"id.{sent}.".encode() + body, "sha256")).decode()
    signed = {
        "X-Gitlab-Event": "Push Hook",
        "webhook-id": "id",
        "webhook-timestamp": str(sent),
        "webhook-signature": f"v1,b2xk v1,{signature}",
    }
    secret = b"whsec_" + base64.b64encode(b"key")
    assert read_delivery("gitlab", signed, body, secret, MAIN, NOW).outcome == expected
