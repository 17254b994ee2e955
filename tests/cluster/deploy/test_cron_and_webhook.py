"""The cron and webhook overlays on a real API server, used with the accounts that they ship."""

import base64
import itertools
import json
import re
import shutil
import signal

import pytest
import urllib3

from gitsync.cli.new_repository import layout_files
from gitsync.kinds.watched import WATCHED
from gitsync.model.errors import ClusterError
from gitsync.model.objects import dig
from gitsync.sandbox import definitions, fleet
from gitsync.sandbox.admin import MERGE, Admin
from gitsync.sandbox.simulator.simulator import Simulator
from tests.support import deploy, telco
from tests.support.apiserver import SharedServer, new_server
from tests.support.planning import patched
from tests.support.waiting import until

NTO = "openshift-cluster-node-tuning-operator"
KATA = "openshift-sandboxed-containers-operator"
WRITER, READER, ONCALL = "gitsync", "gitsync-reader", "oncall"
RBAC = "rbac.authorization.k8s.io"
WORKLOADS = {"CronJob": ("spec", "jobTemplate", "spec", "template"), "Deployment": ("spec", "template")}
# The starter repository's manifests hold every kind. Here they all go to the pod's own cluster.
ONE_CLUSTER = {
    "version": 1,
    "tunings": "tunings",
    "clusters": [{"name": "here", "namespace": "clusters", "paths": ["clusters"]}],
}


def manifest(api_version, kind, name, namespace=None, **parts):
    metadata = {"name": name} | ({"namespace": namespace} if namespace else {})
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **parts}


def route_crd():
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    spec = {
        "group": "route.openshift.io",
        "names": {"kind": "Route", "plural": "routes"},
        "scope": "Namespaced",
        "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
    }
    return manifest(
        "apiextensions.k8s.io/v1", "CustomResourceDefinition", "routes.route.openshift.io", spec=spec
    )


def refusal(client, method, kind, namespace="", name="", body=None, dry_run=False):
    """Why the server forbids the request, or None if it is carried out."""
    try:
        client.request(
            method,
            client.resource(kind).path(namespace, name),
            body,
            query={"dryRun": "All"} if dry_run else None,
            content_type=MERGE if method == "PATCH" else "application/json",
        )
    except ClusterError as error:
        if error.status != 403:
            raise
        return error.cause
    return None


def await_binding(admin, binding):
    """Until the authorizer, which works from a cache, grants all that the binding gives."""
    namespace, role = binding["metadata"].get("namespace", ""), binding["roleRef"]
    rules = admin.get(role["kind"], namespace if role["kind"] == "Role" else "", role["name"])["rules"]
    for subject, rule in itertools.product(binding["subjects"], rules):
        wanted = {
            "namespace": namespace,
            "group": rule["apiGroups"][0],
            "resource": rule["resources"][0],
            "name": rule.get("resourceNames", [""])[0],
            "verb": rule["verbs"][-1],
        }
        user = f"system:serviceaccount:{subject['namespace']}:{subject['name']}"
        review = manifest(
            "authorization.k8s.io/v1",
            "SubjectAccessReview",
            "",
            spec={"user": user, "resourceAttributes": wanted},
        )
        until(lambda review=review: admin.create(review)["status"]["allowed"], f"{user} to have {wanted}")


