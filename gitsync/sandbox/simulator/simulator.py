"""Run the simulated operators, a step at a time or in the background."""

import logging
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from typing import Self

from gitsync.model.errors import ClusterError
from gitsync.sandbox.simulator import hosted_cluster, kata, performance, pools
from gitsync.sandbox.simulator.generators import Generators
from gitsync.sandbox.simulator.latency import Latency
from gitsync.sandbox.simulator.node_pools import NodePools
from gitsync.sandbox.simulator.node_tuning import NodeTuning
from gitsync.sandbox.simulator.view import Store, View

log = logging.getLogger(__name__)

FAILURE = "simulate_failure"
_OWNERS = ("PerformanceProfile", "KubeletConfig", "ContainerRuntimeConfig", "KataConfig")
_OWNED = ("KubeletConfig", "Tuned", "MachineConfig", "MachineConfigPool")


class Simulator:
    """All the simulated operators of one cluster.

    Each operator sees a change `delay` steps late. Nodes fail on content for which `fails(text)` is true.

    `hosted` maps a HostedCluster's `namespace/name` to a store that stands for the inside of that cluster.
    As a context manager it takes a step every `interval` seconds.
    """

    def __init__(
        self,
        store: Store,
        delay: int = 1,
        fails: Callable[[str], bool] = lambda text: FAILURE in text,
        *,
        hosted: Mapping[str, Store] | None = None,
        interval: float = 0.1,
        now: Callable[[], datetime] = lambda: datetime.now(UTC),
    ) -> None:
        self._view, self._interval = View(store, delay, fails, now), interval
        self._latency, self._pools, self._node_pools = Latency(), pools.Pools(), NodePools()
        self._generators, self._node_tuning = Generators(), NodeTuning()
        self._hosted = {name: View(inside, 0, fails, now) for name, inside in (hosted or {}).items()}
        self._stepping, self._stop = threading.Lock(), threading.Event()
        #: Pools whose nodes are rebooting or being replaced, stuck ones too, with the nodes each has to go.
        self.disrupted: Mapping[str, int] = {}
        #: Pools that have failed, and nodes whose Profile has.
        self.degraded: frozenset[str] = frozenset()
        #: Put a NodePool's `namespace/name` here, and none of its nodes is ready until you take it out.
        self.outages: set[str] = set()

    def step(self) -> bool:
        """Let every operator act once. False if nothing happened, or will until something changes."""
        with self._stepping:
            view = self._view
            view.begin_step()
            pools.install(view)
            # What a PerformanceProfile generates in this step, the generators see in the next.
            self._generators.step(view)
            performance.step(view, self._node_tuning.agreed)
            view.collect_garbage(_OWNED, _OWNERS)
            kata.arrange(view)
            self._node_tuning.step(view)
            self._latency.step(view)
            self._pools.step(view)
            kata.report(view)
            self._node_pools.step(view, self.outages)
            self.disrupted, self.degraded = view.disrupted, frozenset(view.degraded)
            for name, inside in self._hosted.items():
                self._publish(name, inside)
            return view.active

    def reboots(self) -> dict[str, dict[str, int]]:
        """By pool, how often each node has rebooted. A replacement counts, and takes over the old count."""
        with self._stepping:
            standalone = self._pools
            return {
                pool: {node: standalone.reboots[node] for node in nodes}
                for pool, nodes in standalone.members.items()
            } | {
                pool.plane.full_name: {machine.name: machine.reboots for machine in pool.machines.all}
                for pool in self._node_pools.all.values()
            }

    def forget_reboots(self) -> None:
        """Count from zero again."""
        with self._stepping:
            self._pools.reboots.clear()
            for pool in self._node_pools.all.values():
                for machine in pool.machines.all:
                    machine.reboots = 0

    def _publish(self, name: str, inside: View) -> None:
        inside.begin_step()
        try:
            hosted_cluster.publish(
                inside, [x for x in self._node_pools.all.values() if x.plane.cluster == name]
            )
        except ClusterError as error:
            # The management cluster goes on while a hosted one cannot be reached.
            log.debug("simulated hosted cluster %s: %s", name, error.cause)

    def settle(self) -> None:
        """Step until everything is finished, or stuck."""
        while self.step():
            pass

    def __enter__(self) -> Self:
        self._stop.clear()
        self._thread = ThreadPoolExecutor(1, "simulator")
        self._running = self._thread.submit(self._run)
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._thread.shutdown()
        self._running.result()

    def _run(self) -> None:
        while not self._stop.wait(self._interval):
            try:
                self.step()
            except ClusterError as error:
                # An object went away under us, or the server did. Like a real operator, try again.
                log.debug("simulated operators: %s", error.cause)
