"""What the model predicts for one release, and how the answers for several releases add up."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from gitsync.model.objects import Ref
from gitsync.model.plan import Impact
from gitsync.nodes.machine.compare import Difference

LATER = "the operators generate TuneD's kernel arguments only after the nodes have reported them"


class Prediction(NamedTuple):
    """Rows may overlap. Each of `links` is a set of edits that have to be written together."""

    release: int
    rows: list[Impact]
    links: list[set[Ref]]


def summed(found: Iterable[Difference]) -> list[Difference]:
    """One for each effect, the worst first. It is certain if one of its reasons is."""
    by_effect: dict[object, list[Difference]] = {}
    for each in sorted(dict.fromkeys(found), key=lambda each: (-each.effect.rank, bool(each.doubt))):
        by_effect.setdefault(each.effect, []).append(each)
    return [
        Difference(same[0].effect, "; ".join(map(str, same)))
        if not same[0].doubt
        else Difference(same[0].effect, "; ".join(each.reason for each in same), same[0].doubt)
        for same in by_effect.values()
    ]


def worst_of(predictions: Sequence[Prediction]) -> Prediction:
    """What does not hold in every release only may happen."""
    if len(predictions) == 1:
        return predictions[0]

    def hit(row: Impact) -> set[object]:
        return {(row.pool, row.effect, node) for node in row.nodes or [""]}

    reached = [{key for row in each.rows for key in hit(row)} for each in predictions]
    assured = [{key for row in each.rows if row.certain for key in hit(row)} for each in predictions]
    rows: list[Impact] = []
    for number, prediction in enumerate(predictions):
        for row in prediction.rows:
            if any(hit(row) <= earlier for earlier in reached[:number]):
                continue
            note = f"as on OpenShift 4.{prediction.release}; others differ, so state clusters[].openshift"
            if not all(hit(row) <= each for each in (assured if row.certain else reached)):
                row = replace(row, certain=False, notes=(*row.notes, note))
            rows.append(row)
    return Prediction(predictions[0].release, rows, [link for each in predictions for link in each.links])
