import socket
import ssl
import subprocess
import time
from dataclasses import replace

import pytest

from gitsync.forge.client import State, connect
from gitsync.forge.context import Context
from gitsync.model.errors import ForgeError, InputError, Stopped
from gitsync.model.plan import Result
from gitsync.model.record import Pass
from gitsync.runtime.deadline import Deadline
from gitsync.sync.commit_status import poster_for
from tests.support.certificates import as_strict_as_python_3_13, plain_authority
from tests.support.forges import PULL, TOKEN, Gitea, GitHub, GitLab, serving
from tests.support.tunnel import forward_proxy, resolve_to_loopback

SHA = "a" * 40


class Sleepless(Deadline):
    def __init__(self):
        super().__init__(120)
        self.pauses = []

    def sleep(self, seconds, what):
        self.pauses.append(seconds)


@pytest.fixture(params=[GitHub, GitLab])
def server(request):
    with serving(request.param()) as running:
        yield running


@pytest.fixture
def github():
    with serving(GitHub()) as running:
        yield running


def client(server, deadline=None, **changes):
    context = Context(server.name, server.url, server.repo, TOKEN, pr=PULL, sha=SHA)
    return connect(replace(context, **changes), deadline or Sleepless())


def failure(forge):
    with pytest.raises(ForgeError) as raised:
        forge.comment("text", "key")
    assert TOKEN not in str(raised.value)
    return raised.value


def texts(server):
    return [comment["body"].split("\n\n")[-1] for comment in server.comments]


def test_one_comment_per_key_edited_only_on_change(server):
    forge = client(server)
    links = {forge.comment(body, "a") for body in ("one\r\n", "one\r\n", "two")}
    assert server.writes() == ["POST", server.edit_method]
    (link,) = links
    assert link.endswith(
        (f"/pull/{PULL}#issuecomment-100", f"{server.repo}/-/merge_requests/{PULL}#note_100")
    )
    forge.comment(f"other {TOKEN}", "b -->")
    assert texts(server) == ["two", "other ***"]


def test_the_comment_is_found_on_a_later_page_among_imitations(server):
    for _ in range(120):
        server.add_comment("visitor", "chat")
    client(server).comment("one", "key")
    ours = server.comments[-1]
    server.comments.insert(0, {**ours, "id": 1, **server.about("visitor", 1)})
    server.add_comment(server.account, f"> {ours['body']}")
    for _ in range(120):
        server.add_comment("visitor", ours["body"])
    client(server).comment("two", "key")
    assert [comment for comment in server.comments if comment["body"].endswith("two")] == [ours]
    assert server.writes() == ["POST", server.edit_method]


def test_the_twin_from_a_parallel_job_is_removed(server):
    client(server).comment("one", "key")
    server.add_comment(server.account, server.comments[0]["body"])
    client(server).comment("two", "key")
    assert texts(server) == ["two"]


@pytest.mark.parametrize(("account", "graphql"), [("github-actions[bot]", False), ("fleet-app[bot]", True)])
def test_a_token_that_cannot_ask_who_it_is(github, account, graphql):
    github.account = account
    if not graphql:
        github.identity_paths = github.identity_paths[:1]
    client(github).comment("one", "key")
    github.add_comment("other[bot]", github.comments[0]["body"])
    client(github).comment("two", "key")
    assert texts(github) == ["two", "one"]


def test_a_body_at_the_limit_fits(server):
    forge = client(server)
    forge.comment("é" * forge.comment_limit, "a long key" * 100)
    assert len(server.comments[0]["body"]) == server.limit
    assert texts(server) == ["é" * forge.comment_limit]


def test_statuses(server):
    forge = client(server, job_url="https://ci.example.com/1")
    for state in (State.PENDING, State.PENDING, State.FAILURE):
        forge.status(SHA, state, "gitsync/prod", f"🔥 two\nlines {TOKEN} " + "x" * 300)
    client(server, job_url="https://ci.example.com/" + "1" * 300).status(
        SHA, State.SUCCESS, "gitsync/prod", ""
    )
    failed, passed = server.statuses[-2:]
    assert failed == {
        "sha": SHA,
        "state": {"github": "failure", "gitlab": "failed"}[server.name],
        "context": "gitsync/prod",
        "description": "two lines *** " + "x" * 123 + "...",
        "target_url": "https://ci.example.com/1",
    }
    assert passed["state"] == "success"


def test_refusals_say_what_to_do_and_are_not_repeated(server):
    deadline = Sleepless()
    assert "has expired" in failure(client(server, deadline, token="some-other-token")).fix
    assert "has this pull request" in failure(client(server, deadline, pr=8)).fix
    server.read_only = True
    error = failure(client(server, deadline))
    assert "403 (Resource not accessible" in error.cause and "fork" in error.fix
    assert deadline.pauses == []


@pytest.mark.parametrize("status", [502, None])
@pytest.mark.parametrize("carried_out", [True, False])
def test_a_lost_answer_makes_no_second_comment(github, status, carried_out):
    github.faults = [("POST", status, {}, carried_out)]
    client(github).comment("one", "key")
    assert texts(github) == ["one"]


