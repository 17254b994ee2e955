"""What people are told about, and what is kept until they have been. Field names are the stored format."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum


class Event(StrEnum):
    FAILED = "failed"
    NEEDS_APPROVAL = "needs-approval"
    DEGRADED = "degraded"
    SURPRISE = "surprise"
    REVERTED = "reverted"
    FINISHED = "finished"


@dataclass(frozen=True)
class Notice:
    """Something that a pass found to be true, and that people should hear of once."""

    event: Event
    key: str  # names the occurrence, and is the same on every pass
    revision: str | None
    text: str  # what happened and where; it may quote the repository and the cluster
    command: str = ""  # what to run next


@dataclass(frozen=True)
class Notification:
    """One message: the new notices of a pass that share an event and a revision."""

    id: str
    event: Event
    revision: str | None
    time: datetime
    lines: tuple[str, ...]  # the first few notices; `more` counts the rest
    more: int = 0
    commands: tuple[str, ...] = ()
    delivered: tuple[str, ...] = ()  # digests of the destinations that have it


@dataclass(frozen=True)
class Outbox:
    """The notifications that some destination still lacks, and the notices that need no other."""

    pending: tuple[Notification, ...] = ()  # oldest first
    seen: tuple[str, ...] = ()  # digests of keys
    dropped: int = 0  # notifications that newer ones pushed out, until a warning has said so
