"""What the Node Tuning Operator's webhook refuses in a PerformanceProfile (performanceprofile_validation.go).

HyperShift runs the same checks on a profile under `tuning`, but knows no nodes.
"""

import re
from collections.abc import Iterator
from itertools import combinations

from gitsync.kinds.hardware import PAGE_SIZES, Hardware
from gitsync.kinds.schema import Mismatch, mismatches, one_of, spelled
from gitsync.model.cpu_lists import CPU_LIST_FIX, first_shared, parse_cpus
from gitsync.model.objects import Object, Path, dig, mapping, mappings

CPU_SETS = ("reserved", "isolated", "offlined", "shared", "ovsDpdk")
TOPOLOGY_POLICIES = ("none", "best-effort", "restricted", "single-numa-node")
_EVERY_SIZE = tuple(dict.fromkeys(s for by in PAGE_SIZES.values() for sizes in by.values() for s in sizes))
_PCI_ID = re.compile(r"0x[0-9a-fA-F]{1,4}")
_SELECTOR = ("spec", "nodeSelector")
_HUGEPAGES = ("spec", "hugepages")
_HINTS = ("spec", "workloadHints")


def cpu_problems(spec: Object) -> Iterator[Mismatch]:
    sets = {}
    for name in CPU_SETS:
        if not isinstance(text := dig(spec, "cpu", name), str):
            continue
        path = ("spec", "cpu", name)
        if (spans := parse_cpus(text)) is None:
            yield Mismatch(path, f"cpu.{name} is not a list of CPUs", CPU_LIST_FIX)
        elif not spans and name in ("reserved", "isolated"):
            yield Mismatch(path, f"cpu.{name} is empty", "give it at least one CPU")
        else:
            sets[name] = spans
    for (one, these), (other, those) in combinations(sets.items(), 2):
        if (cpu := first_shared(these, those)) is not None:
            cause = f"cpu.{one} and cpu.{other} overlap at CPU {cpu}"
            yield Mismatch(("spec", "cpu", other), cause, "give each CPU to one set")


def selector_problems(spec: Object) -> Iterator[Mismatch]:
    explicit = ("machineConfigLabel", "machineConfigPoolSelector")
    for name in ("nodeSelector", *explicit):
        if (count := len(mapping(spec, name))) > 1:
            yield Mismatch(("spec", name), f"{name} has {count} labels, and takes one", "keep one")
    selector = spec.get("nodeSelector")
    derived = any(spec.get(name) is None for name in explicit)
    if derived and isinstance(selector, dict) and all(key.count("/") != 1 for key in selector):
        fix = f"select node-role.kubernetes.io/ROLE, or state both {' and '.join(explicit)}"
        yield Mismatch(_SELECTOR, "nodeSelector has no key of the form domain/role to name the pool by", fix)


def setting_problems(spec: Object) -> Iterator[Mismatch]:
    yield from _page_problems(spec)
    if isinstance(policy := dig(spec, "numa", "topologyPolicy"), str):
        yield from mismatches(policy, one_of(*TOPOLOGY_POLICIES), ("spec", "numa", "topologyPolicy"))
    for index, device in enumerate(mappings(spec, "net", "devices")):
        yield from _device_problems(device, ("spec", "net", "devices", index))
    yield from _hint_problems(spec)
    if isinstance(frequencies := spec.get("hardwareTuning"), dict):
        for name in ("isolatedCpuFreq", "reservedCpuFreq"):
            if not frequencies.get(name):
                cause = f"hardwareTuning needs {name}, and it cannot be 0"
                yield Mismatch(("spec", "hardwareTuning", name), cause, "state both frequencies, in kHz")


def _sizes(spec: Object) -> Iterator[tuple[Path, str]]:
    if isinstance(default := dig(spec, "hugepages", "defaultHugepagesSize"), str):
        yield (*_HUGEPAGES, "defaultHugepagesSize"), default
    for index, page in enumerate(mappings(spec, "hugepages", "pages")):
        yield (*_HUGEPAGES, "pages", index, "size"), str(page.get("size") or "")


