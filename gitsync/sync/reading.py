"""Reads as much of a cluster as a plan needs, and no more."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from gitsync.cluster.reader import Reader
from gitsync.cluster.stored import Stored
from gitsync.diff.absence import doubted
from gitsync.diff.base import as_if_synced
from gitsync.diff.draft import Draft, Request, comparison_for, draft_of, state_of
from gitsync.diff.removals import referrers
from gitsync.kinds.table import KINDS, RESOURCES
from gitsync.kinds.watched import WATCHED
from gitsync.model.desired import MARK, DesiredState
from gitsync.model.errors import ClusterError
from gitsync.model.live import LiveState
from gitsync.model.objects import Ref, annotations
from gitsync.model.record import Record
from gitsync.nodes.health import POOLS
from gitsync.runtime.deadline import Deadline
from gitsync.runtime.threads import concurrently
from gitsync.sync.hosted import edited_pools, with_hosted
from gitsync.sync.watching import kinds_to_watch, watched_pools, with_statuses

# In `LiveState.unknown`: the record could not be read.
RECORD = "record"


def _start(
    reader: Reader, stored: Stored | None, deadline: Deadline, record: Record | None = None
) -> LiveState:
    """Without `stored`, this is only a look, which may lack the right to read the record."""
    try:
        stored = stored or reader.stored(deadline)
    except ClusterError as error:
        if error.status != 403:
            raise
        why = f"no right to list ConfigMaps in {reader.instance.namespace}"
        return LiveState(reader.now(), instance=reader.instance, unknown={RECORD: why})
    record, control, claimed = record or stored.record(), stored.control(), stored.claimed()
    return LiveState(reader.now(), instance=reader.instance, record=record, control=control, claimed=claimed)


def _namespaces(refs: Iterable[Ref]) -> set[str]:
    return {ref.namespace for ref in refs if ref.namespace and not RESOURCES[ref.kind].home}


def _with_schema(kinds: Iterable[str]) -> set[str]:
    """A NodePool's CRD is huge, and has nothing to say of the two lists that matter."""
    names = {name for kind in kinds for name in (kind, *KINDS[kind].embeds)}
    return {name for name in names if KINDS[name].group and KINDS[name].fields is None}


def _context(kinds: Iterable[str], *, impact: bool) -> set[str]:
    names = {
        name for kind in kinds for name in (kind, *KINDS[kind].context, *KINDS[kind].impact_context * impact)
    }
    return names | {name for kind in names & KINDS.keys() for name in KINDS[kind].context}


def _to_watch(record: Record | None) -> set[str]:
    kinds = kinds_to_watch(record)
    return kinds | _context(kinds & KINDS.keys() - POOLS.keys(), impact=True)


def _checked_schemas(reader: Reader, request: Request, live: LiveState, deadline: Deadline) -> LiveState:
    """Reads the schemas, and checks each object by them. That fills the wait for the lists."""
    kinds = _with_schema({ref.kind for ref in request.desired.objects})
    live = reader.extended(live, (), (), deadline, schemas=kinds)
    request.object_findings(live.schemas)
    return live


def read_cluster(
    reader: Reader,
    request: Request,
    deadline: Deadline,
    *,
    stored: Stored | None = None,
    record: Record | None = None,
    base: DesiredState | None = None,
) -> Draft:
    """`record` is that of `stored`, if it has been decoded already."""
    live = _start(reader, stored, deadline, record)
    recorded = [entry.ref for entry in live.record.objects if entry.ref.kind in KINDS] if live.record else []
    wanted, rollout = {ref.kind for ref in request.desired.objects}, request.config.rollout
    refs = [*request.desired.objects, *recorded, *(base.objects if base else ())]
    namespaces, used = _namespaces([*refs, *watched_pools(live.record)]), {ref.kind for ref in refs}
    kinds = _context(used, impact=False) | _to_watch(live.record)
    # Waves go by the pools' labels, and only a pool can tell of a pause that a lost record held.
    kinds |= POOLS.keys() if rollout.waves or rollout.one_reboot or not recorded else set()
    reads = (
        partial(reader.extended, live, kinds, namespaces, deadline, required=wanted),
        partial(_checked_schemas, reader, request, live, deadline),
    )
    live, checked = concurrently(lambda read: read(), reads)
    live = replace(live, schemas=checked.schemas)
    for kind in sorted(used & live.unknown.keys()):
        cause = f"{live.unknown[kind]}, so what has left Git cannot be told from what has left the cluster"
        raise ClusterError(cause, "grant that right; docs/deploy.md lists them", rule="forbidden", status=403)
    if (live.record is None or live.record.is_new) and (
        rollout.waves or rollout.max_disrupted_nodes is not None
    ):
        # The record may be lost. Then any pool may have a rollout under way, and any kind marked objects.
        more = _context(used, impact=True) | POOLS.keys() | {name for name in KINDS if KINDS[name].whole}
        live = reader.extended(live, more, namespaces, deadline)
    live = doubted(live, refs)
    if base is not None:
        live = as_if_synced(live, base)
    comparison = comparison_for(request, live)
    if comparison.edits:
        more = _context({ref.kind for ref in comparison.edits}, impact=True)
        more |= POOLS.keys() if rollout.max_disrupted_nodes is not None else set()
        live = doubted(reader.extended(live, more, namespaces, deadline), refs)
        if "PerformanceProfile" in more and Ref("ClusterVersion", "", "version") not in live.objects:
            # Without the version, this CRD still tells something of the release.
            live = reader.extended(
                live, (), (), deadline, schemas={"PerformanceProfile"} - live.schemas.keys()
            )
    pools = [*edited_pools(live, comparison.edits), *watched_pools(live.record)]
    live = with_statuses(reader, with_hosted(reader, live, pools, deadline), deadline)
    return draft_of(request, live, comparison)


def rollouts(reader: Reader, deadline: Deadline) -> LiveState:
    """The record, and what it takes to judge its rollouts."""
    live = _start(reader, reader.stored(deadline), deadline)
    pools, kinds = watched_pools(live.record), _to_watch(live.record)
    if not (live.record and live.record.objects):
        # Only a pool can tell of a pause that a lost record held.
        live = reader.extended(live, POOLS, [""], deadline)
    live = doubted(
        reader.extended(live, kinds, _namespaces(pools), deadline), [p._replace(kind="") for p in pools]
    )
    return with_statuses(reader, with_hosted(reader, live, pools, deadline), deadline)


def everything(reader: Reader, deadline: Deadline, namespaces: Iterable[str] = ()) -> LiveState:
    """All that any plan could need. Of ConfigMaps, only those that are, or may be, node tuning."""
    live = reader.extended(_start(reader, None, deadline), ["NodePool"], [""], deadline)
    recorded = (entry.ref for entry in live.record.objects if entry.ref.kind in KINDS) if live.record else ()
    places = {*namespaces, *_namespaces([*live.objects, *recorded])}
    if "NodePool" in live.unknown and places:
        live = replace(live, unknown={kind: why for kind, why in live.unknown.items() if kind != "NodePool"})
    kinds = RESOURCES.keys() - {resource.name for resource in WATCHED}
    live = reader.extended(live, kinds, places, deadline, schemas=_with_schema(KINDS))
    named = referrers(state_of(live))
    kept = {
        ref: obj
        for ref, obj in live.objects.items()
        if ref.kind not in KINDS or KINDS[ref.kind].accepts(obj) or ref in named or MARK in annotations(obj)
    }
    return replace(live, objects=kept)
