"""What grows with a fleet: the planning of a rollout in a large cluster, and a review of many sites."""

import gc
import time
from dataclasses import replace
from statistics import median

from gitsync.cluster import snapshot
from gitsync.diff.draft import Request, draft_of
from gitsync.model.config import ClusterConfig, Config, Rollout, Wave
from gitsync.model.objects import Ref
from gitsync.nodes.topology import NODE_ROLE
from gitsync.rollout import bookkeeping, fleet, outcome
from gitsync.yaml.writer import dump
from tests.benchmarks.corpus import commit_all, git
from tests.benchmarks.measuring import GITSYNC, measure, table, typical
from tests.support import manifests as m
from tests.support import planning

_CANARY = {"matchLabels": {"tier": "canary"}}


def _tuning(racks, tag):
    """A Tuned and a MachineConfig for each rack."""
    for n in range(racks):
        text = m.profile({"vm.swappiness": 10, "kernel.hostname": f"{tag}-{n}"})
        yield m.tuned(f"t{n}", text, match=[{"label": "rack", "value": str(n)}])
        yield m.machine_config(f"60-{n}", files={f"/etc/{n}.conf": tag}, kernelArguments=[f"a{n}={tag}"])


def _cluster(racks, tag):
    """The sandbox's fleet, with 25 more workers in each rack."""
    before = list(_tuning(racks, tag))
    live = planning.seeded(extra=before)
    worker, nodes = live.objects[Ref("CoreNode", "", "worker-0")], {}
    for n in range(racks * 25):
        labels = {NODE_ROLE + "worker": "", "kubernetes.io/hostname": f"node-{n}", "rack": str(n % racks)}
        named = {"metadata": {"name": f"node-{n}", "labels": labels}}
        nodes[Ref("CoreNode", "", f"node-{n}")] = planning.patched(worker, named)
    return planning.after_sync(replace(live, objects={**live.objects, **nodes}), before)


def _planning_seconds(racks, tag):
    """All that a pass does between reading and writing, when every object is edited."""
    rollout = Rollout(True, max_disrupted_nodes=racks * 30, waves=(Wave("canary", _CANARY), Wave("rest")))
    request = Request(ClusterConfig(), Config(rollout=rollout), planning.desired(_tuning(racks, f"new{tag}")))
    live = _cluster(racks, f"old{tag}")
    gc.collect()
    began = time.process_time()
    draft = draft_of(request, live)
    [schedule], _ = fleet.schedules([draft], {})
    plan = outcome.plan_of(schedule)
    bookkeeping.before_writing(schedule, ())
    seconds = time.process_time() - began
    assert len(plan.changes) == 2 * racks and schedule.operations and not draft.failed, draft.findings[:1]
    return seconds


def _site(hugepages, cstate):
    text = m.profile({"vm.dirty_ratio": 10}, f"hugepages={hugepages} processor.max_cstate={cstate}")
    return [
        m.tuned("site", text, role="worker-rt"),
        m.machine_config("60-site", files={"/etc/site.conf": "a"}),
    ]


def _sites(root, sites):
    """Sites with the same files, and a value of their own. Returns the command that reviews an edit."""
    (repository := root / "repository").mkdir(parents=True)
    clusters = [
        {"name": f"site-{n}", "context": f"site-{n}", "vars": {"hugepages": n + 1}} for n in range(sites)
    ]
    clusters[0]["labels"] = _CANARY["matchLabels"]
    waves = [{"name": "canary", "selector": _CANARY}, {"name": "rest", "maxClusters": 20}]
    config = {"version": 1, "clusters": clusters, "rollout": {"waves": waves}}
    (repository / "gitsync.yaml").write_text(dump(config))
    git(repository, "init", "--quiet", "--initial-branch=main")
    for cstate in (1, 0):
        (repository / "site.yaml").write_text("---\n".join(map(dump, _site("${{ vars.hugepages }}", cstate))))
        commit_all(repository)
    applied = {f"site-{n}": _site(n + 1, 1) for n in range(sites)}
    saved = {name: planning.after_sync(planning.seeded(extra=own), own) for name, own in applied.items()}
    (file := root / "snapshot.json").write_text(snapshot.dumps(saved))
    return [*GITSYNC, "diff", repository, "--base", "HEAD~1", "--snapshot", file, "--output", "markdown"]


def _row(title, sizes, small, large, memory=""):
    return [title, f"{sizes[0]}: {small:.2f} s", f"{sizes[1]}: {large:.2f} s", f"{large / small:.1f}", memory]


def run(scratch):
    seconds = (median(_planning_seconds(racks, f"{racks}-{r}") for r in range(3)) for racks in (20, 200))
    rows = [_row("Planning a rollout", ("500 nodes", "5,000 nodes"), *seconds)]
    commands = (_sites(scratch / str(sites), sites) for sites in (50, 500))
    few, many = (typical(measure(argv, expect=1) for _ in range(3)) for argv in commands)
    sizes = ("50 sites", "500 sites")
    rows.append(_row("Reviewing one edit", sizes, few.cpu_seconds, many.cpu_seconds, f"{many.megabytes:.0f}"))
    table("A fleet of ten times the size, in CPU time", ["Work", "Small", "Large", "Ratio", "Peak MB"], rows)
