"""Mistakes in the kubelet settings that a PerformanceProfile's annotation holds (kubeletconfig.go)."""

import json
from collections.abc import Iterator

from gitsync.kinds.fit_checks import Fit
from gitsync.kinds.go_json import as_decoded
from gitsync.kinds.kubelet.fields import SETTINGS
from gitsync.kinds.kubelet.settings import check_settings, type_problems
from gitsync.model.desired import Desired
from gitsync.model.findings import Finding
from gitsync.model.objects import Object, annotations, dig, mapping

_NOTE = "kubeletconfig.experimental"
_PATH = ("metadata", "annotations", _NOTE)
# What the operator fills in where the annotation does not.
_DEFAULTS = {
    "kubeReserved": {"memory": "500Mi"},
    "systemReserved": {"memory": "500Mi"},
    "evictionHard": {"memory.available": "100Mi"},
}
_DEGRADED = "so the profile would turn Degraded and change nothing"


def _settings(desired: Desired) -> object:
    try:
        return as_decoded(json.loads(annotations(desired.manifest)[_NOTE]), SETTINGS)
    except (KeyError, TypeError, ValueError, RecursionError):
        return None


def check_fit(desired: Desired, fit: Fit) -> Iterator[Finding]:
    # The profile's own CPU list takes the place of any other.
    yield from fit.kubelet(mapping(_settings(desired)) | {"reservedSystemCPUs": "0"}, _PATH)


def check_annotations(desired: Desired) -> Iterator[Finding]:
    if not isinstance(annotations(desired.manifest).get(_NOTE), str):
        return
    settings = _settings(desired)
    if not isinstance(settings, dict):
        cause = f"{_NOTE} is not a JSON object, {_DEGRADED}"
        yield desired.warning("bad-kubelet-config", cause, 'write it as in {"maxPods": 500}', _PATH)
    elif problems := [problem for problem in type_problems(settings) if not problem.unknown]:
        for problem in problems:
            yield desired.warning("bad-kubelet-config", f"{problem.cause}, {_DEGRADED}", problem.fix, _PATH)
    else:
        yield from _check_generated(desired, settings)


def _check_generated(desired: Desired, settings: Object) -> Iterator[Finding]:
    policy = dig(desired.manifest, "spec", "numa", "topologyPolicy") or "best-effort"
    forced = {
        "cpuManagerPolicy": "static",
        "cpuManagerReconcilePeriod": "5s",
        "reservedSystemCPUs": dig(desired.manifest, "spec", "cpu", "reserved"),
        "topologyManagerPolicy": policy,
    }
    for name, value in forced.items():
        if settings.get(name, value) != value:
            cause = f"the operator sets {name} itself, whatever {_NOTE} says"
            yield desired.warning("overridden", cause, "remove it from the annotation", _PATH)
    generated = {name: value for name, value in settings.items() if name not in forced}
    generated |= {name: keys | mapping(settings, name) for name, keys in _DEFAULTS.items()}
    # The profile's own CPU list has checks of its own. Here it only matters that there is one.
    generated |= {"reservedSystemCPUs": "0", "cpuManagerPolicy": "static"}
    if policy in ("restricted", "single-numa-node"):
        # Without reservedMemory, the operator works out the right amount.
        generated["memoryManagerPolicy"] = "Static" if "reservedMemory" in settings else "None"
    yield from check_settings(desired, generated, _PATH)
