"""Reads --notify-file: one URL a line. No message quotes a line, as each is a secret."""

import re
from pathlib import Path

from gitsync.model.errors import InputError
from gitsync.notify.destination import Destination
from gitsync.notify.json_post import JsonPost
from gitsync.runtime.flagged import read_file
from gitsync.runtime.secrets import keep_secret
from gitsync.runtime.text import decode

_MOST_URLS = 20
_COMMENT = re.compile(r"(?:^|\s)#.*")  # Slack's channels put a # inside a URL
_SCHEME = re.compile(r"([a-zA-Z0-9]+)://")
_TOKEN = re.compile(r"[A-Za-z0-9]{20,}")


def read_destinations(path: Path) -> list[Destination]:
    data = read_file(path, "--notify-file")
    found: dict[str, Destination] = {}
    number = None
    try:
        for number, line in enumerate(decode(data).split("\n"), 1):
            if (url := _COMMENT.sub("", line).strip()) and url not in found:
                if len(found) == _MOST_URLS:
                    raise _mistake(f"there are more than {_MOST_URLS} URLs", "send to a relay or a list")
                found[url] = _destination(url, f"the URL at {path}:{number}")
    except InputError as error:
        error.file, error.line = str(path), error.line or number
        raise
    if not found:
        raise _mistake(f"{path} holds no URL", "put one on each line, or leave out --notify-file")
    return list(found.values())


def _destination(url: str, name: str) -> Destination:
    if not (scheme := _SCHEME.match(url)):
        raise _mistake(
            "this line is not a URL", "start it with https:// or an Apprise scheme, with no quotes"
        )
    for secret in (url, *_TOKEN.findall(url)):
        keep_secret(secret)
    if " " in url or not url.isprintable():
        raise _mistake(
            "the URL holds a space or an invisible character",
            "put one URL on each line, with %20 for a space",
        )
    if scheme[1].lower() in ("http", "https"):
        try:
            return JsonPost(url, name)
        except ValueError:
            raise _mistake("the URL has no valid host and port", "write it as https://HOST/PATH") from None
    try:
        from gitsync.notify.apprise_service import AppriseService
    except ImportError:
        cause = "only http:// and https:// work without Apprise, which is not installed"
        raise _mistake(cause, "install gitsync with its extra, as gitsync[notify]") from None
    try:
        return AppriseService(url, name)
    except ValueError:
        fix = "check its scheme and its parts; `apprise --dry-run -vv -b test URL` shows why"
        raise _mistake("Apprise does not accept the URL", fix) from None


def _mistake(cause: str, fix: str) -> InputError:
    return InputError(cause, fix, rule="notify-settings")
