"""The checks that need a cluster, and the cluster's last word on the others."""

import json

import pytest

from gitsync.kinds.table import KINDS
from gitsync.sandbox.definitions import STAND_INS
from gitsync.yaml.reader import read_documents
from tests.support.apiserver import UPSTREAM_CRDS
from tests.support.manifests import NTO, config_map, kata, node_config, pool, profile, tuned, zone
from tests.support.results import managed_writes, rules, synced
from tests.support.rulebook import LIVE, assert_judged, examples

EXAMPLES = examples(cluster=True)


@pytest.mark.parametrize("rule", EXAMPLES)
def test_example(cluster, project, rule):
    for sign in "-+":
        files = EXAMPLES[rule].files(sign)
        for document in read_documents(files.pop(LIVE, "")):
            obj = document.value
            obj["metadata"]["namespace"] = KINDS[obj["kind"]].home or "clusters"
            if obj["kind"] == "NodePool":
                cluster.admin.patch("NodePool", "clusters", obj["metadata"]["name"], {"spec": obj["spec"]})
            else:
                cluster.admin.apply(obj)
        for name, content in files.items():
            project.write(name, content)
        assert_judged(EXAMPLES[rule], sign, project.diff())


def save_snapshot(project, folder):
    saved = project.run("snapshot")
    assert saved.code == 0, saved.err
    (folder / "snapshot.json").write_text(saved.out)
    return folder / "snapshot.json"


def test_a_warning_offline_is_an_error_where_the_cluster_lacks_it_too(cluster, project, tmp_path):
    objects = [
        pool("web", ["outside"]),
        tuned("child", profile(include="parent")),
        kata(kataConfigPoolSelector=zone("b"), futureMode="on"),
    ]
    project.write("all.yaml", objects)
    expected = ["dangling-reference", "unknown-profile", "unknown-field"]
    offline = project.run("validate", "-o", "json")
    assert (offline.code, rules(offline, "warning")) == (0, expected)
    for result in (
        project.diff(),
        project.diff("--snapshot", save_snapshot(project, tmp_path)),
        project.sync(),
    ):
        assert (result.code, rules(result, "error")) == (2, expected)
    assert managed_writes(cluster) == []

    cluster.admin.create(config_map("outside"))
    cluster.admin.create(tuned("parent", priority=25, match=[{"label": "none"}]))
    for result in (project.diff(), project.diff("--snapshot", save_snapshot(project, tmp_path))):
        assert rules(result) == ["unknown-field"]


def test_equal_priorities_are_judged_by_the_real_nodes(project):
    def rule(name, value):
        return tuned(name, match=[{"label": "topology.kubernetes.io/zone", "value": value}])

    project.write("a.yaml", [rule("a", "a"), rule("b", "b")])
    assert rules(project.diff()) == []
    project.write("c.yaml", tuned("c", match=[{"label": "node-role.kubernetes.io/worker"}]))
    assert rules(project.diff()) == ["equal-priority"]


def test_a_newer_crd_has_the_last_word(own_server, offline, tmp_path):
    newer = {
        "tuneds.yaml": {"futureMode": {"type": "string"}},
        "kataconfigs.yaml": {"futureOptions": {"type": "object", "additionalProperties": True}},
        "nodes.config.yaml": {"cgroupMode": {"type": "string", "enum": ["v2", "v3", ""]}},
    }
    folder = tmp_path / "crds"
    folder.mkdir()
    for name, properties in newer.items():
        crd = read_documents(((UPSTREAM_CRDS or STAND_INS) / name).read_text())[0].value
        for version in crd["spec"]["versions"]:
            version["schema"]["openAPIV3Schema"]["properties"]["spec"]["properties"] |= properties
        (folder / name).write_text(json.dumps(crd))
    server = own_server(crds=folder)
    offline.env["GITSYNC_KUBECONFIG"] = str(server.kubeconfig)
    web = tuned("web")
    web["spec"]["futureMode"] = "on"
    sandboxed = kata(kataConfigPoolSelector=zone("b"), futureOptions={"a": "b"})
    offline.write("all.yaml", [web, config_map("web", web), sandboxed, node_config(cgroupMode="v3")])

    assert rules(offline.run("validate", "-o", "json")) == [*["unknown-field"] * 3, "bad-field"]
    assert rules(offline.diff("--strict", "--snapshot", save_snapshot(offline, tmp_path))) == []
    assert rules(synced(offline.sync("--strict"))) == []
    assert server.admin.get("Tuned", NTO, "web")["spec"]["futureMode"] == "on"
    assert server.admin.get("KataConfig", "", "kata")["spec"]["futureOptions"] == {"a": "b"}
    assert server.admin.get("Node", "", "cluster")["spec"] == {"cgroupMode": "v3"}
    assert offline.diff().code == 0

    offline.write("all.yaml", node_config(cgroupMode="v4"))
    assert rules(offline.diff(), "error") == ["bad-field"]
