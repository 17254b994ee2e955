"""Times a fresh process, and counts what it asks of the server."""

import json
import re
import subprocess
import sys
from statistics import median
from typing import NamedTuple

GITSYNC = [sys.executable, "-m", "gitsync"]
# A child starts with its parent's peak memory, so a small process has to be the parent.
_LAUNCHER = """
import os, sys, time
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
began = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet), 0)
seconds, cpu_seconds = time.perf_counter() - began, usage.ru_utime + usage.ru_stime
print([seconds, cpu_seconds, usage.ru_maxrss * 1024 / 1e6, os.waitstatus_to_exitcode(status)])
"""
_COUNTED = re.compile(r'resource="(nodepools|configmaps|events|customresourcedefinitions)"')


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    requests: int = 0
    writes: int = 0


def _requests(server):
    """All requests so far but those for Leases, which the server also makes itself; and the real patches."""
    total = writes = 0
    for line in server.admin.request("GET", "/metrics").splitlines() if server else ():
        if line.startswith("apiserver_request_total") and _COUNTED.search(line) and "WATCH" not in line:
            count = int(float(line.rpartition(" ")[2]))
            total += count
            writes += count * bool('dry_run=""' in line and re.search('verb="(APPLY|PATCH)"', line))
    return total, writes


def measure(argv, server=None, expect=0):
    before = _requests(server)
    done = subprocess.run(
        [sys.executable, "-SI", "-c", _LAUNCHER, *map(str, argv)], capture_output=True, text=True
    )
    *used, code = json.loads(done.stdout)
    assert code == expect, f"{argv} exited with {code}: {done.stderr}"
    return Run(*used, *(now - then for now, then in zip(_requests(server), before, strict=True)))


def typical(runs):
    """The median time and counts, and the highest memory."""
    seconds, cpu_seconds, megabytes, requests, writes = zip(*runs, strict=True)
    return Run(
        median(seconds), median(cpu_seconds), max(megabytes), round(median(requests)), round(median(writes))
    )


def table(title, header, rows):
    lines = [header, ["---"] * len(header), *rows]
    print(f"\n{title}\n", *(f"| {' | '.join(map(str, line))} |" for line in lines), sep="\n", flush=True)
