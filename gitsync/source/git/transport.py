"""Turns settings into what git needs to reach the remote."""

import base64
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from gitsync.model.errors import InputError
from gitsync.runtime.deadline import Deadline
from gitsync.runtime.flagged import read_file
from gitsync.runtime.process import ProcessResult, scratch
from gitsync.runtime.secrets import keep_secret
from gitsync.source.git.command import Git
from gitsync.source.git.failures import LOGIN_REFUSED
from gitsync.source.git.openssh import ssh_command
from gitsync.source.git.settings import GitSettings

_SCHEMES = ("file", "git", "http", "https", "ssh")
_CONFIG = {
    "fetch.unpackLimit": "1",  # one pack is much faster to write than a file for each object
    "fetch.writeCommitGraph": "false",
    "gc.auto": "0",
    "maintenance.auto": "false",
}
# On one machine, searching for deltas and compressing cost more than they save. upload-pack is made to be
# run on other users' repositories, so it need not ask who owns this one.
_LOCAL_UPLOAD = "git -c safe.directory='*' -c pack.window=0 -c pack.compression=1 upload-pack"


@dataclass(frozen=True)
class Transport:
    """Runs the git commands that talk to one remote."""

    url: str
    deadline: Deadline
    options: tuple[str, ...]
    config: dict[str, str] = field(repr=False)
    env: dict[str, str] = field(repr=False)
    # The Authorization headers to try in turn. Those that the server refuses are dropped.
    logins: list[str] = field(default_factory=list, repr=False)

    def run(self, git_dir: Path, command: list[str], refs: list[str]) -> ProcessResult:
        while True:
            header = {f"http.{self.url}.extraHeader": f"Authorization: {each}" for each in self.logins[:1]}
            git = Git(git_dir, self.deadline, self.config | header, self.env)
            result = git.run(f"fetching {self.url}", *command, *self.options, "--", self.url, *refs)
            if not (result.code and self.logins[1:] and re.search(LOGIN_REFUSED, result.errors)):
                return result
            del self.logins[0]


@contextmanager
def connect(settings: GitSettings, deadline: Deadline) -> Iterator[Transport]:
    url, scheme = settings.public_url, settings.scheme
    _check_url(settings)
    config, env = dict(_CONFIG), {"GIT_ALLOW_PROTOCOL": ":".join(_SCHEMES)}
    options: tuple[str, ...] = ()
    logins: list[str] = []
    if scheme == "file":
        url = url if "://" in url else os.path.abspath(os.path.expanduser(url))
        options = (f"--upload-pack={_LOCAL_UPLOAD}",)
    if scheme == "https" and settings.ca_file:
        read_file(settings.ca_file, "--ca-file")
        env["GIT_SSL_CAINFO"] = str(settings.ca_file.absolute())
        config[f"http.{url}.sslVerify"] = "true"
    if scheme in ("http", "https") and settings.login:
        basic = keep_secret(base64.b64encode(":".join(settings.login).encode()).decode())
        logins = [*([f"Bearer {settings.bearer}"] if settings.bearer else []), f"Basic {basic}"]
        # After a redirect, git would send the header to the new host.
        config[f"http.{url}.followRedirects"] = "false"
        config["credential.helper"] = ""
    with ExitStack() as stack:
        if scheme == "ssh":
            private = stack.enter_context(scratch())
            env |= {"GIT_SSH_COMMAND": ssh_command(settings, private), "GIT_SSH_VARIANT": "ssh"}
        yield Transport(url, deadline, options, config, env, logins)


def _check_url(settings: GitSettings) -> None:
    url = settings.public_url
    if settings.scheme not in _SCHEMES or not url.isprintable() or re.match(r"$|-|[\w+.-]+::", url):
        raise InputError(
            "the repository's URL is not one that gitsync fetches",
            "give a path, or a file, https, http, ssh or git URL",
            rule="bad-url",
        )
    if settings.scheme.startswith("http") and "?" in settings.url.rpartition("@")[2]:
        raise InputError(f"the URL of {url} has a query", "give a token with --token-file", rule="bad-url")
