"""Read `[main] include`, and find the names that a computed include could come to."""

import re
from dataclasses import dataclass
from functools import lru_cache

from gitsync.tuned.ini import Profile

_ANYTHING = ("*",)
_MOST_RESULTS = 64
_LONGEST_EXPRESSION = 2000


@dataclass(frozen=True)
class Include:
    name: str
    """Without the "-" that makes it optional. For a computed include, the expression."""
    optional: bool
    computed: bool

    def __str__(self) -> str:
        return "-" * self.optional + self.name


def include_of(entry: str) -> Include:
    return Include(entry.removeprefix("-"), entry.startswith("-"), "${" in entry)


def includes(profile: Profile) -> tuple[Include, ...]:
    """In order. An empty entry, as after a trailing comma, is kept: TuneD fails to find it."""
    main = profile.sections.get("main")
    if main is None or "include" not in main.options:
        return ()
    value = main.options["include"].value
    entries = []
    start = depth = 0
    for mark in re.finditer(r"\$\{|\}|[,;]\s*", value):
        if mark[0] == "${":
            depth += 1
        elif mark[0] == "}":
            depth = max(depth - 1, 0)
        elif not depth:
            entries.append(value[start : mark.start()].rstrip())
            start = mark.end()
    return tuple(include_of(entry) for entry in (*entries, value[start:]))


@lru_cache(maxsize=1024)
def possible_results(expression: str) -> tuple[tuple[Include, ...], ...]:
    """Each list of includes that the node could compute, with "*" for a part of a name only it knows."""
    return tuple(
        tuple(include_of(entry.strip()) for entry in re.split("[,;]", result))
        for result in _evaluate(expression)
    )


def _evaluate(expression: str) -> tuple[str, ...]:
    if len(expression) > _LONGEST_EXPRESSION:
        return _ANYTHING
    # One frame for each open "${": its fields so far, each with the texts that it could hold.
    frames: list[list[tuple[str, ...]]] = [[("",)]]
    for part in re.split(r"(\$\{|\}|\\:|:)", expression):
        if part == "${":
            frames.append([("",)])
        elif part == ":" and len(frames) > 1:
            frames[-1].append(("",))
        else:
            ends = _call(frames.pop()) if part == "}" and len(frames) > 1 else (part,)
            texts = tuple(dict.fromkeys(start + end for start in frames[-1][-1] for end in ends))
            frames[-1][-1] = texts if len(texts) <= _MOST_RESULTS else _ANYTHING
    return frames[0][0] if len(frames) == 1 else _ANYTHING


def _call(fields: list[tuple[str, ...]]) -> tuple[str, ...]:
    """These functions return one of their arguments (tuned/profiles/functions)."""
    match fields:
        case [("f",), ("regex_search_ternary",), _, _, yes, no] | [("f",), ("virt_check",), yes, no]:
            return yes + no
        case [("f",), ("cpuinfo_check" | "lscpu_check",), *arguments]:
            fallback = arguments[-1] if len(arguments) % 2 else ("",)
            return tuple(text for result in (*arguments[1::2], fallback) for text in result)
    return _ANYTHING
