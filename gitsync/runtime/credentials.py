"""Recognises what looks like a credential in a manifest, so that no diff or import shows it."""

import re

from gitsync.runtime.secrets import MASK

_WORD = (
    r"(?:passw(?:or)?d|passphrase|secret|token|api[_-]?key|access[_-]?key|private[_-]?key|fastopen_key|psk)"
)
_SECRET_NAME = re.compile(rf"(?i)(?:{_WORD}|passwordHash|authorization)$")
_SECRET_PATH = re.compile(
    r"(?i)secret|passw|shadow|token|credential|kubeconfig|keytab|auth\.json|config\.json|\.netrc|\.nmconnection"
    r"|\.(?:keys?|p12|pfx|jks)$|_key$|/id_[a-z0-9]+$|/private/"
)
_KEY_BLOCK = re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY")
# Each pattern keeps its first group and hides the rest.
_INLINE = [
    re.compile(
        rf"""(?i)((?:{_WORD}(?:Hash|_in)?|\bauth|-key-data)["']?[ \t]*[=:][ \t]*)"""
        r"""(?:"[^"\n]*"|'[^'\n]*'|\S+)"""
    ),
    re.compile(
        rf"(?i)(--{_WORD}[ \t]+|\b(?:Bearer|Basic)[ \t]+(?=\S{{12}})|\s(?:-u|--user)[ \t]+(?=[^\s:]+:))\S+"
    ),
    re.compile(r"(://)[^/\s@:]*:[^/\s@]+(?=@)"),
    re.compile(r"(?i)(name\W{1,4}authorization\W{1,40}value\W{1,4})[^\n\"']+"),
    re.compile(r"(\biscsi:)[^\s@]+(?=@)"),
    re.compile(
        r"()\b(?:AKIA[0-9A-Z]{16}|gh[pousr]_\w{20,}|glpat-[\w-]{20,}|eyJ[\w-]{10,}\.[\w-]{10,}\.[\w-]+)"
    ),
]
_QUERY = re.compile(r"(\bhttps?://[^\s?]{1,500}\?)[^\s\"']+")
_DATA_URL = re.compile(r"(\bdata:[\w/+;=. -]{0,80},)\S+")


def secret_name(name: str) -> bool:
    """Whether a field of this name holds a credential."""
    return bool(_SECRET_NAME.search(name))


def secret_file(path: str, text: str) -> bool:
    return bool(_SECRET_PATH.search(path)) or has_secret(text)


def has_secret(text: str) -> bool:
    return bool(_KEY_BLOCK.search(text)) or any(pattern.search(text) for pattern in _INLINE)


def masked(text: str) -> str:
    """`text` with credentials hidden, and embedded files too, since nothing has looked inside them."""
    if _KEY_BLOCK.search(text):
        return f"{MASK} (holds a private key)"
    for pattern in (*_INLINE, _QUERY, _DATA_URL):
        text = pattern.sub(rf"\1{MASK}", text)
    return text
