"""Reading a hosted cluster, played by a second API server with simulated operators."""

import base64
import json
import socket
import ssl
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from gitsync.cluster import hosted
from gitsync.model.config import ClusterConfig
from gitsync.runtime.deadline import Deadline
from gitsync.sandbox import fleet
from gitsync.sandbox.simulator.simulator import Simulator
from gitsync.sync.clusters import Clusters
from gitsync.sync.reading import rollouts
from tests.support import deploy
from tests.support import manifests as m
from tests.support.certificates import plain_authority
from tests.support.results import synced
from tests.support.waiting import until

SECRETS = "--hosted-secrets"
NOBODY = {"name": "nobody", "namespace": "gitsync-hosted"}
ON_DB_1 = [{"label": "kubernetes.io/hostname", "value": "db-1"}]


@pytest.fixture
def simulator(cluster, second_cluster):
    inside = fleet.attach(cluster.admin, second_cluster.admin, second_cluster.token)
    (made := Simulator(cluster.admin, delay=0, hosted=inside)).settle()
    second_cluster.clear_audit()
    return made


@pytest.fixture
def tuning(project):
    project.write("db.yaml", [m.config_map("mine", m.tuned("mine", match=ON_DB_1)), m.pool("db", ["mine"])])


def row(result):
    assert result.code in (0, 1), result.out + result.err
    [found] = result.json["impact"]
    return found


def is_exact(result):
    return (row(result)["nodes"], row(result)["certain"], row(result)["notes"]) == (["db-1"], True, [])


def problem(result):
    found = row(result)
    assert (found["count"], found["nodes"], found["certain"]) == (3, [], False)
    [note] = found["notes"]
    return note


