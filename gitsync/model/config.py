"""What gitsync.yaml says."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import time, timedelta

from gitsync.model.objects import Object

CONFIG_FILE = "gitsync.yaml"
DEFAULT_CLUSTER = "default"


@dataclass(frozen=True)
class Variable:
    """A value for `${{ vars.NAME }}`. `text` is as written: `off` and `0x0f`, not `false` and `15`."""

    value: str | int | float | bool
    text: str


@dataclass(frozen=True)
class ClusterConfig:
    """One cluster. `openshift` is a release such as "4.18". `hosted_contexts` is by "namespace/name"."""

    name: str = DEFAULT_CLUSTER
    context: str | None = None
    labels: Mapping[str, str] = field(default_factory=dict)
    namespace: str | None = None
    paths: tuple[str, ...] = (".",)
    openshift: str | None = None
    vars: Mapping[str, Variable] = field(default_factory=dict)
    hosted_contexts: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Window:
    """A maintenance window.

    `days` are those on which it opens, Monday being 0. An `end` not after `start` is on the next day.
    """

    days: frozenset[int]
    start: time
    end: time
    timezone: str = "UTC"


@dataclass(frozen=True)
class Wave:
    """A stage of a rollout. `windows` of None means the rollout's, and an empty tuple means any time."""

    name: str
    selector: Object | None = None
    soak: timedelta = timedelta(0)
    timeout: timedelta | None = None
    approval: bool = False
    max_clusters: int | None = None
    windows: tuple[Window, ...] | None = None
    line: int | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Rollout:
    """The rollout section. `stated` tells whether the file has a `rollout` section at all."""

    stated: bool = False
    max_disrupted_nodes: int | None = None
    approval_above: int | None = None
    max_removals: int = 10
    start_timeout: timedelta = timedelta(minutes=15)
    windows: tuple[Window, ...] = ()
    waves: tuple[Wave, ...] = ()
    one_reboot: bool = False
    on_failure: str = "hold"  # or "revert"


@dataclass(frozen=True)
class Config:
    clusters: tuple[ClusterConfig, ...] = (ClusterConfig(),)
    ignore: tuple[str, ...] = ()
    tunings: str | None = None
    prune: bool = True
    rollout: Rollout = Rollout()
    manage_pools: bool = False
