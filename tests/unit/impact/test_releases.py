"""What differs between OpenShift releases. The expected answers follow the operators' release branches."""

from dataclasses import replace

import pytest

from gitsync.diff.draft import Request, draft_of, state_of, validated
from gitsync.model.config import ClusterConfig, Config
from gitsync.model.objects import Ref
from gitsync.nodes.impact import assess
from gitsync.nodes.state import Transition
from tests.support import checking, planning
from tests.support import manifests as m
from tests.unit.impact import scenario as s

DEFERRED = {"tuned.openshift.io/deferred": "always"}
VERSION = Ref("ClusterVersion", "", "version")
RT_REBOOTS = {"worker-rt": "reboot"}
ALL_REBOOT = dict.fromkeys(("master", "worker", "worker-rt"), "reboot")


def running(minor, *live, denied=(), earlier=None):
    """The fleet on one release. With `earlier`, it is being upgraded from that one."""
    version = f"4.{minor}.3"
    history = [{"state": "Completed", "version": f"4.{earlier or minor}.3"}]
    found = planning.seeded([s.node_pool("web", {"version": version}), *live], denied=denied)
    status = {
        "status": {"desired": {"version": version}, "history": history},
        "metadata": {"name": "version"},
    }
    return replace(
        found, objects={**found.objects, **({} if "ClusterVersion" in denied else {VERSION: status})}
    )


def plan(live, before, after, stated=None):
    request = Request(ClusterConfig(openshift=stated), Config(), planning.desired(after))
    return draft_of(request, planning.after_sync(live, before))


def effects(draft):
    return {r.pool.short: ("" if r.certain else "may ") + r.effect for r in draft.assessment.impact}


def layered():
    spec = {"machineConfigPool": {"name": "worker-rt"}}
    return m.manifest(s.MCO, "MachineOSConfig", "worker-rt", spec=spec)


def twin(cmdline):
    """Another text for the profile of `s.rt`, in a Tuned that sorts later."""
    return planning.patched(s.library("rt", s.args(cmdline)), {"metadata": {"name": "z"}})


def patch(key):
    """A profile, alone and with a Tuned on top of it that empties one of its keys."""
    text = "[main]\ninclude=openshift-node-performance-fast\n[bootloader]\n"
    notes = {"performance.openshift.io/ignore-cgroups-version": "true"}
    return ([s.performance(annotations=notes), s.rt(text + line, priority=19)] for line in ("", f"{key}=\n"))


def numa_pages(count):
    return [s.performance(hugepages={"pages": [{"size": "1G", "count": count, "node": 0}]})]


def units(*names):
    return [s.ignition("a", systemd={"units": [{"name": f"{name}.service", "mask": True} for name in names]})]


RT_RETUNES = {"worker-rt": "retune"}
RT_KUBELET = s.kubelet({"matchLabels": {m.ROLE: "worker-rt"}})
ENFORCED = planning.patched(
    RT_KUBELET, {"spec": {"kubeletConfig": {"systemReservedCgroup": "/system.slice"}}}
)
OWN_FILE = s.file("own", "10-own", path="/etc/a")
# The edit, the first release with the second answer, both answers, and what else is in the cluster.
CHANGES = {
    "a PerformanceProfile switches to cgroup v1": ([], [s.performance()], 16, ALL_REBOOT, RT_REBOOTS),
    "layering starts to reboot for keys": ([], [s.ssh_key("a")], 18, {}, RT_REBOOTS, layered()),
    "layering stops rebooting for keys": ([], [s.ssh_key("a")], 20, RT_REBOOTS, {}, layered()),
    "cmdline_realtime is split": (*patch("cmdline_realtime"), 16, RT_REBOOTS, RT_RETUNES),
    "nohz_full gets a key": (*patch("cmdline_realtime_nohzfull"), 16, RT_RETUNES, RT_REBOOTS),
    "nohz_full leaves that key": (*patch("cmdline_realtime_nohzfull"), 22, RT_REBOOTS, RT_RETUNES),
    "huge pages need a default size": (numa_pages(1), numa_pages(2), 21, RT_REBOOTS, {}),
    "the order of units": (units("a", "b"), units("b", "a"), 17, RT_REBOOTS, {}),
    "nmstate": ([], [s.file("a", path="/etc/nmstate/openshift/a.yml")], 16, RT_REBOOTS, {}),
    "registries.d": (
        [],
        [s.file("a", path="/etc/containers/registries.d/a.yaml")],
        16,
        RT_REBOOTS,
        RT_RETUNES,
    ),
    "deferral": (
        [],
        [s.rt(s.sysctl(), annotations=DEFERRED)],
        17,
        RT_RETUNES,
        {"worker-rt": "deferred"},
    ),
    "role worker merges first": (
        [OWN_FILE],
        [OWN_FILE, s.file("a", path="/etc/a", role="worker")],
        15,
        {"worker": "reboot", **RT_REBOOTS},
        {"worker": "reboot"},
    ),
    "a conflict freezes tuning": (
        [s.rt(s.args("a")), twin("b")],
        [s.rt(s.args("a")), twin("c")],
        19,
        RT_REBOOTS,
        {},
    ),
    "the reservation is enforced by default": ([RT_KUBELET], [ENFORCED], 22, RT_REBOOTS, {}),
}


