"""Whether a pool's rendered config has caught up with the MachineConfigs that it selects."""

from gitsync.model.objects import Object, Ref, dig, fingerprint, mappings
from gitsync.model.words import listed
from gitsync.nodes.machine.config import PoolConfig, pool_config, stated_part
from gitsync.nodes.observation import Health, Observation
from gitsync.nodes.placement import topology_of
from gitsync.nodes.releases import Release
from gitsync.nodes.standalone.model import stated_parts
from gitsync.nodes.state import ClusterState


def rendered_ref(pool: Object | None) -> Ref:
    return Ref("RenderedConfig", "", str(dig(pool, "spec", "configuration", "name") or ""))


def _summary(config: PoolConfig) -> Object:
    files = {path: dig(file, "contents", "source") for path, file in config.files.items()}
    units = {name: unit.get("contents") or None for name, unit in config.units.items()}
    return {
        "arguments": sorted(set(" ".join(config.arguments).split())),
        "content": fingerprint([files, units, config.system.get("kernelType")]),
    }


def trim_rendered(config: Object) -> Object:
    ref = Ref("RenderedConfig", "", config["metadata"]["name"])
    summary = _summary(PoolConfig((stated_part(config, ref, ref.name),))) if config.get("spec") else {}
    return {"metadata": {"name": ref.name}, **summary}


def is_readable(pool: Object, state: ClusterState) -> bool:
    return "MachineConfig" not in state.unknown and "content" in (state.get(rendered_ref(pool)) or ())


def behind(name: str, pool: Object, state: ClusterState) -> Observation | None:
    """The operator may write a file in another form, so a difference there is only a doubt."""
    if "MachineConfig" in state.unknown:
        return None
    taking = topology_of(state).taking
    parts = [part for part in stated_parts(state).values() if name in taking(part.labels)]
    sources = {str(item.get("name")) for item in mappings(pool, "spec", "configuration", "source")}
    # A name that the cluster no longer has is a MachineConfig that was removed. The templates always stay.
    gone = {source for source in sources if not source.startswith(("00-", "01-"))} - {p.name for p in parts}
    if sources and (unrendered := [part.name for part in parts if part.name not in sources] or sorted(gone)):
        return Observation(Health.NOT_BEGUN, f"the rendered config has yet to follow {listed(unrendered)}")
    if not is_readable(pool, state):
        return None
    rendered = state.get(rendered_ref(pool)) or {}
    wanted = _summary(pool_config(parts, Release(state.versions.standalone[-1])))
    if wanted["arguments"] != rendered["arguments"]:
        return Observation(Health.NOT_BEGUN, "the rendered config does not have the new kernel arguments yet")
    if wanted["content"] != rendered["content"]:
        return Observation(Health.DOUBTFUL, "the rendered config may not have the new files yet")
    return None
