"""The simulated HyperShift operator: it rolls a NodePool when what its nodes boot with changes."""

import re
from datetime import datetime
from typing import NamedTuple

from gitsync.model.objects import Object, annotations, conditions, dig
from gitsync.sandbox.simulator import hosted_config, hosted_tuning, statuses
from gitsync.sandbox.simulator.control_plane import GENERATED, KUBELET, ControlPlane
from gitsync.sandbox.simulator.hosted_config import InvalidReference, Manifest, PoolTuning
from gitsync.sandbox.simulator.ignition import InvalidConfig
from gitsync.sandbox.simulator.machines import BootTarget, Machines
from gitsync.sandbox.simulator.statuses import CURRENT_CONFIG, condition
from gitsync.sandbox.simulator.view import View, name_of

_PROFILE = "performance.operator.openshift.io/"


class _Request(NamedTuple):
    """A NodePool's spec with what its two lists lead to. A string in the place of a list is its error."""

    generation: int
    spec: Object
    configs: list[Manifest] | str
    tuning: PoolTuning | str


def version_of(pool: Object) -> str:
    """The release in the tag of a NodePool's image."""
    found = re.search(r":(\d+\.\d+\.\d+)", pool["spec"]["release"]["image"])
    return found[1] if found else dig(pool, "status", "version") or statuses.HOSTED_VERSION


class NodePools:
    def __init__(self) -> None:
        #: By UID.
        self.all: dict[str, NodePool] = {}

    def step(self, view: View, outages: set[str]) -> None:
        live = {pool["metadata"]["uid"]: pool for pool in view.all("NodePool")}
        self.all = {uid: self.all.get(uid) or NodePool(view, pool) for uid, pool in live.items()}
        if not live:
            return
        config_maps = {(obj["metadata"]["namespace"], name_of(obj)): obj for obj in view.all("ConfigMap")}
        for uid, pool in live.items():
            self.all[uid].down = self.all[uid].plane.full_name in outages
            self.all[uid].step(view, pool, view.late(uid, _request(pool, config_maps)))


def _request(pool: Object, config_maps: hosted_config.ConfigMaps) -> _Request:
    configs: list[Manifest] | str
    tuning: PoolTuning | str
    try:
        configs = hosted_config.configs(pool, config_maps)
    except InvalidReference as error:
        configs = str(error)
    try:
        tuning = hosted_config.tuning(pool, config_maps)
    except InvalidReference as error:
        tuning = str(error)
    return _Request(pool["metadata"]["generation"], pool["spec"], configs, tuning)


