"""Whether a record is that of this cluster and this repository."""

from collections.abc import Iterator

from gitsync.diff.draft import Draft, Request
from gitsync.model.config import DEFAULT_CLUSTER
from gitsync.model.findings import Finding, Severity
from gitsync.model.objects import Ref
from gitsync.model.plan import Action
from gitsync.model.record import Managed, Record


def _origin(source: str, cluster: str) -> str:
    return source.removesuffix("#.") + ("" if cluster == DEFAULT_CLUSTER else f" (cluster {cluster})")


def other_cluster(request: Request, record: Record, *, has_changes: bool = True) -> str | None:
    """Why the context may lead to the wrong cluster. A cluster that gets its first name is no such case."""
    name, recorded = request.cluster.name, record.cluster
    if request.advisory or recorded in ("", name) or DEFAULT_CLUSTER in (name, recorded):
        return None
    if has_changes or any(cluster.name == recorded for cluster in request.config.clusters):
        return f"the context of cluster {name} leads to a cluster that was last synced as {recorded}"
    return None


def came_from(entry: Managed, record: Record, request: Request) -> str:
    """Where an object came from, if that is another repository, path or cluster than this request's."""
    if not (request.source and record.source):
        return entry.source
    recorded = entry.source or _origin(record.source, record.cluster or request.cluster.name)
    return "" if recorded == _origin(request.source, request.cluster.name) else recorded


def foreign_prunes(draft: Draft, record: Record) -> dict[Ref, str]:
    """The objects to prune that another source brought, each with that source."""
    pruned = {ref for ref, edit in draft.edits.items() if edit.change.action is Action.REMOVED}
    entries = (entry for entry in record.objects if entry.ref in pruned) if pruned else ()
    return {entry.ref: source for entry in entries if (source := came_from(entry, record, draft.request))}


def warnings(draft: Draft, record: Record) -> Iterator[Finding]:
    request = draft.request
    if why := other_cluster(request, record, has_changes=bool(draft.edits)):
        fix = "check the contexts in gitsync.yaml and --context; if it was renamed, approve the plan"
        yield Finding(Severity.WARNING, "wrong-cluster", why, fix)
    elif request.source and record.source not in ("", request.source) and draft.edits:
        cause = f"the last sync came from {record.source}"
        fix = "if both sources are in use, give each its own --name"
        yield Finding(Severity.WARNING, "source-changed", cause, fix)
