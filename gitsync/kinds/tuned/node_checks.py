"""What the profile that wins on a node meets there: the node's hardware, and sysctl.d files."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from gitsync.kinds.fit_checks import Fit
from gitsync.kinds.hardware import hardware_of
from gitsync.kinds.machineconfig.pool_checks import Member, Written, files_of
from gitsync.kinds.sysctl_files import dotted, sysctls_of
from gitsync.kinds.tuned.profile_checks import place_of
from gitsync.model.desired import Desired
from gitsync.model.findings import Finding
from gitsync.model.objects import dig, mappings
from gitsync.nodes.standalone.effects import standalone_steps
from gitsync.nodes.state import CheckContext
from gitsync.nodes.tuning.rules import NAMESPACE, Rule, Tuning


class FileSetting(NamedTuple):
    """A sysctl's value, and the file of a MachineConfig that sets it."""

    value: str
    file: str
    written: Written


def check_on_nodes(context: CheckContext, pools: Mapping[str, Sequence[Member]]) -> Iterator[Finding]:
    """`pools` has the MachineConfigs of each pool of a standalone cluster."""
    settings = {pool: file_settings(members) for pool, members in pools.items()}
    ours = {desired.ref.name: desired for desired in context.of("Tuned")}
    if not ours and not any(settings.values()):
        return
    model = context.transition.derived(standalone_steps)[0].after
    after = model.tuned
    tuneds = {ref.name: obj for ref, obj in context.state.all("Tuned").items() if ref.namespace == NAMESPACE}
    for group in after.groups:
        for hit in group.contenders:
            if settings.get(group.pool) and reapplies(hit.rule, tuneds.get(hit.rule.tuned)):
                yield from check_sysctl_files(hit.rule, after.tuning, ours, settings[group.pool])
            if hit.sure and not model.topology.assumed:
                fit = partial(Fit, hardware=hardware_of(group.nodes, context.state), context=context)
                yield from check_fit(hit.rule, after.tuning, ours, fit, boots=bool(hit.rule.config_labels))


def file_settings(members: Sequence[Member]) -> dict[str, FileSetting]:
    """The sysctls that a pool's files set. Of two files, the later name wins, and sysctl.conf over all."""
    wanted = [member for member in members if any("sysctl." in where for where in member.files)]
    files = files_of(wanted)
    found: dict[str, FileSetting] = {}
    for where in sorted(files, key=lambda where: (where == "/etc/sysctl.conf", where.rpartition("/")[2])):
        written = files[where][-1]
        found |= {
            key: FileSetting(value, where, written) for key, value in sysctls_of(where, written.entry).items()
        }
    return found


def reapplies(rule: Rule, tuned: object) -> bool:
    """Whether TuneD applies the node's sysctl.d files again after its own sysctls, as it does by default."""
    items = mappings(tuned, "spec", "recommend")[rule.index :]
    return not items or dig(items[0], "operand", "tunedConfig", "reapply_sysctl") is not False


def check_sysctl_files(
    rule: Rule, tuning: Tuning, ours: Mapping[str, Desired], files: Mapping[str, FileSetting]
) -> Iterator[Finding]:
    for key, setting in tuning.resolved(rule.profile).settings.get("sysctl", {}).items():
        value, rival = " ".join(setting.value.strip("\"'").split()), files.get(dotted(key))
        if not rival or rival.value == value or value.startswith(("<", ">")) or "${" in value:
            continue
        member = rival.written.member
        cause = f"{key} of profile {setting.profile} is undone by {rival.file} of MachineConfig {member.name}"
        fix = "set it in one place, or turn the rule's operand.tunedConfig.reapply_sysctl off"
        if place := place_of(setting.profile, tuning, ours):
            yield place[0].warning("overridden", cause, fix, (*place[1], "data"), setting.line)
        elif member.desired:
            yield member.desired.warning("overridden", cause, fix, rival.written.path)


def check_fit(
    rule: Rule, tuning: Tuning, ours: Mapping[str, Desired], fit: Callable[[Desired], Fit], *, boots: bool
) -> Iterator[Finding]:
    """`boots`: the rule selects a whole pool, and only then do its kernel arguments apply."""
    resolved = tuning.resolved(rule.profile)
    own = [each for each in resolved.arguments if each.line and place_of(each.profile, tuning, ours)]
    pages = resolved.settings.get("sysctl", {}).get("vm.nr_hugepages")
    if own and boots:
        blamed = next((each for each in own if each.token.startswith("hugepages=")), own[0])
        if place := place_of(blamed.profile, tuning, ours):
            yield from fit(place[0]).arguments((each.token for each in own), (*place[1], "data"), blamed.line)
    if pages and (place := place_of(pages.profile, tuning, ours)):
        yield from fit(place[0]).default_pages(pages.value, (*place[1], "data"), pages.line)
