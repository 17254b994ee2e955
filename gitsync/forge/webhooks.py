"""Decides whether a webhook delivery is authentic, and whether it is a push to the ref being followed.

The forge is configured and never guessed: Gitea also sends GitHub's headers, and X-Hub-Signature is
SHA-1 on those two but SHA-256 on Bitbucket.
"""

import base64
import hmac
import json
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from http import HTTPStatus
from typing import Any
from urllib.parse import parse_qs

from gitsync.model.objects import dig, mapping, mappings

_CLOCK_TOLERANCE = 300


class DeliveryOutcome(StrEnum):
    REFUSED = "refused"
    IGNORED = "ignored"
    FETCH = "fetch"


@dataclass(frozen=True, slots=True)
class Delivery:
    """What became of a webhook delivery.

    `reason` repeats nothing that the sender wrote, so it is safe to log and to send back.
    """

    status: HTTPStatus
    reason: str

    @property
    def outcome(self) -> DeliveryOutcome:
        known = {HTTPStatus.ACCEPTED: DeliveryOutcome.FETCH, HTTPStatus.OK: DeliveryOutcome.IGNORED}
        return known.get(self.status, DeliveryOutcome.REFUSED)


@dataclass(frozen=True, slots=True)
class _Protocol:
    event_header: str
    pushes: tuple[str, ...]
    signature_header: str
    prefix: str = ""


_PROTOCOLS = {
    "github": _Protocol("x-github-event", ("push",), "x-hub-signature-256", "sha256="),
    "gitlab": _Protocol("x-gitlab-event", ("Push Hook", "Tag Push Hook"), "x-gitlab-token"),
    "gitea": _Protocol("x-gitea-event", ("push",), "x-gitea-signature"),
    "bitbucket": _Protocol("x-event-key", ("repo:push", "repo:refs_changed"), "x-hub-signature", "sha256="),
}


def read_delivery(
    forge: str, headers: Mapping[str, str], body: bytes, secret: bytes, ref: str | None, now: float
) -> Delivery:
    """`ref` is a full name such as refs/heads/main. With None, any push counts. `now` is Unix time."""
    protocol = _PROTOCOLS[forge]
    headers = {name.lower(): value for name, value in headers.items()}
    event = headers.get(protocol.event_header)
    if forge == "bitbucket" and event == "diagnostics:ping":  # Data Center may send it unsigned
        return Delivery(HTTPStatus.OK, "not a push")
    if not secret:
        return Delivery(HTTPStatus.SERVICE_UNAVAILABLE, "the webhook secret is empty")

    given = headers.get(protocol.signature_header, "")
    if forge == "gitlab":
        authentic = _equal(given, secret) or _signed_as_standard(headers, body, secret, now)
    else:
        authentic = _equal(given, (protocol.prefix + hmac.digest(secret, body, "sha256").hex()).encode())
    if not authentic:
        return Delivery(
            HTTPStatus.UNAUTHORIZED,
            f"no valid {forge} signature; check the webhook's secret, and that it sends application/json",
        )

    if event not in protocol.pushes:
        return Delivery(HTTPStatus.OK, "not a push")
    pushed = _pushed_refs(_payload(body))
    if not pushed:
        return Delivery(HTTPStatus.BAD_REQUEST, "the body is not JSON that names a pushed ref")
    if ref is not None and ref not in pushed:
        return Delivery(HTTPStatus.OK, "a push to another ref")
    return Delivery(HTTPStatus.ACCEPTED, "fetching")


def _equal(given: str, expected: bytes) -> bool:
    # WSGI hands over a header's bytes as Latin-1.
    return hmac.compare_digest(given.encode("latin-1", "backslashreplace"), expected)


def _signed_as_standard(headers: Mapping[str, str], body: bytes, secret: bytes, now: float) -> bool:
    """Standard Webhooks, which GitLab follows for a signing token."""
    timestamp = headers.get("webhook-timestamp", "")
    try:
        key = base64.b64decode(secret.removeprefix(b"whsec_"), validate=True)
        fresh = now - _CLOCK_TOLERANCE <= int(timestamp) <= now + _CLOCK_TOLERANCE
        signed = f"{headers.get('webhook-id', '')}.{timestamp}.".encode("latin-1") + body
    except ValueError:
        return False
    expected = b"v1," + base64.b64encode(hmac.digest(key, signed, "sha256"))
    signatures = headers.get("webhook-signature", "").split()
    return bool(key) and fresh and any(_equal(signature, expected) for signature in signatures)


def _payload(body: bytes) -> Any:
    try:
        if body.startswith(b"payload="):  # GitHub's form mode, which is its default
            return json.loads(parse_qs(body.decode(), keep_blank_values=True)["payload"][0])
        return json.loads(body)
    except (ValueError, RecursionError):
        return None


def _pushed_refs(payload: Any) -> set[str]:
    refs = [dig(payload, "ref")]
    refs += [dig(change, "ref", "id") for change in mappings(payload, "changes")]  # Bitbucket Data Center
    for change in mappings(payload, "push", "changes"):  # Bitbucket Cloud
        if target := mapping(change, "new") or mapping(change, "old"):
            folder = "tags" if target.get("type") in ("tag", "annotated_tag") else "heads"
            refs.append(f"refs/{folder}/{target.get('name')}")
    return {ref for ref in refs if isinstance(ref, str)}
