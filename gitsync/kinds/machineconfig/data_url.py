"""What the `data:` URL of a file holds. Whether Ignition takes the URL is for source_checks to say."""

import base64
import zlib
from typing import Any, NamedTuple
from urllib.parse import unquote_to_bytes

from gitsync.model.objects import Object

_MOST_UNPACKED = 4 << 20


class FileBytes(NamedTuple):
    """Of a huge packed file, `data` is only the first megabytes."""

    data: bytes
    whole: bool = True


def payload(source: Any) -> bytes | None:
    """The bytes of a `data:` URL; None for a remote or damaged one."""
    if not isinstance(source, str) or not source.startswith("data:") or "," not in source:
        return None
    head, _, text = source.partition(",")
    try:
        data = unquote_to_bytes(text)
        return base64.b64decode(data) if head.endswith(";base64") else data
    except ValueError:
        return None


def decoded(contents: Object) -> FileBytes | None:
    """What a node writes for a file's `contents`; None for a remote or damaged source."""
    if (data := payload(contents.get("source") or "data:,")) is None:
        return None
    if contents.get("compression") != "gzip":
        return FileBytes(data)
    unpacker = zlib.decompressobj(wbits=31)
    try:
        data = unpacker.decompress(data, _MOST_UNPACKED)
    except zlib.error:
        return None
    return FileBytes(data, unpacker.eof) if unpacker.eof or len(data) == _MOST_UNPACKED else None
