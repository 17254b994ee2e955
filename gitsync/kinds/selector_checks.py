"""Mistakes in a label selector, which the API server stores without a look."""

from collections.abc import Iterable, Iterator

from gitsync.model.desired import Desired
from gitsync.model.findings import Finding, did_you_mean
from gitsync.model.names import label_key_fix, label_value_fix
from gitsync.model.objects import Path, dig, mapping, mappings
from gitsync.model.selectors import OPERATORS


def check_selector(desired: Desired, field: str) -> Iterator[Finding]:
    yield from check_labels(desired, "spec", field, "matchLabels")
    for index, term in enumerate(mappings(desired.manifest, "spec", field, "matchExpressions")):
        path = ("spec", field, "matchExpressions", index)
        operator, values = dig(term, "operator"), dig(term, "values")
        yield from _check_label(desired, term.get("key"), values if isinstance(values, list) else (), path)
        if not isinstance(operator, str):
            continue
        if operator not in OPERATORS:
            fix = did_you_mean(operator, OPERATORS, f"use one of {', '.join(OPERATORS)}")
            yield desired.error(
                "bad-selector", f"{operator!r} is not a selector operator", fix, (*path, "operator")
            )
        elif operator in ("In", "NotIn") and not values:
            yield desired.error("bad-selector", f"{operator} has no values", "list at least one", path)
        elif operator in ("Exists", "DoesNotExist") and values:
            yield desired.error(
                "bad-selector", f"{operator} takes no values", "remove them", (*path, "values")
            )


def check_labels(desired: Desired, *path: str) -> Iterator[Finding]:
    """The mapping at `path` is the labels that something must have."""
    for key, value in mapping(desired.manifest, *path).items():
        yield from _check_label(desired, key, [value], (*path, key))


def _check_label(desired: Desired, key: object, values: Iterable[object], path: Path) -> Iterator[Finding]:
    if isinstance(key, str) and (fix := label_key_fix(key)):
        yield desired.error("bad-selector", f"no label can have the key {key!r}", fix, path)
    for value in values:
        if isinstance(value, str) and (fix := label_value_fix(value)):
            yield desired.error("bad-selector", f"no label can have the value {value!r}", fix, path)
