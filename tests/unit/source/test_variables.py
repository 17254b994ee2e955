"""`vars` and gitsync/vars."""

import json

import pytest

from gitsync.source.manifests import file as parsing
from gitsync.yaml.reader import read_documents
from tests.support.programs import program
from tests.support.reviewing import PROFILE, foreign, propose
from tests.support.trees import TUNED, config_map, loaded, manifests, pool, remarks

RATIO = TUNED.replace("=55", "=${{ vars.ratio }}")
PAGES = PROFILE.replace("count: 4", 'count: "${{ vars.pages }}"').replace("0-1", "${{vars.cpus}}")
UNIT = foreign(
    "machineconfiguration.openshift.io/v1", "MachineConfig", body="spec:\n  config:\n    x: a ${{ vars.x }}"
)


def settings(*sites, **more):
    """Each site's variables are YAML."""
    clusters = "".join(
        f"  - {{name: s{at}, context: s{at}, vars: {{{own}}}}}\n" for at, own in enumerate(sites)
    )
    rest = "".join(f"{key}: {value}\n" for key, value in more.items())
    return {"gitsync.yaml": f"version: 1\n{rest}clusters:\n{clusters}"}


def only(repository, cluster="s0"):
    assert remarks(repository) == []
    [manifest] = manifests(repository, cluster).values()
    return manifest


def test_a_whole_value_keeps_its_type(tmp_path):
    repository = loaded(tmp_path, settings("pages: 4, cpus: 0-1", "pages: 8, cpus: '0'") | {"a.yaml": PAGES})
    assert only(repository) == read_documents(PROFILE)[0].value
    spec = only(repository, "s1")["spec"]
    assert (spec["cpu"]["reserved"], spec["hugepages"]["pages"][0]["count"]) == ("0", 8)


@pytest.mark.parametrize("written", ["55", "off", "0x0f", "1.10", "00000003"])
def test_within_text_a_value_reads_as_it_was_written(tmp_path, written):
    """So moving a value into a variable changes no byte in the cluster."""
    files = settings(f"ratio: {written}") | {"a.yaml": config_map(text=f"# kept\n{RATIO}")}
    assert only(loaded(tmp_path, files))["data"]["tuning"] == "# kept\n" + TUNED.replace("55", written)


@pytest.mark.parametrize("value", ["0", "a: b", "[x]", "x # y", "'\"", "*a", "true", "", "---", "\\1"])
def test_a_value_adds_no_structure_to_an_embedded_manifest(tmp_path, value):
    files = settings(f"pages: 4, cpus: {json.dumps(value)}") | {"a.yaml": config_map(text=PAGES)}
    [document] = read_documents(only(loaded(tmp_path, files))["data"]["tuning"])
    assert document.value == read_documents(PROFILE.replace("0-1", json.dumps(value)))[0].value


def test_a_value_adds_no_structure_to_the_kubelet_annotation(tmp_path):
    kubelet = '{"a": "${{ vars.a }}", "maxPods": "${{ vars.pods }}"}'
    note = f"  annotations:\n    kubeletconfig.experimental: '{kubelet}'\nspec:"
    files = settings("""a: '","b":"', pods: 9""") | {"a.yaml": PROFILE.replace("spec:", note)}
    text = only(loaded(tmp_path, files))["metadata"]["annotations"]["kubeletconfig.experimental"]
    assert json.loads(text) == {"a": '","b":"', "maxPods": 9}


@pytest.mark.parametrize(
    ("text", "rule", "line", "advice"),
    [
        (RATIO.replace("vars.ratio", "vars.ration"), "unknown-variable", 14, "'ratio'"),
        (config_map(text=RATIO.replace("vars.ratio", "vars.ration")), "unknown-variable", 19, "'ratio'"),
        (RATIO.replace("vars.ratio", "vars.zone"), "unknown-variable", 14, "has line, ratio"),
        (RATIO.replace("vars.ratio", "var.ratio"), "unknown-variable", 14, "vars.NAME"),
        (RATIO.replace("vars.ratio", "vars.ratio | int"), "unknown-variable", 14, "vars.NAME"),
        (TUNED.replace("team:", "${{ vars.ratio }}:"), "misplaced-variable", 6, "key"),
        (TUNED.replace("[sysctl]", "${{ vars.line }}"), "misplaced-variable", 13, "key="),
        (pool("web", "${{ vars.ratio }}"), "not-rendered", 5, "quotes"),
        (config_map(text=TUNED.replace("20", "[${{ vars.ratio }}]")), "embedded-yaml", 23, "quotes"),
    ],
)
def test_mistakes(tmp_path, text, rule, line, advice):
    repository = loaded(tmp_path, settings("ratio: 5, line: '[bootloader]'") | {"a.yaml": text})
    assert remarks(repository) == [f"error {rule} a.yaml:{line}"]
    assert advice in repository.findings[0].fix


def test_they_apply_only_where_some_are_defined(tmp_path):
    plain = loaded(tmp_path, settings("") | {"a.yaml": UNIT})
    assert only(plain)["spec"]["config"]["x"] == "a ${{ vars.x }}"
    shared = loaded(tmp_path, settings("x: 1", ""))
    assert [(each.rule, each.cluster) for each in shared.findings] == [("unknown-variable", "s1")]
    undefined = loaded(tmp_path, settings("") | {"a.yaml": RATIO})
    assert remarks(undefined) == ["error not-rendered a.yaml:14"]
    assert "`vars`" in undefined.findings[0].fix