@pytest.mark.parametrize("name", CHANGES)
def test_an_edit_does_what_its_release_does(name):
    before, after, first, old, new, *live = CHANGES[name]
    found = [effects(plan(running(minor, *live), before, after)) for minor in (first - 1, first)]
    assert found == [old, new]


def test_a_profile_may_leave_the_cgroup_version_alone():
    profile = s.performance(annotations={"performance.openshift.io/ignore-cgroups-version": "true"})
    assert effects(plan(running(15), [], [profile])) == RT_REBOOTS


NMSTATE = [s.file("a", path="/etc/nmstate/openshift/a.yml")]


def test_an_unknown_release_gives_the_worst_as_may_until_it_is_stated():
    live = running(18, denied=["ClusterVersion"])
    draft = plan(live, [], NMSTATE)
    assert (effects(draft), draft.findings) == ({"worker-rt": "may reboot"}, ())
    assert "state clusters[].openshift" in draft.assessment.impact[0].notes[-1]
    assert [effects(plan(live, [], NMSTATE, stated)) for stated in ("4.15", "4.16")] == [RT_REBOOTS, {}]
    assert effects(plan(live, [], [s.file("a", path="/etc/a")])) == RT_REBOOTS


def test_the_cluster_outranks_what_is_stated_and_runs_two_releases_in_an_upgrade():
    assert effects(plan(running(15), [], NMSTATE, "4.18")) == RT_REBOOTS
    assert effects(plan(running(16, earlier=15), [], NMSTATE)) == {"worker-rt": "may reboot"}


def test_the_fields_of_the_crd_narrow_an_unknown_release():
    schemas = {"PerformanceProfile": {"properties": {"hardwareTuning": {"type": "object"}}}}
    live = replace(running(18, denied=["ClusterVersion"]), schemas=schemas)
    assert state_of(live).versions.standalone[0] == 16


def test_without_the_right_to_read_nodes_a_pool_may_reboot_and_has_no_count():
    draft = plan(running(18, denied=["CoreNode"]), [], [s.file("a", path="/etc/a")])
    assert (effects(draft), draft.failed) == ({"worker-rt": "may reboot"}, False)
    assert draft.assessment.impact[0].count is None


def test_a_kind_that_states_no_effect_may_reboot_every_pool():
    state = state_of(running(18))
    rows = assess(Transition(state, {Ref("Novelty", "", "a"): {"spec": {"a": 1}}})).impact
    assert {row.pool for row in rows} == {*state.all("MachineConfigPool"), *state.all("NodePool")}
    assert {(row.effect, row.certain) for row in rows} == {("reboot", False)}


def hosted(inner, key="config"):
    return [
        m.config_map("a", inner, key=key),
        m.pool("web", *((["a"],) if key == "tuning" else (None, ["a"]))),
    ]


def policy():
    return m.manifest(
        "config.openshift.io/v1alpha1", "ClusterImagePolicy", "a", spec={"scopes": ["a.example"]}
    )


