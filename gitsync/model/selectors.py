"""Kubernetes label selectors."""

from collections.abc import Mapping
from typing import Any

from gitsync.model.objects import mapping, mappings

OPERATORS = ("In", "NotIn", "Exists", "DoesNotExist")


def keys(selector: Any) -> set[str]:
    """The labels that a selector looks at. None at all means that it is empty."""
    expressions = mappings(selector, "matchExpressions")
    return {*mapping(selector, "matchLabels"), *(str(term.get("key")) for term in expressions)}


def selects(selector: Any, labels: Mapping[str, Any]) -> bool:
    """An empty or null selector selects everything; callers whose operator disagrees check `keys`."""
    if any(labels.get(key) != value for key, value in mapping(selector, "matchLabels").items()):
        return False
    return all(_holds(term, labels) for term in mappings(selector, "matchExpressions"))


def about(selector: Any, wanted: Mapping[str, Any]) -> Any:
    """The part of a selector that looks at the keys of `wanted`."""
    return {
        "matchLabels": {
            key: value for key, value in mapping(selector, "matchLabels").items() if key in wanted
        },
        "matchExpressions": [
            term for term in mappings(selector, "matchExpressions") if term.get("key") in wanted
        ],
    }


def example(selector: Any) -> dict[str, Any]:
    """Labels that a selector selects, if any do."""
    terms = (t for t in mappings(selector, "matchExpressions") if t.get("operator") in ("In", "Exists"))
    wanted = {
        str(t.get("key")): t["values"][0] if isinstance(t.get("values"), list) and t["values"] else ""
        for t in terms
    }
    return wanted | mapping(selector, "matchLabels")


def _holds(term: Mapping[str, Any], labels: Mapping[str, Any]) -> bool:
    key, values = str(term.get("key")), term.get("values")
    listed = key in labels and isinstance(values, list) and labels[key] in values
    answers = {"In": listed, "NotIn": not listed, "Exists": key in labels, "DoesNotExist": key not in labels}
    return answers.get(str(term.get("operator")), False)
