"""The sizes in a ContainerRuntimeConfig, which the Machine Config Operator writes back in its own spelling.

What reaches a node is in its pkg/controller/container-runtime-config/helpers.go.
"""

import math

from gitsync.model.objects import Object, mapping
from gitsync.model.quantities import canonical, parse_quantity

_SETTINGS = "containerRuntimeConfig"


def _bytes(value: object) -> str | None:
    """One spelling for each number of bytes: the shorter of the decimal and the binary one."""
    if (amount := parse_quantity(value)) is None:
        return None
    count = math.ceil(amount)
    spellings = (canonical(count), canonical(f"{count // 1024}Ki") if count % 1024 == 0 else None)
    return min(filter(None, spellings), key=len, default=None)


# CRI-O gets the log size as a number. storage.conf gets the overlay size as text.
_SPELLINGS = {"logSizeMax": _bytes, "overlaySize": canonical}


def normal(spec: Object) -> Object:
    """The spec with each size in one spelling. Zero means unset, and some releases write it in."""
    settings = dict(mapping(spec, _SETTINGS))
    for name in _SPELLINGS.keys() & settings.keys():
        settings[name] = _SPELLINGS[name](settings[name]) or settings[name]
        if settings[name] == "0":
            del settings[name]
    return {**spec, _SETTINGS: settings} if mapping(spec, _SETTINGS) else spec
