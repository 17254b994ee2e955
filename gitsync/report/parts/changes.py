"""Changes as lines of text, with the same change to many objects shown once."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from gitsync.model.plan import Action, Change, FieldChange, Report
from gitsync.model.words import counted, listed
from gitsync.report.parts.clusters import distinct, named_plans, on
from gitsync.report.parts.layout import Line, Tone, column_for, place, row, safe, wrap
from gitsync.report.parts.values import line_diff, shown, shown_pair

_SIGNS = {Action.ADDED: "+", Action.MODIFIED: "~", Action.REMOVED: "-", Action.RELEASED: "="}
_TONES = {Action.ADDED: Tone.GREEN, Action.MODIFIED: Tone.YELLOW, Action.REMOVED: Tone.RED}
_BARE_CHANGE = {
    Action.ADDED: "new in the cluster",
    Action.MODIFIED: "written again, with no field to show",
    Action.REMOVED: "deleted from the cluster",
    Action.RELEASED: "released: no longer managed, and its values stay",
}
_PLACE_COLUMN = 57
_MOST_HEADS = 5
_MOST_NAMES = 20
_MOST_HEADINGS = 3
_MOST_CONTENT = 20  # fields of an object that is added or removed whole
_MOST_DIFF = 60
_MANY_CLUSTERS = 3
_MOST_VARIANTS = 30


class ClusterChange(NamedTuple):
    cluster: str
    change: Change


def groups(report: Report) -> list[list[ClusterChange]]:
    """The changes in plan order, those that read the same together."""
    alike: dict[Hashable, list[ClusterChange]] = defaultdict(list)
    for cluster, plan in named_plans(report):
        for change in plan.changes:
            alike[_likeness(change)].append(ClusterChange(cluster, change))
    found: list[list[ClusterChange]] = []
    for members in alike.values():
        # Copies of a tuning often differ only in the names inside. A few are shown apart, many together.
        by_headings: dict[Hashable, list[ClusterChange]] = defaultdict(list)
        for member in members:
            by_headings[tuple(field.heading for field in _fields(member.change))].append(member)
        found += by_headings.values() if len(by_headings) <= _MOST_HEADINGS else [members]
    return _across_clusters(found)


def _across_clusters(found: list[list[ClusterChange]]) -> list[list[ClusterChange]]:
    """Joins the groups in which many clusters change one object, each in its own way."""
    per_file = Counter((cluster, change.file) for group in found for cluster, change in group)
    shared = Counter(file for _, file in per_file)
    crowded = {file for (_, file), count in per_file.items() if count > 1}

    def subject(change: Change) -> Hashable:
        """A variable may give each cluster's copy of an object another name."""
        return (
            change.file
            if change.file and shared[change.file] > 1 and change.file not in crowded
            else change.ref
        )

    kin: dict[Hashable, list[list[ClusterChange]]] = defaultdict(list)
    for group in found:
        first = group[0].change
        subjects = frozenset(subject(change) for _, change in group)
        kin[first.action, first.cosmetic, tuple(_remarks(first)), subjects].append(group)
    joined = []
    for some in kin.values():
        members = [member for group in some for member in group]
        joined += [members] if len(clusters_of(members)) >= _MANY_CLUSTERS else some
    return joined


def _fields(change: Change) -> tuple[FieldChange, ...]:
    return () if change.cosmetic else change.fields


def _label(field: FieldChange) -> str:
    return field.label or ".".join(map(str, field.path))


def _wording(field: FieldChange) -> Hashable:
    # repr tells 1 from true, which == does not.
    return field.op, _label(field), field.detail or repr((field.old, field.new)), field.manager


def _likeness(change: Change) -> Hashable:
    fields = tuple(map(_wording, _fields(change)))
    return change.action, change.ref.kind, change.cosmetic, tuple(_remarks(change)), fields


