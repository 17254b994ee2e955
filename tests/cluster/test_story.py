"""From a pull request to the cluster and back, with a real Gitea and a real API server."""

from gitsync.yaml.writer import dump
from tests.support.gitea import gitea
from tests.support.manifests import config_map, pool, profile, tuned
from tests.support.results import managed_writes
from tests.support.running import SECRET, Running
from tests.support.waiting import until


def tuning(**settings):
    return {"tuning.yaml": dump(config_map("web", tuned("web", profile(**settings))))}


def states(repo, sha):
    return [(status["context"], status["status"], status["description"]) for status in repo.statuses(sha)]


def test_a_pull_request_is_reviewed_merged_and_applied(cluster, project, tmp_path):
    with gitea() as server:
        repo = server.create_repo("tuning")
        start = repo.commit({"pool.yaml": dump(pool("web", ["web"])), **tuning(sysctl={"vm.swappiness": 10})})
        project.env["GITSYNC_FORGE_TOKEN"] = server.token
        loop = Running(project, tmp_path, repo.url, "gitea")
        loop.passed(start, "synced")
        repo.add_hook(f"{loop.url}/hook", SECRET)
        snapshot = tmp_path / "snapshot.json"
        snapshot.write_text(project.run("snapshot").out)
        project.git("remote", "add", "origin", repo.url)
        cluster.clear_audit()

        def review(sha):
            """As a job does it: in a checkout, with no cluster."""
            project.git("fetch", "origin")
            project.git("checkout", "--detach", sha)
            result = project.run(
                *("review", "--base", "origin/main", "--pr", number, "--snapshot", snapshot),
                *("--forge", "gitea", "--forge-url", server.url, "--forge-repo", repo.name),
                *("--kubeconfig", tmp_path / "none"),
            )
            assert result.code == 0, result
            (comment,) = repo.comments(number)
            return comment

        first = repo.commit(tuning(sysctl={"vm.swappiness": 20}), "tune", "main")
        number = repo.open_pull("tune")
        comment = review(first)
        assert "### re-tunes 12 nodes in clusters/web\n" in comment["body"]
        assert states(repo, first) == [("gitsync/review", "success", "re-tunes 12 nodes in clusters/web")]

        second = repo.commit(tuning(sysctl={"vm.swappiness": 20}, cmdline="hugepages=8"), "tune")
        updated = review(second)
        assert updated["id"] == comment["id"]
        assert "### replaces 12 nodes in clusters/web\n" in updated["body"]
        assert states(repo, second) == [("gitsync/review", "success", "replaces 12 nodes in clusters/web")]
        assert managed_writes(cluster) == []

        until(lambda: repo.call("GET", f"/pulls/{number}")["head"]["sha"] == second, "Gitea to see the push")
        merge = repo.merge(number)
        assert loop.passed(merge, "synced")["written"] == 1
        until(lambda: loop.metric("gitsync_deliveries_total", outcome="fetch"), "the delivery to be counted")
        assert "hugepages=8" in cluster.admin.get("ConfigMap", "clusters", "web")["data"]["tuning"]
        assert states(repo, merge) == [("gitsync/default", "pending", "rolling out to NodePool clusters/web")]

        cron = ("sync", "--repo", repo.url, "--forge", "gitea", "-o", "json")
        until(lambda: project.run(*cron).json["result"] == "synced", "another pass")
        assert len(states(repo, merge)) == 1

        newer = repo.commit({"broken.yaml": "kind: ["}, "main")
        loop.passed(newer, "failed")
        assert [state for _, state, _ in states(repo, newer)] == ["failure"]
        overtaken = f"overtaken by commit {newer[:12]} before it finished"
        assert states(repo, merge)[1:] == [("gitsync/default", "warning", overtaken)]
        assert server.token not in str(loop.logs())