def annotated(name, text):
    return pool(name, "web").replace(
        "clusters}", f"clusters, annotations: {{gitsync/vars: {json.dumps(text)}}}}}"
    )


def test_a_pool_overrides_its_cluster_for_a_library_tuning(tmp_path):
    pools = [pool("a", "web"), annotated("b", "ratio: 20"), annotated("c", "ratio: ${{ vars.high }}")]
    files = settings("ratio: 10, high: 30", tunings="lib") | {
        "lib/web.yaml": RATIO,
        "p.yaml": "---\n".join(pools),
    }
    repository = loaded(tmp_path, files)
    texts = [
        manifests(repository, "s0")[f"ConfigMap clusters/web-{name}"]["data"]["tuning"] for name in "abc"
    ]
    assert (remarks(repository), texts) == ([], [TUNED.replace("55", ratio) for ratio in ("10", "20", "30")])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ratio: 20", []),
        ("ration: 20", ["error unknown-variable lib/web.yaml:14"]),
        ("ratio: 20\nmore: [1]", ["error unknown-instruction p.yaml:3"]),
        ("ratio=20", ["error unknown-instruction p.yaml:3", "error not-rendered lib/web.yaml:14"]),
    ],
)
def test_a_pool_needs_no_variables_of_its_cluster(tmp_path, text, expected):
    files = settings("", tunings="lib") | {"lib/web.yaml": RATIO, "p.yaml": annotated("b", text)}
    assert remarks(loaded(tmp_path, files)) == expected


def test_what_kustomize_builds_is_filled_in(tmp_path, monkeypatch):
    (tmp_path / "kustomize").symlink_to(program("kustomize"))
    monkeypatch.setenv("PATH", str(tmp_path))
    files = {"kustomization.yaml": "resources: [a.yaml]", "a.yaml": PAGES}
    repository = loaded(tmp_path / "r", settings("pages: 4, cpus: 0-1", "page: 4, cpus: 0-1") | files)
    assert list(manifests(repository, "s0").values()) == [read_documents(PROFILE)[0].value]
    assert remarks(repository) == ["error unknown-variable a.yaml:12"]


def test_what_variables_add_is_limited(tmp_path):
    files = settings(f"x: {'x' * 4096}") | {"a.yaml": UNIT.replace("${{ vars.x }}", "${{ vars.x }}" * 5000)}
    assert remarks(loaded(tmp_path, files)) == ["error file-too-large a.yaml:6"]


def test_500_sites_parse_each_file_once_and_share_what_is_equal(tmp_path, monkeypatch):
    texts, read = [], parsing.read_documents
    monkeypatch.setattr(parsing, "read_documents", lambda text: texts.append(text) or read(text))
    sites = settings(*(f"pages: {at}, cpus: 0-1, ratio: {at % 2}" for at in range(500)))
    repository = loaded(tmp_path, sites | {"a.yaml": PAGES, "b.yaml": RATIO})
    objects = {id(each) for state in repository.clusters.values() for each in state.objects.values()}
    assert (remarks(repository), len(texts), len(objects)) == ([], 2, 502)


def test_a_diff_says_once_what_is_the_same_and_then_what_differs(offline):
    after = RATIO.replace("[sysctl]", "[sysctl]\n        vm.swappiness=1")
    propose(
        offline,
        settings("ratio: 10", "ratio: 20", "ratio: 20", "ratio: 55") | {"a.yaml": TUNED},
        {"a.yaml": after},
    )
    lines = offline.run("diff", "--base", "main").out.partition("\n\n")[0].splitlines()
    assert [" ".join(line.split()) for line in lines if "profile web" not in line] == [
        "Clusters s0, s1, s2, s3",
        "~ Tuned openshift-cluster-node-tuning-operator/web a.yaml:14",
        "the same on all 4 clusters:",
        "added [sysctl] vm.swappiness 1",
        "on s1, s2:",
        "modified [sysctl] vm.dirty_ratio 55 -> 20",
        "on s0:",
        "modified [sysctl] vm.dirty_ratio 55 -> 10",
        "on s3:",
        "nothing else",
    ]


@pytest.mark.parametrize(
    ("tuning", "text", "fix"),
    [
        (RATIO, "ration: 20", "did you mean 'ratio'?"),
        (RATIO, "ratio: 20\nzone: a", "they use ratio"),
        (TUNED, "ratio: 20", "remove it"),
    ],
)
def test_a_variable_of_a_pool_that_its_tunings_do_not_use_is_a_warning(tmp_path, tuning, text, fix):
    files = settings("ratio: 10", tunings="lib") | {"lib/web.yaml": tuning, "p.yaml": annotated("b", text)}
    repository = loaded(tmp_path, files)
    assert remarks(repository) == ["warning unused-variable p.yaml:3"]
    assert fix in repository.findings[0].fix


def test_diff_against_a_base_names_the_cluster_that_lacks_a_variable(offline):
    offline.write("gitsync.yaml", settings("ratio: 10", "other: 1")["gitsync.yaml"])
    offline.write("a.yaml", TUNED)
    base = offline.commit()
    offline.write("a.yaml", RATIO)
    result = offline.run("diff", "--base", base)
    assert (result.code, result.out.splitlines()[0]) == (2, "a.yaml:14: error [unknown-variable] on s1")
