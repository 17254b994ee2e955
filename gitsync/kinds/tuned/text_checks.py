"""Mistakes in the text of one TuneD profile. The grammar is that of tuned/profiles/loader.py and unit.py."""

import re
from collections.abc import Iterator

from gitsync.kinds.tuned.vm_checks import check_vm
from gitsync.model.desired import Desired
from gitsync.model.findings import Finding, Severity, closest
from gitsync.model.objects import Path
from gitsync.tuned.includes import includes
from gitsync.tuned.ini import Option, Profile, Section, parse_profile
from gitsync.tuned.limits import excess
from gitsync.tuned.sections import plugin_of
from gitsync.tuned.stock import PLUGINS

_NO_PLUGIN = ("main", "variables")
_SECTIONS = frozenset({*PLUGINS, *_NO_PLUGIN})
_SWITCHES = ("enabled", "replace", "prepend")
_SPECIAL = ("cmdline", "include", "priority", *_SWITCHES)
# A bare colon is legal: paths under /sys hold PCI addresses.
_COLON = re.compile(r":(\s|$)")
_SWALLOWED = re.compile(r"\n([\w./-]+\s*=|\[\w+\]$)", re.MULTILINE)
_WHOLE_NUMBER = re.compile(r"[+-]?\d+")


def check_text(desired: Desired, text: str, path: Path) -> Iterator[Finding]:
    """`path` leads to the text in the manifest."""
    if what := excess(text):
        yield desired.error("profile-too-large", f"the profile has more than {what}", "shorten it", path)
        return
    profile = parse_profile(text)
    for problem in profile.problems:
        yield desired.error("profile-syntax", problem.cause, problem.fix, path, problem.line)
    for repeat in profile.repeats:
        cause = f"[{repeat.section}] {repeat.key} is set twice, and only the last value counts"
        yield desired.warning("repeated-key", cause, "remove one, or rename it", path, repeat.line)
    yield from _check_main(desired, profile, path)
    seen: set[int] = set()  # A key of [DEFAULT] stands in every section.
    for section in profile.sections.values():
        plugin = section.name if section.name in _NO_PLUGIN else plugin_of(section)
        if plugin not in _SECTIONS:
            yield from _check_plugin(desired, section, plugin, path)
        if plugin == "sysctl":
            yield from _check_sysctls(desired, section, path)
        elif plugin == "vm":
            yield from check_vm(desired, section, path)
        for key, option in section.options.items():
            if option.line not in seen and _may_be_wrong(plugin, key, option.value):
                seen.add(option.line)
                yield from _check_key(desired, plugin, key, option, path)
                yield from _check_value(desired, plugin, key, option, path)


def _may_be_wrong(plugin: str, key: str, value: str) -> bool:
    """Whether `_check_key` or `_check_value` could find anything. Of most settings they cannot."""
    unusual = ":" in key or "\n" in value or ";" in value or "\\" in value
    return unusual or key.startswith(_SPECIAL) or plugin in ("bootloader", "vm")


def _check_sysctls(desired: Desired, section: Section, path: Path) -> Iterator[Finding]:
    from gitsync.kinds.sysctl_checks import sysctl_problem

    for key, (value, line) in section.options.items():
        if problem := sysctl_problem(key, value):
            yield desired.warning("bad-sysctl", *problem, path, line)


def _check_main(desired: Desired, profile: Profile, path: Path) -> Iterator[Finding]:
    options = profile.sections["main"].options if "main" in profile.sections else {}
    if "include" not in options:
        if slip := closest("include", options.keys() - {"summary"}):
            cause = f"TuneD ignores [main] {slip}, so nothing is included"
            yield desired.warning("ignored-key", cause, "did you mean 'include'?", path, options[slip].line)
        return
    value, line = options["include"]
    required = [include for include in includes(profile) if not include.optional]
    if not value:
        cause, fix = "include has no value", "name a profile, or remove the line"
    elif value.startswith("\n"):
        cause, fix = "the value of include starts on the next line", "start it right after the '='"
    elif any(not include.name for include in required):
        cause, fix = "include has an empty entry", "remove the extra comma"
    elif any("\n" in include.name and not include.computed for include in required):
        cause, fix = "an indented line continues a name in include", "add a comma, or remove the indentation"
    else:
        return
    yield desired.error("bad-include", f"{cause}, so TuneD fails to load the profile", fix, path, line)


