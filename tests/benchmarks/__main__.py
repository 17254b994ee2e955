"""`make bench`. Prints the tables of docs/performance.md. It wants a machine that is otherwise idle."""

import argparse
import compileall
import os
import tempfile
from pathlib import Path

import gitsync
from gitsync.sandbox.server import Server
from tests.benchmarks import against_kubectl, alone, delivery, fleets

PARTS = ("1000", "10000", "alone", "fleets", "delivery")
WITHOUT_SERVER = {"alone": alone.run, "fleets": fleets.run}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"some of {', '.join(PARTS)}; by default all")
    parser.add_argument("--once", action="store_true", help="run each comparison with kubectl only once")
    settings = parser.parse_args()
    # An installed gitsync has its bytecode.
    compileall.compile_dir(Path(gitsync.__file__).parent, quiet=1)
    crds = os.environ.get("GITSYNC_TEST_CRDS")
    print(f"{os.cpu_count()} cores, {'upstream' if crds else 'stand-in'} CRDs", flush=True)
    for part in settings.parts or PARTS:
        with tempfile.TemporaryDirectory() as scratch:
            if part in WITHOUT_SERVER:
                WITHOUT_SERVER[part](Path(scratch))
                continue
            with Server(crds=Path(crds) if crds else None, watch_cache=True) as server:
                if part == "delivery":
                    delivery.run(server, Path(scratch))
                else:
                    against_kubectl.run(server, Path(scratch), int(part), once=settings.once)


main()
