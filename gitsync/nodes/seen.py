"""What a pool's status says about a rollout."""

from enum import Enum, auto
from typing import NamedTuple

from gitsync.model.objects import Object, dig

_LONGEST = 200


class State(Enum):
    NOT_BEGUN = auto()  # healthy, but only because the operator has yet to act
    ROLLING = auto()  # or unknown, which is not healthy
    DONE = auto()
    DEGRADED = auto()
    UNSEEN = auto()  # healthy, and nothing shows whether the change has arrived
    STANDING = auto()  # it will not move by itself, so waiting is of no use


class Seen(NamedTuple):
    state: State
    detail: str


def is_true(condition: Object | None) -> bool:
    return bool(dig(condition, "status") == "True")


def is_false(condition: Object | None) -> bool:
    return bool(dig(condition, "status") == "False")


def quoted(condition: Object) -> str:
    text = " ".join(str(condition.get("message") or condition.get("reason") or "").split())[:_LONGEST]
    return f"{condition.get('type')}={condition.get('status')}" + (f": {text}" if text else "")
