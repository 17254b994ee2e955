"""The simulated Node Tuning Operator: each node's Profile, and the MachineConfigs for kernel arguments."""

from collections.abc import Mapping
from typing import NamedTuple

from gitsync.model.objects import Object, annotations, dig, labels, mappings
from gitsync.sandbox.simulator import recommend
from gitsync.sandbox.simulator.machine_config import machine_config, pools_of, takes
from gitsync.sandbox.simulator.operand import Operand
from gitsync.sandbox.simulator.recommend import DEFERRED, RecommendRule
from gitsync.sandbox.simulator.statuses import CPUS, NTO_NAMESPACE
from gitsync.sandbox.simulator.view import View, name_of

GENERATED_BY = "tuned.openshift.io/generated-by-controller-version"


class _Assignment(NamedTuple):
    """A node's rule, the pool that it follows, and the pool whose kernel arguments it asks for, if any."""

    rule: RecommendRule
    pool: str
    asks: str


def arguments_config(pool: str, config_labels: Object, arguments: tuple[str, ...]) -> Object:
    spec = {"kernelArguments": list(arguments)}
    return machine_config(f"50-nto-{pool}", config_labels, spec, annotations={GENERATED_BY: "simulated"})


class NodeTuning:
    def __init__(self) -> None:
        #: By pool, the generation of each Tuned with which its nodes last agreed on kernel arguments.
        self.agreed: dict[str, dict[str, int]] = {}
        self._operands: dict[str, Operand] = {}
        self._boots: dict[str, str] = {}
        self._at_rest: object = None

    def step(self, view: View) -> None:
        current = [dict(obj) for obj in view.all("Tuned") if obj["metadata"]["namespace"] == NTO_NAMESPACE]
        tuneds = view.late("tuneds", current)
        if tuneds is None:
            return
        nodes, pools = view.all("CoreNode"), view.all("MachineConfigPool")
        inputs = (
            tuneds,
            [(name_of(node), labels(node), _boot(node)) for node in nodes],
            [(name_of(pool), pool["metadata"]["generation"]) for pool in pools],
            [obj["spec"] for obj in view.all("MachineConfig") if GENERATED_BY in annotations(obj)],
        )
        if inputs != self._at_rest:
            self._at_rest = None if self._reconcile(view, tuneds, nodes, pools) else inputs
            view.active |= self._at_rest is None
        view.degraded |= {name for name, operand in self._operands.items() if operand.error}

    def _reconcile(self, view: View, tuneds: list[Object], nodes: list[Object], pools: list[Object]) -> bool:
        """True if anything has moved, so that there is more to do."""
        rules, texts = recommend.rules(tuneds), recommend.profiles(tuneds)
        _prune(view, rules, pools)
        if texts is None:
            return False
        assigned = {name_of(node): _assign(node, rules, pools) for node in nodes}
        # What the nodes report in this step, the operator sees in the next.
        generations = {name_of(tuned): tuned["metadata"]["generation"] for tuned in tuneds}
        agreed = self.agreed | dict.fromkeys(self._write_arguments(view, assigned, texts), generations)
        moved, may_reload, self.agreed = agreed != self.agreed, True, agreed
        for node in (node for node in nodes if labels(node).get("kubernetes.io/os") == "linux"):
            name = name_of(node)
            rule, new = assigned[name].rule, name not in self._operands
            if new:
                self._operands[name] = _start(view, node, rule, texts)
            operand = self._operands[name]
            restarts = operand.reloading or self._boots.get(name, _boot(node)) != _boot(node)
            self._boots[name] = _boot(node)
            if restarts:
                operand.load()
            news = (operand.rule, operand.texts) != (rule, texts)
            # One node a step begins a reload, so that a re-tune can be seen under way.
            if news and (may_reload or not operand.affected_by(rule, texts)):
                operand.receive(rule, texts)
                may_reload &= not operand.reloading
            if new or restarts or news:
                operand.publish(view, node)
                moved = True
        return moved

    def _write_arguments(
        self, view: View, assigned: dict[str, _Assignment], texts: Mapping[str, str]
    ) -> set[str]:
        """Returns the pools whose nodes have all reported, and agree."""
        reported = {
            name: operand
            for name, operand in self._operands.items()
            if name in assigned
            and (operand.rule, operand.texts) == (assigned[name].rule, texts)
            and not operand.reloading
        }
        agreed = set()
        for name, operand in reported.items():
            rule, _, pool = assigned[name]
            if not pool or pool in agreed or not operand.applied:
                continue
            members = [reported.get(node) for node, item in assigned.items() if item.pool == pool]
            if None in members or len({member.arguments for member in members if member}) > 1:
                continue
            agreed.add(pool)
            live = view.named("MachineConfig", f"50-nto-{pool}")
            if list(operand.arguments) != (dig(live, "spec", "kernelArguments") or []):
                view.put(
                    arguments_config(
                        pool, labels(live) or rule.machine_config_labels or {}, operand.arguments
                    )
                )
        return agreed


def _boot(node: Object) -> str:
    return str(dig(node, "status", "nodeInfo", "bootID"))


def _assign(node: Object, rules: list[RecommendRule], pools: list[Object]) -> _Assignment:
    mine = pools_of(node, pools)
    rule, by_pool = recommend.winner(rules, labels(node), [pool for pool in pools if name_of(pool) in mine])
    takers = _takers(rule, pools) if by_pool else []
    # The operator refuses labels that several pools take.
    return _Assignment(rule, mine[0] if mine else "", takers[0] if len(takers) == 1 else "")


def _takers(rule: RecommendRule, pools: list[Object]) -> list[str]:
    wanted = rule.machine_config_labels
    return [] if wanted is None else [name_of(pool) for pool in pools if takes(pool, wanted)]


def _start(view: View, node: Object, rule: RecommendRule, texts: Mapping[str, str]) -> Operand:
    """A node runs what its Profile says. One without a Profile is new, and starts as it should be."""
    if profile := view.named("Profile", name_of(node), NTO_NAMESPACE):
        rule = RecommendRule(
            profile["spec"]["config"]["tunedProfile"], deferred=annotations(profile).get(DEFERRED, "")
        )
        texts = {item["name"]: item["data"] for item in mappings(profile, "spec", "profile")}
    return Operand(rule, texts, int(dig(node, "status", "capacity", "cpu") or CPUS), view.fails)


def _prune(view: View, rules: list[RecommendRule], pools: list[Object]) -> None:
    """Of several pools that take a rule's labels, only the first by name keeps its MachineConfig."""
    kept = {f"50-nto-{pool}" for rule in rules for pool in _takers(rule, pools)[:1]}
    for config in view.all("MachineConfig"):
        if GENERATED_BY in annotations(config) and name_of(config) not in kept:
            view.delete(config)
