"""Reads docs/rules.md, and completes its examples into repositories.

An example is a `diff` block. Its "-" lines belong to the bad version, its "+" lines to the good one, and a
line "# NAME.yaml" starts another file. A `kind` gets its apiVersion, and a name unless `metadata` follows.
Words after "diff" on the fence:

    profile  the block is the text of a profile      whole    the files get nothing added
    tuned    the block is the spec of a Tuned        cluster  it needs `diff` against the sandbox
"""

import itertools
import re
from dataclasses import dataclass
from pathlib import Path
from textwrap import indent

from gitsync.kinds.table import KINDS
from tests.support.manifests import ROLE, manifest

PAGE = (Path(__file__).parents[2] / "docs" / "rules.md").read_text()
LIVE = "in the cluster"

_SECTION = re.compile(r"^### (\S+)\n\n\*\*(Error|Warning)\b[^\0]*?^```diff(.*)\n([^\0]*?)^```$", re.MULTILINE)
_FILE = re.compile(rf"^# (\S+\.ya?ml|{LIVE})\n", re.MULTILINE)
_KIND = re.compile(r"^( *)kind: (\w+)\n(?=( *metadata:)?)", re.MULTILINE)
_SETTINGS = "version: 1\nclusters: [{name: main, namespace: clusters}]\n"
_AROUND_PROFILE = f"""\
recommend: [{{profile: web, priority: 20, machineConfigLabels: {{{ROLE}: worker-rt}}}}]
profile:
  - name: web
    data: |
"""


@dataclass(frozen=True)
class Example:
    rule: str
    severity: str
    words: tuple[str, ...]
    block: str

    def files(self, sign):
        """The bad version for "-", the good one for "+"."""
        text = "".join(f"{line[2:]}\n" for line in self.block.splitlines() if line[0] in (sign, " "))
        if "profile" in self.words:
            text = _AROUND_PROFILE + indent(text, " " * 6)
        if {"profile", "tuned"} & set(self.words):
            text = "kind: Tuned\nspec:\n" + indent(text, "  ")
        first, *rest = _FILE.split(text if "whole" in self.words else _completed(text))
        files = {"example.yaml": first, **dict(zip(rest[::2], rest[1::2], strict=True))}
        if "whole" not in self.words:
            library = any(name.startswith("tunings/") for name in files)
            files.setdefault("gitsync.yaml", _SETTINGS + "tunings: tunings\n" * library)
        # So that no version is an empty source.
        return {"other.yaml": manifest(KINDS["Tuned"].api_version, "Tuned", "other", spec={}), **files}


def _completed(text):
    numbers = itertools.count()

    def complete(found):
        margin, kind, named = found.groups()
        name = "" if named else f"{margin}metadata: {{name: example-{next(numbers)}}}\n"
        return f"{margin}apiVersion: {KINDS[kind].api_version}\n{found[0]}{name}"

    return _KIND.sub(complete, text)


EXAMPLES = [
    Example(rule, severity.lower(), tuple(words.split()), block)
    for rule, severity, words, block in _SECTION.findall(PAGE)
]


def examples(*, cluster):
    return {example.rule: example for example in EXAMPLES if ("cluster" in example.words) == cluster}


def assert_judged(example, sign, result):
    """The bad version gives the rule at its severity. The good one gives neither it nor any error."""
    findings = result.json["findings"]
    own = [finding for finding in findings if finding["rule"] == example.rule]
    if sign == "-":
        assert {finding["severity"] for finding in own} == {example.severity}, findings
        assert all(finding["file"] for finding in own)
    else:
        assert not own and result.code != 2, findings
