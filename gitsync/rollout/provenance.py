"""Whether a record is that of this cluster and this repository."""

import re
from collections.abc import Iterable, Iterator

from gitsync.diff.draft import Draft, Request
from gitsync.model.config import DEFAULT_CLUSTER
from gitsync.model.findings import Finding, Severity
from gitsync.model.objects import Ref
from gitsync.model.plan import Action
from gitsync.model.record import Managed, Record

# A scheme and a login, as in a URL or before SSH's host:path; and what may end a repository's name.
_ACCESS = re.compile(r"^(?:[a-z+]+://(?:[^/]*@)?|(?:[^/@]*@)?([^/:]+):/?)")
_ENDING = re.compile(r"/?(?:\.git)?/*(?=#| \(cluster |$)")


def _is_among(recorded: str, sources: Iterable[str]) -> bool:
    """However each is spelled."""

    def plain(source: str) -> str:
        return _ENDING.sub("", _ACCESS.sub(lambda found: f"{found[1]}/" if found[1] else "", source))

    return plain(recorded) in map(plain, sources)


def origin(source: str, cluster: str = DEFAULT_CLUSTER) -> str:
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
    sources = (request.source,) if request.source else request.clone_of()
    # The first release could record a relative folder, which may be any.
    vague = record.is_of_first_release and not (record.source.startswith("/") or _ACCESS.match(record.source))
    if vague or not (sources and record.source):
        return entry.source
    recorded = entry.source or origin(record.source, record.cluster or request.cluster.name)
    return "" if _is_among(recorded, (origin(each, request.cluster.name) for each in sources)) else recorded


def foreign_prunes(draft: Draft, record: Record) -> dict[Ref, str]:
    """The objects to prune that another source brought, each with that source."""
    pruned = {ref for ref, edit in draft.edits.items() if edit.change.action is Action.REMOVED}
    entries = (entry for entry in record.objects if entry.ref in pruned) if pruned else ()
    return {entry.ref: source for entry in entries if (source := came_from(entry, record, draft.request))}


def _has_moved(draft: Draft, record: Record) -> bool:
    """A working tree may be that of a fork, so it is doubted only where it prunes."""
    request = draft.request
    if not (draft.edits and record.source):
        return False
    if request.source:
        return not _is_among(record.source, [request.source])
    sources = request.clone_of() if foreign_prunes(draft, record) else ()
    return bool(sources) and not _is_among(record.source, sources)


def warnings(draft: Draft, record: Record) -> Iterator[Finding]:
    request = draft.request
    if why := other_cluster(request, record, has_changes=bool(draft.edits)):
        fix = "check the contexts in gitsync.yaml and --context; if it was renamed, approve the plan"
        yield Finding(Severity.WARNING, "wrong-cluster", why, fix)
    elif _has_moved(draft, record):
        cause = f"the last sync came from {origin(record.source)}"
        fix = "if both sources are in use, give each its own --name"
        yield Finding(Severity.WARNING, "source-changed", cause, fix)
