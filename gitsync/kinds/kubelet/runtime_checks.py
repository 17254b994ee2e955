"""What the operator refuses in a ContainerRuntimeConfig (controller/container-runtime-config/helpers.go)."""

import re
from collections.abc import Iterator

from gitsync.kinds.schema import Mismatch, mismatches, one_of
from gitsync.model.objects import Object, mappings
from gitsync.model.quantities import parse_quantity

_HERE = ("spec", "containerRuntimeConfig")
_LOG_LEVELS = one_of("", "fatal", "panic", "error", "warn", "info", "debug", "trace")
_FEWEST_PIDS = 20
_SMALLEST_LOG = 8192
_STORE_PATH = re.compile(r"(?!.*//)/[a-zA-Z0-9/._-]+")


def runtime_problems(settings: Object) -> Iterator[Mismatch]:
    if type(pids := settings.get("pidsLimit")) is int and 0 != pids < _FEWEST_PIDS:
        yield Mismatch((*_HERE, "pidsLimit"), f"pidsLimit is {pids}", f"use {_FEWEST_PIDS} or more")
    if isinstance(level := settings.get("logLevel"), str):
        yield from mismatches(level, _LOG_LEVELS, (*_HERE, "logLevel"))
    for name in ("logSizeMax", "overlaySize"):
        path, amount = (*_HERE, name), parse_quantity(0 if settings.get(name) is None else settings[name])
        if amount is None:
            yield Mismatch(path, f"{name} is not a quantity", "write it as in 50Mi or 8G")
        elif name == "logSizeMax" and 0 < amount <= _SMALLEST_LOG:
            yield Mismatch(path, "logSizeMax is not above 8Ki", "raise it, or write -1 for no limit")
        elif name == "overlaySize" and amount < 0:
            yield Mismatch(path, "overlaySize is negative", "write a size, or remove it")
    for name in ("additionalArtifactStores", "additionalImageStores", "additionalLayerStores"):
        for index, store in enumerate(mappings(settings, name)):
            if isinstance(text := store.get("path"), str) and not _STORE_PATH.fullmatch(text):
                fix = "write an absolute path of letters, digits, '.', '_', '-' and single slashes"
                yield Mismatch((*_HERE, name, index, "path"), f"a store's path cannot be {text!r}", fix)
