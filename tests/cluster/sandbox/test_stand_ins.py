"""The stand-in CRDs, held against the upstream ones when the run has those."""

import re
from functools import cache

import pytest

from gitsync.model.errors import ClusterError
from gitsync.sandbox import fleet
from gitsync.sandbox.definitions import STAND_INS
from gitsync.yaml.reader import read_documents
from tests.support.apiserver import UPSTREAM_CRDS

OPEN = "x-kubernetes-preserve-unknown-fields"
ALIKE = (
    "type",
    "default",
    "nullable",
    "x-kubernetes-int-or-string",
    "x-kubernetes-list-type",
    "x-kubernetes-list-map-keys",
    "x-kubernetes-map-type",
)
LIMITS = ("enum", "format", "maxItems", "minimum", "minLength", "required")


@cache
def upstream_names():
    """The CRDs that the run has upstream's definition of. The others fall back on their stand-ins."""
    texts = [file.read_text() for file in UPSTREAM_CRDS.glob("*.yaml")] if UPSTREAM_CRDS else []
    return {name for text in texts for name in re.findall(r"(?m)^  name: (\S+)$", text)}


def stored_version(spec):
    (version,) = (version for version in spec["versions"] if version["storage"])
    return version


def differences(ours, theirs, path):
    """Where ours would store a valid object differently, or refuse it."""
    yield from (f"{path}: {key}" for key in ALIKE if ours.get(key) != theirs.get(key))
    yield from (f"{path}: {key}" for key in LIMITS if key in ours and ours[key] != theirs.get(key))
    mine, real = ours.get("properties", {}), theirs.get("properties", {})
    yield from (f"{path}.{name}: not upstream" for name in mine.keys() - real.keys())
    if not ours.get(OPEN):
        yield from (f"{path}.{name}: missing" for name in real.keys() - mine.keys())
        if theirs.get(OPEN):
            yield f"{path}: must keep unknown fields"
    yield from (
        f"{path}.{name}: default missing" for name in real.keys() - mine.keys() if "default" in real[name]
    )
    for name in mine.keys() & real.keys():
        yield from differences(mine[name], real[name], f"{path}.{name}")
    for key in ("items", "additionalProperties"):
        if key in ours or key in theirs:
            yield from differences(ours.get(key, {}), theirs.get(key, {}), f"{path}[]")


@pytest.mark.parametrize("file", sorted(STAND_INS.glob("*.yaml")), ids=lambda file: file.stem)
def test_a_stand_in_agrees_with_what_the_server_has(cluster, file):
    (document,) = read_documents(file.read_text())
    ours = document.value["spec"]
    theirs = cluster.admin.get("CustomResourceDefinition", "", document.value["metadata"]["name"])["spec"]
    mine, real = stored_version(ours), stored_version(theirs)
    assert (ours["scope"], ours["names"]["kind"]) == (theirs["scope"], theirs["names"]["kind"])
    assert (mine["name"], mine.get("subresources")) == (real["name"], real.get("subresources"))
    parts, real_parts = (version["schema"]["openAPIV3Schema"]["properties"] for version in (mine, real))
    assert not parts["spec"].get(OPEN)
    assert [found for name in parts for found in differences(parts[name], real_parts[name], name)] == []
    # Upstream's files describe apiVersion too, which shows whose definition the server has.
    assert ("apiVersion" in real_parts) == (document.value["metadata"]["name"] in upstream_names())


def test_deep_fields_are_kept_and_a_typo_under_spec_is_refused(cluster):
    pool = fleet.node_pool("deep")
    pool["spec"]["platform"]["agent"] = {"agentLabelSelector": {"matchLabels": {"rack": "1"}}}
    stored = fleet.add(cluster.admin, pool)["spec"]
    assert (stored["platform"], stored["arch"]) == (pool["spec"]["platform"], "amd64")
    pool["spec"]["tunningConfig"] = []
    with pytest.raises(ClusterError, match="tunningConfig: field not declared"):
        cluster.admin.apply(pool)
