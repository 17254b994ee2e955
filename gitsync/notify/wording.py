"""How a notification reads, with nothing in it that a chat or mail program would act on.

One text goes to programs that read it as Slack's markup, as Markdown, as HTML or as plain text, and they
share no way to escape. So whatever could start a mention, a link or a tag is broken up instead.
"""

import re

from gitsync.model.notice import Event, Notification
from gitsync.model.words import printable
from gitsync.runtime.secrets import redact

_HEADLINES = {
    Event.FAILED: "the sync failed",
    Event.NEEDS_APPROVAL: "a change needs approval",
    Event.DEGRADED: "a rollout is degraded",
    Event.SURPRISE: "nodes are rolling unexpectedly",
    Event.REVERTED: "a change was reverted",
    Event.FINISHED: "a rollout finished",
}
_ACTIVE = re.compile(
    r"""
      [@#](?=\S)                                      # @channel, a mail address, #channel
    | :(?=[/\\]) | \b(?:mailto|tel|sms|callto|xmpp):  # a URL
    | \\(?=\\)                                        # \\server\share
    | \](?=[(\[:])                                    # a Markdown link
    | &(?=\#|\w+;)                                    # an entity, which could spell any of these
    | [.\u3002\uff0e\uff61]                           # a host name; no top-level domain has these names
      (?!(?:ya?ml|json|conf)(?![\w-])) (?=[*_~`\\]*[^\W\d_])
    | \d\.(?=\d+\.\d+\.\d)                            # an IP address
    """,
    re.VERBOSE | re.IGNORECASE,
)
_ZERO_WIDTH_SPACE = "\u200b"
_NOTHING_TO_A_SHELL = "''"


def title(cluster: str, notification: Notification) -> str:
    commit = f" at commit {notification.revision[:12]}" if notification.revision else ""
    return _inert(f"gitsync: {_HEADLINES[notification.event]} in cluster {cluster}{commit}")


def body(notification: Notification) -> str:
    lines = [_inert(line) for line in notification.lines]
    if notification.more:
        lines.append(f"and {notification.more} more")
    return "\n".join((*lines, *(f"Next: {command}" for command in commands(notification))))


def commands(notification: Notification) -> list[str]:
    """They still work when pasted into a shell."""
    return [_inert(command, _NOTHING_TO_A_SHELL) for command in notification.commands]


def _inert(text: str, gap: str = _ZERO_WIDTH_SPACE) -> str:
    broken = _ACTIVE.sub(lambda found: found[0] + gap, printable(redact(text)))
    return broken.replace("<", "\N{SINGLE LEFT-POINTING ANGLE QUOTATION MARK}")
