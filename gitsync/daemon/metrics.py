"""What the loop tells Prometheus."""

import threading
from collections.abc import Sequence
from datetime import datetime

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, generate_latest

from gitsync.forge.webhooks import DeliveryOutcome
from gitsync.model.objects import Ref
from gitsync.model.plan import Phase, Plan, Report, Result

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
_BUCKETS = (0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 600)


class Metrics:
    """The series that /metrics serves."""

    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        self._lock = threading.Lock()  # a scrape never sees half a pass
        self._clusters: set[str] = set()
        self._counted: dict[str, set[tuple[Ref, datetime]]] = {}  # each cluster's surprises that stand
        ProcessCollector(namespace="gitsync", registry=self.registry)

        def gauge(name: str, text: str, labels: Sequence[str] = ()) -> Gauge:
            return Gauge(name, text, labels, registry=self.registry)

        def counter(name: str, text: str, label: str) -> Counter:
            return Counter(name, text, [label], registry=self.registry)

        self._passes = counter("gitsync_passes_total", "Passes, by how they ended.", "result")
        self._writes = counter("gitsync_writes_total", "Changes carried out.", "cluster")
        self._deliveries = counter("gitsync_deliveries_total", "Webhook deliveries.", "outcome")
        self._duration = Histogram(
            "gitsync_pass_duration_seconds", "How long passes took.", buckets=_BUCKETS, registry=self.registry
        )
        self._last_pass = gauge("gitsync_last_pass_timestamp_seconds", "When the last pass ended.")
        self._last_success = gauge(
            "gitsync_last_success_timestamp_seconds", "When a pass last ended neither failed nor busy."
        )
        self._result = gauge("gitsync_result", "1 for the result of the last pass.", ["result"])
        self._revision = gauge("gitsync_revision_info", "The commit last fetched.", ["revision"])
        self._cluster_result = gauge(
            "gitsync_cluster_result", "1 for each cluster's last result.", ["cluster", "result"]
        )
        pending = gauge("gitsync_pending_changes", "Changes planned and not yet written.", ["cluster"])
        self._pools = gauge("gitsync_pools", "Pools in a rollout, by phase.", ["cluster", "phase"])
        paused = gauge("gitsync_paused_pools", "Pools that gitsync holds paused.", ["cluster"])
        rollbacks = gauge("gitsync_rollbacks", "Rollbacks in force.", ["cluster"])
        self._per_cluster = (pending, paused, rollbacks)
        self._surprises = counter("gitsync_surprises_total", "Rollouts that nothing promised.", "cluster")

        # increase() misses the first event of a series that did not start at 0.
        for result in Result:
            self._passes.labels(result)
        for outcome in DeliveryOutcome:
            self._deliveries.labels(outcome)

    def observe(self, report: Report, seconds: float, ended: float) -> None:
        """Count a pass that took `seconds` and ended at the Unix time `ended`."""
        result = report.result or (Result.FAILED if report.failed else Result.SYNCED)
        with self._lock:
            self._passes.labels(result).inc()
            self._duration.observe(seconds)
            self._last_pass.set(ended)
            if result not in (Result.FAILED, Result.BUSY):
                self._last_success.set(ended)
            for each in Result:
                self._result.labels(each).set(each is result)
            if report.revision:
                self._revision.clear()
                self._revision.labels(report.revision).set(1)

            # A pass that failed before it reached any cluster, as on a bad commit, failed for all of them.
            plans = report.plans or tuple(Plan(name) for name in self._clusters if result is Result.FAILED)
            names = {plan.cluster for plan in plans}
            for name in self._clusters - names:
                self._forget(name)
            self._clusters = names
            for plan in plans:
                self._observe_cluster(plan, plan.result or result)

    def delivered(self, outcome: DeliveryOutcome) -> None:
        self._deliveries.labels(outcome).inc()

    def render(self) -> bytes:
        with self._lock:
            return generate_latest(self.registry)

    def _observe_cluster(self, plan: Plan, result: Result) -> None:
        for each in Result:
            self._cluster_result.labels(plan.cluster, each).set(each is result)
        self._writes.labels(plan.cluster).inc(len(plan.written))
        pending, paused, rollbacks = (each.labels(plan.cluster) for each in self._per_cluster)
        surprises, counted = self._surprises.labels(plan.cluster), self._counted.get(plan.cluster, set())
        pools = {phase: self._pools.labels(plan.cluster, phase) for phase in Phase}
        planned = plan.changes or plan.unchanged or plan.progress
        if not planned and result in (Result.FAILED, Result.BUSY, Result.SUSPENDED):
            return  # the pass did not look, so the last known figures stand
        unwritten = {change.ref for change in plan.changes} - set(plan.written)
        pending.set(0 if result is Result.SYNCED else len(unwritten))
        for phase, gauge in pools.items():
            gauge.set(sum(progress.phase is phase for progress in plan.progress))
        paused.set(len({progress.pool for progress in plan.progress if progress.paused}))
        rollbacks.set(len(plan.rollbacks))
        self._counted[plan.cluster] = {(each.pool, each.since) for each in plan.progress if each.surprise}
        surprises.inc(len(self._counted[plan.cluster] - counted))

    def _forget(self, cluster: str) -> None:
        self._counted.pop(cluster, None)
        for series in (self._writes, self._surprises, *self._per_cluster):
            series.remove(cluster)
        for result in Result:
            self._cluster_result.remove(cluster, result)
        for phase in Phase:
            self._pools.remove(cluster, phase)
