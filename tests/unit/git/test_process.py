import os

import pytest

from gitsync.model.errors import SourceError
from gitsync.runtime.deadline import Deadline
from gitsync.runtime.process import run


def shell(script, **options):
    return run(["sh", "-c", script], Deadline(120), "testing", env=os.environ, **options)


def test_more_than_a_pipe_holds_goes_both_ways():
    data = bytes(range(256)) * 4096
    assert shell("cat; echo oops >&2; exit 3", stdin=data) == (3, data, "oops\n")
    assert shell("true", stdin=data).code == 0


def test_endless_output_is_cut_off():
    with pytest.raises(SourceError, match="more than 1 MiB"):
        shell("yes", limit=1 << 20)


def test_a_grandchild_with_the_pipes_does_not_hold_it_up():
    assert shell("sleep 600 & echo done").output == b"done\n"
