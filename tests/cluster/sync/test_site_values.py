"""Variables, from gitsync.yaml to the API server."""

from tests.support.results import actions, managed_writes, synced
from tests.support.trees import TUNED


def test_a_variable_changes_the_cluster_only_when_its_value_does(project, cluster):
    project.write("web.yaml", TUNED)
    synced(project.sync())
    project.write("web.yaml", TUNED.replace("=55", "=${{ vars.ratio }}").replace("20", "${{ vars.rank }}"))
    for ratio, changes in ((55, set()), (60, {("modified", "Tuned", "web")})):
        site = {"name": "default", "vars": {"ratio": ratio, "rank": 20}}
        project.write("gitsync.yaml", {"version": 1, "clusters": [site]})
        assert actions(synced(project.sync())) == changes
    assert len(managed_writes(cluster)) == 2
