"""Puts the objects of several files together as one cluster's desired state."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from gitsync.kinds.table import KINDS
from gitsync.model.config import ClusterConfig
from gitsync.model.desired import Desired, DesiredState
from gitsync.model.findings import Finding
from gitsync.model.objects import Ref, fingerprint, mapping, mappings
from gitsync.model.unassessed import Unassessed
from gitsync.source.expansion import check_expansion
from gitsync.source.files.texts import check_totals
from gitsync.source.library import Library
from gitsync.source.manifests.items import Item
from gitsync.source.manifests.parse import Manifests, read_object
from gitsync.source.unassessed.objects import beside_policies


class Assembled(NamedTuple):
    """The findings are those that depend on the cluster; each file keeps its own."""

    state: DesiredState
    findings: list[Finding]
    foreign: list[Item]


def assemble(files: Sequence[Manifests], cluster: ClusterConfig, library: Library | None = None) -> Assembled:
    objects: dict[Ref, Desired] = {}
    skipped = {name for file in files for name in file.skipped}
    findings: list[Finding] = []
    stated = [desired for file in files for desired in file.objects]
    foreign = _claim(stated, [item for file in files for item in file.foreign], findings)
    for desired in stated:
        if not desired.ref.namespace and KINDS[desired.ref.kind].namespaced:
            if not cluster.namespace:
                fix = "add metadata.namespace, or the cluster's `namespace` in gitsync.yaml"
                findings.append(desired.error("missing-namespace", "it has no namespace", fix, ("metadata",)))
                skipped.add(desired.ref.name)
                continue
            desired = _in_namespace(desired, cluster.namespace)
        if (first := objects.setdefault(desired.ref, desired)) is not desired:
            place = ":".join(str(part) for part in (first.origin.file, first.origin.line()) if part)
            findings.append(
                desired.error("duplicate-object", f"it is also in {place}", "keep one of the two")
            )
    if library:
        findings += library.expand(objects, cluster.vars)
    unassessed = [entry for file in files for entry in file.unassessed]
    if policies := {name for file in files for name in file.policies}:
        unassessed += _add_policies(objects, [desired for file in files for desired in file.in_policies])
        unassessed += beside_policies(foreign, policies, templated=any(file.hub_templates for file in files))
    check_totals(objects=len(objects))
    check_expansion(objects.values())
    state = DesiredState(objects, frozenset(skipped), tuple(unassessed), _unapplied(files, foreign))
    return Assembled(state, findings, foreign)


def _unapplied(files: Sequence[Manifests], foreign: list[Item]) -> dict[Ref, Desired]:
    """Of a pool that is stated twice, no version is the one."""
    stated = Counter((item.kind, item.name) for item in foreign)
    pools = (pool for file in files for pool in file.unapplied)
    return {pool.ref: pool for pool in pools if stated[pool.ref.kind, pool.ref.name] <= 1}


def _claim(stated: list[Desired], foreign: list[Item], findings: list[Finding]) -> list[Item]:
    """A ConfigMap that a NodePool names is node config, whatever its text looks like. Returns the rest."""
    named = {
        str(reference.get("name")): pool.ref.namespace
        for pool in (stated if foreign else ())
        if pool.ref.kind == "NodePool"
        for field in ("config", "tuningConfig")
        for reference in mappings(pool.manifest, "spec", field)
    }
    rest = []
    for item in foreign:
        is_named = item.name in named and item.kind == "ConfigMap" and "config" in mapping(item.value, "data")
        if is_named and _may_be_one(named[str(item.name)], mapping(item.value, "metadata").get("namespace")):
            stated += filter(None, [read_object(item, KINDS["ConfigMap"], findings, templated=True)])
        else:
            rest.append(item)
    return rest


def _may_be_one(namespace: str, other: object) -> bool:
    return not namespace or not other or namespace == other


def _add_policies(objects: dict[Ref, Desired], held: list[Desired]) -> Iterator[Unassessed]:
    """Policies for different clusters may state one object differently, and then no version is the one."""
    copies: dict[Ref, list[Desired]] = defaultdict(list)
    for desired in held:
        copies[desired.ref].append(desired)
    for ref, alike in copies.items():
        first = objects.get(ref, alike[0])
        if all(desired.manifest == first.manifest for desired in alike):
            objects[ref] = first
            continue
        for desired in alike:
            reason = f"{ref} in {desired.applied_by} is also stated elsewhere, with other values"
            subject, stamp = f"{ref} {desired.applied_by}", fingerprint(desired.manifest)
            unknown = None if ref in objects else ref
            yield Unassessed(desired.origin.file, reason, subject, stamp, desired.origin.line(), ref=unknown)


def _in_namespace(desired: Desired, namespace: str) -> Desired:
    """A copy, as clusters share what a file holds."""
    manifest = desired.manifest | {"metadata": desired.manifest["metadata"] | {"namespace": namespace}}
    return replace(desired, ref=desired.ref._replace(namespace=namespace), manifest=manifest)
