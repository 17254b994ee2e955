"""Puts the objects of several files together as one cluster's desired state."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from gitsync.kinds.table import KINDS
from gitsync.model.desired import Desired, DesiredState
from gitsync.model.findings import Finding
from gitsync.model.objects import Ref
from gitsync.source.expansion import check_expansion
from gitsync.source.files.texts import check_totals
from gitsync.source.library import Tuning, expand
from gitsync.source.manifests.parse import Manifests


def assemble(
    files: Sequence[Manifests], namespace: str | None, library: Mapping[str, Tuning]
) -> tuple[DesiredState, list[Finding]]:
    """The findings are those that depend on the cluster; each file keeps its own."""
    objects: dict[Ref, Desired] = {}
    skipped = {name for file in files for name in file.skipped}
    findings = []
    for desired in (desired for file in files for desired in file.objects):
        if not desired.ref.namespace and KINDS[desired.ref.kind].namespaced:
            if not namespace:
                fix = "add metadata.namespace, or the cluster's `namespace` in gitsync.yaml"
                findings.append(desired.error("missing-namespace", "it has no namespace", fix, ("metadata",)))
                skipped.add(desired.ref.name)
                continue
            desired = _in_namespace(desired, namespace)
        if (first := objects.setdefault(desired.ref, desired)) is not desired:
            place = ":".join(str(part) for part in (first.origin.file, first.origin.line()) if part)
            findings.append(
                desired.error("duplicate-object", f"it is also in {place}", "keep one of the two")
            )
    if library:
        findings += expand(objects, library)
    check_totals(objects=len(objects))
    check_expansion(objects.values())
    return DesiredState(objects, frozenset(skipped)), findings


def _in_namespace(desired: Desired, namespace: str) -> Desired:
    """A copy, as clusters share what a file holds."""
    manifest = desired.manifest | {"metadata": desired.manifest["metadata"] | {"namespace": namespace}}
    return replace(desired, ref=desired.ref._replace(namespace=namespace), manifest=manifest)
