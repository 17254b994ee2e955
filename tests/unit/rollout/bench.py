"""Passes over values: the planning functions in the order of sync/member.py, on a store and a set clock."""

import json
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from gitsync.diff.draft import Request, draft_of
from gitsync.kinds.table import RESOURCES
from gitsync.model.findings import errors
from gitsync.model.live import LiveState
from gitsync.model.objects import Ref
from gitsync.model.record import Control, ControlCommand, Instance
from gitsync.rollout import bookkeeping, fleet
from gitsync.rollout.writes import batches, write_of
from gitsync.runtime.deadline import Deadline
from gitsync.sandbox.simulator.simulator import Simulator
from gitsync.source.files.tree import Entry, EntryKind
from gitsync.source.loader import load
from gitsync.sync import control
from tests.support.store import MemoryStore

MONDAY_NOON = datetime(2030, 1, 7, 12, tzinfo=UTC)


class Killed(Exception):
    """The pass got no further than its last write."""


class _Files(dict):
    def entries(self):
        return [Entry(path, EntryKind.FILE, len(self[path])) for path in sorted(self)]

    def read(self, paths):
        return (self[path] for path in paths)


class _Store(MemoryStore):
    def get(self, *ref):
        """Nothing here changes an object below its top level, and deep copies took a quarter of the time."""
        return dict(self.objects[ref])


def live_state(store, time=MONDAY_NOON, **known):
    objects = {
        Ref(*ref): RESOURCES[ref[0]].trim(obj) for ref, obj in store.objects.items() if ref[0] in RESOURCES
    }
    return LiveState(time, objects, frozenset(RESOURCES), **known)


class Bench:
    """One cluster. A step of its simulated operators takes a minute, and a round of a pass a second."""

    def __init__(self, delay=1, objects=None):
        self.store, self.now = _Store(objects), MONDAY_NOON
        self.simulator = Simulator(self.store, delay, now=lambda: self.now)
        self.record, self.control, self.files = None, Control(), _Files()
        self.settle()

    def configure(self, **rollout):
        self.commit({"gitsync.yaml": {"version": 1, "tunings": "tunings", "rollout": rollout}})

    def commit(self, files):
        """None removes a file."""
        for path, content in files.items():
            self.files.pop(path, None)
            if content is not None:
                documents = content if isinstance(content, list) else [content]
                self.files[path] = "\n---\n".join(map(json.dumps, documents)).encode()
        self._request = None

    def request(self):
        if self._request is None:
            repository = load(self.files, ".", Deadline())
            assert not errors(repository.findings), repository.findings
            config = repository.config
            self._request = Request(config.clusters[0], config, repository.clusters["default"])
        return self._request

    def step(self):
        self.now += timedelta(minutes=1)
        return self.simulator.step()

    def settle(self):
        while self.step():
            pass

    def order(self, decide):
        self.control = decide(self.control, self.record, ControlCommand("oncall", self.now))
        assert self.control, "the order names nothing that the record has"

    def approve(self, *, open_window=False):
        self.order(control.approve(self.schedule.standing.digest, open_window=open_window, ahead=False))

    def sync(self, writes=None):
        """Returns the result. With `writes`, the pass is killed after so many, to the record or not."""
        self._writes_left, self.written = writes, []
        waves = self.request().config.rollout.waves
        for _ in range(len(waves) + 2):
            if not (self._round() and waves):
                break
        return fleet.outcome(self.schedule)[0]

    @property
    def phases(self):
        return {(seen.pool.name, seen.effect): seen.phase for seen in self.schedule.progress}

    @property
    def waits(self):
        return {ref.name: step.wait.code for step in self.schedule.steps if step.wait for ref in step.changes}

    def _round(self):
        self.now += timedelta(seconds=1)
        live = live_state(self.store, self.now, record=self.record, control=self.control)
        draft = draft_of(self.request(), live)
        assert not draft.failed, draft.findings
        [self.schedule] = fleet.schedules([draft], {})
        schedule, uids = self.schedule, {}
        wide = bookkeeping.widened(draft, schedule)
        if schedule.going:
            self._save(wide)
        for batch in batches(schedule.going, draft.state):
            for edit in batch:
                self._spend_a_write()
                uids[edit.ref] = self.write(edit)
                self.written.append(edit.ref.name)
        record = bookkeeping.narrowed(draft, schedule, wide, uids)
        self._save(replace(record, digests=(schedule.standing.digest,)))
        return bool(uids)

    def _spend_a_write(self):
        if self._writes_left == 0:
            raise Killed
        if self._writes_left is not None:
            self._writes_left -= 1

    def _save(self, record):
        if record != self.record:
            self._spend_a_write()
            self.record = record

    def write(self, edit):
        write = write_of(edit, Instance())
        if write.delete:
            self.store.delete(*edit.ref)
        elif write.apply and edit.kind.whole:
            return self.store.apply(write.apply)["metadata"]["uid"]
        elif write.apply:
            self.store.patch(*edit.ref, {"spec": write.apply["spec"]})
        return write.uid
