"""Variants of the ways in which an unlucky user could get a change past a guard."""

from datetime import timedelta

import pytest

from gitsync.model.plan import Phase, Result
from gitsync.sandbox.simulator.simulator import FAILURE
from gitsync.sync import control
from tests.support import manifests as m
from tests.support.memory_fleet import Commits, Killed, MemoryFleet
from tests.unit.rollout.single import AT_NIGHT, WAVES, Single, library, started

RT_FIRST = [{"name": "canary", "selector": {"matchLabels": {"gitsync/pool": "worker-rt"}}}, {"name": "rest"}]
CANARY = ("NodePool", "clusters", "canary")


def booting(name, argument):
    return m.config_map(name, m.tuned(name, m.profile(cmdline=argument)))


def carrying(name, argument):
    return m.config_map(name, m.machine_config(f"60-{name}", kernelArguments=[argument]), key="config")


def arguments(role, argument):
    return {f"{role}.yaml": m.machine_config(f"60-{role}", role, kernelArguments=[argument])}


def fresh(files, **rollout):
    single = Single()
    single.commit({"gitsync.yaml": {"version": 1, "rollout": rollout}} | files)
    return single


def down(single, ref, name, message):
    kept = [each for each in single.store.get(*ref)["status"]["conditions"] if each["type"] != name]
    failing = {"type": name, "status": "False", "reason": "Down", "message": message}
    single.store.patch_status(*ref, {"conditions": [*kept, failing]})


@pytest.mark.parametrize(("make", "field"), [(booting, "tuning"), (carrying, "config")])
@pytest.mark.parametrize(("where", "seen"), [("in Git", True), ("by hand", False)])
def test_an_approval_lapses_with_the_text_that_a_pool_comes_to_name(make, field, where, seen):
    def put(argument):
        if where == "in Git":
            single.commit({"shared.yaml": make("shared", argument)})
        else:
            single.store.apply(make("shared", argument))

    stubs = {f"{name}.yaml": m.pool(name, **{field: ["shared"]}) for name in ("web", "db")}
    single = fresh(stubs, approvalAbove=10, windows=AT_NIGHT)
    put("a=1")
    assert single.sync() is Result.HELD
    single.approve()
    if seen:
        assert single.sync() is Result.WAITING
    put("mitigations=off")
    single.now += timedelta(hours=11)
    assert (single.sync(), single.waits) == (Result.HELD, {"web": "approval", "db": "approval"})


def test_an_approval_lapses_with_a_profile_that_the_approved_one_includes():
    def parent(argument):
        tuned = m.tuned("parent", m.profile(cmdline=argument))
        return {"parent.yaml": tuned | {"spec": {"profile": tuned["spec"]["profile"]}}}

    child = m.tuned("child", m.profile(include="parent"), role="worker-rt")
    single = fresh(parent("a=1"), approvalAbove=1)
    assert single.finish() is Result.SYNCED
    single.commit({"child.yaml": child})
    assert single.sync() is Result.HELD
    single.approve()
    single.commit(parent("mitigations=off"))
    assert (single.sync(), single.waits["child"]) == (Result.HELD, "approval")


@pytest.mark.parametrize(("flag", "writes"), [("open_window", 3), ("now", None)])
@pytest.mark.parametrize("lost", [False, True])
def test_an_approval_is_spent_by_its_write_even_if_the_pass_is_killed(flag, lost, writes):
    single = fresh(arguments("worker", "a=1"), windows=AT_NIGHT)
    single.store.apply(before := m.machine_config("60-worker", kernelArguments=["a=0"]))
    single.sync()
    single.approve(**{flag: True})
    if writes:
        with pytest.raises(Killed):
            single.sync(writes)
    else:
        single.sync()
    assert single.written == ["60-worker"]
    single.store.apply(before)
    if lost:
        single.site.lose_record()
    single.sync()
    assert (single.written, single.waits) == ([], {"60-worker": "window"})


