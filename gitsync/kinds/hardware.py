"""What real nodes have, as their status says."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from gitsync.model.objects import Object, Ref, dig
from gitsync.model.quantities import parse_quantity
from gitsync.nodes.state import ClusterState

# The sizes of huge pages, by architecture and kernel page size.
PAGE_SIZES: dict[str, dict[str, tuple[str, ...]]] = {
    "amd64": {"4k": ("2M", "1G")},
    "arm64": {"4k": ("64k", "2M", "32M", "1G"), "64k": ("2M", "512M", "16G")},
}


@dataclass(frozen=True)
class Hardware:
    """The hardware of some nodes. Each value that some of the nodes report, with the first node that does."""

    architectures: dict[str, str]
    cpus: dict[int, str]
    memory: dict[int, str]


def hardware_of(nodes: Iterable[str], state: ClusterState) -> Hardware:
    """Of some of a standalone cluster's nodes."""
    return hardware_in({name: state.get(Ref("CoreNode", "", name)) for name in nodes})


def hardware_in(nodes: Mapping[str, Object | None]) -> Hardware:
    found = Hardware({}, {}, {})
    amounts: dict[tuple[str, str], str] = {}
    for name, node in nodes.items():
        status = dig(node, "status")
        if architecture := dig(status, "nodeInfo", "architecture"):
            found.architectures.setdefault(architecture, name)
        for resource in ("cpu", "memory"):
            amounts.setdefault((resource, str(dig(status, "capacity", resource))), name)
    for (resource, text), name in amounts.items():
        if amount := parse_quantity(text):
            (found.cpus if resource == "cpu" else found.memory).setdefault(int(amount), name)
    return found
