"""The edits in tests/recorded, each with what the operators' own code did with it."""

import json
from functools import cache
from pathlib import Path

FOLDER = Path(__file__).parents[1] / "recorded"
OPERATORS = ("node-tuning", "machine-config", "hypershift")


def _lines(name):
    return [json.loads(line) for line in (FOLDER / name).read_text().splitlines()]


@cache
def cases(operator):
    """By id. Cases share their objects, so copy one before you change it."""
    objects = _lines(f"{operator}.objects.jsonl")
    return {
        case["id"]: case | {part: [objects[n] for n in case[part]] for part in ("cluster", "before", "after")}
        for case in _lines(f"{operator}.cases.jsonl")
    }
