"""gitsync.yaml, and the JSON Schema that describes it."""

import json
from datetime import time, timedelta
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from gitsync.model.config import ClusterConfig, Config, Rollout, Variable, Wave, Window
from gitsync.source.config import file as config
from gitsync.source.config import rollout
from gitsync.source.config.file import read_settings
from gitsync.yaml.reader import read_documents
from gitsync.yaml.writer import dump
from tests.support.trees import replacements

ROOT = Path(__file__).parents[3]
SAMPLE = (ROOT / "tests/formats/gitsync-v1.yaml").read_text()
SCHEMA = json.loads((ROOT / "gitsync.schema.json").read_text())


def fits_schema(text):
    return Draft202012Validator(SCHEMA).is_valid(read_documents(text)[0].value)


def test_the_frozen_sample_keeps_its_meaning():
    term = {"key": "example.com/zone", "operator": "In", "values": ["a"]}
    selector = {"matchLabels": {"tier": "canary"}, "matchExpressions": [term]}
    assert read_settings(SAMPLE).config == Config(
        clusters=(
            ClusterConfig(
                "management", "mgmt", {"tier": "prod"}, "clusters", ("clusters/management", "common")
            ),
            ClusterConfig("edge"),
        ),
        ignore=("docs/**",),
        tunings="tunings",
        prune=False,
        rollout=Rollout(
            stated=True,
            max_disrupted_nodes=20,
            approval_above=50,
            max_removals=0,
            start_timeout=timedelta(minutes=5),
            windows=(
                Window(frozenset({5, 6}), time(22), time(4), "Europe/Prague"),
                Window(frozenset(range(7)), time(23, 30), time(0)),
            ),
            waves=(Wave("canary", selector, timedelta(minutes=10), timedelta(minutes=90)), Wave("rest")),
        ),
    )
    assert fits_schema(SAMPLE)


@pytest.mark.parametrize("text", ["version: 1", "version: 1\nignore:\nrollout:\n  # later\n"])
def test_defaults(text):
    assert read_settings(text).config == Config()
    assert fits_schema(text)


@pytest.mark.parametrize(
    ("old", "new"),
    [('"22:00"', "22:00"), ('"04:00"', "4:00"), ("[sat, sun]", "[Saturday, Sun]"), ("common", "./common/")],
)
def test_other_spellings(old, new):
    assert read_settings(SAMPLE.replace(old, new)).config == read_settings(SAMPLE).config
    assert fits_schema(SAMPLE.replace(old, new))


SCHEMA_SEES = [
    ("version: 1\n", "", "config-version", 2, "version: 1"),
    ("version: 1", "version: 2\nnew: key", "config-version", 2, "upgrade"),
    ("version: 1", "version: true", "config-version", 2, "version: 1"),
    ("prune:", "prun:", "config-unknown-key", 12, "'prune'"),
    ("soak:", "saok:", "config-unknown-key", 27, "'soak'"),
    ("context:", "server:", "config-unknown-key", 5, "context"),
    ("context: mgmt", "context:", "config-invalid", 5, "fill"),
    ("prune: false", "prune: 'false'", "config-invalid", 12, "without quotes"),
    ("tier: prod", "tier: yes", "config-invalid", 6, "quotes"),
    ("common]", "../common]", "config-invalid", 8, "inside"),
    ("common]", "/etc]", "config-invalid", 8, "inside"),
    ("[clusters/management, common]", "[]", "config-invalid", 8, "add"),
    ("[clusters/management, common]", "common", "config-invalid", 8, "list"),
    ("Nodes: 20", "Nodes: 0", "config-invalid", 14, "from 1"),
    ("Nodes: 20", "Nodes: 20%", "config-invalid", 14, "whole number"),
    ("soak: 10m", "soak: 10", "config-invalid", 27, "10m"),
    ("[sat, sun]", "[mon-fri]", "config-invalid", 19, "single days"),
    ('from: "22:00"', 'from: "24:00"', "config-invalid", 19, "24-hour"),
    ('from: "22:00", ', "", "config-invalid", 19, "add"),
    ("operator: In", "operator: in", "config-invalid", 26, "'In'"),
]
BEYOND_THE_SCHEMA = [
    ("Prague", "Prag", "config-invalid", 19, "'Europe/Prague'"),
    ("name: edge", "name: management", "config-invalid", 9, "own name"),
    ("name: edge", "{name: edge, context: mgmt}", "config-invalid", 9, "one entry"),
    ("    context: mgmt\n", "", "config-invalid", 8, "context"),
    ("name: rest", "name: canary", "config-invalid", 29, "own name"),
    ("  waves:\n", "  waves:\n    - name: all\n", "config-invalid", 22, "last"),
    ("operator: In", "operator: Exists", "config-invalid", 26, "take none"),
    ("timeout: 1h30m", "timeout: 0s", "config-invalid", 28, "30m"),
    ("common]", "a/../../b]", "config-invalid", 8, "inside"),
    ("common]", ".hidden]", "config-invalid", 8, "dot"),
    ("tunings: tunings", "tunings: clusters", "config-invalid", 11, "own"),
    ("docs/**", "./docs", "config-invalid", 10, "'/docs'"),
    ("docs/**", "!", "config-invalid", 10, ".gitignore"),
]


