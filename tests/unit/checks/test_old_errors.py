"""An error that the cluster or the base already lives with must not block other changes."""

import pytest

from tests.support import checking, planning
from tests.support import manifests as m
from tests.support.results import rules

OTHER = m.tuned("other", priority=21)
BAD = {
    "in one object": [checking.files(checking.file(mode=644))],
    "among objects": [m.tuned("a", m.profile(include="absent"))],
    "in a ConfigMap": checking.hosted(checking.kubelet({"clusterDomain": "a"})),
}


def severities(before, after):
    draft = planning.draft(planning.after_sync(planning.seeded(), before), after)
    return {(each.severity, "not new in this change" in each.cause) for each in draft.findings}


@pytest.mark.parametrize("name", BAD)
def test_it_is_an_error_when_new_and_a_warning_when_live(name):
    assert ("error", False) in severities([], BAD[name])
    found = severities(BAD[name], [*BAD[name], OTHER])
    assert (("warning", True) in found, ("error", False) in found) == (True, False)


def test_it_is_an_error_again_once_the_object_is_edited():
    edited = checking.files(checking.file("data:,b", mode=644))
    assert ("error", False) in severities(BAD["in one object"], [edited])


def test_breaking_an_untouched_object_is_an_error():
    child = m.tuned("child", m.profile(include="other"))
    assert ("error", False) in severities([child, OTHER], [child])


def test_it_is_a_warning_when_the_base_has_it(offline):
    offline.write("bad.yaml", BAD["in one object"])
    offline.commit()
    offline.write("other.yaml", OTHER)
    result = offline.diff("--base", "HEAD")
    assert (result.code, [each["severity"] for each in result.json["findings"]]) == (1, ["warning"]), rules(
        result
    )
