"""Schedules all clusters together, since waves span them."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from gitsync.diff.draft import Draft, Request
from gitsync.model.control import Control
from gitsync.model.findings import Finding, Severity
from gitsync.model.objects import fingerprint
from gitsync.model.plan import Result
from gitsync.model.record import Record
from gitsync.nodes.health import POOLS
from gitsync.rollout import provenance, rollbacks
from gitsync.rollout.gates import Barrier, Gate, joined
from gitsync.rollout.schedule import Schedule, arrange
from gitsync.rollout.situation import Situation
from gitsync.rollout.waves import Waves, empty_waves


def unknown_gate(request: Request, why: str, *, stuck: bool = False, at_work: bool = True) -> Gate:
    """A cluster that may have anything left to do holds the waves after its own."""
    waves, gate, name = Waves(request.config, request.cluster), Gate(), request.cluster.name
    index = waves.earliest(request.desired)
    skip = f"; `gitsync dismiss --skip-cluster {name}` lets later waves go without it" if at_work else ""
    gate.block(
        Barrier(index, f"wave {waves[index].name} has not finished: cluster {name} {why}{skip}", stuck)
    )
    places = {(wave, name) for wave in (index, waves.of())}
    if at_work:
        gate.rolling |= dict.fromkeys(places, stuck)
        gate.unseen[name] = f"cluster {name} {why}{skip}"
    else:
        gate.queued |= places
    return gate


def is_current(record: Record | None, revision: str) -> bool:
    """Whether a cluster's last pass got through this commit."""
    last = record and record.last
    return bool(last and last.revision == revision and last.result is not Result.FAILED)


def recorded_gate(request: Request, record: Record | None, control: Control, revision: str) -> Gate:
    """What a cluster of another shard holds back, going by its record and its orders."""
    name, waves = request.cluster.name, Waves(request.config, request.cluster)
    if record and provenance.other_cluster(request, record):
        return unknown_gate(request, f"has the record of cluster {record.cluster}", stuck=True)
    if record is None or record.last is None or record.last.revision != revision:
        gate = unknown_gate(request, "has not synced this commit", at_work=False)
    elif record.last.result is Result.FAILED:
        gate = unknown_gate(request, "has failed", stuck=True)
    else:
        gate = Gate()
        for index, hold in ((record.blocking, gate.block), (record.unfinished, gate.delay)):
            if index is not None:
                hold(
                    Barrier(
                        index, f"wave {waves[index].name} of cluster {name} has not finished", record.stuck
                    )
                )
                gate.queued.add((index, name))
        gate.to_blame.update(record.failed)
    gate.rolling |= {(wave, name): record.stuck for wave in record.rolling} if record else {}
    gate.absorb(rollbacks.gate_of(rollbacks.in_force(control, request.desired), request.desired, waves))
    return gate


def fleet_digest(own: Iterable[str | None]) -> str | None:
    digests = list(filter(None, own))
    return fingerprint(digests)[:12] if len(digests) > 1 else next(iter(digests), None)


def skipped_clusters(drafts: Iterable[Draft]) -> set[str]:
    return {name for draft in drafts for name in draft.live.control.skipped_clusters}


def _checked(situation: Situation, others: Gate | None) -> Schedule:
    """Edits that are harmless together may not be apart. If so, they go together."""
    schedule = arrange(situation, others)
    if not (pools := schedule.unguarded):
        return schedule
    hosted = any(pool.kind == "NodePool" for pool in pools)
    groups = (group for group in situation.groups if not pools.isdisjoint(group.pools) or not hosted)
    linked = [
        ref for group in groups for ref in group.refs if hosted or ref.kind not in ("NodePool", "ConfigMap")
    ]
    together = Situation(situation.draft, linked)
    together.fleet_digest = situation.fleet_digest
    return arrange(together, others)


def _own_gate(situation: Situation) -> Gate:
    request = situation.draft.request
    if situation.draft.failed:
        return unknown_gate(request, "has errors", stuck=True)
    if situation.wrong_cluster and not situation.approval.approval:
        return unknown_gate(request, f"has the record of cluster {situation.record.cluster}", stuck=True)
    gate = arrange(situation).gate
    # Which clusters may begin is decided in turn, below.
    gate.rolling = {key: stuck for key, stuck in gate.rolling.items() if key[0] in situation.rolling_waves}
    return gate


def schedules(drafts: Sequence[Draft], elsewhere: Mapping[str, Gate]) -> tuple[list[Schedule], Gate]:
    """Each cluster's schedule, and what the whole fleet holds back.

    `elsewhere` has the gates of the clusters that have no draft.
    """
    situations = [Situation(draft) for draft in drafts]
    whole = fleet_digest(situation.request.digest for situation in situations)
    for situation in situations:
        situation.fleet_digest = whole
    if len(drafts) + len(elsewhere) == 1:
        found = [_checked(situation, None) for situation in situations]
        return found, joined(schedule.gate for schedule in found)
    skipped = skipped_clusters(drafts)
    gates = [gate for name, gate in elsewhere.items() if name not in skipped]
    gates += [_own_gate(each) for each in situations if not (each.name in skipped and each.draft.failed)]
    fleet, found = joined(gates), []
    for situation in situations:
        found.append(_checked(situation, fleet))
        fleet.rolling |= found[-1].gate.rolling
    return found, fleet


def wave_warnings(requests: Collection[Request], drafts: Sequence[Draft]) -> Iterator[Finding]:
    """The waves that select nothing. `requests` are those of the whole fleet."""
    if not requests or not (rollout := next(iter(requests)).config.rollout).waves:
        return
    states = {draft.request.cluster.name: draft.transition.after for draft in drafts if draft.live.read}
    known, complete = [], True
    for request in requests:
        waves, state = Waves(request.config, request.cluster), states.get(request.cluster.name)
        pools = {ref: each.manifest for ref, each in request.desired.objects.items() if ref.kind in POOLS}
        pools |= {ref: pool for kind in POOLS for ref, pool in state.all(kind).items()} if state else {}
        known += [waves.labels(), *(waves.labels(ref, pool) for ref, pool in pools.items())]
        complete = complete and state is not None and state.unknown.keys().isdisjoint(POOLS)
    strict = next(iter(requests)).strict
    for finding in empty_waves(rollout, known, complete=complete):
        yield replace(finding, severity=Severity.ERROR) if strict else finding
