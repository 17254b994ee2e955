"""Where comments and commit statuses go."""

from dataclasses import dataclass, field
from pathlib import Path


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
