"""Install examples/deploy on a test server, and run a pod's container as the kubelet would."""

import base64
import functools
import itertools
import json
import os
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

from gitsync.model.objects import dig
from gitsync.yaml.reader import read_documents
from tests.support.programs import program

CHECKOUT = Path(__file__).parents[2]


def read_yaml(text):
    return [document.value for document in read_documents(text)]


@functools.cache
def build(folder):
    command = [program("kustomize"), "build", CHECKOUT / "examples/deploy" / folder]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return read_yaml(done.stdout)


def install(server, *folders):
    for obj in itertools.chain(*map(build, folders)):
        server.admin.apply(obj)


def put_secret(server, name, **keys):
    metadata = {"name": name, "namespace": "gitsync"}
    server.admin.apply({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": keys})


def kubeconfig(**servers):
    """The text of a kubeconfig with a context for each server, and no current one."""
    config = {"apiVersion": "v1", "kind": "Config", "clusters": [], "users": [], "contexts": []}
    for name, server in servers.items():
        authority = base64.b64encode(server.ca_file.read_bytes()).decode()
        cluster = {"server": server.url, "certificate-authority-data": authority}
        config["clusters"].append({"name": name, "cluster": cluster})
        config["users"].append({"name": name, "user": {"token": server.token}})
        config["contexts"].append({"name": name, "context": {"cluster": name, "user": name}})
    return json.dumps(config)


class Container:
    """The one container of a pod as the server stored it, with its mounts under `root`.

    `settings` stands for the user's edits to settings.env, and `token` for the one the kubelet would project.
    """

    def __init__(self, server, pod, root, settings, token=None):
        self._server, self._root = server, root
        (self.spec,) = pod["spec"]["containers"]
        volumes = {volume["name"]: volume for volume in pod["spec"]["volumes"]}
        for mount in self.spec["volumeMounts"]:
            source = volumes[mount["name"]].get("secret")
            files = self._secret(source["secretName"], source.get("optional")) if source else {}
            self._fill(mount["mountPath"], files)
        self._fill("/dev", {"termination-log": ""})
        self.termination_log = self._local(self.spec["terminationMessagePath"])

        variables = {}
        for source in self.spec["envFrom"]:
            variables |= self._secret(source["secretRef"]["name"])
        for item in self.spec.get("env", []):
            field, key = re.fullmatch(
                r"metadata\.(\w+)\['(.+)'\]", item["valueFrom"]["fieldRef"]["fieldPath"]
            ).groups()
            variables[item["name"]] = dig(pod, "metadata", field, key)
        self.args = [
            re.sub(r"\$\((\w+)\)", lambda name: variables[name[1]], arg) for arg in self.spec["args"]
        ]

        address = urlsplit(server.url)
        self.env = variables | settings
        self.env |= {
            "PATH": os.environ["PATH"],
            "HOME": str(self._local("/tmp")),
            "TMPDIR": str(self._local("/tmp")),
            "KUBERNETES_SERVICE_HOST": address.hostname,
            "KUBERNETES_SERVICE_PORT": str(address.port),
            "GITSYNC_SERVICE_ACCOUNT_DIR": str(self._local("/account")),
        }
        if pod["spec"].get("automountServiceAccountToken", True):
            namespace = pod["metadata"]["namespace"]
            account = {"token": token, "ca.crt": server.ca_file.read_text(), "namespace": namespace}
            self._fill("/account", account)

    def arguments(self):
        """The container's own, with each absolute path moved under `root`."""
        return [arg.replace("=/", f"={self._root}/", 1) for arg in self.args]

    def run(self):
        command = [sys.executable, "-m", "gitsync", *self.arguments()]
        return subprocess.run(command, env=self.env, cwd=self._root, capture_output=True, text=True)

    def _local(self, path):
        return self._root / path.lstrip("/")

    def _fill(self, path, files):
        self._local(path).mkdir(parents=True)
        for name, text in files.items():
            (self._local(path) / name).write_text(text)

    def _secret(self, name, optional=False):
        found = self._server.admin.find("Secret", "gitsync", name)
        assert found or optional, f"the pod needs the Secret {name}"
        return {key: base64.b64decode(value).decode() for key, value in (found or {}).get("data", {}).items()}
