"""Keeps bare repositories that several processes can share.

A remote has a folder of generations, each a bare repository that only ever gains objects. Fetches take
turns. Readers hold a shared lock on their generation and block nobody. Nothing is repaired or repacked:
a damaged or overgrown generation is replaced, and deleted once its last reader has left.
"""

import fcntl
import hashlib
import os
import shutil
import stat
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from gitsync.model.errors import SourceError
from gitsync.runtime.deadline import Deadline

MOST_PACK_FILES = 60
_UNUSED_SECONDS = 30 * 24 * 3600
_LOCK_RETRY = 0.005
_FORMATS = {
    40: "[core]\nbare = true\nrepositoryformatversion = 0\n",
    64: "[core]\nbare = true\nrepositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n",
}


def unusable(folder: Path, reason: str | None) -> SourceError:
    return SourceError(
        f"cannot write to the cache in {folder}: {reason}",
        "free some space there, or give --cache-dir a writable folder",
        rule="cache-unusable",
    )


class Cache:
    """One remote's generations. Those handed out stay readable until `held` closes."""

    def __init__(self, root: Path | None, key: str, held: ExitStack) -> None:
        self.root = (root or _default_root()).absolute()
        self._folder = self.root / f"git-{hashlib.sha256(os.fsencode(key)).hexdigest()[:24]}"
        self._held = held

    @contextmanager
    def turn(self, deadline: Deadline) -> Iterator[None]:
        """The right to fetch, and to call the other methods."""
        try:
            self._folder.mkdir(0o700, parents=True, exist_ok=True)
            with _opened(self._folder) as lock:
                while not _try_lock(lock):
                    deadline.sleep(_LOCK_RETRY, "waiting for another process to finish with the cache")
                os.utime(self._folder)
                try:
                    yield
                finally:
                    _delete_unread(_generations(self._folder)[:-1])
        except OSError as error:
            raise unusable(self.root, error.strerror) from None

    def current(self) -> Path | None:
        found = _generations(self._folder)
        return self._hold(found[-1]) if found else None

    def renew(self, sha_length: int) -> Path:
        """An empty generation. Writing its few files saves the process that `git init` would take."""
        older = _generations(self._folder)
        new = self._folder / f"{int(older[-1].stem) + 1 if older else 1}.git"
        for folder in ("objects/pack", "refs"):
            (new / folder).mkdir(parents=True)
        (new / "config").write_text(_FORMATS[sha_length])
        (new / "HEAD").write_text("ref: refs/heads/none\n")
        self._delete_unused_remotes()
        return self._hold(new)

    def release(self) -> None:
        """Stop reading, so that a replaced generation can go."""
        self._held.close()

    def _hold(self, generation: Path) -> Path:
        fcntl.flock(self._held.enter_context(_opened(generation)), fcntl.LOCK_SH)
        return generation

    def _delete_unused_remotes(self) -> None:
        for folder in self.root.glob("git-" + "[0-9a-f]" * 24):
            with suppress(OSError):
                if time.time() - folder.stat().st_mtime > _UNUSED_SECONDS:
                    with _opened(folder) as lock:
                        if _try_lock(lock):
                            _delete_unread(_generations(folder))
                            if not _generations(folder):
                                shutil.rmtree(folder)


def overgrown(generation: Path) -> bool:
    """Each fetch adds a pack, and each killed one a temporary file, to the same folder."""
    return sum(1 for _ in generation.glob("objects/pack/*")) >= MOST_PACK_FILES


def _generations(folder: Path) -> list[Path]:
    return sorted((path for path in folder.glob("*.git") if path.stem.isdecimal()), key=lambda p: int(p.stem))


def _delete_unread(generations: list[Path]) -> None:
    for generation in generations:
        with _opened(generation) as lock:
            if _try_lock(lock):
                shutil.rmtree(generation, ignore_errors=True)


@contextmanager
def _opened(folder: Path) -> Iterator[int]:
    """The folder's lock file. NFS can lock only a file that is open for writing."""
    descriptor = os.open(folder / "gitsync.flock", os.O_RDWR | os.O_CREAT, 0o600)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _default_root() -> Path:
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    with suppress(OSError):
        if os.path.isabs(home):
            root = Path(home, "gitsync")
            root.mkdir(parents=True, exist_ok=True)
            if os.access(root, os.W_OK):
                return root
    root = Path("/tmp")
    try:
        root = Path(tempfile.gettempdir(), f"gitsync-cache-{os.getuid()}")
        root.mkdir(0o700, exist_ok=True)
        found = root.lstat()
    except OSError as error:
        raise unusable(root, error.strerror) from None
    # Anyone could have made a folder of this name, and put their own objects in it.
    if found.st_uid != os.getuid() or not stat.S_ISDIR(found.st_mode):
        raise unusable(root, "it belongs to another user")
    return root