class Installation:
    """Both overlays, side by side, with the add-on for NodePools and the operator role bound."""

    FOLDERS = ("cron", "webhook", "hypershift")

    def __init__(self, server):
        self.server, self.admin = server, server.admin
        self.admin.create(route_crd())
        definitions.await_served(self.admin)
        deploy.install(server, *self.FOLDERS)
        deploy.put_secret(server, "gitsync-webhook", secret="a secret shared with the forge")
        self.admin.create(manifest("v1", "ServiceAccount", ONCALL, "gitsync"))
        oncall = manifest(
            f"{RBAC}/v1",
            "RoleBinding",
            ONCALL,
            "gitsync",
            roleRef={"apiGroup": RBAC, "kind": "Role", "name": "gitsync-operator"},
            subjects=[{"kind": "ServiceAccount", "name": ONCALL, "namespace": "gitsync"}],
        )
        self.admin.create(oncall)
        for obj in (*deploy.build("base"), *deploy.build("hypershift"), oncall):
            if obj["kind"].endswith("RoleBinding"):
                await_binding(self.admin, obj)
        self.tokens = {name: self.admin.token("gitsync", name) for name in (WRITER, READER, ONCALL)}
        self.clients = {name: Admin(server.url, server.ca_file, token) for name, token in self.tokens.items()}

        scale = ("PATCH", "NodePool", "clusters", "web", {"spec": {"replicas": 0}})
        until(lambda: refusal(self.clients[WRITER], *scale, dry_run=True), "the admission policy")
        pause = ("PATCH", "MachineConfigPool", "", "worker", {"spec": {"paused": True}})
        until(lambda: refusal(self.clients[WRITER], *pause, dry_run=True), "the pools' admission policy")
        bare = manifest("v1", "Pod", "bare", "gitsync", spec={"containers": [{"name": "c", "image": "i"}]})
        until(
            lambda: (
                "restricted" in (refusal(self.admin, "POST", "Pod", "gitsync", "", bare, dry_run=True) or "")
            ),
            "Pod Security to be enforced",
        )
        # Made last, so that it takes all of the above for the seeded state.
        self.turns = SharedServer(server)

    def pod(self, template):
        """The pod as the server would store it. Pod Security admission judges it on the way."""
        pod = manifest("v1", "Pod", "trial", "gitsync", spec=template["spec"])
        return self.admin.request("POST", "/api/v1/namespaces/gitsync/pods", pod, query={"dryRun": "All"})

    def container(self, kind, root, repository):
        pod = self.pod(dig(self.admin.get(kind, "gitsync", "gitsync"), *WORKLOADS[kind]))
        token = self.tokens[pod["spec"]["serviceAccountName"]]
        return deploy.Container(self.server, pod, root, {"GITSYNC_REPO": repository.root.as_uri()}, token)

    def kubeconfig(self, account, folder):
        return self.server.write_kubeconfig(folder / account, token=self.tokens[account])


@pytest.fixture(scope="module")
def _installation():
    with new_server() as server:
        installation = Installation(server)
        yield installation
        for client in installation.clients.values():
            client.close()


@pytest.fixture
def installed(_installation):
    _installation.turns.reset()
    return _installation


@pytest.fixture
def repository(offline):
    for path, content in layout_files().items():
        offline.write(path, content)
    offline.write("gitsync.yaml", ONE_CLUSTER)
    offline.commit()
    return offline


def succeed(container):
    done = container.run()
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def test_the_base_needs_no_namespace_that_a_cluster_may_lack():
    assert {dig(obj, "metadata", "namespace") for obj in deploy.build("base")} == {None, "gitsync", NTO}
    assert "Namespace" not in {obj["kind"] for obj in (*deploy.build("hypershift"), *deploy.build("kata"))}


@pytest.mark.parametrize("overlay", ["cron", "webhook", "fleet"])
def test_pods_meet_the_restricted_level(installed, overlay):
    (workload,) = (obj for obj in deploy.build(overlay) if obj["kind"] in WORKLOADS)
    (container,) = installed.pod(dig(workload, *WORKLOADS[workload["kind"]]))["spec"]["containers"]
    assert container["securityContext"]["readOnlyRootFilesystem"]


def test_the_route_exposes_only_the_hook_of_the_loop(installed):
    route, service, loop, cron = (
        installed.admin.get(kind, "gitsync", "gitsync")
        for kind in ("Route", "Service", "Deployment", "CronJob")
    )
    assert (route["spec"]["path"], route["spec"]["to"]["name"]) == ("/hook", "gitsync")
    (port,) = service["spec"]["ports"]
    (listening,) = loop["spec"]["template"]["spec"]["containers"][0]["ports"]
    assert route["spec"]["port"]["targetPort"] == port["name"]
    assert port["targetPort"] == listening["name"]
    selector = service["spec"]["selector"].items()
    assert selector <= dig(loop, *WORKLOADS["Deployment"], "metadata", "labels").items()
    assert not selector <= dig(cron, *WORKLOADS["CronJob"], "metadata", "labels").items()


