"""What must hold after any pass, however it ended. It shares no logic with gitsync's planning."""

import json

from gitsync.model.desired import MARK
from gitsync.sandbox.admin import identify
from tests.support.results import synced

WHOLE = (
    "ConfigMap",
    "Tuned",
    "PerformanceProfile",
    "MachineConfig",
    "KubeletConfig",
    "ContainerRuntimeConfig",
)
PARTIAL = ("NodePool", "KataConfig", "Node")
# The Machine Config Operator sets this on a KubeletConfig or ContainerRuntimeConfig, and drops all others.
_IN_PLACE_OF_THE_MARK = "machineconfiguration.openshift.io/mc-name-suffix"
LEASE = ("Lease", "gitsync", "gitsync")
RECORD = ("ConfigMap", "gitsync", "gitsync-record")


def lease_holder(admin):
    lease = admin.find(*LEASE)
    return (lease and lease["spec"].get("holderIdentity")) or None


def expire_lease(admin):
    """Saves waiting for a dead writer's Lease."""
    if lease_holder(admin):
        admin.patch(*LEASE, {"spec": {"renewTime": "2001-01-01T00:00:00.000000Z"}})


class Invariants:
    """Commit through it, tell it of changes by hand, and call `check` or `converge` after each pass."""

    def __init__(self, project, server):
        self._project, self._admin = project, server.admin
        self.live, self.desired = self._read(), {}
        self._prunable = set()

    def commit(self, manifests):
        self.desired = {identify(manifest): manifest for manifest in manifests}
        self._prunable |= {ref for ref in self.desired if ref[0] in WHOLE}
        self._project.write("all.yaml", list(manifests))
        return self._project.commit()

    def by_hand(self, ref, *, foreign=False):
        """Someone has just changed this object. A `foreign` one is theirs now, and may not be pruned."""
        self.live.pop(ref, None)
        if obj := self._admin.find(*ref):
            self.live[ref] = obj
        if foreign:
            self._prunable.discard(ref)

    def accept_all(self):
        """The simulated operators have been at work."""
        self.live = self._read()

    def check(self):
        """Nothing unmanaged has changed, nothing is wrongly pruned, and no reference dangles."""
        before, self.live = self.live, self._read()
        for ref in before.keys() | self.live.keys():
            old, new = before.get(ref), self.live.get(ref)
            if old is None:
                assert ref in self.desired, f"{ref} was created, and is not in Git"
            elif ref in self._prunable and ref not in self.desired:
                continue
            elif new is None or new["metadata"]["uid"] != old["metadata"]["uid"]:
                raise AssertionError(f"{ref} was wrongly pruned")
            elif ref[0] in PARTIAL:
                stated = self.desired.get(ref, {}).get("spec", {})
                assert _unstated(new, stated) == _unstated(old, stated), f"{ref} changed beyond its file"
            elif ref not in self.desired:
                assert new == old, f"{ref} changed, and is not managed"
        dangling = _dangling(self.live) - _dangling(before)
        assert not dangling, f"references dangle: {dangling}"

    def sync(self, *flags):
        return self._project.run("sync", "--repo", self._project.root, "-o", "json", *flags)

    def converge(self, *, orphans=()):
        """Runs the next pass, which has to finish the job."""
        result = synced(self.sync())
        self.check_converged(orphans=orphans)
        return result

    def check_converged(self, *, orphans=()):
        """The cluster and the record are as Git says, and the Lease is free."""
        self.check()
        for ref, manifest in self.desired.items():
            assert ref in self.live, f"{ref} is missing"
            assert _matches(self.live[ref], manifest), f"{self.live[ref]} is not as in Git: {manifest}"
        # What only an operator's finalizer keeps has been pruned.
        kept = {ref: obj["metadata"] for ref, obj in self.live.items()}
        kept = {
            ref: meta.get("annotations", {}) for ref, meta in kept.items() if "deletionTimestamp" not in meta
        }
        wiped = {ref for ref in self._prunable & kept.keys() if _IN_PLACE_OF_THE_MARK in kept[ref]}
        marked = wiped | {ref for ref, annotations in kept.items() if MARK in annotations}
        self._prunable = {ref for ref in self.desired if ref[0] in WHOLE}
        assert marked == self._prunable | set(orphans), f"wrongly marked: {marked ^ self._prunable}"
        entries = json.loads(self._admin.get(*RECORD)["data"]["record"]).get("objects", [])
        recorded = {tuple(entry["ref"]): entry.get("uid") for entry in entries}
        assert recorded == {ref: self.live[ref]["metadata"]["uid"] for ref in self.desired}, recorded
        assert lease_holder(self._admin) is None, "the Lease is still held"

    def _read(self):
        found = (
            obj
            for kind in (*WHOLE, *PARTIAL)
            for obj in self._admin.list(kind, "clusters" if kind == "ConfigMap" else "")
        )
        return {identify(obj): obj for obj in found}


def _unstated(obj, stated):
    spec = {key: value for key, value in obj["spec"].items() if key not in stated}
    return spec, obj["metadata"].get("labels"), obj["metadata"].get("annotations")


def _dangling(objects):
    return {
        (name, item["name"])
        for (kind, namespace, name), obj in objects.items()
        if kind == "NodePool"
        for item in (*obj["spec"].get("tuningConfig", ()), *obj["spec"].get("config", ()))
        if ("ConfigMap", namespace, item["name"]) not in objects
    }


def _matches(obj, manifest):
    kind = manifest["kind"]
    if kind in PARTIAL:
        # To a NodePool, no list and an empty one are the same.
        return all(obj["spec"].get(key, []) == value for key, value in manifest["spec"].items())
    body = "data" if kind == "ConfigMap" else "spec"
    same_labels = obj["metadata"].get("labels", {}) == manifest["metadata"].get("labels", {})
    return same_labels and obj[body] == manifest[body]
