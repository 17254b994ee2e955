"""Large fleets and old clusters, in little memory."""

import json
import resource

from gitsync.cluster import connection
from tests.support import manifests as m
from tests.support.results import actions

CLUSTERS = [f"site-{number}" for number in range(45)]


def test_45_clusters_within_an_address_limit_of_1_gib(project, cluster, tmp_path):
    """One server stands in for all. Its Lease is shared, so this is a dry run."""
    config = json.loads(cluster.kubeconfig.read_text())
    config["contexts"] = [config["contexts"][0] | {"name": name} for name in CLUSTERS]
    (kubeconfig := tmp_path / "kubeconfig").write_text(json.dumps(config))
    clusters = [{"name": name, "context": name, "paths": ["tuning"]} for name in CLUSTERS]
    project.write("gitsync.yaml", {"version": 1, "clusters": clusters})
    project.write("tuning/a.yaml", m.tuned("a"))
    project.commit()
    child = project.spawn(
        "sync", "--dry-run", "--repo", project.root, "--kubeconfig", kubeconfig, "-o", "json"
    )
    resource.prlimit(child.pid, resource.RLIMIT_AS, (1 << 30, 1 << 30))
    out, err = child.communicate()
    assert (child.returncode, len(json.loads(out)["changes"])) == (0, 45), err


def test_rendered_configs_are_not_downloaded_and_all_others_are(project, cluster, monkeypatch):
    for number in range(5):
        rendered = m.machine_config(f"rendered-worker-{number}", files={"/a": "x" * 300_000})
        del rendered["metadata"]["labels"]
        cluster.admin.create(rendered)
    ours = [m.machine_config(name, kernelArguments=["nosmt"]) for name in ("with-role", "without")]
    ours[1]["metadata"]["labels"] = {"team": "a"}
    for config in ours:
        cluster.admin.create(config)
    project.write("a.yaml", ours)
    sizes, decode = [], connection._decoded
    monkeypatch.setattr(
        connection, "_decoded", lambda reply, what: sizes.append(len(reply.data)) or decode(reply, what)
    )
    result = project.diff()
    assert actions(result) == {("modified", "MachineConfig", name) for name in ("with-role", "without")}
    assert {field["path"][0] for change in result.json["changes"] for field in change["fields"]} == {
        "metadata"
    }
    assert sum(sizes) < 300_000
