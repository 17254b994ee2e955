"""Decides which hosted clusters are worth a look, and adds what they show to a cluster's state."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from gitsync.cluster.reader import Reader
from gitsync.diff.draft import state_of
from gitsync.diff.edit import Edit
from gitsync.model.live import LiveState
from gitsync.model.objects import Ref
from gitsync.nodes.hosted.access import hosted_cluster
from gitsync.nodes.hosted.content import pools_reached
from gitsync.nodes.state import Transition
from gitsync.runtime.deadline import Deadline


def with_hosted(reader: Reader, live: LiveState, pools: Iterable[Ref], deadline: Deadline) -> LiveState:
    """`live` with a view of the hosted cluster of each NodePool among `pools`, where there is access."""
    names = {hosted_cluster(ref, live.objects.get(ref)) for ref in pools if ref.kind == "NodePool"}
    views = reader.hosted.views(names - {"", *live.hosted}, deadline)
    return replace(live, hosted={**live.hosted, **views}) if views else live


def edited_pools(live: LiveState, edits: Mapping[Ref, Edit]) -> list[Ref]:
    """The NodePools that these edits reach."""
    if not any(ref.kind in ("NodePool", "ConfigMap") for ref in edits):
        return []
    return pools_reached(Transition(state_of(live), {ref: edit.after for ref, edit in edits.items()}))
