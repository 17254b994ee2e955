"""Mistakes in the text under a ConfigMap's `tuning` or `config`, as HyperShift parses it.

See `parse` in its controllers/nodepool/config.go, and `validateTuningConfigManifest` in nto.go.
"""

import re
from collections.abc import Iterator, Sequence

from gitsync.kinds.hypershift.carried import CARRIED
from gitsync.kinds.schema import INTEGER, METADATA, OPEN, STRING, STRINGS, fields, list_of, mismatches
from gitsync.model.desired import Desired
from gitsync.model.findings import Finding, did_you_mean
from gitsync.model.objects import Object, dig
from gitsync.nodes.hosted.documents import MARKER, pieces
from gitsync.nodes.tuning.rules import NAMESPACE
from gitsync.yaml.reader import Document

_METADATA = fields(
    "name",
    **METADATA["properties"]
    | dict.fromkeys(("creationTimestamp", "generateName", "resourceVersion", "selfLink", "uid"), STRING)
    | dict.fromkeys(("managedFields", "ownerReferences"), list_of(OPEN))
    | {"finalizers": STRINGS, "generation": INTEGER},
)
_MIRRORS = fields(source=STRING, mirrors=STRINGS, mirrorSourcePolicy=STRING)
# The registry policies that `config` takes too: their apiVersions, and their specs.
_POLICIES: dict[str, tuple[tuple[str, ...], Object]] = {
    "ImageContentSourcePolicy": (
        ("operator.openshift.io/v1alpha1",),
        fields(repositoryDigestMirrors=list_of(fields(source=STRING, mirrors=STRINGS))),
    ),
    "ImageDigestMirrorSet": (("config.openshift.io/v1",), fields(imageDigestMirrors=list_of(_MIRRORS))),
    "ClusterImagePolicy": (
        ("config.openshift.io/v1", "config.openshift.io/v1alpha1"),
        fields(scopes=STRINGS, policy=fields(rootOfTrust=OPEN, signedIdentity=OPEN)),
    ),
}
_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)")
_CONTENT = re.compile(r"^(?!---|\.\.\.|%)[ \t]*[^#\s]", re.MULTILINE)


def check_documents(desired: Desired, key: str, documents: Sequence[Document]) -> Iterator[Finding]:
    """How the value, which is valid YAML, falls into documents."""
    path, text = ("data", key), desired.manifest["data"][key]
    if key == "config":
        for cause, fix, line in _split_problems(text, len(documents)):
            yield desired.error("embedded-yaml", f"in data.config: {cause}", fix, path, line)
    elif not documents:
        yield desired.error("embedded-manifest", "data.tuning is empty", "put one Tuned there", path)
    elif len(documents) > 1:
        cause = "HyperShift reads only the first document under tuning, and drops the rest silently"
        yield desired.error("several-documents", cause, "use one ConfigMap for each", path, documents[1].line)
    elif (content := _CONTENT.search(text)) and len(MARKER.findall(text, 0, content.start())) > 1:
        cause = "HyperShift reads only the first document under tuning, and that is empty"
        yield desired.error("several-documents", cause, "remove the first ---", path, 1)


def _split_problems(text: str, manifests: int) -> Iterator[tuple[str, str, int]]:
    """HyperShift cuts at each line that starts with ---, and wants a manifest in each piece with text."""
    for marker in MARKER.finditer(text):
        if marker[1].strip()[:1] not in ("", "#"):
            line = text.count("\n", 0, marker.start()) + 1
            yield "HyperShift takes only a comment after ---", "start the manifest on the next line", line
            return
    found = pieces(text)
    empty = next((start for start, piece in found if not _CONTENT.search(piece)), None)
    if empty is not None or len(found) > manifests:
        cause = "a document holds no manifest, which stops HyperShift from reconciling the pool"
        fix = "remove it with its ---; a comment may stand inside a manifest's own document"
        yield cause, fix, text.count("\n", 0, empty or 0) + 1


def check_envelope(inner: Desired, key: str) -> Iterator[Finding]:
    """One document's kind, version and metadata. Its kind's own checks see the spec."""
    allowed = {name: ((kind.api_version,), OPEN) for name, kind in CARRIED[key].items()}
    known = {**allowed, **(_POLICIES if key == "config" else {})}
    name = dig(inner.manifest, "kind")
    if str(name) not in known:
        cause = f"data.{key} cannot hold " + (f"a {name}" if name else "a document without a kind")
        fix = did_you_mean(str(name), known, f"it takes {', '.join(known)}")
        yield inner.error("embedded-manifest", cause, fix, ("kind",))
        return
    versions, spec = known[name]
    parts = {"apiVersion": STRING, "kind": STRING, "metadata": _METADATA, "spec": spec}
    for problem in mismatches(inner.manifest, fields(*parts, **parts, status=OPEN), ()):
        cause = f"in data.{key}: {problem.cause}"
        # HyperShift rejects an unknown field under tuning, and ignores one under config.
        if problem.unknown and key == "config":
            yield inner.warning("unknown-field", cause, problem.fix, problem.path)
        else:
            yield inner.error("embedded-manifest", cause, problem.fix, problem.path)
    if name == "Tuned" and (dig(inner.manifest, "metadata", "namespace") or NAMESPACE) != NAMESPACE:
        cause = "the operator silently fails to create a Tuned that names another namespace than its own"
        yield inner.warning("wrong-namespace", cause, "remove the namespace", ("metadata", "namespace"))
    if (version := inner.manifest.get("apiVersion")) is not None and version not in versions:
        cause = f"HyperShift does not read a {name} of apiVersion {version}"
        yield inner.error("embedded-manifest", cause, f"use {versions[0]}", ("apiVersion",))
    if isinstance(time := dig(inner.manifest, "metadata", "creationTimestamp"), str) and not _TIME.fullmatch(
        time
    ):
        cause = f"in data.{key}: metadata.creationTimestamp is not a time"
        yield inner.error("embedded-manifest", cause, "remove it", ("metadata", "creationTimestamp"))
