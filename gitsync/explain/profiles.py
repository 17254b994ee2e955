"""Why each recommend rule wins or loses on a node, and what the winner sets."""

from collections.abc import Iterator

from gitsync.explain.sources import Sources
from gitsync.model.explanation import Applied, Case, RuleResult, Value, Verdict
from gitsync.model.words import listed
from gitsync.nodes.tuning.rules import Hit, Rule, Site, Tuning, describe, hits, holds
from gitsync.runtime.credentials import secret_name
from gitsync.runtime.secrets import MASK
from gitsync.tuned.host import Host
from gitsync.tuned.ini import parse_profile
from gitsync.tuned.sections import CONDITIONS
from gitsync.tuned.stock import PERFORMANCE_PREFIX, STOCK


def case_of(site: Site, host: Host, sources: Sources) -> Case:
    """The answer for one kind of node. The caller fills in the nodes."""
    found = sources.tuning.contenders(site)
    winner = next((hit.rule for hit in found if hit.sure), None)
    rules = tuple(
        Verdict(rule.tuned, rule.profile, rule.priority, *_fate(rule, site, found), sources.rule(rule))
        for rule in sources.tuning.rules
    )
    others = dict.fromkeys(h.rule.profile for h in found if not winner or h.rule.profile != winner.profile)
    return Case(
        (),
        rules,
        _applied(winner.profile, host, sources) if winner else None,
        tuple(_applied(name, host, sources) for name in others),
    )


def _labels(rule: Rule) -> str:
    return "machineConfigLabels " + (", ".join(map("=".join, rule.config_labels or ())) or "{}")


def _fate(rule: Rule, site: Site, found: tuple[Hit, ...]) -> tuple[RuleResult, str]:
    own, match = hits(rule, site), describe(rule.match or ())
    if not own:
        reasons = [f"its match fails: {match}"] if match else []
        if rule.config_labels is not None and site.takes is not None:
            reasons.append(f"no pool of the node takes its {_labels(rule)}")
        return RuleResult.LOSES, "; ".join(reasons)
    first = found[-1].rule
    if own[0] not in found:
        if first.priority < rule.priority:
            return RuleResult.LOSES, f"priority {first.priority} comes first"
        order = "comes earlier in this Tuned" if first.tuned == rule.tuned else "sorts first by name"
        return RuleResult.LOSES, f"the same priority, and the rule of Tuned {first.tuned} {order}"
    if not own[-1].sure:
        return RuleResult.MAY_WIN, f"if its match holds: {match}"
    if match and holds(rule.match or (), site):
        return RuleResult.WINS, f"its match holds: {match}"
    by_pool = own[-1].for_pool and site.takes is not None
    return (
        RuleResult.WINS,
        f"a pool of the node takes its {_labels(rule)}" if by_pool else "it takes every node",
    )


def _applied(name: str, host: Host, sources: Sources) -> Applied:
    resolved = sources.tuning.resolved(name, host)
    settings = (
        Value(
            section,
            key,
            MASK if secret_name(key) else setting.value,
            sources.profile_line(setting.profile, setting.line),
        )
        for section, options in resolved.settings.items()
        for key, setting in options.items()
        # Those of every make of machine are merged here. The kernel command line has the right ones.
        if not (section == "bootloader" and setting.profile.startswith(PERFORMANCE_PREFIX))
    )
    chain = tuple(dict.fromkeys(link for link, _ in resolved.chain))
    stock = tuple(link for link, text in resolved.chain if text is None and link in STOCK)
    return Applied(name, chain, stock, tuple(settings))


def doubts(tuning: Tuning, site: Site) -> Iterator[str]:
    """Why a node may not have what `case_of` says."""
    if tuning.conflicts:
        names = listed(sorted(tuning.conflicts))
        outcome = "updates no node" if tuning.frozen else "may take either"
        yield f"two Tuneds give the profile {names} different texts, so the operator {outcome}"
    for hit in tuning.contenders(site):
        name = hit.rule.profile
        if not hit.sure:
            yield f"whether {name} wins depends on unknown labels: {describe(hit.rule.match or ())}"
        if hit.rule.deferred in ("always", "update") and site.takes is not None:
            yield f"Tuned {hit.rule.tuned} defers changes, so a node may have older ones until it reboots"
        yield from _load_doubts(tuning, name)


def _load_doubts(tuning: Tuning, name: str) -> Iterator[str]:
    resolved = tuning.resolved(name)
    if resolved.missing:
        yield f"{name} will not load: there is no profile {listed(link for link, _ in resolved.missing)}"
    if resolved.broken:
        yield f"{name} will not load: TuneD cannot read {listed(resolved.broken)}"
    if unseen := [link for link, text in resolved.chain if text is None and link not in STOCK]:
        yield f"the text of {listed(unseen)} is not at hand, so its settings are missing here"
    for link, text in resolved.chain:
        for section in parse_profile(text or "").sections.values():
            for key in (key for key in CONDITIONS if key in section.options):
                yield f"[{section.name}] of {link} applies only where its {key} matches"
            include = section.options.get("include") if section.name == "main" else None
            # The operator's own wrapper of a stock profile always has one.
            if (
                include
                and "${" in include.value
                and link not in STOCK
                and not link.startswith(PERFORMANCE_PREFIX)
            ):
                yield f"the node computes an include of {link}; all that it could name is merged here"
