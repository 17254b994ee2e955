"""Picks the kustomization that a path stands for, and builds it."""

import posixpath
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from gitsync.model.config import CONFIG_FILE
from gitsync.model.desired import Origin
from gitsync.model.errors import InputError
from gitsync.model.findings import Finding, Severity
from gitsync.model.objects import Object, Ref, annotations, dig, mappings
from gitsync.model.words import listed
from gitsync.runtime.deadline import Deadline
from gitsync.runtime.text import decode
from gitsync.source.files.listing import KUSTOMIZATIONS, is_kustomization, is_manifest
from gitsync.source.files.tree import EntryKind, Tree
from gitsync.source.kustomize.files import Files
from gitsync.source.kustomize.inputs import PLUGIN, Inputs, inputs_of
from gitsync.source.kustomize.omission import without_refused
from gitsync.source.kustomize.origins import ANNOTATION, Tracer, name_of
from gitsync.source.kustomize.program import kustomize
from gitsync.yaml.reader import read_documents
from gitsync.yaml.writer import dump

_ORIGINS = "originAnnotations"
_HASHED = re.compile(r"(.+)-[24-9bcdfghkmt]{10}")
_NAME_REFERENCE = (
    "nameReference: [{kind: ConfigMap, version: v1, fieldSpecs: "
    "[{kind: NodePool, path: spec/tuningConfig/name}, {kind: NodePool, path: spec/config/name}]}]"
)


@dataclass(frozen=True)
class Built:
    """What kustomize made of `files`. For an object of `text`, `file_of` is the file that first states it."""

    text: str
    findings: list[Finding]
    origin_of: Callable[[Object], Origin]
    file_of: Callable[[Object], str]
    files: set[str]
    kustomizations: list[str]


def choose(tree: Tree, folder: str, *, ignored: Callable[[str], bool] = lambda path: False) -> str | None:
    """The folder to build for a configured path, or None if it holds plain manifests."""
    folder = posixpath.normpath(folder)
    prefix = "" if folder == "." else f"{folder}/"

    def counts(path: str) -> bool:
        return path.startswith(prefix) and "/." not in f"/{path.removeprefix(prefix)}" and not ignored(path)

    found = [entry.path for entry in tree.entries() if is_kustomization(entry.path)]
    if any(prefix + name in found for name in KUSTOMIZATIONS):
        return folder
    found = [path for path in found if counts(path)]
    if not found:
        return None
    files = Files(tree)
    files.load(found)
    inputs = {path: inputs_of(files, path) for path in found}
    used = {other for path in found for other in inputs[path].files if other != path}
    tops = [path for path in found if path not in used] or found
    overlays, top = [posixpath.dirname(path) for path in tops], inputs[tops[0]]
    if len(tops) > 1:
        cause = f"{folder!r} holds several kustomizations, and it is unclear which is meant"
    elif top.problems and not top.refused:
        raise top.problems[0]
    elif any(problem.rule == PLUGIN for problem in top.problems):
        return overlays[0]  # Nobody knows which files it uses, and the build says why.
    elif strays := _manifests(files, [p for p in files.entries if p not in top.files and counts(p)]):
        cause = f"{folder!r} holds a kustomization, and also files that it does not use: {listed(strays)}"
    else:
        return overlays[0]
    fix = f"name one of these with --path or in {CONFIG_FILE}: {listed(overlays, 20)}"
    raise InputError(cause, fix, rule="ambiguous-overlay")


def _manifests(files: Files, paths: list[str]) -> list[str]:
    """Those that might hold an object. What cannot be read might."""
    paths = [path for path in paths if is_manifest(path) or files.entries[path].kind is not EntryKind.FILE]
    files.load(paths)

    def might(path: str) -> bool:
        try:
            return any(
                isinstance(each.value, dict) and "kind" in each.value for each in files.documents(path)
            )
        except InputError:
            return True

    return [path for path in paths if posixpath.basename(path) != CONFIG_FILE and might(path)]