@pytest.mark.parametrize("detour", [arguments("worker", "b=1"), {"worker.yaml": m.config_map("harmless")}])
@pytest.mark.parametrize("lost", [False, True])
def test_a_lapsed_approval_stays_lapsed(detour, lost):
    single = fresh(arguments("worker", "a=1"), approvalAbove=1)
    single.sync()
    single.approve()
    single.commit(detour)
    single.sync()
    if lost:
        single.site.lose_record()
    single.commit(arguments("worker", "a=1"))
    assert (single.sync(), single.waits["60-worker"]) == (Result.HELD, "approval")


def hosted_tuned(argument):
    return library(argument)


def hosted_config(argument):
    return {f"{n}.yaml": [carrying(n, argument), m.pool(n, ["base"], [n])] for n in ("canary", "web")}


def machine_config(argument):
    return arguments("worker-rt", argument) | arguments("master", argument)


def tuned(argument):
    own = m.tuned("rt", m.profile(cmdline=argument), role="worker-rt")
    return {"rt.yaml": own} | arguments("master", argument)


def staged(change):
    """A fleet, and the objects of its last wave."""
    if change in (hosted_tuned, hosted_config):
        return started(waves=WAVES), "base-web" if change is hosted_tuned else "web"
    return started(waves=RT_FIRST), "60-master"


@pytest.mark.parametrize("change", [hosted_tuned, hosted_config, machine_config, tuned])
def test_no_later_commit_gets_past_a_canary_that_never_rolled(change):
    single, last = staged(change)
    for argument in ("a=1", "a=2", "a=3"):
        single.commit(change(argument))
        single.sync()
        single.now += timedelta(hours=1)
        assert (single.sync(), single.waits[last]) == (Result.HELD, "wave")
    assert single.finish() is Result.SYNCED


@pytest.mark.parametrize("hosted", [False, True])
def test_the_next_wave_waits_for_the_last_reboot_of_the_canary(hosted):
    single = started(delay=4, waves=WAVES if hosted else RT_FIRST)
    single.commit(
        hosted_tuned("b=1") | hosted_config("a=1") if hosted else tuned("b=1") | machine_config("a=1")
    )
    last, pool = ("base-web", "clusters/canary") if hosted else ("60-master", "worker-rt")
    for _ in range(60):
        single.sync()
        if last in single.written:
            break
        single.step()
    assert last in single.written
    before = single.simulator.reboots()[pool]
    single.settle()
    assert single.simulator.reboots()[pool] == before and all(before.values())


@pytest.mark.parametrize("trouble", ["Ready", "AllNodesHealthy", "AllMachinesReady", "node"])
def test_a_finished_canary_that_is_not_well_holds_later_waves(trouble):
    change = machine_config if trouble == "node" else hosted_config
    single, last = staged(change)
    waves = RT_FIRST if trouble == "node" else WAVES
    single.commit(change("a=1"))
    single.sync()
    single.settle()
    single.configure(waves=waves, windows=AT_NIGHT)
    single.sync()
    assert set(single.phases.values()) == {Phase.DONE}
    single.now += timedelta(days=10)
    single.sync()
    if trouble == "node":
        down(single, ("CoreNode", "", "rt-0"), "Ready", "")
    else:
        down(single, CANARY, trouble, "a machine is down")
    single.configure(waves=waves)
    assert (single.sync(), single.waits[last]) == (Result.WAITING, "wave")
    single.now += timedelta(hours=1)
    assert (single.sync(), single.waits[last]) == (Result.HELD, "wave")
    single.now += timedelta(days=2)
    assert (single.sync(), single.waits[last]) == (Result.HELD, "wave")


