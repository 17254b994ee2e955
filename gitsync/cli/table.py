"""The table of commands. A handler's module is imported only when its command runs."""

from dataclasses import dataclass
from pathlib import Path

from gitsync.cli import flags
from gitsync.cli.flags import Flag


@dataclass(frozen=True)
class Command:
    """A subcommand. `handler` is "module.function" in cli.commands. `operand` is optional if in brackets."""

    name: str
    help: str
    handler: str
    own: tuple[Flag, ...] = ()
    operand: str = ""
    operand_help: str = ""
    common: bool = True  # takes the source and cluster flags
    stoppable: bool = False  # winds down by itself on SIGTERM and SIGINT

    @property
    def groups(self) -> dict[str, tuple[Flag, ...]]:
        shared = {"source": flags.SOURCE, "cluster": flags.CLUSTER} if self.common else {}
        return {"options": self.own, **shared, "general": flags.GENERAL}


_REPORT = flags.output("text", "json", "markdown", "github")
_DATA = flags.output("text", "json")
_TREE = "a folder or file (default .), or - for rendered manifests on stdin"

COMMANDS = {
    command.name: command
    for command in (
        Command(
            "validate",
            "check a working tree; contacts nothing",
            "preview.validate",
            (_REPORT, *flags.CHECKS),
            "[PATH]",
            _TREE,
        ),
        Command(
            "diff",
            "show what would change, and which nodes it would hit",
            "preview.diff",
            (_REPORT, *flags.COMPARING, *flags.RENDERED, *flags.CHECKS),
            "[PATH]",
            _TREE,
        ),
        Command(
            "sync",
            "make the cluster match a commit, in one pass",
            "sync.sync",
            (
                _REPORT,
                Flag("dry-run", "ask the server about every write, and make none"),
                Flag("wait", "repeat until every rollout has finished, or a person is needed"),
                Flag(
                    "wait-interval",
                    "time between the passes of --wait (default 5s)",
                    "TIME",
                    flags.span,
                    "5s",
                ),
                flags.DETAILED,
                *flags.CHECKS,
                *flags.WRITING,
                *flags.FORGE,
            ),
            stoppable=True,
        ),
        Command(
            "run",
            "sync in a loop, and serve webhooks, probes and metrics",
            "sync.run",
            (
                _REPORT,
                Flag("interval", "time between polls (default 60s)", "TIME", flags.span, "60s"),
                Flag("listen", "serve /hook, /healthz, /readyz and /metrics here", "HOST:PORT"),
                Flag("webhook-secret-file", "turns /hook on; needs --forge", "FILE", Path),
                *flags.CHECKS,
                *flags.WRITING,
                *flags.FORGE,
            ),
            stoppable=True,
        ),
        Command(
            "review",
            "post `diff --base` on a pull request, as one comment and a status",
            "review.review",
            (
                _REPORT,
                Flag("pr", "number of the pull request (default: from CI)", "N", int),
                Flag("sha", "its head commit (default: from CI, else HEAD)", "SHA"),
                *flags.COMPARING,
                *flags.RENDERED,
                *flags.CHECKS,
                *flags.FORGE,
            ),
            "[PATH]",
            "a folder (default .)",
        ),
        Command(
            "status",
            "show the last pass and each pool's progress",
            "status.status",
            (
                _DATA,
                Flag("watch", "follow the rollouts until nothing moves by itself, or until Ctrl-C"),
                Flag(
                    "watch-interval",
                    "time between two looks of --watch (default 3s)",
                    "TIME",
                    flags.span,
                    "3s",
                ),
                flags.DETAILED,
            ),
        ),
        Command("history", "show recent passes that changed something or failed", "status.history", (_DATA,)),
        Command(
            "report",
            "show a rollout's receipt: promised against observed, who approved, how long it took",
            "report.report",
            (flags.output("text", "json", "markdown"),),
            "[REVISION]",
            "a commit, or its first digits (default: the latest that had a rollout)",
        ),
        Command(
            "suspend",
            "stop all writes until `resume`",
            "orders.suspend",
            (Flag("pool", "leave only this pool alone", "POOL"), *flags.ORDER),
        ),
        Command(
            "resume",
            "resume writes and drift repair, and wait again for skipped clusters",
            "orders.resume",
            (Flag("pool", "resume this pool, which was suspended alone", "POOL"), *flags.ORDER),
        ),
        Command(
            "rollback",
            "hold pools at an earlier commit until Git moves on",
            "rollback.rollback",
            (
                _DATA,
                Flag("to", "the commit (default: the last that finished in the pool)", "REVISION"),
                Flag("pool", "only this pool (default: those of the failed wave)", "POOL"),
                Flag("dry-run", "show the impact, and order nothing"),
                Flag("clear", "end the rollback, so that what Git has is applied again"),
                *flags.ORDER,
            ),
        ),
        Command(
            "approve",
            "let a held plan go",
            "orders.approve",
            (
                Flag("open-window", "let this plan go outside the maintenance windows"),
                Flag("ahead", "accept a digest that no pass has waited for yet"),
                Flag("now", "skip waves, soaks and windows, for a fix"),
                Flag("pool", "approve only the changes that reach this pool", "POOL"),
                *flags.ORDER,
            ),
            "DIGEST",
            "as `diff`, `sync` or `status` shows it",
        ),
        Command(
            "dismiss",
            "stop waiting for one pool's rollout, or for a cluster that is down",
            "orders.dismiss",
            (Flag("skip-cluster", "let later waves go without this cluster", "NAME"), *flags.ORDER),
            "[POOL]",
            "as `status` shows it",
        ),
        Command(
            "snapshot", "print what planning needs of the cluster, for `diff --snapshot`", "snapshot.snapshot"
        ),
        Command(
            "explain",
            "show a node's effective tuning, and where it comes from",
            "explain.explain",
            (
                _DATA,
                Flag("key", "show one setting for every pool instead, such as vm.dirty_ratio", "KEY"),
                Flag("after", "as it would be once the repository is synced"),
                flags.SNAPSHOT,
            ),
            "[NODE_OR_POOL]",
            "a node, hosted or not, a MachineConfigPool, or a NodePool as [NAMESPACE/]NAME",
        ),
        Command(
            "init",
            "write a commented example repository",
            "init.init",
            (),
            "DIR",
            "a new or empty folder",
            common=False,
        ),
        Command(
            "import",
            "write the cluster's tuning as a repository",
            "import_.run",
            (
                Flag("overwrite", "replace files that exist"),
                Flag("include-credentials", "also import MachineConfigs that seem to hold credentials"),
                Flag("adopt", "also import what Argo CD, Flux, ACM or another gitsync manages"),
            ),
            "DIR",
            "a new folder, or a repository to add this cluster to",
        ),
        Command(
            "demo",
            "take a tour on a local API server",
            "sandbox.demo",
            (Flag("rollout", "show a staged rollout, with simulated operators"),),
            common=False,
            stoppable=True,
        ),
        Command(
            "sandbox",
            "run a local API server with a small fleet, until Ctrl-C",
            "sandbox.sandbox",
            (Flag("simulate", "run simulated operators, so that rollouts move"),),
            common=False,
            stoppable=True,
        ),
    )
}
