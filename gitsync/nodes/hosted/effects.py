"""What a change of tuning or config does to the nodes of a NodePool, by its config and HyperShift's hash."""

from collections.abc import Iterator, Sized
from dataclasses import replace
from functools import cached_property

from gitsync.model.objects import Object, Ref, conditions, dig
from gitsync.model.plan import Effect, Impact
from gitsync.model.words import counted, listed
from gitsync.nodes.hosted.access import view_of
from gitsync.nodes.hosted.content import LISTS, Content, named, users
from gitsync.nodes.hosted.model import advanced, model_of
from gitsync.nodes.hosted.namesakes import namesakes
from gitsync.nodes.hosted.pool import in_place, node_count, pace_notes
from gitsync.nodes.machine.compare import Difference, compare
from gitsync.nodes.machine.policy import DisruptionPolicy
from gitsync.nodes.prediction import LATER, Prediction, summed
from gitsync.nodes.releases import Release
from gitsync.nodes.state import Transition
from gitsync.nodes.tuning.causes import beyond_known_rules

KINDS = frozenset({"NodePool", "ConfigMap"})
READS = ("NodePool", "ConfigMap", "GeneratedConfig", "ClusterVersion")
_EACH_WRITE = "HyperShift starts a rollout for each ConfigMap or list that is written"
NOT_VERIFIED = "not verified without hostedContexts or --hosted-secrets"


def size(pool: Object, seen: Sized) -> int | None:
    """How many nodes a rollout reaches: those that were seen, and those that have yet to join."""
    return max(len(seen), node_count(pool) or 0) or node_count(pool)


def loose_edits(transition: Transition) -> set[Ref]:
    """ConfigMaps that need not go with a pool: one that is pruned follows, and a new one can lead several."""
    now, later = (state.derived(users) for state in (transition.before, transition.after))
    return {
        ref
        for ref, obj in transition.edits.items()
        if ref.kind == "ConfigMap" and (obj is None or not (ref in now or len(later.get(ref, ())) == 1))
    }


