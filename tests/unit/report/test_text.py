"""The text report, against exact text."""

from dataclasses import replace

import pytest

from gitsync.model.objects import Ref
from gitsync.model.plan import (
    Action,
    Change,
    Effect,
    FieldChange,
    Impact,
    Phase,
    Plan,
    Report,
    Result,
    Step,
    Wait,
)
from gitsync.report.parts.verdict import verdict
from gitsync.report.text import progress_lines, render
from gitsync.runtime import secrets
from tests.unit.report.samples import (
    DIFF,
    ERROR,
    HELD,
    KATA,
    RATIO,
    REBOOT,
    REPLACE,
    ROLLING,
    SYNC,
    TUNING,
    WARNING,
    WINDOW,
    diff_of,
)

DOWN = Plan("west", result=Result.FAILED, message="connection refused")


def section(report, title):
    return next(part for part in render(report).split("\n\n") if part.startswith(title)) + "\n"


def field_text(old, new, op=Action.MODIFIED, **more):
    change = replace(KATA, fields=(FieldChange(op, ("x",), old, new, **more),))
    return section(diff_of(change), "~").split("\n", 1)[1]


def copies(count):
    return [replace(TUNING, ref=Ref("ConfigMap", "c", f"t{n}"), fields=(RATIO,)) for n in range(count)]


def test_a_held_sync():
    assert (
        render(SYNC)
        == """\
~ ConfigMap clusters/web-tuning                          web.yaml:14
    Tuned web, profile web
      modified  [sysctl] vm.dirty_ratio    55 -> 40
      added     [bootloader] cmdline_huge  hugepages=50
~ KataConfig example                                     kata.yaml:6
      added     kataConfigPoolSelector.matchLabels.zone  a

0.yaml: warning [skipped-kind]
    a Secret is not managed

Impact
  replace  12 nodes  NodePool clusters/web  kernel arguments: +hugepages=50
                       1 at a time
  reboot    2 nodes  worker-3, worker-4 (pool worker)  leave the Kata pool

Schedule
  wave canary
    written  1 change, reboots 2 nodes in worker
             note: larger than the budget, so it goes alone
  wave rest
    held     1 change, replaces 12 nodes in clusters/web
             ConfigMap clusters/web-tuning
             why: it needs approval
  Next window: Sat 2026-03-07 22:00 CET
  Needs approval: 14 nodes are disrupted, over 10
    gitsync approve feedfacecafe0123

Progress
  rolling  MachineConfigPool worker (wave canary, reboot, 2 nodes)
             1 of 2 nodes updated

1 warning
0 added, 2 modified, 0 removed, 14 unchanged
1 of 2 changes written (commit 0123456789ab)
held: wave rest needs approval
"""
    )


def test_every_kind_of_change_says_something():
    def change(action, name, **more):
        return Change(action, Ref("Tuned", "", name), **more)

    report = diff_of(
        change(Action.ADDED, "new"),
        change(Action.REMOVED, "old"),
        change(Action.RELEASED, "let-go"),
        change(Action.MODIFIED, "tidy", cosmetic=True, fields=(RATIO,)),
        change(Action.MODIFIED, "edited", drift=True, fields=(replace(RATIO, manager="kubectl-edit"),)),
        change(
            Action.MODIFIED, "taken", adopted_from="helm", renamed_from="was", released=("a",), notes=("n",)
        ),
        change(Action.MODIFIED, "bare"),
    )
    assert (
        render(replace(report, notes=("the snapshot is 3h old",), config_change=("a: 1\n", "a: 2\n")))
        == """\
+ Tuned new
    new in the cluster
- Tuned old
    deleted from the cluster
= Tuned let-go
    released: no longer managed, and its values stay
~ Tuned tidy (cosmetic)
~ Tuned edited
    drift: changed in the cluster, not in Git
    Tuned web, profile web
      modified  [sysctl] vm.dirty_ratio  55 -> 40 (was set by kubectl-edit)
~ Tuned taken
    adopted from helm
    renamed from was
    released a: no longer managed, and the values stay
    note: n
~ Tuned bare
    written again, with no field to show

Impact
  no node is affected

note: the snapshot is 3h old

! gitsync.yaml changes. It decides which clusters get what, and how fast.
    - a: 1
    + a: 2

1 added, 4 modified, 1 removed, 0 unchanged, 1 released
"""
    )


@pytest.mark.parametrize(
    ("old", "new", "shown"),
    [
        ("1", 1, '"1" -> 1'),
        (True, "true", 'true -> "true"'),
        (None, "", 'null -> ""'),
        ("a", "a ", 'a -> "a "'),
        ("a -> b", "c", '"a -> b" -> c'),
        ("\\x1b", "\x1b[2J\u202e", '\\x1b -> "\\x1b[2J\\u202e"'),
        ("café", "🙂", "café -> 🙂"),
        ({"a": ["1", 1, "b", "null"]}, {}, '{a: ["1", 1, b, "null"]} -> {}'),
    ],
)
def test_values_are_told_apart(old, new, shown):
    assert field_text(old, new) == f"      modified  x  {shown}\n"


