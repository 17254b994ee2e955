"""An explanation as text, and as JSON. Users rely on the keys (docs/explain.md)."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from gitsync.model.explanation import (
    Applied,
    Case,
    Explanation,
    KeySurvey,
    PoolValue,
    RuleResult,
    Source,
    Value,
)
from gitsync.model.objects import Object, Ref
from gitsync.model.words import counted, listed
from gitsync.report.json_report import document, ref_data
from gitsync.report.parts.clusters import listed_on, worth_naming
from gitsync.report.parts.layout import Line, Tone, column_for, page, place, row, titled, wrap
from gitsync.runtime.credentials import secret_name
from gitsync.runtime.secrets import MASK

_UNSET = "where it is not set, a stock profile or the node's own default decides"
_TONES = {RuleResult.WINS: Tone.GREEN, RuleResult.MAY_WIN: Tone.YELLOW, RuleResult.LOSES: Tone.PLAIN}


def _named(ref: Ref) -> Ref:
    return ref._replace(kind="Node") if ref.kind == "CoreNode" else ref


def _where(source: Source) -> str:
    if source.file:
        return place(source.file, source.line)
    # A Tuned is always in the operator's namespace, whose name is long.
    ref = source.ref._replace(namespace="") if source.ref and source.ref.kind == "Tuned" else source.ref
    parts = (
        ref and str(ref),
        source.profile and f"profile {source.profile}",
        source.profile_line and f"line {source.profile_line}",
    )
    return ", ".join(part for part in parts if part) or "the operator"


def _whose(source: Source) -> str:
    return f"{source.ref} ({place(source.file, source.line)})" if source.file else str(source.ref)


def _table(rows: Sequence[tuple[str, Source]], width: int) -> list[Line]:
    column = column_for((label for label, _ in rows), width // 2)
    return [
        line
        for label, source in rows
        for line in row("  ", label, column, [_where(source)], width, Tone.PLAIN)
    ]


def _profile(applied: Applied, title: str, width: int) -> list[Line]:
    lines = wrap("", title, width, Tone.BOLD)
    if (own := [name for name in applied.chain if name not in applied.stock]) not in ([], [applied.name]):
        lines += wrap("  merged from ", ", ".join(own), width)
    if applied.stock:
        lines += wrap(
            "  ", f"on top of the stock {listed(applied.stock[::-1], 3)}, not listed", width, Tone.DIM
        )
    rows = [(f"[{each.section}] {each.key} = {each.value}", each.source) for each in applied.settings]
    return lines + _table(rows, width)


def _case(case: Case, width: int) -> list[list[Line]]:
    rules = []
    labels = [f"{each.result.replace('-', ' '):7} {each.priority:3}  {each.profile}" for each in case.rules]
    column = column_for(labels, width // 2)
    for label, each in zip(labels, case.rules, strict=True):
        rules += row("  ", label, column, [_where(each.source)], width, _TONES[each.result])
        rules += wrap(" " * 15, each.reason, width, Tone.DIM)
    return [
        titled("Rules", rules),
        _profile(case.profile, f"Profile {case.profile.name}", width) if case.profile else [],
        *(_profile(each, f"Profile {each.name}, where its rule wins", width) for each in case.alternatives),
    ]


def _sentences(title: str, texts: Iterable[str], width: int) -> list[Line]:
    return titled(title, [line for text in texts for line in wrap("  ", text, width, hang=4)])


def _said(found: PoolValue) -> str:
    if (value := found.value) is None:
        return "not set" if found.certain else "may be unset"
    stated = f"{value.key} = {value.value}" if value.value else value.key
    return f"{'' if found.certain else 'may be '}[{value.section}] {stated}"


def _unset(found: KeySurvey, shown: Sequence[PoolValue]) -> str:
    """The pools that have no row, in a sentence."""
    named = worth_naming(list({each.cluster for each in found.rows}))
    told = {(each.cluster, each.pool) for each in shown}
    rest = {(each.cluster, each.pool): None for each in found.rows if (each.cluster, each.pool) not in told}
    if not rest:
        return ""
    if shown:
        pools = listed_on(((cluster if named else "", pool.short) for cluster, pool in rest), 8)
        return f"Not set in {counted(len(rest), 'other pool')}: {pools}"
    slip = f"; did you mean {found.likely!r}?" if found.likely else ""
    return f"Not set in any pool ({len(rest)} searched){slip}"


def _survey(found: KeySurvey, width: int) -> list[list[Line]]:
    sections = [wrap("", f"{found.key}, {'after the plan' if found.after else 'live'}", width, Tone.BOLD)]
    setting = {(each.cluster, each.pool) for each in found.rows if each.value}
    shown = [each for each in found.rows if (each.cluster, each.pool) in setting]
    pools = column_for((each.pool.short for each in shown), width // 3)
    labels = {each: f"{each.pool.short:{pools}}  {_said(each)}" for each in shown}
    column = column_for(labels.values(), width * 2 // 3)
    for cluster, rows in groupby(shown, lambda each: each.cluster):
        lines = []
        for each in rows:
            where, tone = ([_where(each.value.source)], Tone.PLAIN) if each.value else ([], Tone.DIM)
            lines += row("  ", labels[each], column, where, width, tone)
            if each.nodes:
                lines += wrap(" " * (pools + 6), f"on {listed(each.nodes, 8)}", width, Tone.DIM)
        sections.append(titled(f"Cluster {cluster}", lines))
    if rest := _unset(found, shown):
        sections.append(wrap("", rest, width, hang=2))
    doubted: dict[str, dict[str, None]] = {}
    for each in found.rows:
        for why in each.uncertain:
            doubted.setdefault(why, {})[f"{each.pool.short} of {each.cluster}"] = None
    unset = [_UNSET] if any(each.value is None for each in found.rows) else []
    return [
        *sections,
        _sentences("Uncertain", (f"{listed(pools)}: {why}" for why, pools in doubted.items()), width),
        _sentences(
            "Notes", (*unset, *found.notes) if found.rows else ("there is no pool", *found.notes), width
        ),
    ]


def as_text(found: Explanation | KeySurvey, *, width: int, colour: bool) -> str:
    if isinstance(found, KeySurvey):
        return page(_survey(found, width), colour)
    head = [str(_named(found.target))]
    head += [f"in {found.pool}"] if found.pool not in (None, found.target) else []
    when = "after the plan" if found.after else "live"
    sections = [wrap("", f"{' '.join(head)}, cluster {found.cluster}, {when}", width, Tone.BOLD, hang=2)]
    for case in found.cases:
        if found.target == found.pool and case.nodes:
            sections.append(
                wrap(f"{counted(len(case.nodes), 'node')}: ", listed(case.nodes, 8), width, Tone.BOLD)
            )
        sections += _case(case, width)
    arguments = _table([(each.text, each.source) for each in found.arguments], width)
    sections.append(titled("Kernel command line", arguments or [Line("  nothing is added")]))
    settings = [(f"{each.section}: {each.key} = {each.value}", each.source) for each in found.settings]
    sections.append(titled("Pool settings", _table(settings, width)))
    lost = (
        f"{each.path} of {_whose(each.source)} is overridden by {_whose(each.winner)}"
        for each in found.overridden
    )
    for title, texts in (("Overridden", lost), ("Uncertain", found.uncertain), ("Notes", found.notes)):
        sections.append(_sentences(title, texts, width))
    return page(sections, colour)


def _ref(ref: Ref | None) -> Object | None:
    return ref_data(_named(ref)) if ref else None


def _source(source: Source) -> Object:
    return {
        "file": source.file,
        "line": source.line,
        "object": _ref(source.ref),
        "profile": source.profile,
        "profileLine": source.profile_line,
    }


def _value(value: Value) -> Object:
    """Apart from its key, a secret can no longer be recognised."""
    shown = MASK if secret_name(value.key) else value.value
    return {"section": value.section, "key": value.key, "value": shown, "source": _source(value.source)}


def _applied(applied: Applied) -> Object:
    settings = [_value(each) for each in applied.settings]
    return {"name": applied.name, "chain": applied.chain, "stock": applied.stock, "settings": settings}


def _group(case: Case) -> Object:
    rules = [
        {
            "tuned": each.tuned,
            "profile": each.profile,
            "priority": each.priority,
            "result": each.result,
            "reason": each.reason,
            "source": _source(each.source),
        }
        for each in case.rules
    ]
    return {
        "nodes": case.nodes,
        "rules": rules,
        "profile": _applied(case.profile) if case.profile else None,
        "alternatives": [_applied(each) for each in case.alternatives],
    }


def _pool_value(found: PoolValue) -> Object:
    return {
        "cluster": found.cluster,
        "pool": found.pool.short,
        "poolKind": found.pool.kind,
        "nodes": found.nodes,
        "setting": _value(found.value) if found.value else None,
        "certain": found.certain,
        "uncertain": found.uncertain,
    }


def as_json(found: Explanation | KeySurvey) -> str:
    if isinstance(found, KeySurvey):
        pools = [_pool_value(each) for each in found.rows]
        return document({"key": found.key, "after": found.after, "pools": pools, "notes": found.notes})
    return document(
        {
            "cluster": found.cluster,
            "target": _ref(found.target),
            "pool": found.pool.short if found.pool else None,
            "after": found.after,
            "groups": [_group(case) for case in found.cases],
            "kernelArguments": [{"value": a.text, "source": _source(a.source)} for a in found.arguments],
            "poolSettings": [_value(each) for each in found.settings],
            "overridden": [
                {"path": each.path, "source": _source(each.source), "by": _source(each.winner)}
                for each in found.overridden
            ],
            "uncertain": found.uncertain,
            "notes": found.notes,
        }
    )
