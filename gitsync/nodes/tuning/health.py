"""Whether TuneD runs the new profiles, by the nodes' Profile objects."""

from collections.abc import Callable, Collection, Iterable

from gitsync.model.objects import Object, Ref, conditions, dig, fingerprint, mapping
from gitsync.model.words import listed
from gitsync.nodes.observation import Health, Observation, is_false, is_true, quoted
from gitsync.nodes.tuning.groups import TunedNodes
from gitsync.nodes.tuning.rules import NAMESPACE, Tuning
from gitsync.tuned.stock import PERFORMANCE_PREFIX

Lookup = Callable[[Ref], Object | None]


def profile_of(node: str, get: Lookup) -> Object:
    return get(Ref("Profile", NAMESPACE, node)) or {}


def failure(nodes: Iterable[str], get: Lookup) -> str | None:
    found = {node: conditions(profile_of(node, get)).get("Degraded") for node in nodes}
    degraded = [
        (node, each)
        for node, each in found.items()
        if each and is_true(each) and each.get("reason") != "TunedDeferredUpdate"
    ]
    if not degraded:
        return None
    others = f" (on {len(degraded)} of {len(found)} nodes)" if degraded[1:] else ""
    return f"Profile {degraded[0][0]}: {quoted(degraded[0][1])}{others}"


def _has_new_text(profile: Object, wanted: Collection[str], tuning: Tuning) -> bool:
    """Only what the operator hands out is compared, and not the model's stand-ins for its own profiles."""
    name, held = dig(profile, "spec", "tunedProfile"), mapping(profile, "spec", "digests")
    return name in wanted and all(
        held.get(link) == fingerprint(text)
        for link, text in tuning.resolved(name).chain
        if text is not None and not link.startswith(PERFORMANCE_PREFIX) and (link in held or link == name)
    )


def _applied(profile: Object) -> bool:
    found = conditions(profile)
    running = dig(profile, "status", "tunedProfile") == dig(profile, "spec", "tunedProfile")
    return running and is_true(found.get("Applied")) and is_false(found.get("Degraded"))


def expected_profiles(tuned: TunedNodes) -> dict[str, set[str]]:
    """By node, the profiles that may win on it."""
    found = ((group, {hit.rule.profile for hit in group.contenders}) for group in tuned.groups)
    return {node: profiles for group, profiles in found for node in group.nodes}


def observe(expected: dict[str, set[str]], tuning: Tuning, get: Lookup) -> Observation:
    """A Profile's observedGeneration can lag for ever, so its content is compared instead."""
    told = [node for node, wanted in expected.items() if _has_new_text(profile_of(node, get), wanted, tuning)]
    done = {node for node in told if _applied(profile_of(node, get))}
    if expected and not told:
        return Observation(Health.NOT_BEGUN, "no node's Profile has the new text yet")
    detail = f"{len(done)} of {len(expected)} nodes re-tuned"
    if behind := [node for node in expected if node not in done]:
        applied = conditions(profile_of(behind[0], get)).get("Applied")
        why = f" ({quoted(applied)})" if applied and not is_true(applied) else ""
        return Observation(
            Health.ROLLING, f"{detail}; waiting for {listed(behind, 3)}{why}", updated=len(done)
        )
    return Observation(Health.DONE, detail, verified=bool(expected))
