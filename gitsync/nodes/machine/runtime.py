"""The files that a ContainerRuntimeConfig becomes.

See pkg/controller/container-runtime-config/helpers.go of the Machine Config Operator.
"""

import math

from gitsync.model.objects import Object, mapping, mappings
from gitsync.model.quantities import canonical, parse_quantity
from gitsync.nodes.machine.config import Generated

_DROP_IN = "/etc/crio/crio.conf.d/01-ctrcfg-"
_STORAGE = "/etc/containers/storage.conf"


def runtime_files(spec: Object) -> Object:
    """By path. Each CRI-O setting has a file of its own, so those of several objects add up."""
    stated = mapping(spec, "containerRuntimeConfig")

    def paths(name: str) -> list[str] | None:
        return [str(store.get("path")).removesuffix(":ref") for store in mappings(stated, name)] or None

    settings = {
        "logLevel": stated.get("logLevel") or None,
        "pidsLimit": stated.get("pidsLimit"),
        "logSizeMax": math.ceil(parse_quantity(stated.get("logSizeMax")) or 0) or None,
        "defaultRuntime": stated.get("defaultRuntime") or None,
        "additionalArtifactStores": paths("additionalArtifactStores"),
    }
    files = {_DROP_IN + name: Generated(value=value) for name, value in settings.items() if value is not None}
    size = stated.get("overlaySize")
    storage = {
        "overlaySize": canonical(size) if parse_quantity(size) else None,
        **{name: paths(name) for name in ("additionalImageStores", "additionalLayerStores")},
    }
    return files | ({_STORAGE: Generated(storage)} if any(storage.values()) else {})
