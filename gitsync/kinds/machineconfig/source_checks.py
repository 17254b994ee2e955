"""Mistakes in where a file's content comes from. Data URLs follow github.com/vincent-petithory/dataurl.

A source may hold a credential, so no message quotes it.
"""

import re
from collections.abc import Iterator

from gitsync.kinds.machineconfig.data_url import decoded
from gitsync.kinds.machineconfig.ignition_schema import Version
from gitsync.kinds.schema import Mismatch, mismatches, one_of
from gitsync.model.objects import Object, Path, dig

_TOKEN = r"[!#$%&'*+.^_`{|}~0-9A-Za-z-]"
_HEAD = re.compile(
    rf"data:(?:(?:[xX]-|text|image|audio|video|application|message|multipart){_TOKEN}*/{_TOKEN}*)?"
    rf'(?:;{_TOKEN}+=(?:{_TOKEN}+|"(?:[ !#-\[\]-~]|\\.)*"))*(;base64)?,'
)
_NEEDS_ESCAPE = re.compile(r"[^!$%&'()*+,./0-9:;=?@A-Z_a-z~-]|%(?![0-9a-fA-F]{2})")
_BASE64 = re.compile(r"[A-Za-z0-9+/]*={0,2}")
_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*):")
# The first version that takes each.
REMOTE_SCHEMES = {**dict.fromkeys(("http", "https", "tftp", "s3"), (2, 0)), "gs": (3, 2), "arn": (3, 4)}
_HASHES = {"sha512": ((2, 0), 128), "sha256": ((3, 1), 64)}
AS_DATA_URL = "write data:, and then the text with URL escapes, or data:;base64, and then its base64"


def scheme_of(source: str) -> str:
    found = _SCHEME.match(source)
    return found[1].lower() if found else ""


def source_problems(resource: Object, version: Version, path: Path) -> Iterator[Mismatch]:
    """What Ignition refuses. The fields have the right types."""
    source = resource.get("source")
    if source and (problem := _url_problem(source, version)):
        yield Mismatch((*path, "source"), *problem)
    yield from mismatches(resource.get("compression", ""), one_of("", "gzip"), (*path, "compression"))
    if (given := dig(resource, "verification", "hash")) is not None:
        function, _, digits = given.partition("-")
        known = {name: length for name, (first, length) in _HASHES.items() if version >= first}
        if known.get(function) != len(digits):
            fix = "write " + " or ".join(f"{name}- and {length} digits" for name, length in known.items())
            yield Mismatch((*path, "verification", "hash"), "verification.hash is malformed", fix)
        elif source is None:
            yield Mismatch((*path, "verification"), "there is a hash, but no source", "add the source")
    if version >= (3, 1) and resource.get("httpHeaders") and scheme_of(source or "") not in ("http", "https"):
        yield Mismatch((*path, "httpHeaders"), "httpHeaders need an http or https source", "remove them")


def _url_problem(source: str, version: Version) -> tuple[str, str] | None:
    scheme = scheme_of(source)
    if scheme != "data":
        known = version >= REMOTE_SCHEMES.get(scheme, (9, 9)) and not re.search(r"[\x00-\x1f\x7f]", source)
        return None if known else ("a source is not a URL that Ignition takes", AS_DATA_URL)
    if not (head := _HEAD.match(source)):
        return "a data URL lacks its comma, or has a malformed media type before it", AS_DATA_URL
    payload = source[head.end() :]
    if head[1] and (len(payload) % 4 or not _BASE64.fullmatch(payload)):
        return "a source is not base64", "encode the content on one line, as base64 -w0 does"
    if not head[1] and (raw := _NEEDS_ESCAPE.search(payload)):
        escape = "".join(f"%{byte:02X}" for byte in raw[0].encode(errors="replace"))
        return f"a data URL holds a raw {raw[0]!r}", f"write {escape} for it, or use base64"
    return None


def fails_to_unpack(contents: Object) -> bool:
    """Whether a sound data URL lacks the gzip stream that its `compression` promises."""
    source = contents.get("source") or ""
    return scheme_of(source) == "data" and not _url_problem(source, (3, 0)) and decoded(contents) is None
