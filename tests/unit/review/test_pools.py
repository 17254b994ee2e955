"""A review of MachineConfigPools that gitsync does not apply."""

import json

import pytest

from tests.support import manifests as m
from tests.support.results import rules
from tests.support.reviewing import effects, reviewed, unassessed
from tests.unit.impact.pool_table import zoned

TUNED = {"tuned.yaml": m.tuned("t")}
ODD = {
    "a template": zoned() | {"metadata": {"name": "$mcp"}},
    "a template in a selector": zoned("{{ .Values.zone }}"),
    "an unknown variable": zoned("${{ vars.nope }}"),
    "a selector as text": zoned(nodeSelector="edge"),
    "no spec but a list": zoned() | {"spec": [1]},
    "a misspelt key": zoned() | {"sepc": {}},
    "another version": zoned() | {"apiVersion": "machineconfiguration.openshift.io/v2"},
    "stated twice": [zoned(), zoned("b")],
}


@pytest.mark.parametrize("case", ODD)
def test_an_odd_pool_is_named_and_fails_only_once_it_is_managed(offline, case):
    settings = {"version": 1, "clusters": [{"name": "a", "vars": {"zone": "a"}}]}
    result = reviewed(offline, TUNED | {"gitsync.yaml": settings}, {"pool.yaml": ODD[case]})
    assert (result.code, set(unassessed(result)), rules(result, "error")) == (1, {"pool.yaml"}, [])
    assert offline.run("validate").code == 0
    offline.write("gitsync.yaml", settings | {"managePools": True})
    assert offline.run("validate").code == 2


def test_a_change_is_judged_and_said_not_to_be_applied(offline):
    result = reviewed(offline, TUNED | {"pool.yaml": zoned()}, {"pool.yaml": zoned("b")})
    assert (result.code, effects(result), unassessed(result)) == (1, {"reboot"}, [])
    assert "gitsync will not apply this" in json.dumps(result.json["changes"])


def test_a_harmless_change_has_no_impact(offline):
    result = reviewed(offline, TUNED | {"pool.yaml": zoned()}, {"pool.yaml": zoned(maxUnavailable=2)})
    assert (len(result.json["changes"]), effects(result), unassessed(result)) == (1, set(), [])


@pytest.mark.parametrize("after", [None, zoned(paused=False, maxUnavailable=2), zoned(paused=True)])
def test_what_is_up_to_the_tool_that_applies_it_is_named(offline, after):
    before = zoned(paused=True, maxUnavailable=2)
    result = reviewed(offline, TUNED | {"pool.yaml": before}, {"pool.yaml": after})
    assert (result.code, unassessed(result)) == (1, ["pool.yaml"])


def test_a_mistake_in_it_is_only_a_warning(offline):
    alone = zoned(machineConfigSelector={"matchLabels": {m.ROLE: "edge"}})
    result = reviewed(offline, TUNED, {"pool.yaml": alone})
    assert result.code == 1 and "pool-without-base" in rules(result, "warning")
