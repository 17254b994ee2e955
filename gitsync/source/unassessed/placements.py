"""Which objects decide the clusters that get a Policy with tuning."""

from collections.abc import Collection, Iterable

from gitsync.model.objects import dig, mappings
from gitsync.source.manifests.items import Item
from gitsync.source.unassessed.kinds import group_of

_PLACEMENTS = ("Placement", "PlacementRule")


def placing(foreign: Iterable[Item], with_tuning: Collection[str]) -> list[Item]:
    """All Placements, bindings and sets, except those that plainly serve other Policies alone."""
    items = [item for item in foreign if group_of(item.value).endswith("open-cluster-management.io")]
    harmless = {("Policy", each.name) for each in items if each.kind == "Policy"}
    harmless -= {("Policy", name) for name in with_tuning}

    def serving(kind: str) -> list[Item]:
        return [each for each in items if each.kind == kind and not _subjects(each) <= harmless]

    sets = serving("PolicySet")
    harmless |= {("PolicySet", each.name) for each in items if each.kind == "PolicySet"}
    harmless -= {("PolicySet", each.name) for each in sets}
    bindings = serving("PlacementBinding")
    idle = _bound(each for each in items if each.kind == "PlacementBinding") - _bound(bindings)
    return [*sets, *bindings, *(each for each in items if each.kind in _PLACEMENTS and each.name not in idle)]


def _subjects(item: Item) -> set[tuple[str, str]]:
    members = dig(item.value, "spec", "policies")
    found = {("Policy", str(name)) for name in members} if isinstance(members, list) else set()
    return found | {
        (str(each.get("kind")), str(each.get("name"))) for each in mappings(item.value, "subjects")
    }


def _bound(bindings: Iterable[Item]) -> set[str]:
    return {str(dig(each.value, "placementRef", "name")) for each in bindings}
