"""Whether a pool is paused, and whether gitsync paused it.

gitsync says so in an annotation, in the same request as the pause. So the pool itself tells, whatever
becomes of the record.
"""

import json
from datetime import datetime

from gitsync.model.desired import PAUSED
from gitsync.model.objects import Object, Ref, annotations, dig, managers
from gitsync.nodes.hosted import pool as hosted

# Not the manager of the fields in Git, or a pause would look like a field that has left Git.
PAUSE_MANAGER = "gitsync-pause"


def is_paused(ref: Ref, pool: Object | None, now: datetime) -> bool:
    return bool(hosted.paused(pool, now) if ref.kind == "NodePool" else dig(pool, "spec", "paused"))


def pause_note(pool: Object | None) -> Object:
    """What the annotation says: `by` which instance, `since` when, `until` when, `commit` and `reason`."""
    try:
        note = json.loads(annotations(pool).get(PAUSED, "{}"))
    except ValueError:
        return {}
    return note if isinstance(note, dict) else {}


def paused_by(ref: Ref, pool: Object | None, now: datetime) -> str:
    """The instance of gitsync that holds a pool paused. Whoever has set the field since has taken over."""
    note = pause_note(pool)
    if not note or not is_paused(ref, pool, now):
        return ""
    if ref.kind == "NodePool":
        taken_over = dig(pool, "spec", "pausedUntil") != note.get("until")
    else:
        taken_over = any(name != PAUSE_MANAGER and "spec/paused" in owned for name, owned in managers(pool))
    return "" if taken_over else str(note.get("by") or "")
