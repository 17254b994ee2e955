"""What `report` prints: for each pool, what was promised against what was observed."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC

from gitsync.model.durations import format_duration
from gitsync.model.objects import Object
from gitsync.model.plan import Phase
from gitsync.model.status import Status
from gitsync.model.tracking import Outcome, Receipt
from gitsync.model.version import VERSION
from gitsync.model.words import counted, listed
from gitsync.report.json_report import document, finding_data, timestamp
from gitsync.report.parts.clusters import on, worth_naming
from gitsync.report.parts.findings import finding_lines
from gitsync.report.parts.layout import Line, Tone, moment, page, safe, titled, wrap
from gitsync.report.quoting import code, prose, table_row

NOT_OBSERVED = "not observed"
_NOTHING = "no rollout is on record"
_MOST_NODES = 8
_BUG_REPORT = (
    "gitsync did not predict this. Please report it as a bug, with the lines above and the two files that "
    "these commands write. The snapshot has no Secrets, but has node names, tuning and kernel arguments "
    "in clear, so read it before you send it."
)

Entry = tuple[Status, Receipt]


def revisions(statuses: Sequence[Status]) -> list[str]:
    """The commits that the records know of; first those with a rollout, newest first."""
    receipts = sorted((each for s in statuses for each in s.receipts), key=lambda r: r.started, reverse=True)
    passes = (each for s in statuses if s.record for each in (s.record.last, *s.record.history) if each)
    return [*dict.fromkeys(filter(None, [*(r.revision for r in receipts), *(p.revision for p in passes)]))]


def of_commit(statuses: Sequence[Status], revision: str) -> list[Status]:
    return [replace(s, receipts=tuple(r for r in s.receipts if r.revision == revision)) for s in statuses]


def latest(statuses: Sequence[Status]) -> list[Status]:
    """Only the rollouts of the latest commit that has any, and the rollbacks that followed them."""
    forward = [each for status in statuses for each in status.receipts if not each.rollback]
    if not forward:
        return list(statuses)
    revision = max(forward, key=lambda each: each.started).revision
    began = min(each.started for each in forward if each.revision == revision)

    def wanted(receipt: Receipt) -> bool:
        return receipt.started >= began if receipt.rollback else receipt.revision == revision

    return [replace(status, receipts=tuple(filter(wanted, status.receipts))) for status in statuses]


def _rollouts(status: Status) -> list[Receipt]:
    """Oldest first. A surprise is told as one with the re-tune that was promised in its place."""
    calm = {
        (r.pool, r.started): r
        for r in status.receipts
        if r.promised.effect and not r.promised.effect.disruptive
    }
    surprising = {(each.pool, each.started) for each in status.receipts if each.surprise}
    found = []
    for each in status.receipts:
        promise = calm.get(key := (each.pool, each.started))
        if each.surprise and promise:
            found.append(
                replace(each, promised=promise.promised, certain=promise.certain, approval=promise.approval)
            )
        elif not (each is promise and key in surprising):
            found.append(each)
    return sorted(
        found, key=lambda each: (each.started, each.pool, each is calm.get((each.pool, each.started)))
    )


def _commits(statuses: Sequence[Status]) -> Iterator[tuple[str, list[Entry]]]:
    """Each commit's heading and rollouts, in the order in which they began."""
    entries = sorted(((s, r) for s in statuses for r in _rollouts(s)), key=lambda entry: entry[1].started)
    found: dict[tuple[str, bool], list[Entry]] = {}
    for status, receipt in entries:
        found.setdefault((receipt.revision, receipt.rollback), []).append((status, receipt))
    subjects = {p.revision: p.subject for s in statuses if s.record for p in s.record.history}
    for (revision, rollback), some in found.items():
        what = "Rollback to commit" if rollback else "Commit"
        yield f"{what} {revision[:12] or '(unknown)'} {subjects.get(revision, '')}".rstrip(), some


def _where(entry: Entry, named: bool) -> str:
    status, receipt = entry
    return on(receipt.pool, status.cluster if named else "") + (
        f" (wave {receipt.wave})" if receipt.wave else ""
    )


