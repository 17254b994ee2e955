"""Work out the kernel arguments of a chain of profiles (tuned/plugins/plugin_bootloader.py)."""

import re
from bisect import bisect_right
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from gitsync.runtime.credentials import secret_name
from gitsync.runtime.secrets import SHORTEST_SECRET, keep_secret
from gitsync.tuned.host import NEVER
from gitsync.tuned.sections import Layer, Setting, Unit, merge_units
from gitsync.tuned.variables import Variables, expand, expandable

# The operator splits the command line at ASCII white space outside double quotes (pkg/util, nextArg).
_TOKEN_MARK = re.compile(r'\$\{|[}"]|\s+', re.ASCII)
_LINE_BREAK = "the kernel arguments hold a line break, where the operator may cut them off"


@dataclass(frozen=True)
class Argument:
    token: str
    profile: str
    line: int
    """0 for the placeholder of a profile whose text is unknown."""


@dataclass(frozen=True)
class CommandLine:
    arguments: tuple[Argument, ...] = ()
    basis: tuple[Hashable, ...] = ()
    """Equal only where a node computes equal arguments. Empty where there are none."""
    doubts: tuple[str, ...] = ()
    condition: str = ""
    """The first doubt that reaches beyond the parts which a node fills in."""


class _Word(NamedTuple):
    text: str
    """With the white space before it."""
    source: Setting


def _split_sign(value: str) -> tuple[str, str]:
    """A cmdline value's leading "+", "-" or escaping backslash, if it has one, and the rest."""
    if value.startswith(("+", "-", "\\\\", "\\+", "\\-")):
        return value[0], value[1:].strip()
    return "", value


def _tokens(text: str) -> Iterator[tuple[int, str]]:
    """Each argument with its offset. White space inside quotes or a function does not end one."""
    start = depth = 0
    quoted = False
    for mark in _TOKEN_MARK.finditer(text):
        if mark[0] == "${":
            depth += 1
        elif mark[0] == "}":
            depth = max(depth - 1, 0)
        elif depth:
            continue
        elif mark[0] == '"':
            quoted = not quoted
        elif not quoted:
            if mark.start() > start:
                yield start, text[start : mark.start()]
            start = mark.end()
    if start < len(text):
        yield start, text[start:]


def respaced(value: str) -> str:
    """A cmdline value with one space between its arguments, where that cannot change its meaning."""
    # The operator reads the arguments from a file by line, and a quote left open runs into other keys.
    if "\n" in value or value.count('"') % 2:
        return value
    sign, rest = _split_sign(value)
    return sign + " ".join(token for _, token in _tokens(rest))


def bootloader_units(layers: Sequence[Layer]) -> list[tuple[Layer, Unit]]:
    """The sections that merge into a bootloader instance, or switch one off by giving it another type."""
    names = {unit.name for layer in layers for unit in layer.units if unit.type == "bootloader"}
    return [(layer, unit) for layer in layers for unit in layer.units if unit.name in names]


def outline(unit: Unit) -> Hashable:
    """All in a section that can bear on kernel arguments, whatever it is merged with."""
    options = tuple(
        (key, setting.value if unit.type == "variables" else respaced(setting.value))
        for key, setting in unit.options.items()
        if unit.type == "variables" or key.startswith("cmdline")
    )
    return unit.name, frozenset(unit.controls.items()), options


def command_line(layers: Sequence[Layer]) -> CommandLine:
    """Instances do not add up: each one that has arguments overwrites those of the one before."""
    units = [unit for _, unit in bootloader_units(layers)]
    variables = Variables(layers)
    instances = [unit for unit in merge_units(units).values() if unit.type == "bootloader" and unit.enabled]
    arguments: tuple[Argument, ...] = ()
    basis: list[Hashable] = []
    doubts: list[str] = []
    unresolved: set[str] = set()
    condition, settled = "", False
    for unit in sorted(instances, key=_priority)[::-1]:
        words, removals = _join(unit)
        if not words or NEVER in unit.conditions.values():
            continue
        own, needed = _evaluate(unit, words, removals, variables)
        unresolved |= needed
        basis.append(own.basis)
        if not settled:
            arguments = own.arguments + arguments
            doubts += own.doubts
            condition = condition or own.condition
        if not unit.conditions:
            settled = True
            # A placeholder may come to nothing, which leaves the instance before in force.
            if all(word.source.line for word in words):
                break
    while basis and not basis[-1]:
        basis.pop()
    if unresolved:
        basis.append(variables.history(frozenset(unresolved)))
    if any(layer.opaque for layer in layers):
        # Any key name here may override or drop one of theirs.
        basis.append(tuple(map(outline, units)))
    return CommandLine(arguments, tuple(basis), tuple(dict.fromkeys(doubts)), condition)


