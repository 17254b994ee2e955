"""The requests that carry out one change."""

from dataclasses import dataclass

from gitsync.model.objects import Object, Ref

MANAGER = "gitsync"


@dataclass(frozen=True)
class Write:
    """The requests for one object.

    `uid` and `version` are those that were planned against; both are "" for an object that is created.

    The parts are sent in this order, each only if it is set.
    """

    ref: Ref
    uid: str = ""
    version: str = ""
    disown: tuple[Object, ...] = ()  # a JSON patch that takes released fields out of managedFields
    remove: Object | None = None  # a merge patch: the new values, and null for what an apply would leave
    apply: Object | None = None
    delete: bool = False
    # In place of the others, where status updates outrun every resourceVersion: a JSON patch that names
    # the generation instead.
    by_generation: tuple[Object, ...] = ()
    manager: str = MANAGER
