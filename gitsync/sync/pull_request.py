"""Makes sure that a review has read the pull request that it is posted on.

Under GitHub's `pull_request_target`, for one, the checkout is the target branch, which has no changes.
"""

from dataclasses import replace
from pathlib import Path

from gitsync.forge.context import Context
from gitsync.model.errors import InputError, SourceError
from gitsync.runtime.deadline import Deadline
from gitsync.source.git import local, remote
from gitsync.source.git.settings import GitSettings


def check_checkout(context: Context, folder: Path, deadline: Deadline) -> None:
    """Rendered files that are in no repository cannot be checked."""
    found = local.head(folder)
    if found and not _is_it(context, found.sha) and not local.has_ancestor(folder, _head(context), deadline):
        fix = "check out the pull request's head or its merge commit, with its history"
        raise _wrong(context, found.sha, fix)


def check_fetched(context: Context, settings: GitSettings, revision: str, deadline: Deadline) -> None:
    if _is_it(context, revision):
        return
    try:
        with remote.fetch(replace(settings, ref=revision), deadline, _head(context)) as fetched:
            if fetched.base and fetched.base.commit.sha == _head(context):
                return
    except SourceError as error:
        if error.rule not in ("unknown-ref", "no-merge-base"):
            raise
    raise _wrong(context, revision, f"pass --ref {_head(context)}")


def _head(context: Context) -> str:
    return (context.sha or "").lower()


def _is_it(context: Context, sha: str) -> bool:
    """GitLab's own merge commit need not descend from the head: it may be squashed, or rebased."""
    return sha == _head(context) or (context.pipeline is not None and sha == context.pipeline.sha)


def _wrong(context: Context, sha: str, fix: str) -> InputError:
    cause = (
        f"commit {sha[:12]} was read, which does not contain the pull request's head {_head(context)[:12]}"
    )
    return InputError(cause, fix, rule="wrong-checkout")
