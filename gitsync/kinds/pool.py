"""MachineConfigPool: which nodes get which MachineConfigs. gitsync creates one, and never deletes one."""

import re
from collections.abc import Iterator
from functools import partial

from gitsync.kinds import views
from gitsync.kinds.kind import Kind
from gitsync.kinds.schema import ANYTHING, SELECTOR, STRING, fields, list_of
from gitsync.kinds.selector_checks import check_selector
from gitsync.model import selectors
from gitsync.model.desired import Desired
from gitsync.model.findings import Finding, did_you_mean
from gitsync.model.objects import Object, Ref, dig, labels, mapping, mappings
from gitsync.model.words import listed
from gitsync.nodes.kata_choice import KATA_POOL, selection
from gitsync.nodes.machine.controllers import SUFFIXES
from gitsync.nodes.placement import topologies
from gitsync.nodes.standalone.model import READS
from gitsync.nodes.state import CheckContext, Transition
from gitsync.nodes.topology import CONFIG_ROLE, Topology, custom, pool_ref

# The Machine Config Operator makes these, and gives them the configs of the operating system.
BUILT_IN = ("master", "worker", "arbiter")
_SELECTORS = ("nodeSelector", "machineConfigSelector")
_IMAGES = "pinnedImageSets"
_STATUS = (
    *("conditions", "observedGeneration", "configuration"),
    *("machineCount", "updatedMachineCount", "readyMachineCount", "degradedMachineCount"),
)


def _trim(pool: Object) -> Object:
    status = {key: value for key, value in mapping(pool, "status").items() if key in _STATUS}
    metadata = {**pool["metadata"], "labels": labels(pool)}
    return {"metadata": metadata, "spec": mapping(pool, "spec"), **({"status": status} if status else {})}


def _reserved(ref: Ref, obj: Object) -> str | None:
    return "the Kata operator" if ref.name == KATA_POOL else None


def _normal(spec: Object) -> Object:
    """The operator writes a pool back without its empty parts, and the server keeps images in any order."""
    found = {**spec, **{name: selection(spec[name]) for name in _SELECTORS if name in spec}}
    if isinstance(spec.get(_IMAGES), list):
        found[_IMAGES] = sorted(spec[_IMAGES], key=str)
    return {key: value for key, value in found.items() if value not in ([], {})}


def _interim(ref: Ref, transition: Transition) -> Object | None:
    """A pool keeps its nodes until another has taken them, or they would start on worker's config."""
    before, after = transition.derived(topologies)
    takers = {pool for node in before.members.get(ref.name, ()) for pool in after.memberships[node][:1]}
    edited = any(pool_ref(pool) in transition.edits for pool in custom(takers - {ref.name}))
    return mapping(transition.before.get(ref), "spec") if edited else None


def _check(desired: Desired) -> Iterator[Finding]:
    for name in _SELECTORS:
        yield from check_selector(desired, name)
    amount = dig(desired.manifest, "spec", "maxUnavailable")
    pattern = "[0-9]+%" if isinstance(amount, str) else "[0-9]+"
    if amount is not None and not re.fullmatch(pattern, str(amount)):
        cause, fix = f"spec.maxUnavailable cannot be {amount!r}", 'write a number such as 2, or "10%"'
        yield desired.error("bad-field", cause, fix, ("spec", "maxUnavailable"))


def _check_all(context: CheckContext) -> Iterator[Finding]:
    before, after = context.transition.derived(topologies)
    for desired in context.of(KIND.name):
        found = list(_check_selectors(desired, context))
        yield from found
        if not (found or after.assumed):
            yield from _check_members(desired, after)
            yield from _check_labels(desired, context, before, after)


