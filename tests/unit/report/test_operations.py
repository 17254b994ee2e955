"""The writes that no change explains, and the report of a rollback."""

from dataclasses import replace

from gitsync.model.findings import Finding, Severity
from gitsync.model.plan import Plan, PlannedWrite, Report, Result, Step, Verb
from gitsync.report import markdown, text
from tests.unit.report.samples import KATA, REPLACE, TUNING, WEB, WORKER, diff_of


def test_pauses_and_interim_writes_are_shown_and_ordinary_writes_are_not():
    operations = (
        PlannedWrite(Verb.PAUSE, WORKER, "to reboot once"),
        PlannedWrite(Verb.APPLY, TUNING.ref, "first gets the new text"),
        PlannedWrite(Verb.APPLY, TUNING.ref),
        PlannedWrite(Verb.APPLY, KATA.ref, "goes half way"),
    )
    step = Step("", (KATA.ref,), notes=(f"{KATA.ref} goes half way",))
    report = diff_of(TUNING, KATA, operations=operations, steps=(step,))
    assert (
        "Other writes\n"
        "  pause  MachineConfigPool worker  to reboot once\n"
        "  write  ConfigMap clusters/web-tuning  first gets the new text\n\n"
    ) in text.render(report)
    assert "| pause | MachineConfigPool worker | to reboot once |\n" in markdown.render(report)


def test_a_pass_that_only_unpauses_does_not_say_that_it_wrote_nothing():
    plan = Plan("default", unchanged=1, operations=(PlannedWrite(Verb.UNPAUSE, WEB, "rendered", done=True),))
    shown = text.render(Report("sync", plans=(plan,), result=Result.SYNCED))
    assert "  unpaused  NodePool clusters/web  rendered\n" in shown
    assert "no change written\n" in shown


def test_a_rollback_ends_with_whether_it_was_ordered():
    report = replace(diff_of(TUNING, impact=(REPLACE,)), command="rollback", notes=("web is held",))
    assert text.render(report).endswith(
        "\nweb is held\n\nrollback of 1 change: ordered; the next pass writes it\n"
    )
    assert text.render(replace(report, dry_run=True)).endswith("rollback of 1 change: nothing was ordered\n")
    for cluster in (None, report.plans[0].cluster):
        refusal = Finding(Severity.ERROR, "bad-rollback", "it is broken", cluster=cluster)
        assert text.render(replace(report, findings=(refusal,))).endswith("nothing was ordered\n")
