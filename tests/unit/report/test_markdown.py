"""The pull-request comment and the workflow annotations."""

from dataclasses import replace

import pytest

from gitsync.model.findings import Finding, Severity
from gitsync.model.objects import Ref
from gitsync.report import github, text
from gitsync.report.markdown import render
from gitsync.report.quoting import prose, table_row
from tests.unit.report.samples import ERROR, HELD, KATA, REPLACE, SYNC, WARNING, ZONE, diff_of


def test_a_review():
    plan = replace(HELD, changes=(KATA,), progress=(), result=None)
    report = replace(SYNC, command="review", result=None, plans=(plan,), config_change=("a: 1\n", "a: 2\n"))
    assert (
        render(report)
        == """\
### replaces 12 nodes in clusters/web, reboots 2 nodes in worker; needs approval; changes gitsync.yaml

1 warning; 0 added, 1 modified, 0 removed, 14 unchanged

> **gitsync.yaml changes. It decides which clusters get what, and how fast.**

```diff
- a: 1
+ a: 2
```

#### Findings

- **warning** `skipped-kind` at `0.yaml`<br>a Secret is not managed

#### Impact

| Effect | Nodes | Where | Why |
| --- | --- | --- | --- |
| **replace** | 12 | NodePool clusters/web | kernel arguments: `+hugepages=50`<br>1 at a time |
| **reboot** | 2 | worker-3, worker-4 (pool worker) | leave the Kata pool |

#### Schedule

| Wave | When | What | Details |
| --- | --- | --- | --- |
| canary | now | 1 change, reboots 2 nodes in worker | note: larger than the budget, \
so it goes alone |
| rest | held | 1 change, replaces 12 nodes in clusters/web | it needs approval<br>ConfigMap \
clusters/web-tuning |

Next window: Sat 2026-03-07 22:00 CET

Needs approval: 14 nodes are disrupted, over 10<br>After the merge, run `gitsync approve feedfacecafe0123`

#### Changes

<details><summary>modified <code>KataConfig example</code></summary>

```diff
  ~ KataConfig example  kata.yaml:6
+       added     kataConfigPoolSelector.matchLabels.zone  a
```

</details>
"""
    )


@pytest.mark.parametrize(
    ("raw", "quoted"),
    [
        ("did you mean 'web'?", "did you mean 'web'?"),
        ("ask @oncall about #12, !3 and GH-4", "ask `@oncall` about `#12, !3` and `GH-4`"),
        ("/merge\n/approve", "`/merge\\n/approve`"),
        (
            "see www.example.com or [x](https://example.com)",
            "see `www.example.com` or `[x](https://example.com)`",
        ),
        ("<img src=x> :tada: $x$", "`<img src=x> :tada: $x$`"),
        ("a`b", "`` a`b ``"),
        ("add `- name: @a`, or `b`", "add `- name: @a`, or `b`"),
        ("1. first", "`1.` first"),
        ("(commit 0123456789ab)", "(commit `0123456789ab`)"),
    ],
)
def test_only_ordinary_words_stay_outside_code(raw, quoted):
    assert prose(raw) == quoted


def test_pipes_stay_in_their_cell():
    assert table_row([prose("a|b"), prose("c\\|d")]) == "| `a\\|b` | `c\\\\x7cd` |\n"


@pytest.mark.parametrize("limit", [200, 700, 3000, 20000])
def test_a_long_report_is_cut_between_items(limit):
    changes = [
        replace(KATA, ref=Ref("Tuned", "", f"t{n}"), fields=(replace(ZONE, new=n),)) for n in range(150)
    ]
    findings = tuple(replace(WARNING, line=n) for n in range(1, 101))
    cut = render(replace(diff_of(*changes, impact=(REPLACE,)), findings=findings), limit=limit)
    assert len(cut) <= limit
    assert cut.startswith(
        "### replaces 12 nodes in clusters/web\n\n"
        "100 warnings; 0 added, 150 modified, 0 removed, 0 unchanged\n"
    )
    assert cut.count("<details>") == cut.count("</details>") == cut.count("```") / 2
    assert cut.endswith(f" {150 - cut.count('<details>')} diffs. `-o json` has everything.\n")
    assert ("| **replace** |" in cut) == (limit > 200)


def test_a_report_that_just_fits_is_whole():
    assert render(SYNC, limit=len(render(SYNC))) == render(SYNC)


def test_annotations_come_before_the_text():
    odd = Finding(Severity.WARNING, "odd", "100%\nsure", file="a,b:c.yaml")
    report = replace(diff_of(), findings=(odd, ERROR))
    assert github.render(report) == (
        f"::error file=a.yaml,line=9,title=dangling-reference::{ERROR.message}\n"
        "::warning file=a%2Cb%3Ac.yaml,title=odd::100%25%0Asure\n" + text.render(report)
    )


def test_repository_text_is_no_workflow_command():
    report = diff_of(replace(KATA, fields=(replace(ZONE, heading="::add-mask::x ##[error]y"),)))
    assert "\n    \\x3a:add-mask::x ##\\x5berror]y\n" in github.render(report)
