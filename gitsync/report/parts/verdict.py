"""A report in a line: its verdict, its totals and its result."""

from collections import Counter, defaultdict

from gitsync.model.plan import Action, Report, Result
from gitsync.model.words import counted, listed
from gitsync.report.parts.clusters import named_plans, nothing_planned, on, uncounted, unplanned
from gitsync.report.parts.findings import merged, tally
from gitsync.report.parts.impact import conclusion, hits, phrase
from gitsync.report.parts.layout import Tone, safe
from gitsync.report.parts.unassessed import unassessed_phrase


def verdict(report: Report) -> str:
    """What matters most comes first, because a commit status is cut short."""
    errors, _ = tally(merged(report))
    parts = [counted(errors, "error")] if errors else []
    unjudged = [unassessed_phrase(report)] if report.unassessed else []
    if report.command == "validate":
        return "; ".join(
            (parts or [f"{counted(totals(report)['unchanged'], 'object')}, no errors"]) + unjudged
        )
    if report.result not in (None, Result.SYNCED) and not (errors and report.result is Result.FAILED):
        parts.append(str(report.result))
    if nothing_planned(report):
        parts = parts or ["nothing was planned"]
    else:
        parts += _missing(report)
    parts += unjudged
    found = hits(report)
    if found:
        parts.append(phrase([hit for hit in found if hit.impact.effect.disruptive] or found))
    elif changes := sum(len(plan.changes) for plan in report.plans):
        other = "other change" if unjudged else "change"
        parts.append(f"{counted(changes, other)}, {conclusion(report)}")
    if guessed := [uncounted(report, plan) for plan in report.plans if plan.needs_approval]:
        parts.append("may need approval" if all(guessed) else "needs approval")
    if report.config_change:
        parts.append("changes gitsync.yaml")
    return safe("; ".join(parts)) or "no changes"


def result_tone(result: str) -> Tone:
    if result in (Result.HELD, Result.FAILED, "unwritten"):
        return Tone.RED
    return Tone.YELLOW if result in (Result.WAITING, Result.BUSY, Result.SUSPENDED) else Tone.GREEN


def totals(report: Report) -> dict[str, int]:
    actions = Counter(change.action for plan in report.plans for change in plan.changes)
    unchanged = sum(plan.unchanged for plan in report.plans)
    return {**{action.value: actions[action] for action in Action}, "unchanged": unchanged}


def summary(report: Report) -> list[str]:
    """The number of findings, if there are any, and then the number of objects."""
    counts, unjudged = totals(report), unassessed_phrase(report)
    errors, warnings = tally(merged(report))
    findings = {counted(errors, "error"): errors, counted(warnings, "warning"): warnings}
    if report.command == "validate":
        checked = [counted(counts["unchanged"], "object")] if report.plans or not errors else []
        return [", ".join([*checked, *findings]) + (f"; {unjudged}" if unjudged else "")]
    lines = [", ".join(text for text, count in findings.items() if count)] if report.findings else []
    if nothing_planned(report):
        return [*lines, "nothing was planned"]
    if report.command == "rollback":
        return [*lines, _rollback(report)]
    released = counts.pop("released")
    objects = ", ".join(f"{count} {word}" for word, count in counts.items())
    objects += f", {released} released" if released else ""
    return [*lines, "; ".join(filter(None, [objects, *_missing(report), unjudged]))]


def _rollback(report: Report) -> str:
    """A cluster that cannot be read has an error and no plan. It stops the order in no other."""
    planned = {None, *(plan.cluster for plan in report.plans)}
    refused, _ = tally(finding for finding in report.findings if finding.cluster in planned)
    ordered = "nothing was ordered" if report.dry_run or refused else "ordered; the next pass writes it"
    return f"rollback of {counted(sum(len(plan.changes) for plan in report.plans), 'change')}: {ordered}"


def _missing(report: Report) -> list[str]:
    missing = Counter(
        "skipped" if plan.skipped else "not planned" for plan in report.plans if unplanned(plan)
    )
    return [f"{counted(count, 'cluster')} {what}" for what, count in missing.items()]


def outcomes(report: Report) -> list[tuple[Result, str]]:
    """How the pass ended in each cluster, worst first. Of a diff, only what could not be planned."""
    alike: dict[tuple[Result, str], list[str]] = defaultdict(list)
    skipped = []
    for cluster, plan in named_plans(report):
        if plan.skipped:
            skipped.append(plan.cluster)
        elif report.result is not None or (unplanned(plan) and (cluster or plan.message)):
            alike[plan.result or report.result or Result.FAILED, plan.message].append(cluster)
    # A failure outside any cluster, such as a fetch, shows in no plan.
    # Where every cluster is skipped, nothing has failed, and nothing was synced either.
    idle = skipped and not alike and report.result is Result.SYNCED
    if report.result is not None and not idle and all(result is not report.result for result, _ in alike):
        alike[report.result, ""] = []
    found = [(Result.WAITING, f"skipped: {listed(skipped)}")] if skipped else []
    for (result, message), names in alike.items():
        head = on(result if report.result else "no plan", *names)
        found.append((result, f"{head}: {message}" if message else head))
    return sorted(found, key=lambda outcome: -list(Result).index(outcome[0]))


def writes(report: Report) -> str:
    """What a sync wrote, and from which commit."""
    if report.result is None:
        return ""
    commit = f" (commit {report.revision[:12]})" if report.revision else ""
    if report.dry_run:
        return f"dry run: nothing was written{commit}"
    written = sum(len(plan.written) for plan in report.plans)
    changes = sum(len(plan.changes) for plan in report.plans)
    if written < changes:
        return f"{written} of {counted(changes, 'change')} written{commit}"
    none = "no change" if any(each.done for plan in report.plans for each in plan.operations) else "nothing"
    return f"{counted(written, 'change') if written else none} written{commit}"