def test_a_canary_cluster_still_counts_when_the_weekly_window_opens():
    fleet = MemoryFleet(("stage", "prod"))
    clusters = [
        {"name": "stage", "context": "stage", "labels": {"tier": "canary"}},
        {"name": "prod", "context": "prod"},
    ]
    waves = [WAVES[0], {"name": "rest", "windows": [{"days": ["sat"], "from": "10:00", "to": "14:00"}]}]
    settings = {"version": 1, "clusters": clusters, "rollout": {"waves": waves}}
    fleet.git.commit({"gitsync.yaml": settings} | arguments("worker-rt", "a=1"))
    fleet.one_pass()
    fleet.settle()
    for days in (0, 2, 2):
        fleet.now += timedelta(days=days)
        assert fleet.one_pass().result is Result.WAITING
    down(fleet.sites["stage"], ("CoreNode", "", "rt-0"), "Ready", "")
    fleet.now += timedelta(days=1)
    assert [(plan.written, "rt-0" in plan.message) for plan in fleet.one_pass().plans[1:]] == [((), True)]


def test_swapped_contexts_hold_every_write_until_an_approval_says_that_it_is_meant():
    def configure(**contexts):
        clusters = [{"name": name, "context": context, "paths": [name]} for name, context in contexts.items()]
        fleet.git.commit({"gitsync.yaml": {"version": 1, "clusters": clusters}})

    def names():
        return [
            {ref[2] for ref in s.store.objects if ref[0] == "ConfigMap"} & {"a", "b"}
            for s in fleet.sites.values()
        ]

    fleet = MemoryFleet(("a", "b"))
    fleet.git.commit({f"{name}/own.yaml": m.config_map(name) for name in "ab"})
    configure(a="a", b="b")
    fleet.one_pass()
    configure(a="b", b="a")
    for _ in range(2):
        assert (fleet.one_pass().result, names()) == (Result.HELD, [{"a"}, {"b"}])
    assert fleet.order(control.approve(fleet.report.plans[0].digest))
    fleet.one_pass()
    assert names() == [{"a"}, {"a"}]


def test_the_objects_of_another_source_stay_safe_however_the_two_take_turns():
    single = fresh({"own.yaml": m.config_map("first")})
    first, second = single.git, Commits("memory://second")
    second.commit({"own.yaml": m.config_map("second")})
    single.sync()
    for single.git in (second, second, first, first, second):
        assert (single.sync(), set(single.waits.values())) == (Result.HELD, {"source"})
    assert {("ConfigMap", "clusters", name) for name in ("first", "second")} <= single.store.objects.keys()


@pytest.mark.parametrize(
    ("url", "same"),
    [
        ("https://git.example.com/team/tuning/#.", True),
        ("ssh://git@git.example.com/team/tuning.git#.", True),
        ("git@git.example.com:team/tuning#.", True),
        ("https://git.example.com/team/tuning.git#prod", False),
        ("https://git.example.com/team/tuning2.git#.", False),
        ("https://git.example.org/team/tuning.git#.", False),
    ],
)
def test_another_spelling_of_the_url_is_the_same_source(url, same):
    single = fresh({"own.yaml": m.config_map("first")})
    single.git.url = "https://git.example.com/team/tuning.git#."
    single.sync()
    single.git.url = url
    single.commit({"own.yaml": m.config_map("second")})
    assert single.sync() is (Result.SYNCED if same else Result.HELD)


LISTS = {
    "NodePool": lambda argument: {"own.yaml": booting("own", argument)},
    "MachineConfigPool": lambda argument: arguments("worker", argument),
    "CoreNode": lambda argument: {"own.yaml": m.tuned("own", m.profile(cmdline=argument), role="worker")},
}


def in_use(kind):
    single = fresh(LISTS[kind]("a=1") | {"other.yaml": m.config_map("other")})
    single.sync()
    if kind == "NodePool":
        single.store.patch("NodePool", "clusters", "web", {"spec": {"tuningConfig": [{"name": "own"}]}})
    assert single.finish() is Result.SYNCED
    return single


