"""`explain --key` on a saved fleet of two clusters, of which only `east` sets vm.swappiness."""

import pytest

from gitsync.cluster import snapshot
from tests.support import manifests as m
from tests.support import planning


@pytest.fixture
def survey(offline, tmp_path):
    tuned = m.tuned("a", m.profile({"vm.swappiness": 7}, "nosmt"), role="worker-rt")
    states = {"east": planning.after_sync(planning.seeded(), [tuned]), "west": planning.seeded()}
    (tmp_path / "saved.json").write_text(snapshot.dumps(states))
    offline.write("gitsync.yaml", {"version": 1, "clusters": [{"name": n, "context": n} for n in states]})
    return lambda *words: offline.run("explain", "--snapshot", tmp_path / "saved.json", "--key", *words)


def test_pools_that_do_not_set_it_share_a_sentence_but_keep_their_rows_in_json(survey):
    out = survey("vm.swappiness").out
    assert "Cluster east\n  worker-rt  [sysctl] vm.swappiness = 7" in out
    assert "Cluster west" not in out
    # A cluster has three MachineConfigPools and four NodePools.
    assert "Not set in 13 other pools: master, worker, clusters/batch," in out
    assert len(survey("vm.swappiness", "-o", "json").json["pools"]) == 14


@pytest.mark.parametrize(
    ("key", "hint"),
    [
        ("vm.swapiness", "; did you mean 'vm.swappiness'?"),
        ("nosmtt", "; did you mean 'nosmt'?"),
        ("vm.dirty_ration", "; did you mean 'vm.dirty_ratio'?"),  # a sysctl that no pool sets
        ("vm.dirty_ratio", ""),
        ("zzzzzz", ""),
    ],
)
def test_a_key_that_no_pool_sets_gets_its_near_miss(survey, key, hint):
    result = survey(key)
    assert (result.code, f"Not set in any pool (14 searched){hint}\n" in result.out) == (0, True), result
