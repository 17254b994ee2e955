"""Mistakes among TuneD profiles: their names, and what they include."""

from collections.abc import Iterator, Mapping

from gitsync.model.desired import Desired
from gitsync.model.findings import Finding, Severity, did_you_mean
from gitsync.model.objects import Path
from gitsync.model.words import listed
from gitsync.nodes.tuning.rules import Tuning
from gitsync.tuned.chain import Catalog, load
from gitsync.tuned.cmdline import bootloader_units, command_line
from gitsync.tuned.includes import includes
from gitsync.tuned.ini import parse_profile
from gitsync.tuned.sections import Layer, merge_units
from gitsync.tuned.stock import STOCK


def check_known(
    desired: Desired,
    name: str,
    tuning: Tuning,
    severity: Severity,
    path: Path,
    line: int | None = None,
    includer: str = "",
) -> Iterator[Finding]:
    """`severity` is ERROR where a profile that `tuning` lacks exists nowhere."""
    if name in tuning.profiles or name in STOCK or name in tuning.opaque:
        return
    certain = severity is Severity.ERROR
    where = "exists nowhere" if certain else "is neither a stock profile nor in the repository"
    others = {*tuning.profiles, *tuning.opaque, *STOCK} - {includer}
    fix = (
        "separate the names with commas"
        if " " in name
        else did_you_mean(name, others, "define it, or correct the name")
    )
    yield desired.finding(severity, "unknown-profile", f"profile {name!r} {where}", fix, path, line)


def place_of(name: str, tuning: Tuning, ours: Mapping[str, Desired]) -> tuple[Desired, Path] | None:
    """Where Git defines a profile."""
    for owner, index in reversed(tuning.owners.get(name, ())):
        if owner in ours:
            return ours[owner], ("spec", "profile", index)
    return None


def check_profiles(tuning: Tuning, ours: Mapping[str, Desired], severity: Severity) -> Iterator[Finding]:
    # TuneD never loads a profile that no rule leads to.
    catalog = Catalog(tuning.profiles, tuning.opaque)
    used = {
        layer.name for name in {rule.profile for rule in tuning.rules} for layer in load(name, catalog).layers
    }
    for name, owners in tuning.owners.items():
        if not (place := place_of(name, tuning, ours)):
            continue
        desired, path = place
        if name in tuning.conflicts:
            cause = f"profile {name!r} has differing contents in Tuned {listed(o for o, _ in owners)}"
            fix = "that freezes all tuning updates: rename one, or make them identical"
            yield desired.error("profile-conflict", cause, fix, (*path, "name"))
        elif name in tuning.opaque:
            cause = f"a PerformanceProfile generates a profile named {name!r} too"
            fix = "that freezes all tuning updates: rename yours, and include the generated one"
            yield desired.error("profile-conflict", cause, fix, (*path, "name"))
        else:
            gravity = severity if name in used else Severity.WARNING
            yield from _check_includes(desired, name, tuning, gravity, (*path, "data"))


def _check_includes(
    desired: Desired, name: str, tuning: Tuning, severity: Severity, path: Path
) -> Iterator[Finding]:
    profile = parse_profile(tuning.profiles[name])
    # An empty or broken entry is reported with the profile's text.
    wanted = [each for each in includes(profile) if each.name and not each.computed and "\n" not in each.name]
    if not wanted:
        return
    value, line = profile.sections["main"].options["include"]
    for include in wanted:
        if not include.optional:
            yield from check_known(desired, include.name, tuning, severity, path, line, name)
    # Most profiles include stock ones only, and those neither change nor lead back here.
    custom = [include for include in wanted if include.name in tuning.profiles]
    if not custom:
        return
    if name not in STOCK and any(include.name == name for include in custom):
        cause = f"profile {name!r} includes itself, and there is no stock profile of that name to build on"
        fix = did_you_mean(name, STOCK, "include the profile that it should extend, such as openshift-node")
        yield desired.error("include-cycle", cause, fix, path, line)
    elif name not in tuning.includers_first and name in (cycle := tuning.resolved(name).cycle):
        cause = f"profiles include each other: {' -> '.join(cycle)}"
        yield desired.error("include-cycle", cause, "remove one of the includes", path, line)
    # The operator splits at commas, and does not trim (pkg/tuned/tuned_parser.go, profileIncludes).
    elif missed := [i.name for i in custom if i.name != name and str(i) not in value.split(",")]:
        cause = f"the operator may not reload TuneD when {listed(missed)} changes"
        yield desired.warning("missed-reload", cause, "separate includes with a bare comma", path, line)


def check_bootloaders(name: str, tuning: Tuning, ours: Mapping[str, Desired]) -> Iterator[Finding]:
    """Sections of a recommended profile and its includes whose kernel arguments another one discards."""
    layers = load(name, Catalog(tuning.profiles, tuning.opaque)).layers
    final = command_line(layers).arguments
    kept = {(argument.profile, argument.line) for argument in final}
    for unit in merge_units(unit for _, unit in bootloader_units(layers)).values():
        own = command_line([Layer(name, None, (), (unit,))]).arguments
        if not final or not own or any((argument.profile, argument.line) in kept for argument in own):
            continue
        for argument in (*own, *final):
            if argument.line and (place := place_of(argument.profile, tuning, ours)):
                cause = f"bootloader sections do not add up: {name} loses the arguments of [{unit.name}]"
                fix = "put all of them under [bootloader], each with a cmdline_* key of its own"
                yield place[0].warning("several-bootloaders", cause, fix, (*place[1], "data"), argument.line)
                break