def _amount(outcome: Outcome) -> str:
    return "an unknown number of nodes" if outcome.count is None else counted(outcome.count, "node")


def _promised(receipt: Receipt) -> str:
    promised = receipt.promised
    if promised.effect is None:
        return "no disruption"
    return f"{'' if receipt.certain else 'may '}{promised.effect}, {_amount(promised)}"


def _is_open(entry: Entry) -> bool:
    """A rollout that has neither finished nor stayed in view was overtaken by a later write."""
    status, receipt = entry
    followed = ((each.pool, each.since) for each in status.progress)
    return receipt.finished is None and (receipt.pool, receipt.started) in followed


def _observed(entry: Entry) -> str:
    seen = entry[1].observed
    if not seen.basis:
        return NOT_OBSERVED
    what = f"{seen.effect}, {_amount(seen)}" if seen.effect else "no node disrupted"
    so_far = " so far" if _is_open(entry) else ""
    return f"{what}{so_far} (by {seen.basis})" + (
        f": {listed(seen.nodes, _MOST_NODES)}" if seen.nodes else ""
    )


def _order(receipt: Receipt) -> str:
    return receipt.approval.told if receipt.approval else ""


def _took(entry: Entry) -> str:
    status, receipt = entry
    span = format_duration((receipt.finished or status.time) - receipt.started)
    start = moment(receipt.started.astimezone(UTC))
    if receipt.finished:
        return f"{span}, from {start}"
    return (
        f"{span} so far, from {start}" if _is_open(entry) else f"from {start} until a later write overtook it"
    )


def _summary(entries: list[Entry]) -> str:
    receipts = [receipt for _, receipt in entries]
    surprises = sum(bool(each.surprise) for each in receipts)
    counts = {
        "failed": sum(each.phase.failed for each in receipts),
        "under way": sum(_is_open(entry) and not entry[1].phase.failed for entry in entries),
        NOT_OBSERVED: sum(not each.observed.basis for each in receipts),
    }
    parts = [counted(len(receipts), "rollout"), *(f"{n} {what}" for what, n in counts.items() if n)]
    parts.append(counted(surprises, "surprise") if surprises else "no surprise")
    ends = [each.finished for each in receipts if each.finished]
    if len(ends) == len(receipts):
        parts.append(f"{format_duration(max(ends) - min(each.started for each in receipts))} in all")
    return ", ".join(parts)


def _evidence(receipt: Receipt) -> dict[str, str]:
    """What a bug report needs. It names objects, and holds nothing of their content."""
    return {
        "gitsync": VERSION,
        "commit": receipt.revision,
        "written": ", ".join(map(str, receipt.objects)),
        "seen": receipt.surprise,
    }


def _attachments(entry: Entry, named: bool) -> list[str]:
    status, receipt = entry
    cluster = f" --cluster {status.cluster}" if named else ""
    return [
        f"gitsync snapshot{cluster} > snapshot.json",
        f"gitsync report {receipt.revision[:12]}{cluster} -o json > report.json",
    ]


def _facts(facts: dict[str, str], indent: int, width: int) -> list[Line]:
    return [
        line for key, text in facts.items() if text for line in wrap(f"{'':{indent}}{key:<10}", text, width)
    ]


def _rollout_lines(entry: Entry, named: bool, width: int) -> list[Line]:
    receipt = entry[1]
    bad = receipt.surprise or receipt.phase.failed
    tone = Tone.RED if bad else Tone.GREEN if receipt.phase is Phase.DONE else Tone.YELLOW
    head = f"{_where(entry, named)}: {receipt.phase}" + (", surprise" if receipt.surprise else "")
    facts = {
        "promised": _promised(receipt),
        "observed": _observed(entry),
        "ordered" if receipt.rollback else "approved": _order(receipt),
        "took": _took(entry),
        "detail": "" if receipt.phase is Phase.DONE and receipt.observed.basis else receipt.detail,
    }
    return wrap("  ", head, width, tone, hang=4) + _facts(facts, 4, width)


