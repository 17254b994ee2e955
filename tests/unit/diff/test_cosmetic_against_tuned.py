"""An edit that is called cosmetic is one that TuneD's own loader cannot see."""

from random import Random

from gitsync.diff.compare import differences
from gitsync.kinds.table import KINDS
from tests.support import oracle
from tests.support.manifests import tuned
from tests.unit.tuned.generated import Chains


def holding(profiles):
    return tuned("p0") | {
        "spec": {"profile": [{"name": name, "data": text} for name, text in profiles.items()]}
    }


def seen(answer):
    """What reaches a node. Of the generated sections, only the kernel arguments depend on order."""
    if answer is None:
        return None
    settings = {
        name: {key: value for key, value in options if not key.startswith("cmdline")}
        for name, options in answer["settings"].items()
    }
    return settings, answer["cmdline"].split()


def test_cosmetic_hides_nothing_from_the_loader():
    kind, chains = KINDS["Tuned"], Chains(Random(7), exact=True, version=oracle.version())
    pairs = [
        (before, chains.edited(before)) for before in (chains.profiles() for _ in range(20)) for _ in range(3)
    ]
    cosmetic = [pair for pair in pairs if differences(kind, *map(holding, pair), kind.schema)[1]]
    answers = oracle.load([("p0 p1 p2 p3", profiles) for pair in cosmetic for profiles in pair])
    for pair, before, after in zip(cosmetic, answers[::2], answers[1::2], strict=True):
        assert list(map(seen, before)) == list(map(seen, after)), pair
    assert len(cosmetic) > 10