def test_an_empty_value_is_not_an_absent_one():
    assert field_text(None, "", Action.ADDED) == '      added     x  ""\n'
    assert field_text(None, None, Action.REMOVED) == "      removed   x  null\n"


def test_detail_stands_for_the_values():
    assert field_text("quiet", "a=1", detail="+a=1 -quiet") == "      modified  x  +a=1 -quiet\n"


def test_text_is_shown_as_a_line_diff():
    old = "".join(f"l{n}\n" for n in range(1, 10))
    assert (
        field_text(old, old.replace("l5", "l5 \t "))
        == """\
      modified  x
        @ line 3
          l3
          l4
        - l5
        + l5 \\t·
          l6
          l7
"""
    )
    assert field_text("a\n", "a") == "      modified  x\n        - a\n        + a (no newline at the end)\n"


@pytest.mark.parametrize("count", [100, 5000])
def test_a_long_line_diff_is_bounded_and_shows_both_sides(count):
    lines = field_text(*("".join(f"{side}{n}\n" for n in range(count)) for side in "ab")).splitlines()
    assert len(lines) == 62
    assert {"        - a0", "        + b0"} < set(lines)
    assert lines[-1] == f"        ... and {2 * count - 60 + (count > 1000)} more changed lines"


def test_long_values_wrap_and_lose_nothing():
    old, new = "x" * 200, " ".join(f"argument{n}=1" for n in range(30))
    text = field_text(old, new)
    assert max(map(len, text.splitlines())) <= 80
    assert "".join(text.split()) == "".join(f"modified x {old} -> {new}".split())


def test_a_huge_value_is_shown_where_it_differs():
    assert field_text("x" * 9000 + "1", "x" * 9000 + "2").splitlines()[1:] == [
        f"{'':18}...{'x' * 40}1",
        f"{'':18}-> ...{'x' * 40}2",
    ]


def test_a_secret_is_masked_before_it_is_wrapped(monkeypatch):
    monkeypatch.setattr(secrets, "_known", ("s3cret" * 20,))
    assert field_text("a", "s3cret" * 20) == "      modified  x  a -> ***\n"


def test_the_content_of_a_new_object_is_bounded():
    fields = tuple(FieldChange(Action.ADDED, (f"k{n}",), new=n) for n in range(25))
    text = section(diff_of(replace(KATA, action=Action.ADDED, fields=fields)), "+")
    assert text.endswith("      added     k19  19\n      ... and 5 more fields\n")


def test_the_same_change_is_shown_once():
    assert (
        section(diff_of(*copies(7)), "~")
        == """\
~ ConfigMap c/t0                                         web.yaml:14
~ ConfigMap c/t1                                         web.yaml:14
~ ConfigMap c/t2                                         web.yaml:14
~ ConfigMap c/t3                                         web.yaml:14
~ ConfigMap c/t4                                         web.yaml:14
~ 2 more ConfigMaps: c/t5, c/t6
    the same in each of these 7:
    Tuned web, profile web
      modified  [sysctl] vm.dirty_ratio  55 -> 40
"""
    )


def test_copies_with_their_own_inner_names_are_one_change_only_when_many():
    named = [
        replace(each, fields=(replace(RATIO, heading=f"Tuned {each.ref.name}"),)) for each in copies(2000)
    ]
    text = render(diff_of(*named))
    assert "    Tuned t0 (and 1999 others)\n" in text
    assert len(text.splitlines()) < 20
    assert render(diff_of(*named[:2])).count("55 -> 40") == 2


def test_changes_that_only_python_calls_equal_stay_apart():
    one, true = (replace(TUNING, fields=(replace(RATIO, new=new),)) for new in (1, True))
    assert "the same" not in render(diff_of(one, true))


def test_uncertain_unknown_and_identical_impact():
    impact = (
        Impact(Ref("NodePool", "c", "a"), Effect.RETUNE, "sysctls", 3),
        Impact(Ref("NodePool", "c", "b"), Effect.RETUNE, "sysctls", 9),
        Impact(Ref("MachineConfigPool", "", "rt"), Effect.REBOOT, "pod labels", None, certain=False),
        replace(REBOOT, count=1, nodes=("worker-3",)),
    )
    assert (
        section(diff_of(KATA, impact=impact), "Impact")
        == """\
Impact
  reboot       1 node   worker-3 (pool worker)  leave the Kata pool
  may reboot   ? nodes  pool rt                 pod labels
  retune      12 nodes  2 NodePools: c/a, c/b   sysctls
"""
    )