def _priority(unit: Unit) -> int:
    try:
        return int(unit.controls.get("priority", "0"))
    except ValueError:
        return 0


def _join(unit: Unit) -> tuple[list[_Word], list[tuple[Setting, frozenset[str]]]]:
    """The words that no later key removes; and for each placeholder, the words removed after it."""
    words: list[_Word] = []
    removals = []
    removed: set[str] = set()
    for key, setting in reversed(list(unit.options.items())):
        if not key.startswith("cmdline"):
            continue
        sign, rest = _split_sign(setting.value)
        if not setting.line:
            words.append(_Word(f" {rest}", setting))
            removals.append((setting, frozenset(removed)))
        elif sign == "-":
            removed.update(rest.split())
        else:
            for word in reversed(re.findall(r"\s+\S+", f" {rest}")):
                # A removal takes only one white space character with it.
                left = word if word.lstrip() not in removed else word[: -len(word.lstrip()) - 1]
                words.append(_Word(left, setting))
    return (words[::-1] if any(word.text.strip() for word in words) else []), removals


def _evaluate(
    unit: Unit, words: list[_Word], removals: list[tuple[Setting, frozenset[str]]], variables: Variables
) -> tuple[CommandLine, frozenset[str]]:
    """One instance's arguments, and the variables whose part in them its basis does not show."""
    raw = "".join(word.text for word in words).strip()
    arguments = _arguments(words, variables.plain if expandable(raw) else {})
    conditions = unit.conditions
    expanded = " ".join(argument.token for argument in arguments)
    needed = variables.needed_by([raw, *conditions.values()], (source.profile for source, _ in removals))
    broken = "\n" in raw or any("\n" in variables.plain.get(name, "") for name in needed)
    _keep_secrets((variables.plain.get(name, "") for name in needed if secret_name(name)), arguments)

    doubts = [f"[{unit.name}] applies only where its {key} matches" for key in conditions]
    condition = doubts[0] if doubts else _LINE_BREAK if broken else ""
    if "${f:" in expanded:
        doubts.append("a function in the kernel arguments runs on the node")
    elif "${" in expanded:
        doubts.append("a variable in the kernel arguments gets its value on the node")
    if broken:
        doubts.append(_LINE_BREAK)
    doubts += [f"arguments are removed that {source.profile} may set" for source, gone in removals if gone]

    # A stock profile can remove earlier words, and does so before they are expanded.
    first_custom = next((index for index, word in enumerate(words) if word.source.line), len(words))
    exposed = any(not word.source.line for word in words[first_custom:])
    basis: tuple[Hashable, ...] = ()
    if arguments or conditions or removals:
        basis = (
            tuple(argument.token for argument in arguments),
            tuple(conditions.items()),
            tuple((source.profile, gone) for source, gone in removals),
        )
    if (
        broken
        or exposed
        or variables.shared(needed)
        or any("${" in t for t in (expanded, *conditions.values()))
    ):
        spelling = raw if broken else tuple(token for _, token in _tokens(raw))
        return CommandLine(arguments, (*basis, spelling), tuple(doubts), condition), needed
    return CommandLine(arguments, basis, tuple(doubts), condition), frozenset()


def _keep_secrets(values: Iterable[str], arguments: Sequence[Argument]) -> None:
    """Once a variable is expanded, no name gives it away. A very short one takes its argument with it."""
    for value in values:
        for word in value.replace('"', " ").split():
            holders = (argument.token for argument in arguments if word in argument.token)
            for secret in [word] if len(word) >= SHORTEST_SECRET else holders:
                keep_secret(secret)


def _arguments(words: list[_Word], values: dict[str, str]) -> tuple[Argument, ...]:
    # Placeholders are masked, so that their spaces do not split them.
    parts = [expand(word.text, values) if word.source.line else " _" for word in words]
    text = "".join(parts)
    start, end = len(text) - len(text.lstrip()), len(text.rstrip())
    if re.fullmatch('".*"', text[start:end]):
        text = f"{text[:start]} {text[start + 1 : end - 1]}"
    ends = list(accumulate(map(len, parts)))
    sourced = ((token, words[bisect_right(ends, offset)].source) for offset, token in _tokens(text))
    return tuple(Argument(token if s.line else s.value, s.profile, s.line) for token, s in sourced)
