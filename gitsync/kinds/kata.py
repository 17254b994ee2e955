"""KataConfig: which workers run sandboxed containers. Nodes reboot as they join the pool or leave it."""

from collections.abc import Iterator
from dataclasses import replace

from gitsync.kinds import views
from gitsync.kinds.kind import Kind
from gitsync.kinds.schema import BOOLEAN, SELECTOR, STRING, fields, with_defaults
from gitsync.kinds.selector_checks import check_selector
from gitsync.model.desired import Desired
from gitsync.model.findings import Finding
from gitsync.model.objects import Object, Ref, dig, mapping
from gitsync.model.plan import Effect, Impact
from gitsync.model.selectors import keys
from gitsync.model.words import listed
from gitsync.nodes.rendering import differing
from gitsync.nodes.state import CheckContext, Transition
from gitsync.nodes.topology import (
    KATA_ELIGIBLE,
    KATA_POOL,
    Topology,
    custom,
    kata_config,
    kata_nodes,
    topologies,
)

_SELECTOR = "kataConfigPoolSelector"
_CHOICE = (_SELECTOR, "checkNodeEligibility")
_GATES = Ref("KataFeatureGates", "openshift-sandboxed-containers-operator", "osc-feature-gates")


def _normal(spec: Object) -> Object:
    """A null, an empty and an absent selector all mean every worker."""
    selector = {key: part for key, part in mapping(spec, _SELECTOR).items() if part}
    return {**views.without(spec, _SELECTOR), **({_SELECTOR: selector} if selector else {})}


def _view(spec: Object) -> Object:
    result: Object = views.reshaped(spec, kataConfigPoolSelector=views.selector)
    return result


def _settings(config: Object | None) -> Object:
    return _view(_normal(with_defaults(mapping(config, "spec"), KIND.schema)))


def _stalled(config: Object | None, topology: Topology) -> bool:
    """With the eligibility check on and no eligible node, the operator waits and moves nothing."""
    checks = dig(config, "spec", "checkNodeEligibility") and not dig(config, "spec", "enablePeerPods")
    return bool(checks) and not any(given.get(KATA_ELIGIBLE) == "true" for given in topology.nodes.values())


def _moves(transition: Transition) -> Iterator[Impact]:
    before, after = transition.derived(topologies)
    old, new = kata_config(transition.before), kata_config(transition.after)
    changed = differing(_settings(old), _settings(new))
    settings = [field for field in changed if field not in _CHOICE]
    if old is not None and not changed:
        return
    if after.assumed:
        reason = f"Kata changes {listed(changed)}" if old else "Kata is installed"
        yield after.impact(KATA_POOL, Effect.REBOOT, reason)
    elif _stalled(new, after):
        return
    elif before.converged:
        if old is None or settings:
            reason = (
                "Kata is installed on a converged cluster"
                if old is None
                else f"Kata changes {listed(settings)}"
            )
            yield after.impact("master", Effect.REBOOT, reason, certain=old is None)
    else:
        were, will = kata_nodes(old, before), kata_nodes(new, after)
        for nodes, reason, certain in (
            (will - were, "join the Kata pool", True),
            (were - will, "leave the Kata pool", True),
            (were & will if settings else (), f"Kata changes {listed(settings)}", False),
        ):
            if nodes:
                yield after.impact(KATA_POOL, Effect.REBOOT, reason, certain=certain, nodes=sorted(nodes))


def _predict(transition: Transition) -> Iterator[Impact]:
    mode = dig(transition.before.get(_GATES), "data", "deploymentMode")
    without_pools = (
        not transition.before.all("MachineConfigPool")
        and "MachineConfigPool" not in transition.before.unknown
    )
    for impact in _moves(transition):
        if mode == "DaemonSet" or (mode == "DaemonSetFallback" and without_pools):
            note = "DaemonSet mode: the operator waits for someone else to reboot the nodes"
            impact = replace(impact, effect=Effect.DEFERRED, notes=(note,))
        yield impact


def _check(desired: Desired) -> Iterator[Finding]:
    return check_selector(desired, _SELECTOR)


def _check_all(context: CheckContext) -> Iterator[Finding]:
    configs = context.state.all(KIND.name)
    for desired in context.of(KIND.name):
        if others := [ref.name for ref in configs if ref != desired.ref]:
            cause = f"the operator allows one KataConfig, and there is also {listed(others)}"
            fix = "keep one, under the name that the cluster has"
            yield desired.error("second-kataconfig", cause, fix, ("metadata", "name"))
        else:
            yield from _check_selection(desired, context)


def _check_selection(desired: Desired, context: CheckContext) -> Iterator[Finding]:
    path = ("spec", _SELECTOR)
    old, new = kata_config(context.transition.before), kata_config(context.state)
    before, after = context.transition.derived(topologies)
    if before.converged:
        return
    narrow = keys(dig(new, *path))
    if context.live and not narrow and (old is None or keys(dig(old, *path))):
        cause = "a null or empty selector means every worker, and each that joins reboots"
        yield desired.warning("kata-all-workers", cause, "select the nodes by a label", path)
    if after.assumed:
        return
    chosen = kata_nodes(new, after)
    if not chosen:
        eligibility = f", and that nodes carry {KATA_ELIGIBLE}=true" if dig(new, "spec", _CHOICE[1]) else ""
        yield desired.warning(
            "selects-nothing", "it selects no worker", f"check the labels{eligibility}", path
        )
    rivals = {
        node: set(custom(after.claiming(node))) - {KATA_POOL}
        for node in sorted(chosen - kata_nodes(old, before))
    }
    if torn := [node for node, pools in rivals.items() if pools]:
        pools = listed(sorted({pool for found in rivals.values() for pool in found}))
        cause = f"{listed(torn)} would be in two custom pools, {KATA_POOL} and {pools}"
        yield desired.error(
            "two-custom-pools", cause, "such a node goes unmanaged: narrow the selector", path
        )


KIND: Kind = Kind(
    "KataConfig",
    "kataconfiguration.openshift.io/v1",
    "kataconfigs",
    whole=False,
    schema=fields(
        checkNodeEligibility={**BOOLEAN, "default": False},
        enablePeerPods={**BOOLEAN, "default": False},
        kataConfigPoolSelector=SELECTOR,
        logLevel={**STRING, "default": "info"},
    ),
    context=("MachineConfigPool", "CoreNode"),
    impact_context=(_GATES.kind, "Tuned", "MachineConfig"),
    normal=_normal,
    view=_view,
    check=_check,
    check_all=_check_all,
    predict=_predict,
)
