"""Which edits are cosmetic."""

import pytest

from gitsync.tuned.meaning import profile_order, profile_view


@pytest.mark.parametrize(
    ("before", "after", "cosmetic"),
    [
        ("[sysctl]\na=1", "# why\n[main]\nsummary=s\ndescription=d\n\n[sysctl]\na = 1 # why\n", True),
        ("[cpu]\na=1\nb=2", "[cpu]\nb=2\na=1", True),
        ("[sysctl]\na=1\nreplace=1", "[sysctl]\nreplace=1\na=1", True),
        ("[main]\ninclude=a,b", "[main]\ninclude=a ;\n  b", True),
        ("[bootloader]\ncmdline=+a b", "[bootloader]\ncmdline=+ a \t b", True),
        ("[variables]\na=1\n[vm]", "[vm]\n[variables]\na=1", True),
        ("[DEFAULT]\na=1\n[vm]", "[vm]\na=1", True),
        ("[vm]", "", False),
        ("[vm]\n[cpu]", "[cpu]\n[vm]", False),
        ("[sysctl]\na=1\nb=2", "[sysctl]\nb=2\na=1", False),
        ("[cpu]\ntype=sysfs\na=1\nb=2", "[cpu]\ntype=sysfs\nb=2\na=1", False),
        ("[variables]\na=1\nb=2", "[variables]\nb=2\na=1", False),
        ("[main]\ninclude=a,b", "[main]\ninclude=b,a", False),
        ("[main]\ninclude=a", "[main]\ninclude=\n a", False),
        ("[main]\ninclude=${f:x:a,b}", "[main]\ninclude=${f:x:a, b}", False),
        ("[bootloader]\ncmdline=a\ncmdline_b=b", "[bootloader]\ncmdline_b=b\ncmdline=a", False),
        ('[bootloader]\ncmdline=a="b c"', '[bootloader]\ncmdline=a="b  c"', False),
        ("[bootloader]\ncmdline=a b", "[bootloader]\ncmdline=a\n b", False),
        ("[bootloader]\ncmdline=a b", "[bootloader]\ncmdline=a\xa0b", False),
        ("[DEFAULT]\nsummary=a\n[sysctl]", "[DEFAULT]\nsummary=b\n[sysctl]", False),
    ],
)
def test_cosmetic(before, after, cosmetic):
    assert (
        (profile_view(before), profile_order(before)) == (profile_view(after), profile_order(after))
    ) == cosmetic


def test_the_shapes():
    text = "[main]\ninclude=a; -b\n[sysctl]\nb=1\na=2\n[cpu]\ngovernor=x"
    assert profile_view(text) == {
        "main": {"include": "a,-b"},
        "sysctl": {"b": "1", "a": "2"},
        "cpu": {"governor": "x"},
    }
    assert profile_order(text) == {"": ["sysctl", "cpu"], "sysctl": ["b", "a"]}
    assert profile_view("a=1") is None
