"""Finds every file that a kustomization uses, and whatever in it would reach beyond the tree.

kustomize has no switch for remote bases, and downloads any file that is given as a URL. So each reference
is checked here, and only the files found here are handed to it.
"""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple

from gitsync.model.errors import InputError
from gitsync.model.limits import KUSTOMIZATIONS_USED, OBJECTS, TOTAL_BYTES
from gitsync.model.objects import Path
from gitsync.source.files.listing import joined, with_parents
from gitsync.source.kustomize.files import Files, value_at
from gitsync.yaml.reader import Document, read_documents

PLUGIN, REMOTE = "kustomize-plugin", "kustomize-remote"
_MOST_DEPTH = 50
_MOST = {"kustomizations": KUSTOMIZATIONS_USED, "objects": OBJECTS, "bytes": TOTAL_BYTES}
_URL = re.compile(r"(?i)git::|[a-z][a-z0-9+.-]*:/|[^/]*@[^/]*:|github\.com[/:]")
_BUILT_IN = re.compile(r"(?!Helm)\w+(Transformer|Generator)")


class _Role(Enum):
    RESOURCE = auto()  # a manifest, or a folder with a kustomization
    PLUGIN = auto()  # the same, or inline text, holding the configuration of transformers and generators
    PATCH = auto()  # a YAML file, or inline text
    SETTINGS = auto()  # a YAML file
    DATA = auto()  # any file
    KEYED = auto()  # any file, as `path` or `key=path`
    INLINE = auto()


# Where files are named: keys joined by dots, in lower case, with lists stepped through.
_GENERATOR = {"files": _Role.KEYED, "envs": _Role.DATA, "env": _Role.DATA}
_KUSTOMIZATION = {
    **dict.fromkeys(("resources", "bases", "components"), _Role.RESOURCE),
    **dict.fromkeys(("generators", "transformers", "validators"), _Role.PLUGIN),
    **dict.fromkeys(("patchesstrategicmerge", "patches.path", "patchesjson6902.path"), _Role.PATCH),
    **dict.fromkeys(("patches.patch", "patchesjson6902.patch"), _Role.INLINE),
    **dict.fromkeys(("configurations", "crds", "openapi.path", "replacements.path"), _Role.SETTINGS),
    **{
        f"{kind}generator.{key}": role for kind in ("configmap", "secret") for key, role in _GENERATOR.items()
    },
}
_PLUGIN = {
    **_GENERATOR,
    **dict.fromkeys(("path", "paths"), _Role.PATCH),
    **dict.fromkeys(("patch", "patches", "jsonop"), _Role.INLINE),
    **dict.fromkeys(("replacements.path", "targetfilepath"), _Role.SETTINGS),
}


class _Mention(NamedTuple):
    """A string in a file."""

    text: str
    file: str
    document: Document
    at: Path

    def refused(self, cause: str, fix: str, rule: str) -> InputError:
        return InputError(cause, fix, rule=rule, file=self.file, line=self.document.locate(self.at))


class DataFile(NamedTuple):
    """A file that a generator puts into a ConfigMap or a Secret, under `key`."""

    generator: str
    key: str
    path: str


@dataclass
class Inputs:
    """What one build reads. Bases come before the overlays that use them.

    `refused` has each place in a file that names a plugin, a chart or something remote.
    """

    files: set[str] = field(default_factory=set)
    kustomizations: list[str] = field(default_factory=list)
    resources: set[str] = field(default_factory=set)
    patches: list[str] = field(default_factory=list)
    data_files: list[DataFile] = field(default_factory=list)
    problems: list[InputError] = field(default_factory=list)
    refused: list[tuple[str, Path]] = field(default_factory=list)


def inputs_of(files: Files, kustomization: str) -> Inputs:
    walk = _Walk(files)
    try:
        walk.kustomization(kustomization, None, 0)
        if over := next((unit for unit, most in _MOST.items() if walk.work[unit] > most), None):
            raise InputError(
                f"this build has more than the limit of {_MOST[over]:,} {over}, counting each use of a base",
                "use each base fewer times, or split the overlay",
                rule="source-too-large",
                file=kustomization,
            )
    except InputError as problem:
        walk.found.problems.append(problem)
    return walk.found


