"""Chooses the live objects that belong in a repository, and makes tidy manifests of them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from gitsync.diff import ownership
from gitsync.diff.compare import differences, schema_of
from gitsync.diff.draft import state_of
from gitsync.kinds import pool
from gitsync.kinds.hypershift.carried import CARRIED
from gitsync.kinds.kind import Kind
from gitsync.kinds.machineconfig.ignition import credential_in
from gitsync.kinds.schema import ANYTHING, with_defaults, without_nulls
from gitsync.kinds.table import KINDS
from gitsync.model.desired import ADOPT, MARK, DesiredState
from gitsync.model.findings import Finding, Severity
from gitsync.model.live import LiveState
from gitsync.model.objects import Object, Ref, annotations, dig, managers, mapping, same
from gitsync.nodes.hosted.content import users
from gitsync.nodes.hosted.documents import REGISTRY_KINDS, manifests
from gitsync.runtime.credentials import has_secret

_INSTALLER = "cluster-bootstrap"
_INSTALLED = re.compile(
    r"99-(assisted-installer-)?(master|worker|arbiter)-(ssh|fips|disable-hyperthreading)|99-installer-ignition-.+"
)
_CONTROLLER = re.compile(rf".+-(operator|controller)|{_INSTALLER}")
# What tools and operators put on an object for their own bookkeeping.
_TRACKING = re.compile(
    r"(.+\.)?(argoproj\.io|fluxcd\.io|open-cluster-management\.io|helm\.sh|kubectl\.kubernetes\.io)/.+"
    r"|app\.kubernetes\.io/(instance|managed-by)|machineconfiguration\.openshift\.io/mc-name-suffix"
)
_TUNING_KINDS = (*CARRIED["tuning"], *CARRIED["config"], *REGISTRY_KINDS)


@dataclass
class Export:
    """A cluster's tuning as manifests. `left` gives the reason for each object that has no manifest."""

    manifests: dict[Ref, Object] = field(default_factory=dict)
    left: dict[Ref, str] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)

    def warning(self, rule: str, cause: str, fix: str, ref: Ref | None = None) -> None:
        self.findings.append(Finding(Severity.WARNING, rule, cause, fix, ref=ref))


def exported(live: LiveState, known: DesiredState, *, adopt: bool, credentials: bool) -> Export:
    """`known` is what the repository already has for this cluster."""
    result, named = Export(), users(state_of(live))
    recorded = {entry.ref for entry in live.record.objects} if live.record else set()
    for gap in dict.fromkeys(gap for kind, gap in live.unknown.items() if kind in KINDS):
        result.warning(
            "import-incomplete", f"{gap}, so those are missing", "grant that right and import again"
        )
    for ref in sorted(ref for ref in live.objects if ref.kind in KINDS):
        kind, obj = KINDS[ref.kind], live.objects[ref]
        stated = known.objects.get(ref) or known.unapplied.get(ref)
        schema = schema_of(kind, live)
        # What this instance manages stays its own, whatever traces an earlier owner has left.
        ours = annotations(obj).get(MARK) == str(live.instance) if kind.whole else ref in recorded
        tool = None if ours else ownership.other_tool(ref, obj, live)
        manifest = _manifest(kind, ref, obj, schema, ours=ours, adopt=tool is not None)
        if stated and not differences(kind, obj, stated.manifest, schema)[0]:
            result.left[ref] = "already in the repository"
        elif why := _unfit(kind, ref, obj, manifest, used=ours or ref in named):
            result.left[ref] = why
        elif not (ours or tool) and (who := _maker(kind, ref, obj)):
            result.left[ref] = f"made by {who}"
        elif tool and not adopt:
            result.left[ref] = f"managed by {tool}; --adopt imports them"
        elif (where := _credential(manifest)) and not credentials:
            result.left[ref] = "may hold credentials; --include-credentials imports them"
            cause = f"{where} looks as if it holds a credential, so the object is left out"
            pruned = "this instance manages it and a sync would prune it, so add it before you sync"
            fix = pruned if ours and not stated else "keep it out of Git, or pass --include-credentials"
            result.warning("holds-credentials", cause, fix, ref)
        else:
            result.manifests[ref] = manifest
            if where:
                cause = f"{where} looks as if it holds a credential"
                result.warning("holds-credentials", cause, "look at the file before you commit it", ref)
    return result


