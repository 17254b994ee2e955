"""What would change, which nodes it would hit, and when it may go."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any

from gitsync.model.control import Rollback
from gitsync.model.estimate import Estimate
from gitsync.model.findings import Finding, errors
from gitsync.model.objects import Ref
from gitsync.model.unassessed import Unassessed


class Action(StrEnum):
    ADDED = "added"
    MODIFIED = "modified"
    REMOVED = "removed"
    RELEASED = "released"


class Effect(StrEnum):
    """From the mildest to the worst."""

    DEFERRED = "deferred"
    RETUNE = "retune"
    REBOOT = "reboot"
    REPLACE = "replace"

    @property
    def rank(self) -> int:
        return list(Effect).index(self)

    @property
    def disruptive(self) -> bool:
        return self in (Effect.REBOOT, Effect.REPLACE)


class Result(StrEnum):
    """How a pass ended. A fleet's result is the last of these that any of its clusters had."""

    SYNCED = "synced"
    WAITING = "waiting"
    BUSY = "busy"
    SUSPENDED = "suspended"
    HELD = "held"
    FAILED = "failed"

    @staticmethod
    def worst(results: Iterable["Result"]) -> "Result":
        return max(results, key=list(Result).index, default=Result.SYNCED)


@dataclass(frozen=True, slots=True)
class FieldChange:
    """One difference. People read `heading` ("Tuned web, profile web") and `label` ("[sysctl] vm.x").

    `old` and `new` are JSON values, with credentials masked. A renderer shows multi-line text as a line diff.
    `detail`, where set, says it better than the values do, as in "+hugepages=50 -quiet".
    """

    op: Action
    path: tuple[str, ...]
    old: Any = None
    new: Any = None
    heading: str = ""
    label: str = ""
    detail: str = ""
    manager: str | None = None  # who else wrote the old value


@dataclass(frozen=True, slots=True)
class Change:
    """What happens to one object.

    `cosmetic`: the text differs and the meaning does not. `drift`: Git stood still, the cluster moved.
    """

    action: Action
    ref: Ref
    file: str | None = None
    line: int | None = None
    fields: tuple[FieldChange, ...] = ()
    cosmetic: bool = False
    drift: bool = False
    adopted_from: str | None = None  # "" where nobody had set what gitsync takes over
    renamed_from: str | None = None
    released: tuple[str, ...] = ()  # spec fields that gitsync stops managing
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Impact:
    """One effect on some nodes of a pool.

    `pool` is a NodePool or a MachineConfigPool. `count` is None where not even that is known.
    """

    pool: Ref
    effect: Effect
    reason: str
    count: int | None = None
    nodes: tuple[str, ...] = ()
    certain: bool = True
    notes: tuple[str, ...] = ()  # the pace, and whether the pool is paused or autoscaled
    causes: tuple[Ref, ...] = ()  # the edited objects that have a hand in it
    rounds: int = 1  # how many times each of these nodes may be disrupted
    rounds_reason: str = ""
    pausing_helps: bool = False  # rollout.oneReboot is off, and would save a round


@dataclass(frozen=True, slots=True)
class Wait:
    """Why changes stay back: WAITING if time will resolve it, HELD or SUSPENDED if a person must."""

    result: Result
    code: str  # docs/output.md lists them
    reason: str
    until: datetime | None = None


@dataclass(frozen=True, slots=True)
class Step:
    """Changes that move together. Without a `wait` they may go now. `wave` is "" where there are none."""

    wave: str
    changes: tuple[Ref, ...]
    impact: tuple[Impact, ...] = ()
    wait: Wait | None = None
    notes: tuple[str, ...] = ()


class Phase(StrEnum):
    PENDING = "pending"
    ROLLING = "rolling"
    SOAKING = "soaking"
    DONE = "done"
    DEGRADED = "degraded"
    TIMED_OUT = "timed-out"

    @property
    def failed(self) -> bool:
        return self in (Phase.DEGRADED, Phase.TIMED_OUT)


@dataclass(frozen=True, slots=True)
class Progress:
    """How far one pool has come. `detail` says what was seen, or which timeout or soak decided."""

    pool: Ref
    wave: str
    effect: Effect
    phase: Phase
    detail: str
    count: int | None
    since: datetime
    verified: bool = False  # the nodes' own status confirmed the change
    times_out: datetime | None = None
    paused: bool = False  # by gitsync
    surprise: bool = False  # nothing promised this rollout, and nobody has dismissed it
    updated: int | None = None  # how many of `count` have the change, while the pool rolls and says so

    @property
    def needs_person(self) -> bool:
        return self.phase.failed or self.surprise


class Verb(StrEnum):
    APPLY = "apply"
    RELEASE = "release"
    DELETE = "delete"
    PAUSE = "pause"
    UNPAUSE = "unpause"


@dataclass(frozen=True, slots=True)
class PlannedWrite:
    """An operation, as a report shows it. `note` says why one is there that no change explains."""

    verb: Verb
    ref: Ref
    note: str = ""
    guards: tuple[str, ...] = ()  # those that it has passed
    done: bool = False


@dataclass(frozen=True)
class Plan:
    """One cluster's part of a report. `steps` are in wave order. `written` is what this pass carried out."""

    cluster: str
    changes: tuple[Change, ...] = ()
    unchanged: int = 0
    impact: tuple[Impact, ...] = ()
    steps: tuple[Step, ...] = ()
    progress: tuple[Progress, ...] = ()
    digest: str | None = None
    needs_approval: str | None = None  # why, unless it has one or needs none
    next_window: datetime | None = None  # set while disruptive changes face a closed window
    result: Result | None = None
    message: str = ""  # what the result is waiting or held for
    written: tuple[Ref, ...] = ()
    operations: tuple[PlannedWrite, ...] = ()  # what may be sent now, in order
    estimates: tuple[Estimate, ...] = ()
    rollbacks: tuple[Rollback, ...] = ()  # those in force
    skipped: bool = False  # it is down and a person has skipped it, so its result does not count
    approved: str = ""  # by whom and why, while an approval holds


@dataclass(frozen=True)
class Report:
    """What `validate`, `diff`, `review` and `sync` found. Only a sync has a `result`."""

    command: str
    revision: str | None = None
    plans: tuple[Plan, ...] = ()
    findings: tuple[Finding, ...] = ()
    digest: str | None = None
    result: Result | None = None
    dry_run: bool = False
    staged: bool = False  # gitsync.yaml has a rollout section, so the schedule is worth showing
    config_change: tuple[str, str] | None = None  # gitsync.yaml at the base and now, if they differ
    notes: tuple[str, ...] = ()  # such as the age of the snapshot
    unassessed: tuple[Unassessed, ...] = ()

    @property
    def failed(self) -> bool:
        return bool(errors(self.findings))

    @property
    def changed(self) -> bool:
        unjudged = any(entry.changed for entry in self.unassessed)
        return unjudged or self.config_change is not None or any(plan.changes for plan in self.plans)
