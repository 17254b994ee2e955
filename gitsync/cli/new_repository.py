"""The files of a new repository."""

from pathlib import Path

# In a checkout this is a link to repo-layout/ at the top, and a build copies the files through it.
_ROOT = Path(__file__).with_name("repo-layout")


def layout_files() -> dict[str, bytes]:
    """Each file's content by its relative path."""
    files = sorted(path for path in _ROOT.rglob("*") if path.is_file())
    return {path.relative_to(_ROOT).as_posix(): path.read_bytes() for path in files}
