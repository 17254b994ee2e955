"""Finds and reads gitsync.yaml. gitsync.schema.json describes the same format for editors."""

import posixpath
import re
from dataclasses import dataclass

from gitsync.model.config import CONFIG_FILE, ClusterConfig, Config
from gitsync.model.desired import Origin
from gitsync.model.errors import InputError
from gitsync.model.findings import Finding, Severity
from gitsync.source.config.reader import Node, refuse_repeats
from gitsync.source.config.rollout import read_labels, read_rollout
from gitsync.source.config.variables import read_variables
from gitsync.source.files.listing import IGNORE_IT, Listing, ignorer, is_under, joined, matcher, not_followed
from gitsync.source.files.texts import check_size, text_of
from gitsync.source.files.tree import EntryKind
from gitsync.source.manifests import names
from gitsync.yaml.reader import read_documents

VERSION = 1
KEYS = ("version", "clusters", "ignore", "tunings", "prune", "managePools", "rollout")
CLUSTER_KEYS = ("name", "context", "labels", "namespace", "paths", "openshift", "vars", "hostedContexts")
_LOOKALIKE = re.compile(r"(?:^|/)\.?gitsync\.(?:ya?ml|json)(?:\.txt)?$", re.IGNORECASE)
_RELEASE = re.compile(r"v?([4-9]\.(?:0|[1-9][0-9]?))(?:\.[0-9]+(?:-[0-9A-Za-z.-]+)?)?")
UNUSABLE = Config(clusters=())


@dataclass(frozen=True)
class Settings:
    """A gitsync.yaml as read. With any `errors`, `config` has no clusters, so that it steers nothing.

    `partial` means that only a part of what the file covers is loaded. With a `refusal`, that part can be
    checked, but not planned.
    """

    config: Config
    errors: tuple[Finding, ...] = ()
    text: str | None = None
    origin: Origin = Origin(CONFIG_FILE)  # noqa: RUF009
    partial: bool = False
    refusal: Finding | None = None

    @property
    def findings(self) -> tuple[Finding, ...]:
        return (self.refusal,) if self.refusal else self.errors


def find_settings(listing: Listing, base: str) -> Settings:
    """What the gitsync.yaml in the folder `base` says, or the defaults if there is none."""
    file, settings = joined(base, CONFIG_FILE), Settings(Config())
    if entry := listing.entries.get(file):
        try:
            if entry.kind is not EntryKind.FILE:
                raise not_followed(entry)
            check_size(file, entry.size)
            settings = read_settings(text_of(file, next(listing.tree.read([file]))), file)
        except InputError as error:
            error.file = file
            settings = Settings(UNUSABLE, (error.finding(),))
    if not settings.errors and (strays := _strays(listing, base, settings.config)):
        return Settings(UNUSABLE, strays, settings.text)
    return settings


def read_settings(text: str, file: str = CONFIG_FILE) -> Settings:
    """Raises InputError if the text is not one YAML document."""
    documents = read_documents(text)
    if len(documents) > 1:
        cause, fix = "the file has several documents", "remove the --- and merge them"
        raise InputError(cause, fix, rule="config-invalid", line=documents[1].line)
    origin = Origin(file, documents[0].locate) if documents else Origin(file)
    root = Node(documents[0].value if documents else {}, (), origin, [], next(iter(documents), None))
    config = _config(root)
    errors = tuple(sorted(root.findings, key=lambda finding: finding.line or 0))
    return Settings(UNUSABLE if errors else config, errors, text, origin)


def _strays(listing: Listing, base: str, config: Config) -> tuple[Finding, ...]:
    file = joined(base, CONFIG_FILE)
    paths = [entry.path for entry in listing.under(base) if _LOOKALIKE.search(entry.path)]
    if paths in ([], [file]):
        return ()
    ignored = ignorer(base, config.ignore)
    cause = f"this looks like gitsync's settings, but only {file} is read"
    fix = f"rename or move it, point the path at its folder, or {IGNORE_IT}"
    return tuple(
        Finding(Severity.ERROR, "config-misplaced", cause, fix, path)
        for path in paths
        if path != file and not ignored(path.replace(".gitsync.", "gitsync."))
    )


