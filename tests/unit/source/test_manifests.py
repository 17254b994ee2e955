"""What the loader makes of one file."""

import json
import textwrap

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gitsync.source.loader import load_stream
from gitsync.yaml.reader import read_documents
from gitsync.yaml.writer import dump
from tests.support.trees import TUNED, config_map, loaded, manifests, pool, remarks, replacements

VALUE = read_documents(TUNED)[0].value
HOME = "openshift-cluster-node-tuning-operator"
CLEAN = {f"Tuned {HOME}/web": VALUE | {"metadata": VALUE["metadata"] | {"namespace": HOME}}}
NOISE = """\
  uid: 6f0c
  resourceVersion: "12"
  creationTimestamp: 2026-01-01T10:00:00Z
  managedFields: [{manager: kubectl, fieldsV1: {"f:spec": {}}}]
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: "{}"
    gitsync/managed-by: gitsync/gitsync
status: {conditions: []}
spec:
"""
LIST = "apiVersion: v1\nkind: List\nitems:\n-\n" + textwrap.indent(TUNED, "  ")
TYPED_LIST = {
    "apiVersion": VALUE["apiVersion"],
    "kind": "TunedList",
    "items": [{"metadata": VALUE["metadata"], "spec": VALUE["spec"]}],
}
MACHINE_CONFIG = """\
apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfig
metadata: {name: 50-web, namespace: pointless}
spec:
  config:
    storage: {files: [{path: /etc/a, mode: 0644}]}
    systemd: {units: [{name: a.service, enabled: yes, contents: "ExecStart=inspect {{.Id}} $HOME ${X}"}]}
"""


def stream(text):
    return load_stream(text.encode(), "a.yaml")


def other(version, kind):
    return f"apiVersion: {version}\nkind: {kind}\nmetadata: {{name: web}}\n"


def annotated(pairs):
    return TUNED.replace("spec:", f"  annotations: {{{pairs}}}\nspec:")


VARIANTS = {
    "clean.yaml": TUNED,
    "bom.yaml": TUNED.encode("utf-8-sig"),
    "crlf.yaml": TUNED.replace("\n", "\r\n"),
    "powershell.yaml": TUNED.replace("\n", "\r\n").encode("utf-16"),
    "no-final-newline.yaml": TUNED.rstrip(),
    "any/folder/UPPER.YML": TUNED,
    "empty-documents.yaml": f"---\n---\n{TUNED}---\n# nothing\n---\n",
    "anchors.yaml": TUNED.replace("  name: web", "  <<: {name: &n web}", 1).replace("le: web", "le: *n"),
    "list.yaml": LIST,
    "typed-list.json": json.dumps(TYPED_LIST),
    "exported.yaml": TUNED.replace("spec:\n", NOISE),
    "tabs.json": json.dumps(VALUE, indent="\t"),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_a_variant_gives_what_the_clean_file_gives(tmp_path, name):
    repository = loaded(tmp_path, {name: VARIANTS[name], "comments.yaml": "# only\n", "empty.yml": ""})
    assert (manifests(repository), remarks(repository)) == (CLEAN, [])


def test_a_machine_config_is_read_as_kubectl_reads_it():
    repository = stream(MACHINE_CONFIG)
    manifest = manifests(repository)["MachineConfig 50-web"]
    assert manifest["spec"]["config"]["storage"]["files"][0]["mode"] == 420
    assert manifest["spec"]["config"]["systemd"]["units"][0]["enabled"] is True
    assert (manifest["metadata"], remarks(repository)) == ({"name": "50-web"}, [])


@pytest.mark.parametrize(
    ("old", "new", "rule", "line", "advice"),
    [
        ("team: nodes", "team: yes", "not-a-string", 6, "quotes"),
        ("team: nodes", "team: 1.10", "not-a-string", 6, "quotes"),
        ("team: nodes", "team:", "not-a-string", 6, "quotes"),
        ("team: nodes", "on: nodes", "non-string-key", 6, "quotes"),
        ("team: nodes", "team: a\n    team: b", "duplicate-key", 7, "keep one"),
        ("    team: nodes", "\tteam: nodes", "tab-indent", 6, "spaces"),
        ("    team: nodes", "<<<<<<< HEAD", "merge-conflict", 6, "resolve"),
        ("team: nodes", "team: two words", "invalid-metadata", 6, "63"),
        ("team: nodes", "a/b/c: x", "invalid-metadata", 6, "prefix"),
        ("team: nodes", "- team", "invalid-metadata", 5, "pairs"),
        ("team: nodes", "gitsync/adopt: 'true'", "unknown-instruction", 6, "annotation"),
        ("team: nodes", "role: $mcp", "not-rendered", 6, "rendered"),
        ("role: web", "role: $mcp", "not-rendered", 17, "rendered"),
        ("role: web", "example.com/${ROLE}: ''", "not-rendered", 17, "rendered"),
        ("role: web", "role: '{{ .Values.x }}'", "not-rendered", 17, "rendered"),
        ("role: web", "role: {{ .Values.x }}", "not-rendered", 17, "rendered"),
        ("=55", "={{ .Values.x }}", "not-rendered", 14, "rendered"),
        ("name: web", "name: web-${ZONE}", "not-rendered", 4, "rendered"),
        ("name: web", "name: Web", "invalid-metadata", 4, "small letters"),
        ("name: web", "name: 99", "not-a-string", 4, "quotes"),
        ("name: web", "name: web\n  namespace: a.b", "invalid-metadata", 5, "63"),
        ("  name: web\n", "", "missing-field", 3, "add"),
        ("kind: Tuned", "kind: Tunde", "unknown-kind", 2, "'Tuned'"),
        ("kind: Tuned", "kind: tuned", "unknown-kind", 2, "'Tuned'"),
        ("kind: Tuned", "kind: \uff34\uff55\uff4e\uff45\uff44", "unknown-kind", 2, "'Tuned'"),
        ("kind: Tuned", "Kind: Tuned", "missing-field", 2, "write kind"),
        ("kind: Tuned\n", "", "missing-field", 1, "state it"),
        ("io/v1", "io/v2", "wrong-api-version", 1, "tuned.openshift.io/v1"),
        ("spec:", "sepc:", "unknown-key", 7, "'spec'"),
        ("labels:", "lables:", "unknown-key", 5, "'labels'"),
        ("spec:", "status:", "missing-field", 1, "spec:"),
    ],
)
def test_mistakes(old, new, rule, line, advice):
    repository = stream(TUNED.replace(old, new, 1))
    assert remarks(repository) == [f"error {rule} a.yaml:{line}"]
    assert advice in repository.findings[0].fix


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (other("v1", "Node"), "warning skipped-kind a.yaml:2"),
        (other("apps/v1", "Deployment"), "warning skipped-kind a.yaml:2"),
        (other("machineconfiguration.openshift.io/v1", "MachineConfigPool"), "warning skipped-kind a.yaml:2"),
        (other("kubelet.config.k8s.io/v1beta1", "KubeletConfiguration"), "warning skipped-kind a.yaml:2"),
        (other("machineconfiguration.openshift.io/v1", "MachineConfigs"), "error unknown-kind a.yaml:2"),
        (config_map(key="config.yaml", text="retention: 1d"), "warning skipped-kind a.yaml:2"),
        (config_map(key="tunning"), "error misspelt-key a.yaml:5"),
        (config_map(key="tuning.yaml"), "error misspelt-key a.yaml:5"),
        (config_map(key="config.yaml", text=MACHINE_CONFIG), "error misspelt-key a.yaml:5"),
        (config_map().replace("\ndata:", "\ndate:"), "error unknown-key a.yaml:4"),
        (config_map().replace(", namespace: clusters", ""), "error missing-namespace a.yaml:3"),
    ],
)
def test_a_skipped_document_keeps_its_name_from_pruning(text, expected):
    repository = stream(text)
    assert (remarks(repository), manifests(repository)) == ([expected], {})
    assert repository.clusters["default"].skipped == {"web"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("site_name: docs\n", "warning not-a-manifest a.yaml:1"),
        ("404 page not found\n", "error not-a-manifest a.yaml:1"),
        (LIST.replace("team: nodes", "team: yes"), "error not-a-string a.yaml:10"),
        (config_map(text=TUNED.replace("role: web", "role: $mcp")), "error not-rendered a.yaml:22"),
        (pool().replace("tuningConfig", "tuningconfig"), "error misspelt-key a.yaml:5"),
        (annotated("gitsync/adpot: 'true'"), "error unknown-instruction a.yaml:7"),
        (annotated("gitsync/adopt: please"), "error unknown-instruction a.yaml:7"),
        (annotated("owner: $TEAM"), "error not-rendered a.yaml:7"),
    ],
)
def test_other_remarks(text, expected):
    assert remarks(stream(text)) == [expected]


