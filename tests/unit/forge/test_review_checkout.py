"""`review` speaks only for the commit that it has read, on real Git."""

import pytest

from tests.support import manifests as m
from tests.support.forges import PULL, TOKEN, GitHub, GitLab, serving
from tests.support.results import rules


@pytest.fixture
def head(offline):
    """The pull request's head, on the branch `change`. `main` has moved on, and is checked out."""
    offline.write("a.yaml", m.machine_config("a"))
    offline.commit()
    offline.git("checkout", "-qb", "change")
    offline.write("a.yaml", m.machine_config("a", kernelArguments=["nosmt"]))
    sha = offline.commit()
    offline.git("checkout", "-q", "main")
    offline.commit("later")
    offline.git("branch", "merged")
    offline.git("checkout", "-q", "merged")
    offline.git("merge", "-q", "--no-edit", "change")
    offline.git("checkout", "-q", "main")
    offline.env["GITSYNC_FORGE_TOKEN"] = TOKEN
    return sha


@pytest.mark.parametrize("fetched", [False, True])
@pytest.mark.parametrize(("branch", "accepted"), [("main", False), ("change", True), ("merged", True)])
def test_the_commit_must_contain_the_head(offline, head, branch, accepted, fetched):
    if not fetched:
        offline.git("checkout", "-q", branch)
    with serving(GitHub()) as forge:
        result = offline.run(
            *("review", "--base", "main", "--pr", PULL, "--sha", head, "-o", "json"),
            *("--forge", "github", "--forge-url", forge.url, "--forge-repo", forge.repo),
            *(("--repo", offline.root, "--ref", branch) if fetched else ()),
        )
    expected = (0, [], "success") if accepted else (2, ["wrong-checkout"], "failure")
    (status,) = forge.statuses
    assert (result.code, rules(result, "error"), status["state"]) == expected
    assert ("nosmt" in forge.comments[0]["body"]) == accepted


@pytest.mark.parametrize("fork", [False, True])
def test_gitlabs_status_joins_the_pipeline_of_a_squashed_merge_result(offline, head, fork):
    target = offline.git("rev-parse", "main")
    offline.git("checkout", "-q", "--detach")
    offline.git("merge", "-q", "--squash", "change")
    built = offline.commit()
    with serving(GitLab()) as forge:
        offline.env |= {
            "GITLAB_CI": "true",
            "CI_API_V4_URL": forge.url,
            "CI_PROJECT_PATH": "fork/tuning" if fork else forge.repo,
            "CI_PIPELINE_ID": "31",
            "CI_COMMIT_SHA": built,
            "CI_MERGE_REQUEST_PROJECT_PATH": forge.repo,
            "CI_MERGE_REQUEST_IID": str(PULL),
            "CI_MERGE_REQUEST_SOURCE_BRANCH_SHA": head,
            "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": target,
        }
        assert offline.run("review").code == 0
    assert [(each["sha"], each["pipeline_id"]) for each in forge.statuses] == ([] if fork else [(built, 31)])
    assert "nosmt" in forge.comments[0]["body"]