@pytest.mark.parametrize("case", SCHEMA_SEES + BEYOND_THE_SCHEMA, ids=lambda case: case[1])
def test_mistakes(case):
    old, new, rule, line, advice = case
    text = SAMPLE.replace(old, new, 1)
    settings = read_settings(text)
    assert (settings.errors[0].rule, settings.errors[0].line) == (rule, line)
    assert advice in settings.errors[0].fix
    assert settings.config.clusters == ()
    assert fits_schema(text) == (case in BEYOND_THE_SCHEMA)


def test_the_schema_has_the_keys_that_are_read():
    Draft202012Validator.check_schema(SCHEMA)
    sections = {"": SCHEMA, **SCHEMA["$defs"]}
    assert {name: tuple(part["properties"]) for name, part in sections.items() if "properties" in part} == {
        "": config.KEYS,
        "cluster": config.CLUSTER_KEYS,
        "rollout": rollout.ROLLOUT_KEYS,
        "window": rollout.WINDOW_KEYS,
        "wave": rollout.WAVE_KEYS,
        "selector": rollout.SELECTOR_KEYS,
        "term": rollout.TERM_KEYS,
    }


FLEET = """\
version: 1
clusters:
  - name: site-01
    openshift: "4.20"
    vars: {reserved: "0-1,32-33", hugepages: 32, smt: off, mask: 0x0f}
    hostedContexts:
      clusters/prod: prod-readonly
managePools: true
rollout:
  oneReboot: true
  onFailure: revert
  waves:
    - {name: canary, selector: {matchLabels: {gitsync/pool: canary}}, windows: []}
    - name: prod
      approval: true
      maxClusters: 5
      windows: [{days: [sat], from: "22:00", to: "04:00"}]
"""


@pytest.mark.parametrize("release", ['"4.20"', "4.20", "4.20.3", "4.20.0-rc.1"])
def test_the_keys_for_fleets(release):
    text = FLEET.replace('"4.20"', release)
    variables = {
        "reserved": Variable("0-1,32-33", "0-1,32-33"),
        "hugepages": Variable(32, "32"),
        "smt": Variable(False, "off"),
        "mask": Variable(15, "0x0f"),
    }
    contexts = {"clusters/prod": "prod-readonly"}
    waves = (
        Wave("canary", {"matchLabels": {"gitsync/pool": "canary"}}, windows=()),
        Wave("prod", approval=True, max_clusters=5, windows=(Window(frozenset({5}), time(22), time(4)),)),
    )
    assert read_settings(text).config == Config(
        clusters=(ClusterConfig("site-01", openshift="4.20", vars=variables, hosted_contexts=contexts),),
        manage_pools=True,
        rollout=Rollout(stated=True, waves=waves, one_reboot=True, on_failure="revert"),
    )
    assert fits_schema(text)


@pytest.mark.parametrize(
    ("old", "new", "line", "advice"),
    [
        ('"4.20"', "latest", 4, '"4.18"'),
        ('"4.20"', "4", 4, '"4.18"'),
        ('"4.20"', "[4.20]", 4, '"4.18"'),
        ("hugepages: 32", "hugepages: [32]", 5, "one text"),
        ("hugepages: 32", "hugepages: ", 5, "write a value"),
        ("hugepages: 32", "huge.pages: 32", 5, "letters"),
        ("hugepages: 32", 'hugepages: "32\\n[bootloader]"', 5, "one line"),
        ("clusters/prod", "prod", 7, "clusters/prod"),
        ("prod-readonly", "", 7, "fill"),
        ("managePools: true", "managePools: 'true'", 8, "without quotes"),
        ("oneReboot: true", "oneReboot: 1", 10, "true or false"),
        ("revert", "Revert", 11, "'revert'"),
        ("approval: true", "approval: alice", 15, "true or false"),
        ("maxClusters: 5", "maxClusters: 0", 16, "from 1"),
        ("[sat]", "[sta]", 17, "sat"),
    ],
)
def test_mistakes_in_the_keys_for_fleets(old, new, line, advice):
    [error] = read_settings(FLEET.replace(old, new)).errors
    assert (error.rule, error.file, error.line) == ("config-invalid", "gitsync.yaml", line)
    assert advice in error.fix


@pytest.mark.parametrize("sample", [SAMPLE, FLEET], ids=["first", "fleet"])
def test_whatever_has_the_wrong_type_for_the_schema_is_refused(sample):
    for value in replacements(read_documents(sample)[0].value):
        text = dump(value)
        assert read_settings(text).errors or fits_schema(text), text
