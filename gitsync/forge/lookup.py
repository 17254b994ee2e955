"""Works out which forge, repository and pull request to talk to, from flags, CI variables and the remote."""

import re
from collections.abc import Mapping
from dataclasses import replace
from urllib.parse import urlsplit

from gitsync.forge.addresses import API_PATHS, PUBLIC_HOSTS, api_of_flag, api_of_site, site_and_path
from gitsync.forge.ci import NO_JOB, running_job
from gitsync.forge.context import Context, ForgeSettings
from gitsync.model.errors import InputError
from gitsync.runtime.secrets import keep_secret, redact


def for_review(settings: ForgeSettings, environ: Mapping[str, str]) -> Context:
    job = running_job(environ)
    name = settings.name or job.name
    if not name:
        raise _mistake(
            "this is not a GitHub Actions, GitLab CI or Gitea Actions job, so the forge is unknown",
            "pass --forge github, gitlab or gitea",
        )
    _check_name(name)
    if job.name != name:  # another forge's address must not receive this one's token
        job = NO_JOB
    if settings.pr and job.pr and settings.pr != job.pr:  # its head and base are another pull request's
        job = replace(job, pr=None, sha=None, base=None)

    variable = f"{name.upper()}_TOKEN"
    url = api_of_flag(name, settings.url) if settings.url else job.url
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
        raise _mistake(f"{sha!r} is not a full commit id", "pass the head commit as --sha")
    context = Context(name, _url(url), _repo(repo), _token(token), settings.ca_file, pr, sha, job.base)
    pipeline = job.pipeline if job.pr and sha == job.sha else None
    return replace(context, job_url=job.job_url, job_url_by_id=job.job_url_by_id, pipeline=pipeline)


def for_sync(settings: ForgeSettings, repo_url: str) -> Context | None:
    """None without a token: commit statuses are optional."""
    if not settings.token:
        return None
    token = _token(settings.token)
    site, path = site_and_path(repo_url)
    name = settings.name or PUBLIC_HOSTS.get(site.partition("://")[2])
    if not name:
        raise _missing(
            "a forge token is set, but the remote does not show which forge it is for", {"--forge": None}
        )
    _check_name(name)

    # A forge may be served below a path, which its HTTP remotes then start with.
    if name != "gitlab":
        *folder, owner, project = path.split("/") if "/" in path else ["", path]
        site, path = "/".join([site, *folder]), f"{owner}/{project}" if owner else ""
    url = api_of_flag(name, settings.url) if settings.url else site and api_of_site(name, site)
    if name == "gitlab":
        root = url.removesuffix(API_PATHS[name]) + "/"
        if repo_url.startswith("http") and f"{site}/{path}".startswith(root):
            path = f"{site}/{path}".removeprefix(root)
    repo = settings.repo or path
    if not (url and repo):
        raise _missing(
            f"a forge token is set, but {redact(repo_url)} does not show where to post commit statuses",
            {"--forge-url": url, "--forge-repo": repo},
        )
    return Context(name, _url(url), _repo(repo), token, settings.ca_file)


def _mistake(cause: str, fix: str) -> InputError:
    return InputError(cause, fix, rule="forge-settings")


def _missing(cause: str, flags: Mapping[str, object]) -> InputError:
    absent = ", ".join(flag for flag, value in flags.items() if not value)
    return _mistake(cause, f"pass {absent}")


def _check_name(name: str) -> None:
    if name == "bitbucket":
        raise _mistake(
            "gitsync receives webhooks from Bitbucket, but posts no comments or commit statuses there",
            "leave out the forge token, and post the output of `gitsync diff -o markdown` from your pipeline",
        )
    if name not in API_PATHS:
        raise _mistake(f"{name!r} is not a known forge", "pass --forge github, gitlab or gitea")


def _url(url: str) -> str:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        usable = False
    if not usable or re.search(r"[@?#\s]", url):
        raise _mistake(
            "the forge's address is not a plain http(s) URL",
            "pass --forge-url like https://git.example.com/api/v4, without credentials or a query",
        )
    return url.rstrip("/")


def _repo(repo: str) -> str:
    if not re.fullmatch(r"[\w.+-]+(/[\w.+-]+)+", repo, re.ASCII) or ".." in repo.split("/"):
        raise _mistake(f"{redact(repo)!r} is not the path of a repository", "pass --forge-repo OWNER/NAME")
    return repo


def _token(token: str) -> str:
    token = keep_secret(token.strip())
    if not re.fullmatch(r"[!-~]+", token):
        raise _mistake(
            "the forge token is blank, or has spaces, line breaks or characters outside ASCII",
            "give the token alone",
        )
    return token