def put_kubeconfig(cluster, text):
    data = {"kubeconfig": base64.b64encode(text.encode()).decode()}
    metadata = {"name": "hosted-admin-kubeconfig", "namespace": "clusters"}
    cluster.admin.apply(
        {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": data}, force=True
    )


def kubeconfig(server, **parts):
    config = json.loads(server.admin.kubeconfig(server.token))
    for part, settings in parts.items():
        config[f"{part}s"][0][part] |= settings
    return json.dumps(config)


def use_context(project, cluster, second_cluster, token):
    config = json.loads(deploy.kubeconfig(management=cluster, inside=second_cluster))
    config["users"][1]["user"]["token"] = token
    (file := project.root.parent / "kubeconfig").write_text(json.dumps(config))
    project.env["GITSYNC_KUBECONFIG"] = str(file)
    entry = {"name": "management", "context": "management"}
    entry["hostedContexts"] = {"clusters/hosted": "inside"}
    project.write("gitsync.yaml", {"version": 1, "clusters": [entry]})


def test_the_shipped_role_is_enough_for_a_context(project, cluster, second_cluster, simulator, tuning):
    deploy.install(second_cluster, "hosted-reader")
    use_context(project, cluster, second_cluster, second_cluster.admin.token("gitsync-hosted", "reader"))
    until(lambda: is_exact(project.diff()), "the role to take effect", 10)
    assert "db-1 (NodePool clusters/db)" in project.run("diff").out
    # A context comes before the Secret.
    put_kubeconfig(cluster, "")
    assert is_exact(project.diff(SECRETS))
    second_cluster.admin.apply({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": NOBODY})
    use_context(project, cluster, second_cluster, second_cluster.admin.token("gitsync-hosted", "nobody"))
    assert "no right to list nodes" in problem(project.diff())
    project.write("gitsync.yaml", (project.root / "gitsync.yaml").read_text().replace("inside", "typo"))
    assert "no context 'typo'" in problem(project.diff())


def test_the_secret_is_read_only_when_asked_and_allowed(project, cluster, simulator, tuning, tmp_path):
    assert "not verified" in problem(project.diff())
    account = {"name": "gitsync", "namespace": "gitsync"}
    cluster.admin.apply({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": account})
    token = cluster.admin.token("gitsync", "gitsync")
    file = str(cluster.write_kubeconfig(tmp_path / "kubeconfig", token=token))

    def view():
        with Clusters(kubeconfig=file, hosted_secrets=True) as clusters:
            views = clusters.reader(ClusterConfig()).hosted.views(["clusters/hosted"], Deadline(60))
        return views["clusters/hosted"]

    assert "forbidden" in view().problem
    deploy.install(cluster, "hosted-secrets")
    until(lambda: not view().problem, "the role to take effect")
    assert {ref.kind for ref in view().objects if ref.name == "db-1"} == {"CoreNode", "Profile"}


def test_a_sync_writes_nothing_there_and_looks_only_while_it_matters(
    project, cluster, second_cluster, simulator
):
    def looked_at():
        with Clusters(kubeconfig=str(cluster.kubeconfig), hosted_secrets=True) as clusters:
            return list(rollouts(clusters.reader(ClusterConfig()), Deadline(60)).hosted)

    assert looked_at() == []
    project.write("db.yaml", [m.config_map("mine", m.tuned("mine", match=ON_DB_1)), m.pool("db", ["mine"])])
    project.write("gitsync.yaml", {"version": 1, "rollout": {"waves": [{"name": "all", "soak": "1h"}]}})
    result = synced(project.sync(SECRETS))
    assert is_exact(result) and second_cluster.token not in result.out + result.err
    assert looked_at() == ["clusters/hosted"]
    assert [request for request in second_cluster.audit() if request["user"] == "tester"] == []


def test_explain_and_snapshots_know_hosted_nodes(project, second_cluster, simulator, tuning, tmp_path):
    def profile(name, *flags):
        [group] = project.run("explain", name, "-o", "json", *flags).json["groups"]
        return group["profile"]["name"]

    assert profile("db-1", SECRETS) == profile("db-0", SECRETS, "--after") == "openshift-node"
    assert profile("clusters/hosted/db-1", SECRETS, "--after") == "mine"
    assert "in NodePool clusters/db" in project.run("explain", "db-1", SECRETS).out
    assert project.run("explain", "db-1").code == 2

    namesake = {"name": "rt-0", "labels": {"hypershift.openshift.io/nodePool": "db"}}
    second_cluster.admin.apply({"apiVersion": "v1", "kind": "Node", "metadata": namesake})
    refusal = project.run("explain", "rt-0", SECRETS)
    assert refusal.code == 2 and "node/rt-0" in refusal.err and "clusters/hosted/rt-0" in refusal.err

    (file := tmp_path / "snapshot.json").write_text(project.run("snapshot", SECRETS).out)
    assert second_cluster.token not in file.read_text()
    assert is_exact(project.diff("--snapshot", file))
    assert profile("db-1", "--snapshot", file, "--after") == "mine"


def test_a_kubeconfig_from_a_secret_is_only_data(project, cluster, second_cluster, tuning, tmp_path):
    ran, token = tmp_path / "ran", second_cluster.token
    plugin = {"apiVersion": "client.authentication.k8s.io/v1", "command": "touch", "args": [str(ran)]}
    assert "not found" in problem(project.diff(SECRETS))
    for text, said in (
        (kubeconfig(second_cluster, user={"exec": plugin}), "run a plugin"),
        (kubeconfig(second_cluster, user={"auth-provider": {"name": "oidc"}}), "run a plugin"),
        (kubeconfig(second_cluster, user={"tokenFile": str(ran)}), "name a file"),
        (kubeconfig(second_cluster, user={"client-key": str(ran)}), "name a file"),
        (kubeconfig(second_cluster, cluster={"certificate-authority": str(ran)}), "name a file"),
        (kubeconfig(second_cluster, cluster={"proxy-url": second_cluster.url}), "name a proxy"),
        (kubeconfig(second_cluster, user={"as": "someone"}), "act as"),
        (kubeconfig(second_cluster).replace("https://", "http://"), "no https://"),
        (kubeconfig(second_cluster).replace("https://", f"https://a:{token}@"), "no https://"),
        (kubeconfig(second_cluster, user={"token": f"{token}\nmore"}), "no usable token"),
        (kubeconfig(second_cluster, user={"token": "wrong-token"}), "Unauthorized"),
        (kubeconfig(second_cluster, cluster={"certificate-authority-data": "AAAA"}), "certificates"),
        (f"users: [{{token: {token}", "not well formed"),
        ("[]", "no https://"),
    ):
        put_kubeconfig(cluster, text)
        result = project.diff(SECRETS, "--verbose")
        assert said in problem(result) and token not in result.out + result.err
    assert not ran.exists()


def test_a_silent_cluster_is_unknown_and_the_pass_goes_on(project, cluster, tuning, monkeypatch):
    monkeypatch.setattr(hosted, "SECONDS_EACH", 0.5)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"https://127.0.0.1:{silent.getsockname()[1]}"
        put_kubeconfig(cluster, kubeconfig(cluster, cluster={"server": address}))
        assert "no answer within 0.5s" in problem(project.diff(SECRETS))
        assert "no answer" in project.run("explain", "db-1", SECRETS).err


class _Nonsense(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.callers.append(self.connection.getpeercert()["subject"])
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b'{"items": [1]}')

    def log_message(self, *_):
        pass


def test_a_client_certificate_is_shown_and_its_key_not_left_behind(
    project, cluster, tuning, tmp_path, monkeypatch
):
    """This is the form that HyperShift writes. The sandbox's servers take only tokens."""
    tls, authority = plain_authority(tmp_path, "IP:127.0.0.1")
    tls.verify_mode = ssl.CERT_REQUIRED
    tls.load_verify_locations(authority)
    ca, certificate, key = (
        base64.b64encode((tmp_path / name).read_bytes()).decode() for name in ("ca.crt", "tls.crt", "tls.key")
    )
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    with ThreadingHTTPServer(("127.0.0.1", 0), _Nonsense) as server:
        server.socket, server.callers = tls.wrap_socket(server.socket, server_side=True), []
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        place = {"server": f"https://127.0.0.1:{server.server_port}", "certificate-authority-data": ca}
        user = {"token": "", "client-certificate-data": certificate, "client-key-data": key}
        put_kubeconfig(cluster, kubeconfig(cluster, cluster=place, user=user))
        try:
            assert "not that of an API server" in problem(project.diff(SECRETS))
        finally:
            server.shutdown()
    assert server.callers == [((("commonName", "server"),),)]
    assert list(scratch.iterdir()) == []
