import pytest

from gitsync.model.errors import SourceError
from gitsync.runtime.deadline import Deadline
from gitsync.source.git.local import base_of, head, top_level
from tests.support.gitservers import commit, git, new_repository


@pytest.fixture
def forked(repo):
    git(repo, "switch", "-c", "topic")
    commit(repo, {"a.yaml": "topic", "sub/b.yaml": "new"}, "On topic")
    git(repo, "switch", "main")
    commit(repo, {"a.yaml": "later"})
    git(repo, "switch", "topic")
    return repo


def at_base(folder, ref):
    with base_of(folder, ref, Deadline(120)) as checkout:
        return list(checkout.tree.read([entry.path for entry in checkout.tree.entries()]))


def rule(folder, ref):
    with pytest.raises(SourceError) as caught:
        at_base(folder, ref)
    return caught.value.rule


def test_the_merge_base(forked, tmp_path):
    assert at_base(forked / "sub", "main") == at_base(forked, "HEAD~1") == [b"one"]
    git(tmp_path, "clone", forked, "clone")
    assert at_base(tmp_path / "clone", "main") == [b"one"]
    git(forked, "worktree", "add", "--detach", tmp_path / "linked")
    assert at_base(tmp_path / "linked", "main") == [b"one"]


def test_failures(forked, tmp_path):
    assert rule(forked, "mian") == "unknown-ref"
    assert rule(tmp_path.parents[-1], "main") == "no-repository"
    assert rule(new_repository(tmp_path / "empty"), "main") == "no-commits"
    git(tmp_path, "clone", "--depth=1", "--no-single-branch", forked.as_uri(), "shallow")
    assert rule(tmp_path / "shallow", "main") == "shallow-clone"
    git(forked, "switch", "--orphan", "apart")
    commit(forked, {})
    assert rule(forked, "main") == "no-merge-base"


def test_another_users_checkout_starts_nothing(forked, tmp_path, monkeypatch):
    git(forked, "config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", "--filter=blob:none", forked.as_uri(), "partial")
    for key in ("core.fsmonitor", "core.pager", "remote.origin.uploadpack"):
        git(forked, "config", key, f"touch {tmp_path}/ran")
        git(tmp_path / "partial", "config", key, f"touch {tmp_path}/ran")
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    assert at_base(forked, "main") == [b"one"]
    assert rule(tmp_path / "partial", "main") == "unreadable-objects"
    assert not (tmp_path / "ran").exists()


def test_top_level_and_head(forked, tmp_path):
    assert top_level(forked / "sub") == forked.resolve()
    assert head(forked / "sub").subject == "On topic"
    assert head(new_repository(tmp_path / "empty")) is None
    assert top_level(tmp_path.parents[-1]) is None
