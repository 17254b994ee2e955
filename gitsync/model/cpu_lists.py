"""Lists of CPUs such as "0-3,8", as the operator and the kubelet read them (k8s.io/utils/cpuset)."""

import re
from collections.abc import Sequence

_SPAN = re.compile(r"\+?([0-9]{1,18})(?:-\+?([0-9]{1,18}))?")
CPU_LIST_FIX = 'write it as in "0-3,8": no spaces, no comma at the end, and the lower number first'


def parse_cpus(text: object) -> list[range] | None:
    """Sorted spans that do not touch each other, or None if the text is no such list."""
    if not isinstance(text, str):
        return None
    found = [_SPAN.fullmatch(part) for part in text.split(",")] if text else []
    spans = [range(int(span[1]), int(span[2] or span[1]) + 1) if span else range(0) for span in found]
    if not all(spans):
        return None
    joined: list[range] = []
    for span in sorted(spans, key=lambda span: span.start):
        if joined and span.start <= joined[-1].stop:
            joined[-1] = range(joined[-1].start, max(joined[-1].stop, span.stop))
        else:
            joined.append(span)
    return joined


def first_shared(these: Sequence[range], those: Sequence[range]) -> int | None:
    """The lowest CPU that two parsed lists have in common."""
    reached = 0
    for span in sorted((*these, *those), key=lambda span: span.start):
        if span.start < reached:
            return span.start
        reached = span.stop
    return None


def spelled_cpus(*texts: object) -> str:
    """The union of some lists, in the one spelling that the operator gives it."""
    spans = parse_cpus(",".join(text for text in texts if isinstance(text, str) and text)) or ()
    return ",".join(f"{span[0]}-{span[-1]}" if span[1:] else str(span[0]) for span in spans)
