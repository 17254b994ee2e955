"""A pool's kernel command line: TuneD's arguments among those of its MachineConfigs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from gitsync.explain.sources import Held, Sources
from gitsync.model.explanation import KernelArgument, Source
from gitsync.model.objects import Ref, dig, labels
from gitsync.nodes.topology import CONFIG_ROLE
from gitsync.nodes.tuning.compare import Boot
from gitsync.runtime.credentials import masked, secret_name
from gitsync.runtime.secrets import MASK
from gitsync.tuned.merge import Resolved


@dataclass(frozen=True)
class Generated:
    """The MachineConfig that the operator writes for a pool. `stored` has the live one's arguments."""

    pool: str
    holder: Ref
    boot: Boot
    stored: Sequence[str] | None
    after: bool

    @property
    def computed(self) -> Resolved | None:
        """None where the live object is the better answer, or the only one."""
        if not self.boot.written:
            return None
        first = self.boot.written[0]
        exact = not (first.doubts or self.boot.doubt) and all(each.line for each in first.arguments)
        return first if exact or self.after or self.stored is None else None


def command_line(
    generated: Generated, configs: Sequence[Held], sources: Sources, *, hosted: bool
) -> tuple[KernelArgument, ...]:
    """In the order in which MachineConfigs merge. HyperShift gives them all the role `worker`."""
    parts = [
        ((not hosted and generated.pool != "worker", f"50-nto-{generated.pool}"), _tuned(generated, sources))
    ]
    for held in configs:
        late = not hosted and labels(held.manifest).get(CONFIG_ROLE) != "worker"
        parts.append(((late, held.name), _stated(held, sources)))
    return tuple(argument for _, part in sorted(parts, key=lambda part: part[0]) for argument in part)


def _stated(held: Held, sources: Sources) -> Iterator[KernelArgument]:
    items = dig(held.manifest, "spec", "kernelArguments")
    for item in items if isinstance(items, list) else ():
        source = sources.item(held, "kernelArguments", item)
        yield from (KernelArgument(token, source) for token in masked(str(item)).split())


def _tuned(generated: Generated, sources: Sources) -> Iterator[KernelArgument]:
    profiles = (*generated.boot.written, *generated.boot.outranked)
    if generated.computed:
        found = [(a.token, sources.profile_line(a.profile, a.line)) for a in generated.computed.arguments]
    elif generated.after and not generated.boot.ruled:
        found = []
    else:
        known = {a.token: sources.profile_line(a.profile, a.line) for r in profiles for a in r.arguments}
        found = [(token, known.get(token, Source(generated.holder))) for token in generated.stored or ()]
    variables = (item for resolved in profiles for item in resolved.settings.get("variables", {}).items())
    secrets = [setting.value for key, setting in variables if secret_name(key) and setting.value]
    for token, source in found:
        for secret in secrets:
            token = token.replace(secret, MASK)
        yield KernelArgument(masked(token), source)


def doubts(generated: Generated, winners: Sequence[tuple[str, Resolved]]) -> Iterator[str]:
    """`winners` are the profiles that the nodes in question get, or may get."""
    boot, computed, holder = generated.boot, generated.computed, generated.holder
    if computed:
        yield from computed.doubts
        if boot.doubt:
            yield f"the operator writes TuneD's kernel arguments only {boot.doubt}"
        if (
            not generated.after
            and generated.stored is not None
            and tuple(generated.stored) != computed.cmdline
        ):
            yield f"{holder} still has other kernel arguments: the operator has yet to write these"
    for name, resolved in winners:
        if resolved.cmdline and resolved.basis not in [each.basis for each in boot.written]:
            yield (
                f"the kernel arguments of {name} are not written: that takes a rule for exactly "
                "one whole pool, which wins on all of its nodes and loads"
            )
