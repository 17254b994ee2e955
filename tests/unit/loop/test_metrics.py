import re
import subprocess
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from ruamel.yaml import YAML

from gitsync.daemon.metrics import Metrics
from gitsync.model.control import ControlCommand, Rollback
from gitsync.model.objects import Ref
from gitsync.model.plan import Action, Change, Effect, Phase, Plan, Progress, Report, Result
from tests.support.programs import program

ROOT = Path(__file__).parents[3]
REFS = [Ref("Tuned", "ns", name) for name in "abc"]
ROLLING = Progress(REFS[0], "canary", Effect.REPLACE, Phase.ROLLING, "", 3, datetime(2030, 1, 1, tzinfo=UTC))
PLAN = Plan(
    "prod",
    changes=tuple(Change(Action.MODIFIED, ref) for ref in REFS),
    progress=(ROLLING,),
    written=(REFS[0],),
    result=Result.WAITING,
)
WAITING = Report("sync", "first", (PLAN,), result=Result.WAITING)


def after(*reports):
    """Every sample, as its line of text has it, after passes that ended at 100, 200 and so on."""
    metrics = Metrics()
    for number, report in enumerate(reports, 1):
        metrics.observe(report, 0.5, number * 100)
    lines = [line.rsplit(" ", 1) for line in metrics.render().decode().splitlines() if line[0] != "#"]
    return {name: float(value) for name, value in lines}


def test_a_pass_in_figures():
    samples = after(WAITING)
    expected = {
        'gitsync_passes_total{result="waiting"}': 1,
        'gitsync_passes_total{result="failed"}': 0,
        "gitsync_pass_duration_seconds_sum": 0.5,
        "gitsync_last_success_timestamp_seconds": 100,
        'gitsync_cluster_result{cluster="prod",result="waiting"}': 1,
        'gitsync_pending_changes{cluster="prod"}': 2,
        'gitsync_writes_total{cluster="prod"}': 1,
        'gitsync_pools{cluster="prod",phase="rolling"}': 1,
        'gitsync_revision_info{revision="first"}': 1,
    }
    assert {name: samples[name] for name in expected} == expected
    assert all(name.startswith("gitsync_") for name in samples)


def test_a_bad_commit_fails_every_cluster_and_keeps_what_is_known():
    samples = after(WAITING, Report("sync", "second", result=Result.FAILED))
    expected = {
        'gitsync_result{result="failed"}': 1,
        'gitsync_cluster_result{cluster="prod",result="failed"}': 1,
        'gitsync_cluster_result{cluster="prod",result="waiting"}': 0,
        'gitsync_pending_changes{cluster="prod"}': 2,
        "gitsync_last_pass_timestamp_seconds": 200,
        "gitsync_last_success_timestamp_seconds": 100,
    }
    assert {name: samples[name] for name in expected} == expected


def test_a_busy_pass_is_no_success():
    samples = after(WAITING, Report("sync", "first", (Plan("prod", result=Result.BUSY),), result=Result.BUSY))
    assert samples["gitsync_last_success_timestamp_seconds"] == 100
    assert samples['gitsync_pending_changes{cluster="prod"}'] == 2


def test_pauses_and_rollbacks_are_gauges_and_a_surprise_counts_once():
    def report(*progress, rollbacks=()):
        return replace(WAITING, plans=(replace(PLAN, progress=progress, rollbacks=rollbacks),))

    first, busy = replace(ROLLING, surprise=True), Report("sync", plans=(Plan("prod"),), result=Result.BUSY)
    second, paused = replace(first, since=first.since.replace(day=2)), replace(ROLLING, paused=True)
    held = report(first, paused, rollbacks=(Rollback("old", (), (), "", ControlCommand("me", first.since)),))
    names = [f'gitsync_{n}{{cluster="prod"}}' for n in ("surprises_total", "paused_pools", "rollbacks")]
    assert [after(held, busy, held, busy)[name] for name in names] == [1, 1, 1]
    assert [after(held, report(), report(second))[name] for name in names] == [2, 0, 0]


def test_old_revisions_and_clusters_leave_no_series():
    samples = after(WAITING, Report("sync", "second", (Plan("edge"),), result=Result.SYNCED))
    assert len(samples) == len(after(WAITING))
    assert not [name for name in samples if "prod" in name or "first" in name]


def test_the_alerts_and_the_manual_name_real_series():
    series = list(after(WAITING))
    names = {name.partition("{")[0] for name in series}
    command = [program("kustomize"), "build", ROOT / "examples/deploy/monitoring"]
    built = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    (alerts,) = (item for item in YAML(typ="safe").load_all(built) if item["kind"] == "PrometheusRule")
    rules = [rule for group in alerts["spec"]["groups"] for rule in group["rules"]]
    used = re.findall(r"(gitsync_\w+)(?:\{(.*?)\})?", " ".join(rule["expr"] for rule in rules))
    assert used and {name for name, _ in used} <= names
    for name, matchers in used:
        for label, values in re.findall(r'(\w+)=~?"(.*?)"', matchers):
            for value in values.split("|"):
                assert any(line.startswith(name + "{") and f'{label}="{value}"' in line for line in series)

    manual = (ROOT / "docs/pushes.md").read_text()
    assert all(rule["alert"] in manual for rule in rules)
    documented = set(re.findall(r"`(gitsync_\w+)`", manual))
    real = {
        re.sub("_(bucket|count|sum)$", "", name) for name in names if not re.search("process|created", name)
    }
    assert documented == real
