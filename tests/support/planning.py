"""Plans from values, with no server: the sandbox's fleet as a live state, and manifests as Git."""

from dataclasses import replace
from datetime import UTC, datetime

from gitsync.cluster import snapshot
from gitsync.cluster.reader import _condensed
from gitsync.diff.base import as_if_synced
from gitsync.diff.draft import Request, draft_of
from gitsync.kinds.table import RESOURCES
from gitsync.model.config import ClusterConfig, Config
from gitsync.model.desired import Desired, DesiredState, Origin
from gitsync.model.live import LiveState
from gitsync.model.objects import Ref, labels
from gitsync.sandbox import fleet
from gitsync.sandbox.admin import identify

NOW = datetime(2026, 1, 1, tzinfo=UTC)


def ref_of(obj):
    ref = Ref(*identify(obj))
    if "hypershift.openshift.io/nto-generated-machine-config" in labels(obj):
        return ref._replace(kind="GeneratedConfig")
    return ref._replace(kind="KataFeatureGates") if ref.name == "osc-feature-gates" else ref


def patched(value, patch):
    """A JSON merge patch."""
    if not isinstance(patch, dict):
        return patch
    value = value if isinstance(value, dict) else {}
    merged = value | {key: patched(value.get(key), item) for key, item in patch.items()}
    return {key: item for key, item in merged.items() if item is not None}


def desired(manifests):
    objects = (Desired(ref_of(manifest), manifest, Origin("all.yaml")) for manifest in manifests)
    return DesiredState({each.ref: each for each in objects})


def seeded(extra=(), without=(), denied=()):
    """The fleet as the reader returns it. `extra` is patched over it, `without` has names, `denied` kinds."""
    objects = {ref_of(obj): obj for obj in fleet.objects()}
    for obj in extra:
        objects[ref_of(obj)] = patched(objects.get(ref_of(obj)), obj)
    read = frozenset(RESOURCES) - set(denied)
    kept = {
        ref: _condensed(RESOURCES[ref.kind], obj)
        for ref, obj in objects.items()
        if ref.kind in read and ref.name not in without
    }
    return LiveState(NOW, kept, read, unknown={kind: f"no right to list {kind}" for kind in denied})


def after_sync(live, manifests, drift=()):
    """`live` once it has taken the manifests and someone has patched `drift` over them."""
    live = as_if_synced(live, desired(manifests))
    # With uids of their own they pass for objects of the cluster, not of a Git base.
    objects = {ref: patched(obj, {"metadata": {"uid": str(ref)}}) for ref, obj in live.objects.items()}
    for obj in drift:
        objects[ref_of(obj)] = patched(objects[ref_of(obj)], obj)
    entries = tuple(replace(entry, uid=str(entry.ref)) for entry in live.record.objects)
    return replace(live, objects=objects, record=replace(live.record, objects=entries))


def through_snapshot(live):
    return snapshot.loads(snapshot.dumps({"default": live}).encode(), "snapshot.json")["default"]


def draft(live, manifests):
    return draft_of(Request(ClusterConfig(), Config(), desired(manifests)), live)
