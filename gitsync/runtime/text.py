"""Turns the bytes of a file into text."""

import io
import json

from gitsync.model.errors import InputError


def as_text(data: bytes, errors: str = "strict") -> str:
    """YAML allows the encodings that JSON does. Every line ends in LF, as YAML would read it."""
    return io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data), errors).read()


def decode(data: bytes) -> str:
    """Raises InputError for what is not text."""
    try:
        text = as_text(data)
    except UnicodeDecodeError as error:
        line = error.object[: error.start].decode(error.encoding).count("\n") + 1
        cause = f"byte 0x{error.object[error.start]:02x} is not valid {error.encoding.upper()}"
        raise _unreadable(cause, line) from None
    if "\0" in text:
        raise _unreadable("the file is binary", text.count("\n", 0, text.index("\0")) + 1)
    return text


def _unreadable(cause: str, line: int) -> InputError:
    return InputError(cause, "save the file as UTF-8", rule="bad-encoding", line=line)