def _unfit(kind: Kind, ref: Ref, obj: Object, manifest: Object, *, used: bool) -> str | None:
    """Why no repository should have this object."""
    if who := ownership.generator(kind, ref, obj):
        return f"owned by {who}"
    if kind is pool.KIND and ref.name in pool.BUILT_IN and not used:
        return "made by the installer"
    if dig(obj, "metadata", "deletionTimestamp"):
        return "being deleted"
    if not kind.accepts(obj) or (kind.embeds and not used and not any(map(_is_tuning, _embedded(manifest)))):
        return "not node tuning"
    return None if manifest[kind.body] or kind.creatable else "no tuning to manage"


def _by_controllers(obj: Object, prefix: str) -> str | None:
    """The controller that wrote these paths, unless someone else has had a hand in them."""
    names = [name for name, owned in managers(obj) if any(f"{path}/".startswith(prefix) for path in owned)]
    return names[0] if names and all(map(_CONTROLLER.fullmatch, names)) else None


def _maker(kind: Kind, ref: Ref, obj: Object) -> str | None:
    # The Machine Config Operator has a hand in every pool, but not in its choice of nodes.
    decisive = "spec/nodeSelector/" if kind is pool.KIND else f"{kind.body}/" if kind.whole else None
    writer = decisive and _by_controllers(obj, decisive)
    installed = writer == _INSTALLER or (kind.name == "MachineConfig" and _INSTALLED.fullmatch(ref.name))
    return "the installer" if installed else writer


def _manifest(kind: Kind, ref: Ref, obj: Object, schema: Object, *, ours: bool, adopt: bool) -> Object:
    metadata: Object = {"name": ref.name, **({"namespace": ref.namespace} if ref.namespace else {})}
    for part in kind.metadata:
        # A key that gitsync wrote would be taken off the object if the file lacked it.
        written = ownership.our_keys(obj, part)
        pairs = mapping(obj, "metadata", part).items()
        if kept := {k: v for k, v in pairs if k != MARK and (k in written or not _TRACKING.fullmatch(k))}:
            metadata[part] = kept
    if adopt:
        metadata["annotations"] = {**metadata.get("annotations", {}), ADOPT: "true"}
    body = without_nulls(mapping(obj, kind.body))
    if not kind.whole:
        body = {
            key: value
            for key, value in body.items()
            if kind.manages(key) and (ours or adopt or not _by_controllers(obj, f"{kind.body}/{key}/"))
        }
    head = {"apiVersion": kind.api_version, "kind": kind.name, "metadata": metadata}
    return {**head, kind.body: _tidied(body, schema)}


def _tidied(value: Any, schema: Object) -> Any:
    """Without what the server would fill in, and with an item's name first: the server sorts keys."""
    if isinstance(value, list):
        return [_tidied(item, schema.get("items", ANYTHING)) for item in value]
    if not isinstance(value, dict):
        return value
    kept = {}
    for key in sorted(value, key=lambda key: key not in ("name", "path", "profile")):
        part = schema.get("properties", {}).get(key, ANYTHING)
        if "default" not in part or not same(value[key], with_defaults(part["default"], part)):
            kept[key] = _tidied(value[key], part)
    return kept


def _embedded(manifest: Object) -> list[Object]:
    return [inner for key in CARRIED for inner in manifests(dig(manifest, "data", key) or "") or ()]


def _is_tuning(manifest: Object) -> bool:
    return manifest.get("kind") in _TUNING_KINDS


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
    elif isinstance(value, str):
        yield value


def _credential(manifest: Object) -> str | None:
    for each in (manifest, *_embedded(manifest)):
        if where := credential_in(dig(each, "spec", "config")):
            return f"the {where}"
    return "its text" if any(map(has_secret, _texts(manifest))) else None
