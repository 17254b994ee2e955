"""Works out which forge, repository and pull request to talk to, from flags, CI variables and the remote."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from gitsync.model.errors import InputError
from gitsync.model.objects import dig
from gitsync.runtime.secrets import keep_secret, redact

_API_PATHS = {"github": "/api/v3", "gitlab": "/api/v4", "gitea": "/api/v1"}
_PUBLIC_HOSTS = {"github.com": "github", "gitlab.com": "gitlab", "bitbucket.org": "bitbucket"}
_SSH_ALIASES = {"ssh.github.com": "github.com", "altssh.gitlab.com": "gitlab.com"}
_REMOTES = (
    r"(?P<scheme>https?)://(?:[^/]*@)?(?P<host>[^/]+)/(?P<path>.+)",
    r"ssh://(?:[^/]*@)?(?P<host>[^/]+?)(?::\d+)?/(?P<path>.+)",
    r"(?:[^/]*@)?(?P<host>[^/:]+):(?!//)(?P<path>.+)",
)


@dataclass(frozen=True)
class ForgeSettings:
    """What the flags say."""

    name: str | None = None
    url: str | None = None
    repo: str | None = None
    token: str | None = field(default=None, repr=False)
    ca_file: Path | None = None
    pr: int | None = None
    sha: str | None = None


@dataclass(frozen=True)
class Pipeline:
    """The GitLab pipeline of the running job. With merged results, `sha` is a commit made for it."""

    id: int
    sha: str
    project: str


@dataclass(frozen=True)
class Context:
    """The forge and repository to post to.

    `url` is the root of the API. A review always has `pr` and `sha`, the head of the pull request.

    `base` (a Git revision for the target branch) and what follows it are known only in CI.
    `job_url_by_id` takes the place of `job_url` on Gitea 1.26 and later.
    """

    name: str
    url: str
    repo: str
    token: str = field(repr=False)
    ca_file: Path | None = None
    pr: int | None = None
    sha: str | None = None
    base: str | None = None
    job_url: str | None = None
    job_url_by_id: str | None = None
    pipeline: Pipeline | None = None


@dataclass(frozen=True)
class _Job:
    """What a CI system says about the running job."""

    name: str | None = None
    url: str | None = None
    repo: str | None = None
    token: str | None = field(default=None, repr=False)
    pr: int | None = None
    sha: str | None = None
    base: str | None = None
    job_url: str | None = None
    job_url_by_id: str | None = None
    pipeline: Pipeline | None = None


def for_review(settings: ForgeSettings, environ: Mapping[str, str]) -> Context:
    job = _job(environ)
    name = settings.name or job.name
    if not name:
        raise InputError(
            "this is not a GitHub Actions, GitLab CI or Gitea Actions job, so the forge is unknown",
            "pass --forge github, gitlab or gitea",
            rule="forge-settings",
        )
    _check_name(name)
    if job.name != name:  # another forge's address must not receive this one's token
        job = _Job()
    if settings.pr and job.pr and settings.pr != job.pr:  # its head and base are another pull request's
        job = _Job(name, job.url, job.repo, job.token, job_url=job.job_url, job_url_by_id=job.job_url_by_id)

    variable = f"{name.upper()}_TOKEN"
    url = _api_url(name, settings.url) if settings.url else job.url
    repo, pr, sha = settings.repo or job.repo, settings.pr or job.pr, settings.sha or job.sha
    token = settings.token or environ.get(variable) or job.token
    if not (url and repo and token and pr and sha):
        raise _missing(
            "the flags and CI variables do not say where to post the review",
            {
                "--forge-url": url,
                "--forge-repo": repo,
                f"--forge-token-file (or set {variable})": token,
                "--pr": pr,
                "--sha": sha,
            },
        )
    if not re.fullmatch(r"[0-9a-fA-F]{40}|[0-9a-fA-F]{64}", sha):
        raise InputError(
            f"{sha!r} is not a full commit id", "pass the head commit as --sha", rule="forge-settings"
        )
    context = Context(name, _url(url), _repo(repo), _token(token), settings.ca_file, pr, sha, job.base)
    pipeline = job.pipeline if job.pr and sha == job.sha else None
    return replace(context, job_url=job.job_url, job_url_by_id=job.job_url_by_id, pipeline=pipeline)


def for_sync(settings: ForgeSettings, repo_url: str) -> Context | None:
    """None without a token: commit statuses are optional."""
    if not settings.token:
        return None
    token = _token(settings.token)
    site, path = _remote(repo_url)
    name = settings.name or _PUBLIC_HOSTS.get(site.partition("://")[2])
    if not name:
        raise _missing(
            "a forge token is set, but the remote does not show which forge it is for", {"--forge": None}
        )
    _check_name(name)

    # A forge may be served below a path, which its HTTP remotes then start with.
    if name != "gitlab":
        *folder, owner, project = path.split("/") if "/" in path else ["", path]
        site, path = "/".join([site, *folder]), f"{owner}/{project}" if owner else ""
    url = _api_url(name, settings.url) if settings.url else site and _api_of_site(name, site)
    if name == "gitlab":
        root = url.removesuffix(_API_PATHS[name]) + "/"
        if repo_url.startswith("http") and f"{site}/{path}".startswith(root):
            path = f"{site}/{path}".removeprefix(root)
    repo = settings.repo or path
    if not (url and repo):
        raise _missing(
            f"a forge token is set, but {redact(repo_url)} does not show where to post commit statuses",
            {"--forge-url": url, "--forge-repo": repo},
        )
    return Context(name, _url(url), _repo(repo), token, settings.ca_file)


def _job(environ: Mapping[str, str]) -> _Job:
    if environ.get("GITEA_ACTIONS") == "true":  # first, because it sets GITHUB_ACTIONS too
        return _actions_job("gitea", environ)
    if environ.get("GITHUB_ACTIONS") == "true":
        return _actions_job("github", environ)
    if environ.get("GITLAB_CI") == "true":
        return _gitlab_job(environ)
    return _Job()


def _actions_job(name: str, environ: Mapping[str, str]) -> _Job:
    # GITHUB_SHA is a merge commit made for the job, and a status on it shows nowhere.
    pull = dig(_event(environ.get("GITHUB_EVENT_PATH")), "pull_request")
    in_ref = re.match(r"refs/pull/(\d+)/", environ.get("GITHUB_REF", ""))
    site, repo = environ.get("GITHUB_SERVER_URL", "").rstrip("/"), environ.get("GITHUB_REPOSITORY")

    def link(variable: str) -> str | None:
        run = environ.get(variable)
        return f"{site}/{repo}/actions/runs/{run}" if site and repo and run else None

    # The branch, since the event's base.sha can be older than what the job's merge commit contains.
    branch = dig(pull, "base", "ref") or environ.get("GITHUB_BASE_REF")
    return _Job(
        name,
        url=environ.get("GITHUB_API_URL") or (site and _api_of_site(name, site)),
        repo=repo,
        token=environ.get("GITHUB_TOKEN"),
        pr=_number(dig(pull, "number") or (in_ref and in_ref[1])),
        sha=str(dig(pull, "head", "sha") or ""),
        base=f"origin/{branch}" if branch else None,
        job_url=link("GITHUB_RUN_NUMBER" if name == "gitea" else "GITHUB_RUN_ID"),
        job_url_by_id=link("GITHUB_RUN_ID") if name == "gitea" else None,
    )


def _gitlab_job(environ: Mapping[str, str]) -> _Job:
    def first(*names: str) -> str | None:
        return next(filter(None, map(environ.get, names)), None)

    pr = _number(environ.get("CI_MERGE_REQUEST_IID"))
    pipeline, built = _number(environ.get("CI_PIPELINE_ID")), first("CI_COMMIT_SHA")
    # The two *_BRANCH_SHA variables are set only where CI_COMMIT_SHA is a merge commit made for the job.
    return _Job(
        "gitlab",
        url=first("CI_API_V4_URL"),
        repo=first("CI_MERGE_REQUEST_PROJECT_PATH", "CI_PROJECT_PATH"),
        pr=pr,
        sha=first("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA", "CI_COMMIT_SHA"),
        base=first("CI_MERGE_REQUEST_TARGET_BRANCH_SHA", "CI_MERGE_REQUEST_DIFF_BASE_SHA"),
        job_url=first("CI_JOB_URL"),
        pipeline=Pipeline(pipeline, built, environ.get("CI_PROJECT_PATH", ""))
        if pipeline and built
        else None,
    )


def _event(path: str | None) -> Any:
    """Without a readable event, the caller asks for the flags that it would have filled."""
    try:
        return json.loads(Path(path).read_bytes()) if path else None
    except (OSError, ValueError):
        return None


def _number(value: object) -> int | None:
    return int(str(value)) if str(value).isdecimal() else None


def _remote(url: str) -> tuple[str, str]:
    """The forge's web address and the path below it. Both are empty for a local repository."""
    for pattern in _REMOTES:
        if found := re.fullmatch(pattern, url):
            host = _SSH_ALIASES.get(found["host"].lower(), found["host"].lower())
            scheme = found.groupdict().get("scheme", "https")
            return f"{scheme}://{host}", found["path"].strip("/").removesuffix(".git")
    return "", ""


