"""`--path` does not get around the gitsync.yaml above it."""

from tests.support.results import managed_writes, synced
from tests.support.trees import TUNED


def test_prune_false_holds_for_a_folder_below(project, cluster):
    project.write("gitsync.yaml", "version: 1\nprune: false\n")
    project.write("b/web.yaml", TUNED)
    project.write("b/db.yaml", TUNED.replace("web", "db"))
    synced(project.sync("--path", "b"))
    project.remove("b/db.yaml")
    synced(project.sync("--path", "b"))
    written = managed_writes(cluster)
    assert {name for _, _, name in written} == {"web", "db"}
    assert "delete" not in {verb for verb, _, _ in written}
