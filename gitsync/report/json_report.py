"""A report as JSON. Users rely on these keys (docs/output.md): add to them, but never change one."""

import json
from datetime import UTC, datetime

from gitsync.model.estimate import Estimate
from gitsync.model.findings import Finding
from gitsync.model.objects import Object, Ref
from gitsync.model.plan import Change, FieldChange, Impact, Plan, PlannedWrite, Progress, Report, Result, Step
from gitsync.model.status import Status
from gitsync.report.parts.clusters import unplanned
from gitsync.report.parts.estimates import by_wave, overrun
from gitsync.report.parts.schedule import wave_order
from gitsync.report.parts.verdict import totals, verdict
from gitsync.runtime.secrets import redacted


def render(report: Report) -> str:
    plans = report.plans
    result = {"result": report.result or Result.FAILED} if report.command == "sync" else {}
    return document(
        {
            "revision": report.revision,
            "digest": report.digest,
            **result,
            "summary": totals(report),
            "changes": [change for plan in plans for change in _changes(plan)],
            "impact": [{"cluster": plan.cluster, **_impact(each)} for plan in plans for each in plan.impact],
            "findings": [finding_data(finding) for finding in report.findings],
            "command": report.command,
            "verdict": verdict(report),
            "dryRun": report.dry_run,
            "configChanged": report.config_change is not None,
            "clusters": [_cluster(plan) for plan in plans],
            "schedule": [_step(plan.cluster, step) for plan in plans for step in plan.steps],
            "progress": [{"cluster": p.cluster, **progress_data(each)} for p in plans for each in p.progress],
            "operations": [_operation(plan.cluster, each) for plan in plans for each in plan.operations],
            "estimates": [_estimate(each) for each in by_wave(report, wave_order(plans))],
            "notes": report.notes,
            "unassessed": [{"file": e.file, "reason": e.reason, "line": e.line} for e in report.unassessed],
        }
    )


def document(content: Object) -> str:
    """ASCII only, so that nothing from a repository reaches a terminal as a control character."""
    return json.dumps({"version": 1, **redacted(content)}, indent=2) + "\n"


def timestamp(time: datetime | None) -> str | None:
    return f"{time.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}" if time else None


def finding_data(finding: Finding) -> Object:
    return {
        "severity": finding.severity,
        "rule": finding.rule,
        "file": finding.file,
        "line": finding.line,
        "message": finding.message,
        "cluster": finding.cluster,
        "object": ref_data(finding.ref) if finding.ref else None,
        "cause": finding.cause,
        "fix": finding.fix or None,
    }


def cluster_data(status: Status) -> Object:
    problem = status.problem and finding_data(status.problem)
    return {"name": status.cluster, "problem": problem, "skipped": status.skipped}


def progress_data(progress: Progress) -> Object:
    return {
        "pool": progress.pool.short,
        "poolKind": progress.pool.kind,
        "wave": progress.wave or None,
        "effect": progress.effect,
        "count": progress.count,
        "phase": progress.phase,
        "detail": progress.detail,
        "since": timestamp(progress.since),
        "verified": progress.verified,
        "timesOut": timestamp(progress.times_out),
        "paused": progress.paused,
        "surprise": progress.surprise,
        "updated": progress.updated,
    }


def ref_data(ref: Ref) -> Object:
    return {"kind": ref.kind, "namespace": ref.namespace or None, "name": ref.name}


def _changes(plan: Plan) -> list[Object]:
    written = set(plan.written)
    return [
        {"cluster": plan.cluster, **_change(each), "written": each.ref in written} for each in plan.changes
    ]


def _change(change: Change) -> Object:
    return {
        "action": change.action,
        **ref_data(change.ref),
        "file": change.file,
        "line": change.line,
        "cosmetic": change.cosmetic,
        "fields": [_field(field) for field in change.fields],
        "drift": change.drift,
        "adoptedFrom": change.adopted_from,
        "renamedFrom": change.renamed_from,
        "releasedFields": change.released,
        "notes": change.notes,
    }


def _field(field: FieldChange) -> Object:
    return {
        "op": field.op,
        "old": field.old,
        "new": field.new,
        "path": field.path,
        "detail": field.detail or None,
        "manager": field.manager,
    }


def _impact(impact: Impact) -> Object:
    return {
        "pool": impact.pool.short,
        "poolKind": impact.pool.kind,
        "effect": impact.effect,
        "certain": impact.certain,
        "count": impact.count,
        "nodes": impact.nodes,
        "reason": impact.reason,
        "notes": impact.notes,
        "causes": [str(ref) for ref in impact.causes],
        "rounds": impact.rounds,
    }


def _operation(cluster: str, operation: PlannedWrite) -> Object:
    note, guards = operation.note or None, operation.guards
    return {
        "cluster": cluster,
        "verb": operation.verb,
        **ref_data(operation.ref),
        "note": note,
        "guards": guards,
        "done": operation.done,
    }


def _estimate(estimate: Estimate) -> Object:
    return {
        "wave": estimate.wave or None,
        "seconds": round(estimate.duration.total_seconds()),
        "soakSeconds": round(estimate.soak.total_seconds()),
        "basis": estimate.basis,
        "windowSeconds": None if estimate.window is None else round(estimate.window.total_seconds()),
        "outlastsWindow": estimate.outlasts_window,
        "warning": overrun(estimate),
    }


def _cluster(plan: Plan) -> Object:
    return {
        "name": plan.cluster,
        "planned": not unplanned(plan),
        "skipped": plan.skipped,
        "digest": plan.digest,
        "result": plan.result,
        "message": plan.message or None,
        "needsApproval": plan.needs_approval,
        "nextWindow": timestamp(plan.next_window),
        "nextWindowLocal": plan.next_window and plan.next_window.isoformat(timespec="seconds"),
        "timezone": plan.next_window and str(plan.next_window.tzinfo),
    }


def _step(cluster: str, step: Step) -> Object:
    wait = step.wait
    return {
        "cluster": cluster,
        "wave": step.wave or None,
        "changes": [ref_data(ref) for ref in step.changes],
        "impact": [_impact(impact) for impact in step.impact],
        "wait": wait
        and {"result": wait.result, "code": wait.code, "reason": wait.reason, "until": timestamp(wait.until)},
        "notes": step.notes,
    }
