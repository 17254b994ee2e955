"""Whether the machine config daemon reboots a node to get from one rendered configuration to another."""

from posixpath import normpath

from gitsync.model.objects import Object, mapping, mappings
from gitsync.sandbox.simulator.view import View

#: What spares a reboot where there are no node disruption policies, as in a hosted cluster.
BUILT_IN: Object = {
    "files": [
        {"path": path}
        for path in (
            "/var/lib/kubelet/config.json",
            "/etc/nmstate/openshift",
            "/etc/containers/registries.conf",
            "/etc/containers/registries.d",
            "/etc/containers/policy.json",
            "/etc/machine-config-daemon/no-reboot/containers-gpg.pub",
            "/etc/pki/ca-trust/source/anchors/openshift-config-user-ca-bundle.crt",
        )
    ]
}


def policies(view: View) -> Object:
    status = mapping(view.named("MachineConfiguration", "cluster"), "status", "nodeDisruptionPolicyStatus")
    return mapping(status, "clusterPolicies") or BUILT_IN


def reboots(old: Object | None, new: Object | None, rules: Object) -> bool:
    """A configuration that is not known is taken to differ."""
    if old is None or new is None:
        return True
    if any(
        old.get(key) != new.get(key) for key in ("kernelArguments", "extensions", "kernelType", "osImageURL")
    ):
        return True
    by_unit = {policy.get("name"): policy for policy in mappings(rules, "units")}
    found = [
        *(
            _closest(path, mappings(rules, "files"))
            for path in _changed(old, new, "storage", "files", "path")
        ),
        *(by_unit.get(name) for name in _changed(old, new, "systemd", "units", "name")),
        *(mapping(rules, "sshkey") for _ in _changed(old, new, "passwd", "users", "name")),
    ]
    return any(
        policy is None or any(action.get("type") == "Reboot" for action in mappings(policy, "actions"))
        for policy in found
    )


def _changed(old: Object, new: Object, section: str, field: str, key: str) -> list[str]:
    a, b = ({item.get(key): item for item in mappings(spec, "config", section, field)} for spec in (old, new))
    return [str(name) for name in a.keys() | b.keys() if a.get(name) != b.get(name)]


def _closest(path: str, file_policies: list[Object]) -> Object | None:
    covering = [
        policy
        for policy in file_policies
        if path == policy["path"] or path.startswith(normpath(policy["path"]) + "/")
    ]
    return max(covering, key=lambda policy: len(policy["path"]), default=None)
