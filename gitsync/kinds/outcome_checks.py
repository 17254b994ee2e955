"""What only the node model can tell: changes that the operators refuse once merged, or never deliver."""

from collections.abc import Iterable, Iterator

from gitsync.model.findings import Finding, Severity
from gitsync.model.objects import Path, Ref, dig, mapping
from gitsync.model.words import listed
from gitsync.nodes import latency
from gitsync.nodes.hosted.outcome import HostedOutcome, hosted_outcomes
from gitsync.nodes.machine.controllers import MOST_SUFFIXES
from gitsync.nodes.machine.kubelet import FREQUENCY, KUBELET_CONF
from gitsync.nodes.machine.reconcile import Refusal, refusals
from gitsync.nodes.machine.shadowed import ShadowedFile, shadowed_files
from gitsync.nodes.performance.components import PAUSED, Components
from gitsync.nodes.standalone import model as standalone
from gitsync.nodes.standalone.effects import POLICY, StandaloneStep, standalone_steps
from gitsync.nodes.state import CheckContext
from gitsync.nodes.tuning.arguments import CANNOT_LOAD, CONFLICT


def _at(
    context: CheckContext,
    refs: Iterable[Ref],
    severity: Severity,
    rule: str,
    cause: str,
    fix: str,
    path: Path = (),
) -> Iterator[Finding]:
    """A finding at the first of some objects. One that the change removes has no file."""
    for ref in sorted(refs, key=lambda ref: ref not in context.desired)[:1]:
        desired = context.desired.get(ref)
        yield (
            desired.finding(severity, rule, cause, fix, path)
            if desired
            else Finding(severity, rule, cause, fix, ref=ref)
        )


def _refused(context: CheckContext, pool: str, refusal: Refusal) -> Iterator[Finding]:
    sources = [part.source for part in reversed(refusal.parts) if part.source in context.transition.edits]
    cause = f"{pool} would degrade: {refusal.cause}"
    yield from _at(context, sources, Severity.ERROR, "unreconcilable", cause, refusal.fix, ("spec",))


def _never_arrives(
    context: CheckContext, ref: Ref, cause: str, fix: str, path: Path = ()
) -> Iterator[Finding]:
    return _at(context, [ref], Severity.WARNING, "never-arrives", cause, fix, path)


def _check_profile(context: CheckContext, ref: Ref, found: Components) -> Iterator[Finding]:
    if found.stalled:
        fix = (
            "remove the annotation pause-reconcile to roll it out"
            if found.stalled == PAUSED
            else "correct that"
        )
        cause = f"the operator generates nothing from {found.source}, as {found.stalled}"
        yield from _never_arrives(context, ref, cause, fix)
    elif found.waiting and not found.waiting.startswith((CANNOT_LOAD, CONFLICT)):  # they have their findings
        cause = f"the machine config of {found.source} waits for its kernel arguments, and {found.waiting}"
        yield from _never_arrives(
            context, ref, cause, "let one rule for the whole pool win on all of its nodes"
        )


def _check_latency(context: CheckContext, step: StandaloneStep) -> Iterator[Finding]:
    old, new = (model.state.get(latency.CONFIG) for model in (step.before, step.after))
    config = step.after.config("worker")
    if latency.profile(old) == latency.profile(new) or KUBELET_CONF not in config.files:
        return
    winner = config.origins("files", KUBELET_CONF)[-1]
    if dig(config.files[KUBELET_CONF], "contents", "source", FREQUENCY) != latency.status_frequency(new):
        cause = (
            f"the latency profile does not reach the workers, whose kubelet.conf comes from {winner.source}"
        )
        fix = f"state {FREQUENCY} there; or it may arrive, and reboot them, with the next edit of that"
        yield from _never_arrives(context, latency.CONFIG, cause, fix, ("spec", latency.FIELD))


def _check_generated_files(context: CheckContext, files: Iterable[ShadowedFile]) -> Iterator[Finding]:
    for file in files:
        if desired := context.desired.get(file.source):
            fate = "later by name, and replaces" if file.wins else "earlier by name, and loses to"
            whose = f"{file.path} of MachineConfig {file.name}"
            cause = f"{whose} comes {fate} the one made from {file.generated_from}"
            yield desired.warning("overridden", cause, "state it in one place", ("spec", "config"))


