"""Decides which notices are news, and gathers them into notifications."""

import hashlib
from collections.abc import Iterable, Sequence
from datetime import datetime

from gitsync.model.notice import Event, Notice, Notification, Outbox
from gitsync.runtime.secrets import redact

MOST_PENDING, MOST_LINES, _MOST_COMMANDS = 30, 10, 3
_LINE_LENGTH = 500
_MOST_UNREPORTED = 4000


def queued(outbox: Outbox, notices: Iterable[Notice], now: datetime) -> Outbox:
    """`outbox` with those of `notices` that it has not seen. `notices` is all that is true now.

    A key that is no longer reported is forgotten, so a condition that comes back is told again. A pass
    that reports `failed` forgets nothing, as it may not have got as far as the pools.
    """
    current = {_digest(notice.event, notice.key): notice for notice in notices}
    known = set(outbox.seen)
    groups: dict[tuple[Event, str | None], list[Notice]] = {}
    for key, notice in current.items():
        if key not in known:
            groups.setdefault((notice.event, notice.revision), []).append(notice)
    failed = any(notice.event is Event.FAILED for notice in current.values())
    kept = set([key for key in outbox.seen if key not in current][-_MOST_UNREPORTED:] if failed else ())
    seen = (
        *(key for key in outbox.seen if key in current or key in kept),
        *(key for key in current if key not in known),
    )
    pending = (*outbox.pending, *(_gathered(group, now) for group in groups.values()))
    return Outbox(pending[-MOST_PENDING:], seen, outbox.dropped + max(0, len(pending) - MOST_PENDING))


def _gathered(notices: Sequence[Notice], now: datetime) -> Notification:
    first, shown = notices[0], notices[:MOST_LINES]
    # Half a command could do something else than the whole, so a long one is left out.
    commands = dict.fromkeys(redact(n.command) for n in shown if 0 < len(n.command) <= _LINE_LENGTH)
    return Notification(
        _digest(first.event, first.key, now.isoformat()),
        first.event,
        first.revision,
        now,
        tuple(_line(notice.text) for notice in shown),
        len(notices) - len(shown),
        tuple(commands)[:_MOST_COMMANDS],
    )


def _line(text: str) -> str:
    line = " ".join(redact(text).split())
    return line if len(line) <= _LINE_LENGTH else line[: _LINE_LENGTH - 3] + "..."


def _digest(*parts: str) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:12]
