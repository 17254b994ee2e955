"""Mistakes among the MachineConfigs of one pool, which show only once the operator has merged them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from gitsync.kinds.go_json import as_decoded
from gitsync.kinds.machineconfig.argument_checks import check_arguments
from gitsync.kinds.machineconfig.data_url import decoded
from gitsync.kinds.machineconfig.ignition_checks import entries, unit_files
from gitsync.kinds.machineconfig.ignition_schema import VERSIONS, schema_of
from gitsync.model.desired import Desired
from gitsync.model.findings import Finding, Severity
from gitsync.model.objects import Object, Path, dig, labels, mapping
from gitsync.nodes.machine.config import merge_order
from gitsync.nodes.placement import topologies
from gitsync.nodes.releases import Release
from gitsync.nodes.state import CheckContext
from gitsync.nodes.topology import ANY_POOL, CONFIG_ROLE

_LARGEST = 1536 << 10


class Written(NamedTuple):
    """A file as one MachineConfig states it: an entry of its files, or a unit or drop-in."""

    member: "Member"
    path: Path
    entry: Object
    is_unit: bool

    @property
    def stored(self) -> object:
        return self.entry.get("contents") if self.is_unit else dig(self.entry, "contents", "source")

    @property
    def text(self) -> object:
        return self.stored if self.is_unit else decoded(mapping(self.entry, "contents"))


@dataclass(frozen=True, eq=False)
class Member:
    """One of a pool's MachineConfigs. `desired` is None for one that Git does not hold."""

    name: str
    labels: Mapping[str, Any]
    manifest: Object
    desired: Desired | None

    @property
    def role(self) -> object:
        return self.labels.get(CONFIG_ROLE)

    @cached_property
    def files(self) -> dict[str, Written]:
        config = as_decoded(dig(self.manifest, "spec", "config"), schema_of(max(VERSIONS.values())))
        found = {where: Written(self, path, part, True) for where, path, part in unit_files(config)}
        for path, file in entries(config, ("storage", "files", "*")):
            if isinstance(file.get("path"), str) and file["path"].startswith("/"):
                found[file["path"]] = Written(self, path, file, False)
        return found

    def blame(self, severity: Severity, rule: str, cause: str, fix: str, path: Path) -> list[Finding]:
        return [self.desired.finding(severity, rule, cause, fix, path)] if self.desired else []


def members_by_pool(context: CheckContext) -> dict[str, list[Member]]:
    """Each standalone pool's MachineConfigs, in merge order. Those that no pool takes are under ""."""
    topology = context.transition.derived(topologies)[1]
    taking: dict[str, list[str]] = {}
    pools: dict[str, list[Member]] = {}
    for ref, config in context.state.all("MachineConfig").items():
        # A snapshot holds files as digests, so Git's manifest says more.
        desired, given = context.desired.get(ref), labels(config)
        member = Member(ref.name, given, desired.manifest if desired else config, desired)
        if (key := str(given)) not in taking:
            taking[key] = [pool for pool in topology.taking(given) if not pool.startswith(ANY_POOL)]
        for pool in taking[key] or [""]:
            pools.setdefault(pool, []).append(member)
    release = Release(max(context.transition.before.versions.standalone))
    return {pool: merge_order(members, release) for pool, members in pools.items()}


def files_of(members: Sequence[Member]) -> dict[str, list[Written]]:
    """Who states each path. `members` are in merge order, so the last one wins."""
    found: dict[str, list[Written]] = {}
    for member in members:
        for where, written in member.files.items():
            found.setdefault(where, []).append(written)
    return found


def check_pool(members: Sequence[Member], *, complete: bool) -> Iterator[Finding]:
    """`members` are in merge order. With `complete`, the operator's own are among them."""
    if not any(member.desired for member in members):
        return
    files = files_of(members)
    for where, stated in files.items():
        if len(stated) > 1:
            yield from _check_rivals(where, stated)
            yield from _check_owner(where, stated)
        yield from _check_source(where, stated, complete)
        folder = where
        while folder := folder.rpartition("/")[0]:
            if folder in files:
                inner, outer = stated[-1], files[folder][-1]
                cause = (
                    f"{where} of {inner.member.name} needs a folder where {outer.member.name} writes a file"
                )
                yield from _either(inner, outer, "unwritable-file", cause, f"rename {folder}")
    yield from _check_size(files)
    yield from _check_kernel(members)
    for field in ("kernelType", "osImageURL"):
        yield from _check_last_wins(members, field)
    # Only those in Git: a generated one may be about to change with this plan.
    for role in dict.fromkeys(str(member.role) for member in members):
        yield from check_arguments(m.desired for m in members if m.desired and str(m.role) == role)