def test_a_large_impact_fits_on_a_screen_with_its_totals():
    impact = [Impact(Ref("NodePool", "c", f"p{n}"), Effect.REPLACE, f"reason {n}", 10) for n in range(500)]
    impact.append(replace(REBOOT, count=5000, nodes=tuple(f"worker-{n}" for n in range(5000))))
    text = section(diff_of(KATA, impact=tuple(impact)), "Impact")
    assert len(text.splitlines()) <= 15
    assert "4950 nodes  495 NodePools: c/p5, c/p6 and 493 more" in text
    assert "reason 5 (and 494 other reasons)" in text
    assert "in all: replaces 5000 nodes in 500 pools, reboots 5000 nodes in worker" in text


def test_a_fleet_names_its_clusters_and_merges_what_they_share():
    wait = Wait(Result.WAITING, "wave", "wave canary is not done", WINDOW)
    plans = (
        Plan("north", (KATA,), 1, (REBOOT,), (Step("rest", (KATA.ref,), (REBOOT,), wait),)),
        Plan("east", (KATA,), 1, (), (Step("canary", (KATA.ref,)),)),
        DOWN,
    )
    findings = (WARNING, replace(ERROR, cluster="north"), replace(ERROR, cluster="east"))
    assert (
        render(Report("diff", plans=plans, findings=findings, staged=True))
        == """\
Clusters north, east
~ KataConfig example                                     kata.yaml:6
      added     kataConfigPoolSelector.matchLabels.zone  a

a.yaml:9: error [dangling-reference] on north, east
    NodePool clusters/web: no ConfigMap 'wbe'
    fix: did you mean 'web'?
0.yaml: warning [skipped-kind]
    a Secret is not managed

Impact
  reboot  2 nodes  worker-3, worker-4 (pool worker on north)
                     leave the Kata pool

Schedule
  wave canary
    now      1 change, no node affected
             KataConfig example on east
  wave rest
    waiting  1 change, reboots 2 nodes in worker on north
             KataConfig example on north
             why: wave canary is not done (until Sat 2026-03-07 22:00 CET)
  No approval needed

1 error, 1 warning
0 added, 2 modified, 0 removed, 2 unchanged; 1 cluster not planned
no plan on west: connection refused
"""
    )


@pytest.mark.parametrize(
    ("report", "ending", "said"),
    [
        (diff_of(unchanged=3), "0 added, 0 modified, 0 removed, 3 unchanged\n", "no changes"),
        (diff_of(KATA), "0 added, 1 modified, 0 removed, 0 unchanged\n", "1 change, no node is affected"),
        (
            DIFF,
            "0 added, 2 modified, 0 removed, 14 unchanged\n",
            "replaces 12 nodes in clusters/web, reboots 2 nodes in worker",
        ),
        (
            diff_of(KATA, impact=(replace(REPLACE, certain=False), replace(REBOOT, effect=Effect.RETUNE))),
            "0 added, 1 modified, 0 removed, 0 unchanged\n",
            "may replace 12 nodes in clusters/web",
        ),
        (
            replace(diff_of(), config_change=("", "a\n")),
            "0 added, 0 modified, 0 removed, 0 unchanged\n",
            "changes gitsync.yaml",
        ),
        (Report("diff", findings=(ERROR,)), "1 error\nnothing was planned\n", "1 error"),
        (
            Report("diff", plans=(DOWN,)),
            "Cluster west\nnothing was planned\nno plan: connection refused\n",
            "nothing was planned",
        ),
        (Report("sync", result=Result.FAILED), "nothing was planned\nnothing written\nfailed\n", "failed"),
        (
            Report("sync", plans=(Plan("default", result=Result.BUSY, message="pod-1"),), result=Result.BUSY),
            "nothing was planned\nnothing written\nbusy: pod-1\n",
            "busy",
        ),
        (
            replace(diff_of(KATA, result=Result.SYNCED), command="sync", result=Result.SYNCED, dry_run=True),
            "0 added, 1 modified, 0 removed, 0 unchanged\ndry run: nothing was written\nsynced\n",
            "1 change, no node is affected",
        ),
        (
            Report("validate", plans=(Plan("default", unchanged=14),), findings=(WARNING,)),
            "14 objects, 0 errors, 1 warning\n",
            "14 objects, no errors",
        ),
        (Report("validate", findings=(ERROR,)), "1 error, 0 warnings\n", "1 error"),
    ],
)
def test_endings_and_verdicts(report, ending, said):
    assert render(report).split("\n\n")[-1] == ending
    assert verdict(report) == said


def test_a_step_that_failed_is_not_called_written():
    report = replace(SYNC, plans=(replace(HELD, written=()),))
    assert "    unwritten  1 change, reboots 2 nodes in worker\n" in render(report)


