"""The checks give an error where the operators' own code refused a recorded edit, and nowhere else."""

from dataclasses import replace

import pytest

from gitsync.cluster.reader import _condensed
from gitsync.kinds.table import KINDS, RESOURCES
from gitsync.model.findings import errors
from gitsync.model.live import LiveState
from tests.support import planning, recorded


def errors_of(case):
    existing = [*case["cluster"], *(obj for obj in case["before"] if not KINDS[obj["kind"]].creatable)]
    refs = ((planning.ref_of(obj), obj) for obj in existing)
    objects = {ref: _condensed(RESOURCES[ref.kind], obj) for ref, obj in refs if ref.kind in RESOURCES}
    live = planning.after_sync(LiveState(planning.NOW, objects, frozenset(RESOURCES)), case["before"])
    live = replace(live, schemas={name: KINDS[name].schema for name in KINDS["ConfigMap"].embeds})
    return errors(planning.draft(live, case["after"]).findings)


@pytest.mark.parametrize("operator", recorded.OPERATORS)
def test_errors_are_the_operators_refusals(operator):
    wrong = {}
    for name, case in recorded.cases(operator).items():
        # Whether a pool can go from one config to another is a matter for the prediction.
        if not case["expected"].get("mayRefuse") and "reconciliation" not in case.get("evidence", ""):
            found = [finding.message for finding in errors_of(case) if finding.rule != "unreconcilable"]
            if bool(found) != bool(case["expected"].get("refused")):
                wrong[name] = (case["title"], found)
    assert wrong == {}
