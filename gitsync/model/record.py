"""What gitsync keeps in a cluster between passes. The field names are the stored format."""

from dataclasses import dataclass, field
from datetime import datetime

from gitsync.model.notice import Outbox
from gitsync.model.objects import Ref
from gitsync.model.plan import Effect, Result


@dataclass(frozen=True)
class Instance:
    """One installation of gitsync in a cluster."""

    name: str = "gitsync"
    namespace: str = "gitsync"

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}"


@dataclass(frozen=True, slots=True)
class Managed:
    """`uid` is "" until the object is known to exist. `content` names what Git last had in place."""

    ref: Ref
    uid: str = ""
    content: str = ""
    fields: tuple[str, ...] = ()  # the spec fields of an object that is owned in part


@dataclass(frozen=True)
class Pass:
    """One entry of the history. `changes` is cut short; `more` counts the rest."""

    time: datetime
    result: Result
    revision: str | None = None
    author: str = ""
    subject: str = ""
    message: str = ""
    changes: tuple[str, ...] = ()
    more: int = 0
    reverted: bool = False  # some pool is held at an earlier commit than `revision`


@dataclass(frozen=True)
class TrackedRollout:
    """A rollout that a write should have caused. `baseline` is what the pool's status said before it."""

    pool: Ref
    wave: str
    effect: Effect
    certain: bool
    count: int | None
    nodes: tuple[str, ...]
    causes: tuple[str, ...]  # the kinds that were written
    baseline: dict[str, str]
    written: datetime
    objects: tuple[Ref, ...] = ()  # what was written, and so where a fix may come
    # Seconds, from gitsync.yaml. They are kept here so that `status` needs no repository.
    start_timeout: float = 0
    timeout: float = 0
    soak: float = 0
    begun: bool = False
    finished: datetime | None = None
    verdict: str = ""  # set once the soak is over: what decided


@dataclass(frozen=True)
class Repair:
    ref: Ref
    manager: str
    time: datetime


@dataclass(frozen=True)
class Grant:
    """An approval, bound to the changes and node counts of the plan that it named."""

    approved: datetime
    changes: tuple[str, ...]
    pools: dict[str, int | None]


@dataclass(frozen=True)
class Record:
    objects: tuple[Managed, ...] = ()
    source: str = ""
    last: Pass | None = None
    history: tuple[Pass, ...] = ()  # newest first
    watches: tuple[TrackedRollout, ...] = ()
    repairs: tuple[Repair, ...] = ()
    digests: tuple[str, ...] = ()  # what `approve` may name
    awaiting: str = ""  # why the plan needs an approval
    grant: Grant | None = None
    spent: datetime | None = None  # the approval that has been used up
    # For other shards, at `last.revision`: the first wave that holds back disruptive changes of later
    # waves, the first that holds back all of theirs, and whether a person has to act.
    unfinished: int | None = None
    blocking: int | None = None
    stuck: bool = False
    posted: str = ""  # the commit status last sent to the forge
    outbox: Outbox = field(default=Outbox())


@dataclass(frozen=True)
class ControlCommand:
    """Something a person decided."""

    by: str
    time: datetime
    reason: str = ""


@dataclass(frozen=True)
class Approval:
    digest: str
    order: ControlCommand
    open_window: bool = False


@dataclass(frozen=True)
class Control:
    """People's orders. They are stored apart from the record, so that giving one needs no Lease."""

    suspended: ControlCommand | None = None
    resumed: ControlCommand | None = None
    approval: Approval | None = None
    dismissed: dict[str, ControlCommand] = field(
        default_factory=dict
    )  # by pool: rollouts no longer waited for
