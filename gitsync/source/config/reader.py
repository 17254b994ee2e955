"""Typed access to the values of gitsync.yaml. A wrong one is noted, and reading goes on with a default."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from gitsync.model.desired import Origin
from gitsync.model.findings import Finding, Severity, did_you_mean
from gitsync.model.objects import Path
from gitsync.source.manifests.names import described, quoted
from gitsync.yaml.reader import Document

T = TypeVar("T")


@dataclass(frozen=True)
class Node:
    """A value in a settings file, and its place there. `value` is None for an absent or empty key."""

    value: Any
    path: Path
    origin: Origin
    findings: list[Finding]
    document: Document | None = None
    root: str = ""  # what messages call the whole, if it is not a file

    def __getitem__(self, key: str) -> "Node":
        value = self.value.get(key) if isinstance(self.value, dict) else None
        return replace(self, value=value, path=(*self.path, key))

    @property
    def name(self) -> str:
        steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in self.path)
        return (self.root + "".join(steps)).removeprefix(".") or "the file"

    @property
    def written(self) -> str:
        """A scalar as its author typed it."""
        if isinstance(self.value, str) or not self.document:
            return str(self.value)
        return self.document.written(self.path)

    def error(self, rule: str, cause: str, fix: str) -> None:
        line = self.origin.line(self.path)
        self.findings.append(
            Finding(Severity.ERROR, rule, f"{self.name} {cause}", fix, self.origin.file, line)
        )

    def invalid(self, cause: str, fix: str) -> None:
        self.error("config-invalid", cause, fix)

    def is_a(self, kind: type, fix: str) -> bool:
        if self.value is not None and type(self.value) is not kind:
            self.invalid(f"is {described(self.value)}", fix)
        return type(self.value) is kind

    def pairs(self) -> dict[str, "Node"]:
        return {key: self[key] for key in self.value} if self.is_a(dict, "write `key: value` pairs") else {}

    def expect(self, keys: Collection[str], *required: str) -> None:
        for key, node in self.pairs().items():
            if key not in keys:
                fix = did_you_mean(key, keys, f"the keys here are {', '.join(keys)}")
                node.error("config-unknown-key", "is an unknown key", fix)
        for key in required:
            if isinstance(self.value, dict) and self[key].value is None:
                self[key].invalid("is missing", "add it")

    def items(self, *, may_be_empty: bool = True) -> list["Node"]:
        if not self.is_a(list, "write a list, with '- ' before each item or [ ] around them"):
            return []
        if not self.value and not may_be_empty:
            self.invalid("is an empty list", "add an item, or remove the key")
        nodes = [replace(self, value=item, path=(*self.path, at)) for at, item in enumerate(self.value)]
        for node in nodes:
            if node.value is None:
                node.invalid("is empty", "fill it in, or remove it")
        return [node for node in nodes if node.value is not None]

    def text(self, check: Callable[[str], str | None] = lambda text: None) -> str | None:
        if not self.is_a(str, "write text, in quotes if need be"):
            return None
        if fix := check(self.value):
            self.invalid(f"cannot be {quoted(self.value)}", fix)
            return None
        return str(self.value)

    def parsed(self, parse: Callable[[str], T], fix: str) -> T | None:
        """`parse` raises ValueError."""
        if self.is_a(str, fix):
            try:
                return parse(self.value)
            except ValueError:
                self.invalid(f"cannot be {quoted(self.value)}", fix)
        return None

    def flag(self, default: bool = False) -> bool:
        return bool(self.value) if self.is_a(bool, "write true or false, without quotes") else default

    def choice(self, known: Collection[str]) -> str | None:
        fix = f"use one of {', '.join(known)}"
        return self.text(lambda text: None if text in known else did_you_mean(text, known, fix))

    def count(self, least: int) -> int | None:
        fix = f"write a whole number from {least} up, without quotes"
        if not self.is_a(int, fix):
            return None
        if self.value < least:
            self.invalid(f"cannot be {self.value}", fix)
        return int(self.value)


def refuse_repeats(nodes: list[Node], key: str, fix: str) -> None:
    seen = set()
    for node in nodes:
        if isinstance(value := node[key].value, str):
            if value in seen:
                node[key].invalid(f"repeats {quoted(value)}", fix)
            seen.add(value)
