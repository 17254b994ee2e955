"""Mistakes in a label selector, which the API server stores without a look."""

from collections.abc import Iterator

from gitsync.model.desired import Desired
from gitsync.model.findings import Finding, did_you_mean
from gitsync.model.objects import dig, mappings
from gitsync.model.selectors import OPERATORS


def check_selector(desired: Desired, field: str) -> Iterator[Finding]:
    for index, term in enumerate(mappings(desired.manifest, "spec", field, "matchExpressions")):
        path = ("spec", field, "matchExpressions", index)
        operator, values = dig(term, "operator"), dig(term, "values")
        if not isinstance(operator, str):
            continue
        if operator not in OPERATORS:
            fix = did_you_mean(operator, OPERATORS, f"use one of {', '.join(OPERATORS)}")
            yield desired.error(
                "bad-selector", f"{operator!r} is no selector operator", fix, (*path, "operator")
            )
        elif operator in ("In", "NotIn") and not values:
            yield desired.error("bad-selector", f"{operator} has no values", "list at least one", path)
        elif operator in ("Exists", "DoesNotExist") and values:
            yield desired.error(
                "bad-selector", f"{operator} takes no values", "remove them", (*path, "values")
            )
