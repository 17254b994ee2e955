import os
import subprocess
import sys

import pytest

from gitsync.model.desired import Commit
from gitsync.runtime.deadline import Deadline
from gitsync.source.files.tree import Entry, EntryKind
from gitsync.source.git.remote import fetch
from gitsync.source.git.settings import GitSettings
from tests.support.gitservers import commit, git, new_repository


def test_every_kind_of_ref(repo, cache):
    first = git(repo, "rev-parse", "HEAD")
    git(repo, "tag", "-am", "One", "v1")
    git(repo, "branch", "team/old")
    git(repo, "update-ref", "refs/pull/1/head", first)
    middle = commit(repo, {"a.yaml": "two"})
    last = commit(repo, {"a.yaml": "three"}, "Café\n\nWhy.")
    git(repo, "branch", middle, first)
    for ref, sha, full in [
        ("v1", first, "refs/tags/v1"),
        ("team/old", first, "refs/heads/team/old"),
        ("refs/pull/1/head", first, "refs/pull/1/head"),
        (middle, middle, None),
        (middle[:8], middle, None),
        ("main", last, "refs/heads/main"),
        (None, last, "refs/heads/main"),
    ]:
        with fetch(GitSettings(repo.as_uri(), ref, cache), Deadline(120)) as checkout:
            assert (checkout.commit.sha, checkout.ref) == (sha, full)
    assert checkout.commit == Commit(last, "oncall <oncall@example.com>", "Café")


def test_a_server_that_refuses_commit_ids(repo, files, monkeypatch):
    first = git(repo, "rev-parse", "HEAD")
    commit(repo, {"a.yaml": "two"})
    monkeypatch.setenv("GIT_CONFIG_COUNT", "1")
    monkeypatch.setenv("GIT_CONFIG_KEY_0", "protocol.version")
    monkeypatch.setenv("GIT_CONFIG_VALUE_0", "0")
    assert files(repo.as_uri()) == {"a.yaml": "two"}
    assert files(repo.as_uri(), ref=first) == {"a.yaml": "one"}


def test_entries_say_what_they_are(repo, cache):
    (repo / "link").symlink_to("../elsewhere")
    sha = commit(repo, {"a/é\tb.yaml": "", "a-b": "x\n"})
    git(repo, "update-index", "--add", "--cacheinfo", f"160000,{sha},module")
    git(repo, "commit", "-m", "Add a submodule")
    with fetch(GitSettings(str(repo), cache_dir=cache), Deadline(120)) as checkout:
        assert checkout.tree.entries() == [
            Entry("a-b", EntryKind.FILE, 2),
            Entry("a.yaml", EntryKind.FILE, 3),
            Entry("a/é\tb.yaml", EntryKind.FILE, 0),
            Entry("link", EntryKind.SYMLINK, 12),
            Entry("module", EntryKind.SUBMODULE, 0),
        ]
        assert list(checkout.tree.read(["link", "a/é\tb.yaml", "a-b"])) == [b"../elsewhere", b"", b"x\n"]


def test_a_relative_path_from_inside_a_hook_and_a_force_push(repo, files, monkeypatch):
    monkeypatch.chdir(repo.parent)
    monkeypatch.setenv("GIT_DIR", "/nonexistent")
    monkeypatch.setenv("GIT_OBJECT_DIRECTORY", "/nonexistent")
    assert files("repo") == {"a.yaml": "one"}
    (repo / "a.yaml").write_text("rewritten")
    git(repo, "commit", "-a", "--amend", "-m", "Again")
    assert files("repo") == {"a.yaml": "rewritten"}


def test_sha256(tmp_path, files):
    repo = new_repository(tmp_path / "new", "--object-format=sha256")
    commit(repo, {"a.yaml": "one"})
    assert files(repo) == {"a.yaml": "one"}


def test_each_failure_has_its_own_error(repo, tmp_path, files, refusal):
    assert refusal(tmp_path / "nothing").rule == "no-repository"
    assert refusal(new_repository(tmp_path / "empty")).rule == "no-commits"
    assert refusal(repo, ref="mian").fix == "did you mean 'main'?"
    assert refusal(repo, ref="1" * 40).rule == refusal(repo, ref="1" * 12).rule == "unknown-ref"
    git(repo, "branch", "gone")
    assert files(repo, ref="gone")
    git(repo, "branch", "-D", "gone")
    assert "deleted" in refusal(repo, ref="gone").cause
    git(repo, "tag", "main")
    commit(repo, {})
    assert refusal(repo, ref="main").rule == "ambiguous-ref"
    git(repo, "symbolic-ref", "HEAD", "refs/heads/master")
    assert "default branch" in refusal(repo).cause


@pytest.mark.parametrize("ref", ["--depth=1", "main:other", "a b", "refs/heads/*", "main\nHEAD"])
def test_what_is_no_ref(refusal, tmp_path, ref):
    assert refusal(tmp_path, ref=ref).rule == "bad-ref"


@pytest.mark.parametrize("url", ["ext::true", "--version", "", "svn://127.0.0.1/repo"])
def test_what_is_no_url(refusal, url):
    assert refusal(url).rule == "bad-url"


def test_no_hook_runs(repo, tmp_path, files, monkeypatch):
    hook = tmp_path / "reference-transaction"
    hook.write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    hook.chmod(0o755)
    (tmp_path / "config").write_text(f"[core]\nhooksPath = {tmp_path}\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
    assert files(repo.as_uri())
    assert not (tmp_path / "ran").exists()


def test_without_git(tmp_path):
    script = (
        "from gitsync.source.git.remote import *\n"
        "try: fetch(GitSettings('.'), Deadline()).__enter__()\n"
        "except SourceError as error: print(error.cause)"
    )
    env = {**os.environ, "PATH": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, text=True)
    assert done.stdout == "there is no git program on PATH\n"


def test_the_merge_base_in_a_remote(repo, cache):
    parting = commit(repo, {"a.yaml": "parting"})
    git(repo, "switch", "-c", "topic")
    tip = commit(repo, {"a.yaml": "topic"})
    git(repo, "switch", "main")
    commit(repo, {"a.yaml": "later"})
    for ref in ("topic", tip[:10]):
        with fetch(GitSettings(str(repo), ref, cache / ref), Deadline(120), base="main") as checkout:
            assert (checkout.commit.sha, checkout.base.commit.sha) == (tip, parting)
            assert list(checkout.base.tree.read(["a.yaml"])) == [b"parting"]
