"""Tuning inside ACM Policies."""

from textwrap import indent

import pytest

from gitsync.source.loader import load_stream
from gitsync.yaml.reader import read_documents
from gitsync.yaml.writer import dump
from tests.support.results import actions, rules
from tests.support.reviewing import MORE_PAGES, PROFILE, effects, foreign, policy, reviewed, unassessed
from tests.support.trees import TUNED, loaded, manifests, replacements

TEMPLATED = PROFILE.replace("count: 4", """count: '{{hub fromConfigMap "" "hw" "pages" | toInt hub}}'""")
PARTIAL = PROFILE.partition("  cpu:")[0] + "  hugepages: {pages: [{size: 1G, count: 4}]}\n"


def raw(manifest):
    head, _, templates = policy(manifest).partition("object-templates:\n")
    return f"{head}object-templates-raw: |\n{indent(templates, '  ')}"


@pytest.mark.parametrize("wrap", [policy, raw])
def test_more_huge_pages_reboot(offline, wrap):
    result = reviewed(offline, {"p.yaml": wrap(PROFILE)}, {"p.yaml": wrap(MORE_PAGES)})
    assert (result.code, rules(result), unassessed(result), effects(result)) == (1, [], [], {"reboot"})
    assert [(change["name"], change["file"], change["line"]) for change in result.json["changes"]] == [
        ("du", "p.yaml", 26)
    ]


@pytest.mark.parametrize(
    ("old", "new", "rule", "line"),
    [("count: 4", "count: four", "bad-field", 26), ("Profile", "Profil", "unknown-kind", 16)],
)
def test_a_mistake_has_its_line_in_the_policy(offline, old, new, rule, line):
    offline.write("p.yaml", policy(PROFILE.replace(old, new)))
    [finding] = offline.run("validate", "-o", "json").json["findings"]
    assert (finding["severity"], finding["rule"], finding["line"]) == ("error", rule, line)


@pytest.mark.parametrize(
    "after",
    [policy(TEMPLATED), raw(TEMPLATED), policy(PARTIAL), policy(action="enforce")],
    ids=["hub template", "raw template", "partial", "enforced"],
)
def test_what_only_acm_knows_is_unassessed_and_no_error(offline, after):
    result = reviewed(offline, {"p.yaml": policy()}, {"p.yaml": after})
    assert (result.code, rules(result), unassessed(result), actions(result)) == (1, [], ["p.yaml"], set())
    assert offline.run("validate", "--strict").code == 0


@pytest.mark.parametrize(
    "steering",
    [
        foreign("v1", "ConfigMap", "hw", "data: {pages: '1'}"),
        foreign(
            "cluster.open-cluster-management.io/v1beta1", "Placement", body="spec: {numberOfClusters: '1'}"
        ),
    ],
)
def test_what_steers_a_policy_is_unassessed(offline, steering):
    base = {"p.yaml": policy(TEMPLATED), "s.yaml": steering}
    assert unassessed(reviewed(offline, base, {"s.yaml": steering.replace("'1'", "'2'")})) == ["s.yaml"]


@pytest.mark.parametrize("after", [None, policy(compliance="mustnothave")])
def test_an_object_that_leaves_is_removed(offline, after):
    result = reviewed(offline, {"p.yaml": policy()}, {"p.yaml": after})
    assert (actions(result), effects(result)) == ({("removed", "PerformanceProfile", "du")}, {"reboot"})


def test_policies_for_different_clusters_give_no_error(offline):
    base = {"a.yaml": policy(name="a"), "b.yaml": policy(name="b")}
    result = reviewed(offline, base, {"b.yaml": policy(MORE_PAGES, "b")})
    assert (result.code, rules(result), actions(result)) == (1, [], set())
    assert "b.yaml" in unassessed(result)
    offline.write("b.yaml", policy(PROFILE.replace("name: du", "name: cu"), "b"))
    assert offline.run("validate").code == 0
    offline.write("b.yaml", PROFILE.replace("name: du", "name: cu"))
    offline.write("a.yaml", PROFILE)
    assert offline.run("validate").code == 2


def test_a_sync_loads_none_of_it_and_spares_its_name(tmp_path):
    repository = loaded(tmp_path, {"p.yaml": policy(name="other"), "t.yaml": TUNED})
    assert [name.split()[0] for name in manifests(repository)] == ["Tuned"]
    assert "du" in repository.clusters["default"].skipped


def test_no_shape_of_a_policy_crashes_the_loader():
    for value in replacements(read_documents(policy())[0].value):
        assert all(finding.fix for finding in load_stream(dump(value).encode()).findings)