def test_instructions_are_lifted_out_of_the_manifest():
    text = annotated("gitsync/adopt: 'true', gitsync/ignore-warnings: 'one, two', note: costs $HOME")
    [desired] = stream(text).clusters["default"].objects.values()
    assert (desired.adopt, desired.silenced) == (True, {"one", "two"})
    assert desired.manifest["metadata"]["annotations"] == {"note": "costs $HOME"}


def test_of_a_whole_node_pool_only_the_references_are_kept():
    text = (
        pool("web", "a").replace("clusters}", "clusters, labels: {a: b}}") + "  replicas: 3\n  arch: amd64\n"
    )
    repository = stream(text)
    assert manifests(repository) == manifests(stream(pool("web", "a")))
    assert remarks(repository) == ["warning fields-left-alone a.yaml:6"]
    assert repository.findings[0].cause.endswith("spec.replicas, spec.arch, metadata.labels")
    assert not stream(
        text.replace("labels: {a: b}", "annotations: {gitsync/ignore-warnings: fields-left-alone}")
    ).findings


def test_a_kata_config_needs_no_spec():
    repository = stream(other("kataconfiguration.openshift.io/v1", "KataConfig"))
    assert (manifests(repository)["KataConfig web"]["spec"], remarks(repository)) == ({}, [])


SEEDED = settings(max_examples=150, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
SAMPLES = [TUNED, LIST, MACHINE_CONFIG, config_map(), pool("web", "a")]


@SEEDED
@given(st.sampled_from(SAMPLES), st.integers(0, 300), st.integers(0, 20), st.binary(max_size=8))
def test_no_bytes_crash_the_loader(sample, at, dropped, inserted):
    repository = load_stream(sample.encode()[:at] + inserted + sample.encode()[at + dropped :])
    assert all(finding.file and finding.fix for finding in repository.findings)


@pytest.mark.parametrize("sample", SAMPLES, ids=range(len(SAMPLES)))
def test_no_shape_crashes_the_loader(sample):
    for value in replacements(read_documents(sample)[0].value):
        assert all(finding.line and finding.fix for finding in stream(dump(value)).findings)
