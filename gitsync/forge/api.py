"""JSON over HTTP to one origin, within a deadline. The token goes nowhere else."""

import json
import ssl
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar
from urllib.parse import urljoin

import requests
import urllib3

from gitsync.forge.context import Context
from gitsync.model.errors import ForgeError, InputError
from gitsync.model.objects import Object, dig
from gitsync.model.version import VERSION
from gitsync.runtime import tls
from gitsync.runtime.deadline import Deadline
from gitsync.runtime.http import new_session
from gitsync.runtime.secrets import keep_secret, redact

T = TypeVar("T")
_PAUSES = (0.5, 1.0, 2.0)
_LONGEST_PAUSE = 60
# GitHub asks for this after a rate limit that names no time, and twice as much each time after that.
_RATE_PAUSE = 60
_TIMEOUTS = (10, 30)
_MOST_BYTES = 64 * 2**20
_MOST_PAGES = 100
_MOST_REDIRECTS = 3
_WRONG_URL = "check that --forge-url is the root of the forge's API"


class ForgeRefusal(ForgeError):
    """A request that the forge did not take.

    `status` is 0 where no answer came. `pause` is None where trying again would not help.
    """

    def __init__(self, cause: str, fix: str, status: int = 0, pause: float | None = None) -> None:
        super().__init__(redact(cause), fix)
        self.status, self.pause = status, pause


