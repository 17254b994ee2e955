"""One entry of an executable plan: a request to send, and the conditions under which it may be."""

from dataclasses import dataclass
from datetime import datetime
from typing import Protocol, Self

from gitsync.model.objects import Object, Ref
from gitsync.model.plan import Change, Impact, PlannedWrite, Verb
from gitsync.model.record import Instance
from gitsync.model.write import Write


class Writable(Protocol):
    """What an operation does to one object: an edit of its content, or a pause."""

    @property
    def ref(self) -> Ref: ...
    @property
    def live(self) -> Object | None: ...

    def write(self, instance: Instance) -> Write:
        """The request, against `live`."""

    def against(self, live: Object | None) -> Self: ...

    def rebased(self, fresh: Object | None, instance: Instance) -> Self | None:
        """The same against the object as it is now; None if that is no longer what was planned."""


@dataclass(frozen=True, slots=True)
class Operation:
    """Operations run in rising `stage`, and in any order within one."""

    verb: Verb
    content: Writable
    stage: int = 0
    change: Change | None = None  # what a person sees of it in the diff
    needs: frozenset[Ref] = frozenset()  # it is left out if a write to one of these has failed
    impact: tuple[Impact, ...] = ()  # of all the changes that it moves with
    guards: tuple[str, ...] = ()  # those that it has passed
    not_after: datetime | None = None  # the end of the maintenance window
    interim: bool = False  # a later operation gives the object its final content
    note: str = ""

    @property
    def ref(self) -> Ref:
        return self.content.ref

    def shown(self, *, done: bool = False) -> PlannedWrite:
        return PlannedWrite(self.verb, self.ref, self.note, self.guards, done)
