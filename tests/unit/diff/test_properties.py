"""What holds for every edit of every kind."""

import json
from random import Random

import pytest

from gitsync.diff.compare import differences
from gitsync.diff.edit import comparable
from gitsync.kinds.table import KINDS
from gitsync.model.objects import same
from tests.support.manifests import pool
from tests.support.planning import after_sync, draft, seeded
from tests.support.results import rules
from tests.unit.diff.bodies import BODIES, ODD, at, edits, in_git, places, replaced

every_body = pytest.mark.parametrize("name", BODIES)


def odd(name):
    """The manifest with a value of some other type in each place in turn, and a number for each list."""
    (obj, key), random = BODIES[name], Random(name)
    lists = [replaced(obj, path, 1) for path in places(obj, key) if isinstance(at(obj, path), list)]
    return lists + [replaced(obj, path, random.choice(ODD)) for path in places(obj, key)]


def edited(name):
    obj, key = BODIES[name]
    return [new for path in places(obj, key) for new in edits(obj, path)]


@every_body
def test_the_diff_is_empty_only_for_equal_objects(name):
    obj, key = BODIES[name]
    old = in_git(obj, key)[0]
    kind = KINDS[old["kind"]]
    assert differences(kind, old, json.loads(json.dumps(old)), kind.schema) == ([], False)
    variants = edited(name) + odd(name)
    for variant in Random(1).sample(variants, min(len(variants), 15)):
        new = in_git(variant, key)[0]
        stored = [comparable(kind, side[kind.body], new, kind.schema) for side in (old, new)]
        fields, _ = differences(kind, old, new, kind.schema)
        assert bool(fields) != same(*stored), variant


@every_body
def test_a_cosmetic_change_disrupts_no_node(name):
    obj, key = BODIES[name]
    before = in_git(obj, key)
    kind, live = KINDS[before[0]["kind"]], after_sync(seeded(), before)
    disruptive = []
    for variant in edited(name):
        after = in_git(variant, key)
        if differences(kind, before[0], after[0], kind.schema)[1]:
            disruptive += [
                (variant, each) for each in draft(live, after).assessment.impact if each.effect.disruptive
            ]
    assert disruptive == []


def numbered(variants, key):
    """All in one repository, under names of their own."""
    for number, variant in enumerate(variants):
        first, *rest = in_git(variant, key)
        name = f"n{number}"
        yield first | {"metadata": first["metadata"] | {"name": name}}
        yield from (pool(name, **{key or "tuning": [name]}) for _ in rest)


@every_body
def test_no_odd_body_crashes_a_command(name, offline):
    obj, key = BODIES[name]
    variants = odd(name)
    # Each object is odd on one side of the diff and sound on the other.
    for start in (0, 1):
        offline.write(
            "all.yaml",
            list(numbered((each if n % 2 == start else obj for n, each in enumerate(variants)), key)),
        )
        if start == 0:
            offline.commit()
        assert "crash" not in rules(offline.run("validate", "-o", "json"))
    result = offline.diff("--base", "HEAD")
    assert "crash" not in rules(result)
    assert result.json["changes"], "the files were refused before anything looked inside them"
