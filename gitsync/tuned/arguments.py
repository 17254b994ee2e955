"""Compare kernel arguments of which some parts are known only to a node."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

# What a node fills in: the arguments of a stock profile, a variable or a function.
_OPEN = re.compile(r"^<arguments .*>$|\$\{.*\}")


def exact(arguments: Sequence[str]) -> bool:
    return not any(map(_OPEN.search, arguments))


def may_be(arguments: Sequence[str], actual: Sequence[str]) -> bool:
    """Whether a node could have made `actual` of these arguments."""
    parts = (_OPEN.sub("\0", argument) for argument in arguments)
    escaped = re.sub(r"[\[*?]", r"[\g<0>]", " ".join(parts))
    # An open part may come to nothing, and take its space with it.
    return fnmatchcase(" ".join(actual), re.sub(r"(?:^| )\0(?: |$)|\0", "*", escaped))


def surely_differ(old: Sequence[str], new: Sequence[str]) -> bool:
    """An open part that both sides have in the same place is taken to be the same on both."""
    start = next(
        (n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new))
    )
    old, new = old[start:], new[start:]
    pairs = zip(reversed(old), reversed(new), strict=False)
    end = next((n for n, (a, b) in enumerate(pairs) if a != b), min(len(old), len(new)))
    old, new = old[: len(old) - end], new[: len(new) - end]
    if exact(old) and exact(new):
        return list(old) != list(new)
    if not (old and new):
        return not all(re.fullmatch(r"\$\{.*\}", argument) for argument in (*old, *new))
    return not (may_be(old, new) or may_be(new, old))
