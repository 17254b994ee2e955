import subprocess
import sys

import pytest

from gitsync.model.errors import InputError
from gitsync.notify.url_file import read_destinations
from gitsync.runtime.secrets import redact

URL = "http://127.0.0.1:1/hunter2"


@pytest.fixture
def file(tmp_path):
    return tmp_path / "urls"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_comments_repeats_and_the_way_of_saving_make_no_difference(file, encoding, end):
    file.write_text(URL)
    (plain,) = read_destinations(file)
    file.write_bytes(end.join(["# Büro", "", f"  {URL}\t# on call", URL, ""]).encode(encoding))
    (found,) = read_destinations(file)
    assert (found.digest, found.name) == (plain.digest, f"the URL at {file}:3")
    assert redact(f"see {URL}") == "see ***"


def test_a_hash_inside_a_url_starts_no_comment(file):
    file.write_text(f"{URL}/#a\n{URL}/#b\n")
    assert len(read_destinations(file)) == 2


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("localhost/hunter2", "not a URL"),
        (f'"{URL}"', "not a URL"),
        (f"{URL} {URL}", "a space"),
        (f"{URL}\u200b", "invisible"),
        ("https:///hunter2", "host and port"),
        ("https://localhost:hunter2/", "host and port"),
        ("https://[hunter2/", "host and port"),
        ("hunter2://localhost", "Apprise does not accept"),
        ("json://[hunter2", "Apprise does not accept"),
        ("hunter2\udcff", "not valid UTF-8"),
    ],
)
def test_a_bad_line_is_named_and_not_shown(file, line, cause, caplog):
    file.write_text(f"# hooks\n{line}\n", errors="surrogateescape")
    with caplog.at_level(1), pytest.raises(InputError, match=cause) as raised:
        read_destinations(file)
    assert (raised.value.file, raised.value.line) == (str(file), 2)
    assert "hunter2" not in raised.value.cause + raised.value.fix + caplog.text


@pytest.mark.parametrize(
    ("text", "cause"), [("# none\n", "no URL"), ("".join(f"{URL}{n}\n" for n in range(21)), "more than 20")]
)
def test_too_few_or_too_many(file, text, cause):
    file.write_text(text)
    with pytest.raises(InputError, match=cause):
        read_destinations(file)


def test_only_other_schemes_need_apprise(file):
    file.write_text(f"{URL}\njson://127.0.0.1:1/hunter2\n")
    program = "import sys, gitsync; sys.modules['apprise'] = None; sys.exit(gitsync.main(sys.argv[1:]))"
    flags = ["sync", "--repo", file.parent, "--notify-file", file]
    done = subprocess.run([sys.executable, "-c", program, *flags], capture_output=True, text=True)
    said = "".join((done.stdout + done.stderr).split())
    assert done.returncode == 2
    assert "urls:2" in said
    assert "gitsync[notify]" in said
    assert "hunter2" not in said
