"""What `diff`, `sync` and `status` say of approvals, windows and soaks. Operators are simulated."""

from dataclasses import replace
from datetime import timedelta

from gitsync.model.control import Control, ControlCommand
from gitsync.model.plan import Phase
from gitsync.report.parts.schedule import remarks
from gitsync.sync import control
from tests.unit.rollout.single import AT_NIGHT, WAVES, library, started
from tests.unit.rollout.sites import Sites, ratio


def test_a_soak_has_no_end_until_a_pass_has_seen_it_begin():
    single = started(delay=0, waves=[WAVES[0] | {"soak": "10m"}, WAVES[1]])
    single.commit(library("a=1"))
    single.sync()
    single.settle()

    def soaking():
        single.now += timedelta(minutes=1)
        [detail] = [each.detail for each in single.status().progress if each.phase is Phase.SOAKING]
        return detail

    assert soaking().endswith("; the next pass starts the soak")
    single.sync()
    assert soaking().endswith(f"soaking until {single.now + timedelta(minutes=9):%H:%M:%S} UTC")


def test_a_preview_of_an_approved_plan_does_not_say_that_it_needs_no_approval():
    single = started(approvalAbove=1, windows=AT_NIGHT)
    single.commit(library("a=1"))
    single.sync()
    single.approve()
    single.sync()
    said = [each.text for each in remarks(replace(single.report, result=None))]
    assert said[-1] == "Approved by oncall"


def test_approving_the_same_plan_again_keeps_its_reason():
    single = started(approvalAbove=1, windows=AT_NIGHT)
    single.commit(library("a=1"))
    single.sync()
    record, digest = single.site.record, single.plan.digest
    first = control.approve(digest)(Control(), record, ControlCommand("a", single.now, "change 41"))
    again = ControlCommand("b", single.now)
    order = control.approve(digest, open_window=True)(first, record, again).approval.order
    assert (order.by, order.reason) == ("b", "change 41")
    assert control.approve("0" * 12, ahead=True)(first, record, again).approval.order.reason == ""


def test_one_command_opens_the_window_for_a_whole_fleet():
    fleet = Sites("ab", windows=AT_NIGHT)
    fleet.git.commit(library("a=1", 20))
    fleet.sync()
    digest = fleet.report.digest
    assert f"gitsync approve {digest} --open-window" in [each.command for each in remarks(fleet.report)]
    fleet.order(control.approve(digest, open_window=True))
    fleet.sync()
    assert [ratio(site) for site in fleet.sites.values()] == [20, 20]
