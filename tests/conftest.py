"""Fixtures for all tests, and the guard that keeps the machine's own settings away from them."""

import contextlib
import os
import re
from unittest import mock

import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("tests.support")

from tests.support import outside  # noqa: E402
from tests.support.apiserver import SharedServer, new_server  # noqa: E402
from tests.support.programs import ON_PATH, program  # noqa: E402
from tests.support.project import Project  # noqa: E402

settings.register_profile(
    "repeatable", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck), database=None
)
settings.load_profile("repeatable")

_FOREIGN = re.compile(
    r"GITSYNC_(?!TEST_).*|KUBECONFIG|KUBERNETES_.*|.*_(?i:proxy)|GIT_(?!EXEC_PATH).*|SSH_(AUTH_SOCK|ASKPASS.*)"
    r"|CI|(CI|GITHUB|GH|GITLAB|GITEA|FORGEJO|BITBUCKET)_.*|JOB_COMPLETION_INDEX|(NO|FORCE)_COLOR"
    r"|PYTHONDONTWRITEBYTECODE"  # with it, every gitsync that a test starts compiles the source again
)


def pytest_pycollect_makemodule(module_path, parent):
    if outside.lacking(module_path):
        return outside.SkippedModule.from_parent(parent, path=module_path)


def pytest_terminal_summary(terminalreporter):
    if lines := list(outside.summary(terminalreporter.stats.get("skipped", []))):
        terminalreporter.section("outside oracles that this run lacked", yellow=True)
        terminalreporter.line("\n".join(lines))


@pytest.fixture(scope="session", autouse=True)
def _isolated(tmp_path_factory):
    """Session-wide, so that it also covers fixtures that outlive a test."""
    folder = tmp_path_factory.mktemp("settings")
    # A commit must not leave maintenance running in a folder that is about to be removed.
    (folder / "gitconfig").write_text("[gc]\nauto = 0\n[maintenance]\nauto = false\n")
    (folder / "bin").mkdir()
    for name in ON_PATH:
        (folder / "bin" / name).symlink_to(program(name))
    environment = {name: value for name, value in os.environ.items() if not _FOREIGN.fullmatch(name)} | {
        "PATH": f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}",
        "KUBECONFIG": str(folder / "no-kubeconfig"),
        # The servers share the cores with the tests. So set, Go spends less on idle threads and on garbage.
        "GOMAXPROCS": "1",
        "GOGC": "200",
        "GIT_CONFIG_GLOBAL": str(folder / "gitconfig"),
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_TERMINAL_PROMPT": "0",
        **{f"GIT_{role}_NAME": "oncall" for role in ("AUTHOR", "COMMITTER")},
        **{f"GIT_{role}_EMAIL": "oncall@example.com" for role in ("AUTHOR", "COMMITTER")},
    }
    with mock.patch.dict(os.environ, environment, clear=True):
        yield


@pytest.fixture(scope="session")
def _first_server():
    with new_server() as server:
        yield SharedServer(server)


@pytest.fixture(scope="session")
def _second_server():
    with new_server() as server:
        yield SharedServer(server)


@pytest.fixture
def cluster(_first_server):
    """This worker's API server, as seeded and with an empty audit log. Leave its CRDs and admission alone."""
    with _first_server.turn() as server:
        yield server


@pytest.fixture
def second_cluster(_second_server):
    with _second_server.turn() as server:
        yield server


@pytest.fixture
def own_server():
    """Makes private servers, for tests that change CRDs or admission. It takes `Server`'s arguments."""
    with contextlib.ExitStack() as stack:
        yield lambda **options: stack.enter_context(new_server(**options))


@pytest.fixture
def project(cluster, tmp_path_factory):
    with contextlib.closing(Project(tmp_path_factory.mktemp("project"), cluster.kubeconfig)) as made:
        yield made


@pytest.fixture
def offline(tmp_path_factory):
    with contextlib.closing(Project(tmp_path_factory.mktemp("offline"))) as made:
        yield made
