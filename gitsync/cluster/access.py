"""Finds the address of an API server, and the credentials for it."""

import importlib
import logging
import os
import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from gitsync.cluster import route
from gitsync.model.errors import InputError
from gitsync.runtime.secrets import keep_secret

log = logging.getLogger(__name__)
_POOL_SIZE = 16


def _account_folder() -> Path:
    return Path(
        os.environ.get("GITSYNC_SERVICE_ACCOUNT_DIR") or "/var/run/secrets/kubernetes.io/serviceaccount"
    )


def _in_pod() -> bool:
    return "KUBERNETES_SERVICE_HOST" in os.environ and (_account_folder() / "token").is_file()


@contextmanager
def warming_up() -> Iterator[None]:
    """Imports the client library during the block. That takes about as long as a wait for Git."""
    with ThreadPoolExecutor(1) as pool:
        pool.submit(importlib.import_module, "kubernetes")
        yield


def pod_namespace() -> str | None:
    try:
        return (_account_folder() / "namespace").read_text().strip() or None if _in_pod() else None
    except OSError:
        return None


class Client(NamedTuple):
    """The kubernetes client's Configuration, its connections, and the headers that say whom to act as."""

    settings: Any
    pool: Any
    impersonation: list[tuple[str, str]]

    def headers(self) -> list[tuple[str, str]]:
        """Who is asking. The client library renews a token that has expired."""
        logins = self.settings.auth_settings().values()
        return [*((each["key"], each["value"]) for each in logins if each["value"]), *self.impersonation]


@dataclass(frozen=True)
class Access:
    """As kubectl decides: a kubeconfig if there is one, else the pod's own ServiceAccount."""

    kubeconfig: str | None = None
    context: str | None = None
    warned: set[str] = field(default_factory=set, compare=False)  # servers known to go unchecked

    def client(self) -> Client:
        """A new client, with credentials read afresh."""
        from kubernetes import client

        from gitsync.cluster import kubeconfig

        settings, headers = client.Configuration(), []
        settings.proxy = None
        files = self.kubeconfig or os.environ.get("KUBECONFIG") or os.path.expanduser("~/.kube/config")
        if from_file := any(os.path.exists(file) for file in files.split(os.pathsep)):
            headers = kubeconfig.load(files, self.context, settings)
        elif _in_pod() and not (self.kubeconfig or self.context):
            self._from_pod(settings)
        else:
            fix = "log in to the cluster or pass --kubeconfig; `gitsync sandbox` starts one to try things on"
            raise InputError(f"there is no kubeconfig at {files}", fix, rule="no-kubeconfig")
        # A pod's own API server is an IP address, which NO_PROXY rarely covers.
        return self._client_for(settings, headers, proxied=from_file)

    def _client_for(self, settings: Any, headers: list[tuple[str, str]], *, proxied: bool) -> Client:
        from kubernetes.client.rest import RESTClientObject

        keep_secret(str(settings.api_key.get("BearerToken", "")).rpartition(" ")[2])
        # The client would resend a PUT or DELETE by itself, and wait without regard to our deadline.
        settings.retries = False
        settings.connection_pool_maxsize = _POOL_SIZE
        if not settings.verify_ssl:
            self._warn_unchecked(settings.host)
        context = route.take_tls(settings)
        try:
            if proxied:
                route.choose_proxy(settings)
            pool = RESTClientObject(settings).pool_manager
        except (ValueError, ImportError):
            cause = f"cannot use the address {settings.host}, or the proxy for it"
            fix = "check the kubeconfig and HTTPS_PROXY; a proxy must be an http:// or https:// URL"
            raise InputError(cause, fix, rule="bad-kubeconfig") from None
        pool.connection_pool_kw["ssl_context"] = context
        return Client(settings, pool, headers)

    def _warn_unchecked(self, host: str) -> None:
        """Once, in place of urllib3's warning for each request."""
        from urllib3.exceptions import InsecureRequestWarning

        warnings.filterwarnings("ignore", category=InsecureRequestWarning)
        if host not in self.warned:
            self.warned.add(host)
            log.warning(
                "the certificate of %s is not checked: the kubeconfig says insecure-skip-tls-verify", host
            )

    def _from_pod(self, settings: Any) -> None:
        from kubernetes.config import ConfigException, incluster_config

        folder = _account_folder()
        try:
            loader = incluster_config.InClusterConfigLoader(str(folder / "token"), str(folder / "ca.crt"))
            loader.load_and_set(settings)
        except (ConfigException, OSError) as error:
            cause = f"cannot use the pod's ServiceAccount: {error}"
            raise InputError(cause, "check its mount, or pass --kubeconfig", rule="bad-kubeconfig") from None
