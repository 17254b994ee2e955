"""The stage for a demo: a scratch repository, real commands, and nothing of the user's own."""

import contextlib
import io
import logging
import os
import re
import shlex
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import gitsync
from gitsync.cli import console
from gitsync.model.errors import GitsyncError, Stopped
from gitsync.report.parts.layout import Line, Tone, page, wrap
from gitsync.sandbox.admin import Admin
from gitsync.sandbox.server import Server
from gitsync.source.git.command import no_git

_USERS_OWN = re.compile(r"GITSYNC_.*|GIT_(?!EXEC_PATH|PYTHON_).*|KUBE.*|XDG_.*|.*_(?i:proxy)")
_COLOUR = re.compile(r"\x1b\[\d+m")


class _Capture(io.StringIO):
    """Keeps what a command prints, in the width and colours that it would have had."""

    def __init__(self) -> None:
        super().__init__()
        self._terminal = sys.stdout.isatty()

    def isatty(self) -> bool:
        return self._terminal


@dataclass(frozen=True)
class Tour:
    """The steps that a demo is made of. They work in the current folder: see `touring_on`."""

    admin: Admin
    stop: threading.Event

    def say(self, text: str) -> None:
        lines = wrap("# ", text, console.width(), Tone.BOLD)
        self._show([Line(""), *(Line(f"#{line.text[1:]}", line.tone) for line in lines)])

    def quote(self, text: str) -> None:
        # A notification has invisible spaces, which keep a chat program from making links.
        parts = text.replace("\u200b", "").splitlines()
        self._show([line for part in parts for line in wrap("    ", part, console.width())])

    def expect(self, holds: bool, fault: str) -> None:
        if not holds:
            raise _astray(fault)

    def begin(self, files: Mapping[str, str]) -> None:
        self._git("init", "--initial-branch=main")
        self.add(files)
        self._git("commit", "--message", "Tune the pools")

    def add(self, files: Mapping[str, str]) -> None:
        for name, text in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text, "utf-8")
        self._git("add", ".")

    def edit(self, name: str, old: str, new: str) -> None:
        """Replace whole lines, given without their indentation, and show those that differ."""
        text = Path(name).read_text("utf-8")
        if not (found := re.search(rf"^( *){re.escape(old)}$", text, re.MULTILINE)):
            raise _astray(f"{name} has no line {old!r}")
        lines = new.splitlines()
        Path(name).write_text(text.replace(found[0], "\n".join(found[1] + line for line in lines)), "utf-8")
        removed = [] if old in lines else [Line(f"    - {old}", Tone.RED)]
        added = [Line(f"    + {line}", Tone.GREEN) for line in lines if line != old]
        self._show([Line(f"  {name}"), *removed, *added])

    def git(self, command: str) -> None:
        self._show([Line(f"$ git {command}", Tone.BOLD)])
        self._git(*shlex.split(command))

    def gitsync(self, command: str, *phrases: str, code: int = console.FINE, shown: bool = True) -> None:
        """Run a command, which must exit with `code` and print each of the phrases."""
        self._show([Line(f"$ gitsync {command}", Tone.BOLD)] if shown else [])
        output = _Capture()
        # Off the main thread, the command leaves signals to the demo.
        with contextlib.redirect_stdout(output), ThreadPoolExecutor(1) as thread:
            ended = thread.submit(gitsync.main, shlex.split(command)).result()
        said = " ".join(_COLOUR.sub("", output.getvalue()).split())
        faults = [f"exited with {ended}, not {code}"] if ended != code else []
        faults += [f"did not print {phrase!r}" for phrase in phrases if phrase not in said]
        if shown or faults:
            console.show(output.getvalue())
        if faults:
            raise _astray(f"`gitsync {command}` {faults[0]}")

    def _show(self, lines: list[Line]) -> None:
        if self.stop.is_set():
            raise Stopped("interrupted")
        console.show(page([lines], console.colour()))

    def _git(self, *arguments: str) -> None:
        # Maintenance would outlive the commit, and Ctrl-C is for the demo to act on.
        command = ["git", "-c", "maintenance.auto=false", "-c", "gc.auto=0", *arguments]
        try:
            subprocess.run(command, capture_output=True, text=True, check=True, start_new_session=True)
        except FileNotFoundError:
            raise no_git() from None
        except subprocess.CalledProcessError as error:
            raise _astray(f"`git {arguments[0]}` failed: {error.stderr.strip()}") from None


def _astray(cause: str) -> GitsyncError:
    return GitsyncError(f"the demo did not go as narrated: {cause}", rule="demo-failed")


@contextlib.contextmanager
def touring_on(server: Server, stop: threading.Event) -> Iterator[Tour]:
    """All files go in the server's folder, which is removed however this process ends."""
    home = server.directory / "demo"
    (home / "tuning").mkdir(parents=True)
    own = {
        "HOME": str(home),
        "KUBECONFIG": str(server.kubeconfig),
        "GIT_CONFIG_NOSYSTEM": "1",
        **{f"GIT_{role}_NAME": "oncall" for role in ("AUTHOR", "COMMITTER")},
        **{f"GIT_{role}_EMAIL": "oncall@example.com" for role in ("AUTHOR", "COMMITTER")},
    }
    environment, logger = dict(os.environ), logging.getLogger("gitsync")
    # Each command brings a log handler of its own.
    handlers, logger.handlers = logger.handlers, []
    try:
        for name in filter(_USERS_OWN.fullmatch, environment):
            del os.environ[name]
        os.environ.update(own)
        with contextlib.chdir(home / "tuning"):
            yield Tour(server.admin, stop)
    finally:
        logger.handlers = handlers
        os.environ.clear()
        os.environ.update(environment)
