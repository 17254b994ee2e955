"""The fleet overlay: Kubernetes makes the shards' pods, and their arguments sync three real servers."""

import contextlib
import subprocess
from datetime import UTC, datetime, timedelta

from gitsync.cli.new_repository import layout_files
from gitsync.model.objects import dig
from tests.support import deploy
from tests.support.programs import program
from tests.support.waiting import until

INDEX = "batch.kubernetes.io/job-completion-index"
# Shard 0 has `first` and `down`, shard 1 has `last`.
CONFIG = {
    "version": 1,
    "tunings": "tunings",
    "clusters": [
        {
            "name": name,
            "context": name,
            "namespace": "clusters",
            "paths": ["pools"],
            "labels": {"stage": stage},
        }
        for name, stage in (("first", "one"), ("last", "three"), ("down", "two"))
    ],
    "rollout": {
        "waves": [
            {"name": name, "selector": {"matchLabels": {"stage": name}}} for name in ("one", "two", "three")
        ]
    },
}


@contextlib.contextmanager
def job_controllers(server):
    command = [
        program("kube-controller-manager"),
        f"--kubeconfig={server.kubeconfig}",
        "--controllers=cronjob-controller,job-controller",
        "--leader-elect=false",
        "--secure-port=0",
    ]
    with subprocess.Popen(command) as process:
        try:
            yield
        finally:
            process.kill()


def indexed_pods(hub):
    """The pods of one run of the CronJob, by index."""
    # A run is overdue, so the controller starts it now instead of at the next tick.
    overdue = (datetime.now(UTC) - timedelta(hours=1)).strftime("%Y-%m-%dT%H:%M:%SZ")
    hub.admin.patch_status("CronJob", "gitsync", "gitsync", {"lastScheduleTime": overdue})

    def by_index():
        pods = {pod["metadata"]["annotations"][INDEX]: pod for pod in hub.admin.list("Pod", "gitsync")}
        return len(pods) == 2 and pods

    with job_controllers(hub):
        return until(by_index, "a pod for each shard")


def tuned_pools(server):
    pools = server.admin.list("NodePool", "clusters")
    return {pool["metadata"]["name"] for pool in pools if dig(pool, "spec", "tuningConfig")}


def test_two_shards_sync_three_clusters_of_which_one_is_down(
    own_server, cluster, second_cluster, offline, tmp_path
):
    first, last, down = cluster, second_cluster, own_server()
    files = layout_files()
    offline.write("gitsync.yaml", CONFIG)
    offline.write("tunings/web-server.yaml", files["tunings/web-server.yaml"])
    for pool in ("canary", "web"):
        offline.write(f"pools/{pool}.yaml", files[f"clusters/management/nodepools/{pool}.yaml"])
    offline.commit()
    # One pool of the last cluster shares a wave with the cluster that goes down.
    last.admin.patch("NodePool", "clusters", "canary", {"metadata": {"labels": {"stage": "two"}}})

    # That cluster first serves as the one that runs the Job.
    deploy.install(down, "fleet")
    deploy.put_secret(down, "gitsync-kubeconfig", config=deploy.kubeconfig(first=first, last=last, down=down))
    pods = indexed_pods(down)
    job = down.admin.list("Job", "gitsync")[0]["spec"]
    assert (job["completions"], job["parallelism"], job["backoffLimitPerIndex"]) == (2, 2, 0)
    settings = {"GITSYNC_REPO": offline.root.as_uri()}
    shards = [deploy.Container(down, pods[index], tmp_path / index, settings) for index in ("0", "1")]
    assert "--shard=0/2" in shards[0].args
    assert "--shard=1/2" in shards[1].args
    down.stop()

    def run(index, code):
        done = shards[index].run()
        assert done.returncode == code, done.stdout + done.stderr
        return tuned_pools(first), tuned_pools(last)

    both = {"canary", "web"}
    assert run(1, code=0) == (set(), set()), "the first wave belongs to the other shard"
    assert run(0, code=2) == (both, set())
    assert down.url in shards[0].termination_log.read_text()
    assert run(1, code=0) == (both, {"canary"}), "only the wave after the unreachable cluster's is held"

    down.start()
    assert run(0, code=0) == (both, {"canary"})
    assert tuned_pools(down) == both
    assert run(1, code=0) == (both, both)
