"""Reads commits of the repository around a working tree.

Only plumbing commands run, with hooks and transports off, so the repository's configuration starts
nothing and it does not matter who owns it.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gitsync.model.desired import Commit
from gitsync.model.errors import GitsyncError, SourceError
from gitsync.runtime.deadline import Deadline
from gitsync.source.git.command import Git
from gitsync.source.git.objects import Checkout, CommitTree, check_ref, describe, find_commits, merge_base

_HEAD_SECONDS = 30


def top_level(folder: Path) -> Path | None:
    """The root of the working tree that holds `folder`, with links resolved. Starts no process."""
    start = folder.resolve()
    for parent in (start, *start.parents):
        if os.path.isfile(parent / ".git") or os.path.isfile(parent / ".git/HEAD"):
            return parent
    return None


def head(folder: Path, name: str = "HEAD") -> Commit | None:
    """The commit that a name stands for. None also when git is missing or cannot read the repository."""
    check_ref(name)
    top = top_level(folder)
    try:
        found = find_commits(Git(top / ".git", Deadline(_HEAD_SECONDS)), [name])[0] if top else None
    except GitsyncError:
        return None
    return describe(found) if found else None


def remotes(top: Path, deadline: Deadline) -> list[str]:
    """The URLs of a clone's remotes, credentials and all. None of them if git cannot tell."""
    asked = ("config", "--local", "--get-regexp", r"^remote\..*\.url$")
    try:
        found = Git(top / ".git", deadline).run("reading the remotes", *asked).output
    except GitsyncError:
        return []
    return [line.partition(" ")[2] for line in os.fsdecode(found).splitlines()]


def has_ancestor(folder: Path, sha: str, deadline: Deadline) -> bool:
    """Whether HEAD descends from a commit. Even a clone of depth 1 knows its parents by name."""
    git = Git((top_level(folder) or folder) / ".git", deadline)
    (tip,) = find_commits(git, ["HEAD"])
    if tip and f"parent {sha}".encode() in tip.content.partition(b"\n\n")[0].split(b"\n"):
        return True
    return not git.run("reading the history", "merge-base", "--is-ancestor", sha, "HEAD").code


@contextmanager
def base_of(folder: Path, ref: str, deadline: Deadline) -> Iterator[Checkout]:
    """The merge base of HEAD and `ref`. Its paths start at `top_level(folder)`."""
    check_ref(ref)
    top = top_level(folder)
    if not top:
        raise SourceError(
            f"{folder} is not in a Git repository",
            "run --base in a clone, or add --repo",
            rule="no-repository",
        )
    git = Git(top / ".git", deadline)
    tip, named, at_origin = find_commits(git, ["HEAD", ref, f"origin/{ref}"])
    if not tip:
        raise SourceError(f"the current branch of {top} has no commits", "commit first", rule="no-commits")
    other = named or at_origin
    parting = merge_base(git, tip.sha, other.sha) if other else None
    if parting:
        yield Checkout(describe(parting), CommitTree(git, parting.sha))
    elif git.run("reading the repository", "rev-parse", "--is-shallow-repository").output.strip() == b"true":
        raise SourceError(
            f"this clone is shallow, and lacks {'the merge base with ' if other else ''}{ref!r}",
            "fetch the whole history of both branches (fetch-depth: 0 on GitHub, GIT_DEPTH: 0 on GitLab)",
            rule="shallow-clone",
        )
    elif other:
        raise SourceError(
            f"HEAD and {ref!r} have no history in common",
            "give --base the branch that this one was made from",
            rule="no-merge-base",
        )
    else:
        raise SourceError(
            f"neither {ref!r} nor 'origin/{ref}' names a commit in {top}",
            f"check the name, or run git fetch origin {ref}",
            rule="unknown-ref",
        )
