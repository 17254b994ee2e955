"""A pool's kernel command line: TuneD's arguments among those of its MachineConfigs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from gitsync.explain.sources import Held, Sources
from gitsync.kinds import views
from gitsync.model.explanation import KernelArgument, Source
from gitsync.nodes.machine.config import ConfigPart, PoolConfig
from gitsync.nodes.tuning.arguments import Target, TunedArguments, reported
from gitsync.tuned.arguments import exact
from gitsync.tuned.merge import Resolved


@dataclass(frozen=True)
class Boot:
    """A pool's config, with what the operator has written for it and what it would write now."""

    config: PoolConfig
    written: Sequence[TunedArguments]
    target: Target | None
    sources: Sources

    def command_line(self) -> tuple[KernelArgument, ...]:
        """In the order in which MachineConfigs merge."""
        by_name = {each.name: each for each in self.written}
        return tuple(
            argument
            for part in self.config.parts
            if not part.assumed
            for argument in (self._tuned(by_name[part.name]) if part.name in by_name else self._stated(part))
        )

    def _stated(self, part: ConfigPart) -> Iterator[KernelArgument]:
        for item in part.arguments:
            held = part.manifest and Held(part.manifest, part.source)
            source = self.sources.item(held, "kernelArguments", item) if held else Source(part.source)
            yield from (KernelArgument(token, source) for token in views.arguments(item).tokens)

    def _tuned(self, written: TunedArguments) -> Iterator[KernelArgument]:
        """Where only a node can compute them, the live object is the better answer."""
        rules = self.target.rules if self.target else ()
        profiles = [
            *written.by_make.values(),
            *(self.sources.tuning.resolved(rule.profile) for rule in rules),
        ]
        holder = written.holder._replace(kind="ConfigMap") if written.holder.namespace else written.holder
        if written.computed and (written.stored is None or exact(written.computed.cmdline)):
            found = [
                (a.token, self.sources.profile_line(a.profile, a.line)) for a in written.computed.arguments
            ]
        else:
            known = {
                a.token: self.sources.profile_line(a.profile, a.line) for r in profiles for a in r.arguments
            }
            found = [(token, known.get(token, Source(holder))) for token in written.stored or ()]
        return (KernelArgument(*each) for each in found)

    def doubts(self, winners: Sequence[tuple[str, Resolved]]) -> Iterator[str]:
        """`winners` are the profiles that the nodes in question get, or may get."""
        report = reported(self.target) if self.target else None
        own = next((each for each in self.written if self.target and each.name == self.target.name), None)
        if own and own.computed and own.stored is None:
            yield from own.computed.doubts
            if len({each.cmdline for each in own.by_make.values()}) > 1:
                make = next(iter(own.by_make))
                yield f"the make of the CPUs is not known: these kernel arguments are for {make}"
        if report and report.readiness.doubt:
            yield f"the operator writes TuneD's kernel arguments only {report.readiness.doubt}"
        if report and report.by_make:
            if own and not own.computed:
                yield f"{own.holder.name} still has other kernel arguments; these are yet to be written"
            return
        why = report.readiness.blocked if report else "no rule is for this whole pool"
        yield from (
            f"the kernel arguments of {name} are not written: {why}" for name, r in winners if r.cmdline
        )
