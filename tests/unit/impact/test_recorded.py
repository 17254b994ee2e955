"""The model against what the operators' own code did with 918 edits. See tests/recorded/README.md."""

from collections import Counter
from functools import cache

import pytest

from tests.support.recorded import OPERATORS, cases
from tests.support.scoring import ACCEPTABLE, predicted, verdict


@cache
def verdicts(operator):
    return {name: verdict(case["expected"], predicted(case)) for name, case in cases(operator).items()}


@pytest.mark.parametrize("operator", OPERATORS)
def test_no_disruption_or_refusal_is_missed_and_no_certain_alarm_is_false(operator):
    assert {name: found for name, found in verdicts(operator).items() if found[0] not in ACCEPTABLE} == {}


def test_at_least_95_percent_are_exact():
    tally = Counter(found[0] for operator in OPERATORS for found in verdicts(operator).values())
    assert tally["exact"] / tally.total() >= 0.95, tally
