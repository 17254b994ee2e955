"""The Lease that makes one process the single writer of a cluster."""

import logging
import os
import socket
import threading
import time
from collections.abc import Callable
from datetime import datetime, timedelta

from gitsync.kinds.kind import Resource
from gitsync.model.errors import ClusterError, GitsyncError
from gitsync.model.objects import Object, mapping
from gitsync.model.record import Instance
from gitsync.runtime.deadline import Deadline
from gitsync.runtime.threads import ThreadPool

log = logging.getLogger(__name__)
LEASES = Resource("Lease", "coordination.k8s.io/v1", "leases", namespaced=True)
_RENEW_AFTER = 1 / 4  # of its duration
Get = Callable[[Deadline], Object | None]
# Replaces the object of the version that it names, or creates one that names none. Raises 409 otherwise.
Put = Callable[[Object, Deadline], Object]


class Busy(GitsyncError):
    """Another process holds the Lease."""


class LeaseLost(GitsyncError):
    rule = "lease-lost"


def _uptime() -> float:
    """Unlike the monotonic clock, this goes on while the machine is suspended."""
    return time.clock_gettime(getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC))


def _stamp(moment: datetime) -> str:
    return moment.strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def renewed(lease: Object | None) -> datetime | None:
    text = mapping(lease, "spec").get("renewTime")
    return datetime.fromisoformat(text) if text else None


def holder(lease: Object | None, now: datetime) -> str | None:
    """Expiry goes by the holder's own duration."""
    spec, last = mapping(lease, "spec"), renewed(lease)
    if last is None or now >= last + timedelta(seconds=spec.get("leaseDurationSeconds", 0)):
        return None
    return str(spec["holderIdentity"]) if spec.get("holderIdentity") else None


class Lease:
    """Taken on construction, and renewed in the background until `release`."""

    def __init__(
        self,
        instance: Instance,
        seconds: int,
        get: Get,
        put: Put,
        now: Callable[[], datetime],
        deadline: Deadline,
    ) -> None:
        found = get(deadline)
        if other := holder(found, now()):
            raise Busy(f"{other} holds the Lease")
        self.last_held = renewed(found)
        self.seconds, self._get, self._put, self._now = seconds, get, put, now
        self._lock, self._over = threading.Lock(), threading.Event()
        self._confirmed = 0.0
        spec = {
            "holderIdentity": f"{socket.gethostname()}_{os.getpid()}_{os.urandom(3).hex()}",
            "leaseDurationSeconds": seconds,
            "acquireTime": _stamp(now()),
            "leaseTransitions": mapping(found, "spec").get("leaseTransitions", -1) + 1,
        }
        metadata = mapping(found, "metadata") or {"name": instance.name, "namespace": instance.namespace}
        self._object: Object = {
            "apiVersion": LEASES.api_version,
            "kind": "Lease",
            "metadata": metadata,
            "spec": spec,
        }
        try:
            self._renew(deadline)
        except ClusterError as error:
            if error.status == 409:
                raise Busy("another process took the Lease first") from None
            raise
        _KEEPER.add(self)

    def _renew(self, deadline: Deadline, **changes: str) -> None:
        # Counted from before the request: an answer may have waited while this process was stopped.
        sent = _uptime()
        spec = {**self._object["spec"], "renewTime": _stamp(self._now()), **changes}
        try:
            self._object = self._put({**self._object, "spec": spec}, deadline)
        except ClusterError as error:
            # The version also moves when an abandoned renewal lands after all, or someone adds a label.
            found = self._get(deadline) if error.status == 409 else None
            if not found or found["spec"].get("holderIdentity") != self._object["spec"]["holderIdentity"]:
                raise
            self._object = self._put({**found, "spec": spec}, deadline)
        self._confirmed = sent

    def check(self, deadline: Deadline, *, within: float = 1 / 2) -> None:
        """Returns only if no more than this part of the Lease's time has run."""
        while _uptime() - self._confirmed > self.seconds * within:
            with self._lock:
                try:
                    if _uptime() - self._confirmed > self.seconds * within:
                        self._renew(deadline)
                except ClusterError as error:
                    if error.status not in (404, 409):
                        raise
                    cause = "the Lease has passed to another process, so this one writes no more"
                    raise LeaseLost(cause, "its holder carries on") from None

    @property
    def due(self) -> bool:
        """Whether it is time to renew, and nothing is doing so."""
        return _uptime() - self._confirmed > self.seconds * _RENEW_AFTER and not self._lock.locked()

    def keep(self) -> None:
        try:
            self.check(Deadline(self.seconds / 4, self._over), within=_RENEW_AFTER)
        except GitsyncError as error:
            log.debug("could not renew the Lease: %s", error)

    def release(self, deadline: Deadline) -> None:
        self._over.set()
        _KEEPER.remove(self)
        try:
            with self._lock:
                self._renew(deadline, holderIdentity="")
        except GitsyncError as error:
            log.warning("could not free the Lease; it expires within %ds: %s", self.seconds, error.cause)


class _Keeper:
    """The one thread that sees to the renewal of all Leases. It runs while any is held."""

    def __init__(self) -> None:
        self._leases: tuple[Lease, ...] = ()
        self._lock, self._renewals = threading.Lock(), ThreadPool(8)
        self._running: tuple[threading.Thread, threading.Event] | None = None

    def add(self, lease: Lease) -> None:
        with self._lock:
            self._leases += (lease,)
            if not self._running:
                stop = threading.Event()
                self._running = threading.Thread(target=self._run, args=(stop,), daemon=True), stop
                self._running[0].start()

    def remove(self, lease: Lease) -> None:
        with self._lock:
            self._leases = tuple(other for other in self._leases if other is not lease)
            if self._running and not self._leases:
                (thread, stop), self._running = self._running, None
                stop.set()
                thread.join()

    def _run(self, stop: threading.Event) -> None:
        while not stop.wait(min((lease.seconds for lease in self._leases), default=1) / 8):
            for lease in self._leases:
                if lease.due:
                    self._renewals.start(lease.keep, patience=lease.seconds / 4)


_KEEPER = _Keeper()
