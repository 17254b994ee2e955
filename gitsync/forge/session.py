"""The HTTP session for a forge: which certificates it trusts, and which proxy it takes."""

import ssl
from typing import Any
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter

from gitsync.forge.context import Context
from gitsync.model.errors import InputError
from gitsync.runtime import tls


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


def trust_for(context: Context) -> ssl.SSLContext:
    """The system's certificate authorities, and that of --forge-ca-file."""
    trust = tls.trusting(None)
    try:
        if context.ca_file:
            trust.load_verify_locations(context.ca_file)
    except OSError as error:
        cause = f"cannot read certificates from {context.ca_file}: {error.strerror}"
        raise InputError(cause, "pass a PEM file as --forge-ca-file", rule="forge-settings") from None
    return trust


def new_session(url: str, trust: ssl.SSLContext) -> requests.Session:
    session = requests.Session()
    # Otherwise a login in ~/.netrc would take the token's place.
    session.trust_env = False
    if urlsplit(url).hostname not in ("localhost", "127.0.0.1", "::1"):
        session.proxies = requests.utils.get_environ_proxies(url)
    session.mount("https://", _Adapter(trust))
    return session
