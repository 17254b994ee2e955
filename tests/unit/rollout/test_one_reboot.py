"""`rollout.oneReboot`, with simulated operators that count each node's reboots."""

import contextlib
import itertools
from collections import Counter
from datetime import timedelta

import pytest

from gitsync.model.desired import PAUSED
from gitsync.model.objects import annotations
from gitsync.model.plan import Result, Verb
from gitsync.sandbox import fleet
from gitsync.sandbox.admin import identify
from gitsync.sandbox.simulator import pools as machine_pools
from gitsync.sync import control
from tests.support import manifests as m
from tests.support.memory_fleet import Killed
from tests.support.telco import IN_PLACE, REPLACED, STANDALONE
from tests.unit.rollout.single import Single

UNTIL_FIVE_PAST = [{"from": "10:00", "to": "12:05"}]
each_pool = pytest.mark.parametrize(
    ("telco", "delay"),
    [(STANDALONE, 1), (REPLACED, 3), (IN_PLACE, 0)],
    ids=["standalone", "replaced", "in-place"],
)
each_kind = pytest.mark.parametrize("telco", [STANDALONE, REPLACED], ids=["standalone", "hosted"])


def only(telco):
    """The part of the seeded fleet that matters to this pool, as the rest only takes time."""
    if telco.hosted:
        pools = [fleet.node_pool("web")] if telco is REPLACED else []
        own = ("Namespace", "HostedCluster")
        return pools + [o for o in fleet.objects() if o["kind"] in own or identify(o) == telco.pool]
    idle = ("master-1", "master-2", *(f"worker-{n}" for n in range(1, 6)))
    return [o for o in fleet.objects() if o["kind"] != "NodePool" and identify(o)[2] not in idle]


class Site(Single):
    """A cluster in which `before` has finished."""

    def __init__(self, telco, before=None, delay=1, **rollout):
        super().__init__(delay, objects=lambda: only(telco))
        self.telco = telco
        self.configure(oneReboot=True)
        self.commit(before or telco.files())
        assert self.finish() is Result.SYNCED, self.report
        self.simulator.forget_reboots()
        self.now = self.now.replace(hour=12, minute=0, second=0) + timedelta(days=2)
        self.configure(**{"oneReboot": True, **rollout})

    def configure(self, **rollout):
        self.commit({"gitsync.yaml": {"version": 1, "rollout": rollout}})

    def run(self):
        """A pass after each step of the operators, so that gitsync sees every state in between."""
        for _ in range(100):
            result = self.sync()
            if not (self.step() or self.done):
                return result
        raise AssertionError("it never comes to rest")

    def later(self, **span):
        self.now += timedelta(**span)
        return self.sync()

    @property
    def done(self):
        return [each.verb for each in self.plan.operations if each.done]

    @property
    def paused(self):
        return self.telco.is_paused(self.store)

    @property
    def reboots(self):
        return self.telco.reboots(self.simulator)

    @property
    def rounds(self):
        return max(row.rounds for row in self.plan.impact if row.effect.disruptive)

    def ends_with(self, reboots):
        assert (self.run(), self.plan.message) == (Result.SYNCED, "")
        assert (self.paused, self.reboots) == (False, {reboots})
        assert PAUSED not in annotations(self.store.get(*self.telco.pool))

    def ends_unrebooted(self):
        """One start timeout for the operators to come to rest, and one in which no rollout begins."""
        self.run()
        self.later(hours=1)
        assert not self.paused
        self.later(hours=1)
        self.ends_with(0)

    def dismiss(self):
        assert self.order(control.dismiss(self.telco.pool.short))

    def set_pause(self, paused):
        """As a person would."""
        spec = {"pausedUntil": "true" if paused else None} if self.telco.hosted else {"paused": paused}
        owner = {"manager": "kubectl-patch", "fieldsV1": {"f:spec": {f"f:{key}": {} for key in spec}}}
        self.store.patch(*self.telco.pool, {"metadata": {"managedFields": [owner]}, "spec": spec})


def paused_for_five(telco, delay=1, **rollout):
    site = Site(telco, delay=delay, **rollout)
    site.commit(telco.five())
    assert (site.sync(), site.paused, site.done[0]) == (Result.WAITING, True, Verb.PAUSE)
    return site


