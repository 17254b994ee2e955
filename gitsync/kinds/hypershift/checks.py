"""Mistakes in NodePool lists and in the ConfigMaps that they name."""

from collections.abc import Iterator
from dataclasses import replace

from gitsync.kinds.hypershift.carried import CARRIED
from gitsync.kinds.hypershift.value_checks import check_documents, check_envelope
from gitsync.kinds.kind import Embedded
from gitsync.kinds.tuned.checks import check_together
from gitsync.model.desired import Desired
from gitsync.model.errors import InputError
from gitsync.model.findings import Finding, Severity, did_you_mean
from gitsync.model.objects import Object, Ref, dig, mapping, mappings
from gitsync.nodes.hosted.access import nodes_of
from gitsync.nodes.hosted.content import LISTS, Content, content_of, named, users
from gitsync.nodes.hosted.documents import manifests, strict_documents
from gitsync.nodes.machine.config import merge_order
from gitsync.nodes.releases import Release
from gitsync.nodes.state import CheckContext
from gitsync.yaml.reader import Document

_LARGEST = 1 << 20


def _inner(desired: Desired, key: str, document: Document) -> Desired:
    origin = desired.origin.within(("data", key), document.locate)
    return replace(desired, manifest=document.value, origin=origin)


def embedded(desired: Desired) -> Iterator[Embedded]:
    for key, kinds in CARRIED.items():
        text = dig(desired.manifest, "data", key)
        documents = strict_documents(text) if isinstance(text, str) else []
        for document in documents if isinstance(documents, list) else ():
            if kind := kinds.get(str(dig(document.value, "kind"))):
                yield Embedded(kind, _inner(desired, key, document), strict=key == "tuning")


def check_config_map(desired: Desired) -> Iterator[Finding]:
    data = {key: text for key, text in mapping(desired.manifest, "data").items() if isinstance(text, str)}
    if sum(len(text.encode(errors="replace")) for text in data.values()) > _LARGEST:
        yield desired.error("too-large", "a ConfigMap holds at most 1 MiB", "split it", ("data",))
    for key in (key for key in CARRIED if key in data):
        path, documents = ("data", key), strict_documents(data[key])
        if isinstance(documents, InputError):
            cause = f"in data.{key}: {documents.cause}"
            yield desired.error("embedded-yaml", cause, documents.fix, path, documents.line)
            continue
        yield from check_documents(desired, key, documents)
        for document in documents:
            yield from check_envelope(_inner(desired, key, document), key)


def check_node_pool(desired: Desired) -> Iterator[Finding]:
    for name in LISTS:
        if mapping(desired.manifest, "spec").get(name, []) is None:
            fix = f"write {name}: [] to clear the list, or remove the line to leave it alone"
            yield desired.error("null-list", f"spec.{name} has no value", fix, ("spec", name))
        sources = named(desired.ref, desired.manifest, name)
        for index, source in enumerate(sources):
            if source in sources[:index]:
                cause = f"spec.{name} names {source.name} twice"
                yield desired.error("repeated-reference", cause, "remove one", ("spec", name, index))


def check_all(context: CheckContext) -> Iterator[Finding]:
    named_by = context.state.derived(users)
    pools = {desired.ref for desired in context.of("NodePool")}
    for desired in context.of("NodePool"):
        yield from _check_references(desired, context)
    for desired in context.of("ConfigMap"):
        pools.update(named_by.get(desired.ref, ()))
        if desired.ref not in named_by and "tuning" in mapping(desired.manifest, "data"):
            # Alone, it may well include a profile of the ConfigMap that it will be listed with.
            alone = {"spec": {"tuningConfig": [{"name": desired.ref.name}]}}
            yield from _check_tuning(content_of(desired.ref, alone, context.state), context, complete=False)
        if desired.ref not in named_by and "config" in mapping(desired.manifest, "data"):
            alone = {"spec": {"config": [{"name": desired.ref.name}]}}
            yield from _check_machine_configs(content_of(desired.ref, alone, context.state), context)
    checked = set()
    for ref in sorted(pools):
        pool = context.state.get(ref) or {}
        if nodes_of(ref, context.state):
            from gitsync.kinds.hypershift.fit_checks import check_fit

            yield from check_fit(content_of(ref, pool, context.state), context, _carried)
        # Pools with the same lists have the same mistakes.
        lists = tuple(tuple(named(ref, pool, name)) for name in LISTS)
        if lists not in checked:
            checked.add(lists)
            content = content_of(ref, pool, context.state)
            yield from _check_content(content, context)
            yield from _check_machine_configs(content, context)
            complete = context.knows("ConfigMap") and not content.unread["tuningConfig"]
            yield from _check_tuning(content, context, complete=complete)


