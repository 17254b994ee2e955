"""What needs no server: start-up, impact on a large cluster, and input that is past the limits."""

import gc
import time
from dataclasses import replace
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
from tests.support import planning

LAYOUT = Path(__file__).parents[2] / "repo-layout"
_CAPPED = ["/bin/sh", "-c", 'ulimit -v 1048576; exec "$@"', "sh"]


def _cluster(racks, nodes):
    pools = {Ref("MachineConfigPool", "", name): standard_pool(name) for name in ("master", "worker")}
    given = (
        {NODE_ROLE + "worker": "", "kubernetes.io/hostname": f"node-{n}", "rack": str(n % racks)}
        for n in range(nodes)
    )
    objects = {Ref("CoreNode", "", f"node-{n}"): {"metadata": {"labels": own}} for n, own in enumerate(given)}
    return LiveState(datetime.now(UTC), pools | objects, frozenset(RESOURCES))


def _racks(count, tag):
    """A Tuned for each rack. Each text has `tag`, so that no cache of an earlier round has it."""
    texts = (m.profile({"vm.swappiness": 10}) + f"# {tag} {n}\n" for n in range(count))
    return [
        m.tuned(f"t{n}", text, match=[{"label": "rack", "value": str(n)}]) for n, text in enumerate(texts)
    ]


def _includes(count, tag):
    def text(n):
        parent = f"t{n + 1}" if n + 1 < count else "openshift-node"
        return f"[main]\ninclude={parent}\n[bootloader]\ncmdline_{n}=a{n}={tag}\n"

    rest = (
        planning.patched(m.tuned(f"t{n}", text(n)), {"spec": {"recommend": None}}) for n in range(1, count)
    )
    return [m.tuned("t0", text(0), role="worker"), *rest]


def _arguments(count, tag):
    words = [f"a{n}={tag}" for n in range(count)]
    return [
        m.tuned("t", m.profile(cmdline=" ".join(words)), role="worker"),
        m.machine_config("60-a", kernelArguments=[f"b{word}" for word in words]),
    ]


def _impact(round_number):
    """Each of 200 Tuneds has 25 of 5,000 nodes. All of them change, and so do 200 MachineConfigs."""

    def objects(tag):
        configs = (
            m.machine_config(f"60-{n}", files={f"/etc/{n}.conf": tag}, kernelArguments=[f"a{n}={tag}"])
            for n in range(200)
        )
        return {planning.ref_of(obj): obj for obj in (*_racks(200, tag), *configs)}

    live, edits = _cluster(200, 5000), objects(f"new{round_number}")
    live = replace(live, objects={**live.objects, **objects(f"old{round_number}")})
    began = time.process_time()
    impact = assess(Transition(state_of(live), edits)).impact
    seconds = time.process_time() - began
    assert sum(row.count for row in impact) == 5000
    return seconds, len(text.render(Report("diff", plans=(Plan("default", impact=impact),))).splitlines())


def _plan_seconds(objects, count, round_number):
    """The diff, the checks and the impact of an edit of every object, on 1,000 nodes."""
    before, after = (objects(count, f"{side}{count}-{round_number}") for side in ("old", "new"))
    live = planning.seeded(extra=before)
    live = planning.after_sync(
        replace(live, objects={**live.objects, **_cluster(count, 1000).objects}), before
    )
    gc.collect()
    began = time.process_time()
    draft = planning.draft(live, after)
    assert draft.assessment.impact and not draft.failed, draft.findings[:1]
    return time.process_time() - began


def _growth():
    for title, objects, count in (
        ("Tuneds", _racks, 100),
        ("Include depth", _includes, 100),
        ("Kernel arguments", _arguments, 1000),
    ):
        small, large = (median(_plan_seconds(objects, count * n, r) for r in range(3)) for n in (1, 10))
        yield [title, f"{count:,}: {small:.2f} s", f"{count * 10:,}: {large:.2f} s", f"{large / small:.1f}"]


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
        [
            "Impact of 200 Tuneds and 200 MachineConfigs on 5,000 nodes",
            f"{median(seconds):.2f} s of CPU",
            f"{max(lines)} lines of text",
        ]
    )
    for number, (title, files) in enumerate(_past_the_limits()):
        (folder := scratch / str(number)).mkdir()
        for name, content in files.items():
            (folder / name).write_text(content)
        found = typical(measure([*_CAPPED, *GITSYNC, "validate", folder], expect=2) for _ in range(3))
        rows.append([f"Refusing {title}", f"{found.seconds:.2f} s", f"{found.megabytes:.0f} MB"])
    table("Without a server", ["Work", "Time", "Size"], rows)
    table("A plan of ten times the size, in CPU time", ["More of", "Small", "Large", "Ratio"], _growth())
