"""What the cluster's OpenShift release refuses or ignores, though another one takes it."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from gitsync.kinds.hypershift.checks import embedded
from gitsync.model.desired import Desired
from gitsync.model.findings import Finding, Severity
from gitsync.model.objects import Object, dig
from gitsync.nodes import releases
from gitsync.nodes.hosted.content import LISTS, named, users
from gitsync.nodes.hosted.documents import manifests
from gitsync.nodes.hosted.pool import releases_of
from gitsync.nodes.releases import Feature
from gitsync.nodes.state import CheckContext
from gitsync.nodes.tuning.rules import DEFERRED

MOST_REFERENCES = 10


class _Use(NamedTuple):
    """Where a manifest uses a feature: at `path`, with a value of which `used` says True."""

    feature: Feature
    path: tuple[str, ...]
    used: Callable[[Any], object] = bool
    severity: Severity = Severity.ERROR


_USES = {
    "Node": [_Use(releases.CGROUP_V1, ("spec", "cgroupMode"), "v1".__eq__)],
    "MachineConfig": [
        _Use(releases.KERNEL_64K, ("spec", "kernelType"), "64k-pages".__eq__),
        _Use(releases.IGNITION_3_5, ("spec", "config", "ignition", "version"), "3.5.0".__eq__),
    ],
    "PerformanceProfile": [
        _Use(feature, ("spec", *path)) for feature, path in releases.PROFILE_FIELDS.items()
    ],
    "Tuned": [_Use(releases.DEFERRAL, ("metadata", "annotations", DEFERRED), severity=Severity.WARNING)],
}
# Under `config`, the HyperShift operator's release counts, and that may be newer than the pool's.
_HOSTED_USES = {
    "PerformanceProfile": [_Use(releases.HOSTED_PROFILE, ("kind",))],
    "ClusterImagePolicy": [_Use(releases.HOSTED_IMAGE_POLICY, ("kind",), severity=Severity.WARNING)],
}


def _lacking(manifest: Object, minors: tuple[int, ...], *, hosted: bool) -> list[_Use]:
    kind = str(manifest.get("kind"))
    return [
        use
        for use in (*_USES.get(kind, ()), *(_HOSTED_USES.get(kind, ()) if hosted else ()))
        if not any(minor in use.feature for minor in minors)
        and (value := dig(manifest, *use.path)) is not None
        and use.used(value) is True
    ]


def _finding(desired: Desired, use: _Use, minors: tuple[int, ...], who: str) -> Finding:
    cause = (
        f"{use.feature.what} takes OpenShift {use.feature.span}, and {who} runs {releases.spelled(minors)}"
    )
    return desired.finding(use.severity, "wrong-release", cause, "remove it", use.path)


def _check_hosted(desired: Desired, minors: tuple[int, ...], who: str) -> Iterator[Finding]:
    texts = (dig(desired.manifest, "data", key) for key in ("tuning", "config"))
    tuning, config = (manifests(text) or () if isinstance(text, str) else () for text in texts)
    if len(config) > 1 and not any(minor in releases.SEVERAL_DOCUMENTS for minor in minors):
        use = _Use(releases.SEVERAL_DOCUMENTS, ("data", "config"), severity=Severity.WARNING)
        yield _finding(desired, use, minors, who)
    for manifest in (*tuning, *config):
        for use in _lacking(manifest, minors, hosted=True):
            # `embedded` works out lines, so it is called only if there is something to say.
            inners = (each.desired for each in embedded(desired) if each.desired.manifest == manifest)
            yield _finding(next(inners, desired), use, minors, who)


def _check_lists(desired: Desired, minors: tuple[int, ...]) -> Iterator[Finding]:
    for name in LISTS if any(minor in releases.REFERENCE_LIMIT for minor in minors) else ():
        if (count := len(named(desired.ref, desired.manifest, name))) > MOST_REFERENCES:
            cause = f"spec.{name} has {count} entries, and {MOST_REFERENCES} are allowed"
            yield desired.error("too-many-references", cause, "merge some", ("spec", name, MOST_REFERENCES))


def check_releases(context: CheckContext) -> Iterator[Finding]:
    """Where the release is not known, whatever some supported release takes is fine."""
    state = context.state
    for ref, desired in context.desired.items():
        if ref.kind == "NodePool":
            yield from _check_lists(desired, state.versions.standalone)
        if ref.kind != "ConfigMap":
            minors = state.versions.standalone
            lacking = _lacking({**desired.manifest, "kind": ref.kind}, minors, hosted=False)
            yield from (_finding(desired, use, minors, "the cluster") for use in lacking)
            continue
        by_release = {releases_of(state.get(pool), state): pool for pool in state.derived(users).get(ref, ())}
        for minors, pool in by_release.items():
            if minors != releases.ALL:
                yield from _check_hosted(desired, minors, str(pool))
