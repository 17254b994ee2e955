"""Objects that carry another tool's labels, annotations and field manager. No such tool runs here."""

import json

import pytest

from gitsync.sandbox.admin import identify
from tests.support import manifests as m
from tests.support.results import actions, managed_writes, rules, synced

ADOPT = {"gitsync/adopt": "true"}
FLUX = {"kustomize.toolkit.fluxcd.io/name": "tuning", "kustomize.toolkit.fluxcd.io/namespace": "flux-system"}
ARGO = {"argocd.argoproj.io/tracking-id": "tuning:/ConfigMap:clusters/one"}
# The tool, how it writes, its field manager, and its marks.
TOOLS = [
    ("Argo CD", "create", "argocd-controller", {"annotations": ARGO}),
    ("Argo CD", "apply", "argocd-controller", {"labels": {"app.kubernetes.io/instance": "tuning"}}),
    ("Flux", "apply", "kustomize-controller", {"labels": FLUX}),
    ("ACM", "create", "config-policy-controller", {}),
    ("Helm", "create", "helm", {"annotations": {"meta.helm.sh/release-name": "tuning"}}),
]


def objects(ratio=55, **metadata):
    text = m.profile({"vm.dirty_ratio": ratio})
    return [
        m.config_map("one", m.tuned("one", text), **metadata),
        m.tuned("two", text, **metadata),
        m.pool("web", ["one"], **metadata),
    ]


def live(cluster):
    return [cluster.admin.get(*identify(obj)) for obj in objects()]


def substance(found):
    return [(obj["metadata"]["uid"], obj.get("spec"), obj.get("data")) for obj in found]


def hand_over(project, cluster, owner):
    before = live(cluster)
    project.write("a.yaml", objects())
    cluster.clear_audit()
    refused = project.sync()
    assert (refused.code, rules(refused), managed_writes(cluster)) == (2, ["managed-elsewhere"] * 3, [])
    assert all(f"{owner} manages it" in finding["message"] for finding in refused.json["findings"])

    project.write("a.yaml", objects(annotations=ADOPT))
    adopted = synced(project.sync())
    assert ([change["adoptedFrom"] for change in adopted.json["changes"]], adopted.json["impact"]) == (
        [owner] * 3,
        [],
    )
    assert substance(live(cluster)) == substance(before)
    assert "gitsync/adopt" not in json.dumps(live(cluster))

    # From now on they are gitsync's, with or without the annotation.
    project.write("a.yaml", objects(40))
    assert len(actions(synced(project.sync()))) == 2
    assert [obj["metadata"]["uid"] for obj in live(cluster)] == [obj["metadata"]["uid"] for obj in before]
    assert "delete" not in [verb for verb, _, _ in managed_writes(cluster)]


@pytest.mark.parametrize(("tool", "verb", "manager", "marks"), TOOLS)
def test_refused_by_default_and_adopted_on_request(project, cluster, tool, verb, manager, marks):
    *whole, pool = objects(**marks)
    for obj in whole:
        getattr(cluster.admin, verb)(obj, manager)
    cluster.admin.apply(pool, manager)
    hand_over(project, cluster, tool)
    for part, pairs in marks.items():
        assert all(pairs.items() <= obj["metadata"][part].items() for obj in live(cluster))


def test_a_handover_from_another_instance(project, cluster):
    project.write("a.yaml", objects())
    synced(project.sync("--name", "old"))
    hand_over(project, cluster, "gitsync instance gitsync/old")
    # The old instance must not prune what it has lost.
    project.write("a.yaml", m.config_map("other"))
    before = substance(live(cluster))
    synced(project.sync("--name", "old"))
    assert substance(live(cluster)) == before


def test_an_operators_object_is_refused_even_on_request(project, cluster):
    owned = m.tuned("owned")
    owned["metadata"]["ownerReferences"] = [
        {"apiVersion": "example.com/v1", "kind": "Site", "name": "a", "uid": "1"}
    ]
    cluster.admin.create(owned)
    for name in ("owned", "default"):
        project.write("a.yaml", m.tuned(name, annotations=ADOPT))
        result = project.sync()
        assert (result.code, set(rules(result, "error")), managed_writes(cluster)) == (
            2,
            {"operator-owned"},
            [],
        )


def stream(manifests):
    return "\n---\n".join(map(json.dumps, manifests))


def test_validate_reads_standard_input(offline):
    assert offline.run("validate", "-", stdin=stream(objects())).code == 0
    result = offline.run("validate", "-", "-o", "json", stdin=stream([m.tuned("a", "[sysctl]\nno value\n")]))
    assert (result.code, [finding["file"] for finding in result.json["findings"]]) == (2, ["<stdin>"])


def test_a_diff_of_standard_input_refuses_and_removes_nothing(project, cluster):
    project.write("a.yaml", m.config_map("ours"))
    synced(project.sync())
    for obj in objects(annotations=ARGO):
        cluster.admin.apply(obj, "argocd-controller")
    cluster.clear_audit()
    assert project.run("diff", "-", stdin=stream(objects())).code == 0
    rendered = [m.config_map("one", m.tuned("one", m.profile(cmdline="nosmt"))), *objects()[1:]]
    result = project.run("diff", "-", "-o", "json", stdin=stream(rendered))
    assert (result.code, rules(result), actions(result)) == (1, [], {("modified", "ConfigMap", "one")})
    assert [(i["pool"], i["effect"], i["count"]) for i in result.json["impact"]] == [
        ("clusters/web", "replace", 12)
    ]
    assert cluster.audit() == []
