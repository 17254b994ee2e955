"""How HyperShift cuts and decodes a ConfigMap's value, beyond the recorded cases."""

import pytest

from gitsync.yaml.writer import dump
from tests.support import manifests as m
from tests.support.checking import assert_finds, offline_findings

ONE, TUNED = dump(m.machine_config("a", kernelArguments=["a"])), dump(m.tuned("t"))
EMPTY = "error embedded-yaml: holds no manifest"
MIRRORS = "apiVersion: config.openshift.io/v1\nkind: ImageDigestMirrorSet\nmetadata: {name: a}\nspec: {}\n"


@pytest.mark.parametrize(
    ("key", "text", "expected"),
    [
        ("config", f"---\n# why\n{ONE}--- # next\n\n---\n{MIRRORS}---\n", None),
        ("config", f"{ONE}---\n---\n{MIRRORS}", None),
        ("config", f"---\n---\n{ONE}", EMPTY),
        ("config", f"{ONE}---\n---\n", EMPTY),
        ("config", f"{ONE}---\nnull\n", EMPTY),
        ("config", "# nothing yet\n", EMPTY),
        ("config", MIRRORS.replace("/v1", "/v2"), "error embedded-manifest: use config.openshift.io/v1"),
        ("config", ONE + "status: done\n", "error embedded-manifest: status must be a mapping"),
        (
            "config",
            MIRRORS.replace("a}", "a, creationTimestamp: now}"),
            "error embedded-manifest: not a time",
        ),
        ("tuning", f"# why\n---\n{TUNED}---\n# more\n", None),
        ("tuning", f"---\n# why\n---\n{TUNED}", "error several-documents: that is empty"),
    ],
)
def test_a_value(key, text, expected):
    assert_finds(offline_findings(m.config_map("c", text, key=key)), expected)


def test_findings_name_the_line_in_the_file(offline):
    config = """apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfig
metadata: {name: NAME}
spec:
  config:
    ignition: {version: 3.2.0}
    systemd:
      units:
        - name: a.service
          contents: |
            [Service]
            LINE
"""
    first, second = (config.replace("NAME", n).replace("LINE", line) for n, line in ("a=", "bc"))
    value = "".join(f"    {line}\n" for line in f"{first}---\n{second}---\n# end".splitlines())
    head = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c, namespace: clusters}\ndata:\n  config: |\n"
    offline.write("a.yaml", head + value)
    found = offline.run("validate", "-o", "json").json["findings"]
    assert [(each["rule"], each["line"]) for each in found] == [
        ("overridden", 14),
        ("bad-ignition", 30),
        ("embedded-yaml", 32),
    ]
