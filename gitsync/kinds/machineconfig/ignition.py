"""The files and units inside a MachineConfig: decoded for a diff, or reduced to digests for a snapshot."""

import base64
import zlib
from typing import Any
from urllib.parse import unquote_to_bytes

from gitsync.kinds.views import Branch, Leaf, keyed, reshaped, without
from gitsync.model.objects import Object, dig, fingerprint, mapping, mappings
from gitsync.runtime import credentials
from gitsync.runtime.secrets import MASK

# "digest:<of the meaning>:<of the exact text>" stands in for content that a snapshot leaves out.
_DIGEST = "digest:"
_LARGEST = 4 << 20


def _decoded(contents: Object) -> str | None:
    """The text of a `data:` URL; None for a remote, binary, huge or damaged one."""
    source = contents.get("source") or "data:,"
    if not isinstance(source, str) or not source.startswith("data:") or "," not in source:
        return None
    head, _, payload = source.partition(",")
    try:
        data = unquote_to_bytes(payload)
        if head.endswith(";base64"):
            data = base64.b64decode(data)
        if contents.get("compression") == "gzip":
            unpacker = zlib.decompressobj(wbits=31)
            data = unpacker.decompress(data, _LARGEST)
            if not unpacker.eof:
                return None
        return data.decode()
    except (ValueError, zlib.error):
        return None


def _digest(meaning: Any, exact: Any) -> Any:
    if isinstance(exact, str) and exact.startswith(_DIGEST):
        return exact
    return f"{_DIGEST}{fingerprint(meaning)}:{fingerprint(exact)}"


def _meaning(contents: Object) -> Any:
    text = _decoded(contents)
    return [contents.get("source"), contents.get("compression")] if text is None else text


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
    leaf = _shown(path, _decoded(contents), _digest(_meaning(contents), source), source)
    rest = {key: value for key, value in without(contents, "source", "compression").items() if value}
    return Leaf(leaf.value, [leaf.identity, rest])


def _text_view(name: str, text: Any) -> Leaf:
    return _shown(name, text if isinstance(text, str) else None, _digest(text, text), text)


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
    if exact := [[_digest(_meaning(part), part["source"]), part.get("compression") or ""] for part in parts]:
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
    shown = reshaped(without(user, "name"), passwordHash=lambda value: Leaf(MASK, _digest(value, value)))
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
            found["source"] = _digest(_meaning(value), value["source"])
        return found
    return _digest(value, value) if key in ("contents", "passwordHash", "value") and value else value


def credential_in(config: Any) -> str | None:
    """The first file, unit or user that looks as if it holds a credential."""
    for file in mappings(config, "storage", "files"):
        for contents in (mapping(file, "contents"), *mappings(file, "append")):
            if credentials.secret_file(str(file.get("path")), _decoded(contents) or str(contents)):
                return f"file {file.get('path')}"
    for unit in mappings(config, "systemd", "units"):
        if any(
            credentials.has_secret(str(part.get("contents"))) for part in (unit, *mappings(unit, "dropins"))
        ):
            return f"unit {unit.get('name')}"
    users = mappings(config, "passwd", "users")
    return next((f"user {user.get('name')}" for user in users if dig(user, "passwordHash")), None)
