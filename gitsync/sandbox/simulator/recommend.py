"""Which of the Tuneds' rules wins on a node."""

from collections.abc import Sequence
from typing import NamedTuple

from gitsync.model.objects import Object, annotations, mapping, mappings
from gitsync.sandbox.simulator.machine_config import takes
from gitsync.sandbox.simulator.statuses import NTO_NAMESPACE, ROLE

DEFERRED = "tuned.openshift.io/deferred"


class RecommendRule(NamedTuple):
    profile: str
    match: list[Object] | None = None
    machine_config_labels: Object | None = None
    deferred: str = ""
    #: The operand's settings that restart TuneD: debug and reapply_sysctl.
    operand: tuple[bool, bool] = (False, True)


def default_tuned() -> Object:
    """The Tuned that the operator keeps in every cluster."""
    control_plane = [{"label": f"{ROLE}control-plane"}, {"label": f"{ROLE}infra"}]
    base = (
        "[main]\nsummary=What every node of the sandbox starts from\n"
        "include=-provider-${f:exec:cat:/var/lib/ocp-tuned/provider},openshift\n"
    )
    return {
        "apiVersion": "tuned.openshift.io/v1",
        "kind": "Tuned",
        "metadata": {"name": "default", "namespace": NTO_NAMESPACE},
        "spec": {
            "profile": [{"name": "openshift", "data": base}],
            "recommend": [
                {"profile": "openshift-control-plane", "priority": 30, "match": control_plane},
                {"profile": "openshift-node", "priority": 40},
            ],
        },
    }


def rules(tuneds: Sequence[Object]) -> list[RecommendRule]:
    """In the order in which they are tried."""
    ranked = [
        (
            (item.get("priority", 0), str(mapping(tuned, "metadata").get("name"))),
            RecommendRule(
                str(item.get("profile")),
                mappings(item, "match") if item.get("match") is not None else None,
                item.get("machineConfigLabels"),
                annotations(tuned).get(DEFERRED, ""),
                (
                    bool(mapping(item, "operand").get("debug")),
                    mapping(item, "operand", "tunedConfig").get("reapply_sysctl") is not False,
                ),
            ),
        )
        for tuned in tuneds
        for item in mappings(tuned, "spec", "recommend")
    ]
    return [rule for _, rule in sorted(ranked, key=lambda pair: pair[0])]


def profiles(tuneds: Sequence[Object]) -> dict[str, str] | None:
    """Every profile's text by name, or None if one name has two texts, which freezes the operator."""
    pairs = {
        (str(item.get("name")), str(item.get("data")))
        for tuned in tuneds
        for item in mappings(tuned, "spec", "profile")
    }
    by_name = dict(sorted(pairs))
    return by_name if len(by_name) == len(pairs) else None


def winner(
    ordered: Sequence[RecommendRule], labels: Object, pools: Sequence[Object]
) -> tuple[RecommendRule, bool]:
    """The first rule that hits, and whether it hit through one of the node's `pools`."""
    for rule in ordered:
        wanted = rule.machine_config_labels
        if (rule.match is not None or wanted is None) and _matches(rule.match or [], labels):
            return rule, False
        if wanted is not None and any(takes(pool, wanted) for pool in pools):
            return rule, True
    return RecommendRule("openshift-node"), False


def _matches(terms: list[Object], labels: Object) -> bool:
    # No pods run in the sandbox, so a pod term never holds.
    return not terms or any(
        term.get("type") != "pod"
        and term.get("label") in labels
        and term.get("value") in (None, labels[term["label"]])
        and _matches(mappings(term, "match"), labels)
        for term in terms
    )