@each_pool
def test_five_objects_take_one_reboot_when_added_edited_and_removed(telco, delay):
    site = Site(telco, delay=delay)
    edited = telco.five(reserved=4, cmdline="nosmt audit=0", text="off")
    for count, files in enumerate((telco.five(), edited, telco.files()), 1):
        site.commit(files)
        site.sync()
        assert site.rounds == 1
        site.ends_with(count)


@pytest.fixture
def slow_reboots(monkeypatch):
    """As on a real cluster, a node's update outlasts the operators' work on the whole change."""
    finish, steps = machine_pools.Pools._finish, Counter()

    def slowly(self, view, node, *rest):
        if machine_pools.progress(node)[2] == "Working":
            steps[identify(node)] += 1
            view.active = True
        if steps[identify(node)] % 8 == 0:
            finish(self, view, node, *rest)

    monkeypatch.setattr(machine_pools.Pools, "_finish", slowly)


@each_pool
def test_without_it_the_plan_counts_the_rounds(telco, delay, slow_reboots):
    site = Site(telco, delay=delay, oneReboot=False)
    edited = telco.five(reserved=4, cmdline="nosmt audit=0", text="off")
    for files in (telco.five(), edited, telco.files()):
        site.simulator.forget_reboots()
        site.commit(files)
        site.sync()
        rounds = site.rounds
        assert Verb.PAUSE not in site.done
        assert any(row.pausing_helps and row.rounds_reason for row in site.plan.impact)
        assert site.run() is Result.SYNCED
        assert 1 <= min(site.reboots) <= max(site.reboots) <= rounds
        assert telco.hosted or max(site.reboots) == rounds == 2


@each_kind
def test_a_kill_after_each_write_in_turn(telco):
    for writes in itertools.count():
        site = Site(telco, delay=0)
        site.commit(telco.five())
        with contextlib.suppress(Killed):
            site.sync(writes)
            break
        site.settle()
        site.finish()
        site.ends_with(1)
    assert writes > 6


@each_kind
def test_a_kill_around_the_unpause(telco):
    for writes in itertools.count():
        site = paused_for_five(telco)
        site.settle()
        with contextlib.suppress(Killed):
            site.sync(writes)
            break
        site.ends_with(1)
    assert writes > 1


@each_kind
@pytest.mark.parametrize("how", ["the next window", "approve --open-window"])
def test_the_unpause_keeps_to_windows(telco, how):
    site = paused_for_five(telco, windows=UNTIL_FIVE_PAST)
    site.settle()
    assert (site.later(minutes=10), site.paused, site.reboots) == (Result.WAITING, True, {0})
    assert "stays paused: no maintenance window is open" in site.plan.message
    assert (site.later(hours=5), site.paused) == (Result.WAITING, True)
    if how == "the next window":
        site.now += timedelta(hours=17)
    else:
        site.approve(open_window=True)
    site.ends_with(1)


@each_kind
def test_a_window_that_closes_between_the_writes(telco):
    site = Site(telco, windows=UNTIL_FIVE_PAST)
    site.commit(telco.five())
    seen = itertools.count()

    def close(write):
        site.now += timedelta(minutes=10 * (next(seen) == 2))

    site.site.before_write = close
    assert (site.run(), site.paused, site.reboots) == (Result.WAITING, True, {0})
    site.now += timedelta(hours=23)
    site.ends_with(1)


@each_kind
@pytest.mark.parametrize(("delay", "steps"), [(0, 0), (3, 2), (1, 20)])
def test_a_revert_while_paused_costs_no_reboot(telco, delay, steps):
    site = Site(telco, telco.five(), delay)
    site.commit(telco.five(reserved=4, cmdline="audit=0", text="off"))
    site.sync()
    for _ in range(steps):
        site.step()
    site.commit(telco.five())
    site.ends_unrebooted()


@each_kind
def test_a_revert_of_new_objects_costs_no_reboot(telco):
    site = paused_for_five(telco)
    site.settle()
    site.commit(telco.files())
    site.ends_unrebooted()


