import json
from dataclasses import replace

import pytest

from gitsync.forge.context import Context, ForgeSettings
from gitsync.forge.lookup import for_review, for_sync
from gitsync.model.errors import InputError
from gitsync.runtime.secrets import redact

HEAD, MERGE, BASE = "a" * 40, "b" * 40, "c" * 40
TOKEN = "context-test-token"
FLAGS = ForgeSettings("gitea", "https://git.example.com/", "fleet/tuning", TOKEN, None, 3, HEAD)
GITLAB = {
    "GITLAB_CI": "true",
    "GITLAB_TOKEN": TOKEN,
    "CI_API_V4_URL": "https://git.example.com/api/v4",
    "CI_PROJECT_PATH": "fork/tuning",
    "CI_MERGE_REQUEST_PROJECT_PATH": "fleet/tuning",
    "CI_MERGE_REQUEST_IID": "7",
    "CI_COMMIT_SHA": HEAD,
    "CI_MERGE_REQUEST_SOURCE_BRANCH_SHA": "",
    "CI_MERGE_REQUEST_DIFF_BASE_SHA": BASE,
    "CI_JOB_URL": "https://git.example.com/job",
}


@pytest.fixture
def actions(tmp_path):
    event = tmp_path / "event.json"
    event.write_text(
        json.dumps({"pull_request": {"number": 7, "head": {"sha": HEAD}, "base": {"ref": "main"}}})
    )
    return {
        "GITHUB_ACTIONS": "true",
        "GITHUB_TOKEN": TOKEN,
        "GITHUB_API_URL": "https://git.example.com/api/v3",
        "GITHUB_SERVER_URL": "https://git.example.com",
        "GITHUB_REPOSITORY": "fleet/tuning",
        "GITHUB_EVENT_PATH": str(event),
        "GITHUB_REF": "refs/pull/7/merge",
        "GITHUB_SHA": MERGE,
        "GITHUB_RUN_ID": "900",
        "GITHUB_RUN_NUMBER": "9",
    }


def refusal(function, *arguments):
    with pytest.raises(InputError) as raised:
        function(*arguments)
    return raised.value


def test_github_actions_gives_the_head_and_not_the_merge_commit(actions):
    context = for_review(ForgeSettings(), actions)
    job = "https://git.example.com/fleet/tuning/actions/runs/900"
    url = "https://git.example.com/api/v3"
    assert context == Context("github", url, "fleet/tuning", TOKEN, None, 7, HEAD, "origin/main", job)
    assert TOKEN not in repr(context) + repr(FLAGS) + redact(TOKEN)


def test_gitea_actions_is_not_taken_for_github(actions):
    environ = {**actions, "GITEA_ACTIONS": "true", "GITHUB_API_URL": ""}
    context = for_review(ForgeSettings(), environ)
    assert (context.name, context.url, context.token) == ("gitea", "https://git.example.com/api/v1", TOKEN)
    assert context.job_url.endswith("/runs/9") and context.job_url_by_id.endswith("/runs/900")
    assert (
        for_review(ForgeSettings(), {**environ, "GITEA_TOKEN": "gitea-own-token"}).token == "gitea-own-token"
    )


def test_gitlab_ci_with_and_without_merged_results():
    plain = for_review(ForgeSettings(), GITLAB)
    assert (plain.name, plain.repo, plain.pr, plain.sha, plain.base) == (
        "gitlab",
        "fleet/tuning",
        7,
        HEAD,
        BASE,
    )
    merged = {
        "CI_COMMIT_SHA": MERGE,
        "CI_MERGE_REQUEST_SOURCE_BRANCH_SHA": HEAD,
        "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": "d" * 40,
    }
    assert for_review(ForgeSettings(), GITLAB | merged) == replace(plain, base="d" * 40)


def test_flags_are_enough_and_win(actions):
    expected = Context("gitea", "https://git.example.com/api/v1", "fleet/tuning", TOKEN, None, 3, HEAD)
    assert for_review(FLAGS, {}) == for_review(FLAGS, actions) == expected


