import pytest

from gitsync.sandbox.simulator.simulator import Simulator
from tests.support.simulated import NOW
from tests.support.store import SharingStore


@pytest.fixture
def store():
    return SharingStore()


@pytest.fixture
def simulator(store):
    simulator = Simulator(store, delay=2, now=lambda: NOW)
    simulator.settle()
    return simulator
