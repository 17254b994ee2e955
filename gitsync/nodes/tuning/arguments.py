"""The kernel arguments that the operator writes for a pool. See syncMachineConfig in its controller.go.

Nodes report their arguments when TuneD reloads. The operator writes them once all nodes of the pool agree,
and otherwise leaves what it wrote before. So what it holds may be behind the Tuneds.
"""

import re
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from gitsync.model.objects import Ref
from gitsync.model.words import listed
from gitsync.nodes.machine.config import ConfigPart
from gitsync.nodes.releases import Release
from gitsync.nodes.tuning.groups import NodeGroup
from gitsync.nodes.tuning.operand import Retuning, defers, watched, why_unsure
from gitsync.nodes.tuning.rules import Rule, Tuning
from gitsync.tuned.arguments import exact, may_be, surely_differ
from gitsync.tuned.host import MAKES
from gitsync.tuned.merge import Resolved
from gitsync.tuned.stock import PERFORMANCE_PREFIX, STOCK

CANNOT_LOAD, CONFLICT = "TuneD cannot load", "two Tuneds define one profile differently"
_UNKNOWN = ("<arguments that were written earlier>",)


class Readiness(NamedTuple):
    """Why the operator does not write a pool's arguments, or why it may not."""

    blocked: str = ""
    doubt: str = ""


@dataclass(frozen=True)
class Target:
    """A pool, as the operator sees it when it writes kernel arguments."""

    holder: Ref  # the generated object
    name: str  # of the MachineConfig
    tuning: Tuning
    groups: Sequence[NodeGroup]
    rules: Sequence[Rule]  # those that keep the generated object from being deleted
    writing: frozenset[Rule]  # those of them whose labels only this pool takes
    blocked: str = ""


@dataclass(frozen=True)
class Reported:
    """What a pool's nodes report, for each make of machine that they may be."""

    by_make: Mapping[str, Resolved]
    readiness: Readiness
    labels: Mapping[str, str] = field(default_factory=dict)
    rivals: frozenset[Hashable] = frozenset()  # what else decides whether they agree


@dataclass(frozen=True, eq=False)
class TunedArguments:
    """What the generated MachineConfig holds. `stored` are its live arguments, while those are in force.

    `by_make` says what they were computed from. With neither, they are not known.
    """

    holder: Ref
    name: str
    labels: Mapping[str, str]
    by_make: Mapping[str, Resolved] = field(default_factory=dict)
    stored: tuple[str, ...] | None = None
    doubt: str = ""
    rivals: frozenset[Hashable] = frozenset()
    due: bool = False  # the Tuneds ask for others than `stored`, and nothing known keeps those back

    @property
    def computed(self) -> Resolved | None:
        return next(iter(self.by_make.values()), None)

    @cached_property
    def part(self) -> ConfigPart:
        arguments = (
            self.computed.cmdline if self.computed else _UNKNOWN if self.stored is None else self.stored
        )
        plain = all(
            r.cmdline == arguments and exact(arguments) and not r.doubts for r in self.by_make.values()
        )
        basis = () if plain and not self.rivals else (_bases(self.by_make), self.rivals)
        return ConfigPart(self.name, self.labels, self.holder, arguments, basis=basis, doubt=self.doubt)


def _bases(by_make: Mapping[str, Resolved]) -> frozenset[Hashable]:
    return frozenset(resolved.basis for resolved in by_make.values())


def _has_arguments(resolved: Resolved) -> bool:
    return bool(resolved.cmdline or resolved.doubts)


