"""Whether a node reloads TuneD. See changeSyncerTuneD in pkg/tuned/controller.go of the operator."""

import re
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from gitsync.model.words import listed
from gitsync.nodes.releases import DEFERRAL, Release
from gitsync.nodes.tuning.groups import NodeGroup, TunedNodes
from gitsync.nodes.tuning.rules import Hit, Rule, Tuning
from gitsync.tuned.chain import Catalog
from gitsync.tuned.host import MAKES, Host
from gitsync.tuned.includes import include_of
from gitsync.tuned.stock import STOCK

# The only functions that the operand works out when it follows includes.
_FUNCTIONS = re.compile(r"\$\{(?!f:(exec|virt_check|lscpu_check):)")
RELEASED = "changes that were deferred now apply"


class Reload(NamedTuple):
    """Why TuneD reloads on a node.

    With `catches_up`, TuneD may have been behind the cluster's objects, and is no longer.
    """

    reason: str
    doubt: str = ""
    deferred: bool = False
    catches_up: bool = False
    restarts: bool = False  # it does not only reload


class Retuning(NamedTuple):
    """Nodes that go from one group to another, and whether they reload TuneD."""

    before: NodeGroup
    after: NodeGroup
    nodes: list[str]
    reload: Reload | None


@lru_cache(maxsize=8192)
def _included(text: str) -> tuple[str, ...]:
    """The operand has a parser of its own (tuned_parser.go), which sees less than TuneD does.

    A semicolon starts a comment, names are not trimmed, and a continuation line spoils the whole file.
    """
    section, value = "", ""
    for line in map(str.strip, text.splitlines()):
        if line.startswith("[") and "]" in line:
            section = line[1 : line.rindex("]")]
        elif line and line[0] not in "#;":
            key, *rest = re.split("[=:]", line, maxsplit=1)
            if not rest:
                return ()
            if (section, key.strip()) == ("main", "include"):
                value = re.split("[#;]", rest[0])[0].strip()
    return tuple(name.removeprefix("-") for name in value.split(",") if name)


def watched(tuning: Tuning, profile: str, host: Host) -> dict[str, bool]:
    """The profiles whose edit reloads TuneD, each with whether that is certain."""
    catalog = Catalog(tuning.profiles, tuning.opaque, host, tuning.globbed)
    found: dict[str, bool] = {}
    pending = [(profile, True)]
    while pending:
        name, sure = pending.pop()
        if name in found and found[name] >= sure:
            continue
        found[name] = sure
        own = _included(tuning.profiles[name]) if name in tuning.profiles else (name,)
        stock = STOCK[name].includes if name in STOCK and name in own else ()
        for entry in map(host.applied_to, (*own, *(each.removeprefix("-") for each in stock))):
            if "${" not in entry:
                pending.append((entry, sure))
            elif not _FUNCTIONS.search(entry) and entry.count("${") == entry.count("}"):
                pending += [(each.name, False) for each in catalog.candidates(include_of(f"-{entry}"))]
    return found


class _Edit(NamedTuple):
    """The Tuneds before and after. The operand follows the includes of `known`: the old and added texts."""

    before: Tuning
    after: Tuning
    known: Tuning

    def watched(self, profile: str, host: Host) -> dict[str, bool]:
        """The watched profiles that are edited."""
        return {
            name: sure
            for name, sure in watched(self.known, profile, host).items()
            if self.before.profiles.get(name) != self.after.profiles.get(name)
        }


def _cause(edit: _Edit, old: Rule, new: Rule, host: Host) -> tuple[str, bool] | None:
    """The operand compares bytes, so even a comment reloads TuneD."""
    if old.profile != new.profile:
        return f"profile {old.profile} -> {new.profile}", True
    if edit.before.resolved(old.profile).chain == edit.after.resolved(new.profile).chain:
        return None
    found = [edit.watched(new.profile, each) for each in dict.fromkeys(map(host.assuming, MAKES))]
    names = sorted({name for edited in found for name in edited})
    return (f"profile {listed(names)} changes", all(any(e.values()) for e in found)) if names else None


def _unknowns(found: Iterable[Hit]) -> list[object]:
    return [hit.rule.match for hit in found if not hit.sure]


def _possible(before: Sequence[Hit], after: Sequence[Hit]) -> list[tuple[Rule, Rule]]:
    """The pairs of winners that one node can have: a match is true, or false, both before and after."""
    return [
        (old.rule, new.rule)
        for i, old in enumerate(before)
        for j, new in enumerate(after)
        if (old.sure or old.rule.match not in _unknowns(after[:j]))
        and (new.sure or new.rule.match not in _unknowns(before[:i]))
    ]


def why_unsure(found: Iterable[Hit]) -> str:
    pods = any("pod " in str(term) for hit in found if not hit.sure for term in hit.rule.match or ())
    return "it depends on pod labels" if pods else "the nodes' labels are not known"


def defers(rule: Rule, release: Release, *, switching: bool = False) -> bool:
    waits = rule.deferred == "always" or (rule.deferred == "update" and not switching)
    return waits and release.has(DEFERRAL)


def _reload(
    edit: _Edit, old: NodeGroup, new: NodeGroup, release: Release, resumed: Collection[str]
) -> Reload | None:
    before, after = edit.before, edit.after
    if after.frozen:
        return None
    pairs = _possible(old.contenders, new.contenders)
    causes = []
    for was, will in pairs:
        deferred = defers(will, release, switching=was.profile != will.profile)
        if cause := _cause(edit, was, will, new.host):
            causes.append((*cause, deferred))
        elif was.operand != will.operand and not deferred:
            causes.append((f"the operand settings of {will.profile} change", True, False))
    if causes:
        doubt = "" if all(sure for _, sure, _ in causes) else "on nodes where a computed include names it"
        if len(causes) < len(pairs):
            doubt = f"on nodes where its match holds ({why_unsure([*new.contenders, *old.contenders])})"
        restarts = any(was.operand != will.operand for was, will in pairs)
        return Reload(causes[0][0], doubt, all(deferred for *_, deferred in causes), restarts=restarts)
    held_back = "if an edit was held back"
    if before.frozen:
        reason = f"the conflict over profile {listed(sorted(before.conflicts))} no longer freezes updates"
        return Reload(reason, held_back, catches_up=True)
    if any(defers(was, release) and not defers(will, release) for was, will in pairs):
        return Reload(RELEASED, held_back, catches_up=True)
    if names := [name for _, will in pairs for name in after.resolved(will.profile).links if name in resumed]:
        return Reload(f"the nodes catch up with profile {names[0]}", held_back, catches_up=True)
    return None


def retunings(
    before: TunedNodes, after: TunedNodes, release: Release, resumed: Collection[str] = ()
) -> list[Retuning]:
    """`resumed` names generated profiles whose text may have been out of date."""
    added = {name: text for name, text in after.tuning.profiles.items() if name not in before.tuning.profiles}
    edit = _Edit(before.tuning, after.tuning, before.tuning.including(added))
    was = {node: group for group in before.groups for node in group.nodes}
    reloads: dict[object, Reload | None] = {}
    found = []
    for new in after.groups:
        parts: dict[NodeGroup, list[str]] = {}
        for node in new.nodes:
            parts.setdefault(was[node], []).append(node)
        for old, nodes in parts.items():
            if (key := (old.contenders, new.contenders, new.host)) not in reloads:
                reloads[key] = _reload(edit, old, new, release, resumed)
            found.append(Retuning(old, new, nodes, reloads[key]))
    return found
