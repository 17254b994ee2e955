"""--before and --after, and the CI examples that use them."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from tests.support.forges import PULL, TOKEN, GitHub, serving
from tests.support.programs import program
from tests.support.results import actions, rules
from tests.support.reviewing import MORE_PAGES, PROFILE, effects, foreign, policy, unassessed
from tests.support.trees import TUNED

EXAMPLES = Path(__file__).parents[3] / "examples" / "ci"
KATA = foreign("kataconfiguration.openshift.io/v1", "KataConfig", "kata", "spec: {logLevel: info}")


def compared(project, before, after, *flags):
    project.write("before.yaml", before)
    project.write("after.yaml", after)
    return project.diff("--before", "before.yaml", "--after", "after.yaml", *flags)


def test_two_folders_are_compared_whatever_git_ignores(offline):
    offline.write(".gitignore", "*\n")
    offline.write("gitsync.yaml", "version: 1\nprune: false\n")
    offline.write("a/x/all.yaml", f"{PROFILE}---\n{TUNED}")
    offline.write("b/y/p.yaml", policy(MORE_PAGES))
    offline.write("b/service.yaml", foreign("v1", "Service", "web"))
    result = offline.diff("--before", "a", "--after", "b")
    assert actions(result) == {("modified", "PerformanceProfile", "du"), ("removed", "Tuned", "web")}
    assert (result.code, "reboot" in effects(result)) == (1, True)


def test_everything_may_come_or_go_and_nothing_waits_for_approval(offline):
    many = "---\n".join(TUNED.replace("web", f"web{number}") for number in range(12))
    assert compared(offline, "", many).json["summary"]["added"] == 12
    gone = compared(offline, many, "")
    assert (gone.code, gone.json["summary"]["removed"]) == (1, 12)
    assert gone.json["clusters"][0]["needsApproval"] is None
    assert compared(offline, many, many).code == 0
    assert rules(compared(offline, "", "")) == ["empty-source"]


def test_an_object_that_gitsync_would_only_release_may_be_deleted_by_the_other_tool(offline):
    assert unassessed(compared(offline, f"{KATA}---\n{TUNED}", TUNED)) == ["before.yaml"]


def test_a_review_posts_the_impact_and_the_unassessed(offline):
    offline.write("before.yaml", PROFILE)
    offline.write("after.yaml", f"{MORE_PAGES}---\n{foreign('config.openshift.io/v1', 'Proxy')}")
    offline.commit()
    offline.env["GITSYNC_FORGE_TOKEN"] = TOKEN
    with serving(GitHub()) as forge:
        result = offline.run(
            *("review", "--before", "before.yaml", "--after", "after.yaml", "--pr", PULL),
            *("--forge", "github", "--forge-url", forge.url, "--forge-repo", forge.repo),
        )
    [status], [comment] = forge.statuses, forge.comments
    assert (result.code, status["state"]) == (0, "success")
    assert status["description"].startswith("1 unassessed change may affect nodes; may reboot")
    assert "Proxy other" in comment["body"]


def test_one_side_may_be_standard_input(offline):
    offline.write("before.yaml", PROFILE)
    result = offline.run("diff", "--before", "before.yaml", "--after", "-", "-o", "json", stdin=MORE_PAGES)
    assert effects(result) == {"reboot"}


@pytest.mark.parametrize(
    ("flags", "rule"),
    [
        (["--before", "."], "usage"),
        (["--before", ".", "--after", ".", "--base", "main"], "usage"),
        (["--before", "-", "--after", "-"], "usage"),
        (["--before", "gone", "--after", "."], "unreadable"),
    ],
)
def test_wrong_flags(offline, flags, rule):
    result = offline.diff(*flags)
    assert (result.code, rules(result)) == (2, [rule])


@pytest.mark.parametrize("name", ["helm.yaml", "policy-generator.yaml"])
def test_the_workflows_pass_actionlint(name):
    command = [program("actionlint"), "-shellcheck=", "-pyflakes=", EXAMPLES / name]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stdout + done.stderr) == (0, "")


def test_the_helm_example_finds_the_reboot_in_a_change_of_values(offline, tmp_path):
    offline.write("chart/Chart.yaml", "apiVersion: v2\nname: tuning\nversion: 0.1.0\n")
    offline.write("chart/templates/du.yaml", PROFILE.replace("count: 4", "count: {{ .Values.pages }}"))
    offline.write("chart/templates/web.yaml", f"{{{{ if .Values.web }}}}\n{TUNED}{{{{ end }}}}\n")
    offline.write("chart/values.yaml", "pages: 4\nweb: true\n")
    offline.git("update-ref", "refs/remotes/origin/main", offline.commit())
    offline.write("chart/values.yaml", "pages: 8\nweb: false\n")
    offline.commit()
    (tmp_path / "helm").symlink_to(program("helm"))
    (tmp_path / "gitsync").write_text(f'#!/bin/sh\nexec "{sys.executable}" -m gitsync "$@"\n')
    (tmp_path / "gitsync").chmod(0o755)
    job = {"RUNNER_TEMP": tmp_path, "HOME": tmp_path, "GITHUB_STEP_SUMMARY": tmp_path / "summary"}
    job |= {"GITHUB_BASE_REF": "main", "PATH": f"{tmp_path}:{os.environ['PATH']}"}
    steps = YAML(typ="safe").load(EXAMPLES / "helm.yaml")["jobs"]["review"]["steps"]
    for step in (step for step in steps if step.get("name") in ("Render both sides", "Review a fork")):
        environment = {**os.environ, **job, **step.get("env", {})}
        subprocess.run(["bash", "-ec", step["run"]], cwd=offline.root, env=environment, check=True)
    summary = (tmp_path / "summary").read_text()
    assert "reboot" in summary.partition("\n")[0]
    assert "0 added, 1 modified, 1 removed" in summary
