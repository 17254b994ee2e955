"""What `import` writes, what it leaves out, and how it treats a repository that exists."""

import json
import subprocess

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from gitsync.sandbox.admin import identify
from gitsync.yaml.reader import read_documents
from tests.support import deploy
from tests.support import manifests as m
from tests.support.programs import program
from tests.support.results import actions, rules, synced

MCO = "machineconfiguration.openshift.io/"
CUSTOM_POOL = ("modified", "MachineConfigPool", "worker-rt")
ARGO = {"argocd.argoproj.io/tracking-id": "tuning:tuned.openshift.io/Tuned:ns/theirs"}


def files(root):
    found = (
        path for path in root.rglob("*") if path.is_file() and ".git" not in path.relative_to(root).parts
    )
    return {path.relative_to(root).as_posix(): path.read_bytes().decode() for path in found}


def imported(project, *flags):
    result = project.run("import", ".", *flags)
    assert result.code == 0, result
    return " ".join(result.out.split())


def first_sync(project, cluster, objects, *flags):
    """Syncs, and checks that no body changes."""

    def state():
        live = [cluster.admin.get(*identify(obj)) for obj in objects]
        kept = ("uid", "generation", "labels")
        return [(o.get("spec"), o.get("data"), [o["metadata"].get(key) for key in kept]) for o in live]

    before = state()
    result = synced(project.sync(*flags))
    assert (result.json["impact"], state()) == ([], before)
    assert {action for action, _, _ in actions(result)} <= {"modified"}
    assert project.diff(*flags).code == 0
    return result


def test_every_kind_is_written_tidily_and_syncs_without_a_change(project, cluster):
    selector = {"machineConfigPoolSelector": {"matchLabels": {m.ROLE: "worker-rt"}}}
    noise = {"kubectl.kubernetes.io/last-applied-configuration": "{}", f"{MCO}mc-name-suffix": ""}
    cpu = {
        "cpu": {"isolated": "2-7", "reserved": "0-1"},
        "nodeSelector": {"node-role.kubernetes.io/worker-rt": ""},
    }
    objects = [
        m.config_map("web"),
        m.pool("web", ["web"]),
        m.tuned(
            "kustomization", labels={"team": "yes", "app.kubernetes.io/instance": "x"}, annotations=noise
        ),
        m.machine_config("60-motd", files={"/etc/motd": "hello"}, kernelArguments=["quiet"]),
        m.manifest("performance.openshift.io/v2", "PerformanceProfile", "rt", spec=cpu),
        m.manifest(f"{MCO}v1", "KubeletConfig", "pods", spec={"kubeletConfig": {"maxPods": 9}, **selector}),
        m.manifest(
            f"{MCO}v1",
            "ContainerRuntimeConfig",
            "pids",
            spec={"containerRuntimeConfig": {"pidsLimit": 99}, **selector},
        ),
        m.kata(kataConfigPoolSelector=m.zone("b")),
        m.node_config(workerLatencyProfile="MediumUpdateAverageReaction"),
    ]
    for obj in objects:
        cluster.admin.apply(obj)
    cluster.clear_audit()
    assert "Imported 10 objects" in imported(project)
    assert cluster.audit() == []
    written = files(project.root)
    assert read_documents(written.pop("gitsync.yaml"))[0].value == {
        "version": 1,
        "managePools": True,
        "rollout": {"oneReboot": True},
        "clusters": [{"name": "default", "namespace": "clusters", "paths": ["clusters/default"]}],
    }
    written = {path.removeprefix("clusters/default/"): text for path, text in written.items()}
    assert written["nodepools/web.yaml"] == (
        "apiVersion: hypershift.openshift.io/v1beta1\nkind: NodePool\nmetadata:\n  name: web\n"
        "spec:\n  tuningConfig:\n    - name: web\n"
    )
    assert "  tuning: |\n    apiVersion: tuned" in written["configmaps/web.yaml"]
    values = {path.split("/")[0]: read_documents(text)[0].value for path, text in written.items()}
    assert values["tuneds"] == m.tuned("kustomization", labels={"team": "yes"})
    assert [values[name] for name in ("performanceprofiles", "kataconfigs", "node-config.yaml")] == [
        objects[index] for index in (4, 7, 8)
    ]
    assert len(actions(first_sync(project, cluster, objects))) == 10


