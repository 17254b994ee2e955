"""What differs between two configs of a pool, and what its nodes do about it."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from gitsync.model.objects import Ref, differing, dig
from gitsync.model.plan import Effect
from gitsync.model.words import listed, token_diff
from gitsync.nodes.machine.config import ConfigPart, Generated, PoolConfig, Unknown
from gitsync.nodes.machine.policy import NOTHING, DisruptionPolicy
from gitsync.tuned.arguments import may_be


class Difference(NamedTuple):
    """One reason why nodes act. With a `doubt`, they may not."""

    effect: Effect
    reason: str
    doubt: str = ""

    def __str__(self) -> str:
        return f"{self.reason}; {self.doubt}" if self.doubt else self.reason


def changed_parts(before: PoolConfig, after: PoolConfig) -> list[ConfigPart]:
    """Those that only one side has, the new ones last."""
    old, new = ({part.name: part for part in side.parts} for side in (before, after))
    return [
        *(part for part in before.parts if not part.same_as(new.get(part.name))),
        *(part for part in after.parts if not part.same_as(old.get(part.name))),
    ]


def _doubt_about(old: Any, new: Any) -> str:
    """Why two unequal values may be alike after all, or "" if they surely differ."""
    if old is not None and new is not None and (unknown := [v for v in (old, new) if isinstance(v, Unknown)]):
        return unknown[0].why
    if isinstance(old, dict) and isinstance(new, dict):
        doubts = [_doubt_about(old.get(key), new.get(key)) for key in differing(old, new)]
        return doubts[0] if doubts and all(doubts) else ""
    return ""


def _doubt_of(parts: Iterable[ConfigPart]) -> str:
    """What several objects state differs for certain if one of them is certain."""
    by_source: dict[Ref, str] = {}
    for part in parts:
        by_source[part.source] = part.doubt or by_source.get(part.source, "")
    return next(iter(by_source.values()), "") if all(by_source.values()) else ""


def _generator(parts: Sequence[ConfigPart]) -> str:
    """The start of a reason: the object behind the last of these parts, if that part is generated."""
    return f"{parts[-1].source} " if parts and parts[-1].manifest is None else ""


def _argument_difference(before: PoolConfig, after: PoolConfig) -> Iterator[Difference]:
    old, new = before.arguments, after.arguments
    if old == new and [p.basis for p in before.parts if p.basis] == [p.basis for p in after.parts if p.basis]:
        return
    sides = [{part.name: (part.arguments, part.basis) for part in side.parts} for side in (before, after)]
    involved = [
        part
        for part in changed_parts(before, after)
        if sides[0].get(part.name, ((), ())) != sides[1].get(part.name, ((), ()))
    ]
    doubt = _doubt_of(involved)
    if old == new or (doubt and may_be(new, old)):
        why = doubt or "what the nodes compute them from changes"
        yield Difference(Effect.REBOOT, "kernel arguments may change", why)
    else:
        yield Difference(Effect.REBOOT, f"kernel arguments: {token_diff(old, new)}", doubt)


def _named(key: str, old: Any, new: Any) -> str:
    """A generated file with the settings that change in it."""
    was, will = (dig(entry, "contents", "source") for entry in (old, new))
    if isinstance(was, Generated) and isinstance(will, Generated) and (settings := differing(was, will)):
        return f"{key} ({listed(settings)})"
    return key


def _entry_differences(
    before: PoolConfig, after: PoolConfig, policy: DisruptionPolicy
) -> Iterator[Difference]:
    stating: dict[tuple[str, str], list[ConfigPart]] = {}
    for part in changed_parts(before, after):
        for section in ("files", "units"):
            for key in part.ignition.get(section, ()):
                stating.setdefault((section, key), []).append(part)
    found: dict[tuple[Effect, str, str, bool], list[str]] = {}
    for section, olds, news, rule in (
        ("files", before.files, after.files, policy.for_file),
        ("units", before.units, after.units, policy.for_unit),
    ):
        for key in differing(olds, news):
            if not (actions := rule(key) - NOTHING):
                continue
            parts, reboots = stating.get((section, key), []), "Reboot" in actions
            doubt = _doubt_about(olds.get(key), news.get(key)) or _doubt_of(parts)
            if reboots and policy.unknown and not doubt:
                doubt = f"unless a disruption policy covers it ({policy.unknown})"
            who = _generator(parts)
            drains = not reboots and not actions.isdisjoint(("Drain", "Special"))
            names = found.setdefault((Effect.REBOOT if reboots else Effect.RETUNE, who, doubt, drains), [])
            names.append(_named(key, olds.get(key), news.get(key)))
    for (effect, who, doubt, drains), names in found.items():
        how = "" if effect.disruptive else " without a reboot; may drain" if drains else " without a reboot"
        yield Difference(effect, f"{who}changes {listed(names)}{how}", doubt)


def _user_difference(before: PoolConfig, after: PoolConfig, policy: DisruptionPolicy) -> Iterator[Difference]:
    if before.section("users") == after.section("users"):
        return
    if "Reboot" in (actions := policy.for_users()):
        yield Difference(Effect.REBOOT, "changes SSH keys")
    elif policy.unknown:
        doubt = f"a disruption policy may ask a reboot for that ({policy.unknown})"
        yield Difference(Effect.REBOOT, "changes SSH keys", doubt)
    elif actions != NOTHING:
        yield Difference(Effect.RETUNE, "changes SSH keys without a reboot")


def compare(before: PoolConfig, after: PoolConfig, policy: DisruptionPolicy) -> list[Difference]:
    if before.parts == after.parts:
        return []
    found = list(_argument_difference(before, after))
    for key in differing(before.system, after.system):
        parts = [part for part in changed_parts(before, after) if key in part.system]
        found.append(Difference(Effect.REBOOT, f"{_generator(parts)}changes {key}", _doubt_of(parts)))
    if list(before.units) != list(after.units) and before.units == after.units and policy.minds_unit_order():
        found.append(Difference(Effect.REBOOT, "changes the order of units"))
    return [*found, *_entry_differences(before, after, policy), *_user_difference(before, after, policy)]


def renders_anew(before: PoolConfig, after: PoolConfig) -> bool:
    """Whether the nodes get anything new, even if they take it without a word."""
    return any(
        getattr(before, name) != getattr(after, name) for name in ("arguments", "system", "files", "units")
    ) or before.section("users") != after.section("users")
