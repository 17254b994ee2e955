"""Plans a recorded case from values, with no server, and scores the plan against the recorded answer."""

from gitsync.cluster.reader import _condensed
from gitsync.diff.base import as_if_synced
from gitsync.kinds.schema import with_defaults
from gitsync.kinds.table import KINDS, RESOURCES
from gitsync.model.findings import errors
from gitsync.model.live import LiveState
from tests.support.planning import NOW, desired, draft, patched, ref_of

# A verdict is one of these, or missed-disruption, false-alarm, missed-refusal or false-refusal.
ACCEPTABLE = ("exact", "hedged", "hedged-alarm", "wrong-effect")
# The operators that gave the answers are newer than 4.21, as their PerformanceProfile CRD shows.
_SCHEMAS = {name: KINDS[name].schema for name in ("PerformanceProfile", "Tuned")}


def _stored(ref, obj):
    """With the defaults of the CRDs."""
    if ref.kind == "NodePool":
        return patched({"spec": {"arch": "amd64"}}, obj)
    kind = KINDS.get(ref.kind)
    return obj | {"spec": with_defaults(obj["spec"], kind.schema)} if kind and "spec" in obj else obj


def predicted(case):
    objects = {}
    for obj in (*case["cluster"], *case["before"]):
        ref = ref_of(obj)
        objects[ref] = patched(objects[ref], obj) if ref in objects else obj
    kept = {ref: _condensed(RESOURCES[ref.kind], _stored(ref, obj)) for ref, obj in objects.items()}
    live = LiveState(NOW, kept, frozenset(RESOURCES), schemas=_SCHEMAS)
    return draft(as_if_synced(live, desired(case["before"])), case["after"])


def verdict(expected, plan):
    """The worst difference, and its detail."""
    refusals = [str(finding) for finding in errors(plan.findings)]
    if expected.get("refused"):
        return ("exact" if refusals else "missed-refusal"), ""
    if refusals:
        return ("exact" if expected.get("mayRefuse") else "false-refusal"), refusals[0]
    if "refused" in expected:
        return "exact", ""
    rows = plan.assessment.impact
    if "nodes" in expected:
        want, got = expected["nodes"], {node: row for row in rows for node in row.nodes}
    else:
        want, got = expected["pools"], {row.pool.short: row for row in rows}
    detail = f"{want}, but {[(row.effect.value, row.certain, row.nodes, row.reason) for row in rows]}"
    hit = {name for name, effect in want.items() if effect in ("reboot", "replace")}
    warned = {name for name, row in got.items() if row.effect.disruptive}
    if hit - warned:
        return "missed-disruption", detail
    if alarms := warned - hit:
        return ("false-alarm" if any(got[name].certain for name in alarms) else "hedged-alarm"), detail
    if want != {name: row.effect for name, row in got.items()}:
        return "wrong-effect", detail
    return ("exact" if all(row.certain for row in got.values()) else "hedged"), detail