def _check_references(desired: Desired, context: CheckContext) -> Iterator[Finding]:
    for name, key in LISTS.items():
        for index, item in enumerate(mappings(desired.manifest, "spec", name)):
            source = Ref("ConfigMap", desired.ref.namespace, str(item.get("name")))
            path, target = ("spec", name, index), context.state.get(source)
            if target is None and item.get("name"):
                certain = context.knows("ConfigMap")
                gone = context.transition.before.get(source) is not None
                where = (
                    "neither in the repository nor in the cluster"
                    if certain and not gone
                    else "not in the repository"
                )
                others = (ref.name for ref in context.desired if ref[:2] == source[:2])
                yield desired.finding(
                    Severity.ERROR if certain else Severity.WARNING,
                    "dangling-reference",
                    f"spec.{name} names ConfigMap {source.short}, which is {where}",
                    did_you_mean(source.name, others, "add it, or remove the entry"),
                    path,
                )
            elif target is not None and key not in mapping(target, "data"):
                cause = f"spec.{name} reads the key {key!r}, which ConfigMap {source.short} lacks"
                yield desired.error("wrong-list", cause, "name it in the other list, or rename the key", path)


def _blamed(
    content: Content, source: Ref, name: str, context: CheckContext, rule: str, cause: str, fix: str
) -> list[Finding]:
    """An error at the pool's entry for a ConfigMap, or else at the ConfigMap, whichever is in Git."""
    cause = f"NodePool {content.ref.short} {cause}"
    pool = context.desired.get(content.ref)
    if pool and source in (sources := named(content.ref, pool.manifest, name)):
        return [replace(pool.error(rule, cause, fix, ("spec", name, sources.index(source))), ref=None)]
    ours = [
        context.desired[ref]
        for ref in (source, *named(content.ref, content.pool, name))
        if ref in context.desired
    ]
    return [desired.error(rule, cause, fix) for desired in ours[:1]]


def _check_content(content: Content, context: CheckContext) -> Iterator[Finding]:
    for _, source in content.profiles[1:]:
        cause = "would have two PerformanceProfiles"
        yield from _blamed(
            content, source, "tuningConfig", context, "two-performance-profiles", cause, "keep one"
        )
    for name, source in content.repeated:
        if source != content.tuneds[name][1]:
            cause = f"would have two Tuneds named {name!r}, and the operator skips one"
            yield from _blamed(
                content, source, "tuningConfig", context, "repeated-tuned", cause, "rename one"
            )
    kubelets = [source for manifest, source in content.configs if manifest.get("kind") == "KubeletConfig"]
    for source in kubelets[0 if content.profiles else 1 :]:
        cause = "would have two KubeletConfigs (a PerformanceProfile generates one)"
        yield from _blamed(content, source, "config", context, "two-kubelet-configs", cause, "merge them")


def _check_machine_configs(content: Content, context: CheckContext) -> Iterator[Finding]:
    unread = [Ref("ConfigMap", content.ref.namespace, name) for name in sorted(content.unread["config"])]
    if not content.configs and not unread:
        return
    from gitsync.kinds.machineconfig.pool_checks import Member, check_pool
    from gitsync.kinds.tuned import node_checks

    members = []
    for source in dict.fromkeys([*(source for _, source in content.configs), *unread]):
        # A snapshot holds files as digests, so Git's text says more.
        desired = context.desired.get(source)
        text = dig(desired.manifest if desired else context.state.get(source), "data", "config")
        for index, manifest in enumerate(manifests(text) or () if isinstance(text, str) else ()):
            if manifest.get("kind") == "MachineConfig":
                inner = desired and _carried(desired, manifest, "config", index)
                members.append(Member(str(dig(manifest, "metadata", "name")), {}, manifest, inner))
    # HyperShift gives them all one role.
    members = merge_order(members, Release(max(context.transition.before.versions.hosted)))
    yield from check_pool(members, complete=False)
    if content.tuneds and (files := node_checks.file_settings(members)):
        for hit in content.tuning.contenders(content.site):
            if node_checks.reapplies(hit.rule, content.tuneds.get(hit.rule.tuned, [None])[0]):
                yield from node_checks.check_sysctl_files(
                    hit.rule, content.tuning, _ours(content, context), files
                )


def _ours(content: Content, context: CheckContext) -> dict[str, Desired]:
    """The pool's Tuneds that Git holds, by name."""
    return {
        name: _carried(context.desired[source], manifest)
        for name, (manifest, source) in content.tuneds.items()
        if source in context.desired
    }


def _check_tuning(content: Content, context: CheckContext, *, complete: bool) -> Iterator[Finding]:
    ours = _ours(content, context)
    yield from check_together(content.tuning, ours, [], complete=complete, hosted=True)
    for name in sorted(content.tuning.conflicts):
        owners = [owner for owner, _ in content.tuning.owners[name]]
        if not ours.keys() & owners:
            cause = f"would have two contents for profile {name!r}"
            source = content.tuneds[owners[-1]][1]
            yield from _blamed(
                content, source, "tuningConfig", context, "profile-conflict", cause, "rename one"
            )


def _carried(desired: Desired, manifest: Object, key: str = "tuning", index: int = 0) -> Desired:
    """A manifest in a ConfigMap. Its text is parsed for lines only if a finding asks."""

    def locate(path: tuple[str | int, ...], inner: int | None) -> int | None:
        documents = strict_documents(desired.manifest["data"][key])
        return documents[index].locate(path, inner) if isinstance(documents, list) else None

    return replace(desired, manifest=manifest, origin=desired.origin.within(("data", key), locate))
