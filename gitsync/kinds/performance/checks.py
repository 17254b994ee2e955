"""Mistakes in PerformanceProfiles."""

import json
from collections.abc import Iterator
from dataclasses import replace

from gitsync.kinds.fit_checks import Fit, page_bytes
from gitsync.kinds.hardware import hardware_of
from gitsync.kinds.kubelet.rival_checks import check_rivals
from gitsync.kinds.performance import webhook
from gitsync.kinds.performance.pools import pools_of
from gitsync.kinds.selector_checks import check_labels
from gitsync.model.desired import Desired
from gitsync.model.findings import Finding, Severity
from gitsync.model.objects import annotations, dig, mapping, mappings
from gitsync.model.words import listed
from gitsync.nodes.performance.components import config_labels
from gitsync.nodes.placement import topologies
from gitsync.nodes.releases import PAGES_NEED_DEFAULT
from gitsync.nodes.state import CheckContext
from gitsync.nodes.topology import Topology

_SELECTOR = ("spec", "nodeSelector")


def check(desired: Desired) -> Iterator[Finding]:
    spec = mapping(desired.manifest, "spec")
    for problem in webhook.cpu_problems(spec):
        yield desired.error("bad-cpu-set", problem.cause, problem.fix, problem.path)
    for problem in webhook.selector_problems(spec):
        yield desired.error("bad-selector", problem.cause, problem.fix, problem.path)
    for problem in webhook.setting_problems(spec):
        yield desired.error("bad-performance-profile", problem.cause, problem.fix, problem.path)
    if mappings(spec, "hugepages", "pages") and dig(spec, "hugepages", "defaultHugepagesSize") is None:
        cause, fix = "hugepages has pages, but no defaultHugepagesSize", "add it, such as 1G"
        found = desired.error("bad-performance-profile", cause, fix, ("spec", "hugepages"))
        yield replace(found, since=PAGES_NEED_DEFAULT.first)
    yield from _check_negative_pages(desired)
    if desired.embedded:
        yield from _check_without_nodes(desired)
    else:
        yield from check_labels(desired, *_SELECTOR)
    if annotations(desired.manifest):
        from gitsync.kinds.performance.annotation_checks import check_annotations

        yield from check_annotations(desired)


def _check_negative_pages(desired: Desired) -> Iterator[Finding]:
    """No webhook stops these. They go into kernel arguments, or to hugepages-allocation.sh, which fails."""
    pages = ("spec", "hugepages", "pages")
    for index, page in enumerate(mappings(desired.manifest, *pages)):
        for name in ("count", "node"):
            if type(value := page.get(name)) is int and value < 0:
                cause, path = (
                    f"{name} is {value}, so these huge pages are never allocated",
                    (*pages, index, name),
                )
                yield desired.error("bad-performance-profile", cause, "use 0 or more", path)


def _check_without_nodes(desired: Desired) -> Iterator[Finding]:
    """The operator takes these while it sees no node. arm64 has every page size that amd64 has."""
    for problem in webhook.architecture_problems(mapping(desired.manifest, "spec"), "arm64"):
        cause = f"no node could run it: even {problem.cause}"
        yield desired.warning("does-not-fit", cause, problem.fix, problem.path)


def check_all(context: CheckContext) -> Iterator[Finding]:
    topology = context.transition.derived(topologies)[1]
    yield from _check_second_profile(context)
    yield from check_rivals(context)
    for desired in context.of("PerformanceProfile"):
        yield from _check_nodes(desired, topology, context)
        if context.knows("MachineConfigPool") and not pools_of(desired.manifest, topology):
            fix = "correct the nodeSelector, or create the pool"
            yield desired.warning("selects-nothing", "it selects no pool", fix, _SELECTOR)


def _check_second_profile(context: CheckContext) -> Iterator[Finding]:
    by_nodes: dict[str, list[str]] = {}
    by_pool: dict[str, list[str]] = {}
    groups = {}
    for ref, profile in context.state.all("PerformanceProfile").items():
        groups[ref] = (
            by_nodes.setdefault(json.dumps(mapping(profile, *_SELECTOR), sort_keys=True), []),
            by_pool.setdefault(json.dumps(config_labels(profile), sort_keys=True), []),
        )
        for group in groups[ref]:
            group.append(ref.name)
    for desired in context.of("PerformanceProfile"):
        same_nodes, same_pool = groups.get(desired.ref, ((), ()))
        refused = len(same_nodes) > 1
        if rivals := [name for name in (same_nodes if refused else same_pool) if name != desired.ref.name]:
            what = "has the same nodeSelector" if refused else "is for the same pool"
            severity = Severity.ERROR if refused else Severity.WARNING
            cause = f"it {what} as {listed(rivals)}"
            yield desired.finding(severity, "two-performance-profiles", cause, "keep one", _SELECTOR)


def _check_nodes(desired: Desired, topology: Topology, context: CheckContext) -> Iterator[Finding]:
    wanted = mapping(desired.manifest, *_SELECTOR).items()
    nodes = (name for name, given in topology.nodes.items() if wanted <= given.items())
    hardware = hardware_of(() if topology.assumed else nodes, context.state)
    if not hardware.architectures:
        yield from _check_without_nodes(desired)
    # The webhook sees a profile only when it is written.
    severity = Severity.ERROR if desired.ref in context.transition.edits else Severity.WARNING
    spec = mapping(desired.manifest, "spec")
    for problem in webhook.node_problems(spec, hardware):
        yield desired.finding(severity, "does-not-fit", problem.cause, problem.fix, problem.path)
    yield from check_sizes(desired, Fit(desired, hardware, context))


def check_sizes(desired: Desired, fit: Fit) -> Iterator[Finding]:
    spec = mapping(desired.manifest, "spec")
    for name in webhook.CPU_SETS:
        yield from fit.cpus(f"cpu.{name}", dig(spec, "cpu", name), ("spec", "cpu", name))
    pages = [page for page in mappings(spec, "hugepages", "pages") if isinstance(page.get("count"), int)]
    total = sum(page["count"] * page_bytes(page.get("size")) for page in pages)
    yield from fit.memory("the huge pages", total, ("spec", "hugepages", "pages"))
    if annotations(desired.manifest):
        from gitsync.kinds.performance.annotation_checks import check_fit

        yield from check_fit(desired, fit)
    yield from fit.argument_list("additionalKernelArgs")