def _surprise_lines(entry: Entry, named: bool, width: int) -> list[Line]:
    return [
        *wrap("Surprise in ", _where(entry, named), width, Tone.RED, hang=2),
        *_facts(_evidence(entry[1]), 2, width),
        *wrap("  ", _BUG_REPORT, width),
        *(Line(f"    {safe(command)}", Tone.BOLD) for command in _attachments(entry, named)),
    ]


def as_text(statuses: Sequence[Status], *, width: int = 80, colour: bool = False) -> str:
    named, sections = worth_naming([status.cluster for status in statuses]), []
    for heading, entries in _commits(statuses):
        lines = [line for entry in entries for line in _rollout_lines(entry, named, width)]
        lines += wrap("  ", _summary(entries), width, Tone.BOLD, hang=4)
        sections.append(wrap("", heading, width, Tone.BOLD, hang=4) + lines)
        sections += [_surprise_lines(entry, named, width) for entry in entries if entry[1].surprise]
    if not sections and not all(status.problem for status in statuses):
        sections.append([Line(_NOTHING)])
    for status in statuses:
        lines = finding_lines(status.problem, [], width) if status.problem else []
        sections.append(titled(safe(f"Cluster {status.cluster}"), lines) if named else lines)
    return page(sections, colour)


def as_markdown(statuses: Sequence[Status]) -> str:
    named, blocks = worth_naming([status.cluster for status in statuses]), []
    columns = ["Pool", "Phase", "Promised", "Observed", "Approved", "Took"]
    for heading, entries in _commits(statuses):
        table = table_row(columns) + table_row("---" for _ in columns)
        for entry in entries:
            receipt = entry[1]
            phase = receipt.phase + (", **surprise**" if receipt.surprise else "")
            phase += f"<br>{prose(receipt.detail)}" if receipt.phase.failed else ""
            facts = (_promised(receipt), _observed(entry), _order(receipt), _took(entry))
            table += table_row([prose(_where(entry, named)), phase, *map(prose, facts)])
        blocks += [f"### {prose(heading)}\n", f"{_summary(entries)}\n", table]
        for entry in (entry for entry in entries if entry[1].surprise):
            blocks += [
                f"#### Surprise in {prose(_where(entry, named))}\n",
                "".join(f"- {key}: {code(text)}\n" for key, text in _evidence(entry[1]).items() if text),
                f"{_BUG_REPORT}\n",
                "".join(f"- {code(command)}\n" for command in _attachments(entry, named)),
            ]
    if not blocks and not all(status.problem for status in statuses):
        blocks.append(f"{_NOTHING}\n")
    blocks += [f"**error** {prose(f'on {s.cluster}: {s.problem.cause}')}\n" for s in statuses if s.problem]
    return "\n".join(blocks)


def as_json(statuses: Sequence[Status]) -> str:
    clusters = [
        {
            "name": status.cluster,
            "problem": status.problem and finding_data(status.problem),
            "rollouts": [_data(each) for each in _rollouts(status)],
        }
        for status in statuses
    ]
    return document({"gitsync": VERSION, "clusters": clusters})


def _data(receipt: Receipt) -> Object:
    seen, order, finished = receipt.observed, receipt.approval, receipt.finished
    observed = {"effect": seen.effect, "count": seen.count, "nodes": seen.nodes}
    return {
        "revision": receipt.revision,
        "pool": receipt.pool.short,
        "poolKind": receipt.pool.kind,
        "wave": receipt.wave or None,
        "phase": receipt.phase,
        "detail": receipt.detail or None,
        "rollback": receipt.rollback,
        "promised": {
            "effect": receipt.promised.effect,
            "count": receipt.promised.count,
            "certain": receipt.certain or receipt.promised.effect is None,
        },
        "observed": {
            **(observed if seen.basis else dict.fromkeys(observed)),
            "basis": seen.basis or NOT_OBSERVED,
        },
        "surprise": bool(receipt.surprise),
        "evidence": {"seen": receipt.surprise, "written": [str(ref) for ref in receipt.objects]}
        if receipt.surprise
        else None,
        "approvedBy": order and order.by,
        "approvedAt": order and timestamp(order.time),
        "reason": (order and order.reason) or None,
        "started": timestamp(receipt.started),
        "finished": timestamp(finished),
        "seconds": finished and round((finished - receipt.started).total_seconds()),
    }