@each_kind
def test_a_lost_record_is_held_until_it_is_dismissed(telco):
    site = paused_for_five(telco)
    site.site.lose_record()
    assert [each.paused for each in site.status().progress] == [True]
    assert (site.run(), site.paused, site.reboots) == (Result.HELD, True, {0})
    assert "stays paused" in site.plan.message
    assert f"gitsync dismiss {telco.pool.short}" in site.plan.message
    site.dismiss()
    site.run()
    assert (site.paused, site.reboots) == (False, {1})


@pytest.mark.parametrize(("telco", "one_pool"), [(STANDALONE, True), (REPLACED, False)])
def test_a_suspension_keeps_the_pause_for_days(telco, one_pool):
    site, pool = paused_for_five(telco), telco.pool.short if one_pool else None
    assert site.order(control.suspend(pool))
    for _ in range(3):
        site.later(hours=20)
        assert (site.run(), site.paused, site.reboots) == (Result.SUSPENDED, True, {0})
    assert site.order(control.resume(pool))
    site.ends_with(1)


@each_kind
@pytest.mark.parametrize("then", ["a fix", "dismiss"])
def test_rendering_that_does_not_come_is_held(telco, then):
    site = paused_for_five(telco)
    assert (site.later(hours=1), site.paused) == (Result.HELD, True)
    assert "PerformanceProfile" in site.plan.message
    assert "stays paused" in site.plan.message
    if then == "dismiss":
        site.dismiss()
        assert (site.sync(), site.paused) == (Result.SYNCED, False)
        return
    site.commit(telco.five(reserved=4))
    site.ends_with(1)


@each_kind
def test_a_tuning_that_fails_is_held_and_its_fix_costs_no_reboot(telco):
    site = Site(telco)
    broken = telco.patch("nosmt", name="fast")
    broken["spec"]["profile"][0]["data"] += "[sysctl]\nvm.simulate_failure=1\n"
    site.commit(telco.files([telco.performance(), broken], [telco.config("sctp")]))
    site.run()
    assert (site.later(hours=1), site.paused, site.reboots) == (Result.HELD, True, {0}), site.plan.message
    site.commit(telco.five())
    site.ends_with(1)


@each_kind
@pytest.mark.parametrize("taken_over", [False, True])
def test_a_pause_of_someone_else_is_never_ended(telco, taken_over):
    site = paused_for_five(telco) if taken_over else Site(telco)
    site.set_pause(True)
    site.commit(telco.five())
    site.run()
    site.later(days=3)
    assert (site.paused, site.reboots) == (True, {0})
    site.set_pause(False)
    site.ends_with(1)


@each_kind
def test_a_pause_that_someone_ends_is_not_made_again(telco):
    site = paused_for_five(telco)
    site.settle()
    site.set_pause(False)
    site.ends_with(1)


def test_later_waves_wait_for_a_paused_pool():
    waves = [{"name": "canary", "selector": {"matchLabels": {"tier": "canary"}}}, {"name": "rest"}]
    site = Site(REPLACED, waves=waves)
    site.commit(REPLACED.five() | {"web.yaml": [m.pool("web", ["own"]), m.config_map("own")]})
    assert (site.sync(), site.paused) == (Result.WAITING, True)
    while site.paused or site.reboots != {1}:
        assert site.waits["web"] == "wave"
        site.step()
        site.sync()
    site.ends_with(1)
    assert site.store.get("NodePool", "clusters", "web")["spec"]["tuningConfig"] == [{"name": "own"}]


@each_kind
def test_no_pause_where_it_saves_nothing(telco):
    site = Site(telco)
    sysctl = m.tuned("own", role=telco.pool.name)
    for reboots, files in enumerate((telco.files([sysctl]), telco.files([sysctl], [telco.config("sctp")]))):
        site.commit(files)
        site.sync()
        assert Verb.PAUSE not in site.done
        site.ends_with(reboots)


@each_pool
def test_a_performance_profile_is_renamed(telco, delay):
    site = Site(telco, telco.five(), delay)
    site.commit(telco.five(name="faster"))
    site.sync()
    assert (site.paused, site.rounds) == (True, 1)
    # Only HyperShift's hash has the name in it.
    site.ends_with(int(telco is REPLACED))


