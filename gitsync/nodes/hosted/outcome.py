"""What is kept of each NodePool's step. Its models are large, so those of only one pool exist at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from gitsync.model.objects import Object, Ref, mapping
from gitsync.nodes.forecast import Forecast, Forecaster
from gitsync.nodes.hosted.content import LISTS, content_of, pools_reached, users
from gitsync.nodes.hosted.effects import KINDS, HostedStep
from gitsync.nodes.hosted.namesakes import namesakes
from gitsync.nodes.hosted.pool import in_place, releases_of
from gitsync.nodes.machine.reconcile import Refusal, refusals
from gitsync.nodes.machine.shadowed import ShadowedFile, shadowed_files
from gitsync.nodes.performance.components import Components
from gitsync.nodes.prediction import Prediction, worst_of
from gitsync.nodes.releases import HOSTED_PROFILE, across
from gitsync.nodes.state import Transition
from gitsync.nodes.topology import ANY_POOL


@dataclass(frozen=True, slots=True)
class HostedOutcome:
    """What some edits come to in one NodePool. All but `prediction` goes by the newest release it may run."""

    ref: Ref
    prediction: Prediction
    forecast: Forecast
    refusals: Sequence[Refusal]  # what the daemon of a node that is updated in place would not do
    shadowed: Sequence[ShadowedFile]
    regrouped: Sequence[Ref]
    # A PerformanceProfile that goes, and the ConfigMaps whose KubeletConfigs take the place of its own.
    swap: tuple[Ref, Sequence[Ref]] | None
    # If its tuning is edited: its PerformanceProfile with the ConfigMap, and the pools that have a namesake.
    profile: tuple[Components, Ref, Sequence[Ref]] | None


def _swap(step: HostedStep) -> tuple[Ref, Sequence[Ref]] | None:
    old, configs = step.before.profile, step.after.content.configs
    kubelets = [source for manifest, source in configs if manifest.get("kind") == "KubeletConfig"]
    return (old.source, kubelets) if kubelets and old and old.kubelet and not step.after.profile else None


def _outcome(transition: Transition, ref: Ref, imagined: Object | None = None) -> HostedOutcome:
    content = content_of(ref, imagined or transition.after.get(ref) or {}, transition.after)
    minors = releases_of(content.pool, transition.before)
    # Whoever has a PerformanceProfile has a release that takes one.
    minors = (content.profile and tuple(minor for minor in minors if minor in HOSTED_PROFILE)) or minors
    steps = across(minors, lambda release: HostedStep(transition, content, release, imagined))
    step, before, after = steps[0], steps[0].before, steps[0].after
    reconciled = step.edits["config"] and in_place(step.pool) and not before.blocked
    kinds = {str(manifest.get("kind")) for manifest, _ in (*content.configs, *content.profiles)}
    return HostedOutcome(
        ref=ref,
        prediction=worst_of([each.prediction for each in steps]),
        forecast=Forecaster(transition).of_hosted(step),
        refusals=tuple(refusals(before.stated_config, after.stated_config)) if reconciled else (),
        shadowed=tuple(shadowed_files(after.config)) if "MachineConfig" in kinds and len(kinds) > 1 else (),
        regrouped=tuple(sorted(step.regrouped)),
        swap=_swap(step),
        profile=(after.profile, content.profiles[0][1], namesakes(content, transition.after))
        if after.profile and step.edits["tuningConfig"]
        else None,
    )


def _imagined(transition: Transition) -> Iterator[tuple[Ref, Object]]:
    """Where NodePools cannot be read, one that the repository does not mention may name these ConfigMaps."""
    for ref, old, new in transition.pairs("ConfigMap") if "NodePool" in transition.before.unknown else ():
        if old and new and ref not in transition.before.derived(users):
            lists = {name: [{"name": ref.name}] for name, key in LISTS.items() if key in mapping(new, "data")}
            yield Ref("NodePool", ref.namespace, ANY_POOL), {"spec": lists}


def hosted_outcomes(transition: Transition) -> list[HostedOutcome]:
    """One for each pool that the edits reach. Use it through `transition.derived`."""
    if not transition.kinds & KINDS:
        return []
    found = [_outcome(transition, ref) for ref in pools_reached(transition)]
    return found + [_outcome(transition, *each) for each in _imagined(transition)]
