"""Repositories as teams keep them for Argo CD or ACM: with plugins, remote bases and other products."""

import os

import pytest

from tests.support.programs import program
from tests.support.results import actions, rules
from tests.support.reviewing import MORE_PAGES, PROFILE, effects, foreign, policy, reviewed, unassessed

ACM = "policy.open-cluster-management.io/v1"
SERVICE = foreign("v1", "Service")
REMOTE = "https://127.0.0.1:1/catalog.git//operator"
NEEDS = {
    "generator": ("kustomize-plugin", {"generators": ["secrets.yaml"]}),
    "helm": ("kustomize-plugin", {"helmCharts": [{"name": "agent"}], "helmGlobals": {"chartHome": "c"}}),
    "remote base": ("kustomize-remote", {"resources": [REMOTE, "profile.yaml"]}),
    "remote patch": ("kustomize-remote", {"patches": [{"path": f"{REMOTE}/patch.yaml"}]}),
}


@pytest.fixture
def project(offline, tmp_path):
    (tmp_path / "kustomize").symlink_to(program("kustomize"))
    offline.env["PATH"] = f"{tmp_path}:{os.environ['PATH']}"
    return offline


def layout(settings):
    return {
        "prod/kustomization.yaml": {"resources": ["../base"]},
        "base/kustomization.yaml": {"resources": ["profile.yaml"], **settings},
        "base/profile.yaml": PROFILE,
        "base/secrets.yaml": foreign("viaduct.ai/v1", "ksops"),
        "apps/web.yaml": SERVICE,
    }


@pytest.mark.parametrize("need", NEEDS)
def test_tuning_beside_what_kustomize_may_not_run_is_judged(project, need):
    rule, settings = NEEDS[need]
    result = reviewed(project, layout(settings), {"base/profile.yaml": MORE_PAGES}, "prod")
    assert (result.code, rules(result), effects(result), unassessed(result)) == (1, [rule], {"reboot"}, [])
    project.write("base/profile.yaml", PROFILE.replace("2-7", "1-7"))
    found = project.run("validate", "prod", "-o", "json").json["findings"]
    assert {each["file"] for each in found if each["rule"] != rule} == {"base/profile.yaml"}
    assert {each["severity"] for each in found} == {"error"}


def test_a_remote_base_casts_doubt_only_on_its_overlay(project):
    change = {
        "base/kustomization.yaml": {"resources": [f"{REMOTE}?ref=v2", "profile.yaml"]},
        "apps/web.yaml": SERVICE.replace("1}", "2}"),
    }
    result = reviewed(project, layout(NEEDS["remote base"][1]), change, "prod")
    assert (result.code, unassessed(result), actions(result)) == (1, ["base/kustomization.yaml"], set())


def test_a_new_plugin_is_named_without_the_files_that_did_not_change(project):
    result = reviewed(project, layout({}), layout(NEEDS["generator"][1]), "prod")
    assert (result.code, unassessed(result)) == (1, ["base/kustomization.yaml", "base/secrets.yaml"])


def test_an_overlay_that_needs_its_remote_objects_is_unassessed(project):
    base = layout(NEEDS["remote base"][1] | {"patches": [{"patch": SERVICE}]})
    result = reviewed(project, base, {"base/profile.yaml": MORE_PAGES}, "prod")
    assert (result.code, unassessed(result)) == (1, ["base/profile.yaml"])


def test_tuning_that_breaks_beside_a_plugin_is_an_error(project):
    result = reviewed(project, layout(NEEDS["generator"][1]), {"base/profile.yaml": "a: ["}, "prod")
    assert result.code == 2 and "yaml-syntax" in rules(result)


def test_a_folder_that_never_had_tuning_has_no_changes(offline):
    result = reviewed(offline, {"web.yaml": SERVICE}, {"web.yaml": SERVICE.replace("1}", "2}")})
    assert (result.code, result.json["verdict"]) == (0, "no changes")
    assert "empty-source" in rules(offline.run("validate", "-o", "json"))


