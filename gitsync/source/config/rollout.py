"""Reads the `rollout` section of gitsync.yaml."""

import re
from dataclasses import replace
from datetime import time, timedelta

from gitsync.model import selectors
from gitsync.model.config import Rollout, Wave, Window
from gitsync.model.durations import parse_duration
from gitsync.model.findings import did_you_mean
from gitsync.source.config.reader import Node, refuse_repeats
from gitsync.source.manifests import names

ROLLOUT_KEYS = (
    "maxDisruptedNodes",
    "approvalAbove",
    "maxRemovals",
    "startTimeout",
    "windows",
    "waves",
    "oneReboot",
    "onFailure",
)
WINDOW_KEYS = ("days", "from", "to", "timezone")
WAVE_KEYS = ("name", "selector", "soak", "timeout", "approval", "maxClusters", "windows")
SELECTOR_KEYS = ("matchLabels", "matchExpressions")
TERM_KEYS = ("key", "operator", "values")
_WEEK = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAYS = {spelling: number for number, day in enumerate(_WEEK) for spelling in (day, day[:3])}


def read_rollout(node: Node) -> Rollout:
    node.expect(ROLLOUT_KEYS)
    waves = node["waves"].items()
    refuse_repeats(waves, "name", "give each wave its own name")
    for wave in waves[:-1]:
        if not selectors.keys(wave["selector"].value):
            cause = "selects everything, so the waves after it would be empty"
            wave.invalid(cause, "give it a selector, or make it the last wave")
    rollout = Rollout(
        stated=node.value is not None,
        max_disrupted_nodes=node["maxDisruptedNodes"].count(1),
        approval_above=node["approvalAbove"].count(0),
        start_timeout=_timeout(node["startTimeout"]) or Rollout.start_timeout,
        windows=tuple(map(_window, node["windows"].items())),
        waves=tuple(map(_wave, waves)),
        one_reboot=node["oneReboot"].flag(),
        on_failure=node["onFailure"].choice(("hold", "revert")) or Rollout.on_failure,
    )
    removals = node["maxRemovals"].count(0)
    return rollout if removals is None else replace(rollout, max_removals=removals)


def read_labels(node: Node) -> dict[str, str]:
    labels = {}
    for key, value in node.pairs().items():
        if fix := names.label_key_fix(key):
            value.invalid("is not a valid label key", fix)
        if value.value is None:
            value.invalid("is empty", 'write a value, or "" for an empty one')
        labels[key] = value.text(names.label_value_fix) or ""
    return labels


def _wave(node: Node) -> Wave:
    node.expect(WAVE_KEYS, "name")
    _check_selector(node["selector"])
    windows = node["windows"]
    return Wave(
        name=node["name"].text(names.word_fix) or "",
        selector=node["selector"].value,
        soak=_duration(node["soak"]) or Wave.soak,
        timeout=_timeout(node["timeout"]),
        approval=node["approval"].flag(),
        max_clusters=node["maxClusters"].count(1),
        windows=None if windows.value is None else tuple(map(_window, windows.items())),
        line=node.origin.line(node.path),
    )


def _check_selector(node: Node) -> None:
    node.expect(SELECTOR_KEYS)
    read_labels(node["matchLabels"])
    for term in node["matchExpressions"].items():
        term.expect(TERM_KEYS, "key", "operator")
        term["key"].text(names.label_key_fix)
        operator = term["operator"].choice(selectors.OPERATORS)
        values = [value.text(names.label_value_fix) for value in term["values"].items()]
        if operator and bool(values) != (operator in ("In", "NotIn")):
            fix = "In and NotIn need values; Exists and DoesNotExist take none"
            term["values"].invalid(f"does not fit the operator {operator}", fix)


def _duration(node: Node) -> timedelta | None:
    if type(node.value) is int and node.value == 0:
        return timedelta(0)
    return node.parsed(parse_duration, "write a duration such as 90s, 10m or 1h30m")


def _timeout(node: Node) -> timedelta | None:
    span = _duration(node)
    if span == timedelta(0):
        node.invalid("cannot be zero", "write a duration such as 30m, or remove the key")
    return span


def _window(node: Node) -> Window:
    node.expect(WINDOW_KEYS, "from", "to")
    days = [day.text(_day_fix) for day in node["days"].items(may_be_empty=False)]
    fix = 'write a time on the 24-hour clock, such as "22:00"'
    return Window(
        frozenset(_DAYS[day.lower()] for day in days if day) or frozenset(_DAYS.values()),
        node["from"].parsed(_time, fix) or time(),
        node["to"].parsed(lambda text: time() if text == "24:00" else _time(text), fix) or time(),
        node["timezone"].text(_timezone_fix) or Window.timezone,
    )


def _day_fix(text: str) -> str | None:
    fix = "list single days, as in [mon, tue, wed, thu, fri, sat, sun]"
    return None if text.lower() in _DAYS else did_you_mean(text, _DAYS, fix)


def _time(text: str) -> time:
    if not (found := re.fullmatch(r"([0-9]{1,2}):([0-9]{2})(?::00)?", text)):
        raise ValueError(text)
    return time(int(found[1]), int(found[2]))


def _timezone_fix(text: str) -> str | None:
    from importlib.resources import files

    # The package's list, not the machine's, so that a laptop and a pod accept the same names.
    zones = files("tzdata").joinpath("zones").read_text().split()
    return None if text in zones else did_you_mean(text, zones, "use an IANA name such as Europe/Prague")
