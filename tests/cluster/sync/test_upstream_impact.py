"""`diff` of each upstream manifest against a real API server."""

import os
from pathlib import Path

MANIFESTS = Path(os.environ["GITSYNC_TEST_CRDS"]).parent / "manifests"
# The sandbox has a pool worker-rt. These give it kernel arguments, and Kata takes every worker.
REBOOTS = {
    **dict.fromkeys(
        ("kernel_parameter_add_rm-parent", "stalld", "stalld-disable", "realtime-mc"), "worker-rt"
    ),
    "kataconfig": "kata-oc",
}
ERRORS = {
    **dict.fromkeys(("default-tuned", "generated-tuned"), "operator-owned"),
    **dict.fromkeys(("cause_tuned_failure", "kernel_parameter_add_rm-child"), "unknown-profile"),
    "kataconfig": "two-custom-pools",
}


def test_each_reboots_and_is_refused_as_its_text_says(project):
    reboots, errors = {}, {}
    for file in sorted(MANIFESTS.rglob("*.yaml")):
        project.write("upstream.yaml", file.read_bytes())
        plan = project.diff().json
        for row in (row for row in plan["impact"] if row["effect"] == "reboot"):
            reboots.setdefault(file.stem, []).append(row["pool"])
        for finding in (each for each in plan["findings"] if each["severity"] == "error"):
            errors.setdefault(file.stem, []).append(finding["rule"])
    assert reboots == {name: [pool] for name, pool in REBOOTS.items()}
    assert errors == {name: [rule] for name, rule in ERRORS.items()}
