"""A small client with every right on the sandbox: the people and operators around gitsync."""

import base64
import json
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

import urllib3

from gitsync.model.errors import ClusterError
from gitsync.model.objects import Object

USER = "sandbox-admin"
MERGE = "application/merge-patch+json"
APPLY = "application/apply-patch+yaml"
_DISCOVERY = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"
_PATIENCE_SECONDS = 180


class AdminResource(NamedTuple):
    """Where the server keeps one kind."""

    api_version: str
    kind: str
    plural: str

    def path(self, namespace: str = "", name: str = "") -> str:
        root = "/apis" if "/" in self.api_version else "/api"
        scope = f"/namespaces/{namespace}" if namespace else ""
        return f"{root}/{self.api_version}{scope}/{self.plural}" + (f"/{quote(name)}" if name else "")


def kind_of(obj: Object) -> str:
    """The name that gitsync gives an object's kind, in which a machine is a "CoreNode"."""
    return "CoreNode" if (obj["apiVersion"], obj["kind"]) == ("v1", "Node") else str(obj["kind"])


def identify(obj: Object) -> tuple[str, str, str]:
    return kind_of(obj), obj["metadata"].get("namespace", ""), obj["metadata"].get("name", "")


def kubeconfig(name: str, cluster: Object, user: str, token: str) -> str:
    """The text of a kubeconfig with one cluster and one context, both called `name`."""
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": name,
        "clusters": [{"name": name, "cluster": cluster}],
        "users": [{"name": user, "user": {"token": token}}],
        "contexts": [{"name": name, "context": {"cluster": name, "user": user}}],
    }
    return json.dumps(config, indent=2)


