"""Which files are loaded, for which cluster, and how much."""

import json

import pytest

from gitsync.model import limits
from gitsync.model.errors import InputError, Stopped
from gitsync.runtime.deadline import Deadline
from gitsync.source.files.folder import FolderTree
from gitsync.source.loader import load, load_config, load_stream
from gitsync.source.manifests import file as parsing
from tests.support.programs import program
from tests.support.trees import TUNED, loaded, manifests, pool, remarks, write

FLEET = {
    "gitsync.yaml": """\
version: 1
clusters:
  - {name: east, context: east, namespace: one, paths: [common, east/, ./east/pool.yaml]}
  - {name: west, context: west, namespace: two, paths: [common]}
""",
    "common/pool.yaml": pool("shared").replace(", namespace: clusters", ""),
    "east/pool.yaml": pool("own"),
    "eastern/pool.yaml": pool("stray"),
}


@pytest.fixture
def parsed(monkeypatch):
    """The texts that reach the YAML reader."""
    texts, read = [], parsing.read_documents
    monkeypatch.setattr(parsing, "read_documents", lambda text: texts.append(text) or read(text))
    return texts


def test_clusters_share_files_that_are_parsed_once(tmp_path, parsed):
    repository = loaded(tmp_path, FLEET)
    assert list(manifests(repository, "east")) == ["NodePool one/shared", "NodePool clusters/own"]
    assert manifests(repository, "west")["NodePool two/shared"]["metadata"]["namespace"] == "two"
    assert (remarks(repository), len(parsed), repository.config_text) == ([], 2, FLEET["gitsync.yaml"])


def test_only_the_wanted_clusters_are_read(tmp_path):
    repository = loaded(tmp_path, FLEET | {"east/pool.yaml": "{"}, only=["west"])
    assert (remarks(repository), manifests(repository, "east")) == ([], {})
    assert manifests(repository, "west")


def test_all_problems_come_in_one_run_with_names_from_the_root(tmp_path):
    files = {
        "x/a.yaml": TUNED,
        "x/b.yaml": f"---\n{TUNED}",
        "x/c.yaml": "a: [",
        "x/d.yaml": b"\xff",
        "e.yaml": "{",
    }
    repository = loaded(tmp_path, files, "x")
    assert sorted(remarks(repository)) == [
        "error bad-encoding x/d.yaml:1",
        "error duplicate-object x/b.yaml:2",
        "error yaml-syntax x/c.yaml:1",
    ]
    assert "x/a.yaml:1" in repository.findings[-1].cause


def test_one_file_is_loaded_whatever_its_name(tmp_path):
    repository = loaded(tmp_path, {"x/.pool.txt": pool(), "x/broken.yaml": "{"}, "x/.pool.txt")
    assert (list(manifests(repository)), remarks(repository)) == (["NodePool clusters/web"], [])


def test_naming_the_settings_file_loads_its_folder(tmp_path):
    assert manifests(loaded(tmp_path, FLEET, "gitsync.yaml"), "east")


def test_hidden_and_ignored_files_are_not_read(tmp_path):
    unread = [".github/a.yml", ".gitlab-ci.yml", "docs/x/a.yaml", "a.txt", "build/a.yaml", "x/a.tmp.yaml"]
    files = dict.fromkeys(unread, "{") | {
        "gitsync.yaml": "version: 1\nignore: ['docs/**']",
        ".gitignore": "build/\n*.tmp.yaml\n!\n",
        "x/.gitignore": "!kept.tmp.yaml\n",
        "x/kept.tmp.yaml": pool(),
    }
    repository = loaded(tmp_path, files)
    assert (list(manifests(repository)), remarks(repository)) == (["NodePool clusters/web"], [])


@pytest.mark.parametrize("folder", ["build", ".hidden"])
def test_a_folder_that_is_asked_for_is_read(tmp_path, folder):
    assert manifests(loaded(tmp_path, {".gitignore": "build/\n", f"{folder}/x/a.yaml": pool()}, folder))


def test_a_folder_tree_lists_the_rest_only_for_kustomize(tmp_path):
    write(
        tmp_path, {"base/a.yaml": "", "plain/a.yaml": "", "overlay/kustomization.yaml": "", ".git/HEAD": ""}
    )
    assert [entry.path for entry in FolderTree(tmp_path, "plain").entries()] == ["plain/a.yaml"]
    assert len(FolderTree(tmp_path, "overlay").entries()) == 3


def test_an_overlay_is_built_once_and_may_use_the_library(tmp_path, monkeypatch, parsed):
    (tmp_path / "kubectl").symlink_to(program("kubectl"))
    monkeypatch.setenv("PATH", str(tmp_path))
    files = {
        "base/kustomization.yaml": "resources: [pool.yaml]",
        "base/pool.yaml": pool("web", "huge"),
        "prod/gitsync.yaml": "version: 1\ntunings: lib\nclusters: [{name: a}, {name: b, context: b}]",
        "prod/kustomization.yaml": "resources: [../base]\nnamespace: prod",
        "prod/lib/huge.yaml": TUNED,
    }
    repository = loaded(tmp_path / "repository", files, "prod")
    assert (remarks(repository), len(parsed)) == ([], 2)
    origins = {str(ref): each.origin.file for ref, each in repository.clusters["b"].objects.items()}
    assert origins == {"NodePool prod/web": "base/pool.yaml", "ConfigMap prod/huge-web": "prod/lib/huge.yaml"}
    broken = loaded(tmp_path / "repository", {"base/kustomization.yaml": "resources: [gone.yaml]"}, "prod")
    assert [finding.severity for finding in broken.findings] == ["error"]
    assert not manifests(broken, "a")


