"""The writes that no change explains: pauses, unpauses and interim writes."""

from collections.abc import Iterator
from typing import NamedTuple

from gitsync.model.plan import Plan, PlannedWrite, Report, Verb
from gitsync.report.parts.clusters import listed_on, named_plans

OTHER_WRITES = "Other writes"
_WORDS = {Verb.PAUSE: ("pause", "paused"), Verb.UNPAUSE: ("unpause", "unpaused")}


class OperationRow(NamedTuple):
    verb: str  # in the past tense once it is done
    objects: str
    why: str


def unexplained(plan: Plan) -> Iterator[PlannedWrite]:
    """The schedule tells of a change that goes only part of the way."""
    told = {note for step in plan.steps for note in step.notes}
    for each in plan.operations:
        if each.verb in _WORDS or (each.note and f"{each.ref} {each.note}" not in told):
            yield each


def operation_rows(report: Report) -> list[OperationRow]:
    alike: dict[tuple[str, str], list[tuple[str, object]]] = {}
    for cluster, plan in named_plans(report):
        for each in unexplained(plan):
            verb = _WORDS.get(each.verb, ("write", "wrote"))[each.done]
            alike.setdefault((verb, each.note), []).append((cluster, each.ref))
    return [OperationRow(verb, listed_on(objects, 4), why) for (verb, why), objects in alike.items()]
