"""The simulated operators, held to what the real operators' code did with each edit in tests/recorded."""

import json
import re
from pathlib import Path

import pytest

from gitsync.model.objects import annotations, conditions, dig, labels, mappings
from gitsync.sandbox.admin import identify
from gitsync.sandbox.simulator import generated
from gitsync.sandbox.simulator.recommend import default_tuned
from gitsync.sandbox.simulator.simulator import Simulator
from tests.support.recorded import OPERATORS, cases
from tests.support.simulated import NOW
from tests.support.store import SharingStore

# The answers are those of the operators' main branches, which were past 4.22.
RELEASE = {
    "apiVersion": "config.openshift.io/v1",
    "kind": "ClusterVersion",
    "metadata": {"name": "version"},
    "status": {"desired": {"version": "4.22.0"}},
}
DOCS = Path(__file__).parents[3] / "docs" / "sandbox.md"


def says(pattern, *parts):
    """A test of whether some parts of a case, as JSON, hold a pattern."""
    return lambda case: re.search(pattern, json.dumps([case.get(part) for part in parts]))


def both(first, second):
    return lambda case: first(case) and second(case)


def names_a_missing_config_map(case):
    """Then the pool was stuck before the edit, with a config that only its hash shows."""
    names = {obj["metadata"]["name"] for obj in (*case["cluster"], *case["before"])}
    return any(
        item["name"] not in names for obj in case["before"] for item in mappings(obj, "spec", "config")
    )


GIT = ("before", "after")
# Under the names that docs/sandbox.md gives them.
NOT_SIMULATED = {
    "Refusals": lambda case: "refused" in case["expected"],
    "TuneD functions and conditions": says(r"\$\{f:|uname_regex|cpuinfo_regex", *GIT),
    "Other CPUs": both(says("arm64|AMD", "cluster"), says("PerformanceProfile", *GIT)),
    "Newer PerformanceProfile fields": says('ovsDpdk|"mixedCpus": true', *GIT),
    "Cloud providers": says("provider-", *GIT),
    "Restarts of TuneD": says('"debug": true', *GIT),
    "Earlier states": lambda case: (
        "earlier state" in case.get("note", "")
        or both(says("KubeletConfig", "before"), says("MediumUpdate|LowUpdate", "before"))(case)
        or names_a_missing_config_map(case)
    ),
    # These answers did not run the Machine Config Operator, whose own answers say that the pool keeps it.
    "A KubeletConfig that leaves its pool": says(
        '"machineConfigPoolSelector": {"(?!match|pools.operator)', "after"
    ),
}


def as_simulated(case):
    """A case's cluster, with the simulator's content in the place of digests. Its pools roll all at once."""
    node_config = next((obj["spec"] for obj in case["before"] if obj["kind"] == "Node"), {})
    pools = [obj["metadata"]["name"] for obj in case["cluster"] if obj["kind"] == "MachineConfigPool"]
    own = [config for pool in pools for config in generated.from_node_config(pool, node_config)]
    installed = {identify(obj): obj for obj in (*generated.templates(), *own)}
    if any(obj["kind"] == "MachineConfiguration" for obj in case["cluster"]):
        yield from generated.templates()
    for obj in case["cluster"]:
        if obj["kind"] == "MachineConfigPool":
            spec = {**obj["spec"], "maxUnavailable": "100%"}
            spec.pop("configuration", None)
            yield {**obj, "spec": spec}
        elif obj["kind"] == "NodePool":
            management = {**obj["spec"]["management"], "inPlace": {"maxUnavailable": "100%"}}
            management["replace"] = {"rollingUpdate": {"maxSurge": "100%"}}
            yield {**obj, "spec": {**obj["spec"], "management": management}}
        else:
            yield installed.get(identify(obj), obj)


def commit(store, old, new):
    """Write `new` over `old`, as an apply would."""
    before = {identify(obj): obj for obj in old}
    for obj in new:
        was = before.pop(identify(obj), None)
        if obj["kind"] == "NodePool":
            store.patch(*identify(obj), {"spec": {**dict.fromkeys(dig(was, "spec") or ()), **obj["spec"]}})
        else:
            parts = {"annotations": annotations, "labels": labels}
            metadata = {key: dict.fromkeys(part(was)) | part(obj) for key, part in parts.items()}
            store.apply({"data": {}, **obj, "metadata": obj["metadata"] | metadata})
    for ref in before:
        store.delete(*ref)


def play(operator, case):
    """What is rebooted or replaced: nodes, or for a hosted cluster, pools."""
    store = SharingStore([RELEASE, default_tuned()] if operator == "node-tuning" else [RELEASE])
    for obj in as_simulated(case):
        store.apply(obj)
    simulator = Simulator(store, delay=0, now=lambda: NOW)
    # Where the cluster has none of a deferred Tuned's arguments, the nodes were up before that Tuned.
    if says("/deferred", "before")(case) and not says("50-nto-", "cluster")(case):
        simulator.settle()
    for old, new in (([], case["before"]), (case["before"], case["after"])):
        simulator.forget_reboots()
        commit(store, old, new)
        simulator.settle()
    counts = simulator.reboots().items()
    hit = {pool if "/" in pool else node for pool, nodes in counts for node, count in nodes.items() if count}
    # No ignition server ran for the answers, so they count a roll that gets no further than its payload.
    return hit | {
        "/".join(identify(pool)[1:])
        for pool in store.list("NodePool")
        if dig(conditions(pool), "ValidGeneratedPayload", "reason") == "InvalidConfig"
    }


def disrupted(expected):
    effects = expected.get("nodes") or expected.get("pools") or {}
    return {name for name, effect in effects.items() if effect in ("reboot", "replace")}


@pytest.mark.parametrize("operator", OPERATORS)
def test_the_simulator_disrupts_what_the_operators_did(operator):
    recorded = cases(operator).values()
    played = [case for case in recorded if not any(has(case) for has in NOT_SIMULATED.values())]
    wrong = [
        f"{case['id']} ({case['title']}): {sorted(found)}, not {sorted(disrupted(case['expected']))}"
        for case in played
        if (found := play(operator, case)) != disrupted(case["expected"])
    ]
    assert wrong == []
    assert len(played) > 0.75 * len(recorded)


@pytest.mark.parametrize("feature", NOT_SIMULATED)
def test_the_manual_says_what_is_left_out(feature):
    assert f"| {feature} |" in DOCS.read_text()
