"""Saving a real cluster, and planning against the saved one with no credentials."""

import base64
import json
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from gitsync.cluster import snapshot
from gitsync.model.objects import Ref
from tests.support.manifests import config_map, kata, machine_config, manifest, pool, profile, tuned, zone
from tests.support.results import actions, rules, synced

FROZEN = Path(__file__).parents[1] / "formats" / "snapshot-v1.json"
LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


def repository(version):
    """Version 2 changes all but the last three objects, and drops the very last."""
    return [
        config_map("web", tuned("web", profile({"vm.dirty_ratio": version}))),
        tuned("rt", profile(cmdline=f"hugepages={version}"), role="worker-rt"),
        config_map("db", machine_config("db", files={"/etc/db": f"planted-{version}"}), key="config"),
        machine_config("app", "master", files={"/etc/app": f"planted-{version}"}),
        kata(kataConfigPoolSelector=zone("ab"[version - 1])),
        pool("web", ["web"]),
        pool("db", config=["db"]),
        machine_config("same", files={"/etc/same": "planted-same"}),
        *[machine_config("gone", "worker-rt", kernelArguments=["nosmt"])] * (version == 1),
    ]


def save(project, tmp_path):
    result = project.run("snapshot")
    assert (result.code, result.err) == (0, "")
    (tmp_path / "snapshot.json").write_text(result.out)
    return tmp_path / "snapshot.json"


def without_file_text(changes):
    """A snapshot knows that a file changes, and not what it held."""
    for field in (field for change in changes for field in change["fields"]):
        if field["path"][-1] == "contents":
            field["old"] = field["new"] = None
    return changes


def hits(result):
    return {(each["effect"], each["pool"], each["count"], each["certain"]) for each in result.json["impact"]}


def test_it_holds_no_secret_file_or_copy_of_one(cluster, project, tmp_path):
    theirs = machine_config("theirs", files={"/etc/theirs": "planted-file"})
    theirs["spec"]["config"] |= {
        "systemd": {
            "units": [
                {
                    "name": "a.service",
                    "contents": "planted-unit",
                    "dropins": [{"name": "a.conf", "contents": "planted-dropin"}],
                }
            ]
        },
        "passwd": {"users": [{"name": "core", "passwordHash": "planted-hash"}]},
    }
    # As pasted from `oc get -o yaml`, with its copy of itself.
    theirs["metadata"]["annotations"] = {LAST_APPLIED: json.dumps(theirs)}
    carrier = config_map("carrier", theirs, key="config")
    carrier["data"]["other"] = "planted-key"
    carrier["binaryData"] = {"blob": base64.b64encode(b"planted-binary").decode()}
    secret = manifest("v1", "Secret", "pull", "clusters", stringData={"config": "planted-secret"})
    unrelated = manifest("v1", "ConfigMap", "unrelated", "clusters", data={"a": "planted-unrelated"})
    for obj in (theirs, carrier, secret, unrelated):
        obj["metadata"]["annotations"] = {LAST_APPLIED: json.dumps(obj)}
        cluster.admin.create(obj)

    text = save(project, tmp_path).read_text()

    saved = {
        (obj["kind"], obj["metadata"]["name"]) for obj in json.loads(text)["clusters"]["default"]["objects"]
    }
    assert {("MachineConfig", "theirs"), ("ConfigMap", "carrier"), ("CoreNode", "rt-0")} <= saved
    assert not {("Secret", "pull"), ("ConfigMap", "unrelated")} & saved
    assert [
        word
        for word in ("planted", base64.b64encode(b"planted-b").decode(), f'"{LAST_APPLIED}":')
        if word in text
    ] == []


def test_a_diff_against_it_is_the_live_one(project, tmp_path):
    project.write("all.yaml", repository(1))
    synced(project.sync())
    file = save(project, tmp_path)
    project.write("all.yaml", repository(2))
    live = [project.diff(), project.diff("--base", "HEAD", "--live")]
    del project.env["GITSYNC_KUBECONFIG"]

    alone, with_base = (project.diff("--snapshot", file, *more) for more in ((), ("--base", "HEAD")))

    assert hits(alone) == {
        ("retune", "clusters/web", 12, True),
        ("reboot", "clusters/db", 3, True),
        ("reboot", "master", 3, True),
        ("reboot", "worker-rt", 2, True),
        ("reboot", "kata-oc", 3, True),
    }
    for result, expected in zip((alone, with_base), live, strict=True):
        assert result.code == expected.code == 1
        assert all(
            result.json[key] == expected.json[key] for key in ("impact", "summary", "findings", "digest")
        )
    assert without_file_text(alone.json["changes"]) == without_file_text(live[0].json["changes"])
    assert with_base.json["changes"] == live[1].json["changes"]
    project.write("all.yaml", repository(1))
    assert project.diff("--snapshot", file).code == 0