def _page_problems(spec: Object) -> Iterator[Mismatch]:
    pages = mappings(spec, "hugepages", "pages")
    for path, size in _sizes(spec):
        if size not in _EVERY_SIZE:
            meant = [known for known in _EVERY_SIZE if known.lower() == size.lower().rstrip("ib")]
            fix = f"write {meant[0]}" if meant else f"use one of {', '.join(_EVERY_SIZE)}"
            yield Mismatch(path, f"{spelled(path)} cannot be {size!r}", fix)
    seen = set()
    for index, page in enumerate(pages):
        where = "" if page.get("node") is None else f" on NUMA node {page['node']}"
        if (what := f"{page.get('size')}{where}") in seen:
            yield Mismatch((*_HUGEPAGES, "pages", index), f"pages of {what} are listed twice", "add them up")
        seen.add(what)


def _device_problems(device: Object, path: Path) -> Iterator[Mismatch]:
    if device.get("interfaceName") == "":
        yield Mismatch((*path, "interfaceName"), "a device's interfaceName is empty", "name it, or remove it")
    for name in ("vendorID", "deviceID"):
        if isinstance(value := device.get(name), str) and not _PCI_ID.fullmatch(value):
            fix = 'write 0x and at most four hexadecimal digits, as in "0x8086"'
            yield Mismatch((*path, name), f"{name} cannot be {value!r}", fix)
    if device.get("deviceID") is not None and device.get("vendorID") is None:
        yield Mismatch((*path, "deviceID"), "a device has a deviceID, but no vendorID", "add the vendorID")


def _hint_problems(spec: Object) -> Iterator[Mismatch]:
    hints = mapping(spec, "workloadHints")
    if dig(spec, "realTimeKernel", "enabled") is True and hints.get("realTime") is False:
        cause = "the real-time kernel is on, but the hint realTime is false"
        yield Mismatch((*_HINTS, "realTime"), cause, "remove the hint, or turn that kernel off")
    if hints.get("highPowerConsumption") is True and hints.get("perPodPowerManagement") is True:
        cause = "highPowerConsumption and perPodPowerManagement are both on"
        yield Mismatch((*_HINTS, "perPodPowerManagement"), cause, "turn one off")
    if hints.get("mixedCpus") is True and not dig(spec, "cpu", "shared"):
        yield Mismatch((*_HINTS, "mixedCpus"), "mixedCpus is on, but no CPU is shared", "set cpu.shared")


def node_problems(spec: Object, hardware: Hardware) -> Iterator[Mismatch]:
    """`hardware` is that of the nodes that the profile selects."""
    for what, values in (("architecture", hardware.architectures), ("CPU count", hardware.cpus)):
        if len(values) > 1:
            examples = ", ".join(f"{node} has {value}" for value, node in list(values.items())[:3])
            fix = "give each kind of node a pool and a profile of its own"
            yield Mismatch(_SELECTOR, f"its nodes differ in {what}: {examples}", fix)
    if len(hardware.architectures) == 1:
        yield from architecture_problems(spec, *hardware.architectures)


def architecture_problems(spec: Object, architecture: str) -> Iterator[Mismatch]:
    if not (kernels := PAGE_SIZES.get(architecture)):
        return
    path, stated = ("spec", "kernelPageSize"), spec.get("kernelPageSize")
    kernel = "4k" if stated is None else str(stated)
    if kernel not in kernels:
        yield Mismatch(
            path, f"{architecture} has no kernelPageSize {kernel!r}", f"use {' or '.join(kernels)}"
        )
        return
    if kernel == "64k" and dig(spec, "realTimeKernel", "enabled") is True:
        yield Mismatch(
            path, "arm64 has no real-time kernel with 64k pages", "use 4k, or turn that kernel off"
        )
    for where, size in _sizes(spec):
        if size in _EVERY_SIZE and size not in kernels[kernel]:
            cause = f"{architecture} with kernelPageSize {kernel} has no huge pages of {size}"
            yield Mismatch(where, cause, f"use one of {', '.join(kernels[kernel])}")
