"""Runs a YAML parser over text, and explains the syntax errors that it meets."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from _ruamel_yaml import CParser
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from gitsync.model.errors import InputError
from gitsync.yaml.scalars import double_quoted

T = TypeVar("T")
NextEvent = Callable[[], Any]

# Valid YAML that only the C parser refuses, such as {image: app:1}. The other parser is 30 times slower.
_C_ONLY_PROBLEMS = ("found unexpected ':'", "found unknown escape character")
_CONFLICT = re.compile(r"^(?:<{7}|>{7}|={7})(?: |$)", re.MULTILINE)
_TEMPLATE = re.compile(r"\{\{|\{%")
_REFUSED = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ud800-\udfff\ufffe\uffff]")
_ODD_SPACE = re.compile("(?:^[ -]*|:)[\xa0\u2000-\u200b\u202f\u3000]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_JSON_START = re.compile(r'[ \t\r\n]*(?=\{\s*"|\[)')
_JSON_STRING = re.compile(r'("(?:[^"\\]++|\\.)*+")(?:(\s*+):)?')


def consume(text: str, consumer: Callable[[NextEvent], T], *, by_line: bool = True) -> T:
    """Hand the events of `text` to `consumer`, which may be started again with another parser's."""
    if "<<<<<<<" in text and (conflict := _conflict(text)):
        raise conflict
    # kubectl reads line by line, so a block that ends the file always ends with a line break.
    source = _json_as_yaml(text) or (text if text.endswith("\n") or not by_line else text + "\n")
    try:
        try:
            return consumer(CParser(source).get_event)
        except MarkedYAMLError as error:
            if error.problem not in _C_ONLY_PROBLEMS:
                raise
        return consumer(_pure_events(source).__next__)
    # The pure parser meets some bad input, such as a huge escape or version, with a built-in exception.
    except (YAMLError, ValueError, OverflowError, AssertionError) as error:
        raise _explained(error, source) from None


def not_rendered(line: int) -> InputError:
    return InputError(
        "this is a template that was not rendered",
        "commit the rendered manifest, or list the file under `ignore` in gitsync.yaml",
        rule="not-rendered",
        line=line,
    )


def _pure_events(text: str) -> Iterator[Any]:
    for event in YAML(typ="safe", pure=True).parse(text):
        if _SURROGATE.search(getattr(event, "value", "")):
            raise MarkedYAMLError(problem="found an invalid Unicode escape", problem_mark=event.start_mark)
        yield event


def _json_as_yaml(text: str) -> str | None:
    """If `text` is one or more JSON values: YAML that means the same, on the same lines."""
    parts: list[str] = []
    end = 0
    while start := _JSON_START.match(text, end):
        try:
            end = json.JSONDecoder(parse_int=str).raw_decode(text, start.end())[1]
        except (ValueError, RecursionError):
            return None
        gap = "\n" * max(start[0].count("\n"), bool(parts))
        parts.append(f"{gap}--- {_JSON_STRING.sub(_json_string, text[start.end() : end])}")
    return None if text[end:].strip() else "".join(parts)


def _json_string(found: re.Match[str]) -> str:
    token, gap = found.groups()
    if "\\" in token or not token.isprintable():
        token = double_quoted(_SURROGATE.sub("\ufffd", json.loads(token)))
    return token if gap is None else f"{token}: {gap}"


def _line_at(text: str, index: int) -> int:
    return text.count("\n", 0, index) + 1


def _conflict(text: str) -> InputError | None:
    marker = _CONFLICT.search(text)
    return marker and InputError(
        "the file holds a merge-conflict marker",
        "resolve the conflict and remove the markers",
        rule="merge-conflict",
        line=_line_at(text, marker.start()),
    )


def _explained(error: Exception, text: str) -> InputError:
    if conflict := _conflict(text):
        return conflict
    if refused := _REFUSED.search(text):
        return InputError(
            f"YAML does not allow the character U+{ord(refused[0]):04X}",
            "remove it, or write it as an escape inside double quotes",
            rule="bad-encoding",
            line=_line_at(text, refused.start()),
        )
    if not isinstance(error, MarkedYAMLError) or not error.problem_mark:
        return InputError("this is not valid YAML", "check its escapes and % directives", rule="yaml-syntax")
    lines = text.removesuffix("\n").split("\n")
    at = min(error.problem_mark.line, len(lines) - 1)
    opened = min(error.context_mark.line, at) if error.context_mark else at
    if "\t" in lines[at][: len(lines[at]) - len(lines[at].lstrip(" \t-"))]:
        return InputError("the line is indented with a tab", "use spaces", rule="tab-indent", line=at + 1)
    if lines[at].startswith("```"):
        cause = "the file holds a Markdown code fence"
        return InputError(cause, "remove the ``` lines", rule="yaml-syntax", line=at + 1)
    # The parser often stumbles only on the line after the one with the odd space.
    for suspect in (at, opened, max(at - 1, 0)):
        if space := _ODD_SPACE.search(lines[suspect]):
            cause = f"the line holds U+{ord(space[0][-1]):04X}, which looks like a space but is none to YAML"
            return InputError(cause, "type an ordinary space", rule="yaml-syntax", line=suspect + 1)
    for suspect in (at, opened):
        if _TEMPLATE.search(lines[suspect]):
            return not_rendered(suspect + 1)
    context = f" {error.context} from line {opened + 1}" if error.context and opened != at else ""
    return InputError(
        f"this is not valid YAML: {error.problem}{context}",
        "check the indentation, brackets and quotes; quote a value that holds ': ' or starts with a symbol",
        rule="yaml-syntax",
        line=at + 1,
    )
