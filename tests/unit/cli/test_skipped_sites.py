"""The commands on a fleet in memory, with simulated operators, whose canary `south` is down."""

import json
import re
from types import SimpleNamespace

import pytest

import gitsync
from gitsync.cli import wiring
from gitsync.cli.commands import sync
from gitsync.model.plan import Result
from gitsync.sync.passes import Syncer
from gitsync.sync.rounds import PassOptions
from tests.unit.rollout.single import library
from tests.unit.rollout.sites import Sites, wave

SKIP = ("dismiss", "--skip-cluster", "south", "--by", "oncall")
SYNC = ("sync", "--repo", ".")
CANARY = wave("canary", "south")


@pytest.fixture
def fleet():
    fleet = Sites(["west", "north", "south"], waves=[CANARY, {"name": "prod"}])
    fleet.sites["south"].down = True
    fleet.git.commit(library("a=1", 20))
    return fleet


@pytest.fixture
def run(fleet, monkeypatch, capsys):
    def clusters(settings):
        fleet.clusters.names = settings.cluster or ()
        return fleet.clusters

    source = SimpleNamespace(config=lambda deadline: fleet.git.load(deadline).repository.config)
    monkeypatch.setattr(wiring, "clusters", clusters)
    monkeypatch.setattr(wiring, "source", lambda *_: source)
    monkeypatch.setattr(sync, "_syncer", lambda _, own: Syncer(fleet.git, own, PassOptions(patience=0)))
    monkeypatch.setattr(sync, "_refresh", lambda *_: fleet.settle())

    def run(*words):
        code = gitsync.main(list(words))
        out, err = capsys.readouterr()
        return SimpleNamespace(code=code, out=out, flat=" ".join(out.split()), err=err)

    return run


@pytest.mark.parametrize(
    "words", [SYNC, (*SYNC, "--cluster", "south"), ("status",), ("history",), ("report",), ("suspend",)]
)
def test_a_site_that_is_down_fails_a_command_until_it_is_skipped(run, words):
    assert run(*words).code == 2
    assert run(*SKIP).code == 0
    after = run(*words)
    assert after.code == 0
    assert "warning" in after.out + after.err
    assert "skipped by oncall" in after.flat + after.err


def test_a_skip_excuses_no_other_site_and_no_order_that_is_stored_nowhere(fleet, run):
    run(*SKIP)
    assert run("suspend", "--cluster", "south").code == 2
    fleet.sites["north"].down = True
    assert (run(*SYNC).code, run("status").code) == (2, 2)


def test_wait_goes_on_until_the_other_sites_have_finished(fleet, run):
    run(*SKIP)
    done = run(*SYNC, "--wait", "--wait-interval", "1ms", "--detailed-exit-code", "-o", "json")
    data = json.loads(done.out)
    assert (done.code, data["result"], fleet.ratios) == (0, "synced", [20, 20, 10])
    assert {each["phase"] for each in data["progress"]} == {"done"}
    assert [each["name"] for each in data["clusters"] if each["skipped"]] == ["south"]
    watched = run("status", "--watch", "--detailed-exit-code")
    assert (watched.code, "skipped on south" in watched.out, "unreadable" in watched.out) == (0, True, False)


def test_status_says_what_holds_the_others_and_how_to_go_on(run):
    run(*SYNC)
    held = run("status")
    assert "Clusters west, north Result waiting: wave canary has not finished: cluster south" in held.flat
    assert "to go on without it: gitsync dismiss --skip-cluster south\n" in held.out
    run(*SKIP)
    assert "--skip-cluster" not in run("status").out


def test_an_approval_says_where_it_is_stored(fleet, run):
    fleet.configure(waves=[CANARY, {"name": "prod", "approval": True}])
    run(*SKIP)
    asking = run(*SYNC)
    [digest] = re.findall(r"^    gitsync approve (\w+)", asking.out, re.MULTILINE)
    assert "no plan with the digest" in run("approve", "0123456789ab").err
    approved = run("approve", digest)
    assert approved.code == 0
    assert "stored in west, north, and holds there. It is not stored in south." in approved.out
    run(*SYNC)
    assert fleet.ratios == [20, 20, 10]


def test_resume_withdraws_a_skip(fleet, run):
    assert "not down" not in run(*SKIP).out
    assert "leave out --cluster" in run("resume", "--cluster", "west").out
    resumed = run("resume")
    assert (resumed.code, "cluster west: later waves wait for south again" in resumed.out) == (0, True)
    fleet.sync()
    assert (fleet.ratios, fleet.report.result) == ([10, 10, 10], Result.FAILED)


def test_skipping_a_site_that_answers_is_pointed_out(fleet, run):
    fleet.sites["south"].down = False
    assert "Cluster south is not down" in run(*SKIP).out


def test_a_pass_over_skipped_sites_alone_does_not_say_synced(run):
    run(*SKIP)
    assert run(*SYNC, "--cluster", "south").out.endswith("\nskipped: south\n")
