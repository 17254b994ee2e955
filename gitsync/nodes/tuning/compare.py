"""What changes on nodes when one set of Tuneds takes the place of another. Hosted or not, it is the same."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gitsync.kinds.views import token_diff
from gitsync.model.words import listed
from gitsync.nodes.tuning.rules import Hit, Rule, Tuning
from gitsync.tuned.merge import Resolved


class Outcome(NamedTuple):
    reason: str
    certain: bool
    deferred: bool = False


def _unknowns(found: Iterable[Hit]) -> list[object]:
    return [hit.rule.match for hit in found if not hit.sure]


def _possible(before: Sequence[Hit], after: Sequence[Hit]) -> list[tuple[Hit, Hit]]:
    """The pairs of winners that one node can have: a match is true, or false, both before and after."""
    return [
        (old, new)
        for i, old in enumerate(before)
        for j, new in enumerate(after)
        if (old.sure or old.rule.match not in _unknowns(after[:j]))
        and (new.sure or new.rule.match not in _unknowns(before[:i]))
    ]


def _reload(before: Tuning, old: Rule, after: Tuning, new: Rule) -> str | None:
    """The operator compares bytes, so even a comment reloads TuneD."""
    if old.profile != new.profile:
        return f"profile {old.profile} -> {new.profile}"
    was, will = before.resolved(old.profile).chain, after.resolved(new.profile).chain
    if was != will:
        edited = [name for name, text in will if text and (name, text) not in was]
        return f"profile {listed(edited or [new.profile])} changes"
    return f"the operand settings of {new.profile} change" if old.operand != new.operand else None


def _surely_reloads(before: Tuning, old: Rule, after: Tuning, new: Rule) -> bool:
    if (old.profile, old.operand) != (new.profile, new.operand):
        return True
    return before.plain_chain(old.profile) != after.plain_chain(new.profile)


def _deferred(old: Rule, new: Rule) -> bool:
    return new.deferred == "always" or (new.deferred == "update" and old.profile == new.profile)


def retune(
    before: Tuning, olds: Sequence[Hit], after: Tuning, news: Sequence[Hit], *, hosted: bool = False
) -> Outcome | None:
    pairs = [(old.rule, new.rule) for old, new in _possible(olds, news)]
    changed = [(old, new, why) for old, new in pairs if (why := _reload(before, old, after, new))]
    if changed:
        certain = len(changed) == len(pairs)
        doubt = "" if certain else f", on nodes where its match holds ({_doubt([*news, *olds])})"
        if certain and not any(_surely_reloads(before, old, after, new) for old, new, _ in changed):
            certain, doubt = False, ", on nodes where a computed include names it"
        deferred = not hosted and all(_deferred(old, new) for old, new, _ in changed)
        return Outcome(changed[0][2] + doubt, certain, deferred)
    if before.conflicts and not after.conflicts:
        return Outcome(
            f"the conflict over profile {listed(sorted(before.conflicts))} no longer freezes updates", False
        )
    if not hosted and any(_deferred(old, old) and not _deferred(new, new) for old, new in pairs):
        return Outcome("changes that were deferred now apply", False)
    return None


def beyond_known_rules(before: Tuning, after: Tuning) -> tuple[bool, str] | None:
    """An edited profile that no rule here leads to may be used by a Tuned that is not here.

    Gives whether its kernel arguments change, and the reason.
    """
    if not (before.open or after.open):
        return None
    reached = {
        name
        for side in (before, after)
        for rule in side.rules
        for name, _ in side.resolved(rule.profile).chain
    }
    edited = [name for name, text in before.profiles.items() if after.profiles.get(name, text) != text]
    if not (names := sorted(set(edited) - reached)):
        return None
    rolls = any(before.resolved(name).basis != after.resolved(name).basis for name in names)
    return (
        rolls,
        f"profile {listed(names)} changes{' kernel arguments' * rolls}, if a Tuned outside Git uses it",
    )


def _doubt(found: Iterable[Hit]) -> str:
    pods = any("pod " in str(term) for hit in found if not hit.sure for term in hit.rule.match or ())
    return "it depends on pod labels" if pods else "the nodes' labels are not known"


@dataclass(frozen=True)
class Boot:
    """What the operator does with one pool's generated MachineConfig.

    Without `ruled`, no pool-level rule is left and the object is deleted. Otherwise it gets the arguments
    of one of `written`; if that is empty it keeps what it has, which `outranked` hints at.
    """

    ruled: bool = False
    written: tuple[Resolved, ...] = ()
    outranked: tuple[Resolved, ...] = ()
    doubt: str = ""
    rivals: frozenset[Hashable] = frozenset()  # what else decides whether the nodes agree


def has_arguments(resolved: Resolved) -> bool:
    return bool(resolved.cmdline or resolved.doubts)


def boot(tuning: Tuning, pool_rules: Sequence[Rule], nodes: Sequence[Sequence[Hit]]) -> Boot:
    """`pool_rules` keep the object alive. `nodes` has the contenders on each kind of node in the pool."""
    if not pool_rules:
        return Boot()
    hints = tuple(tuning.resolved(rule.profile) for rule in pool_rules)
    found = [(hit, tuning.resolved(hit.rule.profile)) for contenders in nodes for hit in contenders]
    own = [r for hit, r in found if hit.for_pool and hit.rule in pool_rules and not (r.missing or r.broken)]
    sure = all(len(contenders) == 1 for contenders in nodes)
    agree = len({resolved.cmdline for _, resolved in found}) == 1
    if tuning.conflicts or not own or (sure and not agree and not any(r.doubts for _, r in found)):
        return Boot(True, outranked=hints)
    written = tuple({resolved.basis: resolved for resolved in own}.values())
    if sure and len({resolved.basis for _, resolved in found}) == 1:
        return Boot(True, written)
    doubt = "if all nodes of the pool agree on them" + (
        "" if sure else f" ({_doubt(hit for hit, _ in found)})"
    )
    return Boot(True, written, doubt=doubt, rivals=frozenset((hit.rule.match, r.basis) for hit, r in found))


def reboot(before: Boot, after: Boot, stored: Sequence[str] | None, *, known: bool) -> Outcome | None:
    """`stored` has the arguments of the live generated object. With `known`, None means there is none."""
    if after.ruled and not after.written:
        return None
    if before.ruled and not before.written:
        return _after_standstill(before, after, stored, known)
    sides = [{r.basis for r in side.written if has_arguments(r)} for side in (before, after)]
    if sides[0] == sides[1] and (not sides[0] or not before.doubt or before.rivals == after.rivals):
        return None
    return _difference(before.written[0].cmdline if before.written else (), before, after)


def _after_standstill(before: Boot, after: Boot, stored: Sequence[str] | None, known: bool) -> Outcome | None:
    """Nothing was being written before, so only the live object says which arguments the nodes have."""
    wanted = any(map(has_arguments, after.written))
    if stored is not None or (known and wanted):
        exact = all(tuple(stored or ()) == r.cmdline and not r.doubts for r in after.written)
        return None if exact and bool(stored) == wanted else _difference(stored or (), before, after)
    if wanted:
        return Outcome(f"kernel arguments become {' '.join(after.written[0].cmdline)}", False)
    if any(map(has_arguments, before.outranked)):
        return Outcome("kernel arguments that an outranked rule may have left behind are dropped", False)
    return None


def _difference(old: Sequence[str], before: Boot, after: Boot) -> Outcome:
    new = after.written[0].cmdline if after.written else ()
    tokens = token_diff(old, new)
    doubts = [doubt for side in (after, before) for r in side.written for doubt in r.doubts]
    # A doubt about some tokens does not matter when plain ones change as well.
    plain = [token for token in set(old) ^ set(new) if "${" not in token and not token.startswith("<")]
    conditional = [doubt for doubt in doubts if "${" not in " ".join((*old, *new))]
    doubt = after.doubt or before.doubt or next(iter(conditional if plain else doubts), "")
    if not tokens:
        return Outcome(
            f"kernel arguments may change: {doubt or 'what a stock profile builds them from changes'}", False
        )
    return Outcome(f"kernel arguments: {tokens}" + (f"; {doubt}" if doubt else ""), not doubt)
