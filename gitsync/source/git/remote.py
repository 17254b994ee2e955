"""Fetches one commit of a remote repository into the cache."""

import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from gitsync.model.errors import SourceError
from gitsync.runtime.deadline import Deadline
from gitsync.source.git.cache import Cache, overgrown, unusable
from gitsync.source.git.command import Git
from gitsync.source.git.failures import failure, remote_failure
from gitsync.source.git.objects import (
    Checkout,
    CommitTree,
    RawObject,
    Unreadable,
    check_ref,
    describe,
    find_commits,
    merge_base,
)
from gitsync.source.git.refs import ResolvedRef, resolve
from gitsync.source.git.settings import GitSettings
from gitsync.source.git.signatures import verify
from gitsync.source.git.transport import Transport, connect

log = logging.getLogger(__name__)
_FETCH = ["fetch", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--update-shallow"]
_DISK = re.compile("No space left on device|Disk quota exceeded|Read-only file system|File too large")
_NOT_OFFERED = re.compile("not our ref|unadvertised object|couldn't find remote ref")


class _CacheSuspect(Exception):
    """A failure that an empty cache might not have."""

    def __init__(self, error: SourceError) -> None:
        self.error = error


@contextmanager
def fetch(settings: GitSettings, deadline: Deadline, base: str | None = None) -> Iterator[Checkout]:
    """With `base`, the checkout's own `base` is where the two histories part."""
    names = [settings.ref or "HEAD", *([] if base is None else [base])]
    for name in names:
        check_ref(name)
    with ExitStack() as held:

        def checkout(git: Git, commit: RawObject, ref: str | None, base: Checkout | None) -> Checkout:
            def refetch() -> Git:
                log.warning("the Git cache is damaged; fetching %s again", settings.public_url)
                pinned = [
                    target._replace(ref=None, sha=at.sha) for target, at in zip(targets, tips, strict=True)
                ]
                with connect(settings, deadline) as again:
                    return _obtain(settings, again, pinned, held, reuse=False)[0]

            return Checkout(describe(commit), CommitTree(git, commit.sha, refetch), ref, base)

        with connect(settings, deadline) as transport:
            targets = resolve(transport, names)
            git, commits = _obtain(settings, transport, targets, held, reuse=True)
        tips = commits[: len(targets)]
        verify(tips[0], settings, deadline)
        parting = None if base is None else checkout(git, commits[-1], targets[1].ref, None)
        yield checkout(git, tips[0], targets[0].ref, parting)


def _obtain(
    settings: GitSettings, transport: Transport, targets: Sequence[ResolvedRef], held: ExitStack, reuse: bool
) -> tuple[Git, list[RawObject]]:
    """A repository that has the targets; their commits, followed by the merge base if there are two."""
    length = targets[0].sha_length
    # Whole histories are kept apart from single commits, so that neither is ever turned into the other.
    deep = len(targets) > 1 or len(targets[0].sha) < length
    cache = Cache(settings.cache_dir, f"{transport.url} {length} {deep}", held.enter_context(ExitStack()))
    with cache.turn(transport.deadline):
        if reuse and (folder := cache.current()):
            git = Git(folder, transport.deadline)
            try:
                if commits := _cached(git, [target.sha for target in targets]):
                    return git, _with_merge_base(git, commits)
                if not overgrown(folder):
                    return git, _with_merge_base(git, _download(git, transport, targets, deep, cache))
            except (_CacheSuspect, Unreadable):
                log.info("starting a new Git cache for %s", transport.url)
            cache.release()
        git = Git(cache.renew(length), transport.deadline)
        try:
            return git, _with_merge_base(git, _download(git, transport, targets, deep, cache))
        except _CacheSuspect as suspect:
            raise suspect.error from None


def _cached(git: Git, names: Sequence[str]) -> list[RawObject]:
    """All of these commits, or none."""
    commits = [commit for commit in find_commits(git, names) if commit]
    return commits if len(commits) == len(names) else []


def _download(
    git: Git, transport: Transport, targets: Sequence[ResolvedRef], deep: bool, cache: Cache
) -> list[RawObject]:
    # Refs are fetched by name: one that has moved since it was listed gives its newer commit.
    names = [f"refs/wanted/{number}" if target.ref else target.sha for number, target in enumerate(targets)]
    wanted = [
        f"+{target.ref or target.sha}:refs/wanted/{number}"
        for number, target in enumerate(targets)
        if len(target.sha) == target.sha_length
    ]
    offered = len(wanted) == len(targets) and _pull(
        git.git_dir, transport, [] if deep else ["--depth=1"], wanted, cache
    )
    if not offered:
        # No server looks up an abbreviated id, and some refuse a full one: it must be found in the history.
        names = [target.sha for target in targets]
        everything = ["+refs/heads/*:refs/remote/heads/*", "+refs/tags/*:refs/remote/tags/*"]
        deepen = ["--unshallow"] if (git.git_dir / "shallow").exists() else []
        _pull(git.git_dir, transport, ["--prune", *deepen], everything, cache)
    if commits := _cached(git, names):
        return commits
    missing = " or ".join(target.ref or target.sha for target in targets)
    raise _CacheSuspect(
        SourceError(
            f"{missing} does not name exactly one commit in {transport.url}",
            "check that it was pushed, and give the full id",
            rule="unknown-ref",
        )
    )


def _pull(git_dir: Path, transport: Transport, options: list[str], refspecs: list[str], cache: Cache) -> bool:
    """False if the remote does not offer what was asked for."""
    code, _, errors = transport.run(git_dir, [*_FETCH, *options], refspecs)
    if not code or _NOT_OFFERED.search(errors):
        return not code
    if full := _DISK.search(re.sub(r"(?m)^remote:.*", "", errors)):
        raise _CacheSuspect(unusable(cache.root, full[0]))
    raise remote_failure(transport.url, errors) or _CacheSuspect(failure(transport.url, errors))


def _with_merge_base(git: Git, commits: list[RawObject]) -> list[RawObject]:
    if len(commits) == 1:
        return commits
    if parting := merge_base(git, commits[0].sha, commits[1].sha):
        return [*commits, parting]
    raise SourceError(
        f"commits {commits[0].sha[:12]} and {commits[1].sha[:12]} have no history in common",
        "give --base the branch that this one was made from",
        rule="no-merge-base",
    )
