"""Settings that every server takes, and that never have their effect on a node.

The cases follow TuneD's plugin_vm.py, the Machine Config Operator's MergeMachineConfigs, and the Node Tuning
Operator's hugepages-allocation.sh.
"""

import pytest

from tests.support import manifests as m
from tests.support.checking import (
    assert_finds,
    files,
    hosted,
    kubelet,
    offline_findings,
    performance,
    runtime,
)

LOST, IGNORED = "warning overridden: ", "warning ignored-key: "
KUBELET_CONF = "/etc/kubernetes/kubelet.conf"


def assert_finds_everywhere(objects, expected):
    assert_finds(offline_findings(*objects), expected)
    assert_finds(offline_findings(*hosted(*objects)), expected)


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ({"count": -4}, "error bad-performance-profile: count is -4"),
        ({"count": 4, "node": -1}, "error bad-performance-profile: node is -1"),
        ({"count": 0, "node": 0}, None),
    ],
)
def test_huge_pages(page, expected):
    profile = performance(hugepages={"defaultHugepagesSize": "1G", "pages": [{"size": "1G", **page}]})
    assert_finds_everywhere([profile], expected)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("transparent_hugepages=nevr", IGNORED + "did you mean 'never'?"),
        ("transparent_hugepage=false", IGNORED + "always, madvise, never"),
        ('transparent_hugepages="never"', IGNORED + "has no effect"),
        ("transparent_hugepags=never", IGNORED + "did you mean 'transparent_hugepage"),
        ("transparent_hugepage.defrag=off", IGNORED + "defer+madvise"),
        ("dirty_ratio=10%", IGNORED + "from 0 to 100"),
        ("dirty_background_bytes=101%", IGNORED + "0% to 100%"),
        ("dirty_bytes=64M", IGNORED + "no unit"),
        ("dirty_bytes=100", IGNORED + "8192 or more"),
        ("vm.dirty_ratio=10", IGNORED + "outside [sysctl]"),
        ("transparent_hugepages=never ; why", "warning comment-in-value: starts no comment"),
        ("transparent_hugepages=never # why", None),
        ("transparent_hugepage.defrag=defer+madvise", None),
        ("transparent_hugepages=", None),
        ("transparent_hugepages=${thp}", None),
        ("dirty_bytes=40%", None),
        ("dirty_background_bytes=4096", None),
        ("swappiness=10", None),
    ],
)
def test_a_vm_option(line, expected):
    assert_finds_everywhere([m.tuned("t", f"[vm]\n{line}\n")], expected)


def booting(name, arguments, role="worker"):
    return m.machine_config(name, role, kernelArguments=[arguments])


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        (
            "nosmt transparent_hugepage=never",
            "transparent_hugepage=always",
            LOST + "MachineConfig a, transparent_hugepage=never",
        ),
        ("default_hugepagesz=1G", "default_hugepagesz=2M", LOST + "default_hugepagesz=2M"),
        ("skew-tick=0", "skew_tick=1", LOST + "skew_tick=0"),
        ("nohz_full=2-7", "nohz_full=4-7", LOST + "nohz_full=2-7"),
        (
            "default_hugepagesz=1G nohz_full=2-3 audit=on",
            "default_hugepagesz=1024M nohz_full=2,3 audit=1",
            None,
        ),
        ("console=tty0 hugepagesz=1G hugepages=4", "console=ttyS0 hugepagesz=2M hugepages=9", None),
    ],
)
def test_kernel_arguments_of_two_machine_configs(one, other, expected):
    assert_finds_everywhere([booting("a", one), booting("b", other)], expected)


def writing(name, path=KUBELET_CONF, role="worker"):
    return m.machine_config(name, role, files={path: "a"})


@pytest.mark.parametrize(
    ("objects", "expected"),
    [
        ([writing("99-z"), kubelet({"maxPods": 9})], LOST + "99-z comes later by name, and replaces"),
        ([writing("99-a"), kubelet({"maxPods": 9})], LOST + "99-a comes earlier by name, and loses to"),
        ([writing("99-z"), performance(role="worker")], LOST + "kubelet.conf"),
        (
            [writing("99-z", "/etc/containers/storage.conf"), runtime({"overlaySize": "8G"})],
            LOST + "storage.conf",
        ),
        ([writing("99-z", "/etc/containers/storage.conf"), runtime({"pidsLimit": 99})], None),
        ([writing("50-a", "/etc/node-sizing-enabled.env"), kubelet({}, autoSizingReserved=True)], None),
        ([writing("99-z")], None),
    ],
)
def test_a_file_that_the_operator_generates_too(objects, expected):
    assert_finds_everywhere(objects, expected)


def test_a_config_that_only_sets_the_mode_replaces_no_content():
    found = offline_findings(
        files({"path": KUBELET_CONF, "mode": 0o600}, name="99-z"), kubelet({"maxPods": 9})
    )
    assert "overridden" not in [finding.rule for finding in found]


@pytest.mark.parametrize("role", ["master", "worker-rt"])
def test_another_role_may_have_its_own(role):
    workers = [booting("a", "audit=0"), kubelet({"maxPods": 9})]
    assert offline_findings(*workers, booting("b", "audit=1", role), writing("99-z", role=role)) == []
