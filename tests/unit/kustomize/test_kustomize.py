from pathlib import Path

import pytest

from gitsync.model.errors import InputError
from gitsync.runtime.deadline import Deadline
from gitsync.source.files.tree import Entry, EntryKind
from gitsync.source.kustomize.build import Overlay, choose
from gitsync.yaml.reader import read_documents
from tests.support.programs import program

EXAMPLE = Path(__file__).parents[3] / "examples/kustomize"
OVERLAY = "overlays/production"
TUNED = """\
kind: Tuned
apiVersion: tuned.openshift.io/v1
metadata: {{name: {name}}}
spec:
  profile:
    - name: web
      data: |
        [sysctl]
        vm.dirty_ratio={ratio}
"""


class Texts:
    """A tree in memory. A Path stands for a symlink."""

    def __init__(self, files):
        self.files = files

    def entries(self):
        return [
            Entry(path, EntryKind.SYMLINK if isinstance(text, Path) else EntryKind.FILE, len(str(text)))
            for path, text in sorted(self.files.items())
        ]

    def read(self, paths):
        return (str(self.files[path]).encode() for path in paths)


@pytest.fixture
def example():
    return {str(path.relative_to(EXAMPLE)): path.read_text() for path in EXAMPLE.rglob("*.yaml")}


@pytest.fixture
def install(tmp_path, monkeypatch):
    """PATH is empty until a test puts a program there."""

    def install(name):
        (tmp_path / name).symlink_to(found[name])

    found = {name: program(name) for name in ("kustomize", "kubectl")}
    monkeypatch.setenv("PATH", str(tmp_path))
    return install


def built(files, folder="."):
    result = Overlay(Texts(files), folder).build(Deadline(120))
    return result, [document.value for document in read_documents(result.text)]


def refusal(files, folder="."):
    with pytest.raises(InputError) as caught:
        built(files, folder)
    return caught.value


def test_choosing(example):
    assert choose(Texts(example), "base") == "base"
    assert choose(Texts(example), ".") == choose(Texts(example), "overlays") == OVERLAY
    assert choose(Texts({**example, "renovate.json": "{}"}), ".") == OVERLAY
    assert (
        choose(Texts({"a.yaml": "", ".old/kustomization.yaml": "", "my-kustomization.yaml": ""}), ".") is None
    )
    assert choose(Texts({"Kustomization": ""}), ".") == "."


@pytest.mark.parametrize(
    ("path", "text", "message"),
    [
        ("overlays/test/kustomization.yml", "resources: [../../base]", f": {OVERLAY}, overlays/test"),
        ("extra/tuned.yaml", "kind: Tuned", "does not use: extra/tuned.yaml"),
    ],
)
def test_an_unclear_choice(example, path, text, message):
    tree = Texts({**example, path: text})
    with pytest.raises(InputError, match=message):
        choose(tree, ".")
    assert choose(tree, ".", ignored=lambda each: each == path) == OVERLAY


@pytest.mark.parametrize("name", ["kustomize", "kubectl"])
def test_the_example(example, install, name):
    install(name)
    result, (config_map, pool) = built(example, OVERLAY)
    assert result.findings == []
    assert "annotations" not in result.text
    assert pool["spec"] == {"tuningConfig": [{"name": config_map["metadata"]["name"]}]}
    assert config_map["data"] == {"tuning": example[f"{OVERLAY}/tuned.yaml"]}
    origin = result.origin_of(config_map)
    assert (origin.file, origin.line(("data", "tuning"), 14)) == (f"{OVERLAY}/tuned.yaml", 14)
    origin = result.origin_of(pool)
    assert (origin.file, origin.line(("spec", "tuningConfig"))) == ("base/nodepool.yaml", 6)


@pytest.mark.parametrize("prefix", ["", "namePrefix: eu-\n"])
def test_a_missing_name_reference(example, install, prefix):
    install("kustomize")
    base = example["base/kustomization.yaml"]
    example["base/kustomization.yaml"] = base.replace("configurations:\n  - name-references.yaml\n", prefix)
    (finding,) = built(example, "base")[0].findings
    assert (finding.rule, finding.file, finding.line) == ("missing-name-reference", "base/nodepool.yaml", 7)
    example["base/kustomization.yaml"] = base + prefix
    example["base/name-references.yaml"] = finding.fix.split("`")[-2]
    assert built(example, "base")[0].findings == []


