"""The kinds that affect nodes and that gitsync does not model, and how to spot any node kind in a text."""

import re
from typing import Any

from gitsync.kinds.table import KINDS
from gitsync.model.objects import dig

ACM = "policy.open-cluster-management.io"
POLICIES = ("Policy", "ConfigurationPolicy")
_MCO = "machineconfiguration.openshift.io"
_MIRRORS = "changes each node's registry settings, which may drain it"
_CLUSTER_WIDE = "goes into every pool's configuration, which may reboot it"
RENDER_IT = "render it, and compare with --before and --after"

# By API group. An object that gitsync manages is never looked up here.
_EFFECTS: dict[str, dict[str, str]] = {
    "": {"Node": "has the labels that decide the node's pool and tuning"},
    _MCO: {
        "MachineConfigPool": "decides which nodes get which MachineConfigs, so nodes may reboot",
        "MachineOSConfig": "sets a pool's operating system image, so its nodes may reboot",
        "PinnedImageSet": "makes a pool's nodes pull and keep images",
    },
    "operator.openshift.io": {
        "MachineConfiguration": "decides which changes reboot a node",
        "ImageContentSourcePolicy": _MIRRORS,
        "Network": "configures each node's network, which may reboot it",
    },
    "config.openshift.io": {
        **dict.fromkeys(
            ("ImageDigestMirrorSet", "ImageTagMirrorSet", "ImageContentPolicy", "Image"), _MIRRORS
        ),
        **dict.fromkeys(("ClusterImagePolicy", "ImagePolicy"), "changes each node's signature policy"),
        **dict.fromkeys(("APIServer", "FeatureGate", "Infrastructure", "Network", "Proxy"), _CLUSTER_WIDE),
        "ClusterVersion": "may start an upgrade, which reboots every node",
    },
    "sriovnetwork.openshift.io": dict.fromkeys(
        ("SriovNetworkNodePolicy", "SriovNetworkPoolConfig"), "may drain and reboot the nodes that it selects"
    ),
    "nmstate.io": {"NodeNetworkConfigurationPolicy": "changes the network of the nodes that it selects"},
    "nodetopology.openshift.io": {"NUMAResourcesOperator": "may add a MachineConfig, so nodes may reboot"},
    "compliance.openshift.io": {"ComplianceRemediation": "may add a MachineConfig, so nodes may reboot"},
    "machine.openshift.io": dict.fromkeys(
        ("MachineSet", "ControlPlaneMachineSet"), "adds, labels or replaces nodes"
    ),
    "hypershift.openshift.io": {
        "HostedCluster": "goes into each NodePool's configuration, which may replace nodes"
    },
    ACM: {"PolicyGenerator": f"generates Policies that may hold tuning; {RENDER_IT}"},
    "ran.openshift.io": {
        "PolicyGenTemplate": f"generates Policies that may hold tuning; {RENDER_IT}",
        "SiteConfig": "sets a cluster's nodes and their first MachineConfigs",
        "ClusterGroupUpgrade": "enforces Policies, so nodes may reboot",
    },
    "siteconfig.open-cluster-management.io": {
        "ClusterInstance": "sets a cluster's nodes and their first MachineConfigs"
    },
    "lca.openshift.io": {"ImageBasedUpgrade": "upgrades the node, which reboots it"},
}
_KIND = re.compile(r"""\bkind["']?\s*:\s*["']?(\w+)""")
_GROUP = re.compile(r"""\bapiVersion["']?\s*:\s*["']?([a-z0-9.-]+)/""")


def group_of(value: Any) -> str:
    return str(dig(value, "apiVersion")).rpartition("/")[0]


def effect_of(group: str, kind: str) -> str | None:
    """What a kind that gitsync does not model does to nodes, as the rest of a sentence about it."""
    return _EFFECTS.get(group, {}).get(kind)


def _is_node_kind(group: str, kind: str) -> bool:
    """The core group is left out: most ConfigMaps have nothing to do with nodes."""
    return bool(group) and (bool(effect_of(group, kind)) or (kind in KINDS and KINDS[kind].group == group))


def kinds_in_text(text: str) -> list[tuple[str, str]]:
    """The group and name of each node kind in text that need not be valid YAML, such as a template."""
    groups, kinds = set(_GROUP.findall(text)), set(_KIND.findall(text))
    groups &= {*_EFFECTS, *(kind.group for kind in KINDS.values())}
    return sorted((group, kind) for group in groups for kind in kinds if _is_node_kind(group, kind))


def kinds_within(value: Any) -> set[str]:
    """The node kinds of the manifests at any depth of a value, also of those that are held as text."""
    if isinstance(value, str):
        return {kind for _, kind in kinds_in_text(value)} if "kind" in value else set()
    found: set[str] = set()
    if isinstance(value, dict):
        # A mere reference to an object has no metadata.
        if "metadata" in value and _is_node_kind(group_of(value), kind := str(value.get("kind"))):
            found.add(kind)
        value = [item for key, item in value.items() if key not in ("metadata", "status")]
    return found.union(*map(kinds_within, value)) if isinstance(value, list) else found
