"""Finds the address of an API server, and the credentials for it."""

import importlib
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gitsync.model.errors import InputError
from gitsync.runtime.secrets import keep_secret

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


@dataclass(frozen=True)
class Access:
    """As kubectl decides: a kubeconfig if there is one, else the pod's own ServiceAccount."""

    kubeconfig: str | None = None
    context: str | None = None

    def client(self) -> Any:
        """A new kubernetes ApiClient, with credentials read afresh."""
        from kubernetes import client

        settings = client.Configuration()
        files = self.kubeconfig or os.environ.get("KUBECONFIG") or os.path.expanduser("~/.kube/config")
        if any(os.path.exists(file) for file in files.split(os.pathsep)):
            self._from_kubeconfig(settings, files)
        elif _in_pod() and not (self.kubeconfig or self.context):
            self._from_pod(settings)
        else:
            fix = "log in to the cluster or pass --kubeconfig; `gitsync sandbox` starts one to try things on"
            raise InputError(f"there is no kubeconfig at {files}", fix, rule="no-kubeconfig")
        keep_secret(str(settings.api_key.get("BearerToken", "")).rpartition(" ")[2])
        # The client would resend a PUT or DELETE by itself, and wait without regard to our deadline.
        settings.retries = False
        settings.connection_pool_maxsize = _POOL_SIZE
        return client.ApiClient(settings)

    def _from_kubeconfig(self, settings: Any, files: str) -> None:
        from kubernetes import config

        try:
            config.load_kube_config(files, self.context, settings, persist_config=False)
        except Exception as error:
            # A YAML error quotes the file, and the file holds credentials.
            known = isinstance(error, config.ConfigException | OSError)
            cause = f"cannot use the kubeconfig {files}: {error if known else 'it is not well formed'}"
            if self.context and f"name {self.context} in" in str(error):
                cause = f"the kubeconfig {files} has no context {self.context!r}"
            fix = "`kubectl config get-contexts` shows what it has; --context picks another"
            raise InputError(cause, fix, rule="bad-kubeconfig") from None

    def _from_pod(self, settings: Any) -> None:
        from kubernetes.config import ConfigException, incluster_config

        folder = _account_folder()
        try:
            loader = incluster_config.InClusterConfigLoader(str(folder / "token"), str(folder / "ca.crt"))
            loader.load_and_set(settings)
        except (ConfigException, OSError) as error:
            cause = f"cannot use the pod's ServiceAccount: {error}"
            raise InputError(cause, "check its mount, or pass --kubeconfig", rule="bad-kubeconfig") from None
        # HTTPS_PROXY is meant for Git. The API server is an IP address, which NO_PROXY rarely covers.
        settings.proxy = None