def test_the_cron_pod_creates_repairs_and_prunes_every_kind(installed, repository, tmp_path):
    admin = installed.admin
    container = installed.container("CronJob", tmp_path, repository)

    done = succeed(container)
    assert all(isinstance(json.loads(line), dict) for line in done.stderr.splitlines())
    assert admin.get("NodePool", "clusters", "web")["spec"]["tuningConfig"] == [{"name": "web-server-web"}]
    assert admin.get("Node", "", "cluster")["spec"] == {"workerLatencyProfile": "Default"}
    assert {event["metadata"]["namespace"] for event in admin.list("Event")} >= {"default", "clusters", NTO}

    admin.patch("Tuned", NTO, "search", {"spec": {"managementState": "Unmanaged"}})
    succeed(container)
    assert "managementState" not in admin.get("Tuned", NTO, "search")["spec"]

    for file in (repository.root / "clusters/standalone").iterdir():
        file.unlink()
    spec = {"tuningConfig": []}
    repository.write(
        "clusters/management/nodepools/batch.yaml",
        manifest("hypershift.openshift.io/v1beta1", "NodePool", "batch", spec=spec),
    )
    repository.commit()
    succeed(container)
    requests = [request for request in installed.server.audit() if request["user"].endswith(f":{WRITER}")]
    assert {request["resource"] for request in requests if request["verb"] == "delete"} == {
        "configmaps",
        "containerruntimeconfigs",
        "kubeletconfigs",
        "machineconfigs",
        "performanceprofiles",
        "tuneds",
    }
    assert [request for request in requests if request["code"] == 403] == []
    assert admin.find("KataConfig", "", "kata")


def test_a_failed_cron_pod_says_why(installed, repository, tmp_path):
    repository.write("clusters/broken.yaml", "kind: [\n")
    repository.commit()
    container = installed.container("CronJob", tmp_path, repository)
    assert container.run().returncode == 2
    assert "clusters/broken.yaml" in container.termination_log.read_text()


def test_the_loop_pod_syncs_answers_its_probes_and_stops(installed, repository, tmp_path):
    container = installed.container("Deployment", tmp_path / "pod", repository)
    assert f"--listen=0.0.0.0:{container.spec['ports'][0]['containerPort']}" in container.args
    log = tmp_path / "log"
    with log.open("w") as output:
        loop = repository.spawn(
            *container.arguments(), "--listen=127.0.0.1:0", env=container.env, stdout=output, stderr=output
        )
    port = until(lambda: re.search(r"127\.0\.0\.1:(\d+)", log.read_text()), "the loop to name its port")[1]

    def status(method, path):
        return urllib3.request(method, f"http://127.0.0.1:{port}{path}", timeout=60, retries=False).status

    until(lambda: dig(installed.admin.get("NodePool", "clusters", "web"), "spec", "tuningConfig"), "a write")
    for probe in ("livenessProbe", "readinessProbe"):
        until(lambda probe=probe: status("GET", container.spec[probe]["httpGet"]["path"]) == 200, probe)
    assert status("POST", "/hook") == 401
    loop.send_signal(signal.SIGTERM)
    assert loop.wait(60) == 0, log.read_text()


def test_the_reader_can_diff_and_take_a_snapshot(installed, repository, tmp_path):
    reader = ("--kubeconfig", installed.kubeconfig(READER, tmp_path))
    before = repository.diff(*reader)
    assert before.code == 1, before
    assert before.json == repository.diff("--kubeconfig", installed.server.kubeconfig).json

    succeed(installed.container("CronJob", tmp_path / "pod", repository))
    assert repository.diff(*reader).code == 0
    snapshot = repository.run("snapshot", *reader)
    assert snapshot.code == 0, snapshot
    assert "web-server-web" in snapshot.out


def test_the_operator_role_steers_the_cron_pod(installed, repository, tmp_path):
    def oncall(*argv):
        result = repository.run(*argv, "--kubeconfig", installed.kubeconfig(ONCALL, tmp_path))
        assert result.code == 0, result
        return result

    container = installed.container("CronJob", tmp_path / "pod", repository)
    repository.write("gitsync.yaml", ONE_CLUSTER | {"rollout": {"approvalAbove": 1}})
    revision = repository.commit()
    succeed(container)
    oncall("suspend", "--reason", "audit")
    assert "audit" in oncall("status").out
    oncall("resume")
    assert not installed.admin.find("KataConfig", "", "kata")
    oncall("approve", repository.diff("--kubeconfig", installed.server.kubeconfig).json["digest"])
    succeed(container)
    assert installed.admin.find("KataConfig", "", "kata")
    assert '"taken":true' in installed.admin.get("ConfigMap", "gitsync", "gitsync-control")["data"]["control"]
    # This pass judges the rollouts, without the rights of the optional add-ons.
    succeed(container)
    assert revision[:7] in oncall("history").out