class Overlay:
    """A kustomization, and what it reads."""

    def __init__(self, tree: Tree, folder: str) -> None:
        self._files = Files(tree)
        if not (top := self._files.kustomization(folder)):
            cause = f"{folder!r} has no kustomization"
            raise InputError(cause, "check the path", rule="kustomize-missing-file")
        self._top, self.inputs = top, inputs_of(self._files, top)

    def build(self, deadline: Deadline) -> Built:
        return _built(self._top, self._files, self.inputs, self._files, deadline)

    def build_the_rest(self, deadline: Deadline) -> Built:
        """Without its plugins, charts and remote files. What is left is checked anew."""
        rest = without_refused(self._files, self.inputs)
        return _built(self._top, rest, inputs_of(rest, self._top), self._files, deadline)


def _built(top: str, files: Files, inputs: Inputs, as_written: Files, deadline: Deadline) -> Built:
    if inputs.problems:
        raise inputs.problems[0]
    contents = {path: files.content(path) for path in inputs.files}
    settings = next((document.value for document in files.documents(top)), None)
    asked = dig(settings, "buildMetadata") or []
    added = isinstance(settings, dict) and isinstance(asked, list) and _ORIGINS not in asked
    if added:
        contents[top] = dump({**(settings or {}), "buildMetadata": [*asked, _ORIGINS]}).encode()
    objects = _objects(kustomize(contents, top, deadline), top)

    tracer = Tracer(as_written, inputs, top)
    noted: dict[tuple[str, str], dict[str, str]] = {}
    for obj in objects:
        ref = _ref(obj)
        noted.setdefault((ref.kind, ref.name), {})[ref.namespace] = annotations(obj).get(ANNOTATION, "")
        if added and annotations(obj).pop(ANNOTATION, None) and not annotations(obj):
            del obj["metadata"]["annotations"]

    def note_on(obj: Object) -> str:
        ref = _ref(obj)
        by_namespace = noted.get((ref.kind, ref.name), {})
        return by_namespace.get(ref.namespace) or by_namespace.get("", "")

    def origin_of(obj: Object) -> Origin:
        return tracer.origin(obj, note_on(obj))

    def file_of(obj: Object) -> str:
        return tracer.resource(note_on(obj)) or origin_of(obj).file

    findings = list(_missing_name_references(objects, tracer, origin_of))
    text = "---\n".join(map(dump, objects))
    return Built(text, findings, origin_of, file_of, inputs.files, inputs.kustomizations)


def _objects(output: bytes, top: str) -> list[Object]:
    try:
        return [document.value for document in read_documents(decode(output), lenient=True)]
    except InputError as error:
        raise InputError(
            f"in what kustomize built, {error.cause}", error.fix, rule=error.rule, file=top
        ) from None


def _ref(obj: Object) -> Ref:
    return Ref(str(obj.get("kind")), str(dig(obj, "metadata", "namespace") or ""), name_of(obj))


def _missing_name_references(
    objects: list[Object], tracer: Tracer, origin_of: Callable[[Object], Origin]
) -> Iterator[Finding]:
    """kustomize renames references only in the kinds it knows, and NodePool is not one of them."""
    config_maps = [obj for obj in objects if obj.get("kind") == "ConfigMap"]
    renamed: dict[str, str] = {}
    for obj in config_maps:
        if (hashed := _HASHED.fullmatch(name_of(obj))) and (written := tracer.generator_name(obj)):
            renamed |= dict.fromkeys((written, hashed[1]), name_of(obj))
    present = {_ref(obj) for obj in config_maps}
    for pool in (obj for obj in objects if obj.get("kind") == "NodePool"):
        ref = _ref(pool)
        for field in ("tuningConfig", "config"):
            for index, reference in enumerate(mappings(pool, "spec", field)):
                name = str(reference.get("name"))
                if name in renamed and Ref("ConfigMap", ref.namespace, name) not in present:
                    origin = origin_of(pool)
                    yield Finding(
                        Severity.ERROR,
                        "missing-name-reference",
                        f"spec.{field} names {name!r}, which kustomize renamed to {renamed[name]!r}",
                        "give the generator the NodePool's namespace, and list under `configurations` a file "
                        f"with `{_NAME_REFERENCE}`",
                        origin.file,
                        origin.line(("spec", field, index, "name")),
                        ref,
                    )
