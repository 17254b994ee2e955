"""What other tools apply, against a real API server: it is reviewed, and never written."""

from tests.support.results import actions, managed_writes, rules, synced
from tests.support.reviewing import MORE_PAGES, PROFILE, policy
from tests.support.trees import TUNED


def test_a_sync_neither_writes_nor_prunes_what_a_policy_holds(project, cluster):
    project.write("web.yaml", TUNED)
    project.write("db.yaml", TUNED.replace("web", "db"))
    synced(project.sync())
    before = managed_writes(cluster)
    project.write("web.yaml", policy(TUNED.replace("55", "60"), "first"))
    project.write("du.yaml", policy(name="second"))
    synced(project.sync())
    assert managed_writes(cluster) == before


def test_rendered_trees_get_their_nodes_from_the_cluster_or_a_snapshot(project):
    project.write("du.yaml", PROFILE)
    synced(project.sync("--name", "another"))
    project.write(".out/snapshot.json", project.run("snapshot").out)
    project.write(".out/before.yaml", PROFILE)
    project.write(".out/after.yaml", MORE_PAGES)
    project.write(".out/none.yaml", "")
    for flags in (["--live"], ["--snapshot", ".out/snapshot.json", "--cluster", "prod"]):
        for before in (".out/before.yaml", ".out/none.yaml"):
            result = project.diff("--before", before, "--after", ".out/after.yaml", *flags)
            assert (rules(result, "error"), actions(result)) == (
                [],
                {("modified", "PerformanceProfile", "du")},
            )
            [impact] = result.json["impact"]
            assert (impact["effect"], impact["pool"], bool(impact["nodes"])) == ("reboot", "worker-rt", True)
