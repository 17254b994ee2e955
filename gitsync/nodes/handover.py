"""Edits that must follow others, as an operator has to let go of one object before it takes the next."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from gitsync.model.objects import Object, Ref, dig, mapping
from gitsync.nodes.awaited import profile_outputs
from gitsync.nodes.hosted.content import LISTS, content_of, named, pools_reached, users
from gitsync.nodes.hosted.documents import manifests
from gitsync.nodes.state import Transition


class Handover(NamedTuple):
    """Some edits that wait for an operator. Of a NodePool, only `spec.config` does."""

    waiting: frozenset[Ref]
    why: str
    first: Ref | None = None  # a deletion that goes alone, before all that moves with it


def _renames(transition: Transition, live: Mapping[Ref, Object]) -> Iterator[Handover]:
    """The webhook refuses a PerformanceProfile while another has the same nodes, even one being deleted."""
    profiles = [(ref, new) for ref, _, new in transition.pairs("PerformanceProfile") if new]
    for old, obj in live.items() if profiles else ():
        if old.kind == "PerformanceProfile" and transition.after.get(old) is None:
            nodes = mapping(obj, "spec", "nodeSelector")
            if heirs := frozenset(
                ref for ref, new in profiles if mapping(new, "spec", "nodeSelector") == nodes
            ):
                yield Handover(heirs, f"follows once {old} is gone", old)


def _swaps(transition: Transition) -> Iterator[Handover]:
    """With two KubeletConfigs, HyperShift stops before it would take the PerformanceProfile's away."""
    before, after = transition.before, transition.after
    for ref in pools_reached(transition):
        texts = (
            str(dig(obj, "data", "config")) for obj in map(after.get, named(ref, after.get(ref), "config"))
        )
        if not any("KubeletConfig" in text for text in texts):
            continue
        old, new = (content_of(ref, state.get(ref) or {}, state) for state in (before, after))
        lingers = any(each.get("holds") == "KubeletConfig" for each in profile_outputs(ref, before).values())
        sources = {source for manifest, source in new.configs if manifest.get("kind") == "KubeletConfig"}
        if sources and not new.profile and (old.profile or lingers):
            named_now = sources.intersection(named(ref, old.pool, "config"))
            waiting = frozenset({ref, *named_now} & transition.edits.keys())
            yield Handover(waiting, "gets its KubeletConfig once that of the PerformanceProfile is gone")


def handovers(transition: Transition, live: Mapping[Ref, Object]) -> list[Handover]:
    hosted = _swaps(transition) if transition.kinds & {"NodePool", "ConfigMap"} else ()
    return [*_renames(transition, live), *hosted]


def _carried(config_map: Object | None) -> set[tuple[str, str]]:
    texts = (dig(config_map, "data", key) for key in LISTS.values())
    found = (manifest for text in texts if isinstance(text, str) for manifest in manifests(text) or ())
    return {(str(manifest.get("kind")), str(dig(manifest, "metadata", "name"))) for manifest in found}


def after_the_lists(transition: Transition) -> set[Ref]:
    """The ConfigMaps to write after the NodePools, so that a pool's hash moves once.

    One that leaves a list would count for a moment. One that hands a manifest to another would leave a gap,
    which rolls the pool, while the same tuning twice only makes HyperShift wait.
    """
    now, later = (state.derived(users) for state in (transition.before, transition.after))
    edited = [
        (ref, old, new) for ref, old, new in transition.pairs("ConfigMap") if old and new and ref in now
    ]
    leaving = {ref for ref, _, _ in edited if not set(now[ref]) <= set(later.get(ref, ()))}
    pairs = transition.pairs("ConfigMap") if edited else ()
    taken = {each for _, old, new in pairs for each in _carried(new) - _carried(old)}
    giving = {ref for ref, old, new in edited if (_carried(old) - _carried(new)) & taken}
    joining = {ref for ref, _, _ in edited if not set(later.get(ref, ())) <= set(now[ref])}
    return (leaving | giving) - joining
