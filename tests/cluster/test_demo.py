"""`gitsync demo` and `gitsync sandbox`, started by someone with settings of their own."""

import contextlib
import os
import shlex
import shutil
import signal
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest

from gitsync.cli.demo import touring_on
from gitsync.model.errors import GitsyncError
from tests.support.manifests import config_map, pool, profile, tuned
from tests.support.programs import program
from tests.support.results import synced

PATIENCE = 300


def files_in(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def processes_in(folder):
    found = []
    for link in Path("/proc").glob("[0-9]*/cwd"):
        with contextlib.suppress(OSError):
            found += [link.parent.name] if os.readlink(link).startswith(f"{folder}/") else []
    return found


@pytest.fixture
def start(offline, tmp_path):
    """Starts a command among settings that would each break it, and checks that it leaves nothing behind."""
    home, scratch, programs = (tmp_path / name for name in ("home", "tmp", "bin"))
    for folder in (home / ".kube", scratch, programs):
        folder.mkdir(parents=True)
    (home / ".kube/config").write_text("not a kubeconfig")
    (home / ".gitconfig").write_text("[not a Git configuration")
    for name in ("etcd", "kube-apiserver"):
        (programs / name).symlink_to(program(name))
    settings = {
        "HOME": home,
        "TMPDIR": scratch,
        "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}",
        "KUBECONFIG": home / ".kube/config",
        "XDG_CACHE_HOME": home / "cache",
        "GIT_CONFIG_GLOBAL": home / ".gitconfig",
        "GIT_DIR": home / "repository",
        "GITSYNC_CACHE_DIR": home / "cache",
        "GITSYNC_KUBECONFIG": home / ".kube/config",
        "GITSYNC_DRY_RUN": "true",
        "GITSYNC_OUTPUT": "json",
    }
    environment = os.environ | {name: str(value) for name, value in settings.items()}
    before = files_in(home)
    yield lambda *argv: offline.spawn(*argv, env=environment)
    assert files_in(home) == before
    assert (files_in(scratch), processes_in(scratch)) == ({}, [])


def commands(out):
    return [" ".join(line.split()[1:3]) for line in out.splitlines() if line.startswith("$ ")]


def test_the_demo(start):
    demo = start("demo")
    out, err = demo.communicate(timeout=PATIENCE)
    assert (demo.returncode, err) == (0, "Starting etcd and kube-apiserver\n"), out
    sync, diff = "gitsync sync", "gitsync diff"
    assert commands(out) == [sync, "git commit", diff, sync, sync, diff]
    assert "replace   4 nodes  NodePool clusters/batch" in out
    assert "128 -> 8192 (was set by kubectl-edit)" in out


def test_the_rollout_demo(start):
    demo = start("demo", "--rollout")
    out, err = demo.communicate(timeout=PATIENCE)
    assert demo.returncode == 0, out + err
    sync = "gitsync sync"
    assert commands(out) == ["git commit", sync, "git commit", sync, sync, "gitsync report"]
    assert "operators are simulated" in out
    assert "rt-0: 1, rt-1: 1" in out
    assert "gitsync: a change was reverted in cluster management" in out
    assert "Rollback to commit" in out


def test_ctrl_c_ends_the_demo(start, tmp_path):
    # The signal comes from the demo's first call of git, so it cannot come too late.
    git = tmp_path / "bin/git"
    real = shlex.quote(shutil.which("git"))
    git.write_text(
        f'#!/bin/sh\ncase "$*" in *initial-branch=main) kill -INT $PPID;; esac\nexec {real} "$@"\n'
    )
    git.chmod(0o755)
    demo = start("demo")
    out, err = demo.communicate(timeout=PATIENCE)
    assert (demo.returncode, err.splitlines()[-1]) == (2, "error: interrupted")
    assert "# 6." not in out


def test_a_step_that_ends_otherwise_fails_the_demo(tmp_path):
    server = SimpleNamespace(directory=tmp_path, kubeconfig=tmp_path / "none", admin=None)
    before = (dict(os.environ), Path.cwd())
    with touring_on(server, threading.Event()) as tour:
        with pytest.raises(GitsyncError, match="`gitsync validate` exited with 2, not 0"):
            tour.gitsync("validate")
        with pytest.raises(GitsyncError, match="did not print 'all is well'"):
            tour.gitsync("init new", "all is well")
    assert (dict(os.environ), Path.cwd()) == before


def test_the_sandbox_serves_a_rollout_until_it_is_stopped(start, offline):
    sandbox = start("sandbox", "--simulate")
    line = sandbox.stdout.readline()
    assert line.startswith("export KUBECONFIG="), sandbox.stderr.read()
    kubeconfig = shlex.split(line)[1].removeprefix("KUBECONFIG=")

    tuning = config_map("huge", tuned("huge", profile(cmdline="hugepages=8")))
    offline.write("canary.yaml", [tuning, pool("canary", ["huge"])])
    result = synced(offline.sync("--kubeconfig", kubeconfig, "--wait", "--wait-interval", "1s"))
    assert [(each["pool"], each["phase"]) for each in result.json["progress"]] == [
        ("clusters/canary", "done")
    ]

    sandbox.send_signal(signal.SIGTERM)
    out, err = sandbox.communicate(timeout=PATIENCE)
    assert (sandbox.returncode, out) == (0, "")
    assert "NodePools: batch, canary, db, web" in err
    assert "simulated" in err
