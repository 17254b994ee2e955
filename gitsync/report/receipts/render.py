"""Receipts as text, as Markdown and as JSON."""

from collections.abc import Sequence

from gitsync.model.objects import Object
from gitsync.model.plan import Phase
from gitsync.model.status import Status
from gitsync.model.tracking import Receipt
from gitsync.model.version import VERSION
from gitsync.report.json_report import cluster_data, document, timestamp
from gitsync.report.parts.clusters import worth_naming
from gitsync.report.parts.findings import finding_lines
from gitsync.report.parts.layout import Line, Tone, page, safe, titled, wrap
from gitsync.report.quoting import code, prose, table_head, table_row
from gitsync.report.receipts.rows import NOT_OBSERVED, ReceiptRow, by_commit, summary
from gitsync.report.receipts.selection import rollouts

_NOTHING = "no rollout is on record"
_BUG_REPORT = (
    "gitsync did not predict this. Please report it as a bug, with the lines above and the two files that "
    "these commands write. The snapshot has no Secrets, but has node names, tuning and kernel arguments "
    "in clear, so read it before you send it."
)


def _facts(facts: dict[str, str], indent: int, width: int) -> list[Line]:
    return [
        line for key, text in facts.items() if text for line in wrap(f"{'':{indent}}{key:<10}", text, width)
    ]


def _rollout_lines(row: ReceiptRow, width: int) -> list[Line]:
    receipt = row.receipt
    bad = receipt.surprise or receipt.phase.failed
    tone = Tone.RED if bad else Tone.GREEN if receipt.phase is Phase.DONE else Tone.YELLOW
    head = f"{row.where}: {receipt.phase}" + (", surprise" if receipt.surprise else "")
    facts = {
        "promised": row.promised,
        "observed": row.observed,
        "ordered" if receipt.rollback else "approved": row.approved,
        "took": row.took,
        "detail": "" if receipt.phase is Phase.DONE and receipt.observed.basis else receipt.detail,
    }
    return wrap("  ", head, width, tone, hang=4) + _facts(facts, 4, width)


def _surprise_lines(row: ReceiptRow, width: int) -> list[Line]:
    return [
        *wrap("Surprise in ", row.where, width, Tone.RED, hang=2),
        *_facts(row.evidence, 2, width),
        *wrap("  ", _BUG_REPORT, width),
        *(Line(f"    {safe(command)}", Tone.BOLD) for command in row.commands),
    ]


def as_text(statuses: Sequence[Status], *, width: int = 80, colour: bool = False) -> str:
    named, sections = worth_naming([status.cluster for status in statuses]), []
    for heading, rows in by_commit(statuses):
        lines = [line for row in rows for line in _rollout_lines(row, width)]
        lines += wrap("  ", summary(rows), width, Tone.BOLD, hang=4)
        sections.append(wrap("", heading, width, Tone.BOLD, hang=4) + lines)
        sections += [_surprise_lines(row, width) for row in rows if row.receipt.surprise]
    if not sections and not all(status.problem for status in statuses):
        sections.append([Line(_NOTHING)])
    for status in statuses:
        lines = finding_lines(status.problem, [], width) if status.problem else []
        sections.append(titled(safe(f"Cluster {status.cluster}"), lines) if named else lines)
    return page(sections, colour)


def _table_row(row: ReceiptRow) -> str:
    receipt = row.receipt
    phase = receipt.phase + (", **surprise**" if receipt.surprise else "")
    phase += f"<br>{prose(receipt.detail)}" if receipt.phase.failed else ""
    facts = (row.promised, row.observed, row.approved, row.took)
    return table_row([prose(row.where), phase, *map(prose, facts)])


def as_markdown(statuses: Sequence[Status]) -> str:
    head, blocks = table_head(["Pool", "Phase", "Promised", "Observed", "Approved", "Took"]), []
    for heading, rows in by_commit(statuses):
        blocks += [f"### {prose(heading)}\n", f"{summary(rows)}\n", head + "".join(map(_table_row, rows))]
        for row in (row for row in rows if row.receipt.surprise):
            blocks += [
                f"#### Surprise in {prose(row.where)}\n",
                "".join(f"- {key}: {code(text)}\n" for key, text in row.evidence.items() if text),
                f"{_BUG_REPORT}\n",
                "".join(f"- {code(command)}\n" for command in row.commands),
            ]
    if not blocks and not all(status.problem for status in statuses):
        blocks.append(f"{_NOTHING}\n")
    problems = {status.cluster: status.problem for status in statuses if status.problem}
    blocks += [
        f"**{each.severity}** {prose(f'on {name}: {each.cause}')}\n" for name, each in problems.items()
    ]
    return "\n".join(blocks)


def as_json(statuses: Sequence[Status]) -> str:
    clusters = [cluster_data(s) | {"rollouts": [_data(each) for each in rollouts(s)]} for s in statuses]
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
