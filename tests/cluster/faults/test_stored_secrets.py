"""What a pass leaves in the cluster and in its log holds no credential from the repository."""

import json

from tests.support import manifests as m


def test_the_record_events_and_logs_are_masked(project, cluster):
    project.write("a.yaml", m.tuned("a", "[sysctl]\n'DB_PASS=hunter2\n", labels={"a": "password=hunter2"}))
    project.commit("Set SECRET_KEY=hunter2")
    runs = [
        project.sync("--log-format", "json"),
        project.run("suspend", "--reason", "token=hunter2 leaked"),
        project.run("history"),
    ]
    stored = [*cluster.admin.list("ConfigMap", "gitsync"), *cluster.admin.list("Event", "gitsync")]
    assert [run.code for run in runs] == [2, 0, 0]
    assert all("password=***" in json.dumps(obj) for obj in stored if obj.get("reason") == "SyncFailed")
    assert "SECRET_KEY=***" in json.dumps(stored)
    assert "hunter2" not in json.dumps(stored) + "".join(run.out + run.err for run in runs)
