"""When a list without pools or nodes is not to be believed. Taken at its word, it would lift every guard."""

from collections.abc import Collection
from dataclasses import replace

from gitsync.kinds.table import RESOURCES
from gitsync.model.live import LiveState
from gitsync.model.objects import Ref
from gitsync.model.record import Record

LISTS = ("NodePool", "MachineConfigPool", "CoreNode")
# A cluster that takes the first kind has the second. Tuneds also run where no pool is.
_IMPLIED = {
    "ConfigMap": "NodePool",
    **dict.fromkeys(
        ("MachineConfig", "KubeletConfig", "ContainerRuntimeConfig", "PerformanceProfile"),
        "MachineConfigPool",
    ),
}


def _name(kind: str, namespace: str) -> str:
    return f"{kind} {namespace}".strip()


def populated(live: LiveState, record: Record) -> tuple[str, ...]:
    """The lists that have something in them. Of those that were not read, what the record says."""
    now = {_name(ref.kind, ref.namespace) for ref in live.objects if ref.kind in LISTS}
    return tuple(sorted(now | {name for name in record.populated if name.split()[0] not in live.read}))


def was_populated(kind: str, record: Record) -> bool:
    return any(name.split()[0] == kind for name in record.populated)


def doubted(live: LiveState, in_use: Collection[Ref]) -> LiveState:
    """`live` with such lists unknown. `in_use` are the objects in Git and in the record."""
    record, resumed = live.record or Record(), live.control.resumed
    confirmed = record.emptied and resumed and resumed.time > record.emptied
    namespaces = {"", *(ref.namespace for ref in in_use)}
    # A NodePool that Git names and the cluster lacks is an error of its own.
    named = {_name(ref.kind, ref.namespace) for ref in in_use if ref.kind == "NodePool"}
    emptied = set() if confirmed else set(record.populated) - set(populated(live, record)) - named
    doubts = {}
    for kind, _, namespace in (name.partition(" ") for name in sorted(emptied)):
        if namespace in namespaces:
            where = f" in {namespace}" if namespace else ""
            doubts[kind] = f"the cluster suddenly lists no {RESOURCES[kind].plural}{where}"
    live = replace(live, emptied=True) if doubts else live
    for kind in {_IMPLIED.get(ref.kind, "") for ref in in_use} & live.missing:
        doubts[kind] = f"the cluster does not serve {RESOURCES[kind].qualified}"
    unknown = {**live.unknown, **doubts}
    return replace(
        live, read=live.read - doubts.keys(), missing=live.missing - doubts.keys(), unknown=unknown
    )
