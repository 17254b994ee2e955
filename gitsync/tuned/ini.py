"""Read a TuneD profile as TuneD's loader does, keeping line numbers.

TuneD uses configparser (tuned/profiles/loader.py), which forgets lines and gives up at a key outside a
section. This reader follows the same grammar and reports every fault.
"""

import re
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

_INLINE_COMMENT = re.compile(r"\s#")
_COLON_PAIR = re.compile(r"([^\s:]{1,80})\s*:")


class Option(NamedTuple):
    value: str
    line: int


class Section(NamedTuple):
    name: str
    line: int
    options: Mapping[str, Option]


@dataclass(frozen=True)
class Problem:
    line: int
    cause: str
    fix: str


@dataclass(frozen=True)
class Repeat:
    """A key set again: the value at `line` replaces an earlier one."""

    section: str
    key: str
    line: int


@dataclass(frozen=True)
class Profile:
    """What could be read. The keys of [DEFAULT] stand in every section, and it is not listed itself."""

    sections: Mapping[str, Section]
    problems: tuple[Problem, ...]
    repeats: tuple[Repeat, ...]


@lru_cache(maxsize=2048)
def parse_profile(text: str) -> Profile:
    """Never raises: `problems` is non-empty exactly when TuneD would refuse the text."""
    sections: dict[str, Section] = {}
    tables: dict[str, dict[str, Option]] = {}
    problems: list[Problem] = []
    repeats: list[Repeat] = []
    continued: dict[tuple[str, str, int], list[str]] = {}
    options: dict[str, Option] | None = None
    name = key = ""
    depth = blanks = 0

    for number, line in enumerate(text.replace("\r\n", "\n").replace("\r", "\n").split("\n"), 1):
        content = line.strip()
        if not content:
            blanks += 1
            continue
        first = content[0]
        if first in "#;":
            continue
        if "#" in content and (comment := _INLINE_COMMENT.search(content)):
            content = content[: comment.start()].rstrip()
        indent = 0 if line[0] == first else line.index(first)
        if indent > depth and key and options is not None:
            continued.setdefault((name, key, options[key].line), []).append("\n" * (blanks + 1) + content)
            blanks = 0
            continue
        depth, blanks = indent, 0
        if first == "[" and (end := content.rfind("]")) > 1:
            name, key = content[1:end], ""
            options = tables.setdefault(name, {})
            sections.setdefault(name, Section(name, number, options))
            continue
        left, equals, value = content.partition("=")
        if options is None or not equals or not left:
            problems.append(_problem(number, content, in_section=options is not None))
            if equals:
                key = ""
            continue
        key = sys.intern(left.rstrip())
        if key in options:
            repeats.append(Repeat(name, key, number))
        options[key] = Option(value.lstrip(), number)

    for (name, key, number), rest in continued.items():
        if (option := tables[name][key]).line == number:
            tables[name][key] = Option(option.value + "".join(rest), number)
    if sections.pop("DEFAULT", None):
        defaults = tables["DEFAULT"]
        for name, section in sections.items():
            sections[name] = section._replace(options=_WithDefaults(section.options, defaults))
    return Profile(sections, tuple(problems), tuple(repeats))


@dataclass(frozen=True, eq=False)
class _WithDefaults(Mapping[str, Option]):
    """A section's own keys, then those of [DEFAULT]. Copies would grow with sections times defaults."""

    own: Mapping[str, Option]
    defaults: Mapping[str, Option]

    def __getitem__(self, key: str) -> Option:
        return self.own[key] if key in self.own else self.defaults[key]

    def __iter__(self) -> Iterator[str]:
        yield from self.own
        yield from (key for key in self.defaults if key not in self.own)

    def __len__(self) -> int:
        return len(self.defaults) + sum(key not in self.defaults for key in self.own)


def _problem(line: int, content: str, *, in_section: bool) -> Problem:
    if content.startswith("\ufeff"):
        return Problem(line, "the line starts with a byte order mark", "remove that invisible character")
    if content.startswith("["):
        return Problem(line, "the section header is empty or not closed", "write it as [name]")
    if not in_section:
        return Problem(line, "this line comes before any section", "put a header such as [main] above it")
    if content.startswith("="):
        return Problem(line, "there is no key before '='", "write key=value")
    if pair := _COLON_PAIR.match(content):
        return Problem(line, "TuneD does not accept ':' between key and value", f"write {pair[1]}=...")
    return Problem(
        line, "the line has no '='", "write key=value, or indent the line to continue the value above it"
    )
