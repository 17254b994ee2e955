"""What a NodePool's tuning and config ask of the nodes that its hosted cluster shows."""

import json
from collections.abc import Callable, Iterator
from functools import partial

from gitsync.kinds.fit_checks import Fit, offline_cpus
from gitsync.kinds.hardware import Hardware, hardware_in
from gitsync.kinds.performance import checks as performance
from gitsync.kinds.performance.webhook import architecture_problems
from gitsync.kinds.tuned import node_checks
from gitsync.model.desired import Desired
from gitsync.model.findings import Finding
from gitsync.model.objects import Object, dig, mapping
from gitsync.nodes.hosted.content import Content, content_of, named
from gitsync.nodes.hosted.documents import manifests
from gitsync.nodes.hosted.model import node_groups
from gitsync.nodes.state import CheckContext

_KUBELET = ("spec", "kubeletConfig")
# A manifest in a ConfigMap of Git, by the key that holds it and its place there.
Carried = Callable[[Desired, Object, str, int], Desired]


def check_fit(content: Content, context: CheckContext, carried: Carried) -> Iterator[Finding]:
    before = context.transition.before
    had = content_of(content.ref, before.get(content.ref) or {}, before)
    kept = set(named(had.ref, had.pool)) - context.transition.edits.keys()
    texts = json.dumps([manifest for manifest, _ in (*had.profiles, *had.tuneds.values(), *had.configs)])
    offline = offline_cpus((profile for profile, _ in had.profiles), texts)

    def fit(desired: Desired, hardware: Hardware) -> Fit:
        return Fit(desired, hardware, context, new=desired.ref not in kept, offline=offline)

    hardware = hardware_in(content.nodes)
    for manifest, source in content.profiles[:1]:
        if source in context.desired:
            profile = carried(context.desired[source], manifest, "tuning", 0)
            yield from _check_profile(profile, fit(profile, hardware), hardware)
    for source in dict.fromkeys(source for _, source in content.configs if source in context.desired):
        text = str(dig(context.desired[source].manifest, "data", "config"))
        for index, manifest in enumerate(manifests(text) or ()):
            config = carried(context.desired[source], manifest, "config", index)
            yield from _check_config(fit(config, hardware), manifest)
    ours = {
        name: carried(context.desired[source], manifest, "tuning", 0)
        for name, (manifest, source) in content.tuneds.items()
        if source in context.desired
    }
    for group in node_groups(content, content.tuning):
        own = partial(fit, hardware=hardware_in({name: content.nodes[name] for name in group.nodes}))
        for hit in (hit for hit in group.contenders if hit.sure):
            yield from node_checks.check_fit(hit.rule, content.tuning, ours, own, boots=hit.for_pool)


def _check_profile(profile: Desired, fit: Fit, hardware: Hardware) -> Iterator[Finding]:
    """No webhook sees a hosted profile, so its nodes may differ from each other."""
    for architecture in hardware.architectures:
        for problem in architecture_problems(mapping(profile.manifest, "spec"), architecture):
            yield fit.misfit(problem.cause, problem.fix, problem.path)
    yield from performance.check_sizes(profile, fit)


def _check_config(fit: Fit, manifest: Object) -> Iterator[Finding]:
    if manifest.get("kind") == "KubeletConfig":
        yield from fit.kubelet(mapping(manifest, *_KUBELET), _KUBELET)
    else:
        yield from fit.argument_list("kernelArguments")
