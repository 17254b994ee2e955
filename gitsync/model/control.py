"""What people have ordered, and the rollbacks in force. The field names are the stored format.

This is kept apart from the record, so that giving an order needs no Lease, and a lost record lifts none.
"""

from dataclasses import dataclass, field
from datetime import datetime

from gitsync.model.objects import Ref


@dataclass(frozen=True)
class ControlCommand:
    """Who gave an order, when and why."""

    by: str
    time: datetime
    reason: str = ""

    @property
    def told(self) -> str:
        """As in "by oncall: disk repair"."""
        return f"by {self.by}: {self.reason}" if self.reason else f"by {self.by}"


@dataclass(frozen=True)
class Approval:
    """A person's word for the plan with this digest."""

    digest: str
    order: ControlCommand
    open_window: bool = False
    now: bool = False  # it also skips waves and soaks
    pool: str = ""  # it covers only the changes that reach this pool
    revision: str = ""  # the commit whose plan was waiting; "" for an approval given ahead
    taken: bool = False  # a pass has acted on it, so only the record can say that some of it is left
    first_release: bool = False  # it was waiting for its plan when the record was upgraded


@dataclass(frozen=True)
class Rollback:
    """Objects that are held at an earlier commit, until Git changes one of them."""

    to: str
    pools: tuple[Ref, ...]
    objects: tuple[Ref, ...]
    content: str  # names what Git asked of these objects when the rollback began
    order: ControlCommand
    wave: str = ""
    automatic: bool = False
    blamed: str = ""  # for an automatic one, the commit that failed


@dataclass(frozen=True)
class Control:
    """All the orders that stand in one cluster. Pools go by their short names."""

    suspended: ControlCommand | None = None
    resumed: ControlCommand | None = None
    approval: Approval | None = None
    dismissed: dict[str, ControlCommand] = field(default_factory=dict)  # rollouts no longer waited for
    suspended_pools: dict[str, ControlCommand] = field(default_factory=dict)
    skipped_clusters: dict[str, ControlCommand] = field(default_factory=dict)
    rollbacks: tuple[Rollback, ...] = ()
