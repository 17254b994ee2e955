"""The source, the registry and docs/rules.md name the same rules, and the page's examples do what it says."""

import ast
import re
from pathlib import Path

import pytest

import gitsync
from gitsync.model import limits
from gitsync.model.rules import RULES, SECTIONS
from gitsync.tuned.limits import MOST_INCLUDES, MOST_SETTINGS
from tests.support import manifests as m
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


def test_the_registry_has_each_rule_of_the_source_once_and_no_other():
    in_source = rules_in_source()
    assert sorted(in_source - RULES.keys()) == [], "add these to gitsync/model/rules.py and docs/rules.md"
    assert sorted(RULES.keys() - in_source) == [], "remove these from gitsync/model/rules.py"
    assert sum(map(len, SECTIONS.values())) == len(RULES)


def test_the_page_has_each_rule_in_its_section():
    parts = (part.partition("\n") for part in PAGE.split("\n## ")[1:])
    entry = re.compile(r"^(?:### |\| `)([a-z0-9-]+)(?:$|` \|)", re.MULTILINE)
    on_page = [(name, section) for section, _, text in parts for name in entry.findall(text)]
    assert sorted(on_page) == sorted(RULES.items())


def test_the_contents_lead_to_every_section():
    contents = PAGE.partition("\n## ")[0]
    assert [section for section in SECTIONS if f"[{section}](#" not in contents] == []


def test_a_misspelt_rule_is_not_silenced_silently(offline):
    offline.write(
        "a.yaml", m.tuned("t", annotations={"gitsync/ignore-warnings": "never-win, from-the-future"})
    )
    [finding] = offline.run("validate", "-o", "json").json["findings"]
    assert (finding["severity"], finding["rule"]) == ("warning", "unknown-instruction")
    assert finding["message"].endswith("did you mean 'never-wins'?")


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