def test_the_kata_add_on_lets_the_writer_list_the_feature_gates(installed):
    gates = (installed.clients[WRITER], "GET", "ConfigMap", KATA)
    installed.admin.create(manifest("v1", "Namespace", KATA))
    assert refusal(*gates)
    deploy.install(installed.server, "kata")
    until(lambda: not refusal(*gates), "the Role to take effect")


def allowed(client, verb, group, resource, name=""):
    asked = {"resourceAttributes": {"verb": verb, "group": group, "resource": resource, "name": name}}
    path = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"
    return client.request("POST", path, {"spec": asked})["status"]["allowed"]


def test_both_accounts_can_tell_the_release_and_read_a_rendered_config(installed):
    for client in (installed.clients[WRITER], installed.clients[READER]):
        assert not allowed(client, "get", "", "namespaces", "kube-system")
        assert allowed(client, "get", "machineconfiguration.openshift.io", "machineconfigs", "rendered-1")
        assert all(
            allowed(client, verb, "config.openshift.io", "clusterversions") for verb in ("get", "list")
        )
        assert allowed(client, "list", "machineconfiguration.openshift.io", "machineosconfigs")


def test_the_control_planes_add_on(installed):
    rights = [("list", each.group, each.plural) for each in WATCHED if each.name != "RenderedConfig"]

    def granted():
        return [allowed(installed.clients[WRITER], *right) for right in rights]

    assert granted() == [False, False, False]
    deploy.install(installed.server, "control-planes")
    until(lambda: all(granted()), "the ClusterRole to take effect")
    installed.admin.delete("ClusterRoleBinding", "", "gitsync-read-control-planes")
    until(lambda: not any(granted()), "the right to go")


def with_components(installed, overlay, tmp_path, components):
    """The built objects, and the admitted pod with its container and its settings."""
    folder = shutil.copytree(deploy.CHECKOUT / "examples/deploy", tmp_path / "deploy") / overlay
    with (folder / "kustomization.yaml").open("a") as file:
        file.write(f"components: [{components}]\n")
    built = {(obj["kind"], obj["metadata"]["name"]): obj for obj in deploy.build(folder)}
    (template,) = (dig(obj, *WORKLOADS[kind]) for (kind, _), obj in built.items() if kind in WORKLOADS)
    pod = installed.pod(template)["spec"]
    (container,) = pod["containers"]
    settings = built["Secret", container["envFrom"][0]["secretRef"]["name"]]["data"]
    return built, pod, container, settings


@pytest.mark.parametrize("overlay", ["cron", "webhook", "fleet"])
def test_the_notify_component_fits_each_overlay(installed, overlay, tmp_path):
    _, pod, container, settings = with_components(installed, overlay, tmp_path, "../proxy, ../notify")
    (mount,) = (each for each in container["volumeMounts"] if each["name"] == "notify")
    (secret,) = (each["secret"] for each in pod["volumes"] if each["name"] == "notify")
    assert base64.b64decode(settings["GITSYNC_NOTIFY_FILE"]).decode() == f"{mount['mountPath']}/urls"
    assert (secret["secretName"], "GITSYNC_REPO" in settings) == ("gitsync-notify", True)


@pytest.mark.parametrize("overlay", ["cron", "webhook", "fleet"])
def test_the_proxy_component_fits_each_overlay(installed, overlay, tmp_path):
    built, pod, container, settings = with_components(installed, overlay, tmp_path, "../proxy")
    assert {"GITSYNC_REPO", "HTTPS_PROXY", "NO_PROXY"} <= settings.keys()
    (mount,) = (each for each in container["volumeMounts"] if each["name"] == "trusted-ca")
    (bundle,) = (each["configMap"] for each in pod["volumes"] if each["name"] == "trusted-ca")
    trusted = base64.b64decode(settings["SSL_CERT_FILE"]).decode()
    assert trusted == f"{mount['mountPath']}/{bundle['items'][0]['path']}"
    assert (
        "config.openshift.io/inject-trusted-cabundle"
        in built["ConfigMap", bundle["name"]]["metadata"]["labels"]
    )