def _check_plugin(desired: Desired, section: Section, plugin: str, path: Path) -> Iterator[Finding]:
    # This is how a profile switches off a section that it inherits.
    if "enabled" in section.options and section.options["enabled"].value in ("false", "False", "0"):
        return
    # A name that resembles no plugin may be one that a newer TuneD has.
    likely = closest(plugin.strip(), _SECTIONS)
    fix = f"did you mean {likely!r}?" if likely else "name a plugin, or add type=<plugin> to the section"
    cause = f"TuneD has no plugin {plugin!r}, so [{section.name}] would not be applied"
    line = section.options.get("type", section).line
    yield desired.finding(
        Severity.ERROR if likely else Severity.WARNING, "unknown-plugin", cause, fix, path, line
    )


def _check_key(desired: Desired, plugin: str, key: str, option: Option, path: Path) -> Iterator[Finding]:
    if colon := _COLON.search(key) or (re.search(":", key) if plugin == "bootloader" else None):
        cause = f"TuneD does not accept ':' between key and value, and reads {key!r} as the key"
        fix = f"write {key[: colon.start()].rstrip()}=..."
        yield desired.error("profile-syntax", cause, fix, path, option.line)
    elif plugin in _SECTIONS and plugin != "variables":
        home = "main" if key == "include" else "bootloader" if key.startswith("cmdline") else plugin
        if plugin == "vm" and key.startswith(("vm.", "kernel.", "net.", "fs.")):
            home = "sysctl"
        if (
            plugin == "bootloader"
            and not key.startswith("cmdline")
            and closest(key.partition("_")[0], ["cmdline"])
        ):
            cause = f"TuneD ignores [bootloader] {key}"
            yield desired.warning("ignored-key", cause, "did you mean 'cmdline'?", path, option.line)
        elif home != plugin:
            cause = f"{key} has no effect outside [{home}]"
            yield desired.warning("ignored-key", cause, "move it there", path, option.line)


def _check_value(desired: Desired, plugin: str, key: str, option: Option, path: Path) -> Iterator[Finding]:
    value, line = option
    cmdline = plugin == "bootloader" and key.startswith("cmdline")
    if key in _SWITCHES and value in ("yes", "Yes", "YES", "on", "On", "ON", "TRUE"):
        yield desired.warning("bad-boolean", f"TuneD reads {key}={value} as false", "write true", path, line)
    elif key == "priority" and plugin not in _NO_PLUGIN and not _WHOLE_NUMBER.fullmatch(value):
        cause = f"a section's priority cannot be {value!r}"
        yield desired.error("profile-syntax", cause, "write a whole number", path, line)
    elif cmdline and "\n" in value:
        cause = f"{key} holds a line break, where the operator may cut the kernel arguments off"
        fix = "write them on one line, or under several cmdline_* keys"
        yield desired.warning("continued-value", cause, fix, path, line)
    elif value.endswith(" \\"):
        cause = f"a backslash continues nothing, and stays in the value of {key}"
        yield desired.warning("continued-value", cause, "write the value on one line", path, line)
    elif key != "include" and _SWALLOWED.search(value):
        cause = f"an indented line below {key} becomes part of its value"
        yield desired.warning("continued-value", cause, "indent all keys alike", path, line)
    elif (cmdline or plugin in ("sysctl", "sysfs", "vm")) and " ;" in value and "${" not in value:
        cause = f"';' starts no comment after a value, so the rest of the line is part of {key}"
        yield desired.warning("comment-in-value", cause, "start the comment with ' #'", path, line)
