"""Which documents that gitsync passes over may affect nodes."""

from collections.abc import Collection, Iterator, Sequence

from gitsync.kinds.kind import Kind
from gitsync.model.objects import Object, Ref, dig, fingerprint, labels, mapping
from gitsync.model.unassessed import Told, Unassessed
from gitsync.model.words import listed
from gitsync.source.manifests.items import BUTANE, Item
from gitsync.source.unassessed.kinds import effect_of, group_of, kinds_within
from gitsync.source.unassessed.placements import placing

BUTANE_REASON = "gitsync does not read Butane; run `butane`, and compare with --before and --after"
# Fields of a NodePool that add or remove nodes, and leave the others as they are.
_SCALING = frozenset({"replicas", "autoScaling"})


def entry(item: Item, reason: str, told: Told = Told.ALWAYS, ref: Ref | None = None) -> Unassessed:
    """For a whole document. What only its tools or the server note on it is no change."""
    content = {key: part for key, part in item.value.items() if key not in ("metadata", "status")}
    stamp = fingerprint([content, {k: v for k, v in labels(item.value).items() if not _is_helms(k)}])
    subject = f"{item.title} {item.policy or ''}" if item.name else f"{item.kind} {item.origin.file}"
    return Unassessed(item.origin.file, reason, subject, stamp, item.origin.line(), told, ref)


def _is_helms(label: str) -> bool:
    return label in ("helm.sh/chart", "app.kubernetes.io/version")


def of_foreign(item: Item) -> Iterator[Unassessed]:
    if item.kind == BUTANE:
        yield entry(item, BUTANE_REASON)
    elif effect := effect_of(group_of(item.value), item.kind):
        yield entry(item, f"{item.title} {effect}")
    elif item.kind != "CustomResourceDefinition" and (kinds := kinds_within(item.value)):
        yield entry(item, f"{item.title} holds node configuration: {listed(sorted(kinds))}")


def of_other_fields(item: Item, kind: Kind) -> Iterator[Unassessed]:
    """The fields that gitsync leaves alone, in an object of which it manages only a few."""
    known = _SCALING.union(kind.fields or ())
    others: Object = {key: part for key, part in mapping(item.value, kind.body).items() if key not in known}
    reason = f"{item.title} changes outside {listed(kind.fields or ())}, which may replace its nodes"
    subject = f"other fields of {item.title}"
    yield Unassessed(item.origin.file, reason, subject, fingerprint(others), None, Told.MODIFIED)


def of_pause(pool: Item) -> Unassessed:
    """Whoever applies a MachineConfigPool may write `paused` too, which the node model does not follow."""
    reason = f"{pool.title} changes whether it is paused, so nodes may start to reboot"
    stamp, line = str(bool(dig(pool.value, "spec", "paused"))), pool.origin.line(("spec", "paused"))
    return Unassessed(pool.origin.file, reason, f"pause of {pool.title}", stamp, line, Told.MODIFIED)


def beside_policies(
    foreign: Sequence[Item], policies: Collection[str], *, templated: bool
) -> Iterator[Unassessed]:
    """Objects that are harmless alone, and that steer the named Policies, which have tuning."""
    for item in placing(foreign, policies):
        yield entry(item, f"{item.title} decides which clusters get a Policy", Told.CHANGED)
    for item in foreign if templated else ():
        if item.kind == "ConfigMap" and dig(item.value, "data"):
            yield entry(item, f"{item.title} may hold values for a template in a Policy", Told.CHANGED)
