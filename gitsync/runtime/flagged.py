"""Reads the files that flags name."""

from pathlib import Path

from gitsync.model.errors import InputError


def read_file(path: Path, flag: str) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(
            f"cannot read {path}: {error.strerror}", f"check {flag}", rule="unreadable"
        ) from None
