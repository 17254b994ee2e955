import re
import subprocess
import sys
from pathlib import Path

import pytest

import gitsync
from gitsync.cli import flags
from gitsync.cli.arguments import parse
from gitsync.cli.table import COMMANDS
from tests.support import manifests as m
from tests.support.results import rules

ROOT = Path(__file__).parents[3]
SHAPE = {"version", "revision", "digest", "summary", "changes", "impact", "findings"}


def test_a_flag_outranks_its_variable_which_outranks_the_default():
    environ = {
        "GITSYNC_REF": "stable",
        "GITSYNC_PATH": "prod",
        "GITSYNC_DRY_RUN": "true",
        "GITSYNC_CLUSTER": "c",
    }
    _, settings = parse(["sync", "--ref", "next", "--cluster", "a", "--cluster", "b"], environ)
    assert (settings.ref, settings.path, settings.dry_run, settings.name) == ("next", "prod", True, "gitsync")
    assert settings.cluster == ("a", "b")


@pytest.mark.parametrize(
    ("argv", "said"),
    [
        (["snyc"], "did you mean 'sync'?"),
        (["sync"], "pass --repo"),
        (["sync", "--repo", ".", "--shard", "2/2"], "--shard: '2/2' is not I/N"),
        (["sync", "--repo", ".", "--timeout", "soon"], "--timeout: 'soon' is not a duration"),
        (["sync", "--repo", ".", "--token-file", "absent"], "cannot read absent"),
        (["sync", "--dry"], "unrecognized arguments: --dry"),
        (["diff", "--live", "--snapshot", "x"], "exclude each other"),
        (["diff", "--ref", "main"], "add --repo ."),
        (["diff", "--cluster", "defualt"], "did you mean 'default'?"),
        (["validate", "absent"], "absent"),
        (["status"], "there is no kubeconfig"),
        (["approve"], "required: DIGEST"),
    ],
)
def test_a_mistake_is_explained_and_exits_2(offline, argv, said):
    offline.write("a.yaml", m.tuned("one"))
    result = offline.run(*argv)
    assert (result.code, said in " ".join((result.err + result.out).split())) == (2, True), result


@pytest.mark.parametrize(
    "argv", [["validate", "absent"], ["diff"], ["diff", "--bogus"], ["sync"], ["sync", "--repo", "."]]
)
def test_json_keeps_its_shape_when_a_command_fails(offline, argv):
    offline.write("a.yaml", m.tuned("one"))
    offline.commit()
    result = offline.run(*argv, "-o", "json")
    assert (result.code, SHAPE - result.json.keys(), len(rules(result, "error"))) == (2, set(), 1)
    assert result.json.get("result") == ("failed" if argv[0] == "sync" else None)


def test_a_crash_exits_2_without_a_traceback(offline, monkeypatch):
    monkeypatch.setattr("gitsync.cli.commands.preview.validate", lambda _: 1 // 0)
    result = offline.run("validate", "-o", "json")
    assert (result.code, rules(result)) == (2, ["crash"])


def test_a_malformed_kubeconfig_is_not_quoted(offline):
    offline.write("a.yaml", m.tuned("one"))
    config = offline.write(".kube", "users: [{user: {token: very-secret-token}\n")
    result = offline.diff("--kubeconfig", config)
    assert (rules(result), "very-secret" in result.out + result.err) == (["bad-kubeconfig"], False)


def test_init_writes_a_valid_repository_and_never_overwrites(offline):
    assert offline.run("init", "new").code == 0
    assert offline.run("validate", "new", "--strict").code == 0
    offline.write("new/gitsync.yaml", "mine")
    assert offline.run("init", "new").code == 2
    assert (offline.root / "new/gitsync.yaml").read_text() == "mine"


@pytest.mark.parametrize("argv", [["--help"], ["validate", str(ROOT / "repo-layout")]])
def test_help_and_validate_do_not_import_kubernetes(argv):
    code = "import sys, gitsync; assert gitsync.main(sys.argv[1:]) == 0; print('kubernetes' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", code, *argv], capture_output=True, text=True)
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "False"), done.stderr


def test_a_diff_as_text_imports_nothing_of_other_commands_and_outputs(offline):
    offline.write("a.yaml", m.tuned("one"))
    offline.commit()
    code = "import sys, gitsync; assert gitsync.main(['diff', '--base', 'HEAD']) == 0; print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], cwd=offline.root, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    others = r"daemon|forge|notify|importer|explain|sandbox|report\.(?!text|parts)|cli\.commands\.(?!preview)"
    assert re.findall(rf"gitsync\.(?:{others})\S*", done.stdout) == []


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_has_help(offline, name):
    result = offline.run(name, "--help")
    assert (result.code, f"usage: gitsync {name}" in result.out) == (0, True)


def test_the_manual_names_every_command_and_flag_and_no_other():
    manual = (ROOT / "docs/commands.md").read_text()
    real = {flag.name for command in COMMANDS.values() for group in command.groups.values() for flag in group}
    assert set(re.findall(r"(?<![\w-])--([a-z][a-z-]*)", manual)) - {"help", "version"} == real
    assert all(f"`{name}" in manual for name in COMMANDS)
    assert {flag.name for flag in flags.GENERAL} <= real


def test_links_between_pages_lead_somewhere():
    pages = [
        ROOT / "README.md",
        *(p for folder in ("docs", "examples") for p in (ROOT / folder).rglob("*.md")),
    ]
    links = [
        (page, link) for page in pages for link in re.findall(r"\]\(([^)#:]+)(?:#[^)]*)?\)", page.read_text())
    ]
    assert len(links) > 20
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []


def test_the_public_python_surface():
    assert gitsync.__all__ == ["__version__", "main"]
    assert gitsync.main(["--version"]) == 0
