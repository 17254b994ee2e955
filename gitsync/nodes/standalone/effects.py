"""What a step from one state of a standalone cluster to the next does to its nodes."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

from gitsync.model.objects import Ref, conditions, differing, dig, mapping
from gitsync.model.plan import Effect, Impact
from gitsync.model.words import listed
from gitsync.nodes import latency
from gitsync.nodes.kata_choice import KATA_POOL, node_choice
from gitsync.nodes.machine.compare import Difference, changed_parts, compare, renders_anew
from gitsync.nodes.machine.config import PoolConfig, pool_config
from gitsync.nodes.machine.policy import DisruptionPolicy
from gitsync.nodes.placement import topologies
from gitsync.nodes.prediction import LATER, Prediction, summed
from gitsync.nodes.releases import LAYERING_ALWAYS_REBOOTS, Release, across
from gitsync.nodes.standalone.kata import by_daemon_set
from gitsync.nodes.standalone.model import KINDS, TUNING_KINDS, StandaloneModel, advanced, model_of
from gitsync.nodes.standalone.pools import beyond_the_model
from gitsync.nodes.standalone.rounds import disrupts, reboots_twice, writer_of
from gitsync.nodes.state import Transition
from gitsync.nodes.topology import ANY_POOL, custom
from gitsync.nodes.tuning.causes import Owners, beyond_known_rules
from gitsync.nodes.tuning.operand import RELEASED, Reload, Retuning
from gitsync.nodes.tuning.rules import NAMESPACE
from gitsync.tuned.stock import PERFORMANCE_PREFIX

POLICY = Ref("MachineConfiguration", "", "cluster")
_EACH_WRITE = "the operator may render each write on its own"
_NEW_POOL = "the operators generate a new pool's kubelet settings and TuneD arguments only once it exists"


class StandaloneStep:
    """The model before and after some edits, for one release."""

    def __init__(self, transition: Transition, release: Release) -> None:
        old, new = transition.derived(topologies)
        self.release, self.topology = release, new
        self.edits = {ref for ref in transition.edits if ref.kind in KINDS}
        self.before: StandaloneModel = model_of(transition.before, release, old if old.assumed else None)
        self.after = advanced(self.before, transition.after, new)
        state = transition.before
        stated = mapping(state.get(POLICY), "status", "nodeDisruptionPolicyStatus", "clusterPolicies")
        self.policy = DisruptionPolicy(
            release, stated, "" if new.assumed else state.unknown.get(POLICY.kind, "")
        )
        self.links: list[set[Ref]] = []
        self.prediction = Prediction(
            release.minor, [*self._retunes(), *self._updates(), *self._others()], self.links
        )

    @cached_property
    def _owners(self) -> tuple[Owners, Owners]:
        prefixes = {"Tuned": "", "PerformanceProfile": PERFORMANCE_PREFIX}
        edited = {prefixes[ref.kind] + ref.name: ref for ref in self.edits if ref.kind in prefixes}
        return Owners(self.before.tuned.tuning, edited), Owners(self.after.tuned.tuning, edited)

    @cached_property
    def _tuning_edits(self) -> set[Ref]:
        return {ref for ref in self.edits if ref.kind in TUNING_KINDS}

    @cached_property
    def _movers(self) -> set[Ref]:
        return {ref for ref in self.edits if ref.kind in ("KataConfig", "MachineConfigPool")}

    def _movers_of(self, pools: set[str]) -> set[Ref]:
        """The edits that may have changed what these pools select, or moved a node between them."""
        own = {ref for ref in self._movers if ref.kind != "KataConfig" and ref.name in pools}
        if len(pools) == 1:
            return own
        kata = {ref for ref in self._movers if ref.kind == "KataConfig" and KATA_POOL in pools}
        # A node that two pools claimed joins one because the other lets go of it.
        return own | kata if (own or kata) and "" not in pools else self._movers

    @cached_property
    def _tuned_by(self) -> list[set[Ref]]:
        """For each retuning, the edits that have a hand in it."""
        old, new = self._owners
        known: dict[object, set[Ref]] = {}
        found = []
        for each in self.after.retunings:
            if (key := (each.before.contenders, each.after.contenders)) not in known:
                known[key] = old.of_group(each.before) | new.of_group(each.after)
            pools = {each.before.pool, each.after.pool}
            found.append(known[key] | self._movers_of(pools))
        return found

    def _row(self, pool: str, found: Difference, causes: set[Ref], nodes: list[str] | None = None) -> Impact:
        profiles = (self.after.profiles.get(ref) for ref in causes)
        doubts = [profile.doubt if profile else "" for profile in profiles]
        if not found.doubt and doubts and all(doubts):
            found = found._replace(doubt=doubts[0])
        row = self.topology.impact(pool, found.effect, str(found), certain=not found.doubt, nodes=nodes)
        return replace(row, causes=tuple(sorted(causes or self.edits)))

    def _reloading(self, retuning: Retuning) -> Iterator[tuple[Reload, list[str]]]:
        """Whether a node has an edit to catch up with shows in its Profile."""
        state, reload, nodes = self.before.state, retuning.reload, retuning.nodes
        if reload and reload.catches_up and "Profile" not in state.unknown:
            profiles = {
                node: found for node in nodes if (found := state.get(Ref("Profile", NAMESPACE, node)))
            }
            nodes = list(profiles)
            if reload.reason == RELEASED:
                nodes = [
                    n for n in nodes if dig(conditions(profiles[n]).get("Applied"), "reason") == "Deferred"
                ]
                reload = reload._replace(doubt="")
        if reload and nodes:
            yield reload, nodes

    def _retunes(self) -> Iterator[Impact]:
        if not self._tuning_edits:
            return
        self.links += [link for owners in self._owners for link in owners.links()] + self._tuned_by
        rows: dict[tuple[str, Reload, frozenset[Ref]], list[str]] = {}
        for each, causes in zip(self.after.retunings, self._tuned_by, strict=True):
            for reload, nodes in self._reloading(each):
                key = (each.after.pool, reload, frozenset(causes or self._tuning_edits))
                rows.setdefault(key, []).extend(nodes)
        for (pool, reload, blamed), nodes in rows.items():
            effect = Effect.DEFERRED if reload.deferred else Effect.RETUNE
            reason = reload.reason + ("; deferred until the next reboot" if reload.deferred else "")
            row = self._row(pool, Difference(effect, reason, reload.doubt), set(blamed), sorted(nodes))
            if reload.deferred and pool in self.after.postponed:
                note = "its kernel arguments are written only after that, and reboot the pool again"
                row = replace(row, notes=(*row.notes, note))
            yield row
        if outside := beyond_known_rules(self.before.tuned.tuning, self.after.tuned.tuning, Effect.REBOOT):
            yield self._row(ANY_POOL, outside, self._tuning_edits)

    @cached_property
    def _arguments_by(self) -> dict[Ref, set[Ref]]:
        """For each generated MachineConfig that changes, the edits that decide TuneD's arguments in it."""
        old, new = self.before.arguments, self.after.arguments
        changed = {
            pool: old.get(pool) or new[pool] for pool in {*old, *new} if old.get(pool) is not new.get(pool)
        }
        found: dict[str, set[Ref]] = {pool: set() for pool in changed}
        for each, causes in zip(self.after.retunings, self._tuned_by, strict=True):
            found.get(each.after.pool, set()).update(causes)
        for model, owners in zip((self.before, self.after), self._owners, strict=True):
            for pool in found.keys() & model.targets.keys():
                found[pool].update(
                    owners.edited[r.tuned] for r in model.targets[pool].rules if r.tuned in owners.edited
                )
        return {changed[pool].holder: causes or self._tuning_edits for pool, causes in found.items()}

    def _causes(self, before: PoolConfig, after: PoolConfig) -> set[Ref]:
        sources = {part.source for part in changed_parts(before, after)}
        return {
            ref for source in sources for ref in self._arguments_by.get(source, {source}) if ref in self.edits
        }

    @cached_property
    def moves(self) -> dict[tuple[str, str], list[str]]:
        """The nodes by the pool that they follow before and after. An empty pool is there too."""
        old, new = self.before.topology, self.topology
        if old is new:
            return {(pool, pool): list(nodes) for pool, nodes in new.members.items()}
        found: dict[tuple[str, str], list[str]] = {
            (pool, pool): []
            for pool, nodes in old.members.items()
            if not nodes and new.members.get(pool) == ()
        }
        for node, pools in new.memberships.items():
            was = next(iter(old.memberships[node]), "")
            # A node that two pools claim is left as it is.
            if pools or (was and not new.claiming(node)):
                found.setdefault((was, next(iter(pools), "")), []).append(node)
        return found

    def _layered(self, pool: str) -> bool:
        configs = self.after.state.all("MachineOSConfig").values()
        named = any(dig(config, "spec", "machineConfigPool", "name") == pool for config in configs)
        return named and self.release.has(LAYERING_ALWAYS_REBOOTS)

    def _updates(self) -> Iterator[Impact]:
        for (was, pool), nodes in self.moves.items():
            before, after = self.before.config(was), self.after.config(pool)
            if before.parts == after.parts and was == pool:
                continue
            causes = self._causes(before, after) | self._movers_of({was, pool})
            if pool == KATA_POOL and pool not in self.before.topology.pools:
                causes |= self._movers
            self.links.append(causes)
            found, twice = self._differences(before, after, pool)
            if was == pool and not twice and disrupts(found):
                twice = reboots_twice(before, after, self.policy, writer_of)
            if was != pool and found:
                found = [self._move(was, pool, found)]
                # The pool that a node joins updates it. The Kata operator answers for those that leave, too.
                pool = was if not pool or (was == KATA_POOL and not custom([pool])) else pool
            for difference in summed(found):
                row = self._row(pool, difference, causes, nodes)
                yield self._described(row, 2 if twice else 1) if difference.effect.disruptive else row

    def _differences(self, before: PoolConfig, after: PoolConfig, pool: str) -> tuple[list[Difference], bool]:
        """What differs for a pool's nodes, and whether they may reboot twice on the way."""
        found = compare(before, after, self.policy)
        if renders_anew(before, after) and self._layered(pool):
            found.append(Difference(Effect.REBOOT, "with on-cluster layering, any change reboots"))
        if (old := self._replaced_profile(pool)) and not disrupts(found):
            doubt = "the result is the same, but its machine config goes before the new one comes"
            found.append(Difference(Effect.REBOOT, f"{old} gives way to another", doubt))
        # TuneD's arguments are rendered after all else.
        earlier = self.before.arguments
        between = self.after.config_with(pool, (earlier[p] for p in earlier if p in self.after.arguments))
        states = [before, between, after]
        twice = bool(old) or reboots_twice(before, between, self.policy, lambda part: part.source, self.edits)
        if pool != KATA_POOL and pool not in self.before.topology.pools:
            # What operators generate for a pool comes only once it exists, and so after its first config.
            first = (part for part in between.parts if part.manifest or part in before.parts)
            states.insert(1, pool_config(first, self.release))
        elif between.parts in (before.parts, after.parts):
            return found, twice
        legs = [leg for pair in pairwise(states) if (leg := compare(*pair, self.policy))]
        reboots = sum(map(disrupts, legs))
        if reboots and not disrupts(found):
            doubt = "the result is the same, but the operators do not render it in one go"
            found.append(Difference(Effect.REBOOT, legs[0][0].reason, doubt))
        return found, twice or reboots > 1

    def _replaced_profile(self, pool: str) -> Ref | None:
        """The pool's PerformanceProfile, if one of another name takes its place."""
        old, new = (
            {ref for ref, profile in model.profiles.items() if profile.pool == pool and profile.part}
            for model in (self.before, self.after)
        )
        return min(old - new, default=None) if new - old else None

    def _move(self, was: str, pool: str, found: list[Difference]) -> Difference:
        worst = summed(found)[0]
        if KATA_POOL in (was, pool):
            return worst._replace(reason=f"{'join' if pool == KATA_POOL else 'leave'} the Kata pool")
        return worst._replace(
            reason=f"move from pool {was or '(none)'} to {pool or '(none)'}: {worst.reason}"
        )

    def _described(self, row: Impact, rounds: int) -> Impact:
        if row.pool.name not in (KATA_POOL, *self.before.topology.pools):
            why = _NEW_POOL
        else:
            why = _EACH_WRITE if self._tuning_edits.isdisjoint(row.causes) else LATER
        row = replace(row, rounds=rounds, rounds_reason=why if rounds > 1 else "")
        if any(ref.kind == "KataConfig" for ref in row.causes) and by_daemon_set(self.before.state):
            note = "DaemonSet mode: the operator waits for someone else to reboot the nodes"
            return replace(row, effect=Effect.DEFERRED, notes=(note,))
        old, new = (model.state.get(latency.CONFIG) for model in (self.before, self.after))
        if latency.CONFIG not in row.causes or latency.profile(old) == latency.profile(new):
            return row
        reason = f"worker latency profile {latency.profile(old)} -> {latency.profile(new)}; {row.reason}"
        row = replace(row, reason=reason, notes=(*latency.changed_values(old, new), *row.notes))
        if latency.is_jump(old, new):
            return replace(row, rounds=rounds + 1, rounds_reason=f"it goes by way of {latency.MEDIUM}")
        return row

    def _others(self) -> Iterator[Impact]:
        """Nodes that may change pool unseen, and fields that the model does not know."""
        for ref in sorted(self._movers):
            was, now = (model.state.get(ref) for model in (self.before, self.after))
            if ref.kind != "KataConfig":
                unseen = beyond_the_model(ref, was, now, self.after.state, self.topology)
                yield from (self._row(ref.name, found, {ref}) for found in unseen)
            elif self.topology.assumed and node_choice(was) != node_choice(now):
                yield self._row(KATA_POOL, Difference(Effect.REBOOT, f"{ref} selects other nodes"), {ref})
        old, new = (
            {key: value for key, value in mapping(model.state.get(latency.CONFIG), "spec").items() if value}
            for model in (self.before, self.after)
        )
        if fields := [name for name in differing(old, new) if name not in (latency.FIELD, "cgroupMode")]:
            found = Difference(
                Effect.REBOOT, f"Node config changes {listed(fields)}", "its effect is not known"
            )
            yield from (self._row(pool, found, {latency.CONFIG}) for pool in self.topology.pools)


def standalone_steps(transition: Transition) -> list[StandaloneStep]:
    """One for each release that the cluster may run, as far as they differ; the newest first."""
    return across(transition.before.versions.standalone, lambda release: StandaloneStep(transition, release))
