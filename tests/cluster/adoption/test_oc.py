"""What the real `oc` writes and prints, as input for `import`, `validate` and `sync`."""

import json
import subprocess

import pytest

from tests.cluster.adoption.test_import import CUSTOM_POOL, files, first_sync, imported
from tests.support import manifests as m
from tests.support.programs import program
from tests.support.results import actions

MCO = "machineconfiguration.openshift.io/v1"
RT = {"machineConfigPoolSelector": {"matchLabels": {m.ROLE: "worker-rt"}}}
# oc prints the first as a block. For the space at the end of a line, it quotes and folds the second.
PLAIN = m.profile({"vm.dirty_ratio": 10})
FOLDED = f"# Größe der Warteschlange: {'sehr ' * 20}groß \n{m.profile({'net.core.somaxconn': 4096})}"
OBJECTS = [
    m.config_map("web", m.tuned("web", FOLDED)),
    m.tuned("plain", PLAIN, priority=25, labels={"audited": "yes", "release": "4.20"}),
    m.tuned("folded", FOLDED, priority=19, match=[{"label": "node-role.kubernetes.io/master"}]),
    m.machine_config("60-motd", files={"/etc/motd": "hello"}, kernelArguments=["quiet"]),
    m.manifest(MCO, "KubeletConfig", "pods", spec={"kubeletConfig": {"maxPods": 99}, **RT}),
    m.manifest(
        MCO, "ContainerRuntimeConfig", "pids", spec={"containerRuntimeConfig": {"pidsLimit": 99}, **RT}
    ),
    m.manifest(
        "performance.openshift.io/v2",
        "PerformanceProfile",
        "rt",
        spec={
            "cpu": {"isolated": "2-7", "reserved": "0-1"},
            "nodeSelector": {"node-role.kubernetes.io/worker-rt": ""},
        },
    ),
    m.kata(kataConfigPoolSelector=m.zone("b")),
]
WEB = m.pool("web", ["web"])
EVERYTHING = {("modified", obj["kind"], obj["metadata"]["name"]) for obj in (*OBJECTS, WEB)}


@pytest.fixture
def oc(project, cluster):
    """Runs oc. It has already tuned the cluster, as someone without gitsync would."""

    def oc(*arguments, objects=()):
        access = ["--kubeconfig", cluster.kubeconfig, "--cache-dir", project.cache_dir / "oc"]
        given = json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}).encode()
        return subprocess.check_output([program("oc"), *access, *arguments], input=given)

    oc("apply", "-f", "-", objects=OBJECTS)
    oc("patch", "nodepool/web", "-n", "clusters", "--type=merge", "-p", json.dumps({"spec": WEB["spec"]}))
    return oc


def test_import_takes_what_oc_applied(project, cluster, oc):
    assert "Imported 10 objects" in imported(project)
    assert "last-applied-configuration" not in "".join(files(project.root).values())
    assert project.run("validate").code == 0
    assert actions(first_sync(project, cluster, [*OBJECTS, WEB])) == EVERYTHING | {CUSTOM_POOL}


@pytest.mark.parametrize("form", ["yaml", "json"])
def test_what_oc_prints_is_valid_and_syncs_without_a_change(project, cluster, oc, form):
    listed = oc("get", "-f", "-", "-o", form, "--show-managed-fields", objects=OBJECTS)
    single = oc("get", "nodepool/web", "-n", "clusters", "-o", form)
    assert all(word in listed for word in (b"List", b"managedFields", b"last-applied-configuration"))
    assert b"status" in single
    piped = project.run("validate", "-", "-o", "json", stdin=listed)
    assert piped.code == 0, piped

    project.write(f"tuning.{form}", listed)
    project.write(f"pool.{form}", single)
    checked = project.run("validate", "-o", "json")
    assert checked.code == 0, checked
    assert actions(first_sync(project, cluster, [*OBJECTS, WEB])) == EVERYTHING


@pytest.mark.parametrize("form", ["yaml", "json"])
def test_a_mistake_in_what_oc_prints_is_found_at_its_line(project, oc, form):
    wrong = m.tuned("wrong", priority=18)
    wrong["spec"]["recommend"][0]["profile"] = "mistyped"
    oc("create", "-f", "-", objects=[wrong])
    printed = oc("get", "-f", "-", "-o", form, objects=[*OBJECTS, wrong])
    project.write(f"tuning.{form}", printed)
    findings = project.run("validate", "-o", "json").json["findings"]
    (found,) = (finding for finding in findings if finding["rule"] == "unknown-profile")
    assert found["file"] == f"tuning.{form}"
    assert b"mistyped" in printed.splitlines()[found["line"] - 1]
