"""The differences between two views, field by field."""

import json
import sys
from collections.abc import Iterator
from typing import Any

from gitsync.kinds.views import Branch, Leaf
from gitsync.model.objects import Object, fingerprint
from gitsync.model.plan import Action, FieldChange
from gitsync.model.words import token_diff
from gitsync.runtime import credentials
from gitsync.runtime.secrets import MASK, redact

_ABSENT: Any = object()
Keys = tuple[str, ...]


def field_changes(old: Object, new: Object) -> list[FieldChange]:
    """Empty exactly if the two mean the same."""
    found = [
        leaf for path in _differing_paths(old, new) for leaf in _leaves(path, _at(old, path), _at(new, path))
    ]
    found = [leaf for leaf in found if not _is_fallback(leaf[1]) and not _is_fallback(leaf[2])] or found
    changes = [
        _change(path, before, after, old if after is _ABSENT else new) for path, before, after in found
    ]
    return [*changes, *_reorders(old, new, (), new)]


def _is_fallback(value: Any) -> bool:
    return isinstance(value, Leaf) and value.fallback


def _comparable(tree: Any) -> Any:
    """Plain dicts, with other values as JSON text: no list is compared by position, and true is not 1."""
    if isinstance(tree, dict):
        return {key: _comparable(item) for key, item in tree.items()}
    if isinstance(tree, Leaf):
        tree = tree.value if tree.identity is None else tree.identity
    return json.dumps(tree, sort_keys=True, default=repr)


def _unlike(tree: Any, other: Any) -> Any:
    """Without the members that both have alike. deepdiff takes as long over those as over the rest."""
    if not (isinstance(tree, dict) and isinstance(other, dict)):
        return tree
    return {key: _unlike(item, other.get(key)) for key, item in tree.items() if item != other.get(key)}


def _differing_paths(old: Object, new: Object) -> list[Keys]:
    if not (old and new):
        return [(key,) for key in old or new]
    before, after = _comparable(old), _comparable(new)
    if before == after:
        return []
    from deepdiff import DeepDiff

    before, after = _unlike(before, after), _unlike(after, before)
    tree = DeepDiff(before, after, view="tree", ignore_private_variables=False, threshold_to_diff_deeper=0)
    paths = [tuple(level.path(output_format="list")) for levels in tree.values() for level in levels]
    return sorted(paths, key=lambda path: _position(old, new, path))


def _position(old: Any, new: Any, path: Keys) -> list[int]:
    """Changes are listed as the new text has them, and what it lacks after that."""
    places = []
    for key in path:
        places.append([*new, *old].index(key))
        old, new = old.get(key), new.get(key)
    return places


def _at(tree: Any, path: Keys) -> Any:
    for key in path:
        tree = tree.get(key, _ABSENT) if isinstance(tree, dict) else _ABSENT
    return tree


def _worth_saying(tree: Object) -> list[tuple[str, Any]]:
    implied = tree.implied if isinstance(tree, Branch) else ()
    return [pair for pair in tree.items() if pair[0] not in implied] or list(tree.items())


def _leaves(path: Keys, old: Any, new: Any) -> Iterator[tuple[Keys, Any, Any]]:
    """A mapping that is added or removed counts as each of its values."""
    if isinstance(old, str) or isinstance(new, str):
        old, new = (side.text if isinstance(side, Branch) and side.text else side for side in (old, new))
    if isinstance(old, dict) and old:
        for key, item in _worth_saying(old):
            yield from _leaves((*path, key), item, _ABSENT)
        old = _ABSENT
    if isinstance(new, dict) and new:
        for key, item in _worth_saying(new):
            yield from _leaves((*path, key), _ABSENT, item)
        new = _ABSENT
    if old is not _ABSENT or new is not _ABSENT:
        yield path, old, new


def _shown(value: Any, name: str) -> Any:
    """Masked here already: only here is the field's name known, and a text not yet cut into lines."""
    if isinstance(value, Leaf):
        value = value.value
    if isinstance(value, dict):
        return {key: _shown(item, key) for key, item in value.items()}
    if isinstance(value, list):
        return [_shown(item, name) for item in value]
    if isinstance(value, str):
        return MASK if credentials.secret_name(name) else redact(value)
    return None if value is _ABSENT else value


def _wording(tree: Object, path: Keys) -> tuple[str, str]:
    """The heading and the label for a path."""
    headings: list[str] = []
    words: list[str] = []
    section = ""
    node: Any = tree
    for key in path:
        node = node.get(key) if isinstance(node, dict) else None
        if isinstance(node, Branch) and node.heading:
            headings, words, section = [*headings, node.heading], [], ""
        elif isinstance(node, Branch) and node.label:
            words, section = [], node.label
        elif words or section or key != "spec":
            words.append(key)
    label = " ".join(filter(None, (section, ".".join(words)))) or path[-1]
    # A large change says the same words many times.
    return sys.intern(", ".join(headings)), sys.intern(label)


def _change(path: Keys, old: Any, new: Any, tree: Object) -> FieldChange:
    op = Action.ADDED if old is _ABSENT else Action.REMOVED if new is _ABSENT else Action.MODIFIED
    before, after = _shown(old, path[-1]), _shown(new, path[-1])
    detail = ""
    if isinstance(old, Leaf) and isinstance(new, Leaf) and old.tokens is not None and new.tokens is not None:
        detail = token_diff(old.tokens, new.tokens)
    elif op is Action.MODIFIED and fingerprint(before) == fingerprint(after):
        detail = "changed; the difference is not shown"
    elif op is not Action.MODIFIED and {} in (old, new):
        detail = "(empty)"
    # A member that is known by its value needs no label of its own.
    named = path[:-1] if path[-1] in (before, after) and op is not Action.MODIFIED and path[1:] else path
    return FieldChange(op, path, before, after, *_wording(tree, named), detail)


def _reorders(old: Any, new: Any, path: Keys, tree: Object) -> Iterator[FieldChange]:
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return
    if isinstance(old, Branch) and isinstance(new, Branch):
        common = set(old.order).intersection(new.order)
        before, after = ([name for name in side.order if name in common] for side in (old, new))
        if before != after:
            heading, label = _wording(tree, path)
            detail = f"{', '.join(before)} -> {', '.join(after)}"
            yield FieldChange(
                Action.MODIFIED, (*path, "(order)"), before, after, heading, f"order of {label}", detail
            )
    for key, item in new.items():
        yield from _reorders(old.get(key), item, (*path, key), tree)
