"""A path below the folder of gitsync.yaml keeps that file's guards, or is refused."""

import pytest

from tests.support.results import rules
from tests.support.trees import TUNED, loaded, manifests, pool, remarks

GUARDED = """\
version: 1
prune: false
rollout:
  windows: [{from: "22:00", to: "04:00"}]
"""
FLEET = """\
version: 1
prune: false
clusters:
  - {name: one, context: first, paths: [a], labels: {tier: canary}}
  - {name: two, context: second, paths: [b]}
"""
FILES = {"a/t.yaml": TUNED.replace("web", "db"), "b/c/t.yaml": TUNED}
WEB = ["Tuned openshift-cluster-node-tuning-operator/web"]


@pytest.mark.parametrize("path", ["b", "b/c", "b/c/t.yaml"])
@pytest.mark.parametrize("more", ["", "ignore: [b]", "ignore: [b/**]", "tunings: b"])
def test_the_guards_stay_and_only_the_path_is_loaded(tmp_path, path, more):
    repository = loaded(tmp_path, {"gitsync.yaml": GUARDED + more, **FILES}, path)
    assert (repository.config.prune, len(repository.config.rollout.windows)) == (False, 1)
    assert (remarks(repository), list(manifests(repository))) == ([], WEB)


def test_the_library_above_serves_the_path(tmp_path):
    files = {"b/pool.yaml": pool("p", "web"), "lib/web.yaml": TUNED, "lib/other.yaml": TUNED}
    repository = loaded(tmp_path, {"gitsync.yaml": GUARDED + "tunings: lib", **files}, "b")
    assert (remarks(repository), sorted(manifests(repository))) == (
        [],
        ["ConfigMap clusters/web-p", "NodePool clusters/p"],
    )


def test_a_broken_file_above_refuses_the_path(tmp_path):
    repository = loaded(tmp_path, {"gitsync.yaml": GUARDED.replace("prune", "prun"), **FILES}, "b")
    assert (remarks(repository), repository.clusters) == (["error config-unknown-key gitsync.yaml:2"], {})


def test_a_clusters_folder_keeps_its_labels_and_goes_to_no_other_server(tmp_path):
    [cluster] = loaded(tmp_path, {"gitsync.yaml": FLEET, **FILES}, "a").config.clusters
    assert (cluster.name, cluster.labels, cluster.context) == ("one", {"tier": "canary"}, None)


def test_one_part_of_a_fleet_with_waves_can_be_checked_but_not_planned(offline):
    for name, content in {"gitsync.yaml": FLEET + "rollout: {waves: [{name: all}]}", **FILES}.items():
        offline.write(name, content)
    offline.commit()
    assert offline.run("validate", "b").code == 0
    for result in (offline.diff("b", "--base", "main"), offline.sync("--path", "b")):
        assert (result.code, rules(result)) == (2, ["part-of-fleet"])
