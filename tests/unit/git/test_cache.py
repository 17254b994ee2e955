import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import pytest

from gitsync.runtime.deadline import Deadline
from gitsync.source.git import cache as cache_module
from gitsync.source.git.remote import fetch
from gitsync.source.git.settings import GitSettings
from tests.support.gitservers import commit


def overwrite(path, change):
    path.chmod(0o600)
    path.write_bytes(change(path.read_bytes()))


def pack(generation, suffix="pack"):
    return next(generation.glob(f"objects/pack/*.{suffix}"))


DAMAGE = {
    "shallow.lock": lambda at: (at / "shallow.lock").touch(),
    "ref lock": lambda at: (at / "refs/wanted/0.lock").touch(),
    "cut pack": lambda at: overwrite(pack(at), lambda data: data[:40]),
    "bad blob": lambda at: overwrite(pack(at), lambda data: data[:-24] + bytes(4) + data[-20:]),
    "bad index": lambda at: overwrite(pack(at, "idx"), lambda data: b"junk"),
    "bad config": lambda at: (at / "config").write_text("[junk"),
    "no HEAD": lambda at: (at / "HEAD").unlink(),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_heals_in_the_same_pass(repo, cache, files, damage):
    files(repo.as_uri())
    DAMAGE[damage](max(cache.glob("*/*.git")))
    assert files(repo.as_uri()) == {"a.yaml": "one"}
    DAMAGE[damage](max(cache.glob("*/*.git")))
    commit(repo, {"b.yaml": "two"})
    assert files(repo.as_uri()) == {"a.yaml": "one", "b.yaml": "two"}


def test_eight_at_once(repo, files):
    # File locks are held by descriptor, so threads contend exactly as processes do.
    with ThreadPoolExecutor(8) as pool:
        for text in ("cold", "warm"):
            commit(repo, {"a.yaml": text})
            assert list(pool.map(files, [repo.as_uri()] * 8)) == [{"a.yaml": text}] * 8


def test_it_stays_small_and_a_reader_keeps_its_commit(repo, cache, files, monkeypatch):
    monkeypatch.setattr(cache_module, "MOST_PACK_FILES", 4)
    with fetch(GitSettings(repo.as_uri(), cache_dir=cache), Deadline(120)) as reader:
        for number in range(6):
            commit(repo, {"a.yaml": str(number)})
            assert files(repo.as_uri()) == {"a.yaml": str(number)}
        assert len(list(cache.glob("*/*.git"))) == 2
        assert list(reader.tree.read(["a.yaml"])) == [b"one"]
    files(repo.as_uri())
    assert len(list(cache.rglob("*.pack"))) <= 2


def test_an_unused_remote_is_forgotten(repo, cache, files):
    files(repo.as_uri())
    (old,) = cache.iterdir()
    os.utime(old, (0, 0))
    files(f"{repo}/.git")
    assert not old.exists()


def test_an_unwritable_cache(repo, refusal):
    assert refusal(repo, cache_dir=repo / "a.yaml/cache").rule == "cache-unusable"


def test_a_cache_that_fills_up(repo, tmp_path, files, refusal):
    commit(repo, {"large": os.urandom(50_000).hex()})
    limited = tmp_path / "git"
    limited.write_text("#!/bin/sh\ntrap '' XFSZ\nulimit -f 16\nexec git \"$@\"\n")
    limited.chmod(0o755)
    with mock.patch("git.Git.GIT_PYTHON_GIT_EXECUTABLE", str(limited)):
        assert refusal(repo.as_uri()).rule == "cache-unusable"
    assert "large" in files(repo.as_uri())


def test_200_fetches_leave_nothing_open(repo, cache, files):
    def held():
        children = Path("/proc/thread-self/children")
        return len(os.listdir("/dev/fd")), len(children.read_text().split()) if children.exists() else 0

    files(repo.as_uri())
    before = held()
    for _ in range(200):
        with fetch(GitSettings(repo.as_uri(), cache_dir=cache), Deadline(120)):
            pass
    assert all(now <= then for now, then in zip(held(), before, strict=True))
