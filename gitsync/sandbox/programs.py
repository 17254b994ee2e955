"""Find the programs that the sandbox runs, and install a pinned release of one that is missing."""

import contextlib
import fcntl
import importlib.util
import logging
import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from gitsync.model.errors import GitsyncError

Progress = Callable[[str], None]
log = logging.getLogger(__name__)

_INSTALL_SECONDS = 1800
_REPORT_SECONDS = 3


class SandboxError(GitsyncError):
    """The local API server could not be installed or started."""

    rule = "sandbox-failed"


class Package(NamedTuple):
    """A conda-forge release. Only a `linked` one gets the packages that it depends on.

    A Go program needs none of them, and they are large: a kubelet, a second git.
    """

    name: str
    version: str
    linked: bool = False


_KUBERNETES = "1.34.3"
PACKAGES: Mapping[str, Package] = {
    "etcd": Package("etcd", "3.4.16"),
    "kube-apiserver": Package("kubernetes-server", _KUBERNETES),
    "kube-controller-manager": Package("kubernetes-server", _KUBERNETES),
    "kubectl": Package("kubernetes-client", _KUBERNETES),
}


def find(name: str, progress: Progress = log.info, packages: Mapping[str, Package] = PACKAGES) -> Path:
    """The program from KUBEBUILDER_ASSETS, else from PATH, else from the user's cache."""
    assets = os.environ.get("KUBEBUILDER_ASSETS")
    if found := (assets and shutil.which(name, path=assets)) or shutil.which(name):
        return Path(found).absolute()
    try:
        return pinned(f"bin/{name}", packages[name], progress)
    except SandboxError as error:
        own_copy = f"put {name} on PATH, or in the folder that KUBEBUILDER_ASSETS names"
        raise SandboxError(error.cause, f"{error.fix}, or {own_copy}") from error


def pinned(path: str, package: Package, progress: Progress) -> Path:
    """One of the package's files in the user's cache, where the first call installs it."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")).absolute()
    prefix = cache / "gitsync-sandbox" / f"{package.name}-{package.version}-{platform.machine()}"
    try:
        if not prefix.exists():
            _install(package, prefix, progress)
    except OSError as error:
        raise SandboxError(
            f"cannot install {package.name} in {prefix.parent}: {error}",
            "point XDG_CACHE_HOME at a folder you can write to",
        ) from error
    file = prefix / path
    if not file.is_file():
        raise SandboxError(f"{file} is missing", f"delete {prefix} to have it installed again")
    return file


def _install(package: Package, prefix: Path, progress: Progress) -> None:
    if importlib.util.find_spec("rattler") is None:
        raise SandboxError(
            f"{package.name} is not installed, and neither is py-rattler, which would download it",
            "install gitsync with its extra, as in pip install '.[sandbox]'",
        )
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{prefix}.lock", "w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            progress(f"Waiting for another process to install {package.name}")
            fcntl.flock(lock, fcntl.LOCK_EX)
        if prefix.exists():
            return
        progress(f"Downloading {package.name} {package.version} from conda-forge into {prefix.parent}")
        # Only a finished install gets the final name, so an interrupted one is simply done again.
        staging = Path(f"{prefix}.partial")
        shutil.rmtree(staging, ignore_errors=True)
        try:
            _download(package, staging, prefix, lock.fileno(), progress)
            (staging / "prefix").rename(prefix)
        finally:
            shutil.rmtree(staging, ignore_errors=True)
        progress(f"Installed {package.name} {package.version}")


def _download(package: Package, staging: Path, prefix: Path, lock: int, progress: Progress) -> None:
    """`progress` may raise to end the download."""
    script = Path(__file__).with_name("download.py")
    extent = "linked" if package.linked else "alone"
    command: list[str | Path] = [sys.executable, "-P", script]
    command += [package.name, package.version, extent, staging, prefix]
    cause = f"not finished after {_INSTALL_SECONDS // 60} minutes"
    # The child shares the lock: if it outlives us, nobody else starts writing beside it.
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, pass_fds=[lock]
    ) as child:
        try:
            for _ in range(_INSTALL_SECONDS // _REPORT_SECONDS):
                try:
                    said = child.communicate(timeout=_REPORT_SECONDS)[0]
                except subprocess.TimeoutExpired:
                    progress(f"  {package.name}: {_megabytes(staging)} MB on disk")
                    continue
                if child.returncode == 0:
                    return
                cause = " ".join(said.split())[-500:] or f"exit code {child.returncode}"
                break
        finally:
            child.kill()
    raise SandboxError(
        f"cannot download {package.name} {package.version} from conda-forge: {cause}",
        "check the network and try again",
    )


def _megabytes(folder: Path) -> int:
    size = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with contextlib.suppress(OSError):  # the download moves its files about
                size += os.lstat(os.path.join(parent, name)).st_size
    return size // 10**6
