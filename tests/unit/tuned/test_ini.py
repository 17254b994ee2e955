"""The grammar of a profile, and where its faults are."""

from random import Random

import pytest
from hypothesis import given, strategies

from gitsync.tuned.ini import Option, Repeat, parse_profile
from gitsync.tuned.meaning import profile_order, profile_view
from gitsync.tuned.merge import resolve
from tests.unit.tuned.generated import as_parsed, scrambled


@pytest.mark.parametrize(
    ("body", "options"),
    [
        ("k = v # why\n; k=2\n# k=3", [["k", "v"]]),
        ("k=1#c\nK=1 ;c", [["k", "1#c"], ["K", "1 ;c"]]),
        ("k=1\nj=2\nk=3", [["k", "3"], ["j", "2"]]),
        ("k=a\n\n # c\n  b\n [c]\n\nj=", [["k", "a\n\nb\n[c]"], ["j", ""]]),
        ("k=a\n b\nk=c", [["k", "c"]]),
        ("  k=a\\\n  j=%b", [["k", "a\\"], ["j", "%b"]]),
        ("k=a\rj=b\u2028c", [["k", "a"], ["j", "b\u2028c"]]),
        ("k: a=1", [["k: a", "1"]]),
        ("k=1\n[DEFAULT]\nd=2\nk=3", [["k", "1"], ["d", "2"]]),
    ],
)
def test_values(body, options):
    assert as_parsed(f"[a] ignored\n{body}") == [["a", options]]


def test_lines_and_repeats():
    profile = parse_profile("\r\n[a]\r\nk=1\n more\n[b]\n[a]\nk=2\n")
    assert [(s.name, s.line, dict(s.options)) for s in profile.sections.values()] == [
        ("a", 2, {"k": Option("2", 7)}),
        ("b", 5, {}),
    ]
    assert profile.repeats == (Repeat("a", "k", 7),)


def test_every_problem_has_a_line_and_its_own_fix():
    profile = parse_profile("\ufeff[a]\nk=v\n[a]\nvm.swappiness: 10\nbare\n=1\n[open\ngood=1")
    assert [(problem.line, problem.fix) for problem in profile.problems] == [
        (1, "remove that invisible character"),
        (2, "put a header such as [main] above it"),
        (4, "write vm.swappiness=..."),
        (5, "write key=value, or indent the line to continue the value above it"),
        (6, "write key=value"),
        (7, "write it as [name]"),
    ]
    assert list(profile.sections["a"].options) == ["good"]


def survives(text):
    broken = bool(parse_profile(text).problems)
    assert ("p" in resolve("p", {"p": text}).broken) == broken == (profile_view(text) is None)
    assert "" in profile_order(text)


@given(strategies.binary().map(lambda data: data.decode(errors="surrogateescape")))
def test_no_text_crashes(text):
    survives(text)
    survives(f"[main]\ninclude={text}\n[bootloader]\ncmdline={text}")


def test_no_scrambled_profile_crashes():
    random = Random(5)
    for _ in range(1000):
        survives(scrambled(random))
