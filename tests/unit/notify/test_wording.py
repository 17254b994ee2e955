import re
import shlex
from datetime import UTC, datetime

import pytest
from markdown_it import MarkdownIt

from gitsync.model.notice import Event, Notification
from gitsync.notify import wording

# What Slack, Teams, Mattermost and mail programs act on in text, once it is rendered.
ACTIVE = r"<|@\w|#\w|://|mailto:\w|tel:\d|\\\\\w|evil[.\u3002]example|192\.0\.2\.1"


def notification(line="", command=""):
    return Notification("1", Event.FAILED, None, datetime.now(UTC), (line,), 0, (command,) if command else ())


@pytest.mark.parametrize(
    "text",
    [
        *("@channel", "<!here>", "<@U1>", "<!subteam^S1>", "<#C1>", "#general", "<at>Everyone</at>"),
        *("&#64;here", "&commat;here", "&lt;!here&gt;", "\\@here"),
        *("https://evil.example/x", "HTTP://localhost", "https:\\/\\/localhost", "<https://localhost|logs>"),
        *("[logs](/x)", "![](x)", "[a]: x\n\n[a]", '<a href="x">logs</a>', "<img src=x>"),
        *("evil.example", "www.evil.example/x", "evil\\.example", "evil\u3002example", "192.0.2.1/x"),
        *("root@evil.example", "mailto:root", "tel:555", "\\\\\\\\server\\share"),
    ],
)
def test_quoted_text_cannot_mention_or_link(text):
    quoting = notification(text, f"gitsync status {text}")
    for sent in (wording.body(quoting), wording.title(text, quoting)):
        assert not re.search(ACTIVE, sent, re.IGNORECASE)
        blocks = MarkdownIt().parse(sent)
        parts = [part for block in blocks for part in block.children or ()]
        assert {part.type for part in parts} <= {"text", "softbreak"}
        assert not re.search(ACTIVE, "".join(part.content for part in parts), re.IGNORECASE)


def test_ordinary_text_is_left_as_it_is():
    text = "sites/a/web.yaml:12: NodePool clusters/web (3 of 12 nodes) needs 4.18. Größe: [sysctl] a & b"
    assert wording.body(notification(text)) == text


def test_hidden_characters_are_spelled_out():
    assert wording.body(notification("a\u202eb\x1b\ud800")) == "a\\u202eb\\x1b\\ud800"


def test_a_command_that_names_a_host_can_still_be_pasted():
    command = "gitsync rollback --cluster evil.example --pool clusters/web"
    (shown,) = wording.commands(notification(command=command))
    assert "evil.example" not in shown
    assert shlex.split(shown) == command.split()
