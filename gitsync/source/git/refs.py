"""Asks the remote what a branch, tag or commit id stands for."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from gitsync.model.errors import SourceError
from gitsync.model.findings import did_you_mean
from gitsync.model.words import listed
from gitsync.source.git.failures import failure
from gitsync.source.git.transport import Transport


class ResolvedRef(NamedTuple):
    """A name, and the commit that it stands for.

    `sha` may be abbreviated when there is no `ref`. `sha_length` is that of the remote's ids.
    """

    ref: str | None
    sha: str
    sha_length: int


def resolve(transport: Transport, names: Sequence[str]) -> list[ResolvedRef]:
    # These options make the server leave out pull-request refs, of which it may have thousands.
    narrow = not any(name == "HEAD" or re.match("refs/(?!heads/|tags/)", name) for name in names)
    options = ["--heads", "--tags"] if narrow else ["--symref"]
    result = transport.run(Path(os.devnull), ["ls-remote", *options], [])
    if result.code:
        raise failure(transport.url, result.errors)
    tips: dict[str, str] = {}
    links: dict[str, str] = {}
    for row in result.output.decode(errors="replace").split("\n")[:-1]:
        value, _, name = row.partition("\t")
        if value.startswith("ref: "):
            links[name] = value.removeprefix("ref: ")
        else:
            tips[name.removesuffix("^{}")] = value  # a tag's commit is listed after the tag
    if not tips:
        raise SourceError(f"{transport.url} has no commits", "push one first", rule="no-commits")
    return [_target(transport.url, links.get(name, name), tips) for name in names]


def _target(url: str, name: str, tips: dict[str, str]) -> ResolvedRef:
    length = len(next(iter(tips.values())))
    is_hex = re.fullmatch(r"[0-9a-fA-F]{4,64}", name)
    found = [ref for ref in (name, f"refs/heads/{name}", f"refs/tags/{name}") if ref in tips]
    # A branch that is named like a commit must not stand in for that commit.
    if is_hex and (len(name) == length or not found):
        return ResolvedRef(None, name.lower(), length)
    if len({tips[ref] for ref in found}) > 1:
        raise SourceError(
            f"{name!r} is both a branch and a tag in {url}",
            f"give {' or '.join(found)}",
            rule="ambiguous-ref",
        )
    if found:
        return ResolvedRef(found[0], tips[found[0]], length)
    known = [ref.split("/", 2)[2] for ref in tips if ref.startswith(("refs/heads/", "refs/tags/"))]
    choose = f"give --ref one of: {listed(known)}"
    if name == "HEAD":
        raise SourceError(f"the default branch of {url} does not exist", choose, rule="unknown-ref")
    raise SourceError(
        f"{url} has no branch or tag {name!r}: it was deleted, or never pushed",
        did_you_mean(name, known, choose),
        rule="unknown-ref",
    )
