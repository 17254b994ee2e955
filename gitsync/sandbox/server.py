"""A real etcd and kube-apiserver on loopback, with the CRDs installed and a small fleet seeded."""

import contextlib
import json
import logging
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Self

from gitsync.model.objects import Object
from gitsync.sandbox import audit as audit_log
from gitsync.sandbox import definitions, fleet
from gitsync.sandbox.admin import USER, Admin, await_answer, kubeconfig
from gitsync.sandbox.programs import Progress, SandboxError, find

log = logging.getLogger(__name__)

TESTER = "tester"
# etcd wants host:port even for a socket file, and makes the file in its working directory. Being relative,
# the name stays under the length limit for sockets wherever that directory is.
_ETCD = "unix://etcd:1"
_ETCD_PEER = "unix://etcd:2"
_ETCD_FLAGS = (
    "--data-dir=etcd",
    f"--listen-client-urls={_ETCD}",
    f"--advertise-client-urls={_ETCD}",
    f"--listen-peer-urls={_ETCD_PEER}",
    f"--initial-advertise-peer-urls={_ETCD_PEER}",
    f"--initial-cluster=default={_ETCD_PEER}",
    "--heartbeat-interval=20",
    "--election-timeout=200",
    "--unsafe-no-fsync",
)
_APISERVER_FLAGS = (
    f"--etcd-servers={_ETCD}",
    "--cert-dir=.",
    "--bind-address=127.0.0.1",
    "--advertise-address=127.0.0.1",
    "--permit-port-sharing",
    "--endpoint-reconciler-type=none",
    "--service-cluster-ip-range=10.0.0.0/24",
    # The server makes its serving key before it reads these, so no tool is needed to make another.
    "--service-account-key-file=apiserver.key",
    "--service-account-signing-key-file=apiserver.key",
    "--service-account-issuer=https://sandbox.example.com",
    "--token-auth-file=tokens.csv",
    "--authorization-mode=RBAC",
    # These wait for work by controllers that do not run here.
    "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition",
)
_AUDIT_FLAGS = (
    "--audit-policy-file=audit-policy.json",
    "--audit-log-path=audit.log",
    "--audit-log-mode=blocking",
    "--audit-log-maxsize=100000",
)


class Server:
    """The sandbox's API server, as a context manager. The CRDs in the folder `crds` replace stand-ins."""

    def __init__(
        self,
        *,
        crds: Path | str | None = None,
        audit: bool = False,
        watch_cache: bool = False,
        progress: Progress = log.info,
    ) -> None:
        self._crds = Path(crds) if crds else None
        self._audited, self._audit_offset = audit, 0
        # Without the cache, a read never lags a write and never gets a 429 while the cache fills.
        self._watch_cache = watch_cache
        self._progress = progress
        self._processes: dict[str, subprocess.Popen[bytes]] = {}

    def __enter__(self) -> Self:
        self._programs = {name: find(name, self._progress) for name in ("etcd", "kube-apiserver")}
        self._progress("Starting etcd and kube-apiserver")
        with contextlib.ExitStack() as stack:
            self.directory = Path(tempfile.mkdtemp(prefix="gitsync-sandbox-"))
            stack.callback(shutil.rmtree, self.directory, ignore_errors=True)
            self._port = _reserve(stack.enter_context(socket.socket()))
            self.url = f"https://127.0.0.1:{self._port}"
            self.ca_file = self.directory / "apiserver.crt"
            self.audit_file = self.directory / "audit.log"
            self._write_credentials()
            stack.callback(self._end, "etcd")
            self._launch("etcd", *_ETCD_FLAGS, remove=str(self.directory))
            stack.callback(self.stop)
            self._start_apiserver()
            definitions.install(self.admin, self._crds)
            definitions.await_served(self.admin)
            for obj in fleet.objects():
                fleet.add(self.admin, obj)
            self.clear_audit()
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def stop(self) -> None:
        """Kill the API server. Its data and its port are kept for `start`."""
        self._end("kube-apiserver")
        self.admin.close()

    def start(self) -> None:
        """Bring the API server back, unless it is running."""
        if "kube-apiserver" not in self._processes:
            self._start_apiserver()
            definitions.await_served(self.admin)

    def ended(self) -> str | None:
        """The name of a program that should be running and is not."""
        return next((name for name, process in self._processes.items() if process.poll() is not None), None)

    def audit(self) -> list[Object]:
        """The mutating requests since the fleet was seeded, or since `clear_audit`."""
        if not self._audited:
            raise SandboxError("this server keeps no audit log", "create it with audit=True")
        return audit_log.read(self.audit_file, self._audit_offset)[0]

    def clear_audit(self) -> None:
        if self._audited:
            _, self._audit_offset = audit_log.read(self.audit_file, self._audit_offset)

    def write_kubeconfig(self, path: Path, *, token: str = "", url: str = "") -> Path:
        """A kubeconfig for this server: the tester's, unless another token or address is given."""
        cluster = {"server": url or self.url, "certificate-authority": str(self.ca_file)}
        path.touch(mode=0o600)
        path.write_text(kubeconfig("sandbox", cluster, TESTER, token or self.token))
        return path

    def _write_credentials(self) -> None:
        tokens = {user: secrets.token_hex(16) for user in (TESTER, USER)}
        lines = [f"{token},{user},{user},system:masters\n" for user, token in tokens.items()]
        (self.directory / "tokens.csv").write_text("".join(lines))
        self.token = tokens[TESTER]
        self.admin = Admin(self.url, self.ca_file, tokens[USER])
        self.kubeconfig = self.write_kubeconfig(self.directory / "kubeconfig")

    def _start_apiserver(self) -> None:
        flags = [
            *_APISERVER_FLAGS,
            f"--secure-port={self._port}",
            f"--watch-cache={self._watch_cache}".lower(),
        ]
        if self._audited:
            (self.directory / "audit-policy.json").write_text(json.dumps(audit_log.POLICY))
            flags += _AUDIT_FLAGS
        self._launch("kube-apiserver", *flags)
        await_answer(self._ready, "kube-apiserver to be ready")

    def _ready(self) -> object:
        if name := self.ended():
            said = (self.directory / f"{name}.log").read_text(errors="replace").strip()[-600:]
            raise SandboxError(
                f"{self._programs[name]} ended while starting: {said}",
                "the sandbox needs etcd 3.4.16 or later and kube-apiserver 1.34",
            )
        return self.admin.request("GET", "/readyz")

    def _launch(self, name: str, *flags: str, remove: str = "") -> None:
        guardian = [sys.executable, "-I", "-S", str(Path(__file__).with_name("guardian.py")), remove]
        with (self.directory / f"{name}.log").open("ab") as output:
            self._processes[name] = subprocess.Popen(
                [*guardian, str(self._programs[name]), *flags],
                cwd=self.directory,
                # Inside a pod, or beside another etcd, inherited settings would point these elsewhere.
                env={
                    key: value for key, value in os.environ.items() if not key.startswith(("ETCD_", "KUBE"))
                },
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                # A signal to our whole process group must not take the guardian before it has done its job.
                start_new_session=True,
            )

    def _end(self, name: str) -> None:
        if process := self._processes.pop(name, None):
            process.communicate(b"\n")


def _reserve(holder: socket.socket) -> int:
    """A free port that stays ours while `holder` is open, and that the API server can still listen on.

    The holder never listens, so connections go to the server, or are refused while it is stopped.
    """
    holder.bind(("127.0.0.1", 0))
    # Only now: with the option set first, the kernel may pick a port that another sandbox shares.
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
    return int(holder.getsockname()[1])