def reported(
    target: Target, makes: Sequence[str] = MAKES, behind: Sequence[tuple[Tuning, NodeGroup]] = ()
) -> Reported:
    """`behind` are nodes that have not reloaded, and still report what an earlier state gave them."""
    tuning = target.tuning
    if tuning.frozen or target.blocked:
        return Reported({}, Readiness(target.blocked or CONFLICT))
    nodes = [*((tuning, group) for group in target.groups), *behind]
    kinds = {(id(own), group.contenders, group.host): (own, group) for own, group in nodes}.values()
    sure = all(len(group.contenders) == 1 for _, group in kinds)
    by_make: dict[str, Resolved] = {}
    rivals: set[Hashable] = set()
    labels: Mapping[str, str] = {}
    why, doubt = "no rule for exactly this whole pool wins on its nodes", ""
    for make in makes:
        found = [
            (own, hit, own.resolved(hit.rule.profile, group.host.assuming(make)))
            for own, group in kinds
            for hit in group.contenders
        ]
        writers = [(h, r) for own, h, r in found if h.for_pool and own is tuning and h.rule in target.writing]
        if not (loading := [(hit, resolved) for hit, resolved in writers if resolved.loads]):
            why = f"{CANNOT_LOAD} {writers[0][0].rule.profile}" if writers else why
            continue
        hit, first = loading[0]
        others = {r.basis: r for *_, r in found if r.basis != first.basis}.values()
        if sure and any(surely_differ(first.cmdline, r.cmdline) and not r.condition for r in others):
            why = "its nodes do not agree on their kernel arguments"
            continue
        by_make[make], labels = first, dict(hit.rule.config_labels or ())
        if others or not sure:
            unsure = "" if sure else f" ({why_unsure(hit for _, hit, _ in found)})"
            doubt = f"if all nodes of the pool agree on them{unsure}"
            rivals.update((hit.rule.match, resolved.basis) for _, hit, resolved in found)
    if not by_make:
        return Reported({}, Readiness(why))
    if len(by_make) < len(makes):
        doubt = doubt or "if all nodes of the pool are of one make"
    return Reported(by_make, Readiness(doubt=doubt), labels, frozenset(rivals))


def _reasons_to_lag(target: Target, release: Release) -> Iterator[str]:
    """Why the nodes may have had a change without a reload."""
    for group in target.groups:
        for rule in (hit.rule for hit in group.contenders):
            resolved = target.tuning.resolved(rule.profile, group.host.assuming(MAKES[0]))
            if defers(rule, release):
                yield f"Tuned {rule.tuned} defers changes"
            own = [n for n, text in resolved.chain if text and not n.startswith(PERFORMANCE_PREFIX)]
            seen = (
                watched(target.tuning, rule.profile, group.host)
                if own[1:] or rule.profile not in own
                else own
            )
            if unseen := [name for name in own if name not in seen]:
                yield f"an edit of {listed(unseen)} does not reload TuneD"


def observed(
    target: Target,
    release: Release,
    stored: Sequence[str] | None,
    labels: Mapping[str, str] | None,
    *,
    readable: bool,
    lagging: bool,
    live_texts: Tuning | None,
) -> TunedArguments | None:
    """`stored` and `labels` are those of the live object. With `readable`, None means that there is none.

    `live_texts` has the operator's own text of the generated profiles, where `target` has stand-ins.
    """
    report = reported(target)
    labels = labels or report.labels or dict(next((r.config_labels or () for r in target.rules), ()))
    found = TunedArguments(target.holder, target.name, labels)
    lagging = lagging or any(_reasons_to_lag(target, release))
    if stored is not None:
        actual = reported(replace(target, tuning=live_texts)) if live_texts else report
        fitting = {
            m: r for m, r in report.by_make.items() if may_be(actual.by_make.get(m, r).cmdline, stored)
        }
        standing_in = any(
            name.startswith(PERFORMANCE_PREFIX) for r in report.by_make.values() for name in r.links
        )
        # The operator's real arguments differ a little between releases, so a stand-in's need not fit.
        trusted = standing_in and not lagging
        by_make = fitting or (report.by_make if trusted else {})
        due = bool(report.by_make) and not (by_make or lagging or report.readiness.doubt)
        return replace(found, by_make=by_make, stored=tuple(stored), due=due)
    if report.by_make and not lagging:
        # Where it is missing, the operator is about to write it.
        written = replace(found, by_make=report.by_make, doubt=report.readiness.doubt, rivals=report.rivals)
        return written if any(map(_has_arguments, report.by_make.values())) else None
    hinted = any(_has_arguments(target.tuning.resolved(rule.profile)) for rule in target.rules)
    why = f"{target.holder.name} cannot be read, and may be behind the Tuneds"
    return replace(found, doubt=why) if hinted and not readable else None