def test_the_cron_alerts_use_only_series_that_openshift_exports():
    (rules,) = (obj for obj in deploy.build("monitoring") if obj["kind"] == "PrometheusRule")
    said = " ".join(rule["expr"] for group in rules["spec"]["groups"] for rule in group["rules"])
    series = set(re.findall(r"kube_\w+", said))
    # Its kube-state-metrics runs with --metric-denylist=^kube_.+_created$.
    assert "kube_cronjob_info" in series and not [name for name in series if name.endswith("_created")]


CONFIG_MAP = manifest("v1", "ConfigMap", "new")
LABEL = {"metadata": {"labels": {"a": "b"}}}
FORBIDDEN = [
    (WRITER, "DELETE", "NodePool", "clusters", "web", None),
    (WRITER, "POST", "NodePool", "clusters", "", fleet.node_pool("new")),
    (WRITER, "GET", "NodePool", "", "", None),
    (WRITER, "DELETE", "KataConfig", "", "kata", None),
    (WRITER, "DELETE", "Node", "", "cluster", None),
    (WRITER, "POST", "Node", "", "", manifest("config.openshift.io/v1", "Node", "other", spec={})),
    (WRITER, "PATCH", "CoreNode", "", "worker-0", LABEL),
    (WRITER, "DELETE", "MachineConfigPool", "", "worker-rt", None),
    (READER, "PATCH", "MachineConfigPool", "", "worker", LABEL),
    (WRITER, "PATCH", "Profile", NTO, "worker-0", LABEL),
    (WRITER, "POST", "Tuned", "default", "", manifest("tuned.openshift.io/v1", "Tuned", "new", spec={})),
    (WRITER, "POST", "ConfigMap", "kube-system", "", CONFIG_MAP),
    (WRITER, "GET", "ConfigMap", "", "", None),
    (WRITER, "GET", "Namespace", "", "default", None),
    (WRITER, "GET", "CustomResourceDefinition", "", "routes.route.openshift.io", None),
    (WRITER, "PATCH", "CronJob", "gitsync", "gitsync", LABEL),
    (WRITER, "DELETE", "ValidatingAdmissionPolicyBinding", "", "gitsync-nodepool-fields", None),
    *((account, "GET", "Secret", "gitsync", "gitsync-webhook", None) for account in (WRITER, READER, ONCALL)),
    *((account, "GET", "Secret", "clusters", "", None) for account in (WRITER, READER, ONCALL)),
    (READER, "PATCH", "NodePool", "clusters", "web", {"spec": {"tuningConfig": []}}),
    (READER, "POST", "ConfigMap", "gitsync", "", CONFIG_MAP),
    (ONCALL, "PUT", "ConfigMap", "gitsync", "new", CONFIG_MAP),
    (ONCALL, "DELETE", "ConfigMap", "gitsync", "gitsync-control", None),
    (ONCALL, "PATCH", "NodePool", "clusters", "web", {"spec": {"tuningConfig": []}}),
]


@pytest.mark.parametrize("case", FORBIDDEN, ids=lambda case: "-".join(filter(None, case[:5])))
def test_rbac_forbids(installed, case):
    account, *request = case
    assert f'User "system:serviceaccount:gitsync:{account}" cannot' in refusal(
        installed.clients[account], *request
    )


def test_the_reader_has_only_get_and_list():
    objects = [
        obj for folder in ("base", "hypershift", "kata", "control-planes") for obj in deploy.build(folder)
    ]
    roles = {(obj["kind"], obj["metadata"].get("namespace"), obj["metadata"]["name"]): obj for obj in objects}
    verbs = set()
    for binding in objects:
        if READER in (subject["name"] for subject in binding.get("subjects", [])):
            kind, name = binding["roleRef"]["kind"], binding["roleRef"]["name"]
            role = roles[kind, binding["metadata"]["namespace"] if kind == "Role" else None, name]
            verbs.update(*(rule["verbs"] for rule in role["rules"]))
    assert verbs == {"get", "list"}


