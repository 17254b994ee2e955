"""KataConfig: which workers run sandboxed containers. Nodes reboot as they join the pool or leave it."""

from collections.abc import Iterator
from functools import partial

from gitsync.kinds import views
from gitsync.kinds.kind import Kind
from gitsync.kinds.schema import BOOLEAN, SELECTOR, STRING, fields
from gitsync.kinds.selector_checks import check_selector
from gitsync.model.desired import Desired
from gitsync.model.findings import Finding
from gitsync.model.objects import Object, dig, mapping
from gitsync.model.selectors import keys
from gitsync.model.words import listed
from gitsync.nodes.kata_choice import KATA_ELIGIBLE, KATA_POOL, kata_config, kata_nodes
from gitsync.nodes.placement import topologies
from gitsync.nodes.standalone.model import READS
from gitsync.nodes.state import CheckContext
from gitsync.nodes.topology import custom

_SELECTOR = "kataConfigPoolSelector"


def _normal(spec: Object) -> Object:
    """A null, an empty and an absent selector all mean every worker."""
    selector = {key: part for key, part in mapping(spec, _SELECTOR).items() if part}
    return {**views.without(spec, _SELECTOR), **({_SELECTOR: selector} if selector else {})}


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
        fix = "check the labels"
        if dig(new, "spec", "checkNodeEligibility"):
            fix += f", and that nodes carry {KATA_ELIGIBLE}=true"
        yield desired.warning("selects-nothing", "it selects no worker", fix, path)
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
    impact_context=READS,
    normal=_normal,
    view=partial(views.reshaped, kataConfigPoolSelector=views.selector),
    check=_check,
    check_all=_check_all,
)