PIECES = [
    " ",
    "  \n",
    "\t",
    "\r\n",
    "\r",
    "\n",
    "\n\n",
    "é",
    "漢",
    "😀",
    "\x85",
    "\u2028",
    "\u2029",
    "\xa0",
    "\ufeff",
]
TEXT = st.lists(st.sampled_from([*PIECES, "#", ": ", "- ", "'", '"', "\\", "x", "---", "|"]), max_size=8).map(
    "".join
)
WORDS = ["yes", "no", "on", "y", "1.10", "010", "0x1F", "1e3", "1_000", "null", "true", "2026-01-01", ""]
CASES = st.lists(
    st.tuples(TEXT, st.sampled_from(WORDS), st.sampled_from(["\n", "\r\n"])), min_size=6, max_size=6
)


def as_kubectl_reads(project, cluster):
    access = ["--kubeconfig", cluster.kubeconfig, "--cache-dir", project.cache_dir / "kubectl"]
    words = "create --dry-run=client --validate=false -o json -R -f clusters"
    printed = subprocess.check_output([program("kubectl"), *access, *words.split()], cwd=project.root)
    return json.loads(b"[" + printed.replace(b"\n}\n{", b"},{") + b"]")


def by_name(objects):
    return {
        obj["metadata"]["name"]: (obj.get("spec"), obj.get("data"), obj["metadata"].get("labels"))
        for obj in objects
    }


@settings(max_examples=3, suppress_health_check=list(HealthCheck))
@example([(f"a{piece}b{piece}", word, "\r\n") for piece, word in zip(PIECES, WORDS * 2, strict=False)])
@given(CASES)
def test_the_first_sync_changes_no_byte(project, cluster, cases):
    objects = []
    for number, (text, word, ending) in enumerate(cases):
        comment = "".join(f"# {line}{ending}" for line in text.replace("\r", "\n").split("\n"))
        data = f"[main] {ending}include=openshift-node\t{ending}{comment}[sysctl]{ending}vm.swappiness=1  "
        metadata = {"labels": {"value": word, word or "empty": "key"}, "annotations": {"note": text}}
        config_map = m.config_map(f"c{number}", m.tuned(f"c{number}", data), **metadata)
        config_map["data"]["note"] = text
        config = m.machine_config(f"60-m{number}", kernelArguments=[word or "quiet"])
        unit = {"name": f"u{number}.service", "contents": text}
        config["spec"]["config"] = {"ignition": {"version": "3.2.0"}, "systemd": {"units": [unit]}}
        match = [{"label": "value", "value": word}]
        objects += [m.tuned(f"t{number}", data, priority=number, match=match, **metadata), config_map, config]
    try:
        for obj in objects:
            cluster.admin.create(obj)
        imported(project)
        project.remove("clusters/default/machineconfigpools/worker-rt.yaml")
        assert by_name(as_kubectl_reads(project, cluster)) == by_name(objects)
        assert len(actions(first_sync(project, cluster, objects))) == len(objects)
    finally:
        # The fixtures last for all examples.
        for obj in objects:
            cluster.admin.delete(*identify(obj))
        for name in files(project.root):
            project.remove(name)


