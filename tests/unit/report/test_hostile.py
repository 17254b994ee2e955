"""Whatever a repository holds, it stays text in every format."""

import json
import re
from dataclasses import fields, is_dataclass, replace
from enum import Enum

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gitsync.model.objects import Ref
from gitsync.report import github, json_report, markdown, text
from gitsync.report import status as state
from gitsync.report.parts.verdict import verdict
from tests.unit.report.samples import ERROR, STATUS, SYNC

PIECES = [
    *[
        "`",
        "```",
        "~~~",
        "|",
        "\\",
        "\\|",
        "</details>",
        "<!--",
        "</code>",
        "&#64;",
        "@oncall",
        "#1",
        "[a](b)",
    ],
    *["\n", "\r", "\n/merge", "\n# h", " ", "::error::", "##[error]", "*", "1.", ")", ":", "word", "x" * 90],
    *["\x1b[2J", "\x00", "\x7f", "\x9b", "\u202e", "\u2028", "\ud800"],
]
HOSTILE = st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map("".join)
REPORT = replace(SYNC, findings=(ERROR,), notes=("n",), config_change=("a", "b"))
QUICK = settings(
    max_examples=50, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
CODE_SPAN = re.compile(r"(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)")


def poisoned(value, texts):
    """The value with each free string in it replaced by the next of `texts`, in a circle."""
    if is_dataclass(value):
        free = [field.name for field in fields(value) if field.name != "command"]
        return replace(value, **{name: poisoned(getattr(value, name), texts) for name in free})
    if isinstance(value, tuple):
        items = [poisoned(item, texts) for item in value]
        return Ref(*items) if isinstance(value, Ref) else tuple(items)
    if isinstance(value, str) and not isinstance(value, Enum):
        texts.append(texts.pop(0))
        return texts[-1]
    return value


def outside_fences(comment):
    fence = None
    for line in comment.splitlines():
        if fence is None and (opening := re.fullmatch("(`{3,})diff", line)):
            fence = opening[1]
        elif fence is None:
            yield line
        elif line.strip().startswith(fence):
            assert line == fence
            fence = None
    assert fence is None


@QUICK
@given(st.lists(HOSTILE, min_size=1, max_size=5))
def test_no_control_character_or_command_gets_through(texts):
    report, status = poisoned(REPORT, texts), poisoned(STATUS, texts)
    log, shown = github.render(report), [state.status_text([status]), state.history_text([status])]
    for output in [log, *shown, text.render(report), markdown.render(report), json_report.render(report)]:
        assert output.endswith("\n")
        assert output.replace("\n", "").isprintable()
    assert all(line.isprintable() for line in [verdict(report), *text.progress_lines(report)])
    assert all(len(line) <= 80 for line in text.render(report).splitlines() if "gitsync approve" not in line)
    assert sum(line.lstrip().startswith("::") for line in log.splitlines()) == 1
    assert "##[" not in log
    assert json.loads(json_report.render(report))["notes"] == list(report.notes)


@QUICK
@given(st.lists(HOSTILE, min_size=1, max_size=5), st.sampled_from([1500, 3000, 65536]))
def test_markdown_keeps_its_structure(texts, limit):
    comment = markdown.render(poisoned(REPORT, texts), limit=limit)
    assert len(comment) <= limit
    assert not re.search(r"(?m)^/", comment)
    lines = list(outside_fences(comment))
    assert sum(line.startswith("<details>") for line in lines) == lines.count("</details>")
    columns = None
    for line in lines:
        cells = re.split(r"(?<!\\)\|", line) if line.startswith("|") else [line]
        columns = (columns or len(cells)) if line.startswith("|") else None
        assert len(cells) == (columns or 1)
        if line.startswith("<details>"):
            assert re.fullmatch(r"<details><summary>\w+ <code>[^<>@`]*</code>[\w ]*</summary>", line)
        elif line != "</details>":
            for cell in cells:
                bare = re.sub(r"^#+ |^> |<br>|\*\*", "", CODE_SPAN.sub("", cell))
                assert not re.search(r"[`<@#\[\]\\*~&|]", bare), line
