"""Each entry of mistakes.yaml, and settings that do not fit real nodes or that cancel each other."""

from pathlib import Path
from urllib.parse import quote

import pytest

from gitsync.kinds.sysctl_checks import sysctl_problem
from gitsync.kinds.sysctl_names import NAMES
from gitsync.model.findings import errors
from gitsync.nodes.topology import standard_pool
from gitsync.yaml.reader import read_documents
from tests.support import manifests as m
from tests.support import planning
from tests.support.checking import (
    MCO,
    assert_finds,
    hosted,
    ignition,
    kubelet,
    offline_findings,
    performance,
    runtime,
)

MISTAKES = [
    document.value for document in read_documents(Path(__file__).with_name("mistakes.yaml").read_text())
]
FIT = "error does-not-fit: "
UNDONE = "warning overridden: "


def node(name, role, cpus):
    status = {"capacity": {"cpu": str(cpus), "memory": "64Gi"}, "nodeInfo": {"architecture": "amd64"}}
    return m.manifest("v1", "Node", name, labels={f"node-role.kubernetes.io/{role}": ""}, status=status)


CLUSTER = planning.seeded(
    [
        *(
            {"apiVersion": MCO, "kind": "MachineConfigPool", **standard_pool(name)}
            for name in ("even", "mixed")
        ),
        *(
            node(f"{role}-{n}", role, cpus)
            for n, (role, cpus) in enumerate([("even", 16)] * 2 + [("mixed", 16), ("mixed", 48)])
        ),
    ]
)


def cluster_findings(*manifests, before=()):
    return planning.draft(planning.after_sync(CLUSTER, before), manifests).findings


def as_node_pool(manifests):
    """A NodePool has no roles, so it takes the workers' objects only, and it selects by no label."""
    return hosted(*(obj for obj in manifests if "master" not in str(obj)))


@pytest.mark.parametrize("mistake", MISTAKES, ids=lambda mistake: mistake["expect"][:60])
def test_a_mistake_and_its_correction(mistake):
    ways = [cluster_findings]
    if not mistake["expect"].startswith("With a cluster"):
        ways += [offline_findings, lambda *manifests: offline_findings(*as_node_pool(manifests))]
    for findings_of in ways:
        found = findings_of(*mistake["wrong"])
        assert errors(found) if "error" in mistake["expect"] else found
        assert list(findings_of(*mistake["right"])) == []


def test_ignitions_own_kernel_arguments_in_a_node_pool():
    obj = ignition("3.4.0", kernelArguments={"shouldExist": ["nosmt"]})
    assert_finds(offline_findings(*hosted(obj)), "warning unreconcilable: only a new node")


def even(isolated="1-15", **spec):
    return performance(
        role="even", cpu={"reserved": "0", "isolated": isolated, **spec.pop("cpu", {})}, **spec
    )


def gigabytes(*counts):
    pages = [{"size": "1G", "count": count, "node": n} for n, count in enumerate(counts)]
    return even(hugepages={"defaultHugepagesSize": "1G", "pages": pages})


def booting(*arguments):
    return m.machine_config("m", "even", kernelArguments=list(arguments))


@pytest.mark.parametrize(
    ("obj", "expected"),
    [
        (even("1-16"), FIT + "names CPU 16, but node even-0 has 16"),
        (gigabytes(30, 30), None),
        (gigabytes(32, 32), FIT + "take 64Gi"),
        (even(additionalKernelArgs=["hugepages=40000"]), FIT + "take 78.1Gi"),
        (booting("hugepagesz=2M hugepages=500", "hugepagesz=1G", "hugepages=8"), None),
        (booting("hugepages=0:40,1:40", "default_hugepagesz=1G"), FIT + "take 80Gi"),
        (booting("isolcpus=managed_irq,2-127"), "warning does-not-fit: CPU 127"),
        (m.tuned("t", m.profile(cmdline="hugepagesz=1G hugepages=500"), role="even"), FIT + "take 500Gi"),
        (m.tuned("t", m.profile({"vm.nr_hugepages": 65536}), role="even"), FIT + "take 128Gi"),
        (kubelet({"reservedSystemCPUs": "0,16"}, pool="even"), FIT + "CPU 16"),
        (kubelet({"systemReserved": {"memory": "500Gi"}}, pool="even"), FIT + "reservations"),
        (kubelet({"systemReserved": {"cpu": "500"}}, pool="even"), FIT + "than the 16 of node even-0"),
        (kubelet({"systemReserved": {"cpu": "500m"}}, pool="even"), None),
        (
            even(annotations={"kubeletconfig.experimental": '{"kubeReserved": {"memory": "64Gi"}}'}),
            FIT + "64Gi",
        ),
        (booting("hugepagesz=512M", "hugepages=2"), "warning does-not-fit: no huge pages of 512M"),
    ],
)
def test_against_real_nodes(obj, expected):
    assert_finds(cluster_findings(obj), expected)
    assert offline_findings(obj) == []


def test_what_the_cluster_runs_already_stops_no_sync():
    assert_finds(cluster_findings(even("1-99"), before=[even("1-99")]), "warning does-not-fit: CPU 99")


