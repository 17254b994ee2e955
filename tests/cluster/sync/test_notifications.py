"""Notifications from passes that share nothing but the record, as cron pods do."""

import pytest

from tests.support.manifests import config_map, profile, tuned
from tests.support.receiver import HOOK_SECRET, receiving
from tests.support.waiting import until


@pytest.fixture
def receiver(cluster, project, tmp_path):
    project.write("tuning.yaml", config_map("web", tuned("web", profile({"vm.swappiness": 10}))))
    assert project.sync().code == 0
    with receiving() as running:
        (tmp_path / "urls").write_text(running.url)
        project.env["GITSYNC_NOTIFY_FILE"] = str(tmp_path / "urls")
        yield running


def test_a_bad_commit_is_told_once_and_not_by_a_dry_run(project, receiver):
    project.write("@channel.yaml", "kind: [")
    bad = project.commit()
    assert project.sync("--dry-run").code == 2
    assert not receiver.requests
    assert project.sync().code == project.sync().code == 2
    (document,) = receiver.events("failed")
    assert (document["cluster"], document["revision"]) == ("default", bad)
    assert "channel.yaml" in document["text"]
    assert "@channel" not in document["text"]
    assert "\nNext: gitsync " in document["text"]


def test_a_failed_delivery_fails_no_sync_and_is_made_up_for(cluster, project, receiver):
    receiver.status = 503
    project.write("broken.yaml", "kind: [")
    project.sync()
    project.remove("broken.yaml")
    result = project.sync("--verbose")
    assert (result.code, result.json["result"]) == (0, "synced")
    assert "HTTP 503" in result.err
    record = cluster.admin.get("ConfigMap", "gitsync", "gitsync-record")
    assert HOOK_SECRET not in result.out + result.err + str(record)
    receiver.status = 200
    project.sync()
    settled = cluster.admin.get("ConfigMap", "gitsync", "gitsync-record")
    project.sync()
    assert len(receiver.events("failed")) == 1
    assert cluster.admin.get("ConfigMap", "gitsync", "gitsync-record") == settled


def test_git_being_down_is_told_where_there_is_a_record(project, receiver, tmp_path):
    for _ in range(2):
        assert project.run("sync", "--repo", tmp_path / "gone").code == 2
    (document,) = receiver.events("failed")
    assert document["revision"] is None


def test_a_kill_before_the_answer_repeats_that_notification(project, receiver):
    def kill(document):
        pod.kill()
        pod.wait()
        return 200

    assert project.sync().code == 0  # tells that the first commit has finished
    receiver.status = kill
    project.write("broken.yaml", "kind: [")
    project.commit()
    pod = project.spawn("sync", "--repo", project.root, "--lease-duration", "2s")
    assert pod.wait() < 0
    receiver.status = 200
    until(lambda: project.sync() and len(receiver.events("failed")) > 1, "the next pod to get the Lease")
    project.sync()
    first, second = receiver.events("failed")
    assert first == second


def test_run_follows_the_file_and_outlives_a_mistake_in_it(project, receiver, tmp_path):
    def rotate(text):
        (tmp_path / "new").write_text(text)
        (tmp_path / "new").replace(tmp_path / "urls")

    def await_log(words):
        start = len(log.read_text())
        until(lambda: words in log.read_text()[start:], words)

    log = tmp_path / "run.log"
    with log.open("w") as file, receiving() as other:
        project.spawn(
            "run", "--repo", project.root, "--interval", "1s", "--verbose", stdout=file, stderr=file
        )
        await_log("synced at")
        other.status = 503
        rotate(other.url)
        await_log("next pass in")  # so that no pass has the old URL and the new commit
        project.write("broken.yaml", "kind: [")
        project.commit()
        await_log("HTTP 503")
        rotate("nonsense")
        await_log("not a URL")
        other.status = 200
        until(lambda: other.events("failed"), "a notification")
