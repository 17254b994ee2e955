"""What a cluster holds, as far as planning needs to know."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from gitsync.model.control import Control
from gitsync.model.objects import Object, Ref
from gitsync.model.record import Instance, Record

SNAPSHOT_KIND = "GitsyncSnapshot"


@dataclass(frozen=True)
class HostedView:
    """The Nodes and Profiles inside a hosted cluster. With a `problem` they are unknown, not absent."""

    objects: Mapping[Ref, Object] = field(default_factory=dict)
    problem: str = ""


@dataclass(frozen=True)
class LiveState:
    """A kind is in `read`, or in `unknown` with the reason, or was not needed. A failed read is not absence.

    A kind whose CRD is not installed is in both `read` and `missing`: there are certainly no such objects.
    """

    time: datetime
    objects: Mapping[Ref, Object] = field(default_factory=dict)
    read: frozenset[str] = frozenset()
    missing: frozenset[str] = frozenset()
    unknown: Mapping[str, str] = field(default_factory=dict)
    schemas: Mapping[str, Object] = field(default_factory=dict)  # by kind: the CRD's schema of `spec`
    instance: Instance = field(default_factory=Instance)
    record: Record | None = None
    control: Control = field(default_factory=Control)
    claimed: Mapping[Ref, str] = field(default_factory=dict)  # what other instances' records list
    # Where the base of a Git diff stands in `objects` for something else: what the cluster really has.
    displaced: Mapping[Ref, Object | None] = field(default_factory=dict)
    digested: bool = False  # a snapshot: embedded files are there as digests only
    emptied: bool = False  # a list that had pools or nodes has none, and so counts as unknown
    # By "namespace/HostedCluster". One that gitsync has no access to, or had no need to read, has no entry.
    hosted: Mapping[str, HostedView] = field(default_factory=dict)
