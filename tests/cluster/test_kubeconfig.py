"""A kubeconfig means to gitsync what it means to kubectl."""

import base64
import json
import subprocess

import pytest

from gitsync.cluster.access import Access
from gitsync.cluster.connection import Connection
from gitsync.runtime.deadline import Deadline
from tests.support import manifests as m
from tests.support.certificates import as_strict_as_python_3_13, plain_authority
from tests.support.programs import program
from tests.support.proxy import Proxy
from tests.support.results import managed_writes, rules, synced
from tests.support.tunnel import forward_proxy, resolve_to_loopback


@pytest.fixture
def configure(project, cluster, tmp_path):
    """Changes the project's kubeconfig. None takes a setting out."""
    project.write("a.yaml", m.machine_config("a", kernelArguments=["nosmt"]))

    def change(**parts):
        config = json.loads(cluster.kubeconfig.read_text())
        for part, settings in parts.items():
            entry = config[f"{part}s"][0]
            entry[part] = {key: value for key, value in (entry[part] | settings).items() if value is not None}
        (file := tmp_path / "kubeconfig").write_text(json.dumps(config))
        project.env["GITSYNC_KUBECONFIG"] = str(file)
        return str(file)

    return change


def test_a_user_without_rights_is_refused_whoever_acts_as_it(project, cluster, configure):
    configure(user={"as": "nobody"})
    result = project.sync()
    assert (result.code, rules(result, "error"), managed_writes(cluster)) == (2, ["forbidden"], [])
    assert "nobody" in result.out
    configure(user={"as-groups": ["system:masters"]})
    assert rules(project.sync(), "error") == ["bad-kubeconfig"]
    configure(user={"as": "nobody", "as-groups": ["team", "system:masters"]})
    synced(project.sync())


def test_the_server_sees_the_same_user_as_with_kubectl(configure):
    extra = {"example.com/reason": ["a", "b"]}
    file = configure(user={"as": "zoë", "as-uid": "7", "as-groups": ["a,b", "c"], "as-user-extra": extra})
    command = [program("kubectl"), "--kubeconfig", file, "auth", "whoami", "-o", "json"]
    theirs = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    connection = Connection(Access(file))
    path = "/apis/authentication.k8s.io/v1/selfsubjectreviews"
    ours = connection.request("POST", path, "asking", Deadline(60), body={"kind": "SelfSubjectReview"})
    connection.close()
    assert ours["status"] == theirs["status"] and ours["status"]["userInfo"]["username"] == "zoë"


def plugin(*command):
    settings = {"apiVersion": "client.authentication.k8s.io/v1", "command": command[0], "args": command[1:]}
    return {"token": None, "exec": settings}


@pytest.mark.parametrize(
    ("command", "said"),
    [
        (["sh", "-c", "echo the login has expired >&2; exit 3"], "the login has expired"),
        (["no-such-login-helper"], "No such file"),
        (["echo", "hunter2"], "decode"),
    ],
)
def test_a_failing_plugin_is_named_with_its_reason(project, configure, command, said):
    configure(user=plugin(*command))
    result = project.diff()
    assert (result.code, rules(result, "error")) == (2, ["bad-kubeconfig"])
    assert f"plugin {command[0]} failed" in result.out and said in result.out and "hunter2" not in result.out


def test_a_working_plugin(project, cluster, configure):
    answer = {"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential"}
    configure(user=plugin("echo", json.dumps(answer | {"status": {"token": cluster.token}})))
    synced(project.sync())


def test_an_unchecked_certificate_is_one_warning(project, configure):
    configure(cluster={"insecure-skip-tls-verify": True, "certificate-authority": None})
    project.commit()
    child = project.spawn("sync", "--repo", project.root)
    (line,) = child.communicate()[1].splitlines()
    assert child.returncode == 0 and line.startswith("warning: ") and "insecure-skip-tls-verify" in line


def test_a_certificate_that_nothing_vouches_for_is_refused(project, configure):
    configure(cluster={"certificate-authority": None})
    assert "CERTIFICATE_VERIFY_FAILED" in project.diff().out


@pytest.mark.parametrize(
    ("host", "no_proxy", "stated", "proxied"),
    [
        ("api.example.test", "other.test", False, True),
        ("api.example.test", "other.test,*.example.test", False, False),
        ("api.example.test", "example.test", True, True),
        ("127.0.0.1", "", False, False),
    ],
)
def test_proxies(project, cluster, configure, monkeypatch, host, no_proxy, stated, proxied):
    resolve_to_loopback(monkeypatch)
    target = f"{host}:{cluster.url.rpartition(':')[2]}"
    with forward_proxy() as proxy:
        url = f"http://me:hunter%402@{proxy.address}"
        settings = {"server": f"https://{target}", "tls-server-name": "127.0.0.1"}
        configure(cluster=settings | {"proxy-url": url if stated else None})
        project.env |= {"HTTPS_PROXY": "" if stated else url, "NO_PROXY": no_proxy}
        result = project.diff()
    assert result.code == 1, result.json["findings"]
    login = f"Basic {base64.b64encode(b'me:hunter@2').decode()}"
    assert set(proxy.asked) == ({(target, login)} if proxied else set())


def test_an_authority_without_key_usage_is_trusted(project, cluster, configure, monkeypatch, tmp_path):
    tls, authority = plain_authority(tmp_path, "IP:127.0.0.1")
    with Proxy(cluster) as front:
        front._tls = tls
        configure(cluster={"server": front.url, "certificate-authority": str(authority)})
        as_strict_as_python_3_13(monkeypatch)
        assert project.diff().code == 1
