"""Runs a child process under a deadline, and leaves nothing of it behind."""

import os
import selectors
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from gitsync.model.errors import SourceError
from gitsync.runtime.deadline import Deadline

# How long a silent child may keep the stop event unnoticed. Output and exit are seen at once.
_GLANCE = 0.1
_CHUNK = 1 << 16
_MOST_OUTPUT = 256 << 20


class ProcessResult(NamedTuple):
    code: int
    output: bytes
    errors: str


def run(
    argv: Sequence[str | Path],
    deadline: Deadline,
    what: str,
    *,
    env: Mapping[str, str],
    stdin: bytes = b"",
    cwd: Path | None = None,
    limit: int = _MOST_OUTPUT,
) -> ProcessResult:
    """`env` is the child's whole environment. `what` completes "while ..."."""
    deadline.check(what)
    pipe = subprocess.PIPE
    try:
        child = subprocess.Popen(
            argv, stdin=pipe, stdout=pipe, stderr=pipe, env=env, cwd=cwd, start_new_session=True
        )
    except OSError as error:
        raise SourceError(
            f"cannot run {argv[0]} while {what}: {error.strerror}",
            "install it on PATH",
            rule="missing-program",
        ) from None
    return finish(child, deadline, what, stdin, limit)


def finish(
    child: "subprocess.Popen[bytes]", deadline: Deadline, what: str, stdin: bytes, limit: int = _MOST_OUTPUT
) -> ProcessResult:
    """See a child to its end. It must have three pipes and a session of its own."""
    with child:
        try:
            output, errors = _exchange(child, deadline, what, memoryview(stdin), limit)
            while child.poll() is None:
                deadline.check(what)
                with suppress(subprocess.TimeoutExpired):
                    child.wait(_GLANCE)
        except BaseException:
            _kill_group(child)
            raise
    return ProcessResult(child.returncode, bytes(output), errors.decode(errors="replace"))


def _exchange(
    child: "subprocess.Popen[bytes]", deadline: Deadline, what: str, unsent: memoryview, limit: int
) -> tuple[bytearray, bytearray]:
    assert child.stdin and child.stdout and child.stderr
    output, errors = bytearray(), bytearray()
    os.set_blocking(child.stdin.fileno(), False)
    with selectors.PollSelector() as selector:
        selector.register(child.stdin, selectors.EVENT_WRITE)
        selector.register(child.stdout, selectors.EVENT_READ, output)
        selector.register(child.stderr, selectors.EVENT_READ, errors)
        while selector.get_map():
            deadline.check(what)
            ended = child.poll() is not None
            ready = selector.select(min(_GLANCE, deadline.remaining()))
            if ended and not ready:  # something it started holds the pipes open
                _kill_group(child)
                break
            for key, _ in ready:
                if key.data is None:
                    unsent = _send(key.fd, unsent)
                    if not unsent:
                        selector.unregister(child.stdin)
                        child.stdin.close()
                elif chunk := os.read(key.fd, _CHUNK):
                    key.data.extend(chunk)
                else:
                    selector.unregister(key.fileobj)
            del errors[:-_CHUNK]
            if len(output) > limit:
                raise SourceError(
                    f"more than {limit >> 20} MiB of output came while {what}",
                    "split the repository",
                    rule="output-too-large",
                )
    return output, errors


def _send(descriptor: int, unsent: memoryview) -> memoryview:
    try:
        return unsent[os.write(descriptor, unsent[:_CHUNK]) :]
    except BlockingIOError:
        return unsent
    except BrokenPipeError:
        return unsent[:0]


def _kill_group(child: "subprocess.Popen[bytes]") -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid, signal.SIGKILL)
    child.wait()
    # As process 1 of a container, gitsync inherits the grandchildren and has to reap them.
    with suppress(ChildProcessError):
        while True:
            os.waitpid(-child.pid, 0)


@contextmanager
def scratch() -> Iterator[Path]:
    """A private folder for files that a child process needs."""
    try:
        with tempfile.TemporaryDirectory(prefix="gitsync-", ignore_cleanup_errors=True) as folder:
            yield Path(folder).resolve()
    except OSError as error:
        raise SourceError(
            f"cannot write temporary files: {error.strerror}",
            "mount a writable /tmp, or set TMPDIR",
            rule="no-temporary-folder",
        ) from None
