"""Ignition configs beyond the recorded ones. The answers come from Ignition's and the operator's code."""

import base64
import gzip

import pytest

from tests.support import manifests as m
from tests.support.checking import assert_finds, file, files, hosted, ignition, offline_findings

BAD = "error bad-ignition: "
GZIP = {"compression": "gzip"}
PACKED = gzip.compress(b"hello")
LINK = {"path": "/etc/l", "target": "/etc/t"}


def encoded(data):
    return "data:;base64," + base64.b64encode(data).decode()


def unit(contents, name="a.service", **options):
    return ignition(systemd={"units": [{"name": name, "contents": contents}]}, **options)


def hashed(text, version="3.2.0"):
    return files(file(contents={"verification": {"hash": text}}), version=version)


def old(*entries):
    return files(*(entry | {"filesystem": "root"} for entry in entries), version="2.2.0")


ALONE = [
    (ignition("2.1.0"), None),
    (ignition("3.5.0-experimental"), BAD + "does not read"),
    (files({"Path": "/etc/a", "Contents": {"Source": "data:,"}, "mode": None}), None),
    (files(None), BAD + "no absolute path"),
    (files(file('data:text/plain;charset="a;b";base64,YQ==')), None),
    (files(file("data:,a=b&c%20d,e;f:g")), None),
    (files(file("data:plain/text,a")), BAD + "media type"),
    (files(file("data:;base64,YQ")), BAD + "not base64"),
    (files(file("data:;base64,YQ==\n")), BAD + "not base64"),
    (files(file("data:,100%")), BAD + "write %25"),
    (files(file("data:,[a]")), BAD + "write %5B"),
    (files(file("data:,\u00e9")), BAD + "write %C3%A9"),
    (files(file("file:///etc/b")), BAD + "not a URL"),
    (files(file(encoded(PACKED), contents=GZIP)), None),
    (files(file(encoded(PACKED[:-3]), contents=GZIP)), "error unwritable-file: does not unpack"),
    (files(file(contents=GZIP)), "error unwritable-file: does not unpack"),
    (files(file(contents={"httpHeaders": [{"name": "a"}]})), BAD + "http or https"),
    (files(file(path="/etc//a")), BAD + "write /etc/a"),
    (files(file(path="/etc/b/../a")), BAD + "write /etc/a"),
    (files(file(path="/lib/modules/a")), "warning unwritable-file: read-only"),
    (files(file(mode=-1)), BAD + "not between"),
    (files(file(mode=700)), "error decimal-mode: write 0700"),
    (files(file(mode=400)), "warning decimal-mode: write 0400"),
    (files(file(group={"id": 0, "name": "root"})), BAD + "both a name and an id"),
    (files(file(user={"id": 0, "name": ""})), None),
    (files({"path": "/etc/a", "overwrite": False}), None),
    (files({"path": "/etc/a"}), "warning unwritable-file: another MachineConfig must"),
    (hashed("sha256-" + "0" * 64), None),
    (hashed("sha256-" + "0" * 64, "3.0.0"), BAD + "sha512- and 128"),
    (hashed("sha512-00"), BAD + "malformed"),
    (ignition(storage={"files": [file(path="/etc/l")], "links": [LINK]}), BAD + "repeats"),
    (ignition(storage={"files": [file(path="/etc/l/a")], "links": [LINK]}), BAD + "below the link"),
    (ignition(passwd={"users": [{"name": "core"}, {"name": "core"}]}), BAD + "core repeats"),
    (ignition(systemd={"units": [{"name": "a.timer", "dropins": [{"name": "b"}]}]}), BAD + ".conf"),
    (unit("text\n# [not\n[Unit] \r\nA=b \\\n  c\n\n; d \\\ne\n[Install]"), None),
    (unit("[Unit] # why\n"), BAD + "text after it"),
    (unit("[Unit]\nA=b\n  c\n"), BAD + "no '='"),
    (unit("[Unit]\nA=" + "b" * 2100), BAD + "2,048"),
    (old(file(), file("data:,b"), file(path="/etc//b")), None),
    (old({"path": "/etc/a"}), "error unwritable-file: is empty"),
    (ignition("2.2.0", passwd={"users": [{"name": "bob"}]}), BAD + "no user but core"),
    (m.machine_config("m", extensions=["wasm"]), "warning bad-extension: older releases"),
]
TOGETHER = [
    ([files(file(user={"id": 0}), name="a"), files(file(user={"name": "root"}))], BAD + "an id from a"),
    ([files(file(), name="a"), files(file(encoded(b"a")), name="b")], None),
    ([files(file(), name="a"), files({"path": "/etc/a", "mode": 384}, name="b")], None),
    (
        [unit("[A]") | {"metadata": ignition(name="a")["metadata"]}, unit("[B]")],
        "warning overridden: m comes",
    ),
    ([files(file(path="/etc/systemd/system/a.service"), name="a"), unit("[A]")], BAD + "one as a unit"),
    ([files(file(), file(path="/etc/a/b/c"))], "error unwritable-file: needs a folder"),
    ([files(file("data:," + "a" * 800_000, f"/etc/{n}"), name=n) for n in "ab"], "error too-large: 1.5 MiB"),
    (
        [m.machine_config("a", extensions=["kernel-devel"]), m.machine_config("b", kernelType="64k-pages")],
        "error bad-extension: 64k-pages of b",
    ),
]


@pytest.mark.parametrize(("objects", "expected"), [*(([obj], found) for obj, found in ALONE), *TOGETHER])
def test_in_a_cluster_and_in_a_node_pool(objects, expected):
    assert_finds(offline_findings(*objects), expected)
    assert_finds(offline_findings(*hosted(*objects)), expected)


@pytest.mark.parametrize(
    "entry",
    [
        file("https://example.com/a"),
        file(append=[{"source": "data:,"}]),
        file(path="/run/machine-config-daemon-force"),
    ],
)
def test_what_only_a_first_boot_can_write(entry):
    assert_finds(offline_findings(files(entry)), "error unwritable-file: the operator")
    assert_finds(offline_findings(*hosted(files(entry))), "warning unwritable-file: nodes are replaced")


def test_a_custom_pool_may_replace_a_file_of_the_workers():
    assert offline_findings(files(file(), name="a"), files(file("data:,b"), name="b", role="infra")) == []


def test_no_message_quotes_a_source_or_a_key():
    users = {"users": [{"name": "core", "sshAuthorizedKeys": ["planted", "planted"]}]}
    entries = [file("data:,planted planted"), file("https://u:planted@example.com", "/etc/b")]
    found = offline_findings(ignition(passwd=users, storage={"files": entries}))
    assert len(found) == 3 and "planted" not in str(found)
