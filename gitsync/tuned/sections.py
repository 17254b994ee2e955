"""Merge the sections of loaded profiles as TuneD does (tuned/profiles/merger.py and unit.py)."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

from gitsync.tuned.host import ALWAYS, Host
from gitsync.tuned.includes import Include, include_of, includes
from gitsync.tuned.ini import Section, parse_profile
from gitsync.tuned.stock import STOCK

CONDITIONS = ("cpuinfo_regex", "uname_regex")
_INHERITED_KEYS = ("priority", "devices_udev_regex", "script_pre", "script_post", *CONDITIONS)
CONTROL_KEYS = frozenset({"type", "enabled", "replace", "prepend", "drop", "devices", *_INHERITED_KEYS})

_TRUE = ("True", "true", "1")
_PROFILE_DIR = re.compile(r"(?<!\\)\$\{i:PROFILE_DIR\}")
_CUSTOM_FOLDER = "/var/lib/ocp-tuned/profiles"


@dataclass(frozen=True, slots=True)
class Setting:
    value: str
    profile: str
    line: int
    """Counted from 1 in the profile's text; 0 where that text is unknown."""


@dataclass(frozen=True, slots=True)
class Unit:
    """A section: one instance of a plugin."""

    name: str
    type: str
    options: Mapping[str, Setting]
    controls: Mapping[str, str]

    def flag(self, key: str, default: str = "false") -> bool:
        return self.controls.get(key, default) in _TRUE

    @property
    def conditions(self) -> dict[str, str]:
        return {key: self.controls[key] for key in CONDITIONS if self.controls.get(key, ALWAYS) != ALWAYS}

    @property
    def enabled(self) -> bool:
        return self.flag("enabled", "true")


@dataclass(frozen=True, eq=False)
class Layer:
    """One profile in a chain. Without a text, its units hold stand-ins for what it is known to set."""

    name: str
    text: str | None
    includes: tuple[Include, ...]
    units: tuple[Unit, ...]
    opaque: bool = False

    @property
    def broken(self) -> bool:
        """Whether TuneD would refuse its text."""
        return bool(self.text and parse_profile(self.text).problems)


def plugin_of(section: Section) -> str:
    return section.options["type"].value if "type" in section.options else section.name


@lru_cache(maxsize=2048)
def custom_layer(name: str, text: str, host: Host) -> Layer:
    profile = parse_profile(host.applied_to(text) if any(host) else text)
    units = tuple(_unit(name, section) for section in profile.sections.values() if section.name != "main")
    return Layer(name, text, includes(profile), units)


def _unit(profile: str, section: Section) -> Unit:
    options, controls = {}, {}
    for key, (value, line) in section.options.items():
        if "${i:" in value:
            value = f"{_CUSTOM_FOLDER}/{profile}".join(_PROFILE_DIR.split(value))
        if key in CONTROL_KEYS:
            controls[key] = value
        else:
            options[key] = Setting(value, profile, line)
    return Unit(section.name, plugin_of(section), options, controls)


@lru_cache(maxsize=1024)
def stock_layer(name: str, host: Host) -> Layer:
    stock = STOCK[name]
    units = [
        _stand_in(name, section, key, stock.controls.get(section, {})) for section, key in stock.cmdline_keys
    ]
    if stock.variables:
        units.append(Unit("variables", "variables", dict.fromkeys(stock.variables, Setting("", name, 0)), {}))
    return Layer(
        name, None, tuple(include_of(host.applied_to(each)) for each in stock.includes), tuple(units)
    )


def opaque_layer(name: str, known_includes: Iterable[str]) -> Layer:
    # No parsed key holds "=", so no other profile overrides this one.
    unit = _stand_in(name, "bootloader", f"cmdline={name}", {})
    return Layer(name, None, tuple(map(include_of, known_includes)), (unit,), opaque=True)


def _stand_in(profile: str, section: str, key: str, controls: Mapping[str, str]) -> Unit:
    return Unit(section, "bootloader", {key: Setting(f"<arguments of {profile}>", profile, 0)}, controls)


def merge_units(units: Iterable[Unit]) -> dict[str, Unit]:
    """The plugin instances, in order. Variables merge by rules of their own and are left out."""
    merged: dict[str, Unit] = {}
    tables: dict[str, dict[str, Setting]] = {}
    for unit in units:
        if unit.type == "variables":
            continue
        if unit.name not in merged or unit.flag("replace"):
            tables[unit.name] = dict(unit.options)
            merged[unit.name] = Unit(unit.name, unit.type, tables[unit.name], unit.controls)
            continue
        options = tables[unit.name]
        for key in re.split(r"\b\s*[,;]\s*", unit.controls.get("drop", "")):
            options.pop(key, None)
        earlier_script = options.get("script") if unit.name == "script" else None
        options.update(unit.options)
        if earlier_script and (script := unit.options.get("script")):
            options["script"] = replace(script, value=f"{earlier_script.value}\n{script.value}")
        kept = {key: value for key, value in merged[unit.name].controls.items() if key in _INHERITED_KEYS}
        merged[unit.name] = Unit(unit.name, unit.type, options, {**kept, **unit.controls})
    return merged
