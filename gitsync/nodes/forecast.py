"""What the operators will generate after a write, in terms that a later pass can check without the model."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from gitsync.model.objects import Ref, fingerprint
from gitsync.model.tracking import Awaited
from gitsync.nodes.awaited import (
    FAMILY,
    HOSTED_NODES,
    HOSTED_PROFILE,
    argument_digest,
    content_name,
    stored_arguments,
)
from gitsync.nodes.hosted import effects as hosted
from gitsync.nodes.hosted.access import view_of
from gitsync.nodes.hosted.model import HostedModel
from gitsync.nodes.machine.compare import changed_parts
from gitsync.nodes.machine.config import ConfigPart, PoolConfig, holds_unknown
from gitsync.nodes.machine.controllers import GENERATED_NAME
from gitsync.nodes.performance.components import Components
from gitsync.nodes.standalone.effects import StandaloneStep, standalone_steps
from gitsync.nodes.state import Transition
from gitsync.nodes.tuning import arguments
from gitsync.nodes.tuning.arguments import Target, TunedArguments
from gitsync.nodes.tuning.rules import NAMESPACE
from gitsync.tuned.arguments import exact
from gitsync.tuned.stock import PERFORMANCE_PREFIX

_PROFILE_PARTS = 2  # a PerformanceProfile leads to a MachineConfig and a KubeletConfig


@dataclass(frozen=True, slots=True)
class Forecast:
    """What one pool is going to get. `origin` and `target` name its config before and after."""

    origin: str
    target: str
    awaited: tuple[Awaited, ...] = ()  # before it has rolled
    retuned: tuple[Awaited, ...] = ()  # before it is re-tuned
    wanted: frozenset[str] = frozenset()  # digests of the kernel arguments that its Tuneds ask for


def _argument_set(held: TunedArguments | None) -> set[str]:
    return {*held.part.arguments} if held else set()


def _wanted(targets: Sequence[Target]) -> frozenset[str]:
    computed = (each.cmdline for target in targets for each in arguments.reported(target).by_make.values())
    return frozenset(argument_digest(argument) for each in computed for argument in each)


class Forecaster:
    """The forecasts for one set of edits."""

    def __init__(self, transition: Transition) -> None:
        self.transition, self.state = transition, transition.before
        self._names: dict[ConfigPart, str] = {}

    def _awaited(self, ref: Ref, *, sure: bool, parts: int | None = None) -> Awaited:
        return Awaited(ref, content_name(ref, self.state), sure, parts=parts)

    def _coming_back(self, held: TunedArguments | None) -> Iterator[Awaited]:
        """Kernel arguments that go with a PerformanceProfile, and have to return with it."""
        if held and (stored := stored_arguments(held.holder, self.state)):
            digests = tuple(sorted(set(map(argument_digest, stored))))
            yield Awaited(held.holder, content_name(held.holder, self.state), not held.doubt, digests)

    def _arguments(
        self, old: TunedArguments | None, new: TunedArguments | None, edits: set[Ref]
    ) -> Iterator[Awaited]:
        """A stand-in for a PerformanceProfile is not the operator's text, so not all is asked for."""
        if old is new or not (held := new or old):
            return
        ref, stored = held.holder, set(stored_arguments(held.holder, self.state))
        if new is None and self.state.get(ref) is None:
            return
        was, will = _argument_set(old), _argument_set(new)
        known = {argument for argument in was if exact([argument])}
        written = json.dumps([self.transition.edits[each] for each in edits], default=str)
        gains = (a for a in will - stored if exact([a]) and (a in written or (known and known <= stored)))
        loses = (stored & was) - will
        if was and was == known and not exact(list(will)):
            # Only the nodes' own words are known of the old ones, and the new ones may spell out the same.
            removed = json.dumps([self.state.get(each) for each in edits], default=str)
            gains, loses = (
                (a for a in will if a in stored or (exact([a]) and a in written)),
                {a for a in loses if a in removed},
            )
        gained, lost = (tuple(sorted(map(argument_digest, each))) for each in (gains, loses))
        # The operator creates nothing for no arguments, so those that are taken back in time leave no trace.
        sure = not (new and new.doubt) and bool(will or self.state.get(ref))
        yield Awaited(ref, content_name(ref, self.state), sure, gained, lost)

    def _name(self, config: PoolConfig) -> str:
        parts = [
            part for part in config.parts if part.arguments or part.system or any(part.ignition.values())
        ]
        for part in (part for part in parts if part not in self._names):
            self._names[part] = fingerprint(repr((part.arguments, part.system, part.ignition)))
        return fingerprint([self._names[part] for part in parts])

    def _generated(self, step: StandaloneStep, parts: Sequence[ConfigPart]) -> Iterator[Awaited]:
        # The newest version of a part comes last, and says whether it is sure.
        sure: dict[Ref, bool] = {}
        for part in parts:
            family = GENERATED_NAME.fullmatch(part.name)
            if part.source.kind == "PerformanceProfile":
                sure[part.source] = not part.doubt
            if family and not step.before.controllers.blind:
                name = f"{family[1]}-{family[2]}-generated-{family[3]}"
                sure[Ref(FAMILY, "", name)] = not part.doubt and not holds_unknown(part.ignition)
        for ref, is_sure in sure.items():
            count = _PROFILE_PARTS if ref in step.after.profiles else None
            yield self._awaited(ref, sure=is_sure, parts=count)

    @cached_property
    def _rewritten(self) -> set[str]:
        """The MachineConfigs that change at all. A new pool also gets those that were there before."""
        step = self.transition.derived(standalone_steps)[0]
        sides = (
            PoolConfig(tuple({p.name: p for pool in m.topology.pools for p in m.config(pool).parts}.values()))
            for m in (step.before, step.after)
        )
        return {part.name for part in changed_parts(*sides)}

    def of_standalone(self, step: StandaloneStep, pool: str) -> Forecast:
        before, after = step.before, step.after
        old, new, taking = before.config(pool), after.config(pool), step.topology.taking
        awaited = list(
            self._generated(step, [p for p in changed_parts(old, new) if p.name in self._rewritten])
        )
        holders = [
            n for n, each in {**before.arguments, **after.arguments}.items() if pool in taking(each.labels)
        ]
        for name in holders:
            awaited += self._arguments(before.arguments.get(name), after.arguments.get(name), step.edits)
        retuned = (
            self._awaited(Ref("Tuned", NAMESPACE, PERFORMANCE_PREFIX + ref.name), sure=False)
            for ref, profile in after.profiles.items()
            if profile.pool == pool and _retunes(before.profiles.get(ref), profile)
        )
        targets = [target for name, target in after.targets.items() if name == pool or name in holders]
        return Forecast(self._name(old), self._name(new), tuple(awaited), tuple(retuned), _wanted(targets))

    def _hosted_name(self, model: HostedModel) -> str:
        tuned = model.profile or (model.arguments and model.arguments.part.arguments)
        generated = self._name(model.generated_config) if tuned else ""
        return fingerprint([sorted(model.content.hashes), generated])

    def of_hosted(self, step: hosted.HostedStep) -> Forecast:
        before, after, ref = step.before, step.after, step.ref
        awaited = list(self._arguments(before.arguments, after.arguments, step.edits["tuningConfig"]))
        old, new = (_machine_config(model.profile) for model in (before, after))
        if step.profile_handed_over and _argument_set(before.arguments) == _argument_set(after.arguments):
            awaited = list(self._coming_back(after.arguments))
        if old != new or step.profile_handed_over:
            doubt = after.profile and (
                after.profile.doubt or (after.profile.part and after.profile.part.doubt)
            )
            parts = _PROFILE_PARTS if new else 0
            awaited.append(self._awaited(ref._replace(kind=HOSTED_PROFILE), sure=not doubt, parts=parts))
        retunes = view_of(ref, self.state) and after.profile and _retunes(before.profile, after.profile)
        retuned = (self._awaited(ref._replace(kind=HOSTED_NODES), sure=False),) if retunes else ()
        names = (self._hosted_name(before), self._hosted_name(after))
        forecast = Forecast(*names, tuple(awaited), retuned)
        return replace(forecast, wanted=_wanted([after.target])) if after.arguments else forecast


def _retunes(old: Components | None, new: Components) -> bool:
    return new.tuned != (old.tuned if old else None)


def _machine_config(profile: Components | None) -> object:
    if not (profile and profile.part and profile.kubelet):
        return None
    return profile.name, profile.part.ignition, profile.part.system, profile.kubelet.spec
