"""The `gitsync` program."""

import gc
import sys

from gitsync import main
from gitsync.runtime.threads import make_threads_small


def program() -> None:
    # A pass builds many small values that all live to its end; looking for cycles among them is wasted time.
    gc.set_threshold(100_000, 20, 20)
    make_threads_small()
    code = main()
    gc.freeze()
    sys.exit(code)


if __name__ == "__main__":
    program()
