"""Runs every kind's checks, and applies what the user said about warnings."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from gitsync.diff.edit import Edit
from gitsync.kinds.kind import Kind
from gitsync.kinds.outcome_checks import check_outcome
from gitsync.kinds.release_checks import check_releases
from gitsync.kinds.schema import mismatches
from gitsync.kinds.table import KINDS
from gitsync.model.desired import Desired
from gitsync.model.findings import Finding, Severity, errors
from gitsync.model.objects import Object, Ref
from gitsync.nodes.state import CheckContext, Transition


def check_objects(objects: Iterable[Desired], schemas: Mapping[str, Object]) -> list[Finding]:
    """Each object's own mistakes. `schemas` are the cluster's, which outrank the built-in ones."""
    found: list[Finding] = []
    for desired in objects:
        kind = KINDS[desired.ref.kind]
        found += _check_identity(kind, desired)
        found += _check_body(kind, desired, schemas, strict=None)
        for inner in kind.embedded(desired):
            found += _check_body(inner.kind, inner.desired, schemas, strict=inner.strict)
    return found


def _check_identity(kind: Kind, desired: Desired) -> Iterator[Finding]:
    if kind.home and desired.ref.namespace != kind.home:
        cause = f"the operator looks for {kind.plural} only in its own namespace"
        yield desired.error("wrong-namespace", cause, f"use {kind.home}", ("metadata", "namespace"))
    if who := kind.reserved(desired.ref, desired.manifest):
        yield desired.error(
            "operator-owned", f"it belongs to {who}", "give yours another name", ("metadata", "name")
        )


def _check_body(
    kind: Kind, desired: Desired, schemas: Mapping[str, Object], *, strict: bool | None
) -> Iterator[Finding]:
    """`strict` is None for an object that the API server reads, and else tells what its operator does."""
    body = desired.manifest.get(kind.body)
    if body is None:
        return
    confirmed = kind.name in schemas
    for problem in mismatches(body, schemas.get(kind.name, kind.schema), (kind.body,)):
        if not problem.unknown:
            yield desired.error("bad-field", problem.cause, problem.fix, problem.path)
            continue
        # Offline it may be a newer operator's field. But no server looks inside a ConfigMap, so a slip
        # of the pen there is stopped at once.
        refused = confirmed if strict is None else strict and (confirmed or problem.typo)
        severity = Severity.ERROR if refused else Severity.WARNING
        yield desired.finding(severity, "unknown-field", problem.cause, problem.fix, problem.path)
    yield from kind.check(desired)


def check_together(context: CheckContext) -> list[Finding]:
    kinds = sorted({ref.kind for ref in context.desired})
    checks = (*dict.fromkeys(KINDS[name].check_all for name in kinds), check_outcome, check_releases)
    return [finding for check in checks for finding in check(context)]


def without_old_errors(
    own: list[Finding], together: list[Finding], context: CheckContext, edits: Mapping[Ref, Edit]
) -> list[Finding]:
    """Turns an error into a warning if the cluster, or the base, already lives with it.

    Otherwise a newer gitsync, with more checks, would stop every sync of a fleet.
    """
    before = context.transition.before

    def untouched(ref: Ref | None) -> bool:
        if ref is None or ref not in context.desired or before.get(ref) is None:
            return False
        # Taking an object over changes nothing in it.
        return ref not in edits or all(field.path[0] == "metadata" for field in edits[ref].change.fields)

    old = {finding for finding in errors(own) if untouched(finding.ref)}
    # An error at an untouched object can still be this change's doing.
    if suspects := [f for f in errors(together) if f.ref is None or untouched(f.ref)]:
        kept = {ref: desired for ref, desired in context.desired.items() if untouched(ref)}
        earlier = CheckContext(kept, Transition(before, {}), context.live)
        old.update(set(suspects).intersection(check_together(earlier)))
    return [
        replace(finding, severity=Severity.WARNING, cause=f"{finding.cause} (not new in this change)")
        if finding in old
        else finding
        for finding in (*own, *together)
    ]


def filter_findings(
    findings: Iterable[Finding], objects: Mapping[Ref, Desired], *, strict: bool
) -> list[Finding]:
    """Without silenced warnings, and with a mistake in a library file once rather than once for each pool."""
    kept: dict[object, Finding] = {}
    for finding in findings:
        desired = objects.get(finding.ref) if finding.ref else None
        if finding.severity is Severity.WARNING:
            if desired and finding.rule in desired.silenced:
                continue
            finding = replace(finding, severity=Severity.ERROR) if strict else finding
        finding = replace(finding, ref=None) if desired and desired.library else finding
        kept.setdefault((finding.file, finding.line, finding.rule, finding.cause, finding.ref), finding)
    return sorted(kept.values(), key=lambda finding: (finding.file or "", finding.line or 0))