class HostedStep:
    """The model of one NodePool before and after some edits, for one release."""

    def __init__(
        self, transition: Transition, content: Content, release: Release, imagined: Object | None
    ) -> None:
        self.transition, self.ref, self.pool = transition, content.ref, content.pool
        self.before = model_of(self.ref, transition.before, release, imagined)
        self.after = advanced(self.before, content, transition.after)
        self.policy = DisruptionPolicy(release)
        found = {"tuningConfig": list(self._tuning_differences()), "config": list(self._config_differences())}
        rolling = [name for name, own in found.items() if any(each.effect.disruptive for each in own)]
        rows = [self._row(each, name, rolling) for name, own in found.items() for each in summed(own)]
        rows += [
            self._row(each, "tuningConfig", rolling, tuple(sorted(nodes)))
            for each, nodes in (self._reloads.items() if content.nodes else ())
        ]
        # One list changes in one go, and so do two that each roll the pool.
        links = [*self.edits.values(), {ref for name in rolling for ref in self.edits[name]}]
        self.prediction = Prediction(release.minor, rows, [link for link in links if len(link) > 1])

    @cached_property
    def edits(self) -> dict[str, set[Ref]]:
        """By list, the edits that have a say in it.

        A ConfigMap that other pools have already is edited for them, and this pool takes it afterwards.
        """
        found, in_use = {}, self.transition.before.derived(users)
        for name in LISTS:
            old, new = (named(self.ref, model.content.pool, name) for model in (self.before, self.after))
            own = {*old, *(ref for ref in new if self.ref in in_use.get(ref, [self.ref]))}
            found[name] = self.transition.edits.keys() & {*own, *([self.ref] if old != new else ())}
        return found

    @cached_property
    def _rolls(self) -> Effect:
        return Effect.REBOOT if in_place(self.pool) else Effect.REPLACE

    def _unread(self, name: str) -> Iterator[Difference]:
        if names := self.before.content.unread[name] ^ self.after.content.unread[name]:
            reason = f"spec.{name} changes ConfigMap {listed(sorted(names))}"
            yield Difference(self._rolls, reason, "its content is not known")

    @cached_property
    def _tunes(self) -> bool:
        return bool(self.edits["tuningConfig"] or self.before.blocked)

    @cached_property
    def _tuning_doubt(self) -> str:
        if others := namesakes(self.after.content, self.transition.after):
            return f"unless {others[0]}, whose PerformanceProfile has the same name, gets it instead"
        return self.after.profile.doubt if self.after.profile else ""

    @cached_property
    def _reloads(self) -> dict[Difference, list[str]]:
        """Each reason to reload TuneD, with the nodes that have it."""
        found: dict[Difference, list[str]] = {}
        for each in self.after.retunings if self._tunes else ():
            if each.reload:
                why = Difference(Effect.RETUNE, each.reload.reason, each.reload.doubt or self._tuning_doubt)
                found.setdefault(why, []).extend(each.nodes)
        return found

    def _tuning_differences(self) -> Iterator[Difference]:
        """Those of the whole pool. Where its nodes cannot be told apart, a reload is one of them."""
        before, after = self.before, self.after
        if not self._tunes:
            return
        found = [] if after.content.nodes else list(self._reloads)
        if outside := beyond_known_rules(before.tuned.tuning, after.tuned.tuning, self._rolls):
            found.append(outside._replace(doubt="that is not known"))
        if before.arguments is not after.arguments or before.profile or after.profile:
            generated = compare(before.generated_config, after.generated_config, self.policy)
            found += [each._replace(effect=self._rolls) for each in generated] or self._hash_moves()
        if not after.target.rules and before.target.rules and not in_place(self.pool):
            found += self._last_rule_goes()
        yield from (each._replace(doubt=each.doubt or self._tuning_doubt) for each in found)
        if "GeneratedConfig" in self.transition.before.unknown:
            yield from self._unread("tuningConfig")

    @cached_property
    def profile_handed_over(self) -> bool:
        """Whether the pool's PerformanceProfile moves to another ConfigMap, so that it goes and comes."""
        old, before, after = self.before.profile, self.before.content, self.after.content
        return bool(old and old.part and self.after.profile) and before.profiles[0][1] != after.profiles[0][1]

    @cached_property
    def regrouped(self) -> set[Ref]:
        """If spec.config ends with the documents that it had: the ConfigMaps that stay, and hold others."""
        sides = (self.before.content, self.after.content)
        if (
            in_place(self.pool)
            or not self.edits["config"]
            or sorted(sides[0].hashes) != sorted(sides[1].hashes)
        ):
            return set()
        staying = set.intersection(*({*named(self.ref, side.pool, "config")} for side in sides))
        old, new = ({*zip((ref for _, ref in side.configs), side.hashes, strict=True)} for side in sides)
        return {ref for ref, _ in old ^ new} & staying

    def _hash_moves(self) -> Iterator[Difference]:
        """What HyperShift hashes of the generated objects, though it makes no difference on a node."""
        old, new = self.before.profile, self.after.profile
        if new and self.profile_handed_over:
            doubt = (
                "HyperShift removes its machine config and adds it again, and the rollout may begin between"
            )
            yield Difference(self._rolls, f"{new.source} moves to another ConfigMap", doubt)
        if in_place(self.pool):
            return
        if (
            old
            and new
            and old.kubelet
            and new.kubelet
            and (old.name, old.kubelet.spec) != (new.name, new.kubelet.spec)
        ):
            what = f"replaces {old.name}" if old.name != new.name else "changes its KubeletConfig"
            yield Difference(Effect.REPLACE, f"{new.source} {what}", new.kubelet.doubt)

    def _last_rule_goes(self) -> Iterator[Difference]:
        held, unknown = self.before.arguments, self.transition.before.unknown.get("GeneratedConfig")
        reason = f"removing the last pool-wide rule deletes {self.before.target.holder.name}"
        if held and not held.part.arguments:
            yield Difference(Effect.REPLACE, reason)
        elif unknown and not held:
            yield Difference(Effect.REPLACE, reason, f"if the pool ever had kernel arguments ({unknown})")

    def _config_differences(self) -> Iterator[Difference]:
        before, after = self.before.content, self.after.content
        waiting = dig(conditions(before.pool).get("UpdatingConfig"), "status") == "True"
        if ("config" in self.before.blocked or (self.before.blocked and waiting)) and not self.after.blocked:
            reason = "repairing the pool releases what was edited while HyperShift could not read it"
            yield Difference(self._rolls, reason, "unless that is what its nodes already have")
            return
        yield from self._unread("config")
        if not self.edits["config"]:
            return
        if sorted(before.hashes) == sorted(after.hashes):
            if len(self.regrouped) > 1:
                doubt = "the result is the same, but a rollout may begin between the writes"
                yield Difference(
                    Effect.REPLACE, "a document of spec.config moves to another ConfigMap", doubt
                )
            return
        found = compare(self.before.stated_config, self.after.stated_config, self.policy)
        if in_place(self.pool):
            # A node acts on the rendered difference, by the daemon's own rules.
            yield from found
            return
        both = set(before.hashes).intersection(after.hashes)
        pairs = (pair for side in (after, before) for pair in zip(side.configs, side.hashes, strict=True))
        names = dict.fromkeys(
            f"{manifest.get('kind')} {dig(manifest, 'metadata', 'name')}"
            for (manifest, _), digest in pairs
            if digest not in both
        )
        reason = f"spec.config changes {listed(names) or 'how often a document is named'}"
        details = "; ".join(each.reason for each in found if each.effect.disruptive)
        yield Difference(Effect.REPLACE, f"{reason}: {details}" if details else reason)

    def _rounds(self, rolling: list[str]) -> tuple[int, str]:
        """Each new hash begins a rollout at once, so a second write can catch nodes that have the first."""
        old = {*named(self.ref, self.before.content.pool, "config"), self.ref}
        writes = [ref for ref in self.edits["config"] & old if self.transition.edits[ref] is not None]
        # A ConfigMap that is edited while it leaves the list is written after the list.
        stated = min(2, max(1, len(writes))) if "config" in rolling else 0
        before, after = self.before, self.after
        parts = [model.profile and (model.profile.part, model.profile.kubelet) for model in (before, after)]
        later = (before.arguments is not after.arguments) + (parts[0] != parts[1])
        # All that it had generated goes, then its machine config comes, and then its kernel arguments.
        later = 3 if self.profile_handed_over else later
        later = max(1, later) if "tuningConfig" in rolling else 0
        return stated + later, _EACH_WRITE if stated > 1 else LATER if stated + later > 1 else ""

    def _access_notes(self, effect: Effect) -> Iterator[str]:
        view = view_of(self.ref, self.transition.before)
        seen, count = len(self.after.content.nodes), node_count(self.pool) or 0
        if view is None:
            if effect is Effect.RETUNE and count:
                yield NOT_VERIFIED
        elif view.problem:
            yield f"nodes unknown: {view.problem}"
        elif seen < count:
            yield f"the hosted cluster shows {seen} of the pool's {counted(count, 'node')}"

    def _row(self, found: Difference, name: str, rolling: list[str], some: tuple[str, ...] = ()) -> Impact:
        """An effect on `some` of the pool's nodes, by default on all."""
        state, rolls = self.transition.before, found.effect.disruptive
        causes = self.edits[name] or {ref for own in self.edits.values() for ref in own}
        row = Impact(
            self.ref, found.effect, str(found), certain=not found.doubt, causes=tuple(sorted(causes))
        )
        if rolls:
            rounds, why = self._rounds(rolling)
            row = replace(row, rounds=rounds, rounds_reason=why)
        if unknown := state.unknown.get("NodePool"):
            unseen = f"size and upgrade type unknown: {unknown}" if rolls else f"size unknown: {unknown}"
            return replace(row, certain=False, notes=(unseen,))
        nodes = some or tuple(self.after.content.nodes)
        notes = (*pace_notes(self.pool, state.time, rolls=rolls), *self._access_notes(found.effect))
        row = replace(row, count=len(some) or size(self.pool, nodes), nodes=nodes, notes=notes)
        if rolls and dig(self.pool, "spec", "platform", "type") == "None":
            return replace(
                row, certain=False, notes=(*row.notes, "platform None: HyperShift may touch no node")
            )
        return row
