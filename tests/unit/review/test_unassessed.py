"""A review is never green about what it did not read, and is quiet about what is not tuning."""

import json

import pytest

from gitsync.kinds.table import KINDS
from tests.support.programs import program
from tests.support.results import actions, rules
from tests.support.reviewing import PROFILE, foreign, propose, reviewed, unassessed
from tests.support.trees import TUNED, config_map, pool

BUTANE = (
    "variant: openshift\nversion: 4.18.0\nmetadata: {name: 99-x}\nopenshift: {kernel_arguments: [size=1]}\n"
)
MIRRORS = foreign("config.openshift.io/v1", "ImageDigestMirrorSet", "mirrors")
CHART = {
    "chart/Chart.yaml": "apiVersion: v2\nname: tuning\nversion: 0.1.0\n",
    "chart/values.yaml": "size: 1\n",
    "chart/templates/tuned.yaml": "# size: 1\n" + TUNED.replace("55", "{{ .Values.size }}"),
}
GENERATOR = foreign("policy.open-cluster-management.io/v1", "PolicyGenerator")
PLUGIN = {
    "kustomization.yaml": "generators: [generator.yaml]\n",
    "generator.yaml": GENERATOR,
    "source-crs/profile.yaml": f"# size: 1\n{PROFILE}",
}
IGNORING = {"gitsync.yaml": "version: 1\nignore: [chart/**, other/**]\n"}
WRAPPED = {
    "objects": [{"apiVersion": "tuned.openshift.io/v1", "kind": "Tuned", "metadata": {"name": "size=1"}}]
}

CASES = {
    "butane": ("a.bu", {"a.bu": BUTANE}),
    "butane as yaml": ("a.yaml", {"a.yaml": BUTANE}),
    "butane's file": (
        "f/chrony.conf",
        {"a.bu": BUTANE + "x: {local: chrony.conf}", "f/chrony.conf": "size=1"},
    ),
    "helm values": ("chart/values.yaml", CHART),
    "helm template": ("chart/templates/tuned.yaml", CHART),
    "ignored chart": ("chart/values.yaml", CHART | IGNORING),
    "loose values": ("values-prod.yaml", {"values-prod.yaml": "size: 1\n"}),
    "jinja": ("t.yaml.j2", {"t.yaml.j2": CHART["chart/templates/tuned.yaml"]}),
    "generator": ("g.yaml", {"g.yaml": GENERATOR}),
    "generator as a plugin": ("generator.yaml", PLUGIN),
    "a plugin's input": ("source-crs/profile.yaml", PLUGIN),
    "disruption policy": ("a.yaml", {"a.yaml": foreign("operator.openshift.io/v1", "MachineConfiguration")}),
    "mirrors": ("a.yaml", {"a.yaml": MIRRORS}),
    "ignored mirrors": ("other/a.yaml", {"other/a.yaml": MIRRORS} | IGNORING),
    "wrapped": (
        "a.yaml",
        {"a.yaml": foreign("template.openshift.io/v1", "Template", body=json.dumps(WRAPPED)[1:-1])},
    ),
    "node pool": ("a.yaml", {"a.yaml": pool() + "  platform: {size: 1}\n"}),
}


def edited(text):
    return text.replace("size: 1", "size: 2").replace("size=1", "size=2")


@pytest.mark.parametrize("case", CASES)
def test_a_change_that_cannot_be_judged_is_named(offline, case):
    file, base = CASES[case]
    result = reviewed(offline, {"tuned.yaml": TUNED} | base, {file: edited(base[file])})
    assert (result.code, unassessed(result), actions(result)) == (1, [file], set())
    assert result.json["verdict"] == "1 unassessed change may affect nodes"
    offline.commit()
    unchanged = offline.diff("--base", "main")
    assert (unchanged.code, unchanged.json["verdict"]) == (0, "no changes")


def test_a_pool_whose_selector_widens_is_judged_or_named(offline):
    before = foreign(
        "machineconfiguration.openshift.io/v1", "MachineConfigPool", "rt", "spec: {nodeSelector: X}"
    )
    narrow, wide = (before.replace("X", selector) for selector in ("{matchLabels: {a: b}}", "{}"))
    result = reviewed(offline, {"tuned.yaml": TUNED, "pool.yaml": narrow}, {"pool.yaml": wide})
    assert unassessed(result) == ["pool.yaml"] or ("MachineConfigPool" in KINDS and result.json["impact"])


@pytest.mark.parametrize("name", ["a.bu", "a.yaml"])
def test_adding_and_removing_count_and_need_no_tuning_beside_them(offline, name):
    text = BUTANE if name == "a.bu" else MIRRORS
    assert unassessed(reviewed(offline, {"README.md": ""}, {name: text})) == [name]
    removed = reviewed(offline, {}, {name: None})
    assert (removed.code, unassessed(removed)) == (1, [name])


