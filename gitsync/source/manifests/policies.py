"""Finds the objects inside an ACM Policy, and which of them can be judged as if they stood alone."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from gitsync.kinds.table import KINDS
from gitsync.model.errors import InputError
from gitsync.model.objects import Object, Path, Ref, annotations, dig, fingerprint, mapping
from gitsync.model.unassessed import Told, Unassessed
from gitsync.source.manifests.identify import is_managed
from gitsync.source.manifests.items import Item
from gitsync.source.unassessed.kinds import ACM, POLICIES, group_of, kinds_within
from gitsync.source.unassessed.objects import entry, of_foreign
from gitsync.yaml.reader import read_documents

_RAW = "object-templates-raw"


@dataclass
class Opened:
    """What one Policy holds for nodes. `names` are those of all its objects, judged or not."""

    objects: list[Item] = field(default_factory=list)
    others: list[Item] = field(default_factory=list)  # of other kinds, or of a misspelt one
    unassessed: list[Unassessed] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    templated: bool = False


def is_policy(value: Any) -> bool:
    return dig(value, "kind") in POLICIES and group_of(value) == ACM


def open_policy(policy: Item) -> Opened:
    opened, spec = Opened(), mapping(policy.value, "spec")
    enforcing = [spec.get("remediationAction")]
    for part in _parts(policy._replace(policy=policy.title)):
        enforcing.append(dig(part.value, "spec", "remediationAction"))
        literal = str(annotations(part.value).get(f"{ACM}/disable-templates")).lower() == "true"
        for template in _object_templates(part, opened, literal):
            inner = template.at(("objectDefinition",), mapping(template.value, "objectDefinition"))
            opened.names += [inner.name] if inner.name else []
            _sort(inner, str(template.value.get("complianceType")).lower(), opened, literal)
    if spec.get("disabled") is True:
        opened.objects, opened.others, opened.unassessed = [], [], []
    elif opened.objects or opened.unassessed:
        reason = f"{policy.title} changes whether it is enforced, which may change nodes"
        own, *inner_actions = (str(action).lower() for action in enforcing)
        stamp = fingerprint([own, sorted(set(inner_actions))])
        line = policy.origin.line(("spec", "remediationAction"))
        opened.unassessed.append(
            Unassessed(policy.origin.file, reason, policy.title, stamp, line, Told.MODIFIED)
        )
    return opened


def _listed(item: Item, *path: str) -> Iterator[Item]:
    found = dig(item.value, *path)
    for at, each in enumerate(found if isinstance(found, list) else ()):
        if isinstance(each, dict):
            yield item.at((*path, at), each)


def _parts(policy: Item) -> Iterator[Item]:
    """Its ConfigurationPolicies. One of them may also stand alone."""
    if policy.kind != "Policy":
        yield policy
    for template in _listed(policy, "spec", "policy-templates"):
        yield template.at(("objectDefinition",), mapping(template.value, "objectDefinition"))


def _object_templates(part: Item, opened: Opened, literal: bool) -> Iterator[Item]:
    yield from _listed(part, "spec", "object-templates")
    path: Path = ("spec", _RAW)
    if not isinstance(raw := dig(part.value, "spec", _RAW), str):
        return
    try:
        documents = read_documents(raw) if literal or "{{" not in raw else None
    except InputError:
        documents = None
    for document in documents or ():
        yield from _listed(Item(document.value, part.origin.within(path, document.locate), part.policy))
    for kind in sorted(kinds_within(raw)) if documents is None else ():
        opened.templated = True
        reason = f"{part.policy} has a template for a {kind}, which only ACM can fill in"
        found = entry(part, reason, ref=Ref(kind, "", ""))
        opened.unassessed.append(replace(found, subject=f"{kind} in {found.subject}"))


def _sort(inner: Item, compliance: str, opened: Opened, literal: bool) -> None:
    """Into the objects, into the unassessed, or nowhere."""
    value = inner.value
    if "status" in value and not value.keys() & {"spec", "data"}:
        return  # It only waits for a state.
    templated = not literal and "{{" in json.dumps(value)
    if not is_managed(value):
        found = list(of_foreign(inner))
        opened.unassessed += found
        opened.templated |= templated and bool(found)
        opened.others += [inner] if value.keys() >= {"apiVersion", "kind"} and not templated else []
    elif compliance == "mustnothave":
        opened.unassessed.append(entry(inner, f"{inner.policy} deletes {inner.title} where it finds it"))
    elif templated:
        opened.templated = True
        reason = f"{inner.title} in {inner.policy} has a template, which only ACM can fill in"
        opened.unassessed.append(entry(inner, reason, ref=_ref(inner)))
    elif _is_partial(value, compliance):
        reason = f"{inner.policy} states only a part of {inner.title}, which ACM merges with the live one"
        opened.unassessed.append(entry(inner, reason, ref=_ref(inner)))
    else:
        opened.objects.append(inner)


def _ref(item: Item) -> Ref:
    kind = KINDS[item.kind]
    namespace = dig(item.value, "metadata", "namespace") or kind.home
    return Ref(kind.name, str(namespace or "") if kind.namespaced else "", item.name or "")


def _is_partial(value: Object, compliance: str) -> bool:
    """A Policy may leave the name and namespace to selectors, and with `musthave` any field."""
    kind, metadata = KINDS[value["kind"]], mapping(value, "metadata")
    if not metadata.get("name") or (kind.namespaced and not (kind.home or metadata.get("namespace"))):
        return True
    body = mapping(value, kind.body)
    lacking = not body or any(key not in body for key in kind.schema.get("required", ()))
    return compliance == "musthave" and kind.whole and lacking
