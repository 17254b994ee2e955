"""Traces built objects back to the files they came from."""

import posixpath
from collections.abc import Iterator
from typing import Any, NamedTuple

from gitsync.model.desired import Origin
from gitsync.model.objects import Object, Path, dig, mapping, mappings
from gitsync.source.files.listing import joined
from gitsync.source.kustomize.files import Files, value_at
from gitsync.source.kustomize.inputs import Inputs
from gitsync.yaml.reader import Document, read_documents

ANNOTATION = "config.kubernetes.io/origin"


class _Source(NamedTuple):
    """An object as it was written: a whole document, or the item of a List at `at`."""

    file: str
    document: Document
    at: Path
    value: Object


def name_of(obj: Object) -> str:
    return str(dig(obj, "metadata", "name") or "")


class Tracer:
    """Finds the file and line that each object of one build comes from."""

    def __init__(self, files: Files, inputs: Inputs, kustomization: str) -> None:
        self._files, self._inputs, self._kustomization = files, inputs, kustomization
        self._written: dict[str, dict[tuple[str, str], list[_Source]]] = {}

    def resource(self, annotation: str, key: str = "path") -> str | None:
        """The file in what kustomize noted about an object. A generated one has `configuredIn` instead."""
        noted = next((document.value for document in read_documents(annotation, lenient=True)), None)
        if not dig(noted, key):
            return None
        file = joined(posixpath.dirname(self._kustomization), str(dig(noted, key)))
        return file if file in self._inputs.files else self._kustomization

    def origin(self, obj: Object, annotation: str) -> Origin:
        """`annotation` is what kustomize noted about the object. It names a file, but no line."""
        if not (file := self.resource(annotation)):
            generator = self.resource(annotation, "configuredIn") or self._kustomization
            return self._data_file(obj) or self._generator(obj, generator)
        written = self._named(obj, file)
        patches = [patch for path in self._inputs.patches for patch in self._named(obj, path)]
        # An origin has one file. Where a patch supplied most of the object, that is the one to edit.
        best = max(written + patches, key=lambda source: _shared(source.value, obj), default=None)
        return _in_source(best, obj) if best else Origin(file)

    def generator_name(self, obj: Object) -> str | None:
        """The name by which the kustomizations know a generated ConfigMap."""
        entries = [entry for file in self._inputs.kustomizations for entry in self._entries(obj, file)]
        return max((name for name, _ in entries), key=len, default=None)

    def _data_file(self, obj: Object) -> Origin | None:
        name, data = name_of(obj), mapping(obj, "data")
        keys = [key for key in ("tuning", "config") if key in data] or data
        # The longest generator name wins, and among equals the last overlay.
        by_length = sorted(self._inputs.data_files, key=lambda each: len(each.generator))
        for generator, key, path in reversed(by_length):
            if generator in name and key in keys and self._files.content(path) == str(data[key]).encode():
                return _whole_file(path, ("data", key))
        return None

    def _generator(self, obj: Object, file: str) -> Origin:
        _, line = max(self._entries(obj, file), key=lambda entry: len(entry[0]), default=("", None))
        return Origin(file, lambda path, inner: line)

    def _entries(self, obj: Object, file: str) -> Iterator[tuple[str, int]]:
        for document in self._files.documents(file):
            for index, entry in enumerate(mappings(document.value, "configMapGenerator")):
                if (name := str(entry.get("name"))) in name_of(obj):
                    yield name, document.locate(("configMapGenerator", index))

    def _named(self, obj: Object, file: str) -> list[_Source]:
        """Overlays add prefixes and suffixes, so the match is the longest name within the built one."""
        if file not in self._written:
            self._written[file] = {}
            for source in _sources(file, self._files.documents(file)):
                key = str(source.value.get("kind")), name_of(source.value)
                self._written[file].setdefault(key, []).append(source)
        kind, name = obj.get("kind"), name_of(obj)
        keys = [key for key in self._written[file] if key[0] == kind and key[1] in name]
        return self._written[file][max(keys, key=lambda key: len(key[1]))] if keys else []


def _sources(file: str, documents: list[Document]) -> Iterator[_Source]:
    for document in documents:
        if isinstance(document.value, dict):
            yield _Source(file, document, (), document.value)
            for index, item in enumerate(mappings(document.value, "items")):
                yield _Source(file, document, ("items", index), item)


def _whole_file(file: str, holder: Path) -> Origin:
    return Origin(file, lambda path, inner: inner if inner and path == holder else 1)


def _in_source(source: _Source, built: Object) -> Origin:
    def locate(path: Path, inner: int | None) -> int:
        value = value_at(built, path)
        if not isinstance(value, dict | list) and value != value_at(source.value, path):
            # The value came from elsewhere, so the line of the field here would mislead.
            return source.document.locate(source.at)
        return source.document.locate(source.at + path, inner)

    return Origin(source.file, locate)


def _shared(written: Any, built: Any) -> int:
    """How many characters of the built value stand at the same place in the written one."""
    if isinstance(written, dict) and isinstance(built, dict):
        return sum(_shared(item, built.get(key)) for key, item in written.items())
    if isinstance(written, list) and isinstance(built, list):
        return sum(map(_shared, written, built))
    return len(str(built)) if written == built else 0
