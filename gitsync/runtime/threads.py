"""The threads that gitsync starts. Their number is bounded, however many clusters there are."""

import sys
import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")
_STACK_BYTES = 2 << 20
_M_ARENA_MAX = -8  # glibc's malloc.h


def make_threads_small() -> None:
    """By default, each thread reserves 8 MiB for its stack and may get a heap of 64 MiB to itself."""
    threading.stack_size(_STACK_BYTES)
    if sys.platform == "linux":
        with suppress(ImportError, AttributeError):  # only glibc has several heaps
            import ctypes

            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


class ThreadPool:
    """Room for a fixed number of threads. Each ends with its work, and none keeps the process from ending."""

    def __init__(self, size: int) -> None:
        self._room = threading.BoundedSemaphore(size)

    def start(self, work: Callable[[], None], *, patience: float = 0) -> threading.Thread | None:
        """None if there was no room within `patience` seconds."""
        if not self._room.acquire(timeout=patience):
            return None

        def run() -> None:
            try:
                work()
            finally:
                self._room.release()

        thread = threading.Thread(target=run, daemon=True)
        try:
            thread.start()
        except RuntimeError:  # the system allows fewer threads than this pool
            self._room.release()
            threading.Event().wait(patience)
            return None
        return thread


_HELPERS = ThreadPool(24)


def concurrently(work: Callable[[T], R], items: Sequence[T], most: int = 8) -> list[R]:
    """`work` for each item, `most` at a time. After a failure no more is begun, and the first is raised.

    The caller works too, and takes only threads that are free. So calls may nest, and never wait for one.
    """
    waiting = deque(enumerate(items))
    results: dict[int, R] = {}
    failures: dict[int, BaseException] = {}

    def serve() -> None:
        while not failures:
            try:
                index, item = waiting.popleft()
            except IndexError:
                return
            try:
                results[index] = work(item)
            except BaseException as error:
                failures[index] = error

    helpers = [_HELPERS.start(serve) for _ in range(min(most, len(items)) - 1)]
    try:
        serve()
    finally:
        waiting.clear()
        for helper in filter(None, helpers):
            helper.join()
    if failures:
        raise failures.pop(min(failures))
    return [results[index] for index in range(len(items))]
