"""The HTTP session for a forge or a receiver: which certificates it trusts, and which proxy it takes."""

import ssl
from typing import Any
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter


class _Adapter(HTTPAdapter):
    """Checks certificates by one context, in place of the bundle that comes with requests."""

    def __init__(self, trust: ssl.SSLContext) -> None:
        self._trust = trust
        super().__init__()

    def build_connection_pool_key_attributes(self, *args: Any, **named: Any) -> Any:
        host, _ = super().build_connection_pool_key_attributes(*args, **named)
        return host, {"ssl_context": self._trust}

    def cert_verify(self, *args: Any, **named: Any) -> None:
        pass


def new_session(url: str, trust: ssl.SSLContext) -> requests.Session:
    session = requests.Session()
    # Otherwise a login in ~/.netrc would take the token's place.
    session.trust_env = False
    if urlsplit(url).hostname not in ("localhost", "127.0.0.1", "::1"):
        session.proxies = requests.utils.get_environ_proxies(url)
    session.mount("https://", _Adapter(trust))
    return session