def _check_rename(context: CheckContext, step: StandaloneStep) -> Iterator[Finding]:
    """The webhook refuses a second profile for the same nodes, and new objects are written first."""
    gone = [old for ref, old in step.before.profiles.items() if ref not in step.after.profiles]
    for ref, new in step.after.profiles.items():
        wanted = mapping(new.profile, "spec", "nodeSelector")
        for old in (each for each in gone if mapping(each.profile, "spec", "nodeSelector") == wanted):
            cause = f"it replaces {old.source}, and the operator refuses two profiles for the same nodes"
            fix = "set rollout.oneReboot: true; or pause the pool, and remove the old one a commit earlier"
            path = ("metadata", "name")
            yield from _at(context, [ref], Severity.ERROR, "needs-one-reboot", cause, fix, path)


def _check_standalone(context: CheckContext, step: StandaloneStep) -> Iterator[Finding]:
    overrides = dig(context.state.get(POLICY), "spec", "irreconcilableValidationOverrides", "storage") or ()
    overridden = [str(name).lower() for name in overrides]
    # What an object repeats from one that is not at hand may be no change at all.
    for was, pool in step.moves if context.knows("MachineConfig") else ():
        before, after = step.before.config(was), step.after.config(pool)
        if was and pool and before.parts != after.parts:
            for refusal in refusals(before, after, overridden):
                yield from _refused(context, f"pool {pool}", refusal)
    for ref, suffix in step.after.controllers.suffixes.items():
        if suffix > MOST_SUFFIXES and ref not in step.before.controllers.suffixes:
            cause = f"the operator numbers a pool's {ref.kind}s up to {MOST_SUFFIXES}, and this is {suffix}"
            source = step.after.controllers.settings[ref].source
            yield from _at(
                context, [source], Severity.ERROR, "too-many-configs", cause, "edit an existing one instead"
            )
    for ref, found in step.after.profiles.items():
        if ref in step.edits and not step.topology.assumed:
            yield from _check_profile(context, ref, found)
    if not context.one_reboot:
        yield from _check_rename(context, step)
    yield from _check_latency(context, step)
    for pool in step.after.topology.pools if step.after.controllers.settings else ():
        yield from _check_generated_files(context, shadowed_files(step.after.config(pool)))


def _check_hosted(context: CheckContext, outcome: HostedOutcome) -> Iterator[Finding]:
    pool = outcome.ref
    for refusal in outcome.refusals:
        yield from _refused(context, str(pool), refusal)
    if outcome.swap and not context.one_reboot:
        old, kubelets = outcome.swap
        cause = f"{pool} never takes a KubeletConfig while that of {old} is there"
        fix = "set rollout.oneReboot: true; or remove the PerformanceProfile in a commit before"
        yield from _at(context, [*kubelets, pool], Severity.ERROR, "needs-one-reboot", cause, fix)
    yield from _check_generated_files(context, outcome.shadowed)
    if len(outcome.regrouped) == 1:
        cause = f"{pool} ends with the config that it has, but may roll between this write and its list's"
        fix = "put the documents in ConfigMaps with new names, so that one write of the list does it all"
        yield from _at(context, outcome.regrouped, Severity.WARNING, "rolls-in-between", cause, fix)
    if outcome.profile:
        profile, source, others = outcome.profile
        yield from _check_profile(context, source, profile)
        if others:
            pools = listed(sorted(each.short for each in (pool, *others)))
            cause = f"only one of the NodePools {pools} of one hosted cluster gets {profile.source}"
            yield from _never_arrives(context, source, cause, "give each pool's profile a name of its own")


def check_outcome(context: CheckContext) -> Iterator[Finding]:
    """By the newest release that the cluster may run."""
    transition = context.transition
    if transition.kinds & standalone.KINDS:
        yield from _check_standalone(context, transition.derived(standalone_steps)[0])
    for outcome in transition.derived(hosted_outcomes):
        yield from _check_hosted(context, outcome)