def _config(root: Node) -> Config:
    version = root["version"]
    if type(version.value) is int and version.value > VERSION:
        cause = f"is {version.value}, but this gitsync reads only version {VERSION}"
        version.error("config-version", cause, "upgrade gitsync")
        return UNUSABLE
    root.expect(KEYS)
    if isinstance(root.value, dict) and (type(version.value) is not int or version.value != VERSION):
        cause = "is missing" if version.value is None else f"is {names.described(version.value)}"
        version.error("config-version", cause, f"write `version: {VERSION}`")
    clusters = _clusters(root)
    _refuse_empty(root, "tunings")
    tunings = _path(root["tunings"])
    if tunings and any(is_under(path, tunings) for cluster in clusters for path in cluster.paths):
        root["tunings"].invalid("holds a cluster's path", "give the library a folder of its own")
    return Config(
        clusters=clusters,
        ignore=tuple(item.text(_pattern_fix) or "" for item in root["ignore"].items()),
        tunings=tunings,
        prune=root["prune"].flag(default=True),
        manage_pools=root["managePools"].flag(),
        rollout=read_rollout(root["rollout"]),
    )


def _clusters(root: Node) -> tuple[ClusterConfig, ...]:
    _refuse_empty(root, "clusters")
    nodes = root["clusters"].items(may_be_empty=False)
    refuse_repeats(nodes, "name", "give each cluster its own name")
    one_entry = "each would prune the other's objects, so give a cluster one entry with all its paths"
    refuse_repeats(nodes, "context", one_entry)
    current = [node for node in nodes if isinstance(node.value, dict) and node["context"].value is None]
    for node in current[1:]:
        node.invalid("is the second cluster without a context, so both mean the current one", "add `context`")
    return tuple(map(_cluster, nodes)) or Config.clusters


def _cluster(node: Node) -> ClusterConfig:
    node.expect(CLUSTER_KEYS, "name")
    _refuse_empty(node, "context")
    _refuse_empty(node, "paths")
    return ClusterConfig(
        name=node["name"].text(names.word_fix) or "",
        context=node["context"].text(_context_fix),
        labels=read_labels(node["labels"]),
        namespace=node["namespace"].text(names.namespace_fix),
        paths=tuple(_path(item) or "" for item in node["paths"].items(may_be_empty=False))
        or ClusterConfig.paths,
        openshift=_release(node["openshift"]),
        vars=read_variables(node["vars"]),
        hosted_contexts=_hosted_contexts(node["hostedContexts"]),
    )


def _context_fix(text: str) -> str | None:
    return None if text.strip() else "name a kubeconfig context"


def _release(node: Node) -> str | None:
    if node.value is None:
        return None
    if found := _RELEASE.fullmatch(node.written):
        return found[1]
    node.invalid(f"is {names.described(node.value)}", 'write an OpenShift release, such as "4.18"')
    return None


def _hosted_contexts(node: Node) -> dict[str, str]:
    contexts = {}
    for key, value in node.pairs().items():
        namespace, _, name = key.partition("/")
        if names.namespace_fix(namespace) or names.name_fix(name):
            value.invalid("names no HostedCluster", "write its namespace and name, such as clusters/prod")
        _refuse_empty(node, key)
        contexts[key] = value.text(_context_fix) or ""
    return contexts


def _refuse_empty(node: Node, key: str) -> None:
    """For keys whose default sends objects somewhere that the author may not have meant."""
    if isinstance(node.value, dict) and key in node.value and node.value[key] is None:
        node[key].invalid("is empty", "fill it in, or remove the key")


def _path(node: Node) -> str | None:
    text = node.text(_path_fix)
    return text and posixpath.normpath(text)


def _path_fix(text: str) -> str | None:
    steps = posixpath.normpath(text).split("/")
    if not text or "\\" in text or steps[0] in ("", ".."):
        return f"name a path inside the folder of {CONFIG_FILE}, relative to it and with forward slashes"
    if steps != ["."] and any(step.startswith(".") for step in steps):
        return "names that start with a dot are never read, so rename it"
    return None


def _pattern_fix(text: str) -> str | None:
    if text.startswith("./"):
        return f"write {text[1:]!r}: as in .gitignore, a pattern that starts with ./ matches nothing"
    try:
        matcher([text])
    except ValueError:
        return "write a pattern as in .gitignore, such as docs/**"
    return None
