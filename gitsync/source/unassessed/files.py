"""Which files that were not loaded as manifests may affect nodes: Butane, Helm's, and other templates."""

import hashlib
import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from gitsync.kinds.table import DEFAULT_KINDS
from gitsync.model import limits
from gitsync.model.unassessed import Told, Unassessed
from gitsync.model.words import listed
from gitsync.runtime.deadline import Deadline
from gitsync.runtime.text import as_text
from gitsync.source.files.listing import Listing, is_manifest, is_values, with_parents
from gitsync.source.files.tree import Entry, EntryKind
from gitsync.source.unassessed.kinds import ACM, RENDER_IT, kinds_in_text
from gitsync.source.unassessed.objects import BUTANE_REASON

CHART = "Chart.yaml"
_BUTANE = (".bu", ".butane", ".fcc", ".rcc")
_TEMPLATES = (".j2", ".jinja", ".jinja2", ".tpl", ".tmpl", ".gotmpl", ".template", ".jsonnet", ".libsonnet")
_PROSE = re.compile(r"(?i)(\.(md|adoc|rst|png|svg)|(^|/)(LICENSE|OWNERS|CODEOWNERS|NOTES\.txt))$")
_VARIANT = re.compile(r"""(?m)^variant:\s*["']?(openshift|rhcos|fcos)\b""")
# A chart that takes its objects from its values, or from other charts, may hold anything.
_OPEN_ENDED = re.compile(r"(?m)^(dependencies:|kind:\s*[\"']?\{\{|\{\{-?\s*(tpl|toYaml)\b)")


@dataclass
class Unbuilt:
    """The files of the overlays that need a plugin, Helm or a remote file. `causes` name such a thing."""

    files: set[str] = field(default_factory=set)
    causes: set[str] = field(default_factory=set)
    plugins: set[str] = field(default_factory=set)  # the causes that are not remote

    def reason(self, path: str) -> str | None:
        if self.plugins:
            return (
                f"{listed(sorted(self.plugins))} needs a plugin or Helm, which may use this file; {RENDER_IT}"
            )
        if path in self.files:
            return f"this may change what an overlay takes from a remote base or file; {RENDER_IT}"
        return None


def is_butane(path: str) -> bool:
    return path.lower().endswith(_BUTANE)


def charts_of(entries: Sequence[Entry]) -> dict[str, str]:
    """For each file in a Helm chart, the folder of the outermost one. Only charts among `entries` count."""
    roots = {
        posixpath.dirname(each.path) or "." for each in entries if posixpath.basename(each.path) == CHART
    }
    found = {}
    for entry in entries if roots else ():
        folders = [".", *reversed(list(with_parents(posixpath.dirname(entry.path))))]
        if chart := next((folder for folder in folders if folder in roots), None):
            found[entry.path] = chart
    return found


def of_files(
    listing: Listing, entries: Sequence[Entry], unbuilt: Unbuilt, deadline: Deadline
) -> Iterator[Unassessed]:
    """`entries` gave no manifests."""
    entries = [entry for entry in entries if not _PROSE.search(entry.path)]
    charts = charts_of(entries)
    butane = any(is_butane(entry.path) for entry in entries)
    wanted = [
        entry
        for entry in entries
        if butane
        or unbuilt.plugins
        or entry.path in unbuilt.files
        or entry.path in charts
        or is_manifest(entry.path)
        or _is_template(entry.path)
    ]
    texts = _texts(listing, wanted, deadline)
    harmless = _harmless(charts, texts)
    embedded = _local_files(text for path, text in texts.items() if is_butane(path) or _VARIANT.search(text))
    for path, text in texts.items():
        if path in charts:
            reason = None if charts[path] in harmless else f"this is part of a Helm chart; {RENDER_IT}"
        elif embedded.intersection(_endings(path)):
            reason = f"a Butane file takes this in; {RENDER_IT}"
        else:
            reason = _reason(path, text)
        told = Told.CHANGED if reason or path in unbuilt.causes else Told.NEARBY
        reason = reason or unbuilt.reason(path)
        if reason or path in charts:
            stamp = hashlib.sha256(text.encode(errors="replace")).hexdigest()
            yield Unassessed(path, reason or "", path, stamp, told=told if reason else Told.NEVER)


def _is_template(path: str) -> bool:
    return path.lower().endswith(_TEMPLATES)


def _reason(path: str, text: str) -> str | None:
    if is_butane(path) or _VARIANT.search(text):
        return BUTANE_REASON
    if not (is_manifest(path) or _is_template(path)):
        return None
    if is_values(path) and not re.search(r"(?m)^kind:", text):
        return f"these may be Helm values; {RENDER_IT}"
    kinds = [kind for _, kind in kinds_in_text(text)]
    if kinds and (_is_template(path) or re.search(r"(?<!\$)\{[{%]", text)):
        return f"this is a template for {listed(kinds)}; {RENDER_IT}"
    # Plain tuning that no cluster takes, or that is ignored, was left out on purpose.
    unjudged = kinds if f"{ACM}/" in text else [kind for kind in kinds if kind not in DEFAULT_KINDS]
    return f"this file is not read, and holds {listed(unjudged)}" if unjudged else None


def _harmless(charts: Mapping[str, str], texts: Mapping[str, str]) -> set[str]:
    """The charts whose templates plainly make nothing for nodes."""
    with_templates = {chart for path, chart in charts.items() if "/templates/" in f"/{path}"}
    return with_templates - {
        chart
        for path, chart in charts.items()
        if path.endswith(".tgz") or kinds_in_text(texts[path]) or _OPEN_ENDED.search(texts[path])
    }


def _local_files(butane: Iterator[str]) -> set[str]:
    """What `local:` names, as in `contents_local:` too. It starts at a folder that only CI knows."""
    names = (name for text in butane for name in re.findall(r"""local:\s*["']?([^\s"',}]+)""", text))
    return set(map(posixpath.normpath, names))


def _endings(path: str) -> Iterator[str]:
    """Every run of steps in a path, since a name may stand for a file or for a tree."""
    for above in with_parents(path):
        steps = above.split("/")
        yield from ("/".join(steps[at:]) for at in range(len(steps)))


def _texts(listing: Listing, entries: Sequence[Entry], deadline: Deadline) -> dict[str, str]:
    """A file past the limits is known by its size alone."""
    texts, readable, room = {}, [], limits.TOTAL_BYTES
    for entry in entries:
        texts[entry.path] = f"{entry.size} bytes"
        if entry.kind is not EntryKind.SUBMODULE and entry.size <= min(limits.FILE_BYTES, room):
            readable.append(entry.path)
            room -= entry.size
    for path, data in zip(readable, listing.tree.read(readable), strict=True):
        deadline.check(f"reading {path}")
        texts[path] = as_text(data, "backslashreplace")
    return texts
