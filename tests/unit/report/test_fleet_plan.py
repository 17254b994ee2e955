"""The plan of a fleet says in which cluster each thing happens."""

from dataclasses import replace

import pytest

from gitsync.model.plan import Plan, Report, Step
from gitsync.report import markdown, text
from tests.unit.report.samples import KATA, REBOOT


def rebooting(name, **changes):
    step = Step("prod", (KATA.ref,), (REBOOT,))
    return replace(Plan(name, (KATA,), 0, (REBOOT,), steps=(step,)), **changes)


def flat(*plans, render=text.render):
    return " ".join(render(Report("diff", plans=plans, digest="whole", staged=True)).split())


def test_the_only_cluster_with_changes_is_named():
    assert "worker-3, worker-4 (pool worker on west)" in flat(Plan("east"), rebooting("west"))


def test_nodes_of_the_same_names_are_listed_once_with_their_clusters():
    shown = flat(rebooting("east"), rebooting("west"))
    assert "4 nodes worker-3, worker-4 on east, west (" in shown
    assert shown.count("worker-3") == 1


@pytest.mark.parametrize("render", [text.render, markdown.render])
def test_one_digest_approves_all_clusters_that_need_it(render):
    east, west = (rebooting(name, digest=f"d{name}", needs_approval="too many") for name in ("east", "west"))
    both = flat(east, west, render=render)
    assert (both.count("gitsync approve"), "gitsync approve whole" in both) == (1, True)
    assert "(east deast, west dwest)" in both
    assert "gitsync approve dwest" in flat(rebooting("east"), west, render=render)
