"""Real Git repositories, and real HTTPS and SSH servers for them on loopback."""

import base64
import http.server
import os
import socket
import socketserver
import ssl
import subprocess
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from tests.support.programs import program

TOKEN = "s3cret-test-token"
_IDENTITY = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_AUTHOR_NAME": "oncall",
    "GIT_AUTHOR_EMAIL": "oncall@example.com",
    "GIT_COMMITTER_NAME": "oncall",
    "GIT_COMMITTER_EMAIL": "oncall@example.com",
}


def call(*argv, stdin=None, **env):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    done = subprocess.run(argv, input=stdin, capture_output=True, text=True, env=inherited | _IDENTITY | env)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def git(folder, *arguments, **options):
    return call("git", "-C", folder, "-c", "gc.auto=0", "-c", "maintenance.auto=false", *arguments, **options)


def new_repository(folder, *options):
    call("git", "init", "-q", "--template=", "-b", "main", *options, folder)
    return folder


def commit(folder, files, subject="Tune"):
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    git(folder, "add", "-A")
    git(folder, "commit", "-q", "--allow-empty", "-m", subject)
    return git(folder, "rev-parse", "HEAD")


def ssh_key(path):
    """Makes a private key at `path`, and returns the public one."""
    call("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", path)
    return Path(f"{path}.pub").read_text().strip()


class _Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 64

    def handle_error(self, request, address):
        """Clients that hang up, or distrust the certificate, are part of the tests."""


@contextmanager
def _serving(handler):
    with _Server(("127.0.0.1", 0), handler) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()
            thread.join()


@dataclass
class HttpsServer:
    """`url` + "/NAME" serves the repository NAME. With `redirect` set, every request is sent on to there."""

    url: str
    ca_file: Path
    token: str | None
    redirect: str | None = None
    authorizations: list = field(default_factory=list)


@contextmanager
def https_server(root, work, token=TOKEN):
    """git http-backend for the repositories in `root`. The private CA and its keys go to `work`."""
    work.mkdir(parents=True, exist_ok=True)
    new = ["openssl", "req", "-x509", "-nodes", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
    call(*new, "-subj", "/CN=test CA", "-keyout", work / "ca.key", "-out", work / "ca.crt")
    call(
        *new,
        *("-subj", "/CN=git", "-keyout", work / "tls.key", "-out", work / "tls.crt"),
        *("-CA", work / "ca.crt", "-CAkey", work / "ca.key"),
        *("-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"),
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(work / "tls.crt", work / "tls.key")
    state = HttpsServer("", work / "ca.crt", token)

    class Handler(http.server.BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def setup(self):
            self.request = tls.wrap_socket(self.request, server_side=True)
            super().setup()

        def finish(self):
            super().finish()
            self.request.close()

        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            scheme, _, login = self.headers.get("Authorization", "").partition(" ")
            login = f"Bearer {login}" if scheme == "Bearer" else base64.b64decode(login).decode()
            state.authorizations.append(login)
            if state.redirect:
                self.answer(302, {"Location": state.redirect + self.path})
            elif state.token and state.token not in login.split(":"):
                self.answer(401, {"WWW-Authenticate": 'Basic realm="git"'})
            else:
                self.answer(*_backend(root, self.command, self.path, self.headers, body))

        do_POST = do_GET

        def answer(self, status, headers, body=b""):
            self.send_response(status)
            for name, value in {**headers, "Content-Length": len(body)}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *arguments):
            pass

    with _serving(Handler) as port:
        state.url = f"https://127.0.0.1:{port}"
        yield state


def _backend(root, method, target, headers, body):
    path, _, query = target.partition("?")
    env = {
        "PATH": os.environ["PATH"],
        "GIT_PROJECT_ROOT": str(root),
        "GIT_HTTP_EXPORT_ALL": "1",
        "GIT_PROTOCOL": headers.get("Git-Protocol", ""),
        "HTTP_CONTENT_ENCODING": headers.get("Content-Encoding", ""),
        "CONTENT_TYPE": headers.get("Content-Type", ""),
        "REQUEST_METHOD": method,
        "PATH_INFO": path,
        "QUERY_STRING": query,
    }
    output = subprocess.run(["git", "http-backend"], input=body, capture_output=True, env=env).stdout
    head, _, content = output.partition(b"\r\n\r\n")
    answer = dict(line.split(": ", 1) for line in head.decode().splitlines())
    return int(answer.pop("Status", "200").split()[0]), answer, content


@dataclass
class SshServer:
    """`url` + an absolute path serves the repository at that path."""

    url: str
    key_file: Path
    known_hosts_file: Path


@contextmanager
def ssh_server(work):
    """sshd for the current user. Each connection gets its own, as under inetd, so no port is raced for."""
    sshd = program("sshd")
    if os.getuid() == 0:
        os.makedirs("/var/empty", 0o755, exist_ok=True)  # as root, sshd insists on this folder
    work.mkdir(parents=True, exist_ok=True)
    host_key = ssh_key(work / "host")
    ssh_key(work / "client")
    (work / "sshd_config").write_text(
        f"HostKey {work}/host\nAuthorizedKeysFile {work}/client.pub\nStrictModes no\nUsePAM no\n"
        "PasswordAuthentication no\nKbdInteractiveAuthentication no\nKexAlgorithms curve25519-sha256\n"
        f'AcceptEnv GIT_PROTOCOL\nPermitUserRC no\nSetEnv "PATH={os.environ["PATH"]}"\n'
    )
    # sshd sees only these accounts: the machine may have none for it, and ours may have no shell.
    (work / "passwd").write_text(
        f"git:*:{os.getuid()}:{os.getgid()}::{work}:/bin/sh\nsshd:*:65534:65534::/var/empty:/bin/false\n"
    )
    (work / "group").write_text(f"git:x:{os.getgid()}:\n")
    env = {
        "LD_PRELOAD": program("libnss_wrapper.so"),
        "NSS_WRAPPER_PASSWD": work / "passwd",
        "NSS_WRAPPER_GROUP": work / "group",
    }

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            self.request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            argv = [sshd, "-i", "-f", work / "sshd_config", "-E", work / "sshd.log"]
            subprocess.run(argv, stdin=self.request, stdout=self.request, stderr=subprocess.DEVNULL, env=env)

    with _serving(Handler) as port:
        (work / "known_hosts").write_text(f"[127.0.0.1]:{port} {host_key}\n")
        yield SshServer(f"ssh://git@127.0.0.1:{port}", work / "client", work / "known_hosts")


@dataclass
class SilentServer:
    address: str
    connected: threading.Event
    hung_up: threading.Event


@contextmanager
def silent_server():
    """Accepts, reads, and never answers."""
    state = SilentServer("", threading.Event(), threading.Event())

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            state.connected.set()
            try:
                while self.request.recv(4096):
                    pass
            finally:
                state.hung_up.set()

    with _serving(Handler) as port:
        state.address = f"127.0.0.1:{port}"
        yield state
