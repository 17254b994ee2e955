"""What TuneD makes of a profile: the texts it loads, and the kernel arguments that come out."""

import configparser
import contextlib
import functools
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from gitsync.sandbox.simulator import quantities, stock
from gitsync.sandbox.simulator.statuses import CPUS

Sections = dict[str, dict[str, str]]


class LoadedProfile(NamedTuple):
    texts: tuple[str, ...]
    arguments: tuple[str, ...]
    error: str = ""


def load(name: str, profiles: Mapping[str, str], cpus: int = CPUS) -> LoadedProfile:
    return _load(name, tuple(profiles.items()), cpus)


@functools.lru_cache(maxsize=256)
def _load(name: str, profiles: tuple[tuple[str, str], ...], cpus: int) -> LoadedProfile:
    merged: Sections = {}
    try:
        texts = tuple(_chain(name, dict(profiles), set()))
    except configparser.Error as error:
        return LoadedProfile((), (), f"Cannot load profile(s) '{name}': {error}")
    for text in texts:
        _merge(merged, _parse(text))
    return LoadedProfile(texts, _arguments(merged, cpus))


@functools.lru_cache(maxsize=256)
def _parse(text: str) -> Sections:
    parser = configparser.RawConfigParser(delimiters=("=",), inline_comment_prefixes=("#",), strict=False)
    parser.optionxform = str  # type: ignore[assignment,method-assign]
    parser.read_string(text)
    return {section: dict(parser.items(section)) for section in parser.sections()}


def _chain(include: str, profiles: Mapping[str, str], seen: set[str]) -> Iterator[str]:
    """Includes first, each file once. A profile that includes its own name gets the stock one it hides."""
    name = include.removeprefix("-")
    custom = name in profiles and name not in seen
    file, text = (name, profiles[name]) if custom else (f"/{name}", stock.PROFILES.get(name))
    if text is None and name == include and name not in seen and "?" not in name:
        raise configparser.Error(f"Cannot find profile '{name}'")
    if text is None or file in seen:
        return
    seen.add(file)
    # Functions run on the node, so what they would include cannot be known here.
    includes = re.sub(r"\$\{.*\}", "?", _parse(text).get("main", {}).get("include", ""))
    for included in filter(None, map(str.strip, re.split("[,;]", includes))):
        yield from _chain(included, profiles, seen)
    yield text


def _merge(merged: Sections, sections: Sections) -> None:
    for name, options in sections.items():
        inherited = {} if _true(options.get("replace", "")) else merged.get(name, {})
        dropped = {"type", "enabled", *re.split(r"\s*[,;]\s*", options.get("drop", ""))}
        merged[name] = {key: value for key, value in inherited.items() if key not in dropped} | options


def _arguments(merged: Sections, cpus: int) -> tuple[str, ...]:
    bootloaders = [
        options
        for name, options in merged.items()
        if options.get("type", name) == "bootloader" and _true(options.get("enabled", "1"))
    ]
    words: list[str] = []
    # Each section writes the whole command line, so the last one stands.
    for value in (
        value for last in bootloaders[-1:] for key, value in last.items() if key.startswith("cmdline")
    ):
        if value.startswith("-"):
            words = [word for word in words if word not in value[1:].split()]
        else:
            words += re.sub(r"^(\+|\\(?=[-+\\]))", "", value).split()
    line, variables = " ".join(words), merged.get("variables", {})
    # A variable may use those before it, so the last is put in first.
    for variable, value in reversed((_housekeeping(variables, cpus) | variables).items()):
        line = line.replace(f"${{{variable}}}", value)
    return tuple(re.sub(r'^"(.*)"$', r"\1", line).split())


def _housekeeping(variables: dict[str, str], cpus: int) -> dict[str, str]:
    """The variables in which the stock profiles name the CPUs that are not isolated."""
    with contextlib.suppress(KeyError, ValueError):
        rest = sorted(set(range(cpus)) - set(quantities.cpus(variables["isolated_cores"])))
        mask = f"{sum(1 << cpu for cpu in rest):x}"
        words = re.findall("." * 8, "0" * (-len(mask) % 8) + mask)
        return {
            "not_isolated_cores_expanded": ",".join(map(str, rest)),
            "not_isolated_cpumask": ",".join(words),
        }
    return {}


def _true(value: str) -> bool:
    return value in ("True", "true", "1")