class _Walk:
    """A walk through the inputs of a kustomization.

    `owner` is set only while reading a transformer's or a generator's configuration. It is the folder of the
    kustomization that names it, where its paths start.
    """

    def __init__(self, files: Files) -> None:
        self.files = files
        self.found = Inputs()
        # kustomize builds a base anew each time it is named, so a few small files can ask for millions.
        self.work: Counter[str] = Counter()
        self.seen: dict[tuple[str, str | None], Counter[str]] = {}

    def kustomization(self, file: str, owner: str | None, depth: int) -> None:
        if (file, owner) in self.seen:
            self.work += self.seen[file, owner]
            return
        self.seen[file, owner], before = Counter(), self.work.copy()
        self.work.update(kustomizations=1, bytes=self.files.entries[file].size)
        self.found.files.add(file)
        if depth > _MOST_DEPTH:
            raise InputError(
                f"kustomizations nest more than {_MOST_DEPTH} deep",
                "flatten them",
                rule="kustomize-failed",
                file=file,
            )
        for document in self.files.documents(file):
            for key in document.value if isinstance(document.value, dict) else ():
                here = _Mention(key, file, document, (key,))
                if key.casefold().startswith("helm"):
                    self.note(here, _no_plugins(here, "Helm charts are"))
                elif owner is not None and key not in ("apiVersion", "kind", "metadata", "resources"):
                    # A patch could rewrite the configuration after it was checked.
                    self.note(here, _no_plugins(here, f"in a folder of transformers, {key!r} is"))
            self.follow_all(_mentions(file, document, _KUSTOMIZATION), posixpath.dirname(file), owner, depth)
        self.found.kustomizations.append(file)
        self.seen[file, owner] = self.work - before

    def follow_all(
        self, mentions: list[tuple[_Mention, _Role]], folder: str, owner: str | None, depth: int
    ) -> None:
        self.files.load([joined(folder, mention.text.rpartition("=")[2]) for mention, _ in mentions])
        for mention, role in mentions:
            try:
                self.follow(mention, role, folder, owner, depth)
            except InputError as problem:
                self.note(mention, problem)

    def note(self, where: _Mention, problem: InputError) -> None:
        self.found.problems.append(problem)
        if problem.rule in (PLUGIN, REMOTE):
            self.found.refused.append((where.file, where.at))

    def follow(self, mention: _Mention, role: _Role, folder: str, owner: str | None, depth: int) -> None:
        key, _, name = mention.text.rpartition("=") if role is _Role.KEYED else ("", "", mention.text)
        if role is _Role.INLINE or (role in (_Role.PLUGIN, _Role.PATCH) and re.search(r"\n|: |^\s*{", name)):
            self.inline(mention, folder if role is _Role.PLUGIN else None)
            return
        path = self.resolve(mention, name, folder)
        if role is _Role.PLUGIN:
            owner = folder
        if path not in self.files.entries:
            inner = self.files.kustomization(path) if role in (_Role.RESOURCE, _Role.PLUGIN) else None
            if not inner:
                raise mention.refused(
                    f"{name!r} is neither a file nor a folder with a kustomization",
                    "check the path, and that it is committed",
                    rule="kustomize-missing-file",
                )
            self.kustomization(inner, owner, depth + 1)
            return
        self.found.files.add(path)
        self.work["bytes"] += len(self.files.content(path))
        if role is _Role.KEYED:
            generator = value_at(mention.document.value, (*mention.at[:-2], "name"))
            self.found.data_files.append(
                DataFile(str(generator or ""), key or posixpath.basename(path), path)
            )
        elif role is not _Role.DATA:
            # Reading it here also keeps runaway aliases from kustomize, and gives errors a line.
            documents = self.files.documents(path)
            self.work["objects"] += len(documents) if role is _Role.RESOURCE else 0
            if role is _Role.PATCH:
                self.found.patches.append(path)
            elif owner is not None and role is not _Role.SETTINGS:
                for document in documents:
                    self.plugin(_Mention("", path, document, ()), document, owner)
            elif role is _Role.RESOURCE:
                self.found.resources.add(path)

    def resolve(self, mention: _Mention, name: str, folder: str) -> str:
        if _URL.match(name.strip()):
            raise mention.refused(
                "this names a remote file or base, and those are off",
                "copy it into the repository",
                rule="kustomize-remote",
            )
        path = joined(folder, name)
        if path.startswith("/") or path.split("/")[0] == "..":
            raise mention.refused(
                f"{name!r} is outside the repository", "copy it into the repository", rule="kustomize-outside"
            )
        for parent in with_parents(posixpath.dirname(path)):
            if parent in self.files.entries:
                self.files.content(parent)  # names the link or submodule that is in the way
        return path

    def inline(self, mention: _Mention, owner: str | None) -> None:
        try:
            documents = read_documents(mention.text, lenient=owner is None)
        except InputError as error:
            error.file, error.line = mention.file, mention.document.locate(mention.at, error.line)
            raise
        if owner is not None:
            for document in documents:
                self.plugin(mention, document, owner)

    def plugin(self, where: _Mention, document: Document, owner: str) -> None:
        value = document.value if isinstance(document.value, dict) else {}
        if value.get("apiVersion") != "builtin" or not _BUILT_IN.fullmatch(str(value.get("kind"))):
            raise _no_plugins(
                where, f"{value.get('kind')!r} is not a built-in transformer or generator; plugins are"
            )
        mentions = _mentions(where.file, document, _PLUGIN)
        if document is not where.document:
            mentions = [(where._replace(text=mention.text), role) for mention, role in mentions]
        self.follow_all(mentions, owner, None, 0)


def _no_plugins(where: _Mention, subject: str) -> InputError:
    return where.refused(f"{subject} off", "commit the rendered manifests instead", rule="kustomize-plugin")


def _mentions(file: str, document: Document, roles: dict[str, _Role]) -> list[tuple[_Mention, _Role]]:
    def below(value: Any, at: Path) -> Iterator[tuple[_Mention, _Role]]:
        if isinstance(value, dict | list):
            for step, item in value.items() if isinstance(value, dict) else enumerate(value):
                yield from below(item, (*at, step))
        elif value and isinstance(value, str):
            # Go matches field names without regard to case.
            role = roles.get(".".join(step.casefold() for step in at if isinstance(step, str)))
            if role:
                yield _Mention(value, file, document, at), role

    return list(below(document.value, ()))