def await_answer(ask: Callable[[], object], what: str) -> None:
    """Ask until the answer is true. A refusal counts as "not yet"."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        last = ""
        try:
            if ask():
                return
        except ClusterError as error:
            last = f": {error.cause}"
        if time.monotonic() > deadline:
            raise ClusterError(f"gave up waiting for {what}{last}")
        time.sleep(0.05)


class Admin:
    """A client for the sandbox. `namespace` is "" for a cluster-scoped kind.

    Every failure is a `ClusterError` with the HTTP status.
    """

    def __init__(self, url: str, ca_file: Path, token: str) -> None:
        self._url, self._ca_file, self._token = url, ca_file, token
        self._pool = urllib3.PoolManager(
            ca_certs=str(ca_file), maxsize=8, retries=False, timeout=_PATIENCE_SECONDS
        )
        self._resources: dict[str, AdminResource] = {}

    def close(self) -> None:
        """Drop the open connections. The next request makes a new one."""
        self._pool.clear()

    def kubeconfig(self, token: str) -> str:
        """A kubeconfig for this server that names no file, as one in a Secret has to."""
        authority = base64.b64encode(self._ca_file.read_bytes()).decode()
        cluster = {"server": self._url, "certificate-authority-data": authority}
        return kubeconfig("admin", cluster, "admin", token)

    def request(
        self,
        method: str,
        path: str,
        body: Any = None,
        *,
        query: Mapping[str, str] | None = None,
        content_type: str = "application/json",
        headers: Mapping[str, str] | None = None,
    ) -> Any:
        """The decoded answer, or its text if it is not JSON. A `body` of bytes is sent as it is."""
        if body is not None and not isinstance(body, bytes):
            # An apply is read as YAML, which has no escapes for surrogate pairs.
            body = json.dumps(body, ensure_ascii=content_type != APPLY).encode()
        sent = {"Authorization": f"Bearer {self._token}", "Content-Type": content_type, "User-Agent": USER}
        url = self._url + path + (f"?{urlencode(query)}" if query else "")
        try:
            answer = self._pool.request(method, url, body=body, headers={**sent, **(headers or {})})
        except urllib3.exceptions.HTTPError as error:
            raise ClusterError(f"{method} {path}: {error}") from error
        value = answer.json() if "json" in answer.headers.get("Content-Type", "") else answer.data.decode()
        if answer.status >= 400:
            message = value.get("message") if isinstance(value, dict) else value
            raise ClusterError(f"{method} {path}: {answer.status} {message}", status=answer.status)
        return value

    def discover(self) -> Mapping[str, AdminResource]:
        """Ask the server which kinds it has now. Of two with one name, the core group's keeps it."""
        found: dict[str, AdminResource] = {}
        for root in ("/api", "/apis"):
            for group in self.request("GET", root, headers={"Accept": _DISCOVERY})["items"]:
                for version in group["versions"]:
                    api_version = f"{group['metadata'].get('name', '')}/{version['version']}".lstrip("/")
                    for item in version.get("resources", []):
                        kind = item["responseKind"]["kind"]
                        name = kind_of({"apiVersion": api_version, "kind": kind})
                        found.setdefault(name, AdminResource(api_version, kind, item["resource"]))
        self._resources |= found
        return found

    def resource(self, kind: str) -> AdminResource:
        if kind not in self._resources and kind not in self.discover():
            raise ClusterError(f"the sandbox has no kind {kind}")
        return self._resources[kind]

    def get(self, kind: str, namespace: str, name: str) -> Object:
        return self._send("GET", self.resource(kind).path(namespace, name))

    def find(self, kind: str, namespace: str, name: str) -> Object | None:
        try:
            return self.get(kind, namespace, name)
        except ClusterError as error:
            if error.status != 404:
                raise
            return None

    def create(self, obj: Object, manager: str = "kubectl-create") -> Object:
        kind, namespace, _ = identify(obj)
        return self._send("POST", self.resource(kind).path(namespace), obj, query={"fieldManager": manager})

    def apply(self, obj: Object, manager: str = "kubectl", force: bool = False) -> Object:
        """Server-side apply."""
        kind, namespace, name = identify(obj)
        query = {"fieldManager": manager, "force": str(force).lower()}
        path = self.resource(kind).path(namespace, name)
        return self._send("PATCH", path, obj, query=query, content_type=APPLY)

    def patch(
        self, kind: str, namespace: str, name: str, merge_patch: Object, manager: str = "kubectl-edit"
    ) -> Object:
        path = self.resource(kind).path(namespace, name)
        return self._send("PATCH", path, merge_patch, query={"fieldManager": manager}, content_type=MERGE)

    def patch_status(
        self, kind: str, namespace: str, name: str, status: Object, manager: str = "operator"
    ) -> Object:
        """Merge into `status`. Give its fields, or a whole patch whose only key is "status"."""
        path = self.resource(kind).path(namespace, name) + "/status"
        body = status if set(status) == {"status"} else {"status": status}
        return self._send("PATCH", path, body, query={"fieldManager": manager}, content_type=MERGE)

    def delete(self, kind: str, namespace: str, name: str) -> None:
        # No garbage collector or kubelet runs here to finish any slower kind of deletion.
        options = {"propagationPolicy": "Background", "gracePeriodSeconds": 0}
        self.request("DELETE", self.resource(kind).path(namespace, name), options)

    def token(self, namespace: str, service_account: str) -> str:
        """A token for an existing ServiceAccount, good for a day, that the server already accepts."""
        path = self.resource("ServiceAccount").path(namespace, service_account) + "/token"
        token = str(self.request("POST", path, {"spec": {"expirationSeconds": 86400}})["status"]["token"])
        # The server checks tokens against a cache, which may still hold an earlier account of this name.
        bearer = {"Authorization": f"Bearer {token}"}
        await_answer(lambda: self.request("GET", "/version", headers=bearer), "the token to be accepted")
        return token

    def _send(self, method: str, path: str, body: Object | None = None, **options: Any) -> Object:
        return dict(self.request(method, path, body, **options))

    def list(self, kind: str, namespace: str = "") -> list[Object]:
        """In one namespace, or in all of them."""
        resource = self.resource(kind)
        items = self.request("GET", resource.path(namespace))["items"]
        return [{"apiVersion": resource.api_version, "kind": resource.kind, **item} for item in items]
