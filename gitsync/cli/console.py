"""Results go to stdout, and logs to stderr. Nothing gets to either without losing its secrets."""

import json
import logging
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from importlib import import_module

from gitsync.model.plan import Report
from gitsync.model.words import printable
from gitsync.runtime.secrets import redact, redacted, without_known

FINE, CHANGES, ERROR, NOT_DONE = 0, 1, 2, 3


def show(text: str) -> None:
    """Renderers redact each value. In JSON, replacing text once more could hit a number or a key."""
    encoding = sys.stdout.encoding or "utf-8"
    text = text if text.startswith("{") else without_known(text)
    sys.stdout.write(text.encode(encoding, "backslashreplace").decode(encoding))
    sys.stdout.flush()


def width() -> int:
    return min(max(shutil.get_terminal_size().columns, 60), 140) if sys.stdout.isatty() else 80


def height() -> int:
    return shutil.get_terminal_size().lines


def is_terminal() -> bool:
    return sys.stdout.isatty() and os.environ.get("TERM") != "dumb"


def colour() -> bool:
    return is_terminal() and not os.environ.get("NO_COLOR")


def show_report(report: Report, output: str) -> None:
    """Imports only the renderer that it needs, which keeps the start short."""
    renderer = import_module(f"gitsync.report.{'json_report' if output == 'json' else output}")
    terminal = {"width": width(), "colour": colour()} if output == "text" else {}
    show(renderer.render(report, **terminal))


class _Format(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        message, level = redact(record.getMessage()), record.levelname.lower()
        trace = redact(self.formatException(record.exc_info)) if record.exc_info else ""
        if self._as_json:
            time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
            fields = {
                "time": time,
                "level": level,
                "message": message,
                **redacted(getattr(record, "fields", {})),
            }
            return json.dumps(fields | ({"trace": trace} if trace else {}))
        lead = f"{level}: " if record.levelno > logging.INFO else ""
        return lead + printable(message) + (f"\n{trace}" if trace else "")


@contextmanager
def logging_to_stderr(*, as_json: bool, verbose: bool) -> Iterator[None]:
    """Libraries' logs are dropped: they may quote requests. The caller's logging is left as it was."""
    handler, silence = logging.StreamHandler(sys.stderr), logging.NullHandler()
    handler.setFormatter(_Format(as_json))
    own = logging.getLogger("gitsync")
    level, propagate = own.level, own.propagate
    own.setLevel(logging.DEBUG if verbose else logging.INFO)
    own.propagate = False
    own.addHandler(handler)
    logging.root.addHandler(silence)
    try:
        yield
    finally:
        logging.root.removeHandler(silence)
        own.removeHandler(handler)
        own.setLevel(level)
        own.propagate = propagate
