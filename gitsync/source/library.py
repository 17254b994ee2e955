"""Library tunings: a NodePool that names one gets a ConfigMap of its own with that file's text."""

import posixpath
from collections.abc import Mapping
from dataclasses import dataclass, replace

from gitsync.kinds.table import KINDS
from gitsync.model.desired import Desired, Origin
from gitsync.model.findings import Finding, Severity, errors
from gitsync.model.objects import Ref, dig
from gitsync.source.manifests import names
from gitsync.source.manifests.parse import read_manifests
from gitsync.yaml.reader import read_documents

_KINDS = KINDS["ConfigMap"].embeds


@dataclass(frozen=True)
class Tuning:
    name: str
    text: str
    source: Desired

    def config_map(self, ref: Ref) -> Desired:
        metadata = {"name": ref.name, "namespace": ref.namespace}
        manifest = {"apiVersion": "v1", "kind": ref.kind, "metadata": metadata, "data": {"tuning": self.text}}
        file = self.source.origin
        origin = Origin(file.file, lambda path, inner: inner or file.line())
        return replace(self.source, ref=ref, manifest=manifest, origin=origin, library=self.name)


def read_library(texts: Mapping[str, str], findings: list[Finding]) -> dict[str, Tuning]:
    """`texts` are by file; the result is by name."""
    library: dict[str, Tuning] = {}
    for file, text in texts.items():
        name = posixpath.splitext(posixpath.basename(file))[0]
        manifests = read_manifests(file, text)
        if broken := errors(manifests.findings):
            findings += broken
            continue
        documents = read_documents(text)
        if len(documents) != 1 or dig(documents[0].value, "kind") not in _KINDS:
            cause = f"a library file must hold exactly one {' or '.join(_KINDS)}"
            fix = "give each tuning a file of its own, and move anything else out of the library"
            line = documents[:2][-1].line if documents else None
            findings.append(Finding(Severity.ERROR, "library-content", cause, fix, file, line))
        elif bad_name := names.name_fix(name):
            cause = f"the file's name, {names.quoted(name)}, cannot start the name of a ConfigMap"
            findings.append(Finding(Severity.ERROR, "library-name", cause, bad_name, file))
        elif name in library:
            cause = f"{library[name].source.origin.file} is the library tuning {name} too"
            findings.append(Finding(Severity.ERROR, "library-clash", cause, "rename one of the files", file))
        else:
            library[name] = Tuning(name, text, manifests.objects[0])
    return library


def expand(objects: dict[Ref, Desired], library: Mapping[str, Tuning]) -> list[Finding]:
    """Add the pools' ConfigMaps to `objects`, and point their references at them."""
    findings = []
    for pool in [desired for ref, desired in objects.items() if ref.kind == "NodePool"]:
        given = pool.manifest["spec"].get("tuningConfig")
        if not isinstance(given, list):
            continue
        references, generated = list(given), {}
        for at, item in enumerate(given):
            if isinstance(name := dig(item, "name"), str) and name in library:
                ref = Ref("ConfigMap", pool.ref.namespace, f"{name}-{pool.ref.name}")
                if obstacle := _obstacle(pool, at, name, ref, objects):
                    findings.append(obstacle)
                else:
                    generated[ref] = library[name].config_map(ref)
                    references[at] = item | {"name": ref.name}
        if generated:
            spec = pool.manifest["spec"] | {"tuningConfig": references}
            objects.update({pool.ref: replace(pool, manifest=pool.manifest | {"spec": spec}), **generated})
    return findings


def unused(library: Mapping[str, Tuning], used: set[str | None]) -> list[Finding]:
    return [
        Finding(
            Severity.WARNING,
            "library-unused",
            f"no NodePool uses the library tuning {name}, so it reaches no cluster",
            f"add `- name: {name}` to a pool's tuningConfig, or remove the file",
            tuning.source.origin.file,
            tuning.source.origin.line(),
        )
        for name, tuning in library.items()
        if name not in used and "library-unused" not in tuning.source.silenced
    ]


def _obstacle(pool: Desired, at: int, name: str, ref: Ref, objects: Mapping[Ref, Desired]) -> Finding | None:
    path = ("spec", "tuningConfig", at)
    if len(ref.name) > names.LONGEST_NAME:
        cause = f"the name of its ConfigMap for {name} would be longer than {names.LONGEST_NAME} characters"
        return pool.error("library-name", cause, "give the library file a shorter name", path)
    if (namesake := objects.get(ref._replace(name=name))) and not namesake.library:
        cause = f"{name} is both a library tuning and a ConfigMap in {namesake.origin.file}"
        return pool.error("library-clash", cause, "rename or remove one of them", path)
    if taken := objects.get(ref):
        holder = (
            f"another pool's copy of {taken.library}" if taken.library else f"taken in {taken.origin.file}"
        )
        cause = f"the library tuning {name} needs the ConfigMap name {ref.name}, which is {holder}"
        return pool.error("library-clash", cause, "rename one of them", path)
    return None