TWO = "---\n".join(s.dump(m.machine_config(name, kernelArguments=[name])) for name in "ab")
FREQUENCIES = {"isolatedCpuFreq": 2500000, "reservedCpuFreq": 2800000}
# The objects, the releases just outside and just inside the feature's span, and the finding's severity.
FEATURES = {
    "cgroupMode v1": ([m.node_config(cgroupMode="v1")], 19, 18, "error"),
    "64k-pages": ([m.machine_config("a", kernelType="64k-pages")], 14, 15, "error"),
    "Ignition 3.5": ([checking.ignition("3.5.0")], 18, 19, "error"),
    "hardwareTuning": ([s.performance(hardwareTuning=FREQUENCIES)], 15, 16, "error"),
    "kernelPageSize": ([s.performance(kernelPageSize="4k")], 17, 18, "error"),
    "ovsDpdk": ([s.performance(cpu={"reserved": "0", "isolated": "2", "ovsDpdk": "1"})], 21, 22, "error"),
    "deferred": ([s.rt(s.sysctl(), annotations=DEFERRED)], 16, 17, "warning"),
    "PerformanceProfile under tuningConfig": (hosted(s.performance("worker"), "tuning"), 16, 17, "error"),
    "more than one document": (hosted(TWO), 15, 16, "warning"),
    "ClusterImagePolicy": (hosted(policy()), 15, 16, "warning"),
}


def of_rule(findings, rule="wrong-release"):
    return [finding for finding in findings if finding.rule == rule]


@pytest.mark.parametrize("name", FEATURES)
def test_what_a_release_lacks_is_found(name):
    objects, outside, inside, severity = FEATURES[name]
    for findings in (
        lambda minor: plan(running(minor), [], objects).findings,
        lambda minor: validated(
            Request(ClusterConfig(openshift=f"4.{minor}"), Config(), planning.desired(objects))
        ),
    ):
        (found,) = of_rule(findings(outside))
        assert (found.severity, name in found.cause, found.file) == (severity, True, "all.yaml")
        assert of_rule(findings(inside)) == []
    assert of_rule(checking.offline_findings(*objects)) == []


def test_cgroup_v1_is_valid_through_4_18():
    draft = plan(running(18), [m.node_config(cgroupMode="v2")], [m.node_config(cgroupMode="v1")])
    assert (draft.failed, effects(draft)) == (False, ALL_REBOOT)


def test_a_list_is_limited_from_4_20():
    names = [f"t{n}" for n in range(11)]
    objects = [*map(m.config_map, names), m.pool("web", names)]
    found = [of_rule(plan(running(minor), [], objects).findings, "too-many-references") for minor in (19, 20)]
    assert [len(each) for each in found] == [0, 1]


def test_a_new_conflict_is_an_error_even_where_it_freezes_nothing():
    draft = plan(running(18), [s.rt(s.args("a"))], [s.rt(s.args("a")), twin("b")])
    assert [finding.severity for finding in of_rule(draft.findings, "profile-conflict")] == ["error"]


def test_an_override_lets_disks_change():
    disk = s.ignition("disk", storage={"disks": [{"device": "/dev/sdb"}]})
    allowing = s.policies() | {"spec": {"irreconcilableValidationOverrides": {"storage": ["Disks"]}}}
    found = [
        of_rule(plan(running(20, *live), [], [disk]).findings, "unreconcilable") for live in ([], [allowing])
    ]
    assert [len(each) for each in found] == [1, 0]


def test_even_the_order_of_directories_cannot_change():
    before, after = (
        [s.ignition("a", storage={"directories": [{"path": f"/etc/{n}"} for n in names]})]
        for names in ("ab", "ba")
    )
    assert len(of_rule(plan(running(20, *before), before, after).findings, "unreconcilable")) == 1


@pytest.mark.parametrize(("minor", "refused"), [(20, False), (21, True)])
def test_huge_pages_need_a_default_size_only_from_4_21(minor, refused):
    assert plan(running(minor), [], numa_pages(4)).failed is refused
