"""The profiles in the Node Tuning Operator's own manifests."""

import os
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from gitsync.tuned.merge import resolve
from gitsync.tuned.stock import generated_by
from tests.support import oracle
from tests.unit.tuned.generated import as_parsed

GENERATED = "openshift-node-performance-manual"


@pytest.fixture(scope="module")
def manifests():
    folder = Path(os.environ["GITSYNC_TEST_CRDS"]).parent / "manifests"
    found = {
        path.name: {profile["name"]: profile["data"] for profile in document["spec"].get("profile", [])}
        for path in sorted(folder.rglob("*.yaml"))
        for document in YAML(typ="safe").load_all(path)
        if document and document["kind"] == "Tuned"
    }
    assert len(found) > 15, f"too few manifests in {folder}"
    return found


def test_the_parser_agrees_with_tuned(manifests):
    texts = [text for profiles in manifests.values() for text in profiles.values()]
    assert [as_parsed(text) for text in texts] == oracle.parse(texts)


def test_the_names_that_a_performance_profile_generates(manifests):
    assert generated_by("manual") == set(manifests["generated-tuned.yaml"])


def test_the_default_tuned_changes_no_arguments_and_is_no_cycle(manifests):
    resolved = resolve("openshift-node", manifests["default-tuned.yaml"])
    assert (resolved.basis, resolved.cycle, resolved.missing, resolved.doubts) == ((), (), (), ())
    assert dict(resolved.chain).keys() == dict(resolve("openshift-node", {}).chain).keys()


@pytest.mark.parametrize(
    ("patch", "same"),
    [
        ("[sysctl]\nvm.swappiness=1", True),
        ("[variables]\nunrelated=1", True),
        ("[variables]\nisolated_cores=5", False),
        ("[bootloader]\ncmdline_more=-nosoftlockup", False),
        ("[bootloader]\ncmdline_pstate=intel_pstate=disable", False),
    ],
)
def test_a_patch_over_a_generated_profile(manifests, patch, same):
    profiles = manifests["default-tuned.yaml"] | manifests["generated-tuned.yaml"]
    before = resolve(GENERATED, profiles)
    after = resolve("patch", profiles | {"patch": f"[main]\ninclude={GENERATED}\n{patch}"})
    assert generated_by("manual") <= dict(after.chain).keys()
    assert (before.basis == after.basis) == same
