"""Turns the bytes of a file into text."""

import codecs

from gitsync.model.errors import InputError

# UTF-32's little-endian mark begins with UTF-16's, so it comes first.
_MARKS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)


def decode(data: bytes) -> str:
    """UTF-8, or what a byte order mark announces. Every line ends in LF, as YAML would read it."""
    mark, encoding = next((pair for pair in _MARKS if data.startswith(pair[0])), (b"", "utf-8"))
    data = data[len(mark) :]
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding).count("\n") + 1
        raise _unreadable(f"byte 0x{data[error.start]:02x} is not valid {encoding.upper()}", line) from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise _unreadable("the file is binary, or UTF-16 without a byte order mark", line)
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _unreadable(cause: str, line: int) -> InputError:
    return InputError(cause, "save the file as UTF-8", rule="bad-encoding", line=line)
