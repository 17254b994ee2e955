"""Which wave a pool or a cluster is in."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from gitsync.model import selectors
from gitsync.model.config import CONFIG_FILE, ClusterConfig, Config, Rollout, Wave, Window
from gitsync.model.desired import DesiredState
from gitsync.model.findings import Finding, Severity, closest
from gitsync.model.objects import Object, Ref, dig, labels, mapping, mappings

CLUSTER_LABEL, HOSTED_CLUSTER_LABEL, POOL_LABEL = "gitsync/cluster", "gitsync/hosted-cluster", "gitsync/pool"
_REST = "(rest)"


@dataclass(frozen=True)
class Waves:
    """The configured waves as one cluster sees them, and a last one for what none of them selects."""

    config: Config
    cluster: ClusterConfig

    @property
    def rollout(self) -> Rollout:
        return self.config.rollout

    def __getitem__(self, index: int) -> Wave:
        stated = self.rollout.waves
        return stated[index] if index < len(stated) else Wave(_REST if stated else "")

    def windows(self, index: int) -> tuple[Window, ...]:
        own = self[index].windows
        return self.rollout.windows if own is None else own

    def labels(self, ref: Ref | None = None, pool: Object | None = None) -> dict[str, str]:
        """A pool's labels lie over its cluster's, and the built-in ones over both."""
        given = {**self.cluster.labels, **labels(pool), CLUSTER_LABEL: self.cluster.name}
        given |= {POOL_LABEL: ref.name} if ref else {}
        return given | ({HOSTED_CLUSTER_LABEL: name} if (name := dig(pool, "spec", "clusterName")) else {})

    def of(self, ref: Ref | None = None, pool: Object | None = None) -> int:
        """The wave of a pool, or without one that of the cluster."""
        stated = self.rollout.waves
        given = self.labels(ref, pool) if stated else {}
        return next(
            (n for n, wave in enumerate(stated) if selectors.selects(wave.selector, given)), len(stated)
        )

    def named(self, name: str, ref: Ref | None = None, pool: Object | None = None) -> int:
        """The wave of this name; if it has been renamed since, the one that the pool is in now."""
        names = [wave.name for wave in self.rollout.waves] + [_REST]
        return names.index(name) if name in names else self.of(ref, pool)

    def earliest(self, desired: DesiredState) -> int:
        """The first wave that a cluster which cannot be read may have a part in.

        A NodePool may have any label that its cluster does not set. A MachineConfigPool is taken to have none
        of those by which gitsync.yaml tells clusters apart.
        """
        known = self.labels()
        hosted = any(ref.kind in ("NodePool", "ConfigMap") for ref in desired.objects)
        absent = (
            () if hosted else (HOSTED_CLUSTER_LABEL, *(k for c in self.config.clusters for k in c.labels))
        )
        decided = {**dict.fromkeys(absent), **known}
        possible = (
            index
            for index, wave in enumerate(self.rollout.waves)
            if selectors.selects(selectors.about(wave.selector, decided), known)
        )
        return next(possible, len(self.rollout.waves))


def _terms(selector: Object | None) -> Iterator[str]:
    yield from (f"{key}: {value}" for key, value in mapping(selector, "matchLabels").items())
    for term in mappings(selector, "matchExpressions"):
        values = term.get("values") or () if term.get("operator") == "In" else ()
        yield from (f"{term.get('key')}: {value}" for value in values)


def _near_miss(selector: Object | None, known: Iterable[Mapping[str, str]]) -> str | None:
    pairs = {(key, value) for given in known for key, value in given.items()}
    for key, _, value in (term.partition(": ") for term in _terms(selector)):
        if (key, value) not in pairs:
            likely_key = closest(key, {each for each, _ in pairs})
            if likely_key and (likely := closest(value, {v for k, v in pairs if k == likely_key})):
                return f"{likely_key}: {likely}"
    return None


def empty_waves(rollout: Rollout, known: list[dict[str, str]], *, complete: bool) -> Iterator[Finding]:
    """`known` are the labels of clusters and pools. With `complete`, no other pool exists."""
    for wave in rollout.waves:
        if not any(selectors.selects(wave.selector, given) for given in known):
            slip = _near_miss(wave.selector, known)
            if slip or complete:
                cause = f"the selector of wave {wave.name} matches nothing, so no change stops there"
                fix = f"did you mean {slip!r}?" if slip else f"label a pool, or select it by {POOL_LABEL}"
                yield Finding(Severity.WARNING, "empty-wave", cause, fix, CONFIG_FILE, wave.line)
