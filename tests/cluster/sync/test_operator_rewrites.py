"""What the Machine Config Operator does to a new ContainerRuntimeConfig, imitated by hand."""

import json

import pytest

from tests.support import manifests as m
from tests.support.results import actions, managed_writes, rules, synced

TARGET = ("ContainerRuntimeConfig", "", "logs")
WORKER = {"matchLabels": {"pools.operator.machineconfiguration.openshift.io/worker": ""}}


def runtime_config(**settings):
    spec = {"machineConfigPoolSelector": WORKER, "containerRuntimeConfig": settings}
    return m.manifest("machineconfiguration.openshift.io/v1", TARGET[0], TARGET[2], spec=spec)


@pytest.fixture
def rewritten(project, cluster):
    """Its first look replaces all annotations, and writes the sizes back as its Go types print them."""
    project.write("keep.yaml", m.config_map("keep"))
    project.write("a.yaml", runtime_config(logSizeMax="1024Mi"))
    synced(project.sync())
    notes = {"gitsync/managed-by": None, "machineconfiguration.openshift.io/mc-name-suffix": ""}
    spec = {"containerRuntimeConfig": {"logSizeMax": "1Gi", "overlaySize": "0"}}
    cluster.admin.patch(
        *TARGET, {"metadata": {"annotations": notes}, "spec": spec}, "machine-config-controller"
    )
    cluster.clear_audit()


@pytest.mark.usefixtures("rewritten")
def test_it_is_no_drift_and_stays_this_instances(project, cluster):
    assert (project.diff().code, synced(project.sync()).json["changes"], managed_writes(cluster)) == (
        0,
        [],
        [],
    )
    assert set(rules(project.diff("--name", "second"), "error")) == {"managed-elsewhere"}
    assert len(rules(project.diff("--name", "second"), "error")) == 2
    project.write("a.yaml", runtime_config(logSizeMax="2Gi"))
    (change,) = project.diff().json["changes"]
    assert (change["adoptedFrom"], [(f["old"], f["new"]) for f in change["fields"]]) == (
        None,
        [("1Gi", "2Gi")],
    )


@pytest.mark.usefixtures("rewritten")
@pytest.mark.parametrize("uid_recorded", [True, False])
def test_it_is_still_pruned(project, cluster, uid_recorded):
    if not uid_recorded:
        text = cluster.admin.get("ConfigMap", "gitsync", "gitsync-record")["data"]["record"]
        text = text.replace(json.dumps(cluster.admin.get(*TARGET)["metadata"]["uid"]), '""')
        cluster.admin.patch("ConfigMap", "gitsync", "gitsync-record", {"data": {"record": text}})
    project.remove("a.yaml")
    assert actions(project.sync()) == {("removed", TARGET[0], TARGET[2])}
    assert cluster.admin.find(*TARGET) is None


@pytest.mark.parametrize(
    ("name", "old", "new", "changed"),
    [
        ("logSizeMax", "1Gi", 2**30, False),
        ("logSizeMax", "50M", "50Mi", True),
        ("overlaySize", "10G", "10000M", False),
        # storage.conf holds the text, so this is another file.
        ("overlaySize", "1Gi", 2**30, True),
    ],
)
def test_sizes_compare_as_they_reach_the_node(offline, name, old, new, changed):
    offline.write("a.yaml", runtime_config(**{name: old}))
    offline.commit()
    offline.write("a.yaml", runtime_config(**{name: new}))
    found = offline.diff("--base", "HEAD").json
    assert (bool(found["changes"]), bool(found["impact"])) == (changed, changed)