def test_what_others_own_is_left_out_with_the_reason(project, cluster):
    owned = m.tuned("owned")
    owned["metadata"]["ownerReferences"] = [
        {"apiVersion": "example.com/v1", "kind": "Site", "name": "a", "uid": "1"}
    ]
    for obj in (
        owned,
        m.machine_config("99-worker-ssh"),
        m.machine_config("50-nto-worker-rt"),
        m.tuned("mine"),
    ):
        cluster.admin.create(obj)
    cluster.admin.create(m.config_map("app", "colour: blue\n", key="config"))
    cluster.admin.create(m.machine_config("99-day-zero", kernelArguments=["a"]), "cluster-bootstrap")
    cluster.admin.create(m.machine_config("75-fix", kernelArguments=["b"]), "compliance-operator")
    cluster.admin.create(m.tuned("theirs", priority=30, annotations=ARGO), "argocd-controller")
    cluster.admin.apply(m.node_config(cgroupMode="v2"), "machine-config-operator")
    said = imported(project)
    assert set(files(project.root)) == {
        "gitsync.yaml",
        "clusters/default/tuneds/mine.yaml",
        "clusters/default/machineconfigpools/worker-rt.yaml",
    }
    for reason in (
        "owned by Site a Tuned owned",
        "owned by an operator MachineConfig 50-nto-worker-rt",
        "owned by the Node Tuning Operator Tuned default",
        "made by the installer MachineConfig 99-day-zero, 99-worker-ssh MachineConfigPool master, worker",
        "made by compliance-operator MachineConfig 75-fix",
        "managed by Argo CD; --adopt imports them Tuned theirs",
        "not node tuning ConfigMap clusters/app",
        "no tuning to manage Node cluster NodePool clusters/batch",
    ):
        assert reason in said

    assert "already in the repository MachineConfigPool worker-rt Tuned mine" in imported(project, "--adopt")
    (written,) = read_documents(files(project.root)["clusters/default/tuneds/theirs.yaml"])
    assert written.value["metadata"]["annotations"] == {"gitsync/adopt": "true"}
    assert len(actions(first_sync(project, cluster, [m.tuned("theirs")]))) == 3


def test_credentials_are_left_out_unless_asked_for(project, cluster):
    secret = m.machine_config("60-registry", files={"/etc/agent.conf": "token%3Dswordfish"})
    for obj in (secret, m.config_map("inner", secret, key="config"), m.tuned("plain")):
        cluster.admin.create(obj)
    said = imported(project)
    assert said.count("[holds-credentials]") == said.count("the file /etc/agent.conf") == 2
    assert "swordfish" not in said + "".join(files(project.root).values())
    said = imported(project, "--include-credentials")
    assert (said.count("[holds-credentials]"), "swordfish" in said) == (2, False)
    assert "".join(files(project.root).values()).count("swordfish") == 2


def test_leaving_out_a_managed_object_warns_that_it_would_be_pruned(project, cluster):
    project.write("a.yaml", [m.machine_config("60-key", files={"/etc/a.key": "x"}), m.tuned("plain")])
    synced(project.sync())
    project.remove("a.yaml")
    assert "a sync would prune it" in imported(project)


def test_a_live_mistake_is_reported_at_its_line_and_the_rest_stays_usable(project, cluster):
    cluster.admin.create(m.tuned("broken", "[sysctl]\nvm.swappiness: 1\n"))
    cluster.admin.create(m.config_map("fine"))
    said = imported(project)
    assert "clusters/default/tuneds/broken.yaml:11: error" in said
    assert "With 1 error, nothing syncs yet" in said
    project.remove("clusters/default/tuneds/broken.yaml")
    assert actions(first_sync(project, cluster, [m.config_map("fine")])) == {
        ("modified", "ConfigMap", "fine"),
        CUSTOM_POOL,
    }


def test_nothing_to_import_writes_nothing(project, cluster):
    cluster.admin.delete("MachineConfigPool", "", "worker-rt")
    result = project.run("import", "new")
    assert (result.code, "no tuning to import" in result.err, files(project.root)) == (2, True, {})


def test_no_file_is_overwritten_unasked(project, cluster):
    cluster.admin.create(m.tuned("one"))
    imported(project)
    path = "clusters/default/tuneds/one.yaml"
    project.write(path, "# Why it is so.\n" + files(project.root)[path])
    before = files(project.root)
    assert "nothing new" in imported(project)
    cluster.admin.apply(m.tuned("one", priority=5), force=True)
    cluster.admin.create(m.config_map("two"))
    refused = project.run("import", ".")
    assert (refused.code, "--overwrite" in refused.err, files(project.root)) == (2, True, before)
    imported(project, "--overwrite")
    assert "priority: 5" in files(project.root)[path]