def change_sections(report: Report, width: int) -> list[list[Line]]:
    """One section for each cluster, and one for each set of clusters that share a change."""
    places = (place(change.file, change.line) for plan in report.plans for change in plan.changes)
    column = min(_PLACE_COLUMN, width - column_for(places, width // 2))
    by_clusters: dict[tuple[str, ...], list[Line]] = defaultdict(list)
    for group in groups(report):
        by_clusters[clusters_of(group)] += group_lines(group, width, column)
    return [cluster_heading(clusters, width) + lines for clusters, lines in by_clusters.items()]


def cluster_heading(clusters: Sequence[str], width: int) -> list[Line]:
    lead = "Clusters " if len(clusters) > 1 else "Cluster "
    return wrap(lead, listed(clusters, _MOST_NAMES), width, Tone.BOLD) if clusters else []


def clusters_of(group: list[ClusterChange]) -> tuple[str, ...]:
    return tuple(distinct(cluster for cluster, _ in group))


def objects_of(group: list[ClusterChange]) -> list[tuple[Change, list[str]]]:
    """Each object once, with its clusters unless it is in all of the group's."""
    alike: dict[Hashable, list[ClusterChange]] = defaultdict(list)
    for member in group:
        alike[member.change.ref, member.change.file, member.change.line].append(member)
    everywhere = len(clusters_of(group))
    return [
        (same[0].change, [cluster for cluster, _ in same] if len(same) < everywhere else [])
        for same in alike.values()
    ]


def group_lines(group: list[ClusterChange], width: int, column: int = 0) -> list[Line]:
    """The objects, with their files at `column`, and then what changes in each of them."""
    change, objects = group[0].change, objects_of(group)
    lead, mark = f"{_SIGNS[change.action]} ", " (cosmetic)" if change.cosmetic else ""
    lines = []
    for each, clusters in objects[:_MOST_HEADS]:
        where = [place(each.file, each.line)]
        lines += row(lead, on(each.ref, *clusters) + mark, column - 4, where, width, Tone.BOLD)
    if rest := [on(each.ref.short, *clusters) for each, clusters in objects[_MOST_HEADS:]]:
        more = f"{counted(len(rest), f'more {change.ref.kind}')}{mark}: {listed(rest, _MOST_NAMES)}"
        lines += wrap(lead, more, width, Tone.BOLD)
    variants: dict[Hashable, list[ClusterChange]] = defaultdict(list)
    for member in group:
        variants[_likeness(member.change)].append(member)
    if len(objects) > 1 and len(variants) == 1 and not change.cosmetic:
        lines += wrap("    ", f"the same in each of these {len(objects)}:", width, Tone.DIM)
    for remark in _remarks(change):
        lines += wrap("    ", remark, width, hang=6)
    return lines + (_content(group, width) if len(variants) == 1 else _varied(list(variants.values()), width))


def _varied(variants: list[list[ClusterChange]], width: int) -> list[Line]:
    """The fields that change alike in every cluster, and then each cluster's own, the most common first."""
    everywhere = set.intersection(*({*map(_wording, each[0].change.fields)} for each in variants))

    def part(members: list[ClusterChange], *, common: bool) -> list[Line]:
        cluster, change = members[0]
        fields = tuple(field for field in change.fields if (_wording(field) in everywhere) == common)
        if not fields:
            return wrap("        ", "nothing else", width, Tone.DIM)
        lines = _content([ClusterChange(cluster, replace(change, fields=fields))], width - 2)
        return [Line(f"  {text}", tone) for text, tone in lines]

    lines = []
    if everywhere:
        clusters = clusters_of([member for members in variants for member in members])
        lines += wrap("    ", f"the same on all {len(clusters)} clusters:", width, Tone.BOLD)
        lines += part(variants[0], common=True)
    variants = sorted(variants, key=len, reverse=True)
    for members in variants[:_MOST_VARIANTS]:
        lines += wrap("    on ", f"{listed(clusters_of(members), _MOST_NAMES)}:", width, Tone.BOLD)
        lines += part(members, common=False)
    if rest := clusters_of([member for members in variants[_MOST_VARIANTS:] for member in members]):
        more = f"... and other values on {listed(rest, _MOST_NAMES)}; `-o json` has them all"
        lines += wrap("    ", more, width, Tone.DIM)
    return lines


def _remarks(change: Change) -> Iterator[str]:
    if change.drift:
        yield "drift: changed in the cluster, not in Git"
    if change.adopted_from is not None:
        yield f"adopted from {change.adopted_from}" if change.adopted_from else "adopted"
    if change.renamed_from:
        yield f"renamed from {change.renamed_from}"
    if change.released:
        yield f"released {', '.join(change.released)}: no longer managed, and the values stay"
    elif change.action is Action.RELEASED:
        yield _BARE_CHANGE[change.action]
    yield from (f"note: {note}" for note in change.notes)


def _content(group: list[ClusterChange], width: int) -> list[Line]:
    change = group[0].change
    fields = _fields(change)
    if not (fields or change.cosmetic or any(_remarks(change))):
        return wrap("    ", _BARE_CHANGE[change.action], width)
    most = len(fields) if change.action is Action.MODIFIED else _MOST_CONTENT
    # Fields without a heading come first, or they would seem to belong to the heading above them.
    by_heading: dict[str, list[int]] = {"": []}
    for index, field in enumerate(fields[:most]):
        by_heading.setdefault(field.heading, []).append(index)
    lines = []
    for heading, indexes in by_heading.items():
        if heading:
            headings = distinct(each.fields[indexes[0]].heading for _, each in group)
            others = f" (and {counted(len(headings) - 1, 'other')})" if len(headings) > 1 else ""
            lines += wrap("    ", heading + others, width)
        column = column_for((_label(fields[index]) for index in indexes), width // 2)
        for index in indexes:
            lines += _field_lines(fields[index], column, width)
    if len(fields) > most:
        lines += wrap("      ", f"... and {counted(len(fields) - most, 'more field')}", width, Tone.DIM)
    return lines


def _field_lines(field: FieldChange, column: int, width: int) -> list[Line]:
    old = "" if field.op is Action.ADDED else field.old
    new = "" if field.op in (Action.REMOVED, Action.RELEASED) else field.new
    before, after = ("" if value is None else value for value in (old, new))
    below: list[Line] = []
    if field.detail:
        parts = [field.detail]
    elif isinstance(before, str) and isinstance(after, str) and "\n" in before + after and old != new:
        parts, below = [], line_diff(before, after, " " * 8, width, _MOST_DIFF)
    elif field.op is Action.MODIFIED:
        parts = shown_pair(old, new)
    else:
        parts = [shown(new if field.op is Action.ADDED else old)]
    if field.manager:
        parts.append(f"(was set by {safe(field.manager)})")
    tone = _TONES.get(field.op, Tone.PLAIN)
    return row(f"      {field.op:<10}", _label(field), column, parts, width, tone) + below
