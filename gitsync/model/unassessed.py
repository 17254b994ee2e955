"""Files and objects that may affect nodes, and that gitsync cannot judge."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Enum, auto

from gitsync.model.objects import Ref


class Told(Enum):
    """When a report lists an entry."""

    ALWAYS = auto()  # as CHANGED, and also where there is no base to compare with
    CHANGED = auto()  # once it is added, modified or removed
    NEARBY = auto()  # the same, unless the change brings in or removes the plugin that may use it
    MODIFIED = auto()  # only once modified, as the object that it belongs to shows its coming and going
    NEVER = auto()  # it is harmless in this version, and only shows the other one what has not changed


@dataclass(frozen=True, slots=True)
class Unassessed:
    """One such file or object. `subject` names it in both versions of a tree, and `content` tells them apart.

    `ref` is set for an object of a managed kind, which is then not absent, only unknown. One without a
    name stands for any of its kind in a Policy. `changed` is set once a comparison has shown that it is.
    """

    file: str
    reason: str
    subject: str
    content: str = ""
    line: int | None = None
    told: Told = Told.ALWAYS
    ref: Ref | None = None
    changed: bool = False


def changed_between(before: Iterable[Unassessed], after: Iterable[Unassessed]) -> list[Unassessed]:
    old = {(each.subject, each.content): each for each in before}
    new = {(each.subject, each.content): each for each in after}
    known = {subject for subject, _ in old}
    found = [
        each
        for key, each in new.items()
        if key not in old
        and each.told is not Told.NEVER
        and (each.told is not Told.MODIFIED or each.subject in known)
    ]
    listed = {each.subject for each in found}
    found += [
        replace(each, reason=f"before this change: {each.reason}", line=None)
        for key, each in old.items()
        if key not in new and each.subject not in listed and each.told not in (Told.MODIFIED, Told.NEVER)
    ]
    return [replace(each, changed=True) for each in found]