def test_a_failed_pool_is_never_among_those_left_out():
    rolling = (replace(ROLLING, pool=Ref("NodePool", "c", f"p{n}")) for n in range(30))
    pools = (*rolling, replace(ROLLING, phase=Phase.DEGRADED))
    lines = section(diff_of(progress=pools), "Progress").splitlines()
    assert lines[1].startswith("  degraded  ")
    assert lines[-1] == "  ... and 21 more pools: 21 rolling"


def test_a_lone_cluster_is_named_once():
    text = render(Report("diff", plans=(replace(HELD, cluster="east", result=None),), staged=True))
    assert text.startswith("Cluster east\n~ ConfigMap")
    assert text.count("east") == 1


def test_the_only_cluster_of_a_fleet_with_changes_is_named_beside_its_pools():
    plans = (replace(HELD, cluster="east", result=None), Plan("west", unchanged=3))
    report = Report("diff", plans=plans, staged=True)
    assert render(report).startswith("Cluster east\n~ ConfigMap")
    assert "on east" in section(report, "Progress")


def test_changes_stand_under_their_clusters():
    first, second = copies(2)
    plans = (Plan("east", (KATA, first)), Plan("west", (first,)), Plan("north", (first, second)))
    heads = [line[:40].rstrip() for line in render(Report("diff", plans=plans)).splitlines()]
    assert [line for line in heads if line.startswith(("Cluster", "~"))] == [
        "Cluster east",
        "~ KataConfig example",
        "Clusters east, west, north",
        "~ ConfigMap c/t0",
        "~ ConfigMap c/t1 on north",
    ]


def test_a_wave_counts_each_node_once():
    steps = (Step("a", (KATA.ref,), (REBOOT,)), Step("a", (TUNING.ref,), (REBOOT,)), Step("b", (KATA.ref,)))
    assert "2 changes, reboots 2 nodes in worker\n" in render(replace(diff_of(steps=steps), staged=True))


def test_a_single_wave_that_goes_now_takes_one_line():
    report = replace(diff_of(KATA, steps=(Step("rest", (KATA.ref,)),)), staged=True)
    assert section(report, "Schedule") == "Schedule\n  All at once; no approval needed\n"
    assert "Schedule" not in render(replace(report, result=Result.SYNCED))


def test_without_the_pools_waves_and_approval_are_not_claimed():
    plan = replace(HELD, impact=(replace(REPLACE, count=None),), needs_approval="why", next_window=None)
    report = Report("diff", plans=(plan,), staged=True)
    assert section(report, "Schedule").splitlines()[1:] == [
        "  Waves unknown: pass --snapshot or --live to see the pools",
        "  May need approval: why",
    ]
    assert verdict(report).endswith("; may need approval")
    assert "gitsync approve" in render(replace(report, result=Result.HELD))


def test_finished_pools_are_one_line_in_a_sync_and_none_in_a_diff():
    report = diff_of(progress=(replace(ROLLING, phase=Phase.DONE),))
    assert "Progress" not in render(report)
    assert section(replace(report, result=Result.SYNCED), "Progress") == "Progress\n  finished: worker\n"


def test_a_pool_with_two_rollouts_is_told_of_once():
    for phase in (Phase.DONE, Phase.ROLLING):
        both = (replace(ROLLING, effect=Effect.RETUNE, phase=phase), ROLLING)
        assert render(replace(SYNC, plans=(replace(HELD, progress=both),))) == render(SYNC)


def test_an_adoption_from_nobody_names_nobody():
    change = replace(KATA, adopted_from="")
    assert section(diff_of(change), "~").splitlines()[1:-1] == ["    adopted"]


def test_a_long_key_breaks_between_its_parts():
    label = "machineConfigPoolSelector.matchLabels.pools.operator.machineconfiguration.openshift.io/worker"
    assert field_text(None, "", Action.ADDED, label=label).splitlines() == [
        "      added     machineConfigPoolSelector.matchLabels.pools.operator.",
        '                machineconfiguration.openshift.io/worker  ""',
    ]


def test_progress_lines():
    assert progress_lines(SYNC) == [
        "MachineConfigPool worker (wave canary, reboot, 2 nodes): rolling, 1 of 2 nodes updated",
        "wave rest: held, it needs approval",
        "to go on: gitsync approve feedfacecafe0123",
    ]
    assert progress_lines(Report("sync", plans=(Plan("east"), DOWN))) == [
        "failed on west: connection refused"
    ]


def test_colour_adds_only_colour():
    coloured = render(DIFF, colour=True)
    assert "\x1b[31m  replace  12 nodes" in coloured
    for code in (0, 1, 31, 32, 33):
        coloured = coloured.replace(f"\x1b[{code}m", "")
    assert coloured == render(DIFF)
