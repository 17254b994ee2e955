"""An in-memory store for the simulated operators, for tests that take a great many steps."""

import copy
import itertools

from gitsync.sandbox import fleet
from gitsync.sandbox.admin import identify


class MemoryStore:
    """Starts with the seeded fleet. It keeps uid, generation, finalizers and status as a server does, and has
    no schemas, defaults or field ownership: `apply` replaces a spec whole."""

    def __init__(self, objects=None):
        self.objects = {}
        self._serial = itertools.count(1)
        for obj in fleet.objects() if objects is None else objects:
            fleet.add(self, obj)

    def list(self, kind, namespace=""):
        return [self.get(*ref) for ref in self.objects if ref[0] == kind and namespace in ("", ref[1])]

    def get(self, kind, namespace, name):
        return copy.deepcopy(self.objects[kind, namespace, name])

    def apply(self, obj, manager="", force=False):
        old, obj = self.objects.get(identify(obj), {}), self._own(obj)
        return self._store({**old, **obj, "metadata": _merged(old.get("metadata"), obj["metadata"])})

    def patch(self, kind, namespace, name, merge_patch, manager=""):
        return self._store(_merged(self.objects[kind, namespace, name], self._own(merge_patch)))

    def patch_status(self, kind, namespace, name, status, manager=""):
        return self.patch(kind, namespace, name, {"status": status})

    def delete(self, kind, namespace, name):
        if self.objects[kind, namespace, name]["metadata"].get("finalizers"):
            self.patch(kind, namespace, name, {"metadata": {"deletionTimestamp": "2020-01-01T00:00:00Z"}})
        else:
            del self.objects[kind, namespace, name]

    def _own(self, value):
        """What a caller gives, made safe from that caller's later changes."""
        return copy.deepcopy(value)

    def _store(self, obj):
        ref, serial = identify(obj), str(next(self._serial))
        old = self.objects.get(ref)
        obj["metadata"] = obj["metadata"] | {
            "uid": old["metadata"]["uid"] if old else f"uid-{serial}",
            "generation": old["metadata"]["generation"] + (old.get("spec") != obj.get("spec")) if old else 1,
            "resourceVersion": serial,
        }
        self.objects[ref] = obj
        stored = self.get(*ref)
        if "deletionTimestamp" in obj["metadata"] and not obj["metadata"].get("finalizers"):
            del self.objects[ref]
        return stored


class SharingStore(MemoryStore):
    """A faster store that copies only an object's top level. Never change a value that it took or gave."""

    def list(self, kind, namespace=""):
        return [
            dict(obj) for ref, obj in self.objects.items() if ref[0] == kind and namespace in ("", ref[1])
        ]

    def get(self, *ref):
        return dict(self.objects[ref])

    def _own(self, value):
        return value


def _merged(value, patch):
    if not isinstance(patch, dict):
        return patch
    merged = dict(value) if isinstance(value, dict) else {}
    for key, item in patch.items():
        if item is None:
            merged.pop(key, None)
        else:
            merged[key] = _merged(merged.get(key), item)
    return merged