def test_origins_through_prefixes_patches_and_transformers(install):
    install("kustomize")
    result, objects = built(
        {
            "kustomization.yaml": "resources: [all.yaml]\npatches: [{path: patch.yaml}]\n"
            "transformers: [change]\nconfigMapGenerator:\n  - {name: plain, literals: [a=b]}\n",
            "change/kustomization.yaml": "resources: [prefix.yaml]",
            "change/prefix.yaml": "{apiVersion: builtin, kind: PrefixTransformer, metadata: {name: p}, "
            "prefix: eu-, fieldSpecs: [{path: metadata/name}]}",
            "all.yaml": TUNED.format(name="web", ratio=1) + "---\n" + TUNED.format(name="web-2", ratio=2),
            "patch.yaml": TUNED.format(name="web", ratio=3),
        }
    )
    origins = map(result.origin_of, objects)
    assert [(origin.file, origin.line(("spec", "profile", 0, "data"), 2)) for origin in origins] == [
        ("kustomization.yaml", 5),
        ("patch.yaml", 9),
        ("all.yaml", 19),
    ]


URL = "https://example.invalid/a.yaml"
PATCHER = f"{{apiVersion: builtin, kind: PatchTransformer, metadata: {{name: p}}, path: '{URL}'}}"


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        (f"resources: ['{URL}']", "kustomize-remote"),
        ("Resources: ['git@example.invalid:a/b']", "kustomize-remote"),
        ("components: [github.com/a/b]", "kustomize-remote"),
        (f"patches: [{{path: '{URL}'}}]", "kustomize-remote"),
        (f"configMapGenerator: [{{name: a, files: ['tuning={URL}']}}]", "kustomize-remote"),
        (f"openapi: {{path: '{URL}'}}", "kustomize-remote"),
        ("transformers: [patcher.yaml]", "kustomize-remote"),
        (f'transformers: ["{PATCHER}"]', "kustomize-remote"),
        ("transformers: [patched]", "kustomize-plugin"),
        ("generators: [plugin.yaml]", "kustomize-plugin"),
        ("helmCharts: [{name: a}]", "kustomize-plugin"),
        ("resources: [../../a.yaml]", "kustomize-outside"),
        ("resources: [/a.yaml]", "kustomize-outside"),
        ("resources: [link]", "kustomize-unusable-file"),
        ("resources: [link/a.yaml]", "kustomize-unusable-file"),
        ("configMapGenerator: [{name: a, files: [lfs]}]", "kustomize-unusable-file"),
        ("resources: [none.yaml]", "kustomize-missing-file"),
        ("resources: []", "missing-program"),
    ],
)
def test_refused_before_anything_runs(install, text, rule):
    error = refusal(
        {
            "kustomization.yaml": "resources: [base]",
            "base/kustomization.yaml": text,
            "base/patcher.yaml": PATCHER,
            "base/patched/kustomization.yaml": "namePrefix: a",
            "base/plugin.yaml": "{apiVersion: example.com/v1, kind: MyGenerator}",
            "base/link": Path("../elsewhere"),
            "base/lfs": "version https://git-lfs.github.com/spec/v1\n",
        }
    )
    assert error.rule == rule and error.file


def test_a_broken_file_has_its_line(install):
    error = refusal({"kustomization.yaml": "resources: [a.yaml]", "a.yaml": "a: 1\nb: 2\na: 3\n"})
    assert (error.file, error.line) == ("a.yaml", 3)


def test_a_failed_build_names_no_temporary_path(install):
    install("kustomize")
    error = refusal(
        {"a/kustomization.yaml": "resources: [../b]", "b/kustomization.yaml": "resources: [../a]"}, "a"
    )
    assert (error.rule, error.file) == ("kustomize-failed", "a/kustomization.yaml")
    assert "cycle" in error.cause and "gitsync-" not in error.cause


@pytest.mark.parametrize(("levels", "objects", "unit"), [(20, 1, "kustomizations"), (8, 200, "objects")])
def test_a_base_counts_each_time_it_is_used(install, levels, objects, unit):
    """Each level doubles the one below. No program is installed: the refusal comes before kustomize."""
    files = {"l0/kustomization.yaml": "resources: [a.yaml]"}
    files["l0/a.yaml"] = "---\n".join(TUNED.format(name=f"t{n}", ratio=1) for n in range(objects))
    for level in range(1, levels + 1):
        files[f"l{level}/kustomization.yaml"] = "resources: [a, b]"
        for side in "ab":
            files[f"l{level}/{side}/kustomization.yaml"] = (
                f"namePrefix: {side}\nresources: [../../l{level - 1}]"
            )
    error = refusal(files, f"l{levels}")
    assert (error.rule, error.file) == ("source-too-large", f"l{levels}/kustomization.yaml")
    assert f"{unit}, counting each use" in error.cause