def _check_selectors(desired: Desired, context: CheckContext) -> Iterator[Finding]:
    name, spec = desired.ref.name, mapping(desired.manifest, "spec")
    live = context.transition.before.root.get(desired.ref) if context.knows(KIND.name) else None
    if context.knows(KIND.name) and live is None and (lacks := [n for n in _SELECTORS if not spec.get(n)]):
        cause = f"the cluster has no such pool, and a new one needs {listed(lacks)}"
        others = (ref.name for ref in context.transition.before.all(KIND.name) if ref != desired.ref)
        yield desired.error(
            "missing-field", cause, did_you_mean(name, others, "state both selectors"), ("spec",)
        )
        return
    for field in (field for field in _SELECTORS if field in spec):
        path, stated = ("spec", field), spec[field]
        if name in BUILT_IN:
            if live and selection(stated) != selection(dig(live, *path)):
                cause = f"the Machine Config Operator puts back the {field} of its pool {name}"
                yield desired.error("operator-owned", cause, "leave it out, or make a custom pool", path)
        elif field == "machineConfigSelector" and not _takes_base(stated):
            cause = (
                "it does not select worker's MachineConfigs, which hold the kubelet and the operating system"
            )
            fix = f"select {CONFIG_ROLE} with `operator: In` and `values: [worker, {name}]`"
            yield desired.error("pool-without-base", cause, fix, path)
        elif not selectors.keys(stated):
            yield desired.warning(
                "selects-nothing", "an empty nodeSelector selects no node", "name a label", path
            )


def _takes_base(selector: object) -> bool:
    takes = (selectors.selects(selector, {CONFIG_ROLE: role}) for role in BUILT_IN)
    return bool(selectors.keys(selector)) and any(takes)


def _check_members(desired: Desired, topology: Topology) -> Iterator[Finding]:
    name = desired.ref.name
    unmanaged = (node for node, pools in topology.memberships.items() if not pools)
    torn = {node: pools for node in unmanaged if name in (pools := custom(topology.claiming(node)))}
    if torn:
        rivals = sorted({pool for pools in torn.values() for pool in pools} - {name})
        cause = f"{listed(sorted(torn))} would be in two custom pools, {name} and {listed(rivals)}"
        fix = "such a node goes unmanaged: narrow one of the selectors"
        yield desired.error("two-custom-pools", cause, fix, ("spec", "nodeSelector"))


def _check_labels(
    desired: Desired, context: CheckContext, before: Topology, after: Topology
) -> Iterator[Finding]:
    """These controllers do not watch pools. They try again only while a config selects no pool at all."""
    name = desired.ref.name
    for ref, config in (pair for kind in SUFFIXES for pair in context.state.all(kind).items()):
        if ref in context.transition.edits or mappings(config, "metadata", "ownerReferences"):
            continue
        selector = dig(config, "spec", "machineConfigPoolSelector")
        old, new = before.labelled(selector), after.labelled(selector)
        if old and name in new and name not in old:
            cause = f"{ref} comes to select it, and reaches its nodes only at its next edit or an upgrade"
            fix = "edit that config in the same commit, or give the pool one of its own"
        elif name in old and name not in new:
            cause = f"{ref} no longer selects it, but its settings stay on the nodes"
            fix = "to take them off, remove that config"
        else:
            continue
        yield desired.warning("pool-labels-lag", cause, fix, ("metadata", "labels"))


KIND: Kind = Kind(
    "MachineConfigPool",
    "machineconfiguration.openshift.io/v1",
    "machineconfigpools",
    trim=_trim,
    whole=False,
    left_alone=("configuration", "paused"),
    labelled=True,
    merged_lists=(_IMAGES,),
    opt_in=True,
    # After its configs, so that the first config that it renders has them.
    stage=3,
    schema=fields(
        machineConfigSelector=SELECTOR,
        maxUnavailable=ANYTHING,
        nodeSelector=SELECTOR,
        osImageStream=fields(name=STRING),
        pinnedImageSets=list_of(fields("name", name=STRING)),
    ),
    context=("CoreNode",),
    impact_context=READS,
    reserved=_reserved,
    normal=_normal,
    view=partial(views.reshaped, nodeSelector=views.selector, machineConfigSelector=views.selector),
    interim=_interim,
    check=_check,
    check_all=_check_all,
)
