"""Drift, adoption, release and pruning, against the server's real field ownership."""

import json

import pytest

from tests.support import manifests as m
from tests.support.results import actions, managed_writes, rules, synced

MARK = "gitsync/managed-by"


def client_side_applied(obj):
    annotations = {"kubectl.kubernetes.io/last-applied-configuration": json.dumps(obj)}
    return {**obj, "metadata": {**obj["metadata"], "annotations": annotations}}


def fields(result):
    return {(f["op"], f["path"][-1], f["manager"]) for c in result.json["changes"] for f in c["fields"]}


def test_hand_added_fields_are_shown_with_their_manager_and_reverted(project, cluster):
    project.write("a.yaml", [m.config_map("one"), m.tuned("two")])
    synced(project.sync())
    cluster.admin.patch("ConfigMap", "clusters", "one", {"data": {"extra": "x"}}, "editor")
    cluster.admin.patch("Tuned", m.NTO, "two", {"spec": {"managementState": "Unmanaged"}}, "script")
    cluster.admin.patch("Tuned", m.NTO, "two", {"metadata": {"labels": {"team": "theirs"}}}, "script")
    shown = project.diff()
    assert fields(shown) == {("removed", "extra", "editor"), ("removed", "managementState", "script")}
    assert all(change["drift"] for change in shown.json["changes"])
    synced(project.sync())
    assert list(cluster.admin.get("ConfigMap", "clusters", "one")["data"]) == ["tuning"]
    repaired = cluster.admin.get("Tuned", m.NTO, "two")
    assert (repaired["spec"], repaired["metadata"]["labels"]) == (m.tuned("two")["spec"], {"team": "theirs"})
    assert project.diff().code == 0


def test_a_key_of_an_adopted_object_goes_when_it_leaves_git(project, cluster):
    full = m.config_map("one", labels={"a": "1", "b": "2"})
    full["data"]["note"] = "x"
    uid = cluster.admin.create(client_side_applied(full), "kubectl-client-side-apply")["metadata"]["uid"]
    project.write("a.yaml", full)
    adopted = synced(project.sync())
    assert (adopted.json["changes"][0]["adoptedFrom"], adopted.json["impact"]) == (
        "kubectl-client-side-apply",
        [],
    )
    project.write("a.yaml", m.config_map("one", labels={"a": "1"}))
    synced(project.sync())
    found = cluster.admin.get("ConfigMap", "clusters", "one")
    assert (list(found["data"]), found["metadata"]["labels"], found["metadata"]["uid"]) == (
        ["tuning"],
        {"a": "1"},
        uid,
    )
    assert project.diff().code == 0


def test_a_deleted_stub_leaves_every_field_and_value(project, cluster):
    cluster.admin.create(client_side_applied(m.kata(enablePeerPods=True, kataConfigPoolSelector=m.zone("a"))))
    stubs = [m.pool("web", ["one"]), m.kata(kataConfigPoolSelector=m.zone("b"))]
    project.write("keep.yaml", m.config_map("one"))
    project.write("stubs.yaml", stubs)
    synced(project.sync())
    targets = (("NodePool", "clusters", "web"), ("KataConfig", "", "kata"))
    before = [cluster.admin.get(*target) for target in targets]
    assert before[1]["spec"]["enablePeerPods"] is True
    assert "gitsync" not in json.dumps(
        [[obj["metadata"].get(k) for k in ("labels", "annotations")] for obj in before]
    )

    project.remove("stubs.yaml")
    assert actions(synced(project.sync())) == {
        ("released", "NodePool", "web"),
        ("released", "KataConfig", "kata"),
    }
    after = [cluster.admin.get(*target) for target in targets]
    assert [obj["spec"] for obj in after] == [obj["spec"] for obj in before]
    assert all(entry["manager"] != "gitsync" for obj in after for entry in obj["metadata"]["managedFields"])
    assert project.diff().code == 0


def test_a_field_that_leaves_a_stub_is_released_and_keeps_its_value(project, cluster):
    project.write("a.yaml", m.kata(kataConfigPoolSelector=m.zone("b"), logLevel="debug"))
    synced(project.sync())
    project.write("a.yaml", m.kata(logLevel="warn"))
    assert synced(project.sync()).json["changes"][0]["releasedFields"] == ["kataConfigPoolSelector"]
    project.write("a.yaml", m.kata(logLevel="error"))
    synced(project.sync())
    project.write("a.yaml", m.tuned("other"))
    synced(project.sync())
    spec = cluster.admin.get("KataConfig", "", "kata")["spec"]
    assert (spec["kataConfigPoolSelector"], spec["logLevel"]) == (m.zone("b"), "error")


