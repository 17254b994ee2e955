"""suspend, resume, approve and dismiss: the orders that people give."""

import getpass
import logging
from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace

from gitsync.cli import console, wiring
from gitsync.model.config import ClusterConfig
from gitsync.model.control import Control, ControlCommand
from gitsync.model.errors import GitsyncError, InputError
from gitsync.model.findings import Finding, Severity, did_you_mean, errors
from gitsync.model.record import Record
from gitsync.model.words import listed
from gitsync.runtime.deadline import Deadline
from gitsync.runtime.threads import concurrently
from gitsync.sync import control, skips
from gitsync.sync.clusters import Clusters

log = logging.getLogger(__name__)
_PROBE_SECONDS = 2  # how long a cluster that is being skipped gets to answer
# What to decide in one cluster; None if the order is not for it.
ForCluster = Callable[[Clusters, ClusterConfig, Deadline], control.Decision | None]


def author(settings: Namespace) -> str:
    try:
        return settings.by or getpass.getuser()
    except (KeyError, OSError):
        return "an unnamed user"


def near_pool(typed: str, known: set[str], otherwise: str) -> str:
    """The fix for a pool's name that is not known. It may be typed without its namespace."""
    return did_you_mean(typed, {*known, *(name.rpartition("/")[2] for name in known)} - {typed}, otherwise)


def give(
    settings: Namespace, decision_for: ForCluster, done: str | Callable[[Control, Control], str]
) -> tuple[int, bool]:
    """Stores an order in each cluster. One that cannot be reached stops no other.

    `done` is the answer, or makes it from a cluster's orders before and after. Returns the exit code, and
    False only if every cluster that is not skipped answered that the order is not for it.
    """
    deadline, before, answers = wiring.deadline(settings), list[Control](), dict[str, str]()
    with wiring.clusters(settings) as clusters:

        def save(cluster: ClusterConfig) -> bool | Finding:
            def noting(old: Control, record: Record | None, order: ControlCommand) -> Control | None:
                before.append(old)
                if new := decide and decide(old, record, order):
                    answers[cluster.name] = done if isinstance(done, str) else done(old, new)
                return new

            try:
                decide = decision_for(clusters, cluster, deadline)
                return decide is not None and control.save(
                    clusters, cluster, noting, author(settings), settings.reason, deadline
                )
            except GitsyncError as error:
                return error.finding(cluster.name)

        config = wiring.source(settings).config(deadline)
        chosen = clusters.addressed(config)
        results = dict(zip((cluster.name for cluster in chosen), concurrently(save, chosen), strict=True))
        missed = {name: result for name, result in results.items() if isinstance(result, Finding)}
        # An order that has reached no cluster has failed, whatever is skipped.
        if len(missed) < len(results):
            missed |= skips.excused(missed.values(), before, clusters, config, deadline)
    stored = [name for name, result in results.items() if result is True]
    for name in stored:
        console.show(f"cluster {name}: {answers[name]}\n")
    for name, problem in missed.items():
        if problem.severity is Severity.ERROR:
            log.error("cluster %s: %s", name, problem)
        else:
            log.warning("cluster %s: %s", name, problem.cause)
    if missed and stored:
        console.show(
            f"The order is stored in {listed(stored, 10)}, and holds there. "
            f"It is not stored in {listed(missed, 10)}.\n"
        )
    failed = bool(errors(missed.values()))
    return console.ERROR if failed else console.FINE, failed or bool(stored)


def _for_pool(
    settings: Namespace, decision: Callable[[str], control.Decision], done: str
) -> tuple[int, bool]:
    """An order for `--pool`, in each cluster that has such a pool."""
    known: set[str] = set()

    def decision_for(
        clusters: Clusters, cluster: ClusterConfig, deadline: Deadline
    ) -> control.Decision | None:
        known.update(names := control.pool_names(clusters, cluster, deadline))
        name = control.one_pool(settings.pool, names)
        return decision(name) if name else None

    code, taken = give(settings, decision_for, done)
    if not taken and control.one_pool(settings.pool, known) is None:
        fix = near_pool(settings.pool, known, f"there are {listed(sorted(known), 10) or 'none'}")
        raise InputError(f"{settings.pool!r} does not name one pool", fix, rule="unknown-pool")
    return code, taken


