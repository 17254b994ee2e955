"""The YAML reader: values, lines and refusals."""

import codecs
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gitsync.model.errors import InputError
from gitsync.runtime.text import decode
from gitsync.yaml.reader import read_documents


def values(text, **options):
    return [document.value for document in read_documents(text, **options)]


def bomb(line):
    return "a0: &a0 {k: v}\n" + "".join(line.format(n=n, m=n - 1) for n in range(1, 30))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", []),
        ("# nothing\n---\n---\na: 1\n...\n---\n", [{"a": 1}]),
        ("mode: 0644\nenabled: yes\nday: 2026-01-01", [{"mode": 420, "enabled": True, "day": "2026-01-01"}]),
        ("{image: app:1, from: 22:00}", [{"image": "app:1", "from": "22:00"}]),
        ("a: |\n  no final newline", [{"a": "no final newline\n"}]),
        ("- &a {x: 1, z: 1}\n- {<<: *a, x: 2}", [[{"x": 1, "z": 1}, {"x": 2, "z": 1}]]),
        ("- &a {x: 1}\n- &b {x: 2}\n- <<: [*a, *b]", [[{"x": 1}, {"x": 2}, {"x": 1}]]),
        ("- {'<<': 1}\n- <<\n- {<<: {a: 1}}", [[{"<<": 1}, "<<", {"a": 1}]]),
        ("[!!str 1, !!int '2', !!binary aGk=]", [["1", 2, "hi"]]),
        ('{\n\t"a": "\\ud83d\\ude00\\/",\n\t"b"\n\t:1\n}', [{"a": "\U0001f600/", "b": 1}]),
        ('{"a": "x\u2028 \x85y"}{"b": []}\n{"c": 1e2}', [{"a": "x\u2028 \x85y"}, {"b": []}, {"c": 100}]),
        ("a: |\n  <<<<<<< quoted\n  {{ text }}\n", [{"a": "<<<<<<< quoted\n{{ text }}\n"}]),
    ],
)
def test_values(text, expected):
    assert values(text) == expected


def test_an_alias_is_a_copy():
    [[first, second]] = values("[&a {x: [1]}, *a]")
    assert first["x"] is not second["x"]


@pytest.mark.parametrize(
    ("text", "rule", "line"),
    [
        ("a: 1\nb: 2\na: 3", "duplicate-key", 3),
        ("<<: {a: 1}\na: 2\na: 3", "duplicate-key", 3),
        ("a: 1\n<<: {a: 2}", "duplicate-key", 2),
        ('{"a": 1,\n\t"a": 2}', "duplicate-key", 2),
        ("a: 1\non: 2", "non-string-key", 2),
        ("0644: x", "non-string-key", 1),
        ("[a]: x", "non-string-key", 1),
        ("a:\n\tb: 1", "tab-indent", 2),
        ("a:\n  b: 1\n\tc: 2", "tab-indent", 3),
        ("a: |\n  b\n\tc", "tab-indent", 3),
        ("a: 1\n<<<<<<< HEAD\nb: 1\n=======\nb: 2\n>>>>>>> topic\n", "merge-conflict", 2),
        ("a: 1\n=======\nb: 2\n", "merge-conflict", 2),
        ("a: 1\nb: {{ .Values.x }}", "not-rendered", 2),
        ("a: 1\n{{- if .Values.x }}\nb: 1\n{{- end }}", "not-rendered", 2),
        ("a: 1\n{% if x %}\n", "not-rendered", 2),
        ("a: !vault x", "unknown-tag", 1),
        ("a: !!python/object:os.system {}", "unknown-tag", 1),
        ("a: !!int x", "yaml-syntax", 1),
        ("a: .nan", "not-finite", 1),
        ("a:\n- -.inf", "not-finite", 2),
        ("a: &a [*a]", "yaml-syntax", 1),
        ("a: &a 1\n---\nb: *a", "yaml-syntax", 3),
        ("a: 1\nb: c: d", "yaml-syntax", 2),
        ('a: 1\nb: "open', "yaml-syntax", 2),
        ("a: 1\nb: \x1b", "bad-encoding", 2),
        ("a: \ud800", "bad-encoding", 1),
        ('- {a: b:c}\n- "\\ud800"', "yaml-syntax", 2),
        pytest.param("[" * 101 + "]" * 101, "too-deep", 1, id="deep"),
        pytest.param("[" * 100_000 + "]" * 100_000, "too-deep", 1, id="deep enough to crash libyaml"),
        pytest.param(f"- &a {'[' * 60}{']' * 60}\n- {'[' * 60}*a{']' * 60}", "too-deep", 2, id="deep alias"),
        pytest.param(bomb("a{n}: &a{n} [*a{m}, *a{m}]\n"), "alias-expansion", 17, id="aliases"),
        pytest.param(f"- &a {'x' * 10**6}\n- [{'*a, ' * 30}]", "alias-expansion", 2, id="long aliases"),
    ],
)
def test_refusals(text, rule, line):
    with pytest.raises(InputError) as caught:
        read_documents(text)
    assert (caught.value.rule, caught.value.line) == (rule, line)
    assert caught.value.fix