def test_the_missing_flags_are_named(actions):
    def fix(settings, environ):
        return refusal(for_review, settings, environ).fix

    assert fix(ForgeSettings(), {}) == "pass --forge github, gitlab or gitea"
    assert (
        fix(ForgeSettings(), {**GITLAB, "GITLAB_TOKEN": ""})
        == "pass --forge-token-file (or set GITLAB_TOKEN)"
    )
    assert fix(ForgeSettings(), {**GITLAB, "CI_MERGE_REQUEST_IID": ""}) == "pass --pr"
    assert fix(ForgeSettings(), {**actions, "GITHUB_EVENT_PATH": "missing.json"}) == "pass --sha"
    assert fix(ForgeSettings(pr=8), actions) == "pass --sha"
    assert fix(ForgeSettings("gitlab", token=TOKEN), actions) == "pass --forge-url, --forge-repo, --pr, --sha"


@pytest.mark.parametrize(
    ("flag", "said"),
    [
        ({"name": "bitbucket"}, "receives webhooks from Bitbucket"),
        ({"name": "gogs"}, "not a known forge"),
        ({"url": "git.example.com"}, "--forge-url"),
        ({"url": "https://git.example.com:port"}, "--forge-url"),
        ({"url": "https://user:hunter2@git.example.com"}, "without credentials"),
        ({"repo": "tuning"}, "OWNER/NAME"),
        ({"repo": "../admin"}, "OWNER/NAME"),
        ({"sha": "HEAD"}, "full commit id"),
        ({"token": "hunter2\nsecond line"}, "line breaks"),
    ],
)
def test_bad_flags(flag, said):
    message = str(refusal(for_review, replace(FLAGS, **flag), {}))
    assert said in message and "hunter2" not in message


@pytest.mark.parametrize(
    ("flags", "remote", "url", "repo"),
    [
        ({}, "https://user:pw@github.com/a/b.git", "https://api.github.com", "a/b"),
        ({}, "git@github.com:a/b.git", "https://api.github.com", "a/b"),
        ({}, "ssh://git@ssh.github.com:443/a/b", "https://api.github.com", "a/b"),
        ({}, "git@gitlab.com:a/b/c.git", "https://gitlab.com/api/v4", "a/b/c"),
        ({"name": "github"}, "https://example.com/a/b/", "https://example.com/api/v3", "a/b"),
        ({"name": "gitlab"}, "ssh://git@example.com:2222/a/b/c", "https://example.com/api/v4", "a/b/c"),
        (
            {"name": "gitea"},
            "http://example.com:3000/git/a/b.git",
            "http://example.com:3000/git/api/v1",
            "a/b",
        ),
        (
            {"name": "gitlab", "url": "https://example.com/lab"},
            "https://example.com/lab/a/b.git",
            "https://example.com/lab/api/v4",
            "a/b",
        ),
        (
            {"name": "github", "url": "https://example.com", "repo": "a/b"},
            "/srv/tuning",
            "https://example.com",
            "a/b",
        ),
    ],
)
def test_sync_reads_the_remote(flags, remote, url, repo):
    context = for_sync(ForgeSettings(token=TOKEN, **flags), remote)
    assert (context.url, context.repo) == (url, repo)


def test_sync_without_enough_to_go_on():
    assert for_sync(ForgeSettings("bitbucket"), "https://bitbucket.org/a/b") is None
    assert "Bitbucket" in str(refusal(for_sync, ForgeSettings(token=TOKEN), "https://bitbucket.org/a/b"))
    assert refusal(for_sync, ForgeSettings(token=TOKEN), "https://example.com/a/b").fix == "pass --forge"
    for remote in ("/srv/a/b", "file:///srv/a/b"):
        assert (
            refusal(for_sync, ForgeSettings("gitea", token=TOKEN), remote).fix
            == "pass --forge-url, --forge-repo"
        )