class Api:
    """A forge's HTTP API. `rights` tells the user what the token needs on this forge."""

    def __init__(
        self, context: Context, deadline: Deadline, credentials: Mapping[str, str], rights: str
    ) -> None:
        keep_secret(context.token)
        self._context, self._deadline, self._rights = context, deadline, rights
        self._headers = {
            **credentials,
            "Accept": "application/json",
            "User-Agent": f"gitsync/{VERSION}",
        }
        self._trust = _trust_for(context)
        self._limited = 0

    def retrying(self, work: Callable[[], T]) -> T:
        """Repeats all of `work`, so that it can look before it repeats a write whose answer was lost."""
        for pause in _PAUSES:
            try:
                return work()
            except ForgeRefusal as refusal:
                if refusal.pause is None or refusal.pause > min(_LONGEST_PAUSE, self._deadline.remaining()):
                    raise
                self._deadline.sleep(
                    max(pause, refusal.pause), f"waiting to try again after: {refusal.cause}"
                )
        return work()

    def send(self, method: str, url: str, body: Object | None = None) -> Object:
        value, _ = self._exchange(method, url, body)
        if not isinstance(value, dict):
            raise ForgeError(f"{method} {url} did not answer with a JSON object", _WRONG_URL)
        return value

    def items(self, url: str) -> Iterator[Object]:
        """Every page of a list. Gitea sends a pull request's comments at once, with no Link header."""
        for _ in range(_MOST_PAGES):
            page, following = self._exchange("GET", url, None)
            if not isinstance(page, list):
                raise ForgeError(f"GET {url} did not answer with a JSON list", _WRONG_URL)
            yield from (item for item in page if isinstance(item, dict))
            if not following:
                return
            url = self._follow(url, following)
        raise ForgeError(f"the list at {url} has more than {_MOST_PAGES} pages", "open a new pull request")

    def _exchange(self, method: str, url: str, body: Object | None) -> tuple[Any, str]:
        """The JSON of the answer, and the address of its next page."""
        what = f"{method} {url}"
        # requests would follow a redirect to anywhere, and turn a POST into a GET on the way.
        for _ in range(_MOST_REDIRECTS + 1):
            response, data = self._request(method, url, body)
            if not response.is_redirect:
                break
            url = self._follow(url, response.headers["Location"])  # a renamed repository
        try:
            value = json.loads(data or b"{}")
        except (ValueError, RecursionError):
            value = None
        if response.status_code >= 300:
            raise self._refusal(what, response, value)
        return value, response.links.get("next", {}).get("url", "")

    def _request(self, method: str, url: str, body: Object | None) -> tuple[requests.Response, bytearray]:
        what = f"waiting for {method} {url}"

        def work() -> tuple[requests.Response, bytearray]:
            with new_session(self._context.url, self._trust) as session:
                response = session.request(
                    method,
                    url,
                    json=body,
                    headers=self._headers,
                    timeout=_TIMEOUTS,
                    allow_redirects=False,
                    stream=True,
                )
                data = bytearray()
                with response:
                    for piece in response.iter_content(1 << 14):
                        self._deadline.check(what)
                        data += piece
                        if len(data) > _MOST_BYTES:
                            raise ForgeError(f"the answer to {method} {url} is too long", _WRONG_URL)
                return response, data

        try:
            return self._deadline.call(work, what)
        except (OSError, ValueError) as error:
            # Not the wrapper's own words, which speak of retries that were never made.
            cause = f"{method} {url} failed: {getattr(next(iter(error.args), None), 'reason', error)}"
            if "CERTIFICATE_VERIFY_FAILED" in cause:
                raise ForgeRefusal(
                    cause, "pass the forge's certificate authority as --forge-ca-file"
                ) from None
            raise ForgeRefusal(
                cause, "check --forge-url, and that the forge can be reached", pause=0
            ) from None

    def _follow(self, url: str, target: str) -> str:
        try:
            target = urljoin(url, target)
            if _origin(target) == _origin(self._context.url):
                return target
        except ValueError:
            pass
        raise ForgeError(
            redact(f"{url} leads to {target[:200]!r}, and the token is not sent to another address"),
            "pass the address that the forge knows itself by as --forge-url",
        )

    def _refusal(self, what: str, response: requests.Response, value: Any) -> ForgeRefusal:
        status = response.status_code
        said = " ".join(redact(str(dig(value, "message") or dig(value, "error") or "")).split())[:300]
        cause = f"{what} was answered with {status}" + (f" ({said})" if said else "")
        after = response.headers.get("Retry-After", "")
        limited = after or "rate limit" in said.lower() or "abuse detection" in said.lower()
        if status == 429 or (status == 403 and limited):
            pause = float(after) if after.isdecimal() else self._rate_pause(response.headers)
            fix = f"the forge limits the rate of requests, so try again in {pause:.0f}s"
            return ForgeRefusal(cause, fix, 429, pause)
        if status >= 500 or status == 409:
            pause = float(after) if after.isdecimal() else 0
            return ForgeRefusal(cause, "the forge is in trouble, so try again later", status, pause)
        fixes = {
            401: "the forge token is wrong or has expired, so give a new one",
            403: f"give the token {self._rights}. A job for a fork's pull request gets a read-only "
            "token, so run `gitsync diff` there",
            404: f"check that {self._context.repo} has this pull request or commit, that the token may see "
            "the repository, and that --forge-url is the root of the API",
        }
        return ForgeRefusal(cause, fixes.get(status, "check --forge, --forge-url and the commit id"), status)

    def _rate_pause(self, headers: Mapping[str, str]) -> float:
        """docs.github.com/rest/using-the-rest-api/rate-limits-for-the-rest-api. It bans those who go on."""
        reset = headers.get("X-RateLimit-Reset", "")
        if headers.get("X-RateLimit-Remaining") == "0" and reset.isdecimal() and float(reset) > time.time():
            return float(reset) - time.time()
        self._limited += 1
        return float(_RATE_PAUSE * 2 ** (self._limited - 1))


def _trust_for(context: Context) -> ssl.SSLContext:
    """The system's certificate authorities, and that of --forge-ca-file."""
    trust = tls.trusting(None)
    try:
        if context.ca_file:
            trust.load_verify_locations(context.ca_file)
    except OSError as error:
        cause = f"cannot read certificates from {context.ca_file}: {error.strerror}"
        raise InputError(cause, "pass a PEM file as --forge-ca-file", rule="forge-settings") from None
    return trust


def _origin(url: str) -> tuple[str, str | None, int]:
    # Parsed by the library that will connect, since parsers disagree on odd URLs.
    parts = urllib3.util.parse_url(url)
    return parts.scheme or "", parts.host, parts.port or (443 if parts.scheme == "https" else 80)
