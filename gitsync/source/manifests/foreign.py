"""Says in one line what gitsync passes over."""

from collections import Counter
from collections.abc import Iterable

from gitsync.kinds import pool
from gitsync.model.findings import Finding, Severity
from gitsync.model.words import counted, listed
from gitsync.source.files.listing import IGNORE_IT
from gitsync.source.manifests.items import Item, is_object
from gitsync.source.manifests.metadata import silenced_rules


def summarised(foreign: Iterable[Item]) -> list[Finding]:
    """One warning for the objects of other kinds, and one for the documents that are no manifests."""
    objects, others = [], []
    for item in foreign:
        if not is_object(item.value):
            others.append(item)
        elif "skipped-kind" not in silenced_rules(item.value):
            objects.append(item)
    findings = []
    if objects:
        counts = Counter(item.kind for item in objects).most_common()
        kinds = listed((f"{count} {kind}" for kind, count in counts), 6)
        cause = f"gitsync passes over {counted(len(objects), 'object')} that it does not manage: {kinds}"
        file, line = objects[0].origin.file, objects[0].origin.line(("kind",))
        fix = "if another tool applies them, list their files under `ignore` in gitsync.yaml"
        if any(item.kind == pool.KIND.name for item in objects):
            fix += "; to have gitsync apply the pools, set managePools: true there"
        findings.append(Finding(Severity.WARNING, "skipped-kind", cause, fix, file, line))
    if others:
        files = list(dict.fromkeys(item.origin.file for item in others))
        more = f"; so are those in {listed(files[1:])}" if files[1:] else ""
        cause = f"this document is not a manifest, and is skipped{more}"
        line = others[0].origin.line()
        findings.append(Finding(Severity.WARNING, "not-a-manifest", cause, IGNORE_IT, files[0], line))
    return findings
