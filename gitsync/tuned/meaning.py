"""Reduce a profile's text to what TuneD acts on, so that cosmetic edits compare equal."""

from gitsync.tuned.cmdline import respaced
from gitsync.tuned.includes import includes
from gitsync.tuned.ini import Section, parse_profile
from gitsync.tuned.sections import CONTROL_KEYS, plugin_of
from gitsync.tuned.stock import FREE_FORM_PLUGINS, PLUGINS


def profile_view(text: str) -> dict[str, dict[str, str]] | None:
    """Section, key and value; None if TuneD could not parse the text. See also `profile_order`."""
    profile = parse_profile(text)
    if profile.problems:
        return None
    view = {name: _values(section) for name, section in profile.sections.items()}
    main = {
        key: value for key, value in view.pop("main", {}).items() if key not in ("summary", "description")
    }
    if "include" in main:
        main["include"] = ",".join(map(str, includes(profile)))
    # Any other section counts even when empty, since it starts its plugin.
    return {"main": main, **view} if main else view


def profile_order(text: str) -> dict[str, list[str]]:
    """The orders that count: of the sections under "", and of a section's keys under its name."""
    sections = [section for name, section in parse_profile(text).sections.items() if name != "main"]
    variables = [section.name for section in sections if plugin_of(section) == "variables"]
    # Variables are evaluated before any plugin starts, so their place counts only among themselves.
    anywhere = variables if len(variables) == 1 else []
    order = {"": [section.name for section in sections if section.name not in anywhere]}
    return order | {section.name: keys for section in sections if (keys := _ordered_keys(section))}


def _values(section: Section) -> dict[str, str]:
    bootloader = plugin_of(section) == "bootloader"
    return {
        key: respaced(value) if bootloader and key.startswith("cmdline") else value
        for key, (value, _) in section.options.items()
    }


def _ordered_keys(section: Section) -> list[str]:
    plugin = plugin_of(section)
    if plugin == "bootloader":
        return [key for key in section.options if key.startswith("cmdline")]
    if plugin in PLUGINS and plugin not in FREE_FORM_PLUGINS:
        return []
    return [key for key in section.options if key not in CONTROL_KEYS]
