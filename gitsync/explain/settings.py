"""What a pool's PerformanceProfile, kubelet, runtime and sysctl.d files set, and what loses."""

import json
from collections.abc import Callable, Iterator

from gitsync.explain.sources import Held, Sources
from gitsync.kinds.sysctl_files import sysctls_of
from gitsync.model.explanation import Overridden, Source, Value
from gitsync.model.objects import Ref, differing, dig, mapping, mappings
from gitsync.nodes.machine.config import ConfigPart, Generated, PoolConfig, Unknown
from gitsync.nodes.machine.kubelet import KUBELET_CONF, base_settings
from gitsync.nodes.machine.kubelet_fields import FIELDS

_SECTIONS = {"kubelet": "kubelet", "containerruntime": "container runtime"}


def profile_settings(held: Held, sources: Sources) -> Iterator[Value]:
    spec, section = mapping(held.manifest, "spec"), f"PerformanceProfile {held.name}"
    for name, cpus in mapping(spec, "cpu").items():
        if isinstance(cpus, str):
            yield Value(section, f"{name} CPUs", cpus, sources.value(held, "spec", "cpu", name))
    for page in mappings(spec, "hugepages", "pages"):
        where = "" if page.get("node") is None else f" on NUMA node {page['node']}"
        source = sources.value(held, "spec", "hugepages", "pages")
        yield Value(section, f"huge pages of {page.get('size')}{where}", str(page.get("count") or 0), source)
    if dig(spec, "realTimeKernel", "enabled"):
        yield Value(section, "kernel", "realtime", sources.value(held, "spec", "realTimeKernel"))


def _from_objects(part: ConfigPart) -> str | None:
    """The section for a MachineConfig that was generated from a KubeletConfig or a ContainerRuntimeConfig."""
    kind = part.name.partition("-generated-")[2].partition("-")[0]
    return _SECTIONS.get(kind) if part.name.startswith("99-") else None


def _shown(key: str, value: object) -> str:
    if isinstance(value, float) and FIELDS.get(key) in ("Duration", "*Duration"):
        return f"{value:g}s"
    return value if isinstance(value, str) else json.dumps(value, default=str)


def generated_settings(config: PoolConfig, source_of: Callable[[Ref], Source]) -> Iterator[Value]:
    """Of kubelet.conf, only what differs from the release's defaults."""
    for path, file in config.files.items():
        winner, content = config.origins("files", path)[-1], dig(file, "contents", "source")
        if not (isinstance(content, Generated) and (section := _from_objects(winner))):
            continue
        for key in differing(base_settings(10.0) if path == KUBELET_CONF else {}, content):
            if (value := content.get(key)) is not None and not isinstance(value, Unknown):
                name = path.rpartition("-")[2] if key == "value" else key
                yield Value(section, name, _shown(key, value), source_of(winner.source))


def sysctl_settings(config: PoolConfig, source_of: Callable[[Ref], Source]) -> Iterator[Value]:
    """What the pool's sysctl.d files set. A snapshot does not have their text."""
    for path, file in config.files.items():
        for key, value in sysctls_of(path, file).items():
            yield Value(path, key, value, source_of(config.origins("files", path)[-1].source))


def overridden(config: PoolConfig, source_of: Callable[[Ref], Source]) -> Iterator[Overridden]:
    """KubeletConfigs do not merge: the last one's file takes the place of the others'."""
    for path in config.files:
        *losers, winner = config.origins("files", path)
        for source in dict.fromkeys(part.source for part in losers if _from_objects(part)):
            if source != winner.source:
                stock = winner.name.startswith(("97-", "98-")) and winner.manifest is None
                by = Source(Ref("MachineConfig", "", winner.name)) if stock else source_of(winner.source)
                yield Overridden(path, source_of(source), by)
