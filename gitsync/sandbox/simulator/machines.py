"""A NodePool's machines, as Cluster API replaces them or the in-place upgrader reboots them."""

import itertools
import json
from dataclasses import dataclass
from typing import NamedTuple

from gitsync.model.objects import Object, dig, mapping
from gitsync.sandbox.simulator import disruption, statuses
from gitsync.sandbox.simulator.operand import Operand
from gitsync.sandbox.simulator.statuses import NODE_POOL, ROLE
from gitsync.sandbox.simulator.view import View, batch_size, name_of


class BootTarget(NamedTuple):
    """What a machine boots with: the hash of a configuration, and a release."""

    config: str
    version: str


@dataclass
class Machine:
    """One machine of a NodePool.

    `reboots` counts those of the machines that this one has replaced too, and each replacement.
    """

    name: str
    labels: Object
    running: BootTarget
    boot_id: str
    next: BootTarget | None = None
    broken: bool = False
    reboots: int = 0
    operand: Operand | None = None


class Machines:
    """A machine takes a step to update. `pool` is the NodePool as the operator last handed it on."""

    def __init__(self, pool: Object, target: BootTarget) -> None:
        self.pool, self.target, self.paused = pool, target, False
        self.all: list[Machine] = []
        #: By the hash of a configuration, what the ignition server serves. An invalid one is absent.
        self.payloads: dict[str, Object] = {}
        self._serial = itertools.count()
        self.scale(dig(pool, "status", "replicas") or 0)

    @property
    def in_place(self) -> bool:
        return bool(self.pool["spec"]["management"]["upgradeType"] == "InPlace")

    @property
    def behind(self) -> list[Machine]:
        return [item for item in self.all if item.running != self.target or item.broken or item.next]

    @property
    def available(self) -> int:
        """A replacement comes up beside the old machine, which serves until then."""
        return sum(not (item.broken or (self.in_place and item.next)) for item in self.all)

    def scale(self, size: int) -> None:
        """To `replicas`. No autoscaler runs, so an autoscaled pool keeps `size`, within its bounds."""
        spec = self.pool["spec"]
        if bounds := spec.get("autoScaling"):
            size = min(max(size, bounds.get("min", 0)), bounds["max"])
        size = 0 if dig(spec, "platform", "type") == "None" else spec.get("replicas", size)
        self.all = self.all[:size] + [self._new(self.target) for _ in range(size - len(self.all))]

    def step(self, view: View) -> int:
        """Returns how many machines are yet to be rebooted or replaced, unless the roll is held."""
        for index, machine in enumerate(self.all):
            if machine.next:
                self.all[index] = self._finish(view, machine, machine.next)
                view.active = True
        management = self.pool["spec"]["management"]
        if self.in_place:
            # The upgrader works from the MachineSet's target, and does not look whether that is paused.
            held, batch = False, dig(management, "inPlace", "maxUnavailable")
        else:
            held = self.paused or dig(management, "replace", "strategy") == "OnDelete"
            batch = dig(management, "replace", "rollingUpdate", "maxSurge")
        behind = sorted(self.behind, key=lambda machine: not machine.broken)
        if held or self.target.config not in self.payloads:
            return 0
        for machine in behind[: batch_size(batch, len(self.all))]:
            if machine.running != self.target:
                machine.next, view.active = self.target, True
        return sum(machine.broken or self._disrupts(machine.running, self.target) for machine in behind)

    def _disrupts(self, old: BootTarget, new: BootTarget) -> bool:
        payloads = self.payloads.get(old.config), self.payloads.get(new.config)
        return (
            not self.in_place
            or old.version != new.version
            or disruption.reboots(*payloads, disruption.BUILT_IN)
        )

    def _finish(self, view: View, machine: Machine, target: BootTarget) -> Machine:
        reboots = machine.reboots + self._disrupts(machine.running, target)
        if not self.in_place:
            machine = self._new(target)
        elif reboots != machine.reboots:
            machine.boot_id, machine.operand = statuses.boot_id(machine.boot_id), None
        machine.running, machine.next, machine.reboots = target, None, reboots
        machine.broken = view.fails(json.dumps(self.payloads.get(target.config)))
        return machine

    def _new(self, target: BootTarget) -> Machine:
        """A node gets the pool's labels once, as it joins."""
        name = f"{name_of(self.pool)}-{next(self._serial)}"
        node_labels = {
            "kubernetes.io/hostname": name,
            "kubernetes.io/os": "linux",
            "kubernetes.io/arch": self.pool["spec"].get("arch", "amd64"),
            f"{ROLE}worker": "",
            NODE_POOL: name_of(self.pool),
            **mapping(self.pool, "spec", "nodeLabels"),
        }
        return Machine(name, node_labels, target, statuses.boot_id(name))
