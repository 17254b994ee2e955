"""The simulated Node Tuning Operator of a hosted cluster, for one NodePool."""

import json

from gitsync.model.objects import Object, dig, labels
from gitsync.sandbox.simulator import components, hosted_config, performance, recommend, statuses
from gitsync.sandbox.simulator.control_plane import GENERATED, KUBELET, ControlPlane
from gitsync.sandbox.simulator.hosted_config import PoolTuning
from gitsync.sandbox.simulator.machines import Machine
from gitsync.sandbox.simulator.node_tuning import arguments_config
from gitsync.sandbox.simulator.operand import Operand
from gitsync.sandbox.simulator.statuses import CPUS, HYPERSHIFT, NODE_POOL
from gitsync.sandbox.simulator.view import View, name_of

_MIRRORED = "performanceprofile-config"
_OUTPUTS = ("machineconfig", "kubeletconfig", "tuned", "status")
_STATUS = "nto-generated-performance-profile-status"


def mirror(plane: ControlPlane, tuning: PoolTuning) -> None:
    """HyperShift's part: copy the tuning to the control plane namespace."""
    if tuning.tuneds:
        plane.put(f"tuned-{plane.pool}", ["tuned-config"], "tuning", *tuning.tuneds)
    else:
        plane.remove(f"tuned-{plane.pool}")
    wanted = f"{tuning.profile_source}-{plane.pool}"
    plane.remove(*(name for name in map(name_of, plane.config_maps(_MIRRORED)) if name != wanted))
    if tuning.profile:
        plane.put(wanted, [_MIRRORED], "tuning", tuning.profile)


def profile_conditions(plane: ControlPlane) -> list[Object]:
    return [
        item for obj in plane.config_maps(_STATUS) for item in json.loads(obj["data"]["status"])["conditions"]
    ]


class HostedTuning:
    """It sees the mirrored ConfigMaps a step late, and the nodes' reports a step after they are made."""

    def __init__(self) -> None:
        #: The pool's Tuneds in the hosted cluster.
        self.tuneds: list[Object] = []
        self._agreed: list[Object] | None = None
        self._sources: set[str] = set()
        self._at_rest: object = None

    def step(self, view: View, plane: ControlPlane, machines: list[Machine]) -> None:
        inputs = (
            [obj["data"] for obj in plane.config_maps("tuned-config")],
            [(name_of(obj), obj["data"]) for obj in plane.config_maps(_MIRRORED)],
            [machine.boot_id for machine in machines],
        )
        if inputs != self._at_rest:
            writes = view.writes
            # What an earlier ConfigMap generated goes first, so a profile that moves is missing for a step.
            sources = {name_of(obj): obj for obj in plane.config_maps(_MIRRORED)}
            for source in self._sources - sources.keys():
                plane.remove(*(f"{kind}-{source}" for kind in _OUTPUTS))
            if view.writes == writes:
                for config_map in sources.values():
                    self._apply_profile(view, plane, config_map)
            self._sources = set(sources)
            moved = self._tune(view, plane, machines) or view.writes != writes
            self._at_rest = None if moved else inputs
            view.active |= moved
        view.degraded |= {machine.name for machine in machines if machine.operand and machine.operand.error}

    def _apply_profile(self, view: View, plane: ControlPlane, config_map: Object) -> None:
        profile, source = json.loads(config_map["data"]["tuning"]), name_of(config_map)
        name, problem = name_of(profile), ("", "")
        if components.paused(profile) or _taken(view, plane, name):
            return
        try:
            made = components.of(profile, {})
        except ValueError as error:
            problem = ("ComponentCreationFailed", str(error))
        else:
            plane.put(f"tuned-{source}", ["tuned-config"], "tuning", made.tuned, profile=name)
            [tuned] = hosted_config.hosted_tuneds(plane.pool, [made.tuned])
            if performance.waits_for_arguments(view) and tuned not in (self._agreed or []):
                problem = performance.WAITING
            else:
                plane.put(f"machineconfig-{source}", [GENERATED], "config", made.machine_config, profile=name)
                plane.put(
                    f"kubeletconfig-{source}",
                    [GENERATED, KUBELET],
                    "config",
                    made.kubelet_config,
                    profile=name,
                )
        plane.put(
            f"status-{source}", [_STATUS], "status", statuses.performance_profile(*problem), profile=name
        )

    def _tune(self, view: View, plane: ControlPlane, machines: list[Machine]) -> bool:
        """True if anything has moved, so that there is more to do."""
        texts_found = (obj["data"]["tuning"] for obj in plane.config_maps("tuned-config"))
        documents = [json.loads(part) for text in texts_found for part in text.split("\n---\n")]
        self.tuneds = hosted_config.hosted_tuneds(plane.pool, documents)
        if all(rule.match is not None for rule in recommend.rules(self.tuneds)):
            plane.remove(f"nto-mc-{plane.pool}")
        tuneds = [recommend.default_tuned(), *self.tuneds]
        rules, texts = recommend.rules(tuneds), recommend.profiles(tuneds)
        if texts is None:
            return False
        moved = False
        for machine in machines:
            rule, _ = recommend.winner(rules, machine.labels, [])
            operand = machine.operand
            if operand is None:
                machine.operand = Operand(rule, texts, CPUS, view.fails)
            elif operand.reloading:
                operand.load()
                moved = True
            elif (operand.rule, operand.texts) != (rule, texts):
                operand.receive(rule, texts)
                moved = True
        if not moved and _write_arguments(plane, [item.operand for item in machines if item.operand]):
            moved, self._agreed = self._agreed != self.tuneds, self.tuneds
        return moved


def _taken(view: View, plane: ControlPlane, profile: str) -> bool:
    """Whether another pool of the hosted cluster has a PerformanceProfile of this name already."""
    return any(
        obj["metadata"]["namespace"] == plane.namespace
        and labels(obj).get(f"{HYPERSHIFT}performanceProfileName") == profile
        and labels(obj).get(NODE_POOL) != plane.pool
        for obj in view.all("ConfigMap")
    )


def _write_arguments(plane: ControlPlane, operands: list[Operand]) -> bool:
    """True if a pool-wide rule is applied, and the nodes agree on its kernel arguments."""
    asking = [
        x for x in operands if x.applied and x.rule.match is None and x.rule.profile != "openshift-node"
    ]
    if not asking or len({operand.arguments for operand in operands}) > 1:
        return False
    name, arguments = f"nto-mc-{plane.pool}", asking[0].arguments
    live = hosted_config.manifests(name, dig(plane.find(name), "data", "config") or "")
    if list(arguments) != [word for item in live for word in item.value["spec"].get("kernelArguments", [])]:
        plane.put(name, [GENERATED], "config", arguments_config(plane.pool, {}, arguments))
    return True
