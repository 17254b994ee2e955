"""What a change of tuning or config does to the nodes of a NodePool."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from gitsync.kinds.performance import kind as performance
from gitsync.model.objects import Object, Ref, dig, mapping
from gitsync.model.plan import Effect, Impact
from gitsync.model.words import listed
from gitsync.nodes import rendering
from gitsync.nodes.hosted.content import (
    LISTS,
    REGISTRY_KINDS,
    Content,
    content_of,
    named,
    pools_reached,
    users,
)
from gitsync.nodes.state import ClusterState, Transition
from gitsync.nodes.topology import ANY_POOL, scaled
from gitsync.nodes.tuning import compare


class _Outcome(NamedTuple):
    """`rolls`: nodes are replaced or rebooted, and not only re-tuned."""

    rolls: bool
    reason: str
    certain: bool = True


def node_count(pool: Object | None) -> int | None:
    """The size that is asked for, where there is one: the status also counts the surge of a rollout."""
    counts = (
        dig(pool, "spec", "replicas"),
        dig(pool, "status", "replicas"),
        dig(pool, "spec", "autoScaling", "min"),
    )
    return next((count for count in counts if isinstance(count, int)), None)


def in_place(pool: Object | None) -> bool:
    return bool(dig(pool, "spec", "management", "upgradeType") == "InPlace")


def predict(transition: Transition) -> Iterator[Impact]:
    unknown = transition.before.unknown.get("NodePool")
    for ref in pools_reached(transition):
        yield from _impact(
            transition, ref, transition.before.get(ref) or {}, transition.after.get(ref) or {}, unknown
        )
    if not unknown:
        return
    # Pools that the repository does not mention may name these ConfigMaps.
    for ref, old, new in transition.pairs("ConfigMap"):
        if old and new and ref not in transition.before.root.derived(users):
            lists = {name: [{"name": ref.name}] for name, key in LISTS.items() if key in mapping(new, "data")}
            pool = {"spec": lists}
            yield from _impact(transition, Ref("NodePool", ref.namespace, ANY_POOL), pool, pool, unknown)


def _impact(
    transition: Transition, ref: Ref, old: Object, new: Object, unknown: str | None
) -> Iterator[Impact]:
    before, after = content_of(ref, old, transition.before), content_of(ref, new, transition.after)
    outcomes = [*_tuning_outcomes(before, after, transition.before), *_config_outcomes(before, after)]
    if not outcomes:
        return
    worst = max((outcome.rolls, outcome.certain) for outcome in outcomes)
    rolls, certain = worst
    reason = "; ".join(dict.fromkeys(o.reason for o in outcomes if (o.rolls, o.certain) == worst))
    effect = (Effect.REBOOT if in_place(new) else Effect.REPLACE) if rolls else Effect.RETUNE
    if unknown:
        unseen = f"size and upgrade type unknown: {unknown}" if rolls else f"size unknown: {unknown}"
        yield Impact(ref, effect, reason, certain=False, notes=(unseen,))
        return
    untouched = rolls and dig(new, "spec", "platform", "type") == "None"
    notes = (*_notes(new, rolls), *(["platform None: HyperShift may touch no node"] if untouched else []))
    yield Impact(ref, effect, reason, node_count(new), certain=certain and not untouched, notes=notes)


def boot_of(content: Content) -> compare.Boot:
    tuning = content.tuning
    rules = [rule for rule in tuning.rules if rule.match is None and rule.tuned != "default"]
    return compare.boot(tuning, rules, [tuning.contenders(content.site)])


def generated_config(content: Content) -> Ref:
    hosted = str(dig(content.pool, "spec", "clusterName")).replace(".", "-")
    return Ref("GeneratedConfig", f"{content.ref.namespace}-{hosted}", f"nto-mc-{content.ref.name}")


def _tuning_outcomes(before: Content, after: Content, state: ClusterState) -> Iterator[_Outcome]:
    if found := performance.outcome(before.profile, after.profile):
        yield _Outcome(*found)
    was, will = before.tuning, after.tuning
    if retuned := compare.retune(
        was, was.contenders(before.site), will, will.contenders(after.site), hosted=True
    ):
        yield _Outcome(False, retuned.reason, retuned.certain)
    if outside := compare.beyond_known_rules(was, will):
        yield _Outcome(*outside, certain=False)

    unread = before.unread["tuningConfig"] ^ after.unread["tuningConfig"]
    known = "GeneratedConfig" not in state.unknown
    generated = state.get(generated_config(before))
    stored = dig(generated, "kernelArguments")
    # With a broken reference, HyperShift left the last valid tuning in place. Nothing says what that was.
    broken = unread & before.unread["tuningConfig"] and "ConfigMap" not in state.unknown
    old, new = compare.Boot(ruled=True) if broken else boot_of(before), boot_of(after)
    if rolled := compare.reboot(old, new, stored, known=known):
        yield _Outcome(True, rolled.reason, rolled.certain)
    elif unread and not known:
        yield _Outcome(True, f"the content of ConfigMap {listed(sorted(unread))} is not known", False)
    elif not old.ruled or new.ruled or in_place(after.pool):
        # In place, nodes act on the rendered difference, and an emptied config makes none.
        return
    elif generated is not None:
        yield _Outcome(
            True, f"the pool's last rule goes, and with it the emptied {generated_config(before).name}"
        )
    elif not known:
        reason = "the pool's last rule goes, which rolls it if it ever had kernel arguments"
        yield _Outcome(True, f"{reason} ({state.unknown['GeneratedConfig']})", False)


def _config_outcomes(before: Content, after: Content) -> Iterator[_Outcome]:
    if unread := before.unread["config"] ^ after.unread["config"]:
        yield _Outcome(True, f"the content of ConfigMap {listed(sorted(unread))} is not known", False)
    if sorted(before.hashes) == sorted(after.hashes):
        return
    olds, news = ([manifest for manifest, _ in side.configs] for side in (before, after))
    both = set(before.hashes).intersection(after.hashes)
    pairs = (pair for side in (after, before) for pair in zip(side.configs, side.hashes, strict=True))
    changed = [manifest for (manifest, _), digest in pairs if digest not in both]
    names = dict.fromkeys(f"{m.get('kind')} {dig(m, 'metadata', 'name')}" for m in changed)
    reason = f"spec.config changes {listed(names) or 'how often a document is named'}"
    was, will = (
        rendering.render(m for m in side if m.get("kind") == "MachineConfig") for side in (olds, news)
    )
    # In place, a node acts on the rendered difference, by the built-in rules alone.
    found = rendering.action(was, will, {})
    kinds = {str(m.get("kind")) for m in changed}
    if not in_place(after.pool) or kinds - {"MachineConfig", *REGISTRY_KINDS}:
        yield _Outcome(True, f"{reason}: {found.reason}" if found and found.effect.disruptive else reason)
    elif found:
        yield _Outcome(found.effect.disruptive, found.reason)
    elif kinds.intersection(REGISTRY_KINDS):
        yield _Outcome(False, f"{reason} without a reboot; may drain")


def stands_still(pool: Object | None) -> str | None:
    """Why no node of this pool will roll by itself, if that is so."""
    if (until := dig(pool, "spec", "pausedUntil")) not in (None, "", "false"):
        return "the pool is paused" + ("" if until == "true" else f" until {until}")
    if not in_place(pool) and dig(pool, "spec", "management", "replace", "strategy") == "OnDelete":
        return "OnDelete: each node is replaced only when someone deletes its Machine"
    return None


def _notes(pool: Object, rolls: bool) -> Iterator[str]:
    count = node_count(pool)
    if scaling := mapping(pool, "spec", "autoScaling"):
        yield f"autoscaled between {scaling.get('min')} and {scaling.get('max')}"
    if count == 0:
        yield "the pool has no nodes now"
    elif not rolls:
        if dig(pool, "spec", "pausedUntil") not in (None, "", "false"):
            yield "the pool is paused, but Tuned edits still go live"
    elif why := stands_still(pool):
        yield why
    elif in_place(pool):
        amount = mapping(pool, "spec", "management", "inPlace").get("maxUnavailable", 1)
        yield f"in place, {max(1, scaled(amount, dig(pool, 'spec', 'replicas') or 0))} at a time"
    else:
        pace = mapping(pool, "spec", "management", "replace", "rollingUpdate")
        surge = scaled(pace.get("maxSurge", 1), count or 0, up=True)
        yield f"surge {surge}, unavailable {scaled(pace.get('maxUnavailable', 0), count or 0)}"


def group_keys(ref: Ref, transition: Transition) -> Iterator[Hashable]:
    """One list of one pool changes in one go. Its tuning and its config are independent."""
    if ref.kind == "NodePool":
        old, new = transition.before.get(ref), transition.after.get(ref)
        yield from ((ref, name) for name in LISTS if named(ref, old, name) != named(ref, new, name))
        return
    now, later = (state.derived(users).get(ref, []) for state in (transition.before, transition.after))
    # A ConfigMap that is pruned follows its pools, and one that nobody names yet can lead several.
    if transition.edits[ref] is not None and (now or len(later) == 1):
        for pool in {*now, *later}:
            for version in transition.versions(pool):
                yield from ((pool, name) for name in LISTS if ref in named(pool, version, name))
