"""Sysctls that a kernel would not take: a slip in a well-known name, or a value outside its range.

Ranges are from Linux's Documentation/admin-guide/sysctl and networking/ip-sysctl.rst. Where releases differ,
the widest counts. A name that resembles none here may be a module's or a newer kernel's, and passes.
"""

import re
from collections.abc import Iterator
from functools import cache, lru_cache

from gitsync.kinds.sysctl_files import dotted
from gitsync.kinds.sysctl_names import NAMES

_INT = 2**31 - 1
_ANY = (-(2**63), 2**64)
_RANGES: dict[tuple[int, int], str] = {
    (0, 1): """fs.protected_hardlinks fs.protected_symlinks kernel.dmesg_restrict kernel.hardlockup_panic
        kernel.nmi_watchdog kernel.sched_autogroup_enabled kernel.soft_watchdog kernel.timer_migration
        kernel.watchdog net.ipv4.tcp_fwmark_accept""",
    (0, 2): """fs.protected_fifos fs.protected_regular fs.suid_dumpable kernel.io_uring_disabled
        kernel.kptr_restrict kernel.unprivileged_bpf_disabled net.core.bpf_jit_enable net.core.bpf_jit_harden
        net.ipv4.tcp_tw_reuse vm.overcommit_memory vm.panic_on_oom""",
    (0, 3): "kernel.numa_balancing kernel.yama.ptrace_scope",
    (1, 4): "vm.drop_caches",
    (0, 60): "kernel.watchdog_thresh",
    (0, 100): """kernel.perf_cpu_time_max_percent vm.compaction_proactiveness vm.dirty_background_ratio
        vm.dirty_ratio vm.min_slab_ratio vm.min_unmapped_ratio""",
    (1, 127): "net.ipv4.tcp_syn_retries",
    (0, 200): "vm.swappiness",
    (1, 255): "net.ipv4.ip_default_ttl",
    (0, 1000): "vm.extfrag_threshold",
    (1, 3000): "vm.watermark_scale_factor",
    (0, 65535): "net.ipv4.ip_unprivileged_port_start",
    (301, 4194304): "kernel.pid_max",
    (-1, _INT): "kernel.sched_rt_runtime_us",
    (0, _INT): """net.core.busy_poll net.core.busy_read net.core.rmem_default net.core.rmem_max
        net.core.somaxconn net.core.wmem_default net.core.wmem_max net.netfilter.nf_conntrack_max
        vm.max_map_count vm.min_free_kbytes vm.vfs_cache_pressure""",
    (0, 2**64): """fs.aio-max-nr fs.file-max kernel.shmall kernel.shmmax vm.dirty_background_bytes
        vm.dirty_bytes vm.nr_hugepages vm.nr_overcommit_hugepages""",
}
_RANGE_OF = {name: bounds for bounds, names in _RANGES.items() for name in names.split()}
# Every other name in the table takes whole numbers.
_TEXT = re.compile(
    r"core_pattern|(domain|host)name|modprobe|poweroff_cmd|printk_devkmsg|.*(mask|bitmap|_key|_secret)"
    r"|numa_zonelist_order|default_qdisc|tcp_.*(congestion_control|ulp)|ip_local_reserved_ports"
    r"|ftrace_dump_on_oops|stat_refresh|flush"
)
_NUMBER = re.compile(r"-?(0[xX][0-9a-fA-F]{1,30}|0[0-7]{0,30}|[1-9][0-9]{0,30})")
_DEVICE = re.compile(r"(net\.ipv[46]\.(?:conf|neigh))\..+")


def sysctl_problem(key: str, value: str) -> tuple[str, str] | None:
    """The cause and the fix. `value` may be anything that TuneD takes, and an empty one is not judged."""
    name, likely = _looked_up(key)
    if likely:
        return f"the kernel has no sysctl {key}", f"did you mean {likely!r}?"
    if not name or _TEXT.fullmatch(name.rpartition(".")[2]) or re.search(r"[$;\\\n]", value):
        return None
    # TuneD removes quotes, and reads >N and <N as "at least" and "at most". Other faults have other rules.
    words = value.strip("\"'").lstrip("<>=").split()
    if not all(_NUMBER.fullmatch(word) for word in words):
        return f"{key} cannot be {value!r}", "write a whole number, with no unit"
    least, most = _RANGE_OF.get(name, _ANY)
    if words and not least <= _number(words[0]) <= most:
        return f"{key} cannot be {value}", f"use {least} " + (f"to {most}" if most < 2**64 else "or more")
    if name == "net.ipv4.ip_local_port_range" and len(words) == 2:
        first, last = map(_number, words)
        if not 1 <= first <= last <= 65535:
            return f"{key} cannot be {value}", "write the lowest port, and then the highest, up to 65535"
    return None


@lru_cache(maxsize=4096)
def _looked_up(key: str) -> tuple[str, str]:
    """The name of the sysctl if the kernel is known to have it, or else the one that was likely meant."""
    name = dotted(key)
    if "." not in name or re.search(r"[$*:\s]", name):
        return "", ""
    prefix, _, leaf = name.rpartition(".")
    group = _DEVICE.sub(r"\1.*", prefix)
    if leaf in NAMES.get(group, ()):
        return name, ""
    device = prefix.split(".", 3)[-1] if group.endswith("*") else "all"
    return "", (_meant(group, leaf) or "").replace("*", device)


def _number(word: str) -> int:
    return int(word, 16 if "x" in word.lower() else 8 if word.lstrip("-").startswith("0") else 10)


def _variants(name: str) -> Iterator[str]:
    """Two names have one of these in common if they are about one slip of the pen apart."""
    plain = name.lower().replace("-", "_")
    yield plain
    yield from (plain[:at] + plain[at + 1 :] for at in range(len(plain)) if not plain[at].isdigit())


@cache
def _index() -> dict[str, str]:
    names = sorted(f"{group}.{leaf}" for group, leaves in NAMES.items() for leaf in leaves)
    return {variant: name for name in names for variant in _variants(name)}


def _meant(group: str, leaf: str) -> str | None:
    if len(group) + len(leaf) > 100:
        return None
    if likely := next(filter(None, map(_index().get, _variants(f"{group}.{leaf}"))), None):
        return likely
    # The right name in the wrong place, as in net.ipv4.somaxconn.
    homes = [other for other, leaves in NAMES.items() if leaf in leaves]
    return f"{homes[0]}.{leaf}" if group in NAMES and "*" not in group and len(homes) == 1 else None
