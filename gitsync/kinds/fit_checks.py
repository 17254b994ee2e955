"""Settings that ask for more CPUs or memory than real nodes have."""

import json
import re
from collections.abc import Iterable, Iterator
from fractions import Fraction

from gitsync.kinds.hardware import PAGE_SIZES, Hardware
from gitsync.model.cpu_lists import parse_cpus
from gitsync.model.desired import Desired
from gitsync.model.findings import Finding, Severity
from gitsync.model.objects import Object, Path, dig
from gitsync.model.quantities import parse_quantity
from gitsync.nodes.state import CheckContext, ClusterState

_RESERVING = ("systemReserved", "kubeReserved")
MEMORY_RESERVATIONS = (*((name, "memory") for name in _RESERVING), ("evictionHard", "memory.available"))
_CPU_ARGUMENTS = ("isolcpus", "nohz_full", "rcu_nocbs", "irqaffinity", "systemd.cpu_affinity")
_SIZE = re.compile(r"([0-9]{1,12})([kmg]?)b?", re.IGNORECASE)
_COUNT = re.compile(r"(?:[0-9]+:)?([0-9]{1,18})")
_SMALLEST_DEFAULT_PAGE = 2 << 20


def page_bytes(size: object) -> int:
    """A page size as the kernel reads it, such as 2M; 0 for anything else."""
    found = _SIZE.fullmatch(str(size))
    return int(found[1]) << 10 * " kmg".index(found[2].lower() or " ") if found else 0


class Fit:
    """Holds one object's settings against the smallest of its nodes.

    What the cluster runs already is only warned of, so that a new node cannot stop every sync. `new` says
    that an object is new to these nodes though it is not edited, and `offline` is as `offline_cpus` gives it.
    """

    def __init__(
        self,
        desired: Desired,
        hardware: Hardware,
        context: CheckContext,
        *,
        new: bool = False,
        offline: tuple[int, int] | None = None,
    ) -> None:
        self._desired, self._hardware, self._before = desired, hardware, context.transition.before
        self._severity = (
            Severity.ERROR if new or desired.ref in context.transition.edits else Severity.WARNING
        )
        self._offline = offline

    def misfit(self, cause: str, fix: str, path: Path, line: int | None = None) -> Finding:
        return self._desired.finding(self._severity, "does-not-fit", cause, fix, path, line)

    def cpus(
        self, what: str, text: object, path: Path, line: int | None = None, *, fatal: bool = True
    ) -> Iterator[Finding]:
        if not self._hardware.cpus or not (spans := parse_cpus(text)):
            return
        highest, (count, node) = spans[-1][-1], min(self._hardware.cpus.items())
        if highest >= count:
            factor, offlined = self._offline or self._before.derived(_offline_cpus)
            certain = fatal and highest >= factor * (count + offlined)
            cause = f"{what} names CPU {highest}, but node {node} has {count} CPUs"
            severity = self._severity if certain else Severity.WARNING
            yield self._desired.finding(severity, "does-not-fit", cause, f"use 0 to {count - 1}", path, line)

    def memory(
        self, what: str, amount: int | Fraction, path: Path, line: int | None = None
    ) -> Iterator[Finding]:
        size, node = min(self._hardware.memory.items(), default=(None, ""))
        if size and amount >= size:
            cause = f"{what} take {_gib(amount)}, but node {node} has {_gib(size)} of memory"
            fix = "leave room for the system and for pods"
            yield self.misfit(cause, fix, path, line)

    def arguments(self, tokens: Iterable[str], path: Path, line: int | None = None) -> Iterator[Finding]:
        """Kernel arguments. The kernel passes over CPUs that it lacks, but takes every page that it can."""
        pairs = [token.partition("=")[::2] for token in tokens]
        size = page_bytes(dict(pairs).get("default_hugepagesz")) or _SMALLEST_DEFAULT_PAGE
        total = 0
        for key, value in pairs:
            if key in _CPU_ARGUMENTS:
                yield from self.cpus(key, re.sub(r"^([a-z_]+,)+", "", value), path, line, fatal=False)
            elif key == "hugepagesz":
                size = page_bytes(value)
                yield from self._page_size(value, path, line)
            elif key == "hugepages":
                total += size * sum(int(part[1]) for part in map(_COUNT.fullmatch, value.split(",")) if part)
        yield from self.memory("the huge pages", total, path, line)

    def argument_list(self, name: str) -> Iterator[Finding]:
        """The kernel arguments that the object lists under `spec.<name>`."""
        if isinstance(items := dig(self._desired.manifest, "spec", name), list):
            yield from self.arguments(" ".join(map(str, items)).split(), ("spec", name))

    def _page_size(self, size: str, path: Path, line: int | None) -> Iterator[Finding]:
        for architecture, node in self._hardware.architectures.items():
            # With any size of the kernel's own pages.
            known = sorted(set().union(*PAGE_SIZES.get(architecture, {}).values()), key=page_bytes)
            if known and page_bytes(size) and page_bytes(size) not in map(page_bytes, known):
                cause = f"node {node} is {architecture}, which has no huge pages of {size}"
                yield self._desired.warning("does-not-fit", cause, f"use {' or '.join(known)}", path, line)

    def kubelet(self, settings: Object, path: Path) -> Iterator[Finding]:
        """The kubelet exits if it is to reserve more than there is. A CPU list outranks an amount."""
        name = "reservedSystemCPUs"
        yield from self.cpus(name, settings.get(name), (*path, name))
        memory = sum(parse_quantity(dig(settings, *part)) or 0 for part in MEMORY_RESERVATIONS)
        yield from self.memory("the kubelet's reservations", memory, path)
        cpus = sum(parse_quantity(dig(settings, each, "cpu")) or 0 for each in _RESERVING)
        count, node = min(self._hardware.cpus.items(), default=(0, ""))
        if 0 < count < cpus and not settings.get(name):
            cause = f"the kubelet is to reserve more CPUs than the {count} of node {node}"
            fix = "reserve fewer; half a CPU is 500m"
            yield self.misfit(cause, fix, path)

    def default_pages(self, count: str, path: Path, line: int) -> Iterator[Finding]:
        if pages := _COUNT.fullmatch(count):
            yield from self.memory("the huge pages", int(pages[1]) * _SMALLEST_DEFAULT_PAGE, path, line)


def _gib(amount: int | Fraction) -> str:
    return f"{round(amount * 10 / (1 << 30)) / 10:g}Gi" if amount < 1 << 80 else "more than any node has"


def _offline_cpus(state: ClusterState) -> tuple[int, int]:
    profiles = state.all("PerformanceProfile").values()
    arguments = [dig(profile, "spec", "additionalKernelArgs") for profile in profiles]
    arguments += [dig(config, "spec", "kernelArguments") for config in state.all("MachineConfig").values()]
    return offline_cpus(profiles, json.dumps(arguments))


def offline_cpus(profiles: Iterable[Object], arguments: str) -> tuple[int, int]:
    """A node reports only its online CPUs. By what factor, and by how many more, tuning may have cut them."""
    offlined = (parse_cpus(dig(profile, "spec", "cpu", "offlined")) or () for profile in profiles)
    most = max((sum(span.stop - span.start for span in spans) for spans in offlined), default=0)
    return (2 if "nosmt" in arguments else 1), most
