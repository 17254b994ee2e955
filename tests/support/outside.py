"""The oracles that come from outside the project: which tests need them, and what a run says without them."""

import os
from pathlib import Path
from typing import NamedTuple

import pytest


class Oracle(NamedTuple):
    """`files` are patterns for the names of the test files that cannot run without it."""

    variable: str
    value: str
    without: str
    files: tuple[str, ...]

    def serves(self, path):
        return any(map(Path(path).match, self.files))


_ORACLES = (
    Oracle(
        "GITSYNC_TEST_CRDS",
        "a folder of the operators' CRDs, with their manifests in ../manifests",
        "Upstream CRDs and manifests: API servers get the sandbox's stand-in CRDs",
        ("test_upstream_*.py",),
    ),
    Oracle(
        "GITSYNC_TEST_TUNED",
        "Debian's tuned package, unpacked",
        "TuneD's loader: no profile is compared with what TuneD makes of it",
        ("test_*against_tuned.py", "test_upstream_profiles.py"),
    ),
)
_LACKING = [oracle for oracle in _ORACLES if not os.environ.get(oracle.variable)]


def lacking(path):
    """The variables that this test file needs, and the run lacks."""
    return [oracle.variable for oracle in _LACKING if oracle.serves(path)]


class SkippedModule(pytest.Module):
    """A test file that is reported as skipped, and never imported."""

    def collect(self):
        # The name keeps reasons apart: of skips with one reason, xdist passes on only the first.
        pytest.skip(f"{self.nodeid} needs {' and '.join(lacking(self.path))}")


def summary(skipped):
    """Lines for the end of a run, given its reports of skips."""
    for oracle in _LACKING:
        yield f"{oracle.without}."
        yield from sorted(f"  not run: {each.nodeid}" for each in skipped if oracle.serves(each.nodeid))
        yield f"  Set {oracle.variable} to {oracle.value}; see docs/developing.md."