@pytest.mark.parametrize(
    "patch",
    [
        {"spec": {"replicas": 0}},
        {"spec": {"replicas": None}},
        {"spec": {"pausedUntil": "true"}},
        {"spec": {"release": {"image": "registry.example.com/release:4.21.0"}}},
        {"spec": {"tuningConfig": [{"name": "a"}], "replicas": 13}},
        LABEL,
        {"metadata": {"annotations": None}},
        {"metadata": {"finalizers": ["example.com/hold"]}},
        {
            "metadata": {
                "ownerReferences": [{"apiVersion": "v1", "kind": "ConfigMap", "name": "a", "uid": "b"}]
            }
        },
    ],
    ids=json.dumps,
)
def test_the_policy_confines_the_writer_and_nobody_else(installed, patch):
    request = ("PATCH", "NodePool", "clusters", "web", patch)
    assert "gitsync-nodepool-fields" in refusal(installed.clients[WRITER], *request)
    assert refusal(installed.admin, *request, dry_run=True) is None


def noted(note, **spec):
    return {"metadata": {"annotations": {"gitsync/paused": note}}, "spec": spec}


TIME, LATER = "2030-01-01T10:00:00Z", "2030-01-01T12:00:00.5+01:00"
OURS = noted("why", paused=True)
# What the pool is like, what the writer sends, and whether that is allowed.
POOL_WRITES = [
    ({}, OURS, True),
    ({}, {"metadata": {"labels": {"a": "b"}}, "spec": {"maxUnavailable": 2}}, True),
    (OURS, noted(None, paused=False), True),
    (OURS, noted("another reason", paused=True), True),
    (noted("why", paused=False), noted(None, paused=False), True),
    ({"spec": {"paused": True}}, {"spec": {"maxUnavailable": 2}}, True),
    ({}, {"spec": {"paused": True}}, False),
    ({}, noted("why"), False),
    ({}, {"spec": {"configuration": {"name": "rendered-old"}}}, False),
    ({}, {"spec": {"configuration": None}}, False),
    ({}, {"metadata": {"annotations": {"a": "b"}}}, False),
    ({}, {"metadata": {"finalizers": ["example.com/hold"]}}, False),
    (OURS, noted(None), False),
    (OURS, {"spec": {"paused": False}}, False),
    ({"spec": {"paused": True}}, noted(None, paused=False), False),
    ({"spec": {"paused": True}}, {"spec": {"paused": None}}, False),
    ({"spec": {"paused": True}}, OURS, False),
]
NODE_POOL_WRITES = [
    ({}, noted("why", pausedUntil=TIME), True),
    (noted("why", pausedUntil=TIME), noted("why", pausedUntil=LATER), True),
    (noted("why", pausedUntil=TIME), noted(None, pausedUntil=None), True),
    (noted("why"), noted(None, pausedUntil=None), True),
    ({"spec": {"pausedUntil": "2020-01-01T00:00:00Z"}}, noted("why", pausedUntil=TIME), True),
    ({"spec": {"pausedUntil": "true"}}, {"spec": {"tuningConfig": [{"name": "a"}]}}, True),
    ({}, {"spec": {"pausedUntil": TIME}}, False),
    ({}, noted("why", pausedUntil="true"), False),
    ({}, noted("why", pausedUntil=TIME, replicas=0), False),
    ({}, {"metadata": {"annotations": {"a": "b"}}}, False),
    (noted("why", pausedUntil=TIME), noted(None), False),
    ({"spec": {"pausedUntil": TIME}}, noted(None, pausedUntil=None), False),
    ({"spec": {"pausedUntil": TIME}}, noted("why"), False),
    ({"spec": {"pausedUntil": "true"}}, noted("why", pausedUntil=TIME), False),
]


