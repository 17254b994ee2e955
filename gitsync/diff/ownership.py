"""Whose object is it? Operators' are never taken, and other tools' only on request."""

from collections.abc import Iterator

from gitsync.kinds.kind import Kind
from gitsync.model.desired import ADOPT, MARK, Desired
from gitsync.model.findings import Finding
from gitsync.model.live import LiveState
from gitsync.model.objects import Object, Ref, annotations, dig, labels, managers, mappings
from gitsync.model.record import Managed
from gitsync.model.write import MANAGER

# Each tool's labels and annotations, then its field managers and owners.
_TOOLS = {
    "Argo CD": (
        {"argocd.argoproj.io/tracking-id", "argocd.argoproj.io/instance"},
        {"argocd-controller", "argocd-application-controller"},
    ),
    "Flux": (
        {"kustomize.toolkit.fluxcd.io/name", "helm.toolkit.fluxcd.io/name"},
        {"kustomize-controller", "helm-controller"},
    ),
    "ACM": (
        {"apps.open-cluster-management.io/hosting-subscription", "policy.open-cluster-management.io/policy"},
        {
            "config-policy-controller",
            "work-agent",
            "multicluster-operators-subscription",
            "AppliedManifestWork",
        },
    ),
    # After Flux, whose releases are Helm's as well. `helm template` also sets the managed-by label.
    "Helm": ({"meta.helm.sh/release-name"}, {"helm"}),
}


def our_keys(obj: Object, part: str) -> list[str]:
    """The keys of `part` (labels, annotations, spec or data) that gitsync has written."""
    prefix = f"{part}/"
    paths = (path for manager, owned in managers(obj) if manager == MANAGER for path in owned)
    return list(dict.fromkeys(path.removeprefix(prefix) for path in paths if path.startswith(prefix)))


def our_fields(kind: Kind, obj: Object) -> list[str]:
    """The fields of the body that gitsync has written from Git. A pause is none of them."""
    return [name for name in our_keys(obj, kind.body) if kind.manages(name)]


def owns_whole(kind: Kind, obj: Object, entry: Managed | None, live: LiveState) -> bool:
    """Whether this instance owns an object: by its mark, or, if it has none, by the UID in the record.

    The Machine Config Operator replaces all annotations of a new KubeletConfig or ContainerRuntimeConfig.
    """
    if (mark := annotations(obj).get(MARK)) is not None:
        return bool(mark == str(live.instance))
    if entry and not entry.uid:
        # A crash came before the UID was recorded, but managedFields shows whether the write arrived.
        return bool(our_keys(obj, kind.body))
    return entry is not None and entry.uid == dig(obj, "metadata", "uid")


def other_managers(obj: Object | None, *paths: str) -> str | None:
    names = (name for name, owned in managers(obj) if name != MANAGER and not set(paths).isdisjoint(owned))
    return ", ".join(dict.fromkeys(names)) or None


def generator(kind: Kind, ref: Ref, obj: Object) -> str | None:
    """The operator or controller that makes this object. A NodePool's owner does not count."""
    owners = [
        o for o in mappings(obj, "metadata", "ownerReferences") if o.get("kind") not in _TOOLS["ACM"][1]
    ]
    if kind.whole and owners:
        return f"{owners[0].get('kind')} {owners[0].get('name')}"
    return kind.reserved(ref, obj)


def other_tool(ref: Ref, obj: Object, live: LiveState) -> str | None:
    mark = annotations(obj).get(MARK)
    if mark not in (None, str(live.instance)) or ref in live.claimed:
        return f"gitsync instance {mark or live.claimed[ref]}"
    keys = {*labels(obj), *annotations(obj)}
    names = {name for name, owned in managers(obj) if owned}
    names.update(str(owner.get("kind")) for owner in mappings(obj, "metadata", "ownerReferences"))
    return next((tool for tool, (marks, agents) in _TOOLS.items() if marks & keys or agents & names), None)


def refusals(kind: Kind, desired: Desired, obj: Object, live: LiveState) -> Iterator[Finding]:
    """Why an object that gitsync does not manage yet may not be adopted."""
    if who := generator(kind, desired.ref, obj):
        yield desired.error("operator-owned", f"it belongs to {who}", "give yours another name")
    elif (tool := other_tool(desired.ref, obj, live)) and not desired.adopt:
        fix = f'make {tool} let go of it, then add the annotation {ADOPT}: "true" to this file'
        yield desired.error("managed-elsewhere", f"{tool} manages it", fix)
