"""What was promised against what was observed, surprises, and the events that people hear of."""

from dataclasses import replace
from datetime import timedelta

import pytest

from gitsync.cluster import codec
from gitsync.model.objects import Ref
from gitsync.model.plan import Effect, Phase, Result
from gitsync.model.record import Instance
from gitsync.model.tracking import Outcome
from gitsync.rollout.progress import Judged
from gitsync.rollout.receipts import with_receipts
from gitsync.sandbox.simulator import statuses
from gitsync.sandbox.simulator.simulator import FAILURE
from gitsync.sync import control
from tests.support import manifests as m
from tests.unit.rollout.single import WAVES, library, started
from tests.unit.rollout.sites import RT_FIRST, events, ratio, run_into_timeout, told

HASH = "hypershift.openshift.io/nodePoolCurrentConfig"


def receipts(single, revision):
    return {each.pool.name: each for each in single.status().receipts if each.revision == revision}


def rt_config(**spec):
    return {"rt.yaml": m.machine_config("60-rt", "worker-rt", **spec)}


def test_a_receipt_has_the_nodes_that_rebooted_and_who_approved():
    single = started(approvalAbove=1)
    revision = single.commit(rt_config(kernelArguments=["a=1"]))
    assert single.sync() is Result.HELD
    single.approve()
    single.finish()
    [receipt] = receipts(single, revision).values()
    rebooted = tuple(node for node, times in single.simulator.reboots()["worker-rt"].items() if times)
    assert receipt.promised == Outcome(Effect.REBOOT, 2)
    assert receipt.observed == Outcome(Effect.REBOOT, 2, rebooted, "boot IDs")
    assert (receipt.approval.by, receipt.surprise) == ("oncall", "")
    assert receipt.started < receipt.finished <= single.now
    assert [each.approval.by for each in single.site.record.history if each.approval] == ["oncall"]
    # A later reboot is not laid at its door, and the receipt outlives the rollout.
    single.now += timedelta(days=3)
    single.commit(rt_config(kernelArguments=["a=2"]))
    single.finish()
    assert receipts(single, revision) == {"worker-rt": receipt}


@pytest.mark.parametrize(
    ("cmdline", "observed"), [(None, Outcome()), ("a=1", Outcome(Effect.REPLACE, 12, (), "config hash"))]
)
def test_a_hosted_pool_without_access_is_observed_only_by_its_hash(cmdline, observed):
    single = started()
    revision = single.commit(library(cmdline, 20))
    single.finish()
    assert receipts(single, revision)["web"].observed == observed


def test_a_reverted_rollout_keeps_its_failed_receipt():
    single = started(delay=0, waves=WAVES, onFailure="revert")
    revision = single.commit(library(FAILURE))
    run_into_timeout(single)
    single.finish()
    assert {name: each.phase for name, each in receipts(single, revision).items()} == {
        "canary": Phase.TIMED_OUT
    }


def retuned():
    """The canary has been promised a re-tune, and web waits for its soak."""
    single = started(delay=0, waves=[WAVES[0] | {"soak": "10m"}, WAVES[1]])
    told(single.site)
    single.revision = single.commit(library(ratio=20))
    single.sync()
    return single


def roll_canary(single):
    single.store.patch("NodePool", "clusters", "canary", {"metadata": {"annotations": {HASH: "another"}}})


def test_a_surprise_is_told_once_and_holds_later_waves_until_it_is_dismissed():
    single = retuned()
    roll_canary(single)
    assert single.sync() is Result.HELD
    for _ in range(2):
        single.now += timedelta(days=1)
        assert (single.sync(), ratio(single.site, "web")) == (Result.HELD, 10)
    [surprise] = told(single.site)
    assert (surprise.event, surprise.commands) == ("surprise", (f"gitsync report {single.revision[:12]}",))
    assert "gitsync dismiss clusters/canary" in single.plan.message
    [receipt] = (each for each in single.status().receipts if each.surprise)
    assert (receipt.promised.effect, receipt.observed.effect) == (None, Effect.REPLACE)
    assert receipt.objects == (Ref("ConfigMap", "clusters", "base-canary"),)
    single.order(control.dismiss("canary"))
    assert (single.finish(), ratio(single.site, "web")) == (Result.SYNCED, 20)


def test_a_surprise_knows_the_commit_to_roll_back_to():
    single = retuned()
    roll_canary(single)
    single.sync()
    assert len({each.previous for each in single.site.record.watches if each.pool.name == "canary"}) == 1


def upgrade(single):
    single.store.patch("NodePool", "clusters", "canary", {"spec": {"release": {"image": "release:next"}}})
    roll_canary(single)


def larger_machines(single):
    single.store.patch("NodePool", "clusters", "canary", {"spec": {"platform": {"agent": {"size": "large"}}}})
    roll_canary(single)


def edit_by_hand(single):
    edited = m.config_map("base-canary", m.tuned("base", m.profile(cmdline="a=1")))
    single.store.patch("ConfigMap", "clusters", "base-canary", {"data": edited["data"]})
    single.step()