class NodePool:
    """One pool. `_reconcile` keeps the operator's order, which decides what a failure or pause skips."""

    def __init__(self, view: View, pool: Object) -> None:
        self.plane, self.tuning, self.down = ControlPlane(view, pool), hosted_tuning.HostedTuning(), False
        running = BootTarget(
            annotations(pool).get(CURRENT_CONFIG, statuses.config_hash()), _running_version(pool)
        )
        self.machines = Machines(dict(pool), running)
        self.machines.payloads[statuses.config_hash()] = hosted_config.payload([])
        # By target, the ignition server's complaint, or "". A target is here once it has a token Secret.
        self._tokens = {running: ""}
        self._mirrored = False

    def step(self, view: View, pool: Object, request: _Request | None) -> None:
        machines = self.machines
        if self._mirrored:
            self.tuning.step(view, self.plane, machines.all)
        found: list[Object] = []
        target = self._reconcile(view, pool, request, found) if request else None
        if left := machines.step(view):
            view.disrupted[self.plane.full_name] = left
        if any(machine.broken for machine in machines.all):
            view.degraded.add(self.plane.full_name)
        if dig(pool, "spec", "platform", "type") != "None":
            self.plane.publish(machines, self._available())
        if request:
            self._report(view, pool, request.generation, target, found)

    def _reconcile(
        self, view: View, pool: Object, request: _Request, found: list[Object]
    ) -> BootTarget | None:
        """Adds conditions to `found`. Returns the target if it got as far as handing it to the machines."""
        paused = _paused(request.spec.get("pausedUntil", "false"), view.now())
        found.append(
            condition("ReconciliationActive", not paused, f"Reconciliation{'Paused' if paused else 'Active'}")
        )
        if isinstance(request.configs, str):
            self._refuse(view, found, "ValidMachineConfig", request.configs)
            return None
        made = [
            manifest
            for obj in self.plane.config_maps(GENERATED)
            for manifest in hosted_config.manifests(name_of(obj), obj["data"]["config"])
        ]
        manifests = sorted([*request.configs, *made], key=lambda manifest: manifest.text)
        asked = {**pool, "spec": request.spec}
        target = BootTarget(
            statuses.config_hash([manifest.text for manifest in manifests]), version_of(asked)
        )
        found += [*self._progress(view, pool, target), *self._health()]

        own = sum(manifest.value["kind"] == "KubeletConfig" for manifest in request.configs)
        if own + len(self.plane.config_maps(KUBELET)) > 1:
            self._refuse(view, found, "ValidMachineConfig", "a NodePool can have one KubeletConfig")
            return None
        found.append(condition("ValidMachineConfig", True))
        if isinstance(request.tuning, str):
            self._refuse(view, found, "ValidTuningConfig", request.tuning)
            return None
        found.append(condition("ValidTuningConfig", True))
        hosted_tuning.mirror(self.plane, request.tuning)
        view.active |= not self._mirrored
        self._mirrored = True
        found += [{**x, "type": _PROFILE + x["type"]} for x in hosted_tuning.profile_conditions(self.plane)]

        self.machines.paused = paused
        if paused:
            return None
        if target not in self._tokens or not (
            self._tokens[target] or target.config in self.machines.payloads
        ):
            self._tokens[target], view.active = self._generate(target, manifests), True
        self.machines.pool, self.machines.target = asked, target
        self.machines.scale(len(self.machines.all))
        return target

    def _refuse(self, view: View, found: list[Object], name: str, message: str) -> None:
        found.append(condition(name, False, "ValidationFailed", message))
        view.degraded.add(self.plane.full_name)

    def _generate(self, target: BootTarget, manifests: list[Manifest]) -> str:
        try:
            self.machines.payloads[target.config] = hosted_config.payload(manifests)
        except InvalidConfig as error:
            return f"Failed to generate payload: {error}"
        return ""

    def _progress(self, view: View, pool: Object, target: BootTarget) -> list[Object]:
        """These compare with the last roll that finished, so a revert ends `UpdatingConfig` at once."""
        updating = condition("UpdatingConfig", False)
        if annotations(pool).get(CURRENT_CONFIG) != target.config:
            message = f"Updating config in progress. Target config: {target.config}"
            updating = condition("UpdatingConfig", True, message=message)
            if self.machines.in_place and (failed := [x.name for x in self.machines.all if x.broken]):
                updating = condition(
                    "UpdatingConfig", False, "InplaceUpgradeFailed", f"Node {failed[0]} is degraded"
                )
        payload = condition("ValidGeneratedPayload", True)
        if target not in self._tokens:
            payload = condition("ValidGeneratedPayload", False, "NotFound", "the token Secret was not found")
        elif complaint := self._tokens[target]:
            payload |= {"status": "", "reason": "InvalidConfig", "message": complaint}
            view.degraded.add(self.plane.full_name)
        return [updating, condition("UpdatingVersion", _running_version(pool) != target.version), payload]

    def _health(self) -> list[Object]:
        machines, names = self.machines.all, ("AllMachinesReady", "AllNodesHealthy")
        if not machines:
            return [condition(name, False, "NotFound", "No Machines are created") for name in names]
        if failed := sum(self.down or machine.broken for machine in machines):
            message = f"{failed} of {len(machines)} machines are not healthy"
            return [condition(name, False, "NodeConditionsFailed", message) for name in names]
        if any(machine.next for machine in machines):
            reason = "NodeConditionsFailed" if self.machines.in_place else "WaitingForNodeRef"
            return [condition(name, False, reason) for name in names]
        return [condition(name, True) for name in names]

    def _available(self) -> int:
        return 0 if self.down else self.machines.available

    def _report(
        self, view: View, pool: Object, generation: int, target: BootTarget | None, found: list[Object]
    ) -> None:
        """A condition that the reconcile did not reach stays as it was."""
        machines, status, by_type = self.machines, {}, dict(conditions(pool))
        if dig(pool, "spec", "platform", "type") == "None":
            by_type.pop("Ready", None)
        elif target:
            ready = self._available() == len(machines.all)
            found.append(condition("Ready", ready, "AsExpected" if ready else "WaitingForAvailableMachines"))
            status["replicas"] = self._available()
        if target and not machines.behind and self._available() == len(machines.all):
            view.patch(pool, {"metadata": {"annotations": statuses.node_pool_annotations(*target)}})
            self._tokens = {target: self._tokens[target]}
        if target and not self.plane.config_maps("performanceprofile-config"):
            by_type = {name: item for name, item in by_type.items() if not name.startswith(_PROFILE)}
        for item in found:
            # The copy of a PerformanceProfile's conditions is refreshed only for a new generation.
            copied = item["type"].startswith(_PROFILE) and dig(by_type, item["type"], "observedGeneration")
            if copied != generation:
                by_type[item["type"]] = {**item, "observedGeneration": generation}
        finished = target and not machines.behind
        version = {"version": target.version if target and finished else _running_version(pool)}
        view.set_status(pool, {**status, **version, "conditions": list(by_type.values())})


def _running_version(pool: Object) -> str:
    return dig(pool, "status", "version") or version_of(pool)


def _paused(until: str, now: datetime) -> bool:
    try:
        return datetime.fromisoformat(until).timestamp() > now.timestamp()
    except ValueError:
        return until == "true"
