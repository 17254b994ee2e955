"""Reads a kubeconfig as kubectl does, where the client library would read it differently."""

import logging
import threading
from typing import Any
from urllib.parse import quote

from kubernetes.config import ConfigException, kube_config

from gitsync.model.errors import InputError
from gitsync.runtime.secrets import keep_secret

Headers = list[tuple[str, str]]
# The library shares temporary files among contexts, and may hand one out before it is written.
_writing = threading.Lock()


class _Loader(kube_config.KubeConfigLoader):  # type: ignore[misc]
    def _load_cluster_info(self) -> None:
        with _writing:
            super()._load_cluster_info()

    def _load_from_exec_plugin(self) -> bool:
        """The library only logs a plugin's failure, and goes on without credentials."""
        if "exec" not in self._user:
            return False
        said: list[str] = []
        here = threading.get_ident()

        def overhear(record: logging.LogRecord) -> bool:
            if record.thread == here:
                said.append(record.getMessage().removeprefix("exec: "))
            return record.thread != here

        logging.root.addFilter(overhear)
        try:
            if super()._load_from_exec_plugin():
                keep_secret(getattr(self, "token", "").rpartition(" ")[2])
                return True
        finally:
            logging.root.removeFilter(overhear)
        plugin, why = self._user["exec"].value, " ".join(" ".join(said).split())[:600]
        raise InputError(
            f"the kubeconfig's credential plugin {plugin.get('command')} failed: {why or 'no reason given'}",
            "check that it is installed and logged in; `kubectl auth whoami` tries it",
            rule="bad-kubeconfig",
        )

    def impersonation(self) -> Headers:
        """As in client-go, transport/round_trippers.go."""
        user = self._user.value if self._user else {}
        headers = [("Impersonate-Uid", user["as-uid"])] if user.get("as-uid") else []
        headers += [("Impersonate-Group", group) for group in _listed(user, "as-groups")]
        extra = user.get("as-user-extra") or {}
        for key in extra:
            headers += [(f"Impersonate-Extra-{quote(key, safe='')}", each) for each in _listed(extra, key)]
        if user.get("as"):
            headers.append(("Impersonate-User", user["as"]))
        elif headers:
            raise ConfigException("as-groups, as-uid and as-user-extra need `as`, the user to act as")
        if not all(isinstance(value, str) and value.isprintable() for _, value in headers):
            raise ConfigException("the names of whom to act as must be strings, each on one line")
        # HTTP libraries send Latin-1, and the server reads UTF-8.
        return [(name, value.encode().decode("latin-1")) for name, value in headers]


def _listed(settings: dict[str, Any], key: str) -> list[Any]:
    if not isinstance(found := settings.get(key) or [], list):
        raise ConfigException(f"{key} must be a list")
    return found


def load(files: str, context: str | None, settings: Any) -> Headers:
    """Fills in the client's `settings`, and returns the headers that each request needs besides."""
    try:
        if (merged := kube_config.KubeConfigMerger(files).config) is None:
            raise ConfigException("it is empty")
        loader = _Loader(merged, context, config_base_path=None)
        headers = loader.impersonation()
        loader.load_and_set(settings)
    except InputError:
        raise
    except Exception as error:
        # A YAML error quotes the file, and the file holds credentials.
        known = isinstance(error, ConfigException | OSError)
        cause = f"cannot use the kubeconfig {files}: {error if known else 'it is not well formed'}"
        if context and f"name {context} in" in str(error):
            cause = f"the kubeconfig {files} has no context {context!r}"
        fix = "`kubectl config get-contexts` shows what it has; --context picks another"
        raise InputError(cause, fix, rule="bad-kubeconfig") from None
    return headers