@pytest.mark.parametrize("running", [even(additionalKernelArgs=["nosmt"]), even(cpu={"offlined": "16-19"})])
def test_a_node_does_not_report_the_cpus_that_are_offline(running):
    assert_finds(cluster_findings(even("1-19"), before=[running]), "warning does-not-fit: CPU 19")
    assert_finds(cluster_findings(even("1-32"), before=[running]), FIT + "CPU 32")


def sysctl_file(text, path="/etc/sysctl.d/90-a.conf"):
    return m.machine_config("m", files={path: quote(text)})


def not_reapplying():
    obj = m.tuned("t")
    obj["spec"]["recommend"][0]["operand"] = {"tunedConfig": {"reapply_sysctl": False}}
    return obj


@pytest.mark.parametrize(
    ("objects", "expected"),
    [
        ([kubelet({"maxPods": 9}, pool="even"), even()], UNDONE + "kubeletconfig.experimental"),
        ([kubelet({"maxPods": 9}), even()], None),
        ([runtime({"logLevel": "debug"}, "a"), runtime({"logLevel": "info"})], UNDONE + "also sets logLevel"),
        ([runtime({"logLevel": "debug"}, "a"), runtime({"pidsLimit": 99})], None),
        (
            [m.machine_config(n, kernelType=k) for n, k in (("a", "realtime"), ("b", "64k-pages"))],
            UNDONE + "b comes",
        ),
        (
            [m.tuned("t"), sysctl_file("vm/dirty_ratio = 9", "/etc/sysctl.conf")],
            UNDONE + "undone by /etc/sysctl.conf",
        ),
        ([m.tuned("t"), sysctl_file("# vm.dirty_ratio=9\nvm.dirty_ratio = 55")], None),
        ([not_reapplying(), sysctl_file("vm.dirty_ratio=9")], None),
        ([sysctl_file("vm.swapiness=9")], "warning bad-sysctl: in /etc/sysctl.d/90-a.conf"),
    ],
)
def test_objects_together(objects, expected):
    assert_finds(offline_findings(*objects), expected)
    assert_finds(cluster_findings(*objects), expected)


@pytest.mark.parametrize(
    ("key", "value", "words"),
    [
        ("vm.swapiness", "1", "did you mean 'vm.swappiness'?"),
        ("kernal.pid_max", "32768", "'kernel.pid_max'"),
        ("fs.file_max", "1", "'fs.file-max'"),
        ("net.ipv4.somaxconn", "1", "'net.core.somaxconn'"),
        ("net.ipv4.conf.eth0.rp_fitler", "1", "'net.ipv4.conf.eth0.rp_filter'"),
        ("vm.dirty_ratio", "banana", "whole number"),
        ("net.core.rmem_max", "16M", "no unit"),
        ("vm.overcommit_memory", "9", "use 0 to 2"),
        ("vm.nr_hugepages", "-1", "0 or more"),
        ("sunrpc.tcp_slot_table_entries", "any", None),
        ("net.ipv4.neigh.default.gc_thresh4", "1", None),
        ("net/ipv4/conf/eth0.10/rp_filter", "2", None),
        ("net.ipv4.tcp_rmem", '"4096 87380 16777216"', None),
        ("net.ipv4.tcp_congestion_control", "bbr", None),
        ("kernel.pid_max", ">0x10000", None),
        ("vm.swappiness", "${swappiness}", None),
    ],
)
def test_a_sysctl(key, value, words):
    obj, expected = m.tuned("t", m.profile({key: value})), words and f"warning bad-sysctl: {words}"
    assert_finds(offline_findings(obj), expected)
    assert_finds(offline_findings(*hosted(obj)), expected)


def test_what_this_kernel_holds_is_a_possible_value():
    files = [
        Path("/proc/sys", *group.replace("*", "default").split("."), leaf)
        for group in NAMES
        for leaf in NAMES[group]
    ]
    readable = [file for file in files if file.is_file() and file.stat().st_mode & 0o004]
    values = {str(file.relative_to("/proc/sys")): file.read_text().strip() for file in readable}
    assert values and [key for key, value in values.items() if sysctl_problem(key, value)] == []


def test_an_invalid_role_label_gives_one_finding(offline):
    offline.write("a.yaml", m.machine_config("m", "worker rt", kernelArguments=["a"]))
    assert [each["rule"] for each in offline.run("validate", "-o", "json").json["findings"]] == [
        "invalid-metadata"
    ]


def test_a_hosted_tuned_in_another_namespace():
    obj = planning.patched(m.tuned("t"), {"metadata": {"namespace": "clusters"}})
    assert_finds(offline_findings(*hosted(obj)), "warning wrong-namespace: silently")


def test_a_folder_for_a_path():
    obj = m.machine_config("m", files={"/etc/sysctl.d": "a"})
    assert_finds(offline_findings(obj), "error unwritable-file: is a folder")


def test_a_port_range_the_wrong_way_round():
    assert sysctl_problem("net.ipv4.ip_local_port_range", "61000 1024")
    assert not sysctl_problem("net.ipv4.ip_local_port_range", '"1024 65535"')
