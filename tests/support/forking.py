"""Real gitsync processes that start at once, because they are forked from one that has done the imports."""

import contextlib
import gc
import importlib
import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

from tests.support.project import Result
from tests.support.waiting import until

_SLOW_IMPORTS = (
    "deepdiff",
    "git",
    "gitsync.cli.main",
    "gitsync.cli.commands.sync",
    "gitsync.report.json_report",
    "gitsync.source.git.remote",
    "kubernetes.client",
    "kubernetes.config",
)


class Forker:
    """One child at a time. It is not reaped before the next starts, so a signal never hits a stranger."""

    def __enter__(self):
        self._folder = tempfile.TemporaryDirectory()
        self._parent = subprocess.Popen(
            [sys.executable, "-m", __name__],
            cwd=Path(__file__).parents[2],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self._starting, self._running = threading.Lock(), False
        return self

    def __exit__(self, *_):
        self.end()
        self._parent.communicate()
        self._folder.cleanup()

    def sync(self, project, *flags):
        """Starts a pass over the project's last commit."""
        self.end()
        order = {
            "argv": ["sync", "--repo", str(project.root), "-o", "json", *map(str, flags)],
            "env": {**os.environ, **project.env},
            "folder": self._folder.name,
        }
        with self._starting:
            print(json.dumps(order), file=self._parent.stdin, flush=True)
            self._pid, self._running = int(self._parent.stdout.readline()), True

    def send(self, number):
        """From any thread."""
        with self._starting:
            os.kill(self._pid, number)

    def kill(self):
        self.send(signal.SIGKILL)

    def freeze(self):
        """SIGSTOP. Returns when every thread has stopped."""
        self.send(signal.SIGSTOP)
        tasks = Path(f"/proc/{self._pid}/task")
        until(lambda: all(_stat(task)[:1] in ([], ["T"], ["Z"]) for task in tasks.iterdir()), "the stop")

    def ended(self):
        return _stat(Path(f"/proc/{self._pid}"))[0] == "Z"

    def wait(self):
        """The code is minus the signal, if one ended it."""
        code, self._running = int(self._parent.stdout.readline()), False
        result = Result(code, *(Path(self._folder.name, name).read_text() for name in ("1", "2")))
        assert "Traceback" not in result.out + result.err, result
        return result

    def end(self):
        if self._running:
            self.kill()
            self.wait()


def _stat(folder):
    """A process's state, its parent, and so on. Nothing if it has gone."""
    with contextlib.suppress(OSError):
        return (folder / "stat").read_text().rpartition(")")[2].split()
    return []


def descendants():
    """The ids of this process's children, their children, and so on."""
    parents = {int(p.name): int(stat[1]) for p in Path("/proc").glob("[0-9]*") if (stat := _stat(p))}
    found = {os.getpid()}
    while more := {pid for pid, parent in parents.items() if parent in found} - found:
        found |= more
    return found - {os.getpid()}


def _become(order):
    import gitsync

    for descriptor in (1, 2):
        with Path(order["folder"], str(descriptor)).open("w") as file:
            os.dup2(file.fileno(), descriptor)
    os.environ.clear()
    os.environ.update(order["env"])
    os._exit(gitsync.main(order["argv"]))


def _serve():
    from gitsync.cluster import codec
    from gitsync.model.record import Record

    for name in _SLOW_IMPORTS:
        importlib.import_module(name)
    codec.to_json(Record())
    # Otherwise each child's first collection copies all of these pages.
    gc.freeze()
    child = None
    for line in sys.stdin:
        if child:
            os.waitpid(child, 0)
        if not (child := os.fork()):
            _become(json.loads(line))
        print(child, flush=True)
        end = os.waitid(os.P_PID, child, os.WEXITED | os.WNOWAIT)
        print(end.si_status if end.si_code == os.CLD_EXITED else -end.si_status, flush=True)


if __name__ == "__main__":
    _serve()
