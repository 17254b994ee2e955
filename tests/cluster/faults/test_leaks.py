"""Many passes in one process."""

import gc
import os
import threading
from collections import Counter

from gitsync.daemon.loop import Loop
from tests.cluster.faults.scenario import generation
from tests.support.forking import descendants

PASSES, WARM = 200, 80


def census():
    gc.collect()
    return Counter(
        descriptors=len(os.listdir("/proc/self/fd")),
        threads=threading.active_count(),
        children=len(descendants()),
        objects=len(gc.get_objects()),
    )


def test_nothing_grows_over_200_passes(fleet, project, monkeypatch):
    results, counts = [], {}

    def between_passes(loop, report, _started):
        results.append(str(report.result))
        number = len(results)
        if number in (WARM, PASSES):
            counts[number] = census()
        if number == PASSES:
            loop._stop.set()
        elif number % 20 == 1:
            project.write("all.yaml", "a: [")
            project.commit()
        elif number % 20 == 2:
            fleet.commit(generation(number))
        return 0

    monkeypatch.setattr(Loop, "_delay", between_passes)
    assert project.run("run", "--repo", project.root).code == 0
    assert Counter(results) == {"synced": 190, "failed": 10}
    fleet.check_converged()
    grown = counts[PASSES] - counts[WARM]
    assert (grown["threads"], grown["children"]) == (0, 0)
    # The reader opens a connection for each of its four parallel LISTs, but only once they overlap.
    assert grown["descriptors"] < 4
    # New commits add to caches and the history, which are bounded. A pass that stayed would be thousands.
    assert grown["objects"] < 10 * (PASSES - WARM), grown