def test_retries_heed_the_forge_and_end(github):
    deadline = Sleepless()
    github.faults = [("POST", status, {"Retry-After": "7"}, False) for status in (429, 403, 409)]
    client(github, deadline).status(SHA, State.SUCCESS, "gitsync/prod", "")
    assert (deadline.pauses, len(github.statuses)) == ([7, 7, 7], 1)

    github.faults = [("GET", 500, {}, False)] * 10
    assert "500 (trouble with ***)" in failure(client(github)).cause
    assert len(github.faults) == 6

    github.faults = [("GET", 429, {"Retry-After": "3600"}, False)]
    assert "limits the rate" in failure(client(github)).fix


def test_redirects_and_pages_stay_on_the_origin(github):
    github.faults = [("POST", 307, {"Location": github.comments_path}, False)]
    client(github).comment("one", "key")
    assert texts(github) == ["one"]

    with serving(GitHub()) as elsewhere:
        github.faults = [("GET", 302, {"Location": f"{elsewhere.url}/user"}, False)]
        assert "not sent to another address" in failure(client(github)).cause
        for _ in range(100):
            github.add_comment("visitor", "chat")
        forge = client(github)
        github.url = elsewhere.url  # which the Link header is made from
        assert "not sent to another address" in failure(forge).cause
        assert elsewhere.requests == []


def test_an_answer_that_is_not_the_apis(github):
    github.faults = [("GET", 200, {}, False)] * 2
    assert "root of the forge's API" in failure(client(github)).fix


def test_a_closed_port_and_a_silent_one():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        assert "can be reached" in failure(client(GitHub(), url=url)).fix
        listener.listen()
        with pytest.raises(Stopped, match="deadline"):
            client(GitHub(), Deadline(0.2), url=url).comment("text", "key")


def test_a_private_certificate_authority(tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=forge"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([*request.split(), *names], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with serving(GitLab(), tls) as server:
        assert "--forge-ca-file" in failure(client(server)).fix
        client(server, ca_file=certificate).comment("one", "key")
        assert texts(server) == ["one"]
        with pytest.raises(InputError, match="cannot read certificates"):
            client(server, ca_file=key)


def test_the_proxy_variable_is_honoured(github, monkeypatch):
    monkeypatch.setenv("http_proxy", github.url.removesuffix(github.root))
    failure(client(github, url="http://forge.invalid"))
    assert github.requests == [("GET", "http://forge.invalid/user")]


def test_a_secondary_rate_limit_is_waited_out_once(github):
    github.trouble, deadline = "You have exceeded a secondary rate limit", Sleepless()
    github.faults = [("POST", 403, {"X-RateLimit-Remaining": "4000"}, False)] * 4
    assert "try again in 120s" in failure(client(github, deadline)).fix
    assert (deadline.pauses, github.writes()) == ([60], ["POST", "POST"])


def test_a_limit_that_outlasts_the_patience_ends_at_once(github):
    github.trouble, deadline = "API rate limit exceeded", Sleepless()
    spent = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": str(int(time.time()) + 3000)}
    github.faults = [("POST", 403, spent, False), ("POST", 429, {}, False)]
    assert "limits the rate" in failure(client(github, deadline)).fix
    assert "try again in 60s" in failure(client(github, Deadline(50))).fix
    assert (deadline.pauses, github.writes()) == ([], ["POST", "POST"])


def test_gitlab_names_the_role_that_a_protected_branch_needs():
    with serving(GitLab()) as server, pytest.raises(ForgeError, match="protected branch that is Maintainer"):
        server.read_only = True
        client(server).status(SHA, State.SUCCESS, "gitsync/prod", "")


def test_the_pending_status_of_an_overtaken_commit_is_settled(server):
    post = poster_for(Context(server.name, server.url, server.repo, TOKEN), "gitsync", Deadline())
    posted = ""
    for letter, result in [("a", Result.WAITING), ("b", Result.SYNCED), ("c", Result.SYNCED)]:
        posted = post("prod", Pass(None, result, letter * 40), (), posted)
    settled = ("a", "canceled" if server.name == "gitlab" else "error")
    states = [(status["sha"][0], status["state"]) for status in server.statuses]
    assert states == [("a", "pending"), ("b", "success"), settled, ("c", "success")]


@pytest.mark.parametrize(
    ("version", "link"),
    [("1.25.5", "runs/9"), ("1.26.2", "runs/900"), ("13.0.1+gitea-1.22.0", "runs/9"), (None, None)],
)
def test_giteas_link_to_the_job_depends_on_its_release(version, link):
    with serving(Gitea()) as server:
        server.version = version
        client(server, job_url="runs/9", job_url_by_id="runs/900").status(SHA, State.SUCCESS, "review", "")
    assert server.statuses[0].get("target_url") == link


def test_a_netrc_does_not_replace_the_token(github, monkeypatch, tmp_path):
    (tmp_path / "netrc").write_text("default login someone password else\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    client(github).comment("one", "key")
    assert texts(github) == ["one"]


def test_a_plain_authority_is_trusted_also_through_a_proxy(tmp_path, monkeypatch):
    as_strict_as_python_3_13(monkeypatch)
    tls, authority = plain_authority(tmp_path, "DNS:forge.example.test")
    resolve_to_loopback(monkeypatch)
    with serving(GitLab(), tls) as server, forward_proxy() as proxy:
        monkeypatch.setenv("HTTPS_PROXY", proxy.address)
        url = server.url.replace("127.0.0.1", "forge.example.test")
        assert "--forge-ca-file" in failure(client(server, url=url)).fix
        assert "mismatch" in failure(client(server, ca_file=authority)).cause
        client(server, url=url, ca_file=authority).comment("one", "key")
    assert texts(server) == ["one"] and proxy.asked
