"""Recognises what looks like a credential in a text. Output is masked through `runtime.secrets`."""

import re

MASK = "***"

_KEY_USES = (
    "api|access|private|secret|auth|client|account|signing|encryption|license|activation|shared|fastopen"
)
# How the name of a credential ends. DB_PASSWORD_2 and SECRET_KEY_BASE are one; TOKEN_FILE only leads to one.
_NAME = (
    rf"(?:(?:passw(?:or)?d|passphrase|secret|token|(?:{_KEY_USES})[_.-]?key)"
    r"(?-i:\d{1,3}|(?:_(?!FILE|PATH|DIR|URL|NAME|TYPE|TTL)[A-Z0-9]{1,20}){1,3})?"
    r"|(?<!by)(?<![a-z] )pass|(?<!by)pass(?==)|[_.-]pwd|(?-i:_KEY)|psk|creds|credentials?)"
)
_SECRET_NAME = re.compile(rf"(?i)(?:{_NAME}|passwordHash|authorization)$")
_SECRET_PATH = re.compile(
    r"(?i)secret|passw|shadow|token|credential|kubeconfig|keytab|auth\.json|config\.json|\.netrc|\.nmconnection"
    r"|\.(?:keys?|p12|pfx|jks)$|_key$|/id_[a-z0-9]+$|/private/"
)
_KEY_BLOCK = re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY")
_KEY_BODY = re.compile(r"(?s)(-----BEGIN [A-Z ]*PRIVATE KEY-*\s*).*?(?=\n?-----END|\Z)")
_QUOTED = r"""(?:\\"[^\n]{0,4096}?\\"|"(?:\\.|[^"\\\n]){0,4096}"|'[^'\n]{0,4096}')"""
_VALUE = rf"(?:{_QUOTED}|\S+)"
_SETTING = rf"""(?:{_NAME}(?:Hash|_in)?|\bauth|-key-data|authorization)\\?["']?[ \t]*"""
_SCHEME = r"(?:(?:Bearer|Basic|token)[ \t]+)?"

# Each pattern keeps its first group and hides the rest.
_CERTAIN = [
    re.compile(rf"(?i)({_SETTING}(?::=|=>?)[ \t]*){_SCHEME}{_VALUE}"),
    re.compile(rf"(?i)((?<![\w-])--[\w-]{{0,40}}?{_NAME}[ \t]+(?!--)){_VALUE}"),
    re.compile(rf"""(?i)(\b(?:Bearer|Basic)[ \t]+(?=\S{{12}})|\s(?:-u|--user)[ \t]+(?=[^\s:]+:)){_VALUE}"""),
    re.compile(rf"(?i)({_NAME}>)[^<>\n]+(?=</)"),
    re.compile(r"(://)[^/\s@:]*:[^/\s@]+(?=@)"),
    re.compile(r"(?i)(name\W{1,4}authorization\W{1,40}value\W{1,4})[^\n\"']+"),
    re.compile(r"(\biscsi:)[^\s@]{1,1024}(?=@)"),
    re.compile(
        r"()\b(?:AKIA[0-9A-Z]{16}|(?:gh[pousr]|github_pat)_\w{20,}|(?:glpat-|xox[abps]-|sha256~|hvs\.)[\w-]{20,}"
        r"|(?<!-)eyJ[\w-]{10,}\.[\w-]{10,}\.[\w-]+)"
    ),
]
# A sentence may have these forms too, as in "MachineConfig pull-secret: it has no labels".
_LIKELY = [
    re.compile(rf"(?i)({_SETTING}:(?!=)[ \t]*){_SCHEME}{_VALUE}"),
    re.compile(rf"(?i)({_NAME}[ \t]+){_QUOTED}"),
]
# As in .netrc, and in the configuration of Redis or keepalived.
_ALONE = re.compile(r"(?im)^[ \t]*[\w.-]{0,40}(?:password|passwd|pass|secret|token)[ \t]+\S+[ \t]*$")
# Nothing has looked inside these.
_OPAQUE = [
    re.compile(r"(\bhttps?://[^\s?]{1,500}\?)[^\s\"']+"),
    re.compile(r"(\bdata:(?! )[\w/+;=. -]{0,80},)\S+"),
]
# Each pattern needs one of these. Nearly all output has none, and is done with after one quick search.
_HINTS = (
    *("pass", "secret", "token", "key", "pwd", "psk", "cred", "auth", "bearer", "basic", "://", "data:"),
    *("-u", "iscsi:", "akia", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat", "glpat", "xox"),
    *("sha256~", "hvs.", "eyj"),
)
_HINT = re.compile("|".join(map(re.escape, _HINTS)))
_AFTER_A_WORD = re.compile(r"[A-Za-z] [\w./-]*\Z")
_BEFORE_A_WORD = re.compile(r" \S")
_HIDDEN = re.compile(r"\*+\W*")


def secret_name(name: str) -> bool:
    """Whether a field of this name holds a credential."""
    return bool(_SECRET_NAME.search(name))


def secret_file(path: str, text: str) -> bool:
    return bool(_SECRET_PATH.search(path)) or has_secret(text)


def has_secret(text: str) -> bool:
    """Whether the content of a file seems to hold a credential."""
    patterns = (_KEY_BLOCK, *_CERTAIN, *_LIKELY, _ALONE)
    return bool(_HINT.search(text.lower())) and any(pattern.search(text) for pattern in patterns)


def _hide(found: re.Match[str]) -> str:
    """What is hidden already stays as it is, so that masking twice eats no punctuation."""
    return found[0] if _HIDDEN.fullmatch(found.string, found.end(1), found.end()) else found[1] + MASK


def _hide_unless_prose(found: re.Match[str]) -> str:
    text, start, end = found.string, found.start(), found.end()
    among_words = _AFTER_A_WORD.search(text, max(0, start - 300), start) and _BEFORE_A_WORD.match(text, end)
    return found[0] if among_words and text[found.end(1)] not in "\"'\\" else _hide(found)


def masked(text: str) -> str:
    """`text` with credentials hidden, and with them embedded files and the queries of URLs."""
    if not _HINT.search(text.lower()):
        return text
    for pattern in (_KEY_BODY, *_CERTAIN, *_OPAQUE):
        text = pattern.sub(_hide, text)
    for pattern in _LIKELY:
        text = pattern.sub(_hide_unless_prose, text)
    return text
