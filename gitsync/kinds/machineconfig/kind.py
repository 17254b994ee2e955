"""MachineConfig: files, units and kernel arguments for the pools that select it."""

import re
from collections.abc import Hashable, Iterator

from gitsync.kinds import views
from gitsync.kinds.kind import Kind
from gitsync.kinds.machineconfig import checks, ignition
from gitsync.kinds.schema import BOOLEAN, OPEN, STRING, STRINGS, fields
from gitsync.model.findings import Finding
from gitsync.model.objects import Object, Ref, annotations, labels, mapping
from gitsync.model.plan import Effect, Impact
from gitsync.model.words import listed
from gitsync.nodes import rendering
from gitsync.nodes.state import CheckContext, ClusterState, Transition
from gitsync.nodes.topology import topologies

_GENERATED_NAME = re.compile(
    r"rendered-.+|50-nto-.+|50-performance-.+|50-enable-sandboxed-containers-extension|9[789]-.+-generated-.+"
    r"|00-(master|worker)|01-(master|worker)-(kubelet|container-runtime)"
)
_POLICY = Ref("MachineConfiguration", "", "cluster")


def _reserved(ref: Ref, obj: Object) -> str | None:
    stamped = any(key.endswith("/generated-by-controller-version") for key in annotations(obj))
    return "an operator" if stamped or _GENERATED_NAME.fullmatch(ref.name) else None


def _trim(obj: Object) -> Object:
    """Every rendered config that a pool ever had stays in the cluster, and none is of use here."""
    return views.without(obj, "spec") if obj["metadata"]["name"].startswith("rendered-") else obj


def _digested(obj: Object) -> Object:
    result: Object = views.reshaped(obj, spec=lambda spec: views.reshaped(spec, config=ignition.digested))
    return result


def _view(spec: Object) -> Object:
    result: Object = views.reshaped(spec, config=ignition.view, kernelArguments=views.arguments)
    return result


def _pools(ref: Ref, transition: Transition) -> set[str]:
    after = transition.derived(topologies)[1]
    return {pool for version in transition.versions(ref) for pool in after.taking(labels(version))}


def _renderings(transition: Transition) -> dict[str, tuple[rendering.Rendered, rendering.Rendered]]:
    after = transition.derived(topologies)[1]

    def of(state: ClusterState, pool: str) -> rendering.Rendered:
        return rendering.render(c for c in state.all(KIND.name).values() if pool in after.taking(labels(c)))

    pools = {pool for ref, _, _ in transition.pairs(KIND.name) for pool in _pools(ref, transition)}
    return {pool: (of(transition.before, pool), of(transition.after, pool)) for pool in sorted(pools)}


def _check_all(context: CheckContext) -> Iterator[Finding]:
    yield from checks.check_all(context)
    for desired in context.of(KIND.name):
        if context.knows(KIND.name) and desired.ref in context.transition.edits:
            own = {
                part for v in context.transition.versions(desired.ref) for part in rendering.render([v]).fixed
            }
            for pool in sorted(_pools(desired.ref, context.transition)):
                before, after = context.transition.derived(_renderings)[pool]
                if parts := sorted(own.intersection(rendering.differing(before.fixed, after.fixed))):
                    cause = f"pool {pool} would degrade: {listed(parts)} cannot change after installation"
                    yield desired.error("unreconcilable", cause, "leave that part as it was", ("spec",))


def _predict(transition: Transition) -> Iterator[Impact]:
    topology, unknown = transition.derived(topologies)[1], transition.before.unknown.get(_POLICY.kind)
    policy = mapping(
        transition.before.get(_POLICY), "status", "nodeDisruptionPolicyStatus", "clusterPolicies"
    )
    for pool, (before, after) in transition.derived(_renderings).items():
        if found := rendering.action(before, after, policy):
            doubt = found.by_policy and unknown and not topology.assumed
            reason = found.reason + (f"; unless a disruption policy covers it ({unknown})" if doubt else "")
            yield topology.impact(pool, found.effect, reason, certain=not doubt)
        elif unknown and before.core_user != after.core_user and not topology.assumed:
            reason = f"changes SSH keys, for which a disruption policy may ask a reboot ({unknown})"
            yield topology.impact(pool, Effect.REBOOT, reason, certain=False)


def _group_keys(ref: Ref, transition: Transition) -> Iterator[Hashable]:
    return ((KIND.name, pool) for pool in _pools(ref, transition))


KIND: Kind = Kind(
    "MachineConfig",
    "machineconfiguration.openshift.io/v1",
    "machineconfigs",
    trim=_trim,
    schema=fields(
        baseOSExtensionsContainerImage=STRING,
        config=OPEN,
        extensions=STRINGS,
        fips=BOOLEAN,
        kernelArguments=STRINGS,
        kernelType=STRING,
        osImageURL=STRING,
    ),
    context=("MachineConfigPool", "CoreNode"),
    impact_context=(_POLICY.kind,),
    reserved=_reserved,
    view=_view,
    digested=_digested,
    check=checks.check,
    check_all=_check_all,
    predict=_predict,
    group_keys=_group_keys,
)