def test_another_managers_entry_is_shown_as_removed(project, cluster):
    cluster.admin.create(m.config_map("theirs"))
    cluster.admin.apply(m.pool("web", ["theirs"]), "terraform")
    project.write("a.yaml", [m.pool("web", ["ours"]), m.config_map("ours")])
    assert ("removed", "theirs", "terraform") in fields(project.diff())
    synced(project.sync())
    assert cluster.admin.get("NodePool", "clusters", "web")["spec"]["tuningConfig"] == [{"name": "ours"}]
    assert cluster.admin.find("ConfigMap", "clusters", "theirs")


def test_a_full_node_pool_changes_only_its_lists(project, cluster):
    pasted = cluster.admin.get("NodePool", "clusters", "web")
    pasted["spec"] |= {"replicas": 99, "tuningConfig": [{"name": "one"}]}
    project.write("a.yaml", [pasted, m.config_map("one")])
    assert rules(synced(project.sync())) == ["fields-left-alone"]
    spec = cluster.admin.get("NodePool", "clusters", "web")["spec"]
    assert (spec["replicas"], spec["tuningConfig"]) == (12, [{"name": "one"}])


def test_a_config_map_that_an_unmanaged_pool_names_is_kept_until_it_is_free(project, cluster):
    project.write("a.yaml", [m.config_map("one"), m.config_map("two")])
    synced(project.sync())
    cluster.admin.patch("NodePool", "clusters", "db", {"spec": {"tuningConfig": [{"name": "one"}]}})
    project.write("a.yaml", m.config_map("two"))
    kept = synced(project.sync())
    assert (actions(kept), rules(kept)) == (set(), ["not-pruned"])
    assert "NodePool clusters/db" in kept.json["findings"][0]["message"]
    cluster.admin.patch("NodePool", "clusters", "db", {"spec": {"tuningConfig": []}})
    assert actions(synced(project.sync())) == {("removed", "ConfigMap", "one")}
    assert cluster.admin.find("ConfigMap", "clusters", "one") is None


def recreate(admin):
    copy = m.tuned("one", annotations={MARK: "gitsync/gitsync"})
    admin.delete("Tuned", m.NTO, "one")
    admin.create(copy)


def mark_for_another(admin):
    admin.patch("Tuned", m.NTO, "one", {"metadata": {"annotations": {MARK: "other/gitsync"}}})


def lose_record(admin):
    admin.delete("ConfigMap", "gitsync", "gitsync-record")


@pytest.mark.parametrize("meddle", [recreate, mark_for_another, lose_record])
def test_nothing_is_pruned_unless_record_and_mark_agree(project, cluster, meddle):
    project.write("keep.yaml", m.tuned("keep", priority=10, role="worker-rt"))
    project.write("a.yaml", m.tuned("one"))
    synced(project.sync())
    meddle(cluster.admin)
    project.remove("a.yaml")
    cluster.clear_audit()
    said = synced(project.sync())
    assert rules(said) == ["orphan"] or actions(said) == {("released", "Tuned", "one")}
    synced(project.sync())
    assert managed_writes(cluster) == []


@pytest.mark.parametrize(
    "files",
    [
        {"gitsync.yaml": "version: 1\nprune: false\n", "a.yaml": ""},
        {"a.yaml": m.manifest("example.com/v1", "Wrapper", "one", m.NTO)},
    ],
)
def test_prune_false_and_a_skipped_document_keep_the_object(project, cluster, files):
    project.write("keep.yaml", m.config_map("keep"))
    project.write("a.yaml", m.tuned("one"))
    synced(project.sync())
    for path, content in files.items():
        project.write(path, content)
    assert "not-pruned" in rules(synced(project.sync()))
    assert cluster.admin.find("Tuned", m.NTO, "one")


def test_an_immutable_config_map_is_refused_at_plan_time(project, cluster):
    cluster.admin.create({**m.config_map("one"), "immutable": True})
    project.write("a.yaml", m.config_map("one"))
    synced(project.sync())
    project.write("a.yaml", m.config_map("one", m.tuned("other")))
    assert rules(project.diff()) == ["immutable"]