def test_a_kill_in_the_second_half_of_a_rename():
    site = Site(STANDALONE, STANDALONE.five())
    site.commit(STANDALONE.five(name="faster"))
    site.sync()
    site.settle()
    with pytest.raises(Killed):
        site.sync(2)
    site.settle()
    site.ends_unrebooted()


def kubelet_config():
    spec = {"kubeletConfig": {"maxPods": 300}}
    return m.manifest("machineconfiguration.openshift.io/v1", "KubeletConfig", "pods", spec=spec)


@pytest.mark.parametrize(("telco", "delay"), [(REPLACED, 1), (IN_PLACE, 3)], ids=["replaced", "in-place"])
def test_a_performance_profile_is_swapped_for_a_kubelet_config_and_back(telco, delay):
    with_profile = telco.files([telco.performance()])
    site = Site(telco, with_profile, delay)
    for count, files in enumerate((telco.files([], [kubelet_config()]), with_profile), 1):
        site.commit(files)
        site.ends_with(count)


def test_a_rename_and_a_swap_need_one_reboot():
    for telco, after in (
        (STANDALONE, STANDALONE.files([STANDALONE.performance("faster")])),
        (REPLACED, REPLACED.files([], [kubelet_config()])),
    ):
        site = Site(telco, telco.files([telco.performance()]), oneReboot=False)
        site.commit(after)
        assert (site.sync(), site.written) == (Result.FAILED, [])
        assert "rollout.oneReboot: true" in site.plan.message


def in_maps(key, **maps):
    """The canary with these ConfigMaps, each with its list of manifests."""
    texts = {name: "\n---\n".join(map(m.dump, documents)) for name, documents in maps.items()}
    lists = {key: list(maps), "config" if key == "tuning" else "tuning": []}
    return {
        "pool.yaml": [m.pool("canary", **lists), *(m.config_map(n, t, key=key) for n, t in texts.items())]
    }


MOVING = {
    "Tuned": ("tuning", m.tuned("huge", m.profile(cmdline="hugepages=8"), priority=10)),
    "PerformanceProfile": ("tuning", REPLACED.performance()),
    "MachineConfig": ("config", REPLACED.config("sctp")),
}


@pytest.mark.parametrize(
    ("kind", "way", "one_reboot"),
    [
        *(("Tuned", way, False) for way in ("to a new one", "forward", "back")),
        *(("PerformanceProfile", "to a new one", one_reboot) for one_reboot in (False, True)),
        *(("MachineConfig", "forward", one_reboot) for one_reboot in (False, True)),
    ],
)
def test_a_manifest_moves_between_config_maps(kind, way, one_reboot):
    """The operators finish after every write, so each state in between counts."""
    key, moved = MOVING[kind]
    if key == "tuning":
        a, b = m.tuned("a", priority=31), m.tuned("b", priority=32)
        states = [in_maps(key, a=[moved], b=[b]), in_maps(key, a=[a], b=[moved])]
    else:
        a, b = REPLACED.config("a"), REPLACED.config("b")
        states = [in_maps(key, a=[a, moved], b=[b]), in_maps(key, a=[a], b=[b, moved])]
    if way == "to a new one":
        states = [in_maps(key, a=[moved]), in_maps(key, b=[moved])]
    before, after = reversed(states) if way == "back" else states
    site = Site(REPLACED, before, oneReboot=one_reboot)
    site.commit(after)
    site.site.before_write = lambda write: site.simulator.settle()
    site.sync()
    promised = max((row.rounds for row in site.plan.impact if row.effect.disruptive), default=0)
    assert (site.run(), site.paused) == (Result.SYNCED, False), site.plan.message
    assert max(site.reboots) <= promised
    if kind == "Tuned" or one_reboot:
        assert site.reboots == {0}


def test_a_merge_of_config_maps_is_warned_of():
    a, b = REPLACED.config("a"), REPLACED.config("b")
    site = Site(REPLACED, in_maps("config", a=[a], b=[b]))
    site.commit(in_maps("config", a=[a, b]))
    site.sync()
    assert [each.rule for each in site.report.findings] == ["rolls-in-between"]
