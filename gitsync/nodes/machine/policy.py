"""What a node does about a changed file, unit or SSH key. See pkg/daemon/update.go of the operator."""

import posixpath
from dataclasses import dataclass, field

from gitsync.model.objects import Object, mapping, mappings
from gitsync.nodes.releases import DISRUPTION_POLICIES, MORE_FILES_SPARE_REBOOT, Release

REGISTRIES = "/etc/containers/registries.conf"
SIGNATURE_POLICY = "/etc/containers/policy.json"
REBOOT, NOTHING = frozenset({"Reboot"}), frozenset({"None"})
_FILES = {
    "/var/lib/kubelet/config.json": NOTHING,
    "/etc/kubernetes/kubelet-ca.crt": NOTHING,
    REGISTRIES: frozenset({"Special"}),
    SIGNATURE_POLICY: frozenset({"Reload"}),
    "/etc/machine-config-daemon/no-reboot/containers-gpg.pub": frozenset({"Reload"}),
    "/etc/pki/ca-trust/source/anchors/openshift-config-user-ca-bundle.crt": frozenset({"Restart"}),
}
_FOLDERS = {"/etc/nmstate/openshift": NOTHING, "/etc/containers/registries.d": frozenset({"Reload"})}


def _actions(rule: Object) -> frozenset[str]:
    return frozenset(str(action.get("type")) for action in mappings(rule, "actions"))


def _covers(stated: str, path: str) -> bool:
    """As the operator cleans paths, `/` covers nothing, and nothing covers a name with a final slash."""
    return path == stated or path.startswith("/" + posixpath.normpath(stated).lstrip("/") + "/")


@dataclass(frozen=True)
class DisruptionPolicy:
    """A cluster's effective node disruption policy. Without one, the daemon has rules of its own."""

    release: Release
    stated: Object = field(default_factory=dict)
    unknown: str = ""  # why it could not be read

    def for_file(self, path: str) -> frozenset[str]:
        if self.stated:
            covering = [
                rule for rule in mappings(self.stated, "files") if _covers(str(rule.get("path")), path)
            ]
            closest = max(covering, key=lambda rule: len(str(rule.get("path"))), default=None)
            return _actions(closest) if closest else REBOOT
        if (folder := posixpath.dirname(path)) in _FOLDERS and self.release.has(MORE_FILES_SPARE_REBOOT):
            return _FOLDERS[folder]
        return _FILES.get(path, REBOOT)

    def for_unit(self, name: str) -> frozenset[str]:
        rules = (rule for rule in mappings(self.stated, "units") if rule.get("name") == name)
        return next(map(_actions, rules), REBOOT)

    def minds_unit_order(self) -> bool:
        """Without policies, the daemon compares the units as one list."""
        return not self.stated and not self.release.has(DISRUPTION_POLICIES)

    def for_users(self) -> frozenset[str]:
        return _actions(mapping(self.stated, "sshkey")) or NOTHING
