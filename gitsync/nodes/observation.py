"""What a pool's status says about a rollout."""

from enum import Enum, auto
from typing import NamedTuple

from gitsync.model.objects import Object, dig
from gitsync.runtime.secrets import redact

_LONGEST = 200


class Health(Enum):
    """How far a rollout has come, by the status alone. The clock is not its concern."""

    NOT_BEGUN = auto()  # healthy, but only because the operator has yet to act
    ROLLING = auto()
    DOUBTFUL = auto()  # it looks done, but that may be an earlier change's doing
    DONE = auto()
    DEGRADED = auto()
    UNKNOWN = auto()  # its status cannot be read
    UNSEEN = auto()  # healthy, and nothing shows whether the change has arrived
    NOT_WAITED_FOR = auto()  # it will not move by itself


class Observation(NamedTuple):
    """One look at a rollout. It is `verified` if the nodes' own status confirms it."""

    health: Health
    detail: str
    verified: bool = False
    updated: int | None = None  # nodes, while it rolls


def is_true(condition: Object | None) -> bool:
    return bool(dig(condition, "status") == "True")


def is_false(condition: Object | None) -> bool:
    return bool(dig(condition, "status") == "False")


def shortened(text: object) -> str:
    return redact(" ".join(str(text or "").split()))[:_LONGEST]


def quoted(condition: Object) -> str:
    text = shortened(condition.get("message") or condition.get("reason"))
    status = condition.get("status") or condition.get("reason")
    return f"{condition.get('type')}={status}" + (f": {text}" if text else "")
