"""The manifests in a ConfigMap's value, and what of them goes into the hash that decides a rollout.

See parse and defaultAndValidateConfigManifest in HyperShift's controllers/nodepool/config.go.
"""

import re
from functools import lru_cache
from typing import Any, NamedTuple

from gitsync.model.errors import InputError
from gitsync.model.objects import Object, fingerprint, labels, mapping
from gitsync.model.quantities import canonical
from gitsync.nodes.topology import CONFIG_ROLE
from gitsync.yaml.reader import Document, read_documents

# HyperShift decodes these and writes them anew. It hashes the other kinds as text.
TYPED_KINDS = ("MachineConfig", "KubeletConfig", "ContainerRuntimeConfig")
REGISTRY_KINDS = ("ImageContentSourcePolicy", "ImageDigestMirrorSet", "ClusterImagePolicy")
# The first line of a value that a snapshot has reduced to digests.
DIGESTED = "# digest "
MARKER = re.compile(r"^---(.*)\n?", re.MULTILINE)
_METADATA = """name generateName namespace selfLink uid resourceVersion generation creationTimestamp
deletionTimestamp deletionGracePeriodSeconds labels annotations ownerReferences finalizers managedFields"""
_OLD_POLICY = "config.openshift.io/v1alpha1"


class ConfigDocument(NamedTuple):
    manifest: Object
    text: str


@lru_cache(maxsize=8192)
def strict_documents(text: str) -> list[Document] | InputError:
    """The documents in a ConfigMap's value, or what is wrong with its YAML."""
    try:
        return read_documents(text)
    except InputError as error:
        return error


@lru_cache(maxsize=8192)
def manifests(text: str) -> tuple[Object, ...] | None:
    """The documents in a ConfigMap's value, as HyperShift reads them; None if it cannot."""
    # Whole lines that pass the strict reading, which the checks need anyway, mean the same to HyperShift.
    documents = strict_documents(text) if text.endswith("\n") else None
    if not isinstance(documents, list):
        try:
            documents = read_documents(text, lenient=True)
        except InputError:
            return None
    values = [document.value for document in documents]
    return tuple(values) if all(isinstance(value, dict) for value in values) else None


def pieces(text: str) -> list[tuple[int, str]]:
    """HyperShift cuts a value at each line that starts with ---. Each piece with any text, and its offset."""
    found, start = [], 0
    for marker in MARKER.finditer(text):
        # A marker with nothing before it stays in its piece.
        if marker.start() > start:
            found.append((start, text[start : marker.start()]))
            start = marker.end()
    return [piece for piece in (*found, (start, text[start:])) if piece[1].strip()]


def config_documents(text: str) -> list[ConfigDocument] | None:
    """None if a piece holds no manifest. Every line gets a plain line end."""
    text = text.partition("\n")[2] if text.startswith(DIGESTED) else text
    found = []
    for _, piece in pieces(text.replace("\r\n", "\n").removesuffix("\n") + "\n"):
        if not (values := manifests(piece)):
            return None
        found.append(ConfigDocument(values[0], piece))
    return found


def _whole_numbers(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _whole_numbers(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_whole_numbers(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _kept(stated: Object, unless_zero: str = "", unless_null: str = "") -> Object:
    """The fields that Go writes back: a pointer or a list that is set, and any other that is not zero."""
    return {
        name: value
        for name, value in stated.items()
        if (name in unless_zero.split() and value) or (name in unless_null.split() and value is not None)
    }


def _typed_spec(kind: str, spec: Object) -> Object:
    if kind == "MachineConfig":
        texts = "osImageURL baseOSExtensionsContainerImage fips kernelType"
        return _kept(spec, texts, "config kernelArguments extensions")
    if kind == "KubeletConfig":
        return _kept(spec, unless_null="autoSizingReserved logLevel kubeletConfig tlsSecurityProfile")
    stores = "additionalLayerStores additionalImageStores additionalArtifactStores"
    settings = mapping(spec, "containerRuntimeConfig")
    sizes = {name: canonical(size) for name, size in _kept(settings, "", "logSizeMax overlaySize").items()}
    own = _kept(settings, f"logLevel defaultRuntime {stores}", "pidsLimit") | sizes
    return {} if spec.get("containerRuntimeConfig") is None else {"containerRuntimeConfig": own}


def hashed(document: ConfigDocument) -> str:
    manifest, kind = document.manifest, str(document.manifest.get("kind"))
    if kind not in TYPED_KINDS:
        # A snapshot keeps the digest of the text in the manifest.
        text = document.text.replace(_OLD_POLICY, "config.openshift.io/v1")
        return fingerprint(manifest if "text" in manifest else text)
    metadata = _kept(mapping(manifest, "metadata"), _METADATA)
    if kind == "MachineConfig":
        metadata["labels"] = {**labels(manifest), CONFIG_ROLE: "worker"}
    status = {} if kind == "MachineConfig" else mapping(manifest, "status")
    spec = _typed_spec(kind, mapping(manifest, "spec"))
    return fingerprint(
        _whole_numbers([kind, metadata, spec, _kept(status, "observedGeneration", "conditions")])
    )
