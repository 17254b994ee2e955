import os

import pytest

from gitsync.model.errors import GitsyncError
from gitsync.runtime.deadline import Deadline
from gitsync.source.git.remote import fetch
from gitsync.source.git.settings import GitSettings
from tests.support.gitservers import commit, new_repository


@pytest.fixture(autouse=True)
def no_user_settings(monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_SSH_COMMAND", f"ssh -F {os.devnull}")
    monkeypatch.setenv("no_proxy", "*")


@pytest.fixture
def repo(tmp_path):
    folder = new_repository(tmp_path / "repo")
    commit(folder, {"a.yaml": "one"}, "First")
    return folder


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "cache"


@pytest.fixture
def files(cache):
    """Fetches, and gives every file's text."""

    def files(url, **options):
        with fetch(GitSettings(str(url), **{"cache_dir": cache, **options}), Deadline(120)) as checkout:
            paths = [entry.path for entry in checkout.tree.entries()]
            return {path: data.decode() for path, data in zip(paths, checkout.tree.read(paths), strict=True)}

    return files


@pytest.fixture
def refusal(files):
    def refusal(url, **options):
        with pytest.raises(GitsyncError) as caught:
            files(url, **options)
        return caught.value

    return refusal
