"""A wheel and a Git URL, each installed into a new environment and used far from the checkout.

Both are made from the last commit, and take their dependencies from the package index.
"""

import os
import subprocess
import sys

import pytest

from gitsync.cli.new_repository import layout_files
from tests.support import deploy


def call(*argv, cwd):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(argv, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wheel(folder):
    call("git", "clone", "--quiet", deploy.CHECKOUT, "clone", cwd=folder)
    # By way of a source archive, so that this is tested too.
    call(sys.executable, "-m", "build", "--outdir=dist", "clone", cwd=folder)
    (built,) = folder.glob("dist/*.whl")
    return f"{built}[sandbox]"


def git_url(_):
    # The pip that comes with Python 3.11 takes this form only if the URL has a host.
    return f"gitsync[sandbox] @ git+{deploy.CHECKOUT.as_uri().replace('//', '//localhost', 1)}"


@pytest.fixture(scope="module", params=[wheel, git_url])
def gitsync(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    call(sys.executable, "-m", "venv", "venv", cwd=folder)
    call(folder / "venv/bin/pip", "install", "--no-compile", request.param(folder), cwd=folder)
    return folder / "venv/bin/gitsync"


def test_init_validate_and_sync(gitsync, cluster, tmp_path):
    root = tmp_path / "tuning"
    call(gitsync, "init", root, cwd=tmp_path)
    assert [path for path in layout_files() if not (root / path).is_file()] == []
    call(gitsync, "validate", "--strict", cwd=root)

    for command in (["init"], ["add", "--all"], ["commit", "--allow-empty", "--message=Start"]):
        call("git", *command, cwd=root)
    (tmp_path / "kubeconfig").write_text(deploy.kubeconfig(management=cluster))
    flags = ("--cluster=management", f"--kubeconfig={tmp_path}/kubeconfig", f"--cache-dir={tmp_path}/cache")
    # No operator runs, and a pass waits a third of its time for a pool that it has paused.
    call(gitsync, "sync", "--repo", root, "--timeout=20s", *flags, cwd=tmp_path)
    pool = cluster.admin.get("NodePool", "clusters", "web")
    assert pool["spec"]["tuningConfig"] == [{"name": "web-server-web"}]


def test_demo(gitsync, tmp_path):
    assert "modified" in call(gitsync, "demo", cwd=tmp_path)