@pytest.mark.parametrize(
    ("text", "cause"), [("a:\xa01\nb: 2", "1: .*U.00A0"), ("```yaml\na: 1\n```", "1: .*Markdown")]
)
def test_text_pasted_from_a_web_page_is_explained(text, cause):
    with pytest.raises(InputError, match=cause):
        read_documents(text)


def test_nesting_up_to_the_limit_and_repeated_merges_are_read():
    assert values("[" * 100 + "]" * 100)
    assert values(bomb("a{n}: &a{n} {{<<: [*a{m}, *a{m}]}}\n"))[0]["a29"] == {"k": "v"}


def test_lenient_reading():
    text = "a: 1\na: 2\non: x\n0644: !odd z\n1.10: w"
    assert values(text, lenient=True) == [{"a": 2, "true": "x", "420": "z", "1.1": "w"}]


LOCATED = """\
---
---
# a comment
base: &base
  shared: 1
list:
  - one
  - <<: *base
    literal: |
      first

      third
    folded: >
      text
"""


@pytest.mark.parametrize(
    ("path", "inner", "line"),
    [
        ((), None, 4),
        (("list",), None, 6),
        (("list", 1), None, 8),
        (("list", 1, "absent", "deeper"), 3, 8),
        (("list", 1, "shared"), None, 5),
        (("list", 1, "literal"), None, 9),
        (("list", 1, "literal"), 3, 12),
        (("list", 1, "literal"), 99, 12),
        (("list", 1, "folded"), 2, 13),
    ],
)
def test_lines(path, inner, line):
    assert read_documents(LOCATED)[0].locate(path, inner) == line


def test_lines_in_json():
    text = "\n" + json.dumps({"a": {"b": ["\U0001f600", 2]}}, indent="\t")
    assert read_documents(text)[0].locate(("a", "b", 1)) == 6


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32"])
def test_encodings(encoding):
    assert decode("a: é\r\nb: 1\r".encode(encoding)) == "a: é\nb: 1\n"


@pytest.mark.parametrize(
    ("data", "line"),
    [("a: 1\nb: é\n".encode("latin-1"), 2), (b"a: 1\nb: \0", 2), (codecs.BOM_UTF16_BE + b"a", 1)],
)
def test_other_encodings_are_refused(data, line):
    with pytest.raises(InputError) as caught:
        decode(data)
    assert (caught.value.rule, caught.value.line) == ("bad-encoding", line)


PIECES = [
    "a",
    "1",
    ": ",
    ":",
    "- ",
    "? ",
    "\n",
    "  ",
    "\t",
    "&a ",
    "*a",
    "<<",
    "!",
    "!!int ",
    "{a: b:c}",
    "---\n",
]


@settings(max_examples=400, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.sampled_from([*PIECES, *"{}[],|>\"'\\%#"]) | st.text(max_size=2)), st.booleans())
def test_any_text_is_json_or_an_input_error(pieces, lenient):
    try:
        documents = read_documents("".join(pieces), lenient=lenient)
    except InputError as error:
        assert error.fix
        return
    for document in documents:
        assert json.dumps(document.value, allow_nan=False, ensure_ascii=False).encode()
        assert document.locate(("a", 0), 1) >= 1