@pytest.mark.parametrize("obstacle", ["file", "link"])
def test_a_failed_import_leaves_no_trace(project, cluster, tmp_path, obstacle):
    cluster.admin.create(m.config_map("first"))
    cluster.admin.create(m.tuned("last"))
    project.write("clusters/default/README", "")
    if obstacle == "file":
        project.write("clusters/default/tuneds", "")
    else:
        (project.root / "clusters/default/tuneds").symlink_to(tmp_path)
    before = sorted(project.root.rglob("*"))
    assert project.run("import", ".", "--overwrite").code == 2
    assert (sorted(project.root.rglob("*")), list(tmp_path.iterdir())) == (before, [])


HEAD = "# Ours.\nversion: 1\n\nclusters:\n"
HEAD += "- name: old  # 1st\n  context: old\n  paths: [old]\n  # labels: {}\n"
TAIL = "\n# Careful.\nprune: false\n"
ADDED = "- name: edge\n  context: new\n  paths:\n    - clusters/edge\n"


@pytest.fixture
def fleet(project, cluster):
    """A repository with one Tuned, and a cluster with another. Only the context `new` is ever used."""
    config = project.root.parent / "kubeconfig"
    config.write_text(deploy.kubeconfig(new=cluster))
    project.env["GITSYNC_KUBECONFIG"] = str(config)
    project.write("old/a.yaml", m.tuned("old"))
    cluster.admin.create(m.tuned("new"))
    return project


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_second_cluster_is_added_and_every_line_kept(fleet, cluster, ending):
    fleet.write("gitsync.yaml", (HEAD + TAIL).replace("\n", ending))
    imported(fleet, "--cluster", "edge", "--context", "new")
    assert files(fleet.root)["gitsync.yaml"] == (HEAD + ADDED + TAIL).replace("\n", ending)
    result = first_sync(fleet, cluster, [m.tuned("new")], "--cluster", "edge")
    assert actions(result) == {("modified", "Tuned", "new")}


@pytest.mark.parametrize("text", [None, "# Ours.\nversion: 1"])
def test_an_implied_cluster_does_not_get_the_new_ones_files(fleet, text):
    if text:
        fleet.write("gitsync.yaml", text)
    fleet.write("clusters/extra.yaml", m.config_map("extra"))
    assert "default has no context" in imported(fleet, "--cluster", "edge", "--context", "new")
    written = files(fleet.root)["gitsync.yaml"]
    assert written.startswith(text or "version: 1")
    assert read_documents(written)[0].value["clusters"] == [
        {"name": "default", "paths": ["clusters/extra.yaml", "old"]},
        {"name": "edge", "context": "new", "paths": ["clusters/edge"]},
    ]
    assert rules(fleet.run("validate", "-o", "json"), "error") == []


@pytest.mark.parametrize(
    ("text", "flags", "said"),
    [
        (HEAD, "--context new", "with --cluster"),
        (HEAD, "--cluster a,b", "one cluster at a time"),
        (HEAD, "--cluster ../up --context new", "cannot be called"),
        (HEAD, "--cluster edge --context old", "already stands for the cluster old"),
        ("version: 1\n", "--cluster edge", "the current context already stands"),
        (HEAD.replace("[old]", "[.]"), "--cluster edge --context new", "no folder of plain manifests"),
        ("version: 1\nclusters: [{name: a, paths: [old]}]\n", "--cluster edge --context new", "block style"),
        ("version: 1\nclustres: []\n", "--cluster edge --context new", "gitsync.yaml:2"),
    ],
)
def test_an_unclear_addition_is_refused(fleet, text, flags, said):
    fleet.write("gitsync.yaml", text)
    before = files(fleet.root)
    result = fleet.run("import", ".", *flags.split())
    assert (result.code, files(fleet.root)) == (2, before)
    assert said in result.err


def test_an_object_that_is_in_another_file_or_ignored_is_reported(project, cluster):
    project.write("mine.yaml", m.tuned("one", priority=5))
    project.write(".gitignore", "configmaps/\n")
    cluster.admin.create(m.tuned("one"))
    cluster.admin.create(m.config_map("two"))
    said = imported(project)
    assert all(part in said for part in ("in another file", "[import-ignored]", "[import-differs]"))
