"""What GitHub Actions, Gitea Actions and GitLab CI say about the running job."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gitsync.forge.addresses import api_of_site
from gitsync.forge.context import Context, Pipeline
from gitsync.model.objects import dig

NO_JOB = Context("", "", "", "")


def running_job(environ: Mapping[str, str]) -> Context:
    """Empty where the job does not say, and not checked."""
    if environ.get("GITEA_ACTIONS") == "true":  # first, because it sets GITHUB_ACTIONS too
        return _actions_job("gitea", environ)
    if environ.get("GITHUB_ACTIONS") == "true":
        return _actions_job("github", environ)
    if environ.get("GITLAB_CI") == "true":
        return _gitlab_job(environ)
    return NO_JOB


def _actions_job(name: str, environ: Mapping[str, str]) -> Context:
    # GITHUB_SHA is a merge commit made for the job, and a status on it shows nowhere.
    pull = dig(_event(environ.get("GITHUB_EVENT_PATH")), "pull_request")
    in_ref = re.match(r"refs/pull/(\d+)/", environ.get("GITHUB_REF", ""))
    site, repo = environ.get("GITHUB_SERVER_URL", "").rstrip("/"), environ.get("GITHUB_REPOSITORY", "")

    def link(variable: str) -> str | None:
        run = environ.get(variable)
        return f"{site}/{repo}/actions/runs/{run}" if site and repo and run else None

    # The branch, since the event's base.sha can be older than what the job's merge commit contains.
    branch = dig(pull, "base", "ref") or environ.get("GITHUB_BASE_REF")
    return Context(
        name,
        url=environ.get("GITHUB_API_URL") or (site and api_of_site(name, site)),
        repo=repo,
        token=environ.get("GITHUB_TOKEN", ""),
        pr=_number(dig(pull, "number") or (in_ref and in_ref[1])),
        sha=str(dig(pull, "head", "sha") or ""),
        base=f"origin/{branch}" if branch else None,
        job_url=link("GITHUB_RUN_NUMBER" if name == "gitea" else "GITHUB_RUN_ID"),
        job_url_by_id=link("GITHUB_RUN_ID") if name == "gitea" else None,
    )


def _gitlab_job(environ: Mapping[str, str]) -> Context:
    def first(*names: str) -> str | None:
        return next(filter(None, map(environ.get, names)), None)

    project = environ.get("CI_PROJECT_PATH", "")
    pipeline, built = _number(environ.get("CI_PIPELINE_ID")), first("CI_COMMIT_SHA")
    # The two *_BRANCH_SHA variables are set only where CI_COMMIT_SHA is a merge commit made for the job.
    return Context(
        "gitlab",
        url=environ.get("CI_API_V4_URL", ""),
        repo=first("CI_MERGE_REQUEST_PROJECT_PATH") or project,
        token="",
        pr=_number(environ.get("CI_MERGE_REQUEST_IID")),
        sha=first("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA", "CI_COMMIT_SHA"),
        base=first("CI_MERGE_REQUEST_TARGET_BRANCH_SHA", "CI_MERGE_REQUEST_DIFF_BASE_SHA"),
        job_url=first("CI_JOB_URL"),
        pipeline=Pipeline(pipeline, built, project) if pipeline and built else None,
    )


def _event(path: str | None) -> Any:
    """Without a readable event, the caller asks for the flags that it would have filled."""
    try:
        return json.loads(Path(path).read_bytes()) if path else None
    except (OSError, ValueError):
        return None


def _number(value: object) -> int | None:
    return int(str(value)) if str(value).isdecimal() else None
