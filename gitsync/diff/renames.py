"""kustomize gives changed content a new name. People want to see the keys that changed."""

import re
from dataclasses import replace

from gitsync.diff.compare import FROM_GIT, Comparison, differences
from gitsync.model.live import LiveState
from gitsync.model.objects import Ref, dig
from gitsync.model.plan import Action

_HASH_SUFFIX = re.compile(r"-[24-9bcdfghkmt]{10}$")


def _stem(ref: Ref) -> Ref:
    return ref._replace(name=_HASH_SUFFIX.sub("", ref.name))


def _left_behind(result: Comparison) -> dict[Ref, Ref]:
    """By stem, the objects that are pruned, or that an edited object stops naming."""
    found = []
    for ref, edit in result.edits.items():
        if edit.change.action is Action.REMOVED:
            found.append(ref)
        elif edit.live and edit.after:
            found += sorted(
                {*edit.kind.references(ref, edit.live)} - {*edit.kind.references(ref, edit.after)}
            )
    return {_stem(ref): ref for ref in found}


def show_renames(result: Comparison, live: LiveState) -> None:
    gone = _left_behind(result)
    for ref, new in list(result.edits.items()):
        old = gone.pop(_stem(ref), None) if new.change.action is Action.ADDED else None
        if not (old and old in live.objects and new.manifest):
            continue
        digested = live.digested and dig(live.objects[old], "metadata", "uid") != FROM_GIT
        manifest = new.kind.digested(new.manifest) if digested else new.manifest
        fields, cosmetic = differences(new.kind, live.objects[old], manifest, new.schema)
        renamed = replace(new.change, fields=tuple(fields), cosmetic=cosmetic, renamed_from=old.name)
        result.edits[ref] = replace(new, change=renamed)
        if (pruned := result.edits.get(old)) and pruned.change.action is Action.REMOVED:
            noted = replace(pruned.change, fields=(), notes=(f"renamed to {ref.name}",))
            result.edits[old] = replace(pruned, change=noted)