def test_what_cannot_reach_a_node_is_not_listed(offline):
    deployment = foreign("apps/v1", "Deployment")
    base = CHART | {
        "chart/templates/tuned.yaml": deployment.replace("other", "{{ .Values.name }}"),
        "tuned.yaml": TUNED,
        "app.yaml": deployment,
        "README.md": BUTANE,
        "other/example.yaml": f"# size: 1\n{TUNED}",
        "mirrors.yaml": MIRRORS,
    }
    change = {name: edited(text) for name, text in base.items()}
    change |= {"mirrors.yaml": None, "moved.yaml": "# moved\r\n" + MIRRORS.replace("\n", "\r\n")}
    result = reviewed(offline, base | IGNORING, change)
    assert (result.code, result.json["verdict"]) == (0, "no changes")


def test_every_format_says_so(offline):
    change = {"a.yaml": edited(MIRRORS), "t.yaml": TUNED.replace("team: nodes", "team: web")}
    propose(offline, {"a.yaml": MIRRORS, "t.yaml": TUNED}, change)
    text, markdown, github = (
        offline.run("diff", "--base", "main", "-o", output).out for output in ("text", "markdown", "github")
    )
    assert "Not assessed\n  ? a.yaml:1\n      ImageDigestMirrorSet mirrors changes" in text
    assert markdown.startswith(
        "### 1 unassessed change may affect nodes; 1 other change, no node is affected by what was assessed\n"
    )
    assert "#### Not assessed\n\n- `a.yaml:1`<br>ImageDigestMirrorSet mirrors" in markdown
    assert "::warning file=a.yaml,line=1,title=unassessed::ImageDigestMirrorSet mirrors" in github


def test_tuning_that_moves_into_a_chart_is_an_error_and_not_a_removal(offline):
    result = reviewed(offline, {"t.yaml": TUNED, "p.yaml": PROFILE}, CHART | {"t.yaml": None})
    assert (result.code, rules(result, "error"), actions(result)) == (2, ["not-rendered"], set())
    assert rules(offline.sync()) == ["not-rendered"]


def test_removing_a_broken_file_is_not_green(offline):
    result = reviewed(offline, {"t.yaml": TUNED, "p.yaml": PROFILE + "\t" + "x: ["}, {"p.yaml": None})
    assert unassessed(result) == ["p.yaml"]


INI = config_map("agent", "config", "[agent]\nhost = $HOST\nlevel: [\n")


@pytest.fixture
def overlay(offline, tmp_path):
    (tmp_path / "kustomize").symlink_to(program("kustomize"))
    offline.env["PATH"] = str(tmp_path)

    def validated(files, ignore=()):
        for name, content in files.items():
            offline.write(name, content)
        resources = [name.removesuffix("/kustomization.yaml") for name in files if "base/t" not in name]
        offline.write("kustomization.yaml", {"resources": resources})
        offline.write("gitsync.yaml", {"version": 1, "ignore": list(ignore)})
        return offline.run("validate", "-o", "json")

    return validated


def test_foreign_objects_are_one_line_after_the_real_findings(offline, overlay):
    others = [foreign("v1", "Service", f"s{number}") for number in range(196)]
    others += [INI, config_map("db", "tuning.cnf", "a=1"), config_map("web", "conf", "a=1")]
    others += [foreign("karpenter.sh/v1", "NodePool")]
    result = overlay({"a.yaml": "---\n".join(others), "t.yaml": TUNED.replace("[sysctl]", "[sysclt]")})
    [summary] = [each for each in result.json["findings"] if each["file"] == "a.yaml"]
    assert summary["severity"] == "warning"
    assert summary["cause"].endswith(
        "200 objects that it does not manage: 196 Service, 3 ConfigMap, 1 NodePool"
    )
    assert offline.run("validate").out.startswith("t.yaml:")


def test_ignore_works_in_an_overlay(overlay):
    files = {"a.yaml": INI, "b.yaml": PROFILE.replace("isolated", "isolted"), "t.yaml": TUNED}
    result = overlay(files, ["a.yaml", "b.yaml"])
    assert (rules(result), result.json["summary"]["unchanged"]) == ([], 1)


def test_an_ignored_base_keeps_its_tuning(overlay):
    result = overlay(
        {"base/kustomization.yaml": "resources: [t.yaml]", "base/t.yaml": f"{TUNED}---\n{INI}"}, ["base"]
    )
    assert (rules(result), result.json["summary"]["unchanged"]) == ([], 1)


def test_a_config_map_that_a_pool_names_is_checked_whatever_it_holds(overlay):
    result = overlay({"a.yaml": INI, "p.yaml": pool() + "  config: [{name: agent}]\n"})
    assert "embedded-yaml" in rules(result, "error")
