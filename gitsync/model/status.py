"""What `status` and `history` show of one cluster."""

from dataclasses import dataclass, field
from datetime import datetime

from gitsync.model.control import Control
from gitsync.model.findings import Finding
from gitsync.model.plan import Progress
from gitsync.model.record import Record
from gitsync.model.tracking import Receipt


@dataclass(frozen=True)
class Status:
    """`record` is None where gitsync has never synced, or where `problem` says why it cannot be read."""

    cluster: str
    time: datetime
    record: Record | None = None
    control: Control = field(default_factory=Control)
    progress: tuple[Progress, ...] = ()
    checked: datetime | None = None  # when a pass last held the Lease
    holder: str | None = None  # who holds it now
    problem: Finding | None = None
    receipts: tuple[Receipt, ...] = ()  # also of the rollouts under way, newest first