def test_a_file_that_cannot_be_read_is_named_and_the_rest_are_loaded(tmp_path):
    write(tmp_path, {"a.yaml": TUNED, "b.yaml": pool()})
    tree = FolderTree(tmp_path)
    tree.entries()
    (tmp_path / "a.yaml").unlink()
    repository = load(tree, ".", Deadline())
    assert remarks(repository) == ["error unreadable a.yaml:None"]
    assert list(manifests(repository)) == ["NodePool clusters/web"]


def test_a_missing_path_is_raised_with_its_likely_meaning(tmp_path):
    with pytest.raises(InputError, match="did you mean 'common'") as caught:
        loaded(tmp_path, FLEET, "comon")
    assert caught.value.rule == "path-not-found"


def test_missing_configured_folders_are_errors(tmp_path):
    config = "version: 1\ntunings: library\nclusters:\n  - name: a\n    paths:\n      - pols\n"
    repository = loaded(tmp_path, {"gitsync.yaml": config, "pools/a.yaml": pool()})
    assert remarks(repository) == [
        "error path-not-found gitsync.yaml:6",
        "error path-not-found gitsync.yaml:2",
    ]
    assert "'pools'" in repository.findings[0].fix


@pytest.mark.parametrize(
    ("name", "text", "rule"),
    [
        ("gitsync.yaml", "version: [", "yaml-syntax"),
        ("gitsync.yaml", "version: 1\n---\nversion: 1", "config-invalid"),
        ("gitsync.yml", "version: 1", "config-misplaced"),
        (".gitsync.yaml", "version: 1", "config-misplaced"),
        ("tuning/gitsync.yaml", "version: 1", "config-misplaced"),
    ],
)
def test_unusable_settings_leave_no_cluster(tmp_path, name, text, rule):
    repository = loaded(tmp_path, {name: text, "a.yaml": TUNED})
    assert [(finding.rule, finding.file) for finding in repository.findings] == [(rule, name)]
    assert (repository.config.clusters, repository.clusters) == ((), {})
    with pytest.raises(InputError) as caught:
        load_config(FolderTree(tmp_path), ".")
    assert caught.value.finding() == repository.findings[0]


def test_links_are_named_and_never_followed(tmp_path):
    root = tmp_path / "repository"
    write(tmp_path, {"outside/a.yaml": TUNED})
    files = {
        "lfs.yaml": "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n",
        "cloned/.git": "gitdir: elsewhere",
        "cloned/a.yaml": TUNED,
        ".gitmodules": '[submodule "bare"]\n\tpath = bare\n',
        "README.md": "",
    }
    write(root, files)
    (root / "bare").mkdir()
    for name, target in {"a.yaml": "../outside/a.yaml", "folder": "../outside", "notes": "README.md"}.items():
        (root / name).symlink_to(target)
    repository = loaded(root, {})
    named = [f"error not-followed {name}:None" for name in ("a.yaml", "bare", "cloned", "folder", "lfs.yaml")]
    assert sorted(remarks(repository)) == [*named, "warning not-followed notes:None"]
    assert not manifests(repository)
    ignoring = "version: 1\nignore: [a.yaml, lfs.yaml, bare/, cloned/**, folder, notes]"
    assert not loaded(root, {"gitsync.yaml": ignoring}).findings
    through = loaded(root, {"gitsync.yaml": "version: 1\nclusters: [{name: a, paths: [folder/a.yaml]}]"})
    assert remarks(through) == ["error not-followed folder:None"]


def sparse(path, size):
    with path.open("wb") as file:
        file.truncate(size)


def test_a_large_file_is_refused(tmp_path):
    sparse(tmp_path / "a.yaml", limits.FILE_BYTES + 1)
    assert remarks(loaded(tmp_path, {})) == ["error file-too-large a.yaml:None"]
    assert remarks(load_stream(bytes(limits.FILE_BYTES + 1))) == ["error file-too-large <stdin>:None"]


def test_too_many_bytes_are_refused(tmp_path):
    for number in range(limits.TOTAL_BYTES // limits.FILE_BYTES + 1):
        sparse(tmp_path / f"{number}.yaml", limits.FILE_BYTES)
    assert remarks(loaded(tmp_path, {})) == ["error source-too-large None:None"]


ITEM = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "a"}}


@pytest.mark.parametrize(
    ("head", "item", "tail"),
    [
        ("", f"---\n{pool()}", ""),
        ("", "--- {apiVersion: v1, kind: Secret}\n", ""),
        ("kind: List\nitems:\n", "  - apiVersion: v1\n    kind: Secret\n", ""),
        ('{"kind": "List", "metadata": {}, "items": [', f"{json.dumps(ITEM)},", "null]}"),
    ],
    ids=["documents", "flow", "list", "json"],
)
def test_too_many_objects_are_refused_before_any_is_parsed(tmp_path, parsed, head, item, tail):
    files = dict.fromkeys(("a.yaml", "b.yaml"), head + item * (limits.OBJECTS // 2 + 1) + tail)
    assert (remarks(loaded(tmp_path, files)), parsed) == (["error too-many-objects None:None"], [])


def test_the_deadline_ends_a_load(tmp_path):
    write(tmp_path, FLEET)
    with pytest.raises(Stopped):
        load(FolderTree(tmp_path), ".", Deadline(0))
