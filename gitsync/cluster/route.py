"""The way to an API server: the proxy, if there is one, and the certificates to trust and to show."""

import ipaddress
import ssl
from typing import Any
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies

from gitsync.model.errors import InputError
from gitsync.runtime import tls
from gitsync.runtime.secrets import keep_secret


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def choose_proxy(settings: Any) -> None:
    """As kubectl does: the kubeconfig's proxy-url, or else HTTPS_PROXY unless NO_PROXY covers the server."""
    import urllib3

    server = urlsplit(settings.host)
    if settings.proxy:
        settings.no_proxy = ""
    elif not _is_loopback(server.hostname or ""):
        variables = getproxies()
        settings.proxy = variables.get(server.scheme)
        settings.no_proxy = variables.get("no", "").replace("*.", ".")
    if not settings.proxy:
        return
    proxy = urlsplit(settings.proxy if "://" in settings.proxy else f"http://{settings.proxy}")
    settings.proxy = proxy.geturl()
    if proxy.username and proxy.scheme.startswith("http"):
        login = f"{unquote(proxy.username)}:{keep_secret(unquote(proxy.password or ''))}"
        settings.proxy_headers = urllib3.make_headers(proxy_basic_auth=login)


def take_tls(settings: Any) -> ssl.SSLContext:
    """Moves the certificates out of `settings` into a context, which all connections then share."""
    try:
        context = tls.trusting(settings.ssl_ca_cert)
        if settings.cert_file:
            context.load_cert_chain(settings.cert_file, settings.key_file, password="")
    except OSError as error:
        cause = f"cannot use the certificates for {settings.host}: {error.strerror or error}"
        raise InputError(cause, "check that they are PEM, and whole", rule="bad-kubeconfig") from None
    settings.ssl_ca_cert = settings.cert_file = settings.key_file = None
    if not settings.verify_ssl:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context
