"""The simulated PerformanceProfile controller of a standalone cluster."""

from collections.abc import Mapping

from gitsync.model.objects import Object, labels, mapping
from gitsync.model.selectors import selects
from gitsync.sandbox.simulator import components, statuses
from gitsync.sandbox.simulator.machine_config import takes
from gitsync.sandbox.simulator.statuses import NTO_NAMESPACE
from gitsync.sandbox.simulator.view import View, deleted, name_of, owned_by

WAITING = ("DeploymentStarting", "waiting for the nodes to report their kernel arguments")


def waits_for_arguments(view: View) -> bool:
    """From 4.22, a profile's other objects are written only once its Tuned's kernel arguments are known."""
    return view.release() >= (4, 22)


def step(view: View, agreed: Mapping[str, Mapping[str, int]]) -> None:
    """`agreed` has, by pool, the generations of the Tuneds whose kernel arguments are known."""
    for profile in filter(view.noticed, view.all("PerformanceProfile")):
        if deleted(profile):
            view.release_finalizers(profile)
            continue
        view.patch(profile, {"metadata": {"finalizers": ["foreground-deletion"]}})
        if not components.paused(profile):
            view.set_status(profile, _apply(view, profile, agreed))


def _apply(view: View, profile: Object, agreed: Mapping[str, Mapping[str, int]]) -> Object:
    pools = [
        pool
        for pool in view.all("MachineConfigPool")
        if (selector := pool["spec"].get("nodeSelector")) is not None
        and selects(selector, mapping(profile, "spec", "nodeSelector"))
    ]
    if len(pools) != 1:
        message = f"{len(pools)} MachineConfigPools match the node selector"
        return statuses.performance_profile("FailedToFindMachineConfigPool", message)
    [pool] = pools
    if not labels(pool) or not takes(pool, components.config_labels(profile)):
        message = f"MachineConfigPool {name_of(pool)} has no labels, or does not take the profile's"
        return statuses.performance_profile("BadMachineConfigLabels", message)
    try:
        made = components.of(profile, labels(pool))
    except ValueError as error:
        return statuses.performance_profile("ComponentCreationFailed", str(error))
    tuned = view.put(owned_by(profile, made.tuned))
    known = agreed.get(name_of(pool), {}).get(name_of(tuned)) == tuned["metadata"]["generation"]
    if waits_for_arguments(view) and not known:
        return statuses.performance_profile(*WAITING)
    view.put(owned_by(profile, made.machine_config))
    view.put(owned_by(profile, made.kubelet_config))
    return statuses.performance_profile() | {"tuned": f"{NTO_NAMESPACE}/{name_of(tuned)}"}
