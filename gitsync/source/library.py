"""Library tunings: a NodePool that names one gets a ConfigMap of its own with that file's text."""

import posixpath
from collections.abc import Hashable, Mapping
from dataclasses import replace

from gitsync.kinds.table import KINDS
from gitsync.model.desired import VARS, Desired, Origin
from gitsync.model.findings import Finding, Severity, did_you_mean, errors
from gitsync.model.objects import Ref, dig, mappings
from gitsync.model.words import listed
from gitsync.source.manifests import names
from gitsync.source.manifests.file import ManifestFile, variables_key
from gitsync.source.manifests.metadata import silenced_rules
from gitsync.source.manifests.remarks import Remarks
from gitsync.source.variables import Filler, Variables, names_in

_KINDS = KINDS["ConfigMap"].embeds


class LibraryTuning:
    """One library file."""

    def __init__(self, name: str, file: str, text: str) -> None:
        self.name, self.file, self._text = name, file, text
        self.parsed = ManifestFile(file, text, outline=True)
        self.variables = names_in(text)
        self._texts: dict[Hashable, tuple[str, bool]] = {None: (text, True)}

    def config_map(self, ref: Ref, variables: Variables | None, findings: list[Finding]) -> Desired | None:
        manifests = self.parsed.manifests(variables)
        if broken := errors(manifests.findings):
            findings += broken
            return None
        key = variables_key(self.variables, variables) if self.variables else None
        if key not in self._texts:
            self._texts[key] = Filler(variables or {}).text(self._text, Remarks(Origin(self.file), findings))
        (text, in_place), source = self._texts[key], manifests.objects[0]
        metadata = {"name": ref.name, "namespace": ref.namespace}
        manifest = {"apiVersion": "v1", "kind": ref.kind, "metadata": metadata, "data": {"tuning": text}}
        origin = Origin(self.file, lambda path, inner: (in_place and inner) or source.origin.line())
        return replace(source, ref=ref, manifest=manifest, origin=origin, library=self.name)


class Library:
    """The tunings by name. `texts` are by file. With `has_variables`, some cluster defines variables."""

    def __init__(self, texts: Mapping[str, str], findings: list[Finding], *, has_variables: bool) -> None:
        self._tunings: dict[str, LibraryTuning] = {}
        self._has_variables = has_variables
        self._variables: dict[str, list[str]] = {}  # those that each file uses, even if it is broken
        for file, text in texts.items():
            tuning = LibraryTuning(posixpath.splitext(posixpath.basename(file))[0], file, text)
            self._variables[tuning.name] = tuning.variables
            if problems := self._problems(tuning):
                findings += problems
            else:
                self._tunings[tuning.name] = tuning

    def _problems(self, tuning: LibraryTuning) -> list[Finding]:
        name, file, parsed = tuning.name, tuning.file, tuning.parsed
        # What is wrong with a file that has variables shows only once a pool has given it values.
        if broken := parsed.problems or (
            [] if parsed.has_variables else errors(parsed.manifests(None).findings)
        ):
            return broken
        if len(parsed.outline) != 1 or parsed.outline[0].kind not in _KINDS:
            cause = f"a library file must hold exactly one {' or '.join(_KINDS)}"
            fix = "give each tuning a file of its own, and move anything else out of the library"
            line = parsed.outline[-1].origin.line() if parsed.outline else None
            return [Finding(Severity.ERROR, "library-content", cause, fix, file, line)]
        if bad_name := names.name_fix(name):
            cause = f"the file's name, {names.quoted(name)}, cannot start the name of a ConfigMap"
            return [Finding(Severity.ERROR, "library-name", cause, bad_name, file)]
        if name in self._tunings:
            cause = f"{self._tunings[name].file} is the library tuning {name} too"
            return [Finding(Severity.ERROR, "library-clash", cause, "rename one of the files", file)]
        return []

    def expand(self, objects: dict[Ref, Desired], variables: Variables) -> list[Finding]:
        """Add the pools' ConfigMaps to `objects`, and point their references at them."""
        findings: list[Finding] = []
        for pool in [desired for ref, desired in objects.items() if ref.kind == "NodePool"]:
            findings += self._unused_variables(pool, variables)
            given = pool.manifest["spec"].get("tuningConfig")
            if not isinstance(given, list):
                continue
            own = {**variables, **(pool.vars or {})} or ({} if self._has_variables else None)
            references, generated = list(given), {}
            for at, item in enumerate(given):
                if isinstance(name := dig(item, "name"), str) and name in self._tunings:
                    ref = Ref("ConfigMap", pool.ref.namespace, f"{name}-{pool.ref.name}")
                    broken: list[Finding] = []
                    if obstacle := _obstacle(pool, at, name, ref, objects):
                        findings.append(obstacle)
                    elif config_map := self._tunings[name].config_map(ref, own, broken):
                        generated[ref] = config_map
                        references[at] = item | {"name": ref.name}
                    findings += [replace(finding, ref=pool.ref) for finding in broken]
            if generated:
                manifest = pool.manifest | {"spec": pool.manifest["spec"] | {"tuningConfig": references}}
                objects.update({pool.ref: replace(pool, manifest=manifest), **generated})
        return findings

    def _unused_variables(self, pool: Desired, inherited: Variables) -> list[Finding]:
        """With a misspelt name, the pool would quietly get its cluster's value."""
        if not pool.vars:
            return []
        tunings = (str(each.get("name")) for each in mappings(pool.manifest, "spec", "tuningConfig"))
        used = {name for tuning in tunings for name in self._variables.get(tuning, ())}
        if used.difference(inherited, pool.vars):
            return []  # That is an unknown variable, whose error has the near miss.
        otherwise = (
            f"they use {listed(sorted(used), 8)}" if used else "it applies to nothing else, so remove it"
        )
        return [
            pool.warning(
                "unused-variable",
                f"{VARS} sets {name!r}, which none of the pool's library tunings uses",
                did_you_mean(name, used, otherwise),
                ("metadata", "annotations", VARS),
            )
            for name in pool.vars
            if name not in used
        ]

    def unused(self, used: set[str | None]) -> list[Finding]:
        return [
            Finding(
                Severity.WARNING,
                "library-unused",
                f"no NodePool uses the library tuning {name}, so it reaches no cluster",
                f"add `- name: {name}` to a pool's tuningConfig, or remove the file",
                tuning.file,
                tuning.parsed.outline[0].origin.line(),
            )
            for name, tuning in self._tunings.items()
            if name not in used and "library-unused" not in silenced_rules(tuning.parsed.outline[0].value)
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