def placed(name, kind="Policy"):
    subjects = f"placementRef: {{name: {name}}}\nsubjects: [{{kind: {kind}, name: {name}}}]\nsize: 1"
    return {
        f"{name}-binding.yaml": foreign(ACM, "PlacementBinding", name, subjects),
        f"{name}-placement.yaml": foreign("cluster.open-cluster-management.io/v1beta1", "Placement", name),
    }


def test_only_placements_that_may_serve_tuning_are_named(offline):
    base = {"du.yaml": policy(), "web.yaml": policy(SERVICE, "web")}
    for name, member in (("nodes", "du"), ("apps", "web")):
        base[f"{name}.yaml"] = foreign(ACM, "PolicySet", name, f"spec: {{size: 1, policies: [{member}]}}")
        base |= placed(name, "PolicySet")
    base |= placed("du") | placed("web") | placed("unseen")
    change = {name: text.replace("size: 1", "size: 2") for name, text in base.items()}
    expected = ["nodes.yaml", *placed("nodes"), *placed("du"), *placed("unseen")]
    assert unassessed(reviewed(offline, base, change)) == sorted(expected)


@pytest.mark.parametrize(
    "text",
    [
        policy("kind: Secret\nmetadata: {name: kubeadmin}\n", "admin", "mustnothave"),
        "apiVersion: v1\nbaseDomain: example.com\nmetadata: {name: lab}\n",
    ],
    ids=["a Policy's object without apiVersion", "install-config"],
)
def test_other_tools_files_are_no_error(offline, text):
    assert reviewed(offline, {"profile.yaml": PROFILE}, {"other.yaml": text}).code == 0


def test_helm_values_may_have_a_spec(offline):
    result = reviewed(offline, {"profile.yaml": PROFILE}, {"values-hub.yaml": "spec: {size: 1}\n"})
    assert (result.code, unassessed(result)) == (1, ["values-hub.yaml"])


def test_a_chart_inside_another_is_read_alike_on_both_sides(offline):
    chart = "apiVersion: v2\nname: a\nversion: 0.1.0\n"
    base = {"all/Chart.yaml": chart, "all/du/Chart.yaml": chart, "all/du/values.yaml": "count: 4\n"}
    base["all/du/templates/du.yaml"] = PROFILE.replace("count: 4", "count: {{ .Values.count }}")
    result = reviewed(offline, base, {"all/du/values.yaml": "count: 8\n"}, "all/du")
    assert (unassessed(result), result.json["notes"]) == (["all/du/values.yaml"], [])


def test_a_charts_first_node_template_is_named_alone(offline):
    base = {"Chart.yaml": "apiVersion: v2\nname: a\nversion: 0.1.0\n", "templates/web.yaml": SERVICE}
    assert unassessed(reviewed(offline, base, {"templates/du.yaml": PROFILE})) == ["templates/du.yaml"]
    offline.commit()
    offline.remove("templates/du.yaml")
    assert unassessed(offline.diff("--base", "HEAD")) == ["templates/du.yaml"]


def test_a_misspelt_policy_is_no_removal(offline):
    change = {"du.yaml": policy().replace("kind: Policy", "kind: policy")}
    result = reviewed(offline, {"du.yaml": policy()}, change)
    assert (rules(result), actions(result)) == (["unknown-kind"], set())


def test_the_verdict_says_some_pool_for_a_label_of_the_teams_own(offline):
    config = "apiVersion: machineconfiguration.openshift.io/v1\nkind: MachineConfig\n"
    config += "metadata: {name: a, labels: {team: db}}\nspec: {kernelArguments: [%s]}\n"
    result = reviewed(offline, {"a.yaml": config % "quiet"}, {"a.yaml": config % "nosmt"})
    assert result.json["verdict"] == "may reboot an unknown number of nodes in some pool"
