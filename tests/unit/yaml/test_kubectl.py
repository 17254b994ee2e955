"""The reader and the writer agree with the real kubectl."""

import json
import os
import subprocess

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gitsync.model.objects import same
from gitsync.yaml.reader import read_documents
from gitsync.yaml.writer import dump
from tests.support.programs import program

SCALARS = """
y Y n N yes Yes YES yEs no on On OFF true True tRUE false null Null NULL nULL ~ = << 0 -0 +1 007 08 0644 -0644
0o17 0O17 0x1F 0X1f -0x1F 0b11 -0b11 0b2 0x 1_000 1__0 _1 1_ 0_7 1.10 1.0 1. .5 -.5 +.5 .5_0 ._5 1_0.5 1e3
1.5e+3 1e999 1e21 .e3 . -x + 22:00 1:30:00 2026-01-01 2026-13-45 2026-01-01T10:00:00Z 1.2.3 1,000
1E3 1e-3 2Mi 0-3 inf NaN
.iNf 9223372036854775807 9223372036854775808 -9223372036854775809 18446744073709551616 1e18 0x1p-2 ٣
"""
AWKWARD = [
    *SCALARS.split(),
    *["", " ", "a ", " a", "a: b", "a #b", "a:", "- a", "---", "*a", "\U0001f600", "é", "x" * 2000, ".inf"],
    *["a \nb\t\n", "a\r\nb\r\n", "a\x85b\n", "a\u2028b\n", "\ufeffa", "\x00\x1b\x7f", "\n", " \n", "a\xa0"],
    *["\na", " a\nb", "\ta\nb", "a\n\n", "a\n ", "a\n \n", "\n \n\na\n\n\n", "a\n---\n...\n# b\n\tc"],
]
JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**63), 2**63 - 1)
    | st.floats(-1e9, 1e9)
    | st.sampled_from(AWKWARD)
    | st.text(" \t\n\ra#:-")
    | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner, max_size=3),
    max_leaves=6,
)
HEAD = "apiVersion: example.com/v1\nkind: Sample\nmetadata: {name: sample}\n"


def kubectl_reads(text):
    command = [program("kubectl"), "label", "--local", "-f", "-", "-o", "json", "a=b"]
    environment = {**os.environ, "KUBECONFIG": os.devnull}
    done = subprocess.run(command, input=text.encode(), capture_output=True, env=environment, check=False)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["spec"]


def test_scalars_are_read_as_kubectl_reads_them():
    text = HEAD + "spec:\n" + "".join(f"  {json.dumps(word)}: {word}\n" for word in SCALARS.split())
    text += "  flow: {image: app:1}\n  last: |\n    no final newline"
    ours, theirs = read_documents(text)[0].value["spec"], kubectl_reads(text)
    assert ours.keys() == theirs.keys()
    # kubectl prints a large float without an exponent.
    theirs = {key: float(value) if type(ours[key]) is float else value for key, value in theirs.items()}
    assert {key: (value, theirs[key]) for key, value in ours.items() if not same(value, theirs[key])} == {}


def test_lenient_reading_is_kubectl_s():
    text = HEAD + "spec: {a: 1, a: 2, on: x, 0644: x, 1.10: x, 1e3: !odd 1, b: 1, <<: {b: 2}}\n"
    assert read_documents(text, lenient=True)[0].value["spec"] == kubectl_reads(text)


def test_what_is_written_is_read_back_by_both():
    written = [AWKWARD, dict(zip(AWKWARD, AWKWARD, strict=True)), [[{"a": [text]}] for text in AWKWARD]]

    @settings(max_examples=150, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
    @given(JSON)
    def round_trip(value):
        assert same(read_documents(dump([value]))[0].value, [value])
        written.append(value)

    round_trip()
    text = HEAD + dump({"spec": written})
    assert read_documents(text)[0].value["spec"] == written
    assert kubectl_reads(text) == written


def test_the_layout_is_tidy():
    value = {
        "z": [{"data": "[main]\nkey=1 \n\n\tend\n", "on": "1.10"}, []],
        "a": {"at": "22:00", "size": "2M"},
    }
    assert dump(value) == (
        'z:\n  - data: |\n      [main]\n      key=1 \n\n      \tend\n    "on": "1.10"\n  - []\n'
        'a:\n  at: "22:00"\n  size: 2M\n'
    )