def _api_of_site(name: str, site: str) -> str:
    if name == "github" and (site == "https://github.com" or site.endswith(".ghe.com")):
        return site.replace("://", "://api.")
    return site + _API_PATHS[name]


def _api_url(name: str, flag: str) -> str:
    """--forge-url may be the web address where that leaves no doubt. GitHub's API can be a host's root."""
    url = flag.rstrip("/")
    is_api = url != "https://github.com" if name == "github" else url.endswith(_API_PATHS[name])
    return url if is_api else _api_of_site(name, url)


def _missing(cause: str, flags: Mapping[str, object]) -> InputError:
    absent = ", ".join(flag for flag, value in flags.items() if not value)
    return InputError(cause, f"pass {absent}", rule="forge-settings")


def _check_name(name: str) -> None:
    if name == "bitbucket":
        raise InputError(
            "gitsync receives webhooks from Bitbucket, but posts no comments or commit statuses there",
            "leave out the forge token, and post the output of `gitsync diff -o markdown` from your pipeline",
            rule="forge-settings",
        )
    if name not in _API_PATHS:
        raise InputError(
            f"{name!r} is not a known forge", "pass --forge github, gitlab or gitea", rule="forge-settings"
        )


def _url(url: str) -> str:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        usable = False
    if not usable or re.search(r"[@?#\s]", url):
        raise InputError(
            "the forge's address is not a plain http(s) URL",
            "pass --forge-url like https://git.example.com/api/v4, without credentials or a query",
            rule="forge-settings",
        )
    return url.rstrip("/")


def _repo(repo: str) -> str:
    if not re.fullmatch(r"[\w.+-]+(/[\w.+-]+)+", repo, re.ASCII) or ".." in repo.split("/"):
        raise InputError(
            f"{redact(repo)!r} is not the path of a repository",
            "pass --forge-repo OWNER/NAME",
            rule="forge-settings",
        )
    return repo


def _token(token: str) -> str:
    token = keep_secret(token.strip())
    if not re.fullmatch(r"[!-~]+", token):
        raise InputError(
            "the forge token is blank, or has spaces, line breaks or characters outside ASCII",
            "give the token alone",
            rule="forge-settings",
        )
    return token
