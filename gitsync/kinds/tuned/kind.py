"""The Tuned kind, and how its profiles and rules read in a diff."""

from functools import partial
from typing import Any

from gitsync.kinds import views
from gitsync.kinds.kind import Kind
from gitsync.kinds.schema import BOOLEAN, INTEGER, LABELS, STRING, fields, list_of
from gitsync.kinds.tuned import checks
from gitsync.kinds.views import Branch, Leaf
from gitsync.model.objects import Object, Ref, dig, fingerprint, labels, mapping, mappings
from gitsync.nodes.standalone.model import READS
from gitsync.nodes.state import ClusterState, Transition
from gitsync.nodes.tuning.rules import NAMESPACE, describe, terms, tuning_of
from gitsync.tuned.limits import excess
from gitsync.tuned.meaning import profile_order, profile_view

_NAME = {**STRING, "minLength": 1}


def _reserved(ref: Ref, obj: Object) -> str | None:
    generated = ref.name in ("default", "rendered") or (
        "performance.openshift.io/weak-owner-reference-name" in labels(obj)
    )
    return "the Node Tuning Operator" if generated else None


def _text_view(text: Any) -> Any:
    sections = profile_view(text) if isinstance(text, str) and not excess(text) else None
    if sections is None:
        return text
    order = profile_order(text)

    def section(name: str, options: Any) -> Any:
        if not isinstance(options, dict):
            return options
        shown = {
            key: views.arguments(value) if key.startswith("cmdline") else value
            for key, value in options.items()
        }
        return Branch(shown, label=f"[{name}]", order=order.get(name, ()))

    shown = {name: section(name, options) for name, options in sections.items()}
    return Branch(shown, label="sections", order=order.get("", ()), text=text)


def _profiles_view(items: Any) -> Any:
    def profile(name: str, item: Object) -> Branch:
        return Branch(views.reshaped(views.without(item, "name"), data=_text_view), heading=f"profile {name}")

    return views.keyed(items, lambda item: item.get("name"), profile)


def _match_view(match: Any) -> Any:
    """Siblings are alternatives, so their order is free. Anything that a term ignores still counts."""

    def canonical(items: Any) -> Any:
        if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
            return items
        return sorted(
            fingerprint({"type": "node", **views.reshaped(item, match=canonical)}) for item in items
        )

    return Leaf(describe(terms(match)) or "every node", canonical(match))


def _rules_view(items: Any) -> Any:
    def rule(name: str, item: Object) -> Branch:
        shown = views.reshaped(views.without(item, "profile"), match=_match_view)
        return Branch(shown, heading=f"rule for {name}")

    found = views.keyed(items, lambda item: item.get("profile"), rule)
    if found is items:
        return items
    # Position decides only between rules of equal priority.
    priorities = [dig(item, "priority") for item in found.values()]
    return Branch(
        found, order=[name for name, item in found.items() if priorities.count(dig(item, "priority")) > 1]
    )


def _texts(state: ClusterState) -> dict[str, str]:
    return tuning_of(state.all("Tuned").values()).profiles


def _interim(ref: Ref, transition: Transition) -> Object | None:
    """A profile that moves to another Tuned gets its new text here first, and leaves here last.

    Two contents under one name would freeze all tuning, and a gap could drop kernel arguments.
    """
    spec = mapping(transition.before.get(ref), "spec")
    texts = transition.after.derived(_texts)
    kept = {item.get("name") for item in mappings(transition.after.get(ref), "spec", "profile")}
    items = mappings(spec, "profile")
    moving = texts.keys() & {item.get("name") for item in items} - kept
    aligned = [
        {**item, "data": texts[item["name"]]} if item.get("name") in moving else item for item in items
    ]
    return {**spec, "profile": aligned} if moving else None


def trim_profile(obj: Object) -> Object:
    """Each node's Profile carries the text of its profiles; digests are enough to see which it has."""
    texts = {
        str(item.get("name")): fingerprint(item.get("data")) for item in mappings(obj, "spec", "profile")
    }
    return {
        "metadata": {key: obj["metadata"][key] for key in ("name", "namespace")},
        "spec": {"tunedProfile": dig(obj, "spec", "config", "tunedProfile"), "digests": texts},
        "status": views.without(mapping(obj, "status"), "observedGeneration"),
    }


KIND = Kind(
    "Tuned",
    "tuned.openshift.io/v1",
    "tuneds",
    namespaced=True,
    home=NAMESPACE,
    # After PerformanceProfiles, whose profiles a Tuned may include.
    stage=2,
    schema=fields(
        managementState=STRING,
        profile=list_of(fields("data", "name", data=STRING, name=_NAME)),
        recommend=list_of(
            fields(
                "priority",
                "profile",
                machineConfigLabels=LABELS,
                match=list_of(checks.MATCH),
                operand=fields(debug=BOOLEAN, tunedConfig=fields(reapply_sysctl=BOOLEAN), verbosity=INTEGER),
                priority={**INTEGER, "minimum": 0},
                profile=_NAME,
            )
        ),
    ),
    context=("MachineConfigPool", "CoreNode", "PerformanceProfile"),
    impact_context=(*READS, "Profile"),
    reserved=_reserved,
    view=partial(views.reshaped, profile=_profiles_view, recommend=_rules_view),
    check=checks.check,
    check_all=checks.check_standalone,
    interim=_interim,
)