def suspend(settings: Namespace) -> int:
    settings.reason = settings.reason or "no reason given"
    if settings.pool:
        return _for_pool(
            settings, control.suspend, f"pool {settings.pool} is left alone until `resume --pool`"
        )[0]
    done = "suspended; a pass that is already writing finishes its wave"
    return give(settings, lambda *_: control.suspend(), done)[0]


def _resumed(before: Control, after: Control) -> str:
    withdrawn = [name for name in before.skipped_clusters if name not in after.skipped_clusters]
    said = {
        "resumed; the next pass carries on": replace(before, skipped_clusters=after.skipped_clusters)
        != after,
        f"later waves wait for {listed(withdrawn, 10)} again": withdrawn,
    }
    return "; ".join(text for text, applies in said.items() if applies) or "resumed"


def resume(settings: Namespace) -> int:
    # Every cluster has a copy of a skip, and one copy is enough to keep it in force.
    decision = control.resume(settings.pool, unskip=not settings.cluster)
    code, taken = give(settings, lambda *_: decision, _resumed)
    if not taken:
        if settings.pool:
            hint = f" under the name {settings.pool!r}; `gitsync status` lists the pools that are"
        else:
            hint = "; a pool that is suspended alone takes --pool"
            hint += "; to withdraw a skip, leave out --cluster" if settings.cluster else ""
        console.show(f"nothing was suspended{hint}\n")
    return code


def approve(settings: Namespace) -> int:
    def decision(pool: str = "") -> control.Decision:
        flags = {name: getattr(settings, name) for name in ("open_window", "ahead", "now")}
        return control.approve(settings.operand, pool=pool, **flags)

    limits = "waves and the budget allow" if settings.open_window else "windows, waves and the budget allow"
    done = f"plan {settings.operand} approved; it goes as {'the budget allows' if settings.now else limits}"
    code, taken = (
        _for_pool(settings, decision, done) if settings.pool else give(settings, lambda *_: decision(), done)
    )
    if not taken:
        fix = (
            "`gitsync status` shows the waiting digest; to approve a plan that no pass has seen, add --ahead"
        )
        raise InputError(f"no plan with the digest {settings.operand} is waiting", fix, rule="unknown-digest")
    return code


def _skip_cluster(settings: Namespace, name: str) -> int:
    """The order is kept in the other clusters, as this one may be down."""
    known = {each.name: each for each in wiring.source(settings).config(wiring.deadline(settings)).clusters}
    if name not in known or len(known) == 1:
        fix = did_you_mean(
            name, set(known) - {name}, "run this in the repository of the fleet, or pass --repo"
        )
        cause = f"{name} is the only cluster" if name in known else f"gitsync.yaml has no cluster {name!r}"
        raise InputError(cause, fix, rule="unknown-cluster")

    def decision_for(_: Clusters, cluster: ClusterConfig, __: Deadline) -> control.Decision | None:
        return None if cluster.name == name else control.skip_cluster(name)

    code, any_taken = give(settings, decision_for, f"later waves go without {name} until it is back")
    if not any_taken:
        raise InputError(f"no other cluster than {name} was addressed", "leave out --cluster", rule="usage")
    with wiring.clusters(settings) as clusters:
        if skips.orders_of(clusters, known[name], Deadline(_PROBE_SECONDS, settings.stop)):
            console.show(f"Cluster {name} is not down: the skip ends as soon as a pass finds it in step.\n")
    console.show("To withdraw the skip: gitsync resume\n")
    return code


def dismiss(settings: Namespace) -> int:
    if bool(settings.operand) == bool(settings.skip_cluster):
        raise InputError("dismiss takes a pool or --skip-cluster", "pass one of them", rule="usage")
    if settings.skip_cluster:
        return _skip_cluster(settings, settings.skip_cluster)
    done = f"no longer waiting for {settings.operand}"
    code, taken = give(settings, lambda *_: control.dismiss(settings.operand), done)
    if not taken:
        cause = f"{settings.operand!r} does not name one pool with a rollout"
        raise InputError(cause, "`gitsync status` lists them", rule="unknown-pool")
    return code
