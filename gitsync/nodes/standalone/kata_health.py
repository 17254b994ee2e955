"""How far the Kata operator has come. InProgress=True is not health, and False is not the end."""

from gitsync.model.objects import conditions, dig, fingerprint, mapping
from gitsync.model.tracking import TrackedRollout
from gitsync.model.words import listed
from gitsync.nodes.kata_choice import KATA_POOL, kata_config, kata_nodes
from gitsync.nodes.observation import Health, Observation, is_true, quoted
from gitsync.nodes.placement import topology_of
from gitsync.nodes.state import ClusterState


def _listed(state: ClusterState, *names: str) -> list[str]:
    lists = mapping(kata_config(state), "status", "kataNodes")
    return sorted(node for name in names for node in lists.get(name) or ())


def installed(state: ClusterState) -> str:
    """Names the set of nodes that have Kata."""
    return fingerprint(_listed(state, "installed"))


def in_progress(state: ClusterState) -> bool:
    return is_true(conditions(kata_config(state)).get("InProgress"))


def failure(state: ClusterState) -> str | None:
    if failed := _listed(state, "failedToInstall", "failedToUninstall"):
        return f"Kata failed on {listed(failed)}"
    progress = conditions(kata_config(state)).get("InProgress")
    reason = str(dig(progress, "reason"))
    return quoted(progress) if progress and ("Failed" in reason or "Blocked" in reason) else None


def observe(rollout: TrackedRollout, state: ClusterState) -> Observation | None:
    """None where the set of nodes stays the same, and only the pool can tell."""
    config, topology = kata_config(state), topology_of(state)
    # The operator also lists as waiting the nodes that it will never touch: those of other pools.
    wanted = sorted(kata_nodes(config, topology).intersection(topology.members.get(KATA_POOL, ())))
    ours = {*wanted, *rollout.nodes}
    waiting = ours.intersection(_listed(state, "waitingToInstall", "waitingToUninstall"))
    busy = in_progress(state) or waiting or _listed(state, "installing", "uninstalling")
    count = len(set(wanted).intersection(_listed(state, "installed")))
    detail = f"Kata is installed on {count} of {len(wanted)} nodes"
    if busy or dig(config, "status", "waitingForMcoToStart"):
        return Observation(Health.ROLLING, detail)
    if installed(state) != fingerprint(wanted):
        if rollout.begun or installed(state) != rollout.baseline.kata:
            return Observation(Health.ROLLING, detail)
        return Observation(Health.NOT_BEGUN, "the Kata operator has not begun")
    if installed(state) == rollout.baseline.kata and not rollout.begun:
        return None
    return Observation(Health.DONE, detail, verified=True)