def _either(one: Written, other: Written, rule: str, cause: str, fix: str) -> list[Finding]:
    blamed = one if one.member.desired else other
    return blamed.member.blame(Severity.ERROR, rule, cause, fix, blamed.path)


def _check_rivals(where: str, stated: list[Written]) -> Iterator[Finding]:
    *losers, winner = [each for each in stated if each.stored is not None] or stated[-1:]
    for loser in losers:
        if loser.is_unit != winner.is_unit:
            cause = (
                f"{loser.member.name} and {winner.member.name} write {where}, one as a file and one as a unit"
            )
            yield from _either(winner, loser, "bad-ignition", cause, "keep one")
        # A custom pool's config is meant to replace what the workers have.
        elif loser.member.desired and loser.member.role == winner.member.role and _differ(loser, winner):
            cause = f"{where} never gets this content: MachineConfig {winner.member.name} comes later by name"
            yield from loser.member.blame(
                Severity.WARNING, "overridden", cause, "state it in one place", loser.path
            )


def _check_owner(where: str, stated: list[Written]) -> Iterator[Finding]:
    """The merge goes field by field, so a later name does not replace an earlier id."""
    for field in ("user", "group"):
        named = [each for each in stated if dig(each.entry, field, "name") is not None]
        numbered = [each for each in stated if dig(each.entry, field, "id") is not None]
        if named and numbered and named[-1] is not numbered[-1] and named[-1].entry[field]["name"]:
            by_name, by_id = named[-1].member.name, numbered[-1].member.name
            cause = f"the {field} of {where} would have a name from {by_name} and an id from {by_id}"
            yield from _either(named[-1], numbered[-1], "bad-ignition", cause, "state it one way in both")


def _differ(one: Written, other: Written) -> bool:
    return one.stored != other.stored and (one.text is None or one.text != other.text)


def _check_source(where: str, stated: list[Written], complete: bool) -> Iterator[Finding]:
    """The merge turns `overwrite` on where no config states it. `check_ignition` has the other cases."""
    if any(each.stored is not None or each.entry.get("overwrite") is not None for each in stated):
        return
    for each in stated:
        if not each.entry.get("append") and not each.entry.get("filesystem"):
            cause = f"{where} has no contents.source" + (
                ", here or in another MachineConfig"
                if complete
                else ", so another MachineConfig must give one"
            )
            severity = Severity.ERROR if complete else Severity.WARNING
            fix = "add it; for an empty file it is data:,"
            yield from each.member.blame(severity, "unwritable-file", cause, fix, each.path)


def _check_size(files: dict[str, list[Written]]) -> Iterator[Finding]:
    sizes = [(len(str(stated[-1].stored or "")), stated[-1]) for stated in files.values()]
    if sum(size for size, _ in sizes) > _LARGEST:
        _, largest = max(sizes, key=lambda pair: (pair[1].member.desired is not None, pair[0]))
        cause = "the files of its pool add up to over 1.5 MiB, more than a rendered config holds"
        fix = "compress the large ones with gzip, or put them in the OS image"
        yield from largest.member.blame(Severity.ERROR, "too-large", cause, fix, largest.path)


def _check_last_wins(members: Sequence[Member], field: str) -> Iterator[Finding]:
    stated = [(m, dig(m.manifest, "spec", field)) for m in members]
    # No config can take a special kernel back.
    stated = [(member, value) for member, value in stated if value and value != "default"]
    last = {str(member.role): (member, value) for member, value in stated}
    for member, value in stated:
        winner, final = last[str(member.role)]
        if value != final and member.desired:
            cause = f"this {field} never applies: MachineConfig {winner.name} comes later by name"
            yield member.desired.warning("overridden", cause, "state it in one place", ("spec", field))


def _check_kernel(members: Sequence[Member]) -> Iterator[Finding]:
    special = [m for m in members if dig(m.manifest, "spec", "kernelType") in ("realtime", "64k-pages")]
    for member in members if special else ():
        extensions = dig(member.manifest, "spec", "extensions")
        if isinstance(extensions, list) and "kernel-devel" in extensions:
            kernel = next((each for each in special if each.desired), special[0])
            cause = (
                f"the extension kernel-devel of {member.name} does not go with "
                f"kernelType {kernel.manifest['spec']['kernelType']} of {kernel.name}"
            )
            blamed, field = (member, "extensions") if member.desired else (kernel, "kernelType")
            yield from blamed.blame(Severity.ERROR, "bad-extension", cause, "keep one", ("spec", field))
