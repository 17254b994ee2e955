"""Notices another controller writing a field back. Each flip could reboot a pool, so gitsync gives way."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from gitsync.diff.edit import Edit
from gitsync.model.live import LiveState
from gitsync.model.record import Repair

_REPAIRS, _WITHIN = 2, timedelta(hours=6)


def _rival(edit: Edit) -> str:
    if edit.live is None:
        return "something that deletes it"
    return next((field.manager for field in edit.change.fields if field.manager), "an unknown writer")


def _counted(live: LiveState) -> list[Repair]:
    """`resume` wipes the slate."""
    resumed = live.control.resumed
    repairs = live.record.repairs if live.record else ()
    return [repair for repair in repairs if resumed is None or repair.time > resumed.time]


def conflict(edit: Edit, live: LiveState) -> str | None:
    if not edit.change.drift:
        return None
    rival = _rival(edit)
    repairs = [repair for repair in _counted(live) if (repair.ref, repair.manager) == (edit.ref, rival)]
    if len(repairs) < _REPAIRS:
        return None
    return f"{rival} keeps undoing gitsync's writes to {edit.ref}"


def repairs_after(
    live: LiveState, pending: Iterable[Edit], written: Iterable[Edit], now: datetime
) -> tuple[Repair, ...]:
    """Repairs are forgotten with time, or when Git changes the object, but not while their conflict lasts."""
    contested = {edit.ref for edit in pending if conflict(edit, live)}
    done = list(written)
    changed = {edit.ref for edit in done if not edit.change.drift}
    kept = (
        r for r in _counted(live) if r.ref not in changed and (r.ref in contested or now - r.time < _WITHIN)
    )
    return (*kept, *(Repair(edit.ref, _rival(edit), now) for edit in done if edit.change.drift))