@pytest.mark.parametrize(
    ("target", "field", "policy", "cases"),
    [
        (("MachineConfigPool", "", "worker"), "paused", "gitsync-pool-fields", POOL_WRITES),
        (("NodePool", "clusters", "web"), "pausedUntil", "gitsync-nodepool-fields", NODE_POOL_WRITES),
    ],
    ids=["MachineConfigPool", "NodePool"],
)
def test_the_writer_may_make_and_end_only_a_pause_of_its_own(installed, target, field, policy, cases):
    for state, patch, allowed in cases:
        installed.admin.patch(*target, state)
        refused = refusal(installed.clients[WRITER], "PATCH", *target, patch, dry_run=True)
        installed.admin.patch(*target, noted(None, **{field: None}))
        assert refused is None if allowed else policy in (refused or ""), (state, patch, refused)
        assert "resulted in error" not in (refused or "")


def test_the_writer_may_create_a_pool(installed):
    def creating(parts):
        pool = patched(fleet.machine_config_pool("edge"), parts)
        return refusal(installed.clients[WRITER], "POST", "MachineConfigPool", body=pool, dry_run=True)

    assert (creating({}), creating(OURS)) == (None, None)
    assert "only together with" in creating({"spec": {"paused": True}})
    assert "spec.configuration" in creating({"spec": {"configuration": {"name": "rendered-old"}}})


def test_the_writer_creates_changes_and_releases_a_pool(installed, offline, tmp_path):
    (tmp_path / "kubeconfig").write_text(installed.admin.kubeconfig(installed.tokens[WRITER]))
    offline.env["GITSYNC_KUBECONFIG"] = str(tmp_path / "kubeconfig")
    edge = fleet.machine_config_pool("edge")
    changed = patched(edge, {"metadata": {"labels": {"a": "b"}}, "spec": {"maxUnavailable": 2}})
    for pool, manage, action in (
        (edge, True, "added"),
        (changed, True, "modified"),
        (changed, False, "released"),
    ):
        offline.write("gitsync.yaml", {"version": 1, "managePools": manage})
        offline.write("pool.yaml", pool)
        result = offline.sync("--allow-empty")
        assert (result.code, [change["action"] for change in result.json["changes"]]) == (0, [action]), result
    assert installed.admin.get("MachineConfigPool", "", "edge")["spec"] == changed["spec"]


@pytest.mark.parametrize("change", [telco.STANDALONE, telco.IN_PLACE], ids=["standalone", "hosted"])
def test_the_writer_pauses_and_unpauses_a_pool(installed, offline, tmp_path, change):
    offline.env["GITSYNC_KUBECONFIG"] = str(installed.kubeconfig(WRITER, tmp_path))
    configs = [change.config("a"), change.config("b")]
    operators = Simulator(installed.admin, delay=0)
    change.write(offline, change.files([], configs), oneReboot=False)
    assert offline.sync().code == 0
    operators.settle()
    operators.forget_reboots()

    change.write(offline, change.files([], [change.config(name, "off") for name in "ab"]), oneReboot=True)
    with operators:
        result = offline.sync()
    assert (result.code, result.json["result"]) == (0, "synced"), result
    assert telco.pauses(result) == ["pause", "unpause"]
    operators.settle()
    assert (change.is_paused(installed.admin), change.reboots(operators)) == (False, {1})


def test_without_the_right_to_pause_nothing_is_written(installed, offline, tmp_path):
    offline.env["GITSYNC_KUBECONFIG"] = str(installed.kubeconfig(WRITER, tmp_path))
    roles = [obj for obj in deploy.build("base") if obj["kind"] == "ClusterRole"]
    trial = ("PATCH", "MachineConfigPool", "", "worker-rt", LABEL)

    def without_patch(rule):
        if "machineconfigpools" not in rule.get("resources", ()):
            return rule
        return rule | {"verbs": [verb for verb in rule["verbs"] if verb != "patch"] or ["get"]}

    try:
        for role in roles:
            installed.admin.apply(role | {"rules": list(map(without_patch, role["rules"]))})
        until(lambda: refusal(installed.clients[WRITER], *trial, dry_run=True), "the right to go")
        telco.STANDALONE.write(offline, telco.STANDALONE.five(), oneReboot=True)
        result = offline.sync()
    finally:
        for role in roles:
            installed.admin.apply(role)
        until(lambda: not refusal(installed.clients[WRITER], *trial, dry_run=True), "the right to return")
    assert (result.code, [change for change in result.json["changes"] if change["written"]]) == (2, [])
    assert "patch on machineconfigpools" in result.out
    assert installed.admin.list("PerformanceProfile") == []
