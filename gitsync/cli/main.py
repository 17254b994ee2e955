"""Runs one command, and turns whatever happens into output and an exit code."""

import _thread
import importlib
import logging
import os
import signal
import sys
import threading
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import pairwise

from gitsync.cli import console
from gitsync.cli.arguments import parse
from gitsync.cli.table import Command
from gitsync.model.errors import GitsyncError, Stopped
from gitsync.model.plan import Report, Result

log = logging.getLogger(__name__)
_REPORTING = ("validate", "diff", "review", "sync")


@contextmanager
def _signals(stop: threading.Event, *, wind_down: bool) -> Iterator[None]:
    """The first signal asks a command that can wind down to do so. Any other interrupts it."""

    def handle(*_: object) -> None:
        interrupt = stop.is_set() or not wind_down
        # In a thread of its own, as the interrupted code may hold the event's lock.
        _thread.start_new_thread(stop.set, ())
        if interrupt:
            raise KeyboardInterrupt

    in_main = threading.current_thread() is threading.main_thread()
    previous = {
        number: signal.signal(number, handle) for number in (signal.SIGTERM, signal.SIGINT) if in_main
    }
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def _failed(name: str, output: str, error: GitsyncError) -> int:
    """Whoever parses the output gets the same shape when all goes wrong."""
    if name in _REPORTING and output != "text":
        result = Result.FAILED if name == "sync" else None
        console.show_report(Report(name, findings=(error.finding(),), result=result), output)
    log.error("%s", error)
    return console.ERROR


def _dispatch(command: Command, settings: Namespace) -> int:
    from gitsync.cli.wiring import write_termination_log

    module, _, function = command.handler.partition(".")
    settings.stop = threading.Event()
    try:
        with _signals(settings.stop, wind_down=command.stoppable):
            code: int = getattr(importlib.import_module(f"gitsync.cli.commands.{module}"), function)(settings)
            return code
    except GitsyncError as error:
        failure = error
    except KeyboardInterrupt:
        failure = Stopped("interrupted")
    except BrokenPipeError:
        raise
    except Exception as error:
        log.debug("where it happened", exc_info=True)
        fix = "this is a bug in gitsync; --verbose shows where"
        failure = GitsyncError(f"{type(error).__name__}: {error}", fix, rule="crash")
    write_termination_log(settings, str(failure))
    return _failed(command.name, getattr(settings, "output", "text"), failure)


def run(argv: Sequence[str] | None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    try:
        try:
            command, settings = parse(words, os.environ)
        except SystemExit:
            return console.FINE
        except GitsyncError as error:
            wanted = {("-o", "json"), ("--output", "json")} & set(pairwise(words))
            with console.logging_to_stderr(as_json=False, verbose=False):
                return _failed(words[0], "json" if wanted else "text", error)
        with console.logging_to_stderr(as_json=settings.log_format == "json", verbose=settings.verbose):
            return _dispatch(command, settings)
    except BrokenPipeError:
        # The reader has gone, as after `| head`. Python would complain when it flushes at exit.
        with suppress(OSError, ValueError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return console.ERROR
