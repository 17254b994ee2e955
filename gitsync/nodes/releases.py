"""What differs between OpenShift releases, and which release a cluster runs.

The table follows the tips of the operators' release branches. Early z-streams may lack a backport.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

from gitsync.model.objects import Object, dig, mappings

T = TypeVar("T")
# A release is its minor version. NEWER stands for everything after the last supported one.
OLDEST, NEWER = 14, 22
ALL = tuple(range(OLDEST, NEWER + 1))


@dataclass(frozen=True)
class Feature:
    """Something that only the releases from `first` to `last` do or accept."""

    what: str
    first: int = OLDEST
    last: int = NEWER

    def __contains__(self, minor: int) -> bool:
        return self.first <= minor <= self.last

    @property
    def span(self) -> str:
        if self.last == NEWER:
            return f"4.{self.first} or later"
        return f"4.{self.last} or earlier" if self.first == OLDEST else f"4.{self.first} to 4.{self.last}"


WORKER_MERGES_FIRST = Feature("role worker merges before a pool's own role", 15)
PROFILE_SETS_CGROUP_V1 = Feature("a PerformanceProfile switches the cluster to cgroup v1", last=15)
MORE_FILES_SPARE_REBOOT = Feature("files of nmstate and registries.d need no reboot", 16)
DISRUPTION_POLICIES = Feature("node disruption policies, under which the order of units is no change", 17)
DEFERRAL = Feature("the annotation tuned.openshift.io/deferred", 17)
LAYERING_ALWAYS_REBOOTS = Feature("a pool with on-cluster layering reboots for any change", 18, 19)
RPS_FOLLOWS_REALTIME = Feature("the realTime hint turns RPS on", last=19)
RPS_CAN_BE_OFF = Feature("enable-rps: false outranks the realTime hint", 19)
EXEC_CPU_AFFINITY = Feature("the annotation exec-cpu-affinity", 21)
RESERVATION_IS_ENFORCED = Feature("the kubelet enforces the system's reservation by default", NEWER)
CONFLICT_FREEZES = Feature("two texts under one profile name stop all tuning updates", 19)
PROFILES_BY_MAKE = Feature("a PerformanceProfile has a TuneD profile for each make of machine", 16)
ARM_BYPASSES_IOMMU = Feature("a PerformanceProfile sets iommu.passthrough on Arm", 16, 18)
ALWAYS_TICKLESS = Feature("a PerformanceProfile sets nohz_full without the realTime hint", NEWER)
PAGES_NEED_DEFAULT = Feature("huge pages without defaultHugepagesSize stop a PerformanceProfile", 21)
DRA = Feature("the annotation dra-resource-management", NEWER)
PROFILE_WAITS_FOR_ARGUMENTS = Feature("a PerformanceProfile's machine config waits for its arguments", NEWER)

CGROUP_V1 = Feature("cgroupMode v1", last=18)
KERNEL_64K = Feature("kernelType 64k-pages", 15)
IGNITION_3_5 = Feature("Ignition 3.5", 19)
HARDWARE_TUNING = Feature("hardwareTuning", 16)
KERNEL_PAGE_SIZE = Feature("kernelPageSize", 18)
OVS_DPDK = Feature("cpu.ovsDpdk", NEWER)
HOSTED_PROFILE = Feature("a PerformanceProfile under tuningConfig", 17)
SEVERAL_DOCUMENTS = Feature("more than one document under config", 16)
HOSTED_IMAGE_POLICY = Feature("a ClusterImagePolicy under config", 16)
REFERENCE_LIMIT = Feature("a limit on the length of a NodePool's lists", 20)

# Where the version cannot be read, the PerformanceProfile CRD still shows how old the cluster is at most.
PROFILE_FIELDS = {
    HARDWARE_TUNING: ("hardwareTuning",),
    KERNEL_PAGE_SIZE: ("kernelPageSize",),
    OVS_DPDK: ("cpu", "ovsDpdk"),
}


@dataclass(eq=False)
class Release:
    """One release, as the model consults it. It notes each feature that had a say."""

    minor: int
    consulted: set[Feature] = field(default_factory=set)

    def has(self, feature: Feature) -> bool:
        self.consulted.add(feature)
        return self.minor in feature


def across(minors: Iterable[int], compute: Callable[[Release], T]) -> list[T]:
    """`compute` for the newest release, and for each older one that differs in something it consulted."""
    tried: list[Release] = []
    results = []
    for minor in sorted(minors, reverse=True):
        if all(any((minor in f) != (done.minor in f) for f in done.consulted) for done in tried):
            tried.append(Release(minor))
            results.append(compute(tried[-1]))
    return results


def named(*versions: object) -> tuple[int, ...]:
    """The releases of versions such as 4.18.3. One outside the table counts as the nearest one in it."""
    found = (re.match(r"([0-9]{1,3})\.([0-9]{1,3})", str(version)) for version in versions)
    minors = {int(match[2]) if match[1] == "4" else NEWER for match in found if match}
    return tuple(sorted({min(max(minor, OLDEST), NEWER) for minor in minors}))


def of_cluster(version: Object | None, stated: str | None, schemas: Mapping[str, Object]) -> tuple[int, ...]:
    """The releases that a cluster may run. During an upgrade it runs two."""
    completed = [each for each in mappings(version, "status", "history") if each.get("state") == "Completed"]
    running = named(dig(version, "status", "desired", "version"), *(c.get("version") for c in completed[:1]))
    shown = [
        feature
        for feature, path in PROFILE_FIELDS.items()
        if dig(schemas.get("PerformanceProfile"), *(part for key in path for part in ("properties", key)))
    ]
    return running or named(stated) or tuple(minor for minor in ALL if all(minor in f for f in shown))


def spelled(minors: tuple[int, ...]) -> str:
    names = [f"4.{minor}" if minor < NEWER else f"4.{minor} or later" for minor in minors]
    return names[0] if len(names) == 1 else f"{names[0]} to {names[-1]}"
