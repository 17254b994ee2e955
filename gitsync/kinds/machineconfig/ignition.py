"""The files and units inside a MachineConfig: decoded for a diff, or reduced to digests for a snapshot."""

import zlib
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from gitsync.kinds.machineconfig.data_url import decoded, payload
from gitsync.kinds.views import Branch, Leaf, keyed, reshaped, without
from gitsync.model.objects import Object, dig, fingerprint, mapping, mappings
from gitsync.runtime import credentials
from gitsync.runtime.secrets import MASK

# "digest:<of the meaning>:<of the exact text>" stands in for content that a snapshot leaves out.
_DIGEST = "digest:"
_LARGEST_SHOWN = 256 << 10  # of a packed file


class _Content(NamedTuple):
    """A file's content. `meaning` is a digest of the text. `text` is None where there is none to show."""

    meaning: str
    text: str | None = None


def _text(contents: Object) -> str | None:
    """None for a remote, binary, huge or damaged file."""
    found = decoded(contents)
    try:
        return found.data.decode() if found and found.whole else None
    except ValueError:
        return None


def _read(contents: Object) -> _Content:
    text = _text(contents)
    stored = [contents.get("source"), contents.get("compression")]
    return _Content(fingerprint(stored if text is None else text), text)


@lru_cache(maxsize=256)
def _read_packed(source: str) -> _Content:
    """A plan looks at each file many times, and a packed one can be a thousand times its size."""
    found = _read({"source": source, "compression": "gzip"})
    return found if len(found.text or "") <= _LARGEST_SHOWN else _Content(found.meaning)


def _content(contents: Object) -> _Content:
    source = contents.get("source")
    return (
        _read_packed(source)
        if contents.get("compression") == "gzip" and isinstance(source, str)
        else _read(contents)
    )


def file_text(config: Any, path: str) -> str:
    """The text of one of a config's files; empty if there is none."""
    files = (file for file in mappings(config, "storage", "files") if file.get("path") == path)
    return next((_text(mapping(file, "contents")) or "" for file in files), "")


def unpacked_size(value: Any, room: int) -> int:
    """What the gzip sources anywhere in a config unpack to. Counting stops once that is more than `room`."""
    size = 0
    if isinstance(value, dict) and value.get("compression") == "gzip":
        data, unpacker = payload(value.get("source")) or b"", zlib.decompressobj(wbits=31)
        with suppress(zlib.error):
            while size <= room and (piece := unpacker.decompress(data, _LARGEST_SHOWN)):
                size, data = size + len(piece), unpacker.unconsumed_tail
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        size += unpacked_size(item, room - size)
    return size


def _digest(exact: Any, meaning: str = "") -> Any:
    """`meaning` is needed where other text can mean the same."""
    if isinstance(exact, str) and exact.startswith(_DIGEST):
        return exact
    return f"{_DIGEST}{meaning or fingerprint(exact)}:{fingerprint(exact)}"


def _shown(path: str, text: str | None, digest: str, stored: Any) -> Leaf:
    identity = digest.split(":")[1]
    if text is not None and stored != digest:
        secret = credentials.secret_file(path, text)
        return Leaf(f"{MASK} (looks like a credential)" if secret else text, identity)
    remote = isinstance(stored, str) and not stored.startswith(("data:", _DIGEST))
    return Leaf(stored.partition("?")[0] if remote else f"(content {identity[:8]})", identity)


def _contents_view(path: str, contents: Any) -> Any:
    if not isinstance(contents, dict):
        return Leaf(MASK, contents)
    source = contents.get("source")
    content = _content(contents)
    leaf = _shown(path, content.text, _digest(source, content.meaning), source)
    rest = {key: value for key, value in without(contents, "source", "compression").items() if value}
    return Leaf(leaf.value, [leaf.identity, rest])


def _text_view(name: str, text: Any) -> Leaf:
    return _shown(name, text if isinstance(text, str) else None, _digest(text), text)


def _file_view(path: str, file: Object) -> Branch:
    shown = reshaped(
        without(file, "path"),
        contents=lambda contents: _contents_view(path, contents),
        append=lambda parts: (
            {str(n): _contents_view(path, p) for n, p in enumerate(parts, 1)}
            if isinstance(parts, list)
            else Leaf(MASK, parts)
        ),
        mode=lambda mode: Leaf(f"{mode:04o}" if isinstance(mode, int) else mode, mode),
    )
    # A node compares files as they are written, so the same text in another encoding is a change.
    parts = [part for part in (mapping(file, "contents"), *mappings(file, "append")) if part.get("source")]
    if exact := [
        [_digest(part["source"], _content(part).meaning), part.get("compression") or ""] for part in parts
    ]:
        shown["encoding"] = Leaf(fingerprint(exact)[:8], exact, fallback=True)
    return Branch(shown, heading=f"file {path}")


def _unit_view(name: str, unit: Object, title: str = "unit") -> Branch:
    shown = reshaped(
        without(unit, "name"),
        contents=lambda text: _text_view(name, text),
        dropins=lambda parts: keyed(parts, _name, lambda key, part: _unit_view(key, part, "drop-in")),
    )
    return Branch(shown, heading=f"{title} {name}")


def _user_view(name: str, user: Object) -> Branch:
    shown = reshaped(without(user, "name"), passwordHash=lambda value: Leaf(MASK, _digest(value)))
    return Branch(shown, heading=f"user {name}")


def _name(item: Object) -> object:
    return item.get("name")


def view(config: Any) -> Any:
    return reshaped(
        config,
        storage=lambda part: reshaped(
            part, files=lambda files: keyed(files, lambda f: f.get("path"), _file_view)
        ),
        systemd=lambda part: reshaped(part, units=lambda units: keyed(units, _name, _unit_view)),
        passwd=lambda part: reshaped(part, users=lambda users: keyed(users, _name, _user_view)),
    )


def digested(value: Any, key: str = "") -> Any:
    """An Ignition config without the content of any file, unit, password or request header."""
    if isinstance(value, list):
        return [digested(item, key) for item in value]
    if isinstance(value, dict):
        found = {name: digested(item, name) for name, item in value.items()}
        if isinstance(value.get("source"), str):
            found["source"] = _digest(value["source"], _content(value).meaning)
        return found
    return _digest(value) if key in ("contents", "passwordHash", "value") and value else value


def credential_in(config: Any) -> str | None:
    """The first file, unit or user that looks as if it holds a credential."""
    for file in mappings(config, "storage", "files"):
        for contents in (mapping(file, "contents"), *mappings(file, "append")):
            if credentials.secret_file(str(file.get("path")), _text(contents) or str(contents)):
                return f"file {file.get('path')}"
    for unit in mappings(config, "systemd", "units"):
        if any(
            credentials.has_secret(str(part.get("contents"))) for part in (unit, *mappings(unit, "dropins"))
        ):
            return f"unit {unit.get('name')}"
    users = mappings(config, "passwd", "users")
    return next((f"user {user.get('name')}" for user in users if dig(user, "passwordHash")), None)
