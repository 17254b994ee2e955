import os
import pwd
import traceback
from unittest import mock

import pytest

from gitsync.model.errors import Stopped
from gitsync.runtime.deadline import Deadline
from gitsync.source.git.remote import fetch
from gitsync.source.git.settings import GitSettings
from tests.support.gitservers import TOKEN, https_server, silent_server, ssh_key, ssh_server


@pytest.fixture
def https(repo, tmp_path):
    with https_server(tmp_path, tmp_path / "tls") as server:
        yield server


@pytest.fixture
def ssh(tmp_path):
    with ssh_server(tmp_path / "ssh") as server:
        yield server


@pytest.mark.parametrize(
    ("url", "public", "login"),
    [
        ("https://only-a-token@example.com/r", "https://example.com/r", ("only-a-token", "")),
        ("https://ci:p%40ss-1@example.com:8443/r", "https://example.com:8443/r", ("ci", "p@ss-1")),
        ("https://ci:with/slash@example.com/r", "https://example.com/r", ("ci", "with/slash")),
        ("https://example.com:8443/a@b", "https://example.com:8443/a@b", None),
        ("ssh://git@example.com/r", "ssh://git@example.com/r", ("git", "")),
        ("git@example.com:r.git", "git@example.com:r.git", None),
    ],
)
def test_credentials_in_a_url(url, public, login):
    settings = GitSettings(url)
    assert (settings.public_url, settings.login) == (public, login)
    assert "@" not in repr(settings)


def test_the_token_is_in_no_argument_and_no_file(https, files, cache, monkeypatch):
    import git.cmd

    monkeypatch.setenv("GIT_TRACE_CURL", str(cache.parent / "trace"))
    with mock.patch.object(git.cmd, "safer_popen", wraps=git.cmd.safer_popen) as started:
        assert files(f"{https.url}/repo", token=TOKEN, username="ci", ca_file=https.ca_file) == {
            "a.yaml": "one"
        }
        assert files(https.url.replace("://", f"://{TOKEN}@") + "/repo", ca_file=https.ca_file)
    assert set(https.authorizations) == {f"ci:{TOKEN}", f"{TOKEN}:"}
    assert started.called and TOKEN not in str([call.args for call in started.call_args_list])
    written = b"".join(path.read_bytes() for path in cache.rglob("*") if path.is_file())
    assert TOKEN.encode() not in written and b"Basic" not in written
    assert not (cache.parent / "trace").exists()


def test_https_failures(https, refusal):
    url = f"{https.url}/repo"
    assert refusal(url, token=TOKEN).rule == "untrusted-certificate"
    assert refusal(url, ca_file=https.ca_file).rule == "bad-credentials"
    assert refusal(f"{url}-not", token=TOKEN, ca_file=https.ca_file).rule == "no-repository"
    assert refusal(url, ca_file=https.ca_file.with_name("none")).rule == "unreadable"
    wrong = "the-wrong-token"
    error = refusal(url.replace("://", f"://{wrong}@"), ca_file=https.ca_file)
    assert error.rule == "bad-credentials"
    assert wrong not in "".join(traceback.format_exception(error))


def test_a_token_never_follows_a_redirect(https, tmp_path, files, refusal):
    with https_server(tmp_path, tmp_path / "other", token=None) as other:
        https.redirect = other.url
        both = tmp_path / "both.crt"
        both.write_text(https.ca_file.read_text() + other.ca_file.read_text())
        assert refusal(f"{https.url}/repo", token=TOKEN, ca_file=both).rule == "redirected"
        assert other.authorizations == []
        assert files(f"{https.url}/repo", ca_file=both) == {"a.yaml": "one"}


def test_ssh_with_a_key_as_kubernetes_mounts_it(repo, ssh, files):
    ssh.key_file.write_text(ssh.key_file.read_text().strip())
    ssh.key_file.chmod(0o440)
    found = files(f"{ssh.url}{repo}", ssh_key_file=ssh.key_file, known_hosts_file=ssh.known_hosts_file)
    assert found == {"a.yaml": "one"}


def test_ssh_is_given_a_passwd_entry_when_there_is_none(repo, ssh, files, monkeypatch, tmp_path):
    monkeypatch.setattr(pwd, "getpwuid", mock.Mock(side_effect=KeyError))
    (tmp_path / "ssh.sh").write_text(
        f'cp "$NSS_WRAPPER_PASSWD" {tmp_path}/seen\nexec ssh -F {os.devnull} "$@"\n'
    )
    monkeypatch.setenv("GIT_SSH_COMMAND", f"sh {tmp_path}/ssh.sh")
    assert files(f"{ssh.url}{repo}", ssh_key_file=ssh.key_file, known_hosts_file=ssh.known_hosts_file)
    assert (tmp_path / "seen").read_text().startswith(f"gitsync:x:{os.getuid()}:")


def test_ssh_failures(repo, ssh, tmp_path, refusal):
    url, hosts = f"{ssh.url}{repo}", ssh.known_hosts_file
    stranger = ssh_key(tmp_path / "stranger")
    assert refusal(url, ssh_key_file=tmp_path / "stranger", known_hosts_file=hosts).rule == "bad-credentials"
    assert refusal(f"{url}-not", ssh_key_file=ssh.key_file, known_hosts_file=hosts).rule == "no-repository"
    for known, cause in [(f"{hosts.read_text().split()[0]} {stranger}", "differs"), ("", "is not known")]:
        hosts.write_text(known)
        error = refusal(url, ssh_key_file=ssh.key_file, known_hosts_file=hosts)
        assert error.rule == "unknown-host-key" and cause in error.cause


@pytest.mark.parametrize("scheme", ["http", "ssh"])
def test_a_stop_ends_the_whole_process_group(cache, scheme):
    with silent_server() as server:
        deadline = Deadline(120, stop=server.connected)
        with pytest.raises(Stopped, match="signal"):
            fetch(GitSettings(f"{scheme}://{server.address}/repo", cache_dir=cache), deadline).__enter__()
        # The connection belongs to a grandchild, and closes only when that has gone.
        assert server.hung_up.wait(60)


def test_a_silent_server_meets_the_deadline(cache):
    with silent_server() as server, pytest.raises(Stopped) as caught:
        settings = GitSettings(f"http://{server.address}/repo", cache_dir=cache)
        fetch(settings, Deadline(0.2)).__enter__()
    assert caught.value.rule == "deadline"


@pytest.mark.parametrize(
    ("accepted", "tried"),
    [(f"Bearer {TOKEN}", [f"Bearer {TOKEN}"]), (TOKEN, [f"Bearer {TOKEN}", f"x-access-token:{TOKEN}"])],
)
def test_bitbucket_data_center_gets_a_bearer_token_first(https, files, repo, tmp_path, accepted, tried):
    (tmp_path / "scm").mkdir()
    repo.rename(tmp_path / "scm/repo")
    https.token = accepted
    assert files(f"{https.url}/scm/repo", token=TOKEN, ca_file=https.ca_file) == {"a.yaml": "one"}
    assert list(dict.fromkeys(https.authorizations)) == tried
    assert https.authorizations[1:] == [tried[-1]] * (len(https.authorizations) - 1)


def test_bitbucket_clouds_user_name_depends_on_the_kind_of_token():
    def user(token, **more):
        return GitSettings("https://bitbucket.org/fleet/tuning.git", token=token, **more).login[0]

    users = [user("ATCTT-access"), user("ATATT-personal"), user("ATCTT-access", username="ci")]
    assert users == ["x-token-auth", "x-bitbucket-api-token-auth", "ci"]
