"""Mistakes in Tuned objects that the API server accepts."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from gitsync.kinds.schema import OPEN, STRING, fields, list_of, mismatches, one_of
from gitsync.kinds.tuned.profile_checks import check_bootloaders, check_known, check_profiles
from gitsync.kinds.tuned.text_checks import check_text
from gitsync.model.desired import Desired
from gitsync.model.findings import Finding, Severity, did_you_mean
from gitsync.model.objects import Path, annotations, mappings
from gitsync.model.words import listed
from gitsync.nodes.standalone.effects import standalone_steps
from gitsync.nodes.state import CheckContext
from gitsync.nodes.topology import Topology
from gitsync.nodes.tuning.groups import target_pools
from gitsync.nodes.tuning.rules import DEFERRED, Rule, Site, Tuning, hits
from gitsync.tuned.limits import excess
from gitsync.tuned.stock import PERFORMANCE_PREFIX

MATCH = fields("label", label=STRING, match=list_of(OPEN), type=one_of("node", "pod"), value=STRING)
_RETYPED = re.compile(r"type\s*=\s*bootloader")
_PROFILE_NAMES = re.compile(r"[A-Za-z0-9_. -]*")


def check(desired: Desired) -> Iterator[Finding]:
    for index, item in enumerate(mappings(desired.manifest, "spec", "profile")):
        if isinstance(item.get("data"), str):
            yield from check_text(desired, item["data"], ("spec", "profile", index, "data"))
    for index, item in enumerate(mappings(desired.manifest, "spec", "recommend")):
        yield from _check_match(desired, item, ("spec", "recommend", index), nested=False)
        if not _PROFILE_NAMES.fullmatch(name := str(item.get("profile", ""))):
            fix = "use letters, digits, '_', '.' and '-'"
            path = ("spec", "recommend", index, "profile")
            yield desired.error("bad-profile-name", f"TuneD refuses the profile name {name!r}", fix, path)
    if (mode := annotations(desired.manifest).get(DEFERRED, "never")) not in ("always", "update", "never"):
        cause = f"{DEFERRED} is {mode!r}, which defers nothing"
        fix = did_you_mean(str(mode), ("always", "update"), "use 'always' or 'update'")
        yield desired.warning("bad-deferral", cause, fix, ("metadata", "annotations", DEFERRED))


def _check_match(desired: Desired, parent: Any, path: Path, *, nested: bool) -> Iterator[Finding]:
    for index, term in enumerate(mappings(parent, "match")):
        here = (*path, "match", index)
        # The CRD checks the first level only.
        for problem in mismatches(term, MATCH, here) if nested else ():
            # A field that resembles no other may be a newer operator's.
            if problem.unknown and not problem.typo:
                yield desired.warning("unknown-field", problem.cause, problem.fix, problem.path)
            else:
                yield desired.error("bad-match", problem.cause, problem.fix, problem.path)
        if isinstance(label := term.get("label"), str) and re.search(r"[=:,\s]", label):
            cause, fix = (
                f"no node can have the label {label!r}",
                "put only its key here, and the rest under value",
            )
            yield desired.error("bad-match", cause, fix, (*here, "label"))
        if term.get("type") == "pod":
            cause = "matching on pods is deprecated, and gitsync cannot tell which nodes it selects"
            yield desired.warning("pod-match", cause, "match on a node label", (*here, "type"))
        yield from _check_match(desired, term, here, nested=True)


def check_standalone(context: CheckContext) -> Iterator[Finding]:
    ours = {desired.ref.name: desired for desired in context.of("Tuned")}
    if not ours:
        return
    for ref in context.state.all("PerformanceProfile"):
        if desired := ours.get(PERFORMANCE_PREFIX + ref.name):
            cause = f"it belongs to {ref}"
            yield desired.error("operator-owned", cause, "give yours another name", ("metadata", "name"))
    model = context.transition.derived(standalone_steps)[0].after
    after, topology = model.tuned, model.topology
    if _refused(after.tuning, ours):
        return
    sites = [] if topology.assumed else [group.site for group in after.groups]
    yield from check_together(after.tuning, ours, sites, complete=context.knows("Tuned"))
    for rule in after.tuning.rules:
        if rule.tuned in ours and rule.config_labels is not None and sites:
            yield from _check_target(ours[rule.tuned], rule, after.tuning, topology)
    # Where Git has MachineConfigs, their check does this.
    if not context.of("MachineConfig"):
        from gitsync.kinds.machineconfig.pool_checks import members_by_pool
        from gitsync.kinds.tuned.node_checks import check_on_nodes

        pools = members_by_pool(context)
        pools.pop("", None)
        yield from check_on_nodes(context, pools)


def _check_target(desired: Desired, rule: Rule, tuning: Tuning, topology: Topology) -> Iterator[Finding]:
    path = ("spec", "recommend", rule.index, "machineConfigLabels")
    pools = target_pools(rule, topology)
    if not pools:
        fix = "use the labels that the pool's machineConfigSelector asks for"
        yield desired.warning("selects-nothing", "no pool takes these machineConfigLabels", fix, path)
    elif len(pools) > 1 and tuning.resolved(rule.profile).cmdline:
        cause = f"pools {listed(pools)} all take these labels, so the operator writes no kernel arguments"
        yield desired.warning("labels-span-pools", cause, "use labels that only one pool takes", path)


def check_together(
    tuning: Tuning,
    ours: Mapping[str, Desired],
    sites: Sequence[Site],
    *,
    complete: bool,
    hosted: bool = False,
) -> Iterator[Finding]:
    """Tuneds that compete for the same nodes. Only `ours`, by name, are blamed.

    With `complete`, a profile that is not here exists nowhere.
    """
    if not ours or _refused(tuning, ours):
        return
    severity = Severity.ERROR if complete else Severity.WARNING
    yield from check_profiles(tuning, ours, severity)
    if any(_RETYPED.search(text) for text in tuning.profiles.values()):
        for name in dict.fromkeys(rule.profile for rule in tuning.rules):
            yield from check_bootloaders(name, tuning, ours)
    everywhere: Rule | None = None
    for rule in tuning.rules:
        if desired := ours.get(rule.tuned):
            yield from _check_rule(desired, rule, tuning, everywhere, severity, hosted)
        if everywhere is None and _takes_all(rule, hosted):
            everywhere = rule
    yield from _check_ties(tuning, ours, sites, hosted)


def _takes_all(rule: Rule, hosted: bool) -> bool:
    return rule.match == () or (rule.match is None and (hosted or rule.config_labels is None))


def _refused(tuning: Tuning, ours: Mapping[str, Desired]) -> bool:
    """Whether `check` has refused a profile as too large. Following includes through it would be slow."""
    return any(excess(text) for name, text in tuning.profiles.items() if tuning.owners[name][0][0] in ours)


def _check_rule(
    desired: Desired, rule: Rule, tuning: Tuning, everywhere: Rule | None, severity: Severity, hosted: bool
) -> Iterator[Finding]:
    path = ("spec", "recommend", rule.index)
    for name in rule.profile.split():
        yield from check_known(desired, name, tuning, severity, (*path, "profile"))
    if rule.config_labels and (hosted or rule.match == ()):
        cause = (
            "HyperShift ignores machineConfigLabels"
            if hosted
            else "an empty match takes every node, whatever machineConfigLabels say"
        )
        fix, field = ("remove them", "machineConfigLabels") if hosted else ("remove the match", "match")
        yield desired.warning("ignored-labels", cause, fix, (*path, field))
    if hosted and annotations(desired.manifest).get(DEFERRED) in ("always", "update"):
        cause = f"HyperShift drops {DEFERRED}, so changes apply at once"
        yield desired.warning("bad-deferral", cause, "remove it", ("metadata", "annotations", DEFERRED))
    if everywhere and (everywhere.priority < rule.priority or everywhere.tuned == "default"):
        cause = (
            f"priority {rule.priority} can never win: Tuned {everywhere.tuned} "
            f"takes every node at {everywhere.priority}"
        )
        fix = f"the lowest number wins, so use one below {everywhere.priority}"
        yield desired.warning("never-wins", cause, fix, (*path, "priority"))
    by_pool = rule.match is None if hosted else rule.config_labels is not None and rule.match != ()
    if by_pool or not tuning.states_arguments:
        return
    stated = (
        a for a in tuning.resolved(rule.profile).arguments if not a.profile.startswith(PERFORMANCE_PREFIX)
    )
    if own := [argument.token for argument in stated if argument.line]:
        cause = f"kernel arguments ({listed(own)}) apply only under a rule that selects a whole pool"
        fix = "remove the match" if hosted else "select the pool by machineConfigLabels"
        yield desired.warning("bootloader-under-match", cause, fix, (*path, "match"))


def _rivals(tuning: Tuning, sites: Sequence[Site], hosted: bool) -> Iterator[list[Rule]]:
    """Lists of rules, each in order, that have one priority and take the same nodes."""
    found: dict[object, list[Rule]] = {}
    for rule in tuning.rules:
        found.setdefault((rule.priority, rule.match, rule.config_labels), []).append(rule)
    for number, site in enumerate(sites):
        for rule in tuning.rules_for(site):
            if any(hit.sure for hit in hits(rule, site)):
                found.setdefault((rule.priority, number), []).append(rule)
    yield from found.values()
    for _, group in groupby([] if sites else tuning.rules, lambda rule: rule.priority):
        tied = list(enumerate(group))
        for wide in [each for each in tied if _takes_all(each[1], hosted)][:1]:
            yield from ([rule for _, rule in sorted((wide, other))] for other in tied if other is not wide)


def _check_ties(
    tuning: Tuning, ours: Mapping[str, Desired], sites: Sequence[Site], hosted: bool
) -> Iterator[Finding]:
    blamed = set()
    for first, second in ((rules[0], other) for rules in _rivals(tuning, sites, hosted) for other in rules):
        rule = second if second.tuned in ours else first
        if first.profile != second.profile and rule.tuned in ours and rule not in blamed:
            blamed.add(rule)
            cause = (
                f"rules for {first.profile!r} (Tuned {first.tuned}) and {second.profile!r} "
                f"(Tuned {second.tuned}) "
                f"have priority {rule.priority} on the same nodes; only the first applies"
            )
            path = ("spec", "recommend", rule.index, "priority")
            yield ours[rule.tuned].warning("equal-priority", cause, "give them different priorities", path)
