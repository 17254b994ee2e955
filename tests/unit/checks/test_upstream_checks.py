"""The checks and the built-in schemas, held against the operators' own CRDs and manifests."""

import os
from pathlib import Path

from ruamel.yaml import YAML

from gitsync.kinds.schema import essentials
from gitsync.kinds.table import KINDS

CRDS = Path(os.environ["GITSYNC_TEST_CRDS"])
# What each file gives when it is validated alone.
FINDINGS = {
    # The operator itself marks a Tuned that matches on pods as not valid.
    "elasticsearch.yaml": [("warning", "pod-match")],
    "ingress.yaml": [("warning", "pod-match")],
    # Each includes a profile of another file.
    "kernel_parameter_add_rm-child.yaml": [("warning", "unknown-profile")],
    "cause_tuned_failure.yaml": [("warning", "unknown-profile")],
    # These are the operator's output. Their profiles raise nothing.
    "default-tuned.yaml": [("error", "operator-owned")],
    "generated-tuned.yaml": [("error", "operator-owned")],
}


def findings(project, *files):
    project.write("upstream.yaml", "\n---\n".join(file.read_text() for file in files))
    return [(f["severity"], f["rule"]) for f in project.run("validate", "-o", "json").json["findings"]]


def test_upstream_manifests(offline):
    files = sorted((CRDS.parent / "manifests").rglob("*.yaml"))
    assert len(files) > 20
    assert {file.name: found for file in files if (found := findings(offline, file))} == FINDINGS
    conflicting = [file for file in files if file.name.startswith("conflict-")]
    assert ("error", "profile-conflict") in findings(offline, *conflicting)


def differences(ours, theirs, path):
    if ours.get("x-kubernetes-preserve-unknown-fields"):
        return
    # In a NodePool's reference, the default name "" is refused instead.
    keys = ("type", "enum") if path.startswith("NodePool") else ("type", "enum", "default")
    yield from (f"{path}: {key}" for key in keys if ours.get(key) != theirs.get(key))
    mine, other = (
        {
            **schema.get("properties", {}),
            **{k: schema[k] for k in ("items", "additionalProperties") if k in schema},
        }
        for schema in (ours, theirs)
    )
    yield from (f"{path}.{name}" for name in mine.keys() ^ other.keys())
    for name in mine.keys() & other.keys():
        yield from differences(mine[name], other[name], f"{path}.{name}")


def test_built_in_schemas_have_the_fields_and_defaults_of_the_crds():
    found = {}
    for file in CRDS.glob("*.yaml"):
        spec = YAML(typ="safe").load(file)["spec"]
        if kind := KINDS.get(spec["names"]["kind"]):
            (version,) = (v for v in spec["versions"] if f"{spec['group']}/{v['name']}" == kind.api_version)
            theirs = essentials(version["schema"]["openAPIV3Schema"]["properties"]["spec"])
            if kind.fields:
                theirs["properties"] = {name: theirs["properties"][name] for name in kind.fields}
            found[kind.name] = sorted(differences(kind.schema, theirs, kind.name))
    intended = {
        "MachineConfigPool": [
            "MachineConfigPool.configuration",
            "MachineConfigPool.paused",
        ],  # never from Git
        "Node": ["Node.cgroupMode: enum"],  # older releases than these CRDs' also take v1
    }
    assert found == {name: intended.get(name, []) for name in KINDS if name != "ConfigMap"}
