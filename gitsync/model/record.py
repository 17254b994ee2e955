"""What gitsync keeps in a cluster between passes. The field names are the stored format."""

from dataclasses import dataclass, field
from datetime import datetime

from gitsync.model.control import ControlCommand
from gitsync.model.notice import Outbox
from gitsync.model.objects import Ref
from gitsync.model.plan import Result
from gitsync.model.tracking import Bystander, Receipt, TrackedRollout


@dataclass(frozen=True)
class Instance:
    """One installation of gitsync in a cluster."""

    name: str = "gitsync"
    namespace: str = "gitsync"

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}"


@dataclass(frozen=True, slots=True)
class Managed:
    """An object that gitsync manages. `uid` is "" until it is known to exist."""

    ref: Ref
    uid: str = ""
    content: str = ""  # names what Git last had in place
    fields: tuple[str, ...] = ()  # the spec fields of an object that is owned in part
    source: str = ""  # where it came from, if that is not the record's source
    left: str = ""  # names the live content as gitsync left it


@dataclass(frozen=True)
class Drift:
    """A field that someone else had changed, and that a pass put back."""

    object: str
    field: str
    manager: str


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
    approval: ControlCommand | None = None  # under which its changes were written
    drifts: tuple[Drift, ...] = ()


@dataclass(frozen=True)
class Repair:
    """One repair of drift. Several against one manager are a conflict."""

    ref: Ref
    manager: str
    time: datetime


@dataclass(frozen=True)
class Grant:
    """What is left of an approval: the changes that it named, less those that have been written."""

    approved: datetime
    changes: tuple[str, ...]
    pools: dict[str, int | None]
    # The changes that reach the same nodes, where there are several.
    together: tuple[tuple[str, ...], ...] = ()


@dataclass(frozen=True, slots=True)
class Intent:
    """A write that is about to be sent, with what shows afterwards whether it was."""

    ref: Ref
    identity: str  # what it takes out of the grant
    content: str
    generation: int = 0  # a higher one means that it was written


@dataclass(frozen=True)
class Writing:
    """What a pass notes before it writes. The next one settles it, should this one be killed."""

    intents: tuple[Intent, ...] = ()
    rollouts: tuple[TrackedRollout, ...] = ()
    # Each of these pools rolls for certain once these objects are written, even if the rest never is.
    certain: tuple[tuple[Ref, tuple[Ref, ...]], ...] = ()


@dataclass(frozen=True)
class Record:
    """All that one instance remembers in one cluster."""

    objects: tuple[Managed, ...] = ()
    source: str = ""
    last: Pass | None = None
    history: tuple[Pass, ...] = ()  # newest first
    watches: tuple[TrackedRollout, ...] = ()
    repairs: tuple[Repair, ...] = ()
    digests: tuple[str, ...] = ()  # what `approve` may name: the cluster's own, then the fleet's so far
    awaiting: str = ""  # why the plan needs an approval
    grant: Grant | None = None
    spent: datetime | None = None  # the approval that has been used up
    # For other shards, at `last.revision`: the first wave that holds back disruptive changes of later
    # waves, the first that holds back all of theirs, and whether a person has to act.
    unfinished: int | None = None
    blocking: int | None = None
    stuck: bool = False
    failed: tuple[tuple[int, str], ...] = ()  # each wave whose rollout has failed, with the commit to blame
    rolling: tuple[int, ...] = ()  # the waves that have a pool under way
    posted: str = ""  # the commit status last sent to the forge
    outbox: Outbox = field(default=Outbox())
    cluster: str = ""  # its name in gitsync.yaml
    writing: Writing | None = None
    bystanders: tuple[Bystander, ...] = ()
    receipts: tuple[Receipt, ...] = ()  # newest first
    # The last commit that finished, and by pool an earlier one where that one has not.
    finished: str = ""
    behind: dict[str, str] = field(default_factory=dict)
    # The lists that have had pools or nodes in them, and since when one of them is empty.
    populated: tuple[str, ...] = ()
    emptied: datetime | None = None
    in_the_way: dict[str, datetime] = field(default_factory=dict)  # others' rollouts that fill the budget
    unseen: tuple[str, ...] = ()  # the kinds of pool that could not be read since the record was lost

    @property
    def is_new(self) -> bool:
        """No pass has got through yet, or the record of those that did is lost."""
        return not (self.objects or self.cluster)

    @property
    def is_of_first_release(self) -> bool:
        """That release named no cluster."""
        return bool(self.objects) and not self.cluster
