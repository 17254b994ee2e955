"""Mistakes in a MachineConfig, and keys and labels of a Tuned that can have no effect."""

import pytest

from tests.support import manifests as m


def ignition(version="3.2.0", **parts):
    return m.machine_config("m", config={"ignition": {"version": version}, **parts})


def unit(**fields):
    return ignition(systemd={"units": [fields]})


@pytest.mark.parametrize(
    ("obj", "severity", "rule", "said"),
    [
        (m.machine_config("m", kernelType="real-time"), "error", "bad-field", "did you mean 'realtime'?"),
        (ignition(3.2), "error", "bad-ignition", "three numbers"),
        (ignition(storage={"file": []}), "warning", "unknown-field", "did you mean 'files'?"),
        (
            ignition(storage={"files": [{"path": "/a", "contents": {"source": "hi"}}]}),
            "error",
            "bad-ignition",
            "not a URL",
        ),
        (
            ignition(storage={"files": [{"path": "/a", "mode": "0644", "contents": {"source": "data:,"}}]}),
            "error",
            "bad-ignition",
            "whole number",
        ),
        (unit(name="foo"), "error", "bad-ignition", "has no type"),
        (unit(name="foo.service", enable=True), "warning", "unknown-field", "did you mean 'enabled'?"),
        (
            ignition() | {"metadata": {"name": "m", "labels": {f"{m.ROLE}s": "worker"}}},
            "warning",
            "selects-nothing",
            "did you mean",
        ),
        (
            m.node_config(workerLatencyProfile="Default") | {"apiVersion": "v1"},
            "error",
            "wrong-api-version",
            "config.openshift.io",
        ),
        (m.tuned("t", "[bootloader]\ncmdlin=nosmt\n"), "warning", "ignored-key", "did you mean 'cmdline'?"),
        (m.tuned("t", "[vm]\nvm.swappiness=1\n"), "warning", "ignored-key", "outside [sysctl]"),
        (m.tuned("t", match=[{"label": "zone=a"}]), "error", "bad-match", "no node can have"),
    ],
)
def test_a_mistake_is_found(offline, obj, severity, rule, said):
    offline.write("a.yaml", obj)
    [finding] = offline.run("validate", "-o", "json").json["findings"]
    assert (finding["severity"], finding["rule"], said in finding["message"]) == (severity, rule, True)
