"""Which edits change a generated kubelet or CRI-O file. The answers follow the operator's Go types."""

import json
from urllib.parse import quote

import pytest

from gitsync.diff.base import as_if_synced
from gitsync.yaml.writer import dump
from tests.support import checking, planning
from tests.support import manifests as m

KUBELET_CONF = "/etc/kubernetes/kubelet.conf"


def rebooted(before, after, live=None):
    rows = planning.draft(as_if_synced(live or planning.seeded(), planning.desired(before)), after)
    return {row.pool.name: row.certain for row in rows.assessment.impact if row.effect.disruptive}


@pytest.mark.parametrize(
    ("old", "new", "reboots"),
    [
        ({}, {"podPidsLimit": 0, "kubeAPIQPS": 0, "enableSystemLogQuery": False}, False),
        (
            {},
            {"logging": {"verbosity": 0}, "authorization": {"webhook": {"cacheAuthorizedTTL": "0s"}}},
            False,
        ),
        ({}, {"logging": {"verbose": 3}, "kind": "KubeletConfiguration"}, False),
        ({"syncFrequency": "1500ms"}, {"SyncFrequency": "+1.5s"}, False),
        ({"cpuCFSQuotaPeriod": "5000us"}, {"cpuCFSQuotaPeriod": "5ms"}, False),
        (
            {"authentication": {"webhook": {"cacheTTL": "60s"}}},
            {"authentication": {"webhook": {"cacheTTL": "1m"}}},
            False,
        ),
        ({}, {"registryPullQPS": 0}, True),
        ({}, {"authentication": {"webhook": {"enabled": False}}}, True),
        ({}, {"userNamespaces": {}}, True),
        ({"podPidsLimit": 8192}, {"podPidsLimit": 0}, True),
    ],
)
def test_kubelet_settings_count_as_go_holds_and_merges_them(old, new, reboots):
    before, after = ([checking.kubelet({"maxPods": 300, **each}, pool="master")] for each in (old, new))
    assert rebooted(before, after) == ({"master": True} if reboots else {})


def test_the_usual_tls_version_is_a_change_under_another_tls_profile():
    before, after = (
        [checking.kubelet(each, pool="master", tlsSecurityProfile={"type": "Old", "old": {}})]
        for each in ({"maxPods": 300}, {"maxPods": 300, "tlsMinVersion": "VersionTLS12"})
    )
    assert rebooted(before, after) == {"master": True}


@pytest.mark.parametrize(
    ("old", "new", "reboots"),
    [
        ({}, {"logSizeMax": "0", "overlaySize": "0"}, False),
        ({"logSizeMax": "1Mi"}, {"logSizeMax": 1048576}, False),
        ({"overlaySize": "1024Mi"}, {"overlaySize": "1Gi"}, False),
        ({"overlaySize": "1073741824"}, {"overlaySize": "1Gi"}, True),
        ({"logSizeMax": "1M"}, {"logSizeMax": "1Mi"}, True),
    ],
)
def test_a_size_counts_as_it_reaches_the_node(old, new, reboots):
    # The log level is respelt as well, so that the edit gets past the diff's own comparison.
    before, after = (
        [checking.runtime({"pidsLimit": 2048, **old}, pool="master")],
        [checking.runtime({"pidsLimit": 2048, "logLevel": "", **new}, pool="master")],
    )
    assert rebooted(before, after) == ({"master": True} if reboots else {})


@pytest.mark.parametrize("written", [json.dumps, dump])
@pytest.mark.parametrize(("frequency", "reboots"), [("10s", True), ("20s", False)])
def test_the_generated_file_tells_whether_a_latency_profile_has_arrived(written, frequency, reboots):
    """An edit that changes no setting rewrites the file with the profile's value, which is 20s."""
    text = quote(written({"nodeStatusUpdateFrequency": frequency}))
    generated = m.machine_config("99-worker-generated-kubelet", files={KUBELET_CONF: text})
    generated["metadata"]["ownerReferences"] = [{"kind": "KubeletConfig", "name": "k"}]
    before, after = ([checking.kubelet({"maxPods": 300, **each})] for each in ({}, {"podsPerCore": 0}))
    live = planning.seeded(
        [generated, *before, m.node_config(workerLatencyProfile="MediumUpdateAverageReaction")]
    )
    assert rebooted(before, after, live).get("worker") is (reboots or None)
    saved = planning.through_snapshot(live)
    assert rebooted(before, after, saved).get("worker") is (reboots or None)


@pytest.mark.parametrize("condition", [{"type": "Failure"}, {"type": "Accepted", "status": "False"}])
def test_mending_a_refused_config_delivers_all_of_it(condition):
    mended = checking.kubelet({"systemReserved": {"memory": "2Gi"}}, pool="master")
    broken = planning.patched(mended, {"spec": {"autoSizingReserved": True}})
    refused = broken | {"status": {"conditions": [{"type": "Success", "status": "True"}, condition]}}
    generated = m.machine_config("99-master-generated-kubelet", "master", files={KUBELET_CONF: "earlier"})
    generated["metadata"]["ownerReferences"] = [{"kind": "KubeletConfig", "name": "k"}]
    for live in (planning.seeded([refused]), planning.seeded([refused, generated])):
        assert list(rebooted([broken], [mended], live)) == ["master"]
        assert rebooted([broken], [broken, m.tuned("other")], live) == {}
