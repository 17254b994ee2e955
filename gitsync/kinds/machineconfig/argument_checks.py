"""Kernel arguments on which two MachineConfigs disagree.

The operator joins the lists and replaces nothing (MergeMachineConfigs in pkg/controller/common/helpers.go).
"""

from collections.abc import Iterable, Iterator

from gitsync.kinds.fit_checks import page_bytes
from gitsync.model.cpu_lists import parse_cpus
from gitsync.model.desired import Desired
from gitsync.model.findings import Finding
from gitsync.model.objects import dig

_PATH = ("spec", "kernelArguments")
# Those that hold one value, by Linux's kernel-parameters.txt. Many others add up, as console and iommu do.
_SINGLE = {
    *("audit", "audit_backlog_limit", "default_hugepagesz", "enforcing", "init_on_alloc", "init_on_free"),
    *("intel_idle.max_cstate", "ipv6.disable", "irqaffinity", "maxcpus", "mitigations", "nohz", "nohz_full"),
    *("nr_cpus", "numa_balancing", "page_poison", "preempt", "processor.max_cstate", "psi", "pti"),
    *("rcu_nocbs", "selinux", "skew_tick", "systemd.unified_cgroup_hierarchy", "transparent_hugepage"),
    "vsyscall",
}
_SWITCH = {
    **dict.fromkeys(("on", "y", "yes", "true"), "1"),
    **dict.fromkeys(("off", "n", "no", "false"), "0"),
}


def check_arguments(configs: Iterable[Desired]) -> Iterator[Finding]:
    """`configs` have one role: a custom pool's config is meant to replace what the workers have."""
    earlier: dict[str, tuple[str, Desired]] = {}
    for config in configs:
        for key, (value, index) in _single_values(config).items():
            first, other = earlier.setdefault(key, (value, config))
            if _meaning(key, first) != _meaning(key, value):
                name = dig(other.manifest, "metadata", "name")
                both = f"{key}={value} and, from MachineConfig {name}, {key}={first}"
                cause = f"nodes boot with both {both}, and only one counts"
                yield config.warning("overridden", cause, "state it in one place", (*_PATH, index))


def _single_values(config: Desired) -> dict[str, tuple[str, int]]:
    """Each with the position of its item in the list."""
    items, found = dig(config.manifest, *_PATH), {}
    for index, item in enumerate(items if isinstance(items, list) else ()):
        for name, _, value in (token.partition("=") for token in str(item).split()):
            # The kernel reads a dash in a name as an underscore.
            if value and (key := name.replace("-", "_")) in _SINGLE:
                found[key] = value, index
    return found


def _meaning(key: str, value: str) -> object:
    """The same for two spellings of one size, list of CPUs or switch."""
    text = value.strip('"').lower()
    return page_bytes(text) if key == "default_hugepagesz" else parse_cpus(_SWITCH.get(text, text)) or text
