"""What really happened to a pool's nodes, and what else than a write of gitsync could explain it."""

from collections.abc import Collection, Iterator, Sequence

from gitsync.model.objects import Object, Ref, conditions, dig, fingerprint, labels, mapping
from gitsync.model.plan import Effect
from gitsync.model.tracking import Outcome
from gitsync.nodes import health
from gitsync.nodes.hosted.content import LISTS, named
from gitsync.nodes.hosted.pool import in_place
from gitsync.nodes.machine.controllers import GENERATED_NAME
from gitsync.nodes.observation import is_true
from gitsync.nodes.standalone import model as standalone
from gitsync.nodes.state import ClusterState
from gitsync.tuned.stock import PERFORMANCE_PREFIX

_DERIVED = (
    "rendered-",
    "50-nto-",
    "50-performance-",
    "performance-",
    PERFORMANCE_PREFIX,
    "50-enable-sandboxed",
)


def _boot(node: Object | None) -> str:
    boot = dig(node, "status", "nodeInfo", "bootID")
    return fingerprint(boot)[:4] if boot else ""


def _node(pool: Ref, name: str, present: dict[str, Object], state: ClusterState) -> Object | None:
    """A standalone node may have moved to another pool."""
    return present.get(name) if pool.kind == "NodePool" else state.get(Ref("CoreNode", "", name))


def boots(pool: Ref, nodes: Sequence[str], state: ClusterState) -> str:
    present = health.POOLS[pool.kind].nodes(pool, state)
    found = [_boot(_node(pool, name, present, state)) for name in nodes]
    return ",".join(found) if any(found) else ""


def observed(pool: Ref, nodes: Sequence[str], before: str, marker: str, state: ClusterState) -> Outcome:
    """By boot IDs and node names where they were noted and can be read now, and otherwise by the config."""
    answers, obj = health.POOLS[pool.kind], state.get(pool)
    present = answers.nodes(pool, state)
    if before and (present or (pool.kind != "NodePool" and "CoreNode" not in state.unknown)):
        now = {name: _node(pool, name, present, state) for name in nodes}
        pairs = zip(nodes, before.split(","), strict=False)
        rebooted = [name for name, boot in pairs if boot and _boot(now[name]) not in ("", boot)]
        # A node that has gone without a successor was scaled away.
        gone = [name for name in nodes if now[name] is None][: len(present.keys() - set(nodes))]
        effect = Effect.REPLACE if gone else Effect.REBOOT if rebooted else None
        hit = tuple(sorted((*gone, *rebooted)))
        return Outcome(effect, len(hit), hit, "node names" if gone else "boot IDs")
    if pool.kind == "NodePool" and obj and health.marker(pool, state) != marker:
        return Outcome(
            Effect.REBOOT if in_place(obj) else Effect.REPLACE, answers.size(obj), (), "config hash"
        )
    return Outcome()


def _foreign(state: ClusterState, managed: Collection[Ref]) -> Iterator[object]:
    for kind in sorted(standalone.KINDS - {"MachineConfigPool"}):
        for ref, obj in state.all(kind).items():
            if not (ref in managed or ref.name.startswith(_DERIVED) or GENERATED_NAME.fullmatch(ref.name)):
                yield ref, dig(obj, "metadata", "generation"), labels(obj)


def standalone_context(state: ClusterState, managed: Collection[Ref]) -> str:
    """Names the release, and all that decides a MachineConfigPool's config and is not in Git."""
    version = mapping(state.get(Ref("ClusterVersion", "", "version")), "status")
    return fingerprint([version.get("desired"), list(_foreign(state, managed))])


def hosted_context(ref: Ref, state: ClusterState) -> str:
    """Names the release, and all that decides a NodePool's machines."""
    pool = state.get(ref)
    spec = {key: value for key, value in mapping(pool, "spec").items() if key not in (*LISTS, "pausedUntil")}
    listed = [(each, dig(state.get(each), "data")) for each in named(ref, pool)]
    upgrading = is_true(conditions(pool).get("UpdatingVersion"))
    return fingerprint([spec, listed, dig(pool, "status", "version"), upgrading])