def test_it_holds_the_release_and_the_hardware(cluster, project, tmp_path):
    node, version = (
        cluster.admin.find("CoreNode", "", "rt-0"),
        cluster.admin.find("ClusterVersion", "", "version"),
    )
    saved = snapshot.loads(save(project, tmp_path).read_bytes(), "saved")["default"].objects
    status = saved[Ref("CoreNode", "", "rt-0")]["status"]
    assert status["capacity"] == {name: node["status"]["capacity"][name] for name in ("cpu", "memory")}
    assert status["nodeInfo"]["architecture"] == node["status"]["nodeInfo"]["architecture"]
    running = saved[Ref("ClusterVersion", "", "version")]["status"]["desired"]["version"]
    assert running == version["status"]["desired"]["version"]


def test_the_first_release_saved_no_version_so_any_may_run(offline):
    offline.write("pool.yaml", pool("web", ["web"]))
    offline.commit()
    offline.write("all.yaml", machine_config("net", files={"/etc/nmstate/openshift/a.yml": "a"}))
    result = offline.diff("--snapshot", FROZEN, "--base", "HEAD")
    assert ("reboot", "worker", 1, False) in hits(result)
    assert offline.run("explain", "worker-0", "--snapshot", FROZEN).code == 0


def test_the_first_format_still_opens_whole():
    data = FROZEN.read_bytes()
    assert (
        json.loads(snapshot.dumps(snapshot.loads(data, FROZEN.name)))["clusters"]
        == json.loads(data)["clusters"]
    )


def test_the_first_format_gives_a_known_plan(offline):
    app = machine_config("app", files={"/etc/app": "1"})
    offline.write(
        "all.yaml", [app, config_map("web", tuned("web", profile(cmdline="nosmt"))), pool("web", ["web"])]
    )
    result = offline.diff("--snapshot", FROZEN)
    assert actions(result) == {("modified", "ConfigMap", "web"), ("removed", "Tuned", "old")}
    assert hits(result) == {("replace", "clusters/web", 12, True), ("retune", "worker", 1, True)}
    assert (result.code, rules(result)) == (1, [])


def test_a_diff_says_how_old_it_is(offline, tmp_path):
    saved = json.loads(FROZEN.read_text())
    saved["clusters"]["default"]["time"] = (datetime.now(UTC) - timedelta(hours=5)).isoformat()
    (tmp_path / "old.json").write_text(json.dumps(saved))
    offline.write("all.yaml", pool("web", ["web"]))
    for form in ("text", "markdown", "json"):
        out = offline.run("diff", "--snapshot", tmp_path / "old.json", "-o", form).out
        assert re.search(r"the snapshot of cluster default is 5h\w* old", out), out


def test_a_diff_says_once_how_old_the_oldest_of_many_is(offline, tmp_path):
    saved = json.loads(FROZEN.read_text())
    times = {f"site-{hours}": datetime.now(UTC) - timedelta(hours=hours) for hours in (2, 5, 3)}
    saved["clusters"] = {n: saved["clusters"]["default"] | {"time": t.isoformat()} for n, t in times.items()}
    (tmp_path / "old.json").write_text(json.dumps(saved))
    offline.write("gitsync.yaml", {"version": 1, "clusters": [{"name": n, "context": n} for n in times]})
    offline.write("all.yaml", pool("web", ["web"]))
    out = offline.run("diff", "--snapshot", tmp_path / "old.json").out
    assert re.search(r"the snapshots of clusters site-2, site-5, site-3 are up to 5h\w* old", out), out
    assert out.count("the snapshot") == 1


def _with(**parts):
    return lambda text: json.dumps(json.loads(text) | parts)


DAMAGED = "this is not a snapshot, or a damaged one"
REFUSED = {
    "newer": (_with(version=snapshot.VERSION + 1), "from a newer gitsync"),
    "cut short": (lambda text: text[: len(text) // 2], DAMAGED),
    "empty": (lambda _: "", DAMAGED),
    "another kind": (_with(kind="List"), DAMAGED),
    "no objects": (lambda text: text.replace('"objects"', '"things"'), DAMAGED),
    "a bad time": (lambda text: text.replace('"time": "', '"time": "x'), DAMAGED),
    "a time without a zone": (lambda text: text.replace("+00:00", ""), DAMAGED),
    "a name that is no text": (lambda text: text.replace('"name": "worker-0"', '"name": 0'), DAMAGED),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_damaged_or_newer_one_is_refused(name, offline, tmp_path):
    damage, cause = REFUSED[name]
    (tmp_path / "bad.json").write_text(damage(FROZEN.read_text()))
    offline.write("all.yaml", tuned("web"))
    result = offline.diff("--snapshot", tmp_path / "bad.json")
    assert (result.code, rules(result)) == (2, ["bad-snapshot"])
    assert cause in result.json["findings"][0]["message"]
