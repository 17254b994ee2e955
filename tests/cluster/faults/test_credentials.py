"""Tokens that are refused or replaced."""

import base64
import contextlib
import json
import secrets
import shutil
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.cluster.faults.scenario import generation
from tests.support.forking import descendants
from tests.support.gitservers import https_server
from tests.support.invariants import RECORD
from tests.support.results import managed_writes, rules, synced


class Onlooker(list):
    """Takes the place of a Git server's list of logins, to see our processes while they wait for it."""

    def __init__(self):
        self.command_lines = []

    def append(self, login):
        super().append(login)
        for pid in descendants():
            with contextlib.suppress(OSError):
                self.command_lines.append(Path(f"/proc/{pid}/cmdline").read_text(errors="replace"))


@pytest.mark.parametrize("user", ["oncall:", ""], ids=["password", "alone"])
def test_a_token_in_the_url_shows_nowhere(fleet, project, cluster, tmp_path, user):
    token, last_words = secrets.token_hex(12), tmp_path / "termination-log"
    fleet.commit(generation(1))
    with https_server(project.root.parent, tmp_path / "tls", token) as server:
        seen = server.authorizations = Onlooker()
        url = server.url.replace("://", f"://{user}{token}@") + "/repository"
        sync = ("sync", "--repo", url, "--ca-file", server.ca_file, "--termination-log", last_words)
        moved = project.run(*sync, "-o", "json")  # the last sync came from a folder, so the prune waits
        assert project.run("approve", moved.json["digest"]).code == 0
        results = [moved, synced(project.run(*sync, "--verbose", "-o", "json"))]
        server.token = "another"
        results.append(project.run(*sync, "--verbose", "--log-format", "json", "-o", "json"))
        results += [project.run(*sync), project.run("status"), project.run("history")]
    assert [result.code for result in results] == [0, 0, 2, 2, 0, 0]
    [login] = set(filter(None, seen))
    assert token in login and any("remote-https" in line for line in seen.command_lines)
    events = cluster.admin.list("Event")
    assert "SyncFailed" in {event["reason"] for event in events}
    files = [last_words, *(file for file in project.cache_dir.rglob("*") if file.is_file())]
    everything = [
        *(result.out + result.err for result in results),
        *seen.command_lines,
        *(f"{file} {file.read_text(errors='replace')}" for file in files),
        json.dumps([events, cluster.admin.get(*RECORD)]),
    ]
    encoded = base64.b64encode(login.encode()).decode()
    assert [text for text in everything if token in text or encoded in text] == []
    fleet.check_converged()


@pytest.fixture(params=["kubeconfig", "pod"])
def issue(request, project, cluster, proxy, tmp_path):
    """Puts a token where passes, which go through the proxy, find their credentials."""
    if request.param == "kubeconfig":
        file = tmp_path / "kubeconfig"
        return lambda token: project.env.update(
            GITSYNC_KUBECONFIG=str(cluster.write_kubeconfig(file, token=token, url=proxy.url))
        )
    shutil.copy(cluster.ca_file, tmp_path / "ca.crt")
    (tmp_path / "namespace").write_text("gitsync")

    def mount(token):
        (tmp_path / "token").write_text(token)
        project.env.pop("GITSYNC_KUBECONFIG", None)
        project.env |= {
            "GITSYNC_SERVICE_ACCOUNT_DIR": str(tmp_path),
            "KUBERNETES_SERVICE_HOST": "127.0.0.1",
            "KUBERNETES_SERVICE_PORT": str(urlsplit(proxy.url).port),
        }

    return mount


def test_a_token_that_rotates_during_a_pass(fleet, cluster, proxy, issue):
    old, revoked = secrets.token_hex(12), []

    def accept_until_revoked(request):
        """The server does not know the old token, so its 401s are real."""
        if not revoked:
            request.headers.replace_header("Authorization", f"Bearer {cluster.token}")
        return False

    proxy.on().takes = accept_until_revoked
    rotation = proxy.on("GET", "/gitsync/configmaps", nth=1)
    rotation.after(lambda: issue(cluster.token)).after(lambda: revoked.append(old))
    issue(old)
    fleet.commit(generation(1))
    fleet.converge()
    assert {request.method for request in proxy.requests if request.status == 401} == {"GET", "PATCH"}


def test_a_token_that_is_refused(fleet, cluster, proxy, issue):
    token = secrets.token_hex(12)
    issue(token)
    fleet.commit(generation(1))
    cluster.clear_audit()
    result = fleet.sync("--verbose")
    assert (result.code, rules(result), managed_writes(cluster)) == (2, ["unauthorized"], [])
    assert len(proxy.requests) == 2
    assert token not in result.out + result.err
    issue(cluster.token)
    fleet.converge()