@pytest.mark.parametrize("kind", LISTS)
@pytest.mark.parametrize("answer", [403, 404, "empty"])
def test_what_could_be_seen_before_and_now_cannot_holds_edits_and_prunes(kind, answer):
    single = in_use(kind)
    single.commit({"gitsync.yaml": {"version": 1}})
    single.site.answers[kind] = answer
    for files in (LISTS[kind]("a=2"), dict.fromkeys(LISTS[kind](""))):
        single.commit(files)
        for _ in range(2):
            assert (single.sync(), single.written) == (Result.HELD, [])
    single.site.answers.clear()
    single.commit(LISTS[kind]("a=2"))
    assert (single.sync(), len(single.written)) == (Result.SYNCED, 1)


@pytest.mark.parametrize("kind", LISTS)
def test_resume_says_that_an_empty_list_is_right(kind):
    single = in_use(kind)
    single.site.answers[kind] = "empty"
    single.commit(LISTS[kind]("a=2"))
    assert (single.sync(), "gitsync resume" in single.plan.message) == (Result.HELD, True)
    assert single.order(control.resume())
    single.sync()
    assert len(single.written) == 1
    single.commit(LISTS[kind]("a=3"))
    single.sync()
    assert len(single.written) == 1


@pytest.mark.parametrize("files", [machine_config("a=1"), library("a=1"), hosted_config("a=1")])
def test_a_window_that_closes_during_the_dry_run_stops_the_write(files):
    single = started(windows=[{"from": "22:00", "to": "02:00"}])
    single.commit(files)
    single.now = (single.now + timedelta(days=1)).replace(hour=1, minute=59, second=30)
    single.dry_run_takes = timedelta(seconds=40)
    single.simulator.forget_reboots()
    assert (single.sync(), set(single.waits.values())) == (Result.WAITING, {"window"})
    single.settle()
    assert not any(count for pool in single.simulator.reboots().values() for count in pool.values())
    single.now += timedelta(hours=21)
    assert single.finish() is Result.SYNCED


def test_a_window_that_closes_between_two_writes_stops_the_second():
    def slow(write):
        single.now += timedelta(seconds=40)

    single = fresh(machine_config("a=1"), windows=[{"from": "22:00", "to": "02:00"}])
    single.now = (single.now + timedelta(days=1)).replace(hour=1, minute=59, second=30)
    single.site.before_write = slow
    assert (single.sync(), len(single.written)) == (Result.WAITING, 1)


@pytest.mark.parametrize("pool", ["master", "clusters/db", "clusters/batch"])
def test_a_stuck_rollout_of_someone_else_holds_until_it_is_dismissed(pool):
    single = started(maxDisruptedNodes=2)
    if pool == "master":
        single.store.apply(m.machine_config("60-theirs", "master", kernelArguments=[FAILURE]))
    else:
        single.store.apply(carrying("theirs", FAILURE))
        single.store.patch("NodePool", *pool.split("/"), {"spec": {"config": [{"name": "theirs"}]}})
    single.settle()
    single.commit(arguments("worker-rt", "a=1"))
    single.sync()
    single.now += timedelta(hours=3)
    assert (single.sync(), f"gitsync dismiss {pool}" in single.plan.message) == (Result.HELD, True)
    assert single.order(control.dismiss(pool))
    assert (single.sync(), single.written) == (Result.SYNCED, ["60-worker-rt"])


@pytest.mark.parametrize("change", [hosted_tuned, hosted_config, machine_config, tuned])
def test_without_a_rollout_section_a_failure_is_held_and_its_fix_goes(change):
    single = started()
    single.commit({"gitsync.yaml": {"version": 1, "tunings": "tunings"}} | change(FAILURE))
    single.finish()
    single.now += timedelta(hours=5)
    assert single.sync() is Result.HELD
    single.commit(change("a=1"))
    assert single.finish() is Result.SYNCED
