"""docs/rules.md names every rule and no other, and its examples do what it says."""

import ast
import re
from pathlib import Path

import pytest

import gitsync
from gitsync.model import limits
from gitsync.tuned.limits import MOST_INCLUDES, MOST_SETTINGS
from tests.support.rulebook import EXAMPLES, PAGE, assert_judged, examples

HEADINGS = re.findall(r"^### (.+)", PAGE, re.MULTILINE)
ROWS = dict(re.findall(r"^\| `([a-z-]+)` \|(.+)", PAGE, re.MULTILINE))
OFFLINE = examples(cluster=False)


def rules_in_source():
    """Each literal that is assigned to `rule`, or passed for a parameter of that name."""
    files = Path(gitsync.__file__).parent.rglob("*.py")
    wanted = (ast.FunctionDef, ast.Call, ast.Assign)
    nodes = [n for file in files for n in ast.walk(ast.parse(file.read_bytes())) if isinstance(n, wanted)]
    positions = {("Finding", 1)}
    for node in nodes:
        if isinstance(node, ast.FunctionDef):
            names = [argument.arg for argument in node.args.args if argument.arg != "self"]
            positions |= {(node.name, index) for index, name in enumerate(names) if name == "rule"}
    values = []
    for node in nodes:
        if isinstance(node, ast.Call):
            called = getattr(node.func, "attr", None) or getattr(node.func, "id", None)
            values += [keyword.value for keyword in node.keywords if keyword.arg == "rule"]
            # One argument alone, or a text with spaces, is a line for the log.
            if len(node.args) > 1:
                values += [value for index, value in enumerate(node.args) if (called, index) in positions]
        elif isinstance(node, ast.Assign) and getattr(node.targets[0], "id", None) == "rule":
            values.append(node.value)
    branches = (part for v in values for part in ((v.body, v.orelse) if isinstance(v, ast.IfExp) else (v,)))
    texts = (str(part.value) for part in branches if isinstance(part, ast.Constant))
    return {text for text in texts if re.fullmatch(r"[a-z][a-z0-9-]*", text)}


def test_the_page_lists_each_rule_of_the_source_and_no_other():
    listed, in_source = {*HEADINGS, *ROWS}, rules_in_source()
    assert sorted(in_source - listed) == [], "add these to docs/rules.md"
    assert sorted(listed - in_source) == [], "remove these from docs/rules.md"
    assert len(listed) == len(HEADINGS) + len(ROWS)


def test_each_heading_has_a_severity_and_an_example():
    assert [example.rule for example in EXAMPLES] == HEADINGS


@pytest.mark.parametrize("rule", OFFLINE)
def test_example(offline, rule):
    for sign, folder in (("-", "bad"), ("+", "good")):
        for name, content in OFFLINE[rule].files(sign).items():
            offline.write(f"{folder}/{name}", content)
        assert_judged(OFFLINE[rule], sign, offline.run("validate", folder, "-o", "json"))


@pytest.mark.parametrize(
    ("rule", "figure"),
    [
        ("file-too-large", limits.FILE_BYTES // limits.MIB),
        ("source-too-large", limits.TOTAL_BYTES // limits.MIB),
        ("too-many-objects", limits.OBJECTS),
        ("too-deep", limits.DEPTH),
        ("alias-expansion", limits.ALIASED_VALUES),
        ("profile-too-large", MOST_INCLUDES),
        ("profile-too-large", MOST_SETTINGS),
    ],
)
def test_the_limits_are_the_real_ones(rule, figure):
    assert f" {figure:,} " in ROWS[rule]
