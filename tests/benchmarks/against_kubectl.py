"""gitsync and kubectl in turns, on the same content and the same server."""

import sys
import tempfile
import time
from statistics import median

from gitsync.model.plan import Result
from gitsync.model.record import Instance
from gitsync.runtime.deadline import Deadline
from gitsync.source.git.settings import GitSettings
from gitsync.sync.clusters import Clusters
from gitsync.sync.passes import Syncer
from gitsync.sync.sources import GitSource
from tests.benchmarks.corpus import Corpus
from tests.benchmarks.measuring import GITSYNC, measure, table, typical
from tests.support.programs import program


def run(server, scratch, objects, *, once):
    # At ten times the size, one kubectl run takes over a minute.
    firsts, rounds, own_rounds = (1, 1, 1) if once else (3, 5, 1) if objects <= 1000 else (1, 1, 3)
    kubectl = [program("kubectl"), "--kubeconfig", server.kubeconfig, "--cache-dir", scratch / "kubectl"]

    def noted(title, argv):
        found = measure(argv, server)
        print(title, found, file=sys.stderr, flush=True)
        return found

    def ours(command, corpus):
        cold = tempfile.mkdtemp(dir=scratch)
        source = [corpus.root] if command == "diff" else ["--repo", corpus.root, "--cache-dir", cold]
        place = ["--kubeconfig", server.kubeconfig, "--state-namespace", f"{corpus.namespace}-state"]
        return noted(f"gitsync {command}", [*GITSYNC, command, *source, *place, "--timeout", "1h"])

    def theirs(command, corpus, *flags):
        return noted(f"kubectl {command}", [*kubectl, command, "--server-side", *flags, "-f", corpus.root])

    runs = {
        name: [] for name in ("first", "first apply", "diff", "kubectl diff", "parallel", "sync", "apply")
    }
    for number in range(firsts):
        mine, other = (Corpus(server, scratch, f"{name}-{number}", objects) for name in ("mine", "other"))
        server.admin.create(
            {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": f"mine-{number}-state"}}
        )
        runs["first"].append(ours("sync", mine))
        runs["first apply"].append(theirs("apply", other))
    for number in range(rounds):
        runs["diff"] += [ours("diff", mine) for _ in range(own_rounds)]
        runs["kubectl diff"].append(theirs("diff", other))
        runs["parallel"].append(theirs("diff", other, "--concurrency=8"))
        for turn in range(own_rounds):
            mine.edit(objects // 100, 1 + number + turn)
            runs["sync"].append(ours("sync", mine))
        other.edit(objects // 100, 1 + number)
        runs["apply"].append(theirs("apply", other))
    found = {name: typical(own) for name, own in runs.items()}

    def row(title, one, other):
        a, b = found[one], found[other]
        pairs = (
            f"{a.cpu_seconds:.1f} / {b.cpu_seconds:.1f}",
            f"{a.megabytes:.0f} / {b.megabytes:.0f}",
            f"{a.requests} / {b.requests}",
            f"{a.writes} / {b.writes}",
        )
        return [title, f"{a.seconds:.2f} s", f"{b.seconds:.2f} s", f"{a.seconds / b.seconds:.3f}", *pairs]

    idle, listing = _idle_pass(server, scratch, mine)
    table(
        f"{objects:,} objects",
        ["Work", "gitsync", "Baseline", "Ratio", "CPU seconds", "Peak MB", "Requests", "Objects written"],
        [
            row("Cold `diff`, nothing changed", "diff", "kubectl diff"),
            row("The same, against `--concurrency=8`", "diff", "parallel"),
            row("`sync`, 1% changed", "sync", "apply"),
            row("First `sync`", "first", "first apply"),
            [
                "A pass of `run`, nothing changed",
                f"{idle:.2f} s",
                f"{listing:.2f} s",
                f"{idle / listing:.3f}",
                *[""] * 4,
            ],
        ],
    )


def _idle_pass(server, scratch, corpus):
    """A pass as the loop makes it, against `kubectl get --raw` of the two kinds."""
    paths = [server.admin.resource(kind).path(corpus.namespace) for kind in ("NodePool", "ConfigMap")]
    kubectl = [program("kubectl"), "--kubeconfig", server.kubeconfig, "get", "--raw"]
    passes, lists = [], []
    with Clusters(Instance(namespace=f"{corpus.namespace}-state"), str(server.kubeconfig)) as clusters:
        syncer = Syncer(GitSource(GitSettings(str(corpus.root), cache_dir=scratch / "loop"), "."), clusters)
        for _ in range(8):
            began = time.perf_counter()
            report = syncer.one_pass(Deadline())
            passes.append(time.perf_counter() - began)
            assert (report.result, report.changed) == (Result.SYNCED, False)
            lists.append(sum(measure([*kubectl, path]).seconds for path in paths))
    return median(passes[1:]), median(lists[1:])
