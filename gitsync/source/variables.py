"""Puts the values of `${{ vars.NAME }}` into a parsed manifest. A value never adds structure."""

import json
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from gitsync.model import limits
from gitsync.model.config import Variable
from gitsync.model.desired import VARS, Origin
from gitsync.model.errors import InputError
from gitsync.model.findings import did_you_mean
from gitsync.model.objects import Path, dig, same
from gitsync.model.words import listed
from gitsync.source.manifests.items import Item
from gitsync.source.manifests.remarks import Remarks
from gitsync.yaml.reader import Document, read_documents
from gitsync.yaml.writer import dump

Variables = Mapping[str, Variable]

_REFERENCE = re.compile(r"\$\{\{ *vars\.([A-Za-z0-9_-]+) *\}\}")
_QUOTED = re.compile(rf"""(["']){_REFERENCE.pattern}\1|{_REFERENCE.pattern}""")
# Whatever was meant as a reference, such as ${{ var.x }} or ${{ vars.x | default 1 }}.
_ATTEMPT = re.compile(r"\$\{\{ *(?i:vars?)\b[^{}\n]*(?:\}\})?")
_WORD = re.compile(r"[\w./-]*")
# The strings that hold YAML or JSON of their own.
_EMBEDDED = {
    ("ConfigMap", ("data", "tuning")),
    ("ConfigMap", ("data", "config")),
    ("NodePool", ("metadata", "annotations", VARS)),
    ("PerformanceProfile", ("metadata", "annotations", "kubeletconfig.experimental")),
}
QUOTE_IT = "put each ${{ vars.NAME }} that is inside { } or [ ] in quotes; it keeps its type all the same"


def mentions_variables(text: str) -> bool:
    return "${{" in text and bool(_ATTEMPT.search(text))


def names_in(text: str) -> list[str]:
    return sorted(set(_REFERENCE.findall(text)))


@lru_cache(maxsize=256)
def _documents(text: str) -> list[Document]:
    """Many clusters fill in the same text."""
    return read_documents(text)


class Filler:
    """Fills in the variables of one file. Each mistake goes to `remarks` of the item that has it."""

    def __init__(self, variables: Variables) -> None:
        self._variables = variables
        self._room = limits.FILE_BYTES

    def item(self, item: Item, remarks: Remarks) -> Item:
        moved: set[Path] = set()
        value = self._value(item.value, item.kind, (), remarks, moved)
        if not moved:
            return item._replace(value=value)
        locate = item.origin.locate
        origin = Origin(item.origin.file, lambda path, inner: locate(path, None if path in moved else inner))
        return item._replace(value=value, origin=origin)

    def text(self, text: str, remarks: Remarks) -> tuple[str, bool]:
        """YAML text with its values filled in, and whether its lines are where they were.

        The text is kept, comments and all, if the values can be written in place and mean the same there.
        """
        documents = _documents(text)
        values = []
        for document in documents:
            inner = _inside(remarks, document)
            values.append(self._value(document.value, str(dig(document.value, "kind")), (), inner, set()))
        if same(values, [document.value for document in documents]) or self._room < 0:
            return text, True
        in_place = _QUOTED.sub(self._written, text)
        try:
            if same(values, [document.value for document in read_documents(in_place)]):
                return in_place, True
        except InputError:
            pass
        if text.lstrip().startswith("{") and len(values) == 1:
            return json.dumps(values[0]), False
        return "---\n".join(map(dump, values)), False

    def _written(self, found: re.Match[str]) -> str:
        variable = self._variables.get(found[2] or found[3])
        if variable is None or not self._fits(variable):
            return found[0]
        quote = found[1] if found[1] and isinstance(variable.value, str) else ""
        return quote + variable.text + quote

    def _fits(self, variable: Variable) -> bool:
        self._room -= len(variable.text)
        return self._room >= 0

    def _value(self, value: Any, kind: str, path: Path, remarks: Remarks, moved: set[Path]) -> Any:
        if isinstance(value, dict):
            for key in filter(mentions_variables, value):
                cause = f"the key {key!r} has a variable, and only values can"
                remarks.error("misplaced-variable", cause, "write the key itself", (*path, key))
            return {key: self._value(item, kind, (*path, key), remarks, moved) for key, item in value.items()}
        if isinstance(value, list):
            return [self._value(item, kind, (*path, at), remarks, moved) for at, item in enumerate(value)]
        if not isinstance(value, str) or not mentions_variables(value):
            return value
        if (kind, path) in _EMBEDDED:
            return self._embedded(value, path, remarks, moved)
        if (whole := _REFERENCE.fullmatch(value)) and whole[1] in self._variables:
            self._fits(self._variables[whole[1]])
            return self._variables[whole[1]].value
        is_profile = kind == "Tuned" and path[-1] == "data"
        lines = enumerate(value.split("\n"), 1)
        return "\n".join(self._line(line, (path, number), remarks, is_profile) for number, line in lines)

    def _embedded(self, text: str, path: Path, remarks: Remarks, moved: set[Path]) -> str:
        locate = remarks.origin.locate
        origin = Origin(remarks.origin.file, lambda _, inner: locate(path, inner))
        try:
            text, in_place = self.text(text, Remarks(origin, remarks.findings))
        except InputError as error:
            fix = QUOTE_IT if error.rule == "not-rendered" else error.fix
            cause = (
                f"the text in {'.'.join(map(str, path))} is not valid YAML before its variables are put in"
            )
            remarks.error("embedded-yaml", cause, fix, path, error.line)
        else:
            moved.update([] if in_place else [path])
        return text

    def _line(self, line: str, place: tuple[Path, int], remarks: Remarks, is_profile: bool) -> str:
        def filled(attempt: re.Match[str]) -> str:
            if not (found := _REFERENCE.fullmatch(attempt[0])):
                cause = f"{attempt[0]!r} is not how a variable is written"
                remarks.error("unknown-variable", cause, "write ${{ vars.NAME }}", *place)
            elif not (variable := self._variables.get(found[1])):
                known = (
                    f"define it under `vars`; this cluster has {listed(sorted(self._variables), 8) or 'none'}"
                )
                fix = did_you_mean(found[1], self._variables, known)
                fix += "" if fix == known else " If that one is misspelt, correct it under `vars`"
                remarks.error("unknown-variable", f"there is no variable {found[1]!r}", fix, *place)
            elif is_profile and _before_the_value(line, attempt) and not _WORD.fullmatch(variable.text):
                cause = f"the variable {found[1]!r} would add a setting or a section to the profile"
                remarks.error("misplaced-variable", cause, "write `key=` before it", *place)
            elif self._fits(variable):
                return variable.text
            elif self._room + len(variable.text) >= 0:
                cause = f"its variables add more than the limit of {limits.FILE_BYTES // limits.MIB} MiB"
                remarks.error("file-too-large", cause, "use shorter values, or split the file", *place)
            return attempt[0]

        return _ATTEMPT.sub(filled, line)


def _before_the_value(line: str, found: re.Match[str]) -> bool:
    return "=" not in line[: found.start()] and not line.lstrip().startswith("#")


def _inside(remarks: Remarks, document: Document) -> Remarks:
    """For a document in the text that `remarks` is about."""
    outer = remarks.origin
    origin = Origin(outer.file, lambda path, inner: outer.line((), document.locate(path, inner)))
    return Remarks(origin, remarks.findings)
