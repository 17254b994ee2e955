"""A cluster that is in sync with generation 0, and the means to disturb the next pass."""

import pytest

from gitsync.runtime.deadline import Deadline
from tests.cluster.faults.scenario import generation
from tests.support import manifests as m
from tests.support.forking import Forker
from tests.support.invariants import Invariants
from tests.support.proxy import Proxy


@pytest.fixture
def fleet(project, cluster):
    # No renewal adds to the requests that tests count, and no Lease expires on a slow machine.
    project.env["GITSYNC_LEASE_DURATION"] = "1h"
    cluster.admin.create(m.config_map("theirs"))
    cluster.admin.patch("NodePool", "clusters", "canary", {"spec": {"tuningConfig": [{"name": "theirs"}]}})
    invariants = Invariants(project, cluster)
    invariants.commit(generation(0))
    invariants.converge()
    return invariants


@pytest.fixture
def proxy(cluster):
    with Proxy(cluster) as started:
        yield started


@pytest.fixture
def proxied(project, proxy):
    """Runs a pass in this process, through the proxy."""
    flags = ("--repo", project.root, "-o", "json", "--kubeconfig", proxy.kubeconfig)
    return lambda *more: project.run("sync", *flags, *more)


@pytest.fixture(scope="package")
def _forker():
    with Forker() as started:
        yield started


@pytest.fixture
def child(_forker, proxy):
    yield _forker
    _forker.end()


@pytest.fixture
def pauses(monkeypatch):
    """The seconds that passes in this process would have slept between retries."""
    asked = []

    def sleep(deadline, seconds, what):
        asked.append(seconds)
        deadline.check(what)

    monkeypatch.setattr(Deadline, "sleep", sleep)
    return asked
