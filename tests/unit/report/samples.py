"""Reports that the tests of every renderer share."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from gitsync.model.control import Control, ControlCommand
from gitsync.model.findings import Finding, Severity
from gitsync.model.objects import Ref
from gitsync.model.plan import (
    Action,
    Change,
    Effect,
    FieldChange,
    Impact,
    Phase,
    Plan,
    Progress,
    Report,
    Result,
    Step,
    Wait,
)
from gitsync.model.record import Managed, Pass, Record
from gitsync.model.status import Status

NOON = datetime(2026, 3, 4, 12, tzinfo=UTC)
WINDOW = datetime(2026, 3, 7, 22, tzinfo=ZoneInfo("Europe/Prague"))
COMMIT = "0123456789abcdef0123456789abcdef01234567"
DIGEST = "feedfacecafe0123"
WEB = Ref("NodePool", "clusters", "web")
WORKER = Ref("MachineConfigPool", "", "worker")

HEADING = "Tuned web, profile web"
RATIO = FieldChange(Action.MODIFIED, ("data", "ratio"), "55", "40", HEADING, "[sysctl] vm.dirty_ratio")
HUGE = FieldChange(Action.ADDED, ("data", "huge"), None, "hugepages=50", HEADING, "[bootloader] cmdline_huge")
ZONE = FieldChange(Action.ADDED, ("spec", "zone"), new="a", label="kataConfigPoolSelector.matchLabels.zone")
TUNING = Change(Action.MODIFIED, Ref("ConfigMap", "clusters", "web-tuning"), "web.yaml", 14, (RATIO, HUGE))
KATA = Change(Action.MODIFIED, Ref("KataConfig", "", "example"), "kata.yaml", 6, (ZONE,))
REPLACE = Impact(WEB, Effect.REPLACE, "kernel arguments: +hugepages=50", 12, notes=("1 at a time",))
REBOOT = Impact(WORKER, Effect.REBOOT, "leave the Kata pool", 2, ("worker-3", "worker-4"))
ERROR = Finding(
    Severity.ERROR, "dangling-reference", "no ConfigMap 'wbe'", "did you mean 'web'?", "a.yaml", 9, WEB
)
WARNING = Finding(Severity.WARNING, "skipped-kind", "a Secret is not managed", file="0.yaml")
ROLLING = Progress(WORKER, "canary", Effect.REBOOT, Phase.ROLLING, "1 of 2 nodes updated", 2, NOON)

DIFF = Report("diff", plans=(Plan("default", (TUNING, KATA), 14, (REBOOT, REPLACE)),))
HELD = Plan(
    "default",
    (TUNING, KATA),
    14,
    (REBOOT, REPLACE),
    steps=(
        Step("canary", (KATA.ref,), (REBOOT,), notes=("larger than the budget, so it goes alone",)),
        Step("rest", (TUNING.ref,), (REPLACE,), Wait(Result.HELD, "approval", "it needs approval")),
    ),
    progress=(ROLLING,),
    digest=DIGEST,
    needs_approval="14 nodes are disrupted, over 10",
    next_window=WINDOW,
    result=Result.HELD,
    message="wave rest needs approval",
    written=(KATA.ref,),
)
SYNC = Report("sync", COMMIT, (HELD,), (WARNING,), DIGEST, Result.HELD, staged=True)

LAST = Pass(NOON, Result.HELD, COMMIT, "oncall", "Add hugepages", "needs approval", ("modified Tuned a",), 2)
FAILED = Pass(NOON - timedelta(days=1), Result.FAILED, message="no such branch")
RECORD = Record(
    (Managed(WEB),),
    "https://example.com/t.git",
    LAST,
    (LAST, FAILED),
    digests=(DIGEST,),
    awaiting="too many nodes",
)
ORDER = ControlCommand("oncall", NOON, "incident")
NOW = NOON + timedelta(minutes=5)
STATUS = Status("default", NOW, RECORD, Control(suspended=ORDER), (ROLLING,), NOW, "pod-1")


def diff_of(*changes, **plan):
    return Report("diff", plans=(Plan("default", changes, **plan),))
