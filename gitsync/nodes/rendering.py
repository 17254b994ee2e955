"""How MachineConfigs merge, and what a node does when the result changes.

See machine-config-operator's pkg/controller/common/helpers.go and pkg/daemon/update.go.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from gitsync.kinds.machineconfig import ignition
from gitsync.kinds.views import Leaf, token_diff, without
from gitsync.model.objects import Object, dig, labels, mapping, mappings
from gitsync.model.plan import Effect
from gitsync.model.words import listed
from gitsync.nodes.topology import CONFIG_ROLE

_NO_ACTION = ("/var/lib/kubelet/config.json", "/etc/nmstate/openshift")
_RELOADED = (
    "/etc/containers/registries.conf",
    "/etc/containers/registries.d",
    "/etc/containers/policy.json",
    "/etc/machine-config-daemon/no-reboot/containers-gpg.pub",
    "/etc/pki/ca-trust/source/anchors/openshift-config-user-ca-bundle.crt",
)
_BUILT_IN_POLICY: Object = {
    "files": [
        *({"path": path, "actions": [{"type": "None"}]} for path in _NO_ACTION),
        *({"path": path, "actions": [{"type": "Reload"}]} for path in _RELOADED),
    ],
    "sshkey": {"actions": [{"type": "None"}]},
}


@dataclass
class Rendered:
    arguments: list[str] = field(default_factory=list)
    system: Object = field(default_factory=dict)  # whatever always takes a reboot
    files: Object = field(default_factory=dict)
    units: dict[str, list[Any]] = field(default_factory=dict)
    core_user: list[Any] = field(default_factory=list)
    fixed: dict[str, list[Any]] = field(default_factory=dict)  # what cannot change after installation


class Action(NamedTuple):
    """`by_policy`: a node disruption policy could spare the nodes this reboot."""

    effect: Effect
    reason: str
    by_policy: bool = False


def _identities(value: Any) -> Any:
    if isinstance(value, Leaf):
        return value.identity
    return {key: _identities(item) for key, item in value.items()} if isinstance(value, dict) else value


def _strings(value: Any) -> list[str]:
    return [str(item) for item in value] if isinstance(value, list) else []


def render(configs: Iterable[Object]) -> Rendered:
    result = Rendered()
    in_order = sorted(
        configs, key=lambda c: (labels(c).get(CONFIG_ROLE) != "worker", str(dig(c, "metadata", "name")))
    )
    for config in in_order:
        spec = mapping(config, "spec")
        # Both lists are joined and compared as they are written.
        result.arguments += _strings(spec.get("kernelArguments"))
        extensions = [*result.system.get("extensions", ()), *_strings(spec.get("extensions"))]
        stated = {**without(spec, "config", "kernelArguments", "fips"), "extensions": extensions}
        result.system |= {key: value for key, value in stated.items() if value and value != "default"}
        if spec.get("fips"):
            result.fixed["FIPS mode"] = [True]
        _merge_ignition(result, _identities(ignition.view(mapping(spec, "config"))))
    return result


def _merge_ignition(result: Rendered, config: Object) -> None:
    for path, file in mapping(config, "storage", "files").items():
        result.files[path] = {**result.files.get(path, {}), "overwrite": True, **file}
    for name, unit in mapping(config, "systemd", "units").items():
        result.units.setdefault(name, []).append(unit)
    for name, user in mapping(config, "passwd", "users").items():
        (result.core_user if name == "core" else result.fixed.setdefault(f"user {name}", [])).append(user)
    rest = {**without(mapping(config, "storage"), "files"), **without(mapping(config, "passwd"), "users")}
    for name, part in rest.items():
        if part:
            result.fixed.setdefault(name, []).append(part)
    if extra := mapping(config, "kernelArguments"):
        result.system.setdefault("Ignition kernel arguments", []).append(extra)


def differing(before: Object, after: Object) -> list[str]:
    return sorted(key for key in {*before, *after} if before.get(key) != after.get(key))


def action(before: Rendered, after: Rendered, policy: Object) -> Action | None:
    """`policy` is the cluster's effective node disruption policy. It adds to the built-in one."""
    if before.arguments != after.arguments:
        return Action(Effect.REBOOT, f"kernel arguments: {token_diff(before.arguments, after.arguments)}")
    if parts := differing(before.system, after.system) + differing(before.fixed, after.fixed):
        return Action(Effect.REBOOT, f"changes {listed(parts)}")
    steps = {path: _file_steps(path, policy) for path in differing(before.files, after.files)}
    for name in differing(before.units, after.units):
        rules = [rule for rule in mappings(policy, "units") if rule.get("name") == name]
        steps[name] = _steps(rules[0] if rules else {})
    if before.core_user != after.core_user:
        steps["SSH keys"] = _steps(mapping(policy, "sshkey") or _BUILT_IN_POLICY["sshkey"])
    if rebooting := [name for name, taken in steps.items() if "Reboot" in taken]:
        return Action(Effect.REBOOT, f"changes {listed(rebooting)}", by_policy=True)
    if live := [name for name, taken in steps.items() if taken != {"None"}]:
        drains = any(steps[name] & {"Drain", "Special"} or name == _RELOADED[0] for name in live)
        return Action(Effect.RETUNE, f"changes {listed(live)} without a reboot" + ("; may drain" * drains))
    return None


def _steps(rule: Object) -> set[str]:
    return {str(step.get("type")) for step in mappings(rule, "actions")} or {"Reboot"}


def _file_steps(path: str, policy: Object) -> set[str]:
    rules = [*mappings(policy, "files"), *_BUILT_IN_POLICY["files"]]
    covering = [rule for rule in rules if f"{path}/".startswith(str(rule.get("path")).rstrip("/") + "/")]
    return _steps(max(covering, key=lambda rule: len(str(rule.get("path"))), default={}))