class NextArguments(NamedTuple):
    """What the generated MachineConfig holds after an edit."""

    arguments: TunedArguments | None
    readiness: Readiness
    postponed: bool = False  # other arguments follow once a deferred change is applied


def advanced(
    current: TunedArguments | None, before: Target, after: Target, nodes: Sequence[Retuning]
) -> NextArguments:
    makes = tuple(current.by_make) if current and current.stored is not None and current.by_make else MAKES
    reloads = [each.reload for each in nodes if each.reload]
    applied = [reload for reload in reloads if not reload.deferred]
    report = reported(after, makes)
    if reloads and not applied:
        readiness = Readiness("its nodes defer the change")
        return NextArguments(current, readiness, _written(current, after, report, "") is not current)
    if still := [each for each in nodes if not each.reload or each.reload.deferred]:
        if not applied and not reported(before, makes).readiness.blocked:
            return NextArguments(current, report.readiness)
        if not report.readiness.blocked:
            report = reported(after, makes, [(before.tuning, each.before) for each in still])
    if not after.rules or report.readiness.blocked:
        return NextArguments(current, report.readiness)
    unsure = applied and all(reload.doubt and not reload.catches_up for reload in applied)
    doubt = report.readiness.doubt or (applied[0].doubt if unsure else "")
    restarts, resolved = any(reload.restarts for reload in applied), next(iter(report.by_make.values()))
    if current and not _has_arguments(resolved) and restarts:
        doubt = doubt or "unless the nodes go on reporting the old ones, as they do after a restart of TuneD"
    if current and restarts and (name := _undefined(resolved)) and resolved.cmdline != current.stored:
        doubt = f"if TuneD still remembered the variable {name}, which no profile defines"
        report = replace(report, rivals=frozenset({name}))
        current = replace(current, doubt=doubt)
    return NextArguments(_written(current, after, report, doubt), report.readiness)


def _undefined(resolved: Resolved) -> str | None:
    """TuneD keeps a variable that was taken out of a profile until it restarts."""
    stock = (name for link in resolved.links if link in STOCK for name in STOCK[link].variables)
    known = {*resolved.settings.get("variables", ()), *stock}
    return next((n for n in re.findall(r"\$\{(\w+)\}", " ".join(resolved.cmdline)) if n not in known), None)


def _written(
    current: TunedArguments | None, target: Target, report: Reported, doubt: str
) -> TunedArguments | None:
    """`current` itself, if the report changes nothing."""
    if not report.by_make:
        return current
    new = TunedArguments(target.holder, target.name, current.labels if current else report.labels)
    new = replace(new, by_make=report.by_make, rivals=report.rivals)
    if current is None and not any(map(_has_arguments, report.by_make.values())):
        return None
    if current and current.by_make:
        if _bases(current.by_make) == _bases(new.by_make) and (
            not current.doubt or current.rivals == new.rivals
        ):
            return current
    elif current and all(r.cmdline == current.stored and not r.doubts for r in report.by_make.values()):
        if not current.due:
            return current
        doubt = "if the operator has acted on the edit before this one by then"
        return replace(new, doubt=doubt, rivals=frozenset({doubt}))
    for make, resolved in report.by_make.items():
        was = current and current.by_make.get(make)
        old = was.cmdline if was else current.part.arguments if current else ()
        doubt = doubt or resolved.condition or (was.condition if was else "")
        # The live arguments show what the nodes made of the open parts.
        stored = current.stored if current else None
        refuted = stored is not None and may_be(old, stored) and not may_be(resolved.cmdline, stored)
        if not (refuted or surely_differ(old, resolved.cmdline)):
            doubt = doubt or next(iter(resolved.doubts), "it depends on what the nodes compute")
    return replace(new, doubt=doubt)