def foreign_config(single):
    config = m.machine_config("60-other", kernelArguments=["a=1"])
    single.store.apply(m.config_map("other", config, key="config"))
    single.store.patch("NodePool", "clusters", "canary", {"spec": {"config": [{"name": "other"}]}})
    single.step()


@pytest.mark.parametrize("cause", [upgrade, larger_machines, edit_by_hand, foreign_config])
def test_a_roll_that_something_else_explains_is_no_surprise(cause):
    single = retuned()
    cause(single)
    single.finish()
    assert [each.lines for each in told(single.site) if each.event == "surprise"] == []


def test_an_edit_by_hand_that_a_pass_puts_back_at_once_is_no_surprise():
    single = retuned()
    edit_by_hand(single)
    single.settle()
    single.finish()
    assert [each.lines for each in told(single.site) if each.event == "surprise"] == []


def reboot(single, node):
    single.store.patch_status("CoreNode", "", node, statuses.node(statuses.boot_id(f"{node} again")))


def new_ssh_key():
    config = {
        "ignition": {"version": "3.2.0"},
        "passwd": {"users": [{"name": "core", "sshAuthorizedKeys": ["ssh-ed25519 AAAA"]}]},
    }
    single = started(delay=0, waves=RT_FIRST)
    single.commit(rt_config(config=config))
    single.sync()
    assert not any(row.effect.disruptive for row in single.plan.impact)
    return single


def test_a_new_config_without_a_reboot_is_no_surprise():
    single = new_ssh_key()
    while single.step():
        single.sync()
    assert (single.sync(), "surprise" in events(single.site)) == (Result.SYNCED, False)


def test_a_reboot_for_such_a_config_is_one():
    single = new_ssh_key()
    single.settle()
    reboot(single, "rt-0")
    assert single.sync() is Result.HELD
    assert "rt-0 rebooted" in single.plan.message


def test_a_node_that_reboots_on_its_own_is_no_surprise():
    single = started(delay=0)
    single.commit({"sysctl.yaml": m.tuned("sysctl")})
    single.sync()
    reboot(single, "rt-0")
    assert (single.finish(), "surprise" in events(single.site)) == (Result.SYNCED, False)


def test_each_event_is_told_once():
    single = started(delay=0, waves=WAVES, approvalAbove=1)

    def heard():
        for _ in range(4):
            single.sync()
            single.settle()
        return events(single.site)

    assert events(single.site) == ["finished"]
    single.commit({"broken.yaml": m.pool("db", ["missing"])})
    assert heard() == ["failed"]
    single.commit({"broken.yaml": None} | library(FAILURE))
    assert heard() == ["needs-approval"]
    single.approve()
    run_into_timeout(single)
    assert heard() == ["degraded"]
    single.configure(waves=WAVES, approvalAbove=1, onFailure="revert")
    assert heard() == ["reverted"]
    single.commit(library(ratio=20))
    assert heard() == ["finished"]


def test_a_commit_that_ends_a_rollback_is_told_as_finished():
    single = started(delay=0, waves=WAVES, onFailure="revert")
    single.commit(library(FAILURE))
    run_into_timeout(single)
    single.finish()
    told(single.site)
    single.commit(library())
    single.finish()
    assert events(single.site) == ["finished"]


def test_the_record_of_1000_pools_of_100_nodes_stays_within_its_limits():
    single = started()
    single.commit(rt_config(kernelArguments=["a=1"]))
    single.sync()
    record = single.site.record
    [model] = (each for each in record.watches if each.pool.name == "worker-rt")
    rollouts = [
        replace(
            model,
            pool=Ref("NodePool", "clusters", f"pool-{n}"),
            effect=Effect.RETUNE,
            verified=True,
            nodes=tuple(
                f"ip-{statuses.boot_id(f'{n} {k}')[:13]}.eu-west-1.compute.internal" for k in range(100)
            ),
            boots=",".join(statuses.boot_id(f"{k} {n}")[:4] for k in range(100)),
        )
        for n in range(1000)
    ]
    kept = ()
    for commit in range(4):
        written = single.now + timedelta(hours=commit)
        judged = (Judged(replace(r, revision=str(commit), written=written), Phase.DONE, "") for r in rollouts)
        kept = with_receipts(kept, judged, None)
    assert [each.observed.count for each in kept if each.revision == "3"] == [100] * 1000
    assert (len(kept), sum(len(each.observed.nodes) for each in kept)) == (2000, 20_000)
    record = replace(record, watches=tuple(rollouts), receipts=kept)
    *parts, head = codec.record_maps(Instance(), record)
    # A ConfigMap takes 1 MiB, which base64 makes a third longer.
    assert len(parts) <= 3
    assert all(len(part["binaryData"]["part"]) <= (1 << 20) * 4 / 3 for part in parts)
    assert codec.read_record(head, {part["metadata"]["name"]: part for part in parts}) == record
