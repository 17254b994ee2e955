"""JSON requests to one API server, with deadlines, bounded retries and errors that people can read."""

import json
import re
import threading
from collections.abc import Callable, Mapping
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

from gitsync.cluster.access import Access, Client
from gitsync.kinds.kind import Resource
from gitsync.kinds.table import RESOURCES
from gitsync.model.errors import ClusterError, Stopped
from gitsync.model.objects import Object, Ref
from gitsync.model.version import VERSION
from gitsync.runtime.deadline import Deadline
from gitsync.runtime.secrets import redact

ATTEMPTS = 5
_TIMEOUTS = (10, 60)
_PIECE = 1 << 16
_LONGEST_PAUSE = 30
_LONGEST_MESSAGE = 600
# The server reads an apply as YAML, which alters these characters and refuses escaped surrogates.
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
# It answers 500 to an apply that does not fit the schema. Trying again would not help.
_MISFIT = re.compile("failed to create typed patch object|field not declared in schema")


class _Reply(NamedTuple):
    status: int
    headers: Mapping[str, str]
    data: bytes


def path_of(resource: Resource, namespace: str = "", name: str = "") -> str:
    root = f"/apis/{resource.api_version}" if resource.group else "/api/v1"
    parts = [root, *(["namespaces", quote(namespace)] if namespace else []), resource.plural, quote(name)]
    return "/".join(filter(None, parts))


def ref_path(ref: Ref) -> str:
    return path_of(RESOURCES[ref.kind], ref.namespace, ref.name)


def transient(error: ClusterError) -> bool:
    """Whether the request may have failed by chance. If it was a write, it may also have been carried out."""
    return error.status in (0, 429) or error.status >= 500


def pause(attempt: int) -> float:
    return float(0.1 * 2**attempt)


class Connection:
    """Safe to share between threads."""

    def __init__(self, access: Access) -> None:
        self._access = access
        self._client: Client | None = None
        self._lock = threading.Lock()
        self._skew = timedelta(0)

    def now(self) -> datetime:
        """The server's time, so that pods with differing clocks agree on Leases and windows."""
        return datetime.now(UTC) + self._skew

    def close(self) -> None:
        client, self._client = self._client, None
        if client is not None:
            client.pool.clear()

    def request(
        self,
        method: str,
        path: str,
        what: str,
        deadline: Deadline,
        query: Mapping[str, str] | None = None,
        body: Any = None,
        content_type: str = "application/json",
        fence: Callable[[], None] | None = None,
        accept: str = "application/json",
    ) -> Object:
        """`what` is as in "listing nodes". Only a read is repeated when its fate is unknown.

        `fence` runs before each attempt, and raises to prevent it.
        """
        data = None if body is None else _encoded(body, content_type)
        target = f"{path}?{urlencode(query)}" if query else path
        headers = {
            "Accept": accept,
            "Accept-Encoding": "gzip",
            "Content-Type": content_type,
            "User-Agent": f"gitsync/{VERSION}",
        }
        attempt = 0
        while True:
            reply = None
            if fence:
                fence()
            try:
                reply = deadline.call(lambda: self._send(method, target, headers, data, what, deadline), what)
                return _decoded(reply, what)
            except ClusterError as error:
                attempt += 1
                rotated = error.status == 401 and attempt == 1
                again = rotated or error.status == 429 or (method == "GET" and transient(error))
                if not again or attempt == ATTEMPTS:
                    raise
                if rotated:
                    self.close()
            asked = reply.headers.get("Retry-After", "") if reply else ""
            deadline.sleep(min(int(asked), _LONGEST_PAUSE) if asked.isdecimal() else pause(attempt - 1), what)

    def find(self, path: str, what: str, deadline: Deadline) -> Object | None:
        """GET, with None for what does not exist."""
        try:
            return self.request("GET", path, f"reading {what}", deadline)
        except ClusterError as error:
            if error.status != 404:
                raise
            return None

    def _send(
        self,
        method: str,
        target: str,
        headers: dict[str, str],
        data: bytes | None,
        what: str,
        deadline: Deadline,
    ) -> _Reply:
        import urllib3

        client = self._connected(deadline, what)
        try:
            repeatable = urllib3.HTTPHeaderDict([*headers.items(), *client.headers()])
            # A request that was abandoned must soon give its thread back.
            connect, read = (min(limit, deadline.remaining() + 1) for limit in _TIMEOUTS)
            sent = datetime.now(UTC)
            response = client.pool.urlopen(
                method,
                client.settings.host + target,
                redirect=False,
                body=data,
                headers=repeatable,
                timeout=urllib3.Timeout(connect=connect, read=read),
                preload_content=False,
            )
            reply = _Reply(response.status, response.headers, _body(response, deadline, what))
        except (urllib3.exceptions.HTTPError, OSError) as error:
            reason = re.sub(
                r"<[^>]*>[:,] |\w+\(host=[^)]*\): ", "", str(getattr(error, "reason", None) or error)
            )
            cause = f"no answer from {client.settings.host} while {what}: {' '.join(reason.split())}"
            raise ClusterError(cause, "check the server, and the way to it", rule="unreachable") from None
        self._set_clock(reply.headers.get("Date", ""), sent)
        return reply

    def _connected(self, deadline: Deadline, what: str) -> Client:
        # A credential plugin may hang while it has the lock.
        while not self._lock.acquire(timeout=pause(0)):
            deadline.check(what)
        try:
            client = self._client = self._client or self._access.client()
        finally:
            self._lock.release()
        deadline.check(what)
        return client

    def _set_clock(self, date: str, sent: datetime) -> None:
        """The header has whole seconds, and was set during the request. That only bounds the skew."""
        try:
            stamped = parsedate_to_datetime(date)
            least, most = stamped - datetime.now(UTC), stamped + timedelta(seconds=1) - sent
        except (ValueError, TypeError):
            return
        self._skew = min(max(self._skew, least), most)


def _encoded(body: Any, content_type: str) -> bytes:
    if not content_type.endswith("yaml"):
        return json.dumps(body).encode()
    text = json.dumps(body, ensure_ascii=False, allow_nan=False)
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", text).encode()


def _body(response: Any, deadline: Deadline, what: str) -> bytes:
    """Read piece by piece, so that an answer that trickles in does not keep its thread past the deadline."""
    pieces = []
    try:
        while piece := response.read1(_PIECE, decode_content=True):
            deadline.check(what)
            pieces.append(piece)
    except Stopped:
        response.close()
        raise
    finally:
        response.release_conn()
    return b"".join(pieces)


def _decoded(reply: _Reply, what: str) -> Object:
    try:
        answer = json.loads(reply.data)
    except ValueError:
        answer = None
    if reply.status < 300:
        if isinstance(answer, dict):
            return answer
        raise ClusterError(f"the answer is not JSON while {what}", "check that this is an API server")
    said = str(answer.get("message")) if isinstance(answer, dict) else reply.data.decode(errors="replace")
    cause = f"{what}: {redact(' '.join(said.split()))[:_LONGEST_MESSAGE]}"
    if reply.status == 401:
        raise ClusterError(cause, "log in again, or renew the token", rule="unauthorized", status=401)
    if reply.status == 403:
        raise ClusterError(cause, "grant that right; docs/deploy.md lists them", rule="forbidden", status=403)
    raise ClusterError(cause, status=422 if _MISFIT.search(said) else reply.status)
