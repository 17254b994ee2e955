"""JSON over HTTP to one origin, within a deadline. The token goes nowhere else."""

import json
import re
import ssl
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar
from urllib.parse import unquote, urljoin, urlsplit
from urllib.request import getproxies, proxy_bypass

import urllib3

from gitsync.forge.context import Context
from gitsync.model.errors import ForgeError, InputError
from gitsync.model.objects import Object, dig
from gitsync.model.version import VERSION
from gitsync.runtime.deadline import Deadline
from gitsync.runtime.secrets import keep_secret, redact

T = TypeVar("T")
_PAUSES = (0.5, 1.0, 2.0)
_LONGEST_PAUSE = 60
_TIMEOUT = urllib3.Timeout(connect=10, read=30)
_MOST_BYTES = 64 * 2**20
_MOST_PAGES = 100
_MOST_REDIRECTS = 3
_WRONG_URL = "check that --forge-url is the root of the forge's API"


class Refusal(ForgeError):
    """`status` is 0 where no answer came. `pause` is None where trying again would not help."""

    def __init__(self, cause: str, fix: str, status: int = 0, pause: float | None = None) -> None:
        super().__init__(redact(cause), fix)
        self.status, self.pause = status, pause


class Api:
    """`rights` tells the user what the token needs on this forge."""

    def __init__(
        self, context: Context, deadline: Deadline, credentials: Mapping[str, str], rights: str
    ) -> None:
        keep_secret(context.token)
        self._context, self._deadline, self._rights = context, deadline, rights
        self._headers = {
            **credentials,
            "Accept": "application/json",
            "Content-Type": "application/json",
            "User-Agent": f"gitsync/{VERSION}",
        }
        self._tls = ssl.create_default_context()
        if context.ca_file:
            try:
                self._tls.load_verify_locations(context.ca_file)
            except OSError as error:
                raise InputError(
                    f"cannot read certificates from {context.ca_file}: {error.strerror}",
                    "pass a PEM file as --forge-ca-file",
                    rule="forge-settings",
                ) from None

    def retrying(self, work: Callable[[], T]) -> T:
        """Repeats all of `work`, so that it can look before it repeats a write whose answer was lost."""
        for pause in _PAUSES:
            try:
                return work()
            except Refusal as refusal:
                if refusal.pause is None or refusal.pause > _LONGEST_PAUSE:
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
            page, links = self._exchange("GET", url, None)
            if not isinstance(page, list):
                raise ForgeError(f"GET {url} did not answer with a JSON list", _WRONG_URL)
            yield from (item for item in page if isinstance(item, dict))
            following = re.search(r'<([^>]*)>\s*;\s*rel="?next\b', links)
            if not following:
                return
            url = self._follow(url, following[1])
        raise ForgeError(f"the list at {url} has more than {_MOST_PAGES} pages", "open a new pull request")

    def _exchange(self, method: str, url: str, body: Object | None) -> tuple[Any, str]:
        """The JSON of the answer, and its Link header."""
        what = f"{method} {url}"
        for _ in range(_MOST_REDIRECTS + 1):
            response, data = self._request(method, url, body)
            if not (location := response.get_redirect_location()):
                break
            url = self._follow(url, location)  # a renamed repository
        try:
            value = json.loads(data or b"{}")
        except (ValueError, RecursionError):
            value = None
        if response.status >= 300:
            raise self._refusal(what, response, value)
        return value, response.headers.get("Link", "")

    def _request(self, method: str, url: str, body: Object | None) -> tuple[urllib3.BaseHTTPResponse, bytes]:
        def work() -> tuple[urllib3.BaseHTTPResponse, bytes]:
            with self._pool() as pool:
                response = pool.request(
                    method,
                    url,
                    body=None if body is None else json.dumps(body),
                    headers=self._headers,
                    timeout=_TIMEOUT,
                    retries=False,
                    redirect=False,
                    preload_content=False,
                )
                with response:
                    return response, response.read(_MOST_BYTES)

        try:
            return self._deadline.call(work, f"waiting for {method} {url}")
        except urllib3.exceptions.HTTPError as error:
            cause = f"{method} {url} failed: {error}"
            if "CERTIFICATE_VERIFY_FAILED" in cause:
                raise Refusal(cause, "pass the forge's certificate authority as --forge-ca-file") from None
            raise Refusal(cause, "check --forge-url, and that the forge can be reached", pause=0) from None

    def _pool(self) -> urllib3.PoolManager:
        target = urlsplit(self._context.url)
        proxy = getproxies().get(target.scheme)
        if not proxy or target.hostname in ("localhost", "127.0.0.1", "::1") or proxy_bypass(target.netloc):
            return urllib3.PoolManager(ssl_context=self._tls)
        address = urllib3.util.parse_url(proxy if "://" in proxy else f"http://{proxy}")
        login = urllib3.make_headers(proxy_basic_auth=unquote(address.auth)) if address.auth else None
        return urllib3.ProxyManager(address.url, proxy_headers=login, ssl_context=self._tls)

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

    def _refusal(self, what: str, response: urllib3.BaseHTTPResponse, value: Any) -> Refusal:
        status = response.status
        said = " ".join(redact(str(dig(value, "message") or dig(value, "error") or "")).split())[:300]
        cause = f"{what} was answered with {status}" + (f" ({said})" if said else "")
        after = response.headers.get("Retry-After", "")
        pause = float(after) if after.isdecimal() else 0.0
        if status == 429 or (status == 403 and (after or "rate limit" in said.lower())):
            return Refusal(cause, "the forge limits the rate of requests, so try again later", 429, pause)
        if status >= 500 or status == 409:
            return Refusal(cause, "the forge is in trouble, so try again later", status, pause)
        fixes = {
            401: "the forge token is wrong or has expired, so give a new one",
            403: f"give the token {self._rights}. A job for a fork's pull request gets a read-only "
            "token, so run `gitsync diff` there",
            404: f"check that {self._context.repo} has this pull request or commit, that the token may see "
            "the repository, and that --forge-url is the root of the API",
        }
        return Refusal(cause, fixes.get(status, "check --forge, --forge-url and the commit id"), status)


def _origin(url: str) -> tuple[str, str | None, int]:
    # Parsed by the library that will connect, since parsers disagree on odd URLs.
    parts = urllib3.util.parse_url(url)
    return parts.scheme or "", parts.host, parts.port or (443 if parts.scheme == "https" else 80)
