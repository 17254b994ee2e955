"""What needs no server: start-up, impact on a large cluster, and input that is past the limits."""

import time
from datetime import UTC, datetime
from pathlib import Path
from statistics import median

from gitsync.diff.draft import state_of
from gitsync.kinds.table import RESOURCES
from gitsync.model.live import LiveState
from gitsync.model.objects import Ref
from gitsync.model.plan import Plan, Report
from gitsync.nodes.impact import assess
from gitsync.nodes.state import Transition
from gitsync.nodes.topology import NODE_ROLE, standard_pool
from gitsync.report import text
from tests.benchmarks.measuring import GITSYNC, measure, table, typical
from tests.support import manifests as m

LAYOUT = Path(__file__).parents[2] / "repo-layout"
_CAPPED = ["/bin/sh", "-c", 'ulimit -v 1048576; exec "$@"', "sh"]


def _impact(round_number):
    """Each of 200 Tuneds has 25 of 5,000 nodes, and all 200 change."""

    def tuneds(value):
        for n in range(200):
            profile = m.profile({"vm.dirty_ratio": value, "vm.swappiness": f"{round_number}{n}"})
            yield (
                Ref("Tuned", m.NTO, f"t{n}"),
                m.tuned(f"t{n}", profile, match=[{"label": "rack", "value": str(n)}]),
            )

    objects = dict(tuneds(10)) | {Ref("MachineConfigPool", "", "worker"): standard_pool("worker")}
    for n in range(5000):
        given = {NODE_ROLE + "worker": "", "kubernetes.io/hostname": f"node-{n}", "rack": str(n % 200)}
        objects[Ref("CoreNode", "", f"node-{n}")] = {"metadata": {"labels": given}}
    live, edits = LiveState(datetime.now(UTC), objects, frozenset(RESOURCES)), dict(tuneds(20))
    began = time.perf_counter()
    impact = assess(Transition(state_of(live), edits)).impact
    seconds = time.perf_counter() - began
    assert sum(row.count for row in impact) == 5000
    return seconds, len(text.render(Report("diff", plans=(Plan("default", impact=impact),))).splitlines())


def _past_the_limits():
    stub = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c%d, namespace: a}\ndata: {tuning: x}\n"
    bomb = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))
    yield "alias expansion", {"a.yaml": bomb}
    yield "nesting 100,000 deep", {"a.yaml": "[" * 100_000 + "]" * 100_000}
    yield "a file of 17 MiB", {"a.yaml": "# filler\n" * 2_000_000}
    yield "50,001 objects in one file", {"a.yaml": "---\n".join(stub % n for n in range(50_001))}
    yield "50,001 objects in as many files", {f"{n}.yaml": stub % n for n in range(50_001)}
    yield (
        "50,002 objects in half as many files",
        {f"{n}.yaml": f"{stub % n}---\n{stub % -n}" for n in range(25_001)},
    )


def run(scratch):
    rows = []
    for title, argv in (("`--help`", ["--help"]), ("`validate` of `repo-layout/`", ["validate", LAYOUT])):
        found = typical(measure([*GITSYNC, *argv]) for _ in range(9))
        rows.append([title, f"{found.seconds:.2f} s", f"{found.megabytes:.0f} MB"])
    seconds, lines = zip(*map(_impact, range(5)), strict=True)
    rows.append(
        ["Impact of 200 Tuneds on 5,000 nodes", f"{median(seconds):.2f} s", f"{max(lines)} lines of text"]
    )
    for number, (title, files) in enumerate(_past_the_limits()):
        (folder := scratch / str(number)).mkdir()
        for name, content in files.items():
            (folder / name).write_text(content)
        found = typical(measure([*_CAPPED, *GITSYNC, "validate", folder], expect=2) for _ in range(3))
        rows.append([f"Refusing {title}", f"{found.seconds:.2f} s", f"{found.megabytes:.0f} MB"])
    table("Without a server", ["Work", "Time", "Size"], rows)
