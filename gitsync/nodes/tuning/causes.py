"""Which edited objects have a hand in the tuning of some nodes."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from gitsync.model.objects import Ref
from gitsync.model.plan import Effect
from gitsync.model.words import listed
from gitsync.nodes.machine.compare import Difference
from gitsync.nodes.tuning.groups import NodeGroup
from gitsync.nodes.tuning.rules import Tuning
from gitsync.tuned.stock import PERFORMANCE_PREFIX


class Owners(NamedTuple):
    """The Tuneds of one state, and by name the edited object behind each of those that changes."""

    tuning: Tuning
    edited: Mapping[str, Ref]

    def of_profile(self, profile: str) -> set[Ref]:
        """Those that define a profile, or one that it includes."""
        links = self.tuning.resolved(profile).links
        names = (owner for link in links for owner, _ in self.tuning.owners.get(link, ()))
        return {self.edited[name] for name in names if name in self.edited}

    def of_rule(self, tuned: str, profile: str) -> set[Ref]:
        return self.of_profile(profile) | ({self.edited[tuned]} if tuned in self.edited else set())

    def of_group(self, group: NodeGroup) -> set[Ref]:
        return {ref for hit in group.contenders for ref in self.of_rule(hit.rule.tuned, hit.rule.profile)}

    def links(self) -> Iterator[set[Ref]]:
        """An object that uses a profile goes together with the one that defines it."""
        for rule in self.tuning.rules:
            if rule.tuned in self.edited:
                yield self.of_rule(rule.tuned, rule.profile)
        covered: set[str] = set()
        for name in {**self.tuning.includers_first, **self.tuning.owners}:
            if name not in covered and any(
                owner in self.edited for owner, _ in self.tuning.owners.get(name, ())
            ):
                covered.update(self.tuning.resolved(name).links)
                yield self.of_profile(name)


def beyond_known_rules(before: Tuning, after: Tuning, rolls: Effect) -> Difference | None:
    """What edited profiles that no known rule leads to would do, were a Tuned outside Git to use them.

    `rolls` is the effect of new kernel arguments.
    """
    if not (before.open or after.open):
        return None
    reached = {
        name for side in (before, after) for rule in side.rules for name in side.resolved(rule.profile).links
    }
    edited = [name for name, text in before.profiles.items() if after.profiles.get(name, text) != text]
    names = sorted(name for name in edited if not (name in reached or name.startswith(PERFORMANCE_PREFIX)))
    if not names:
        return None
    boots = any(before.resolved(name).basis != after.resolved(name).basis for name in names)
    what = " kernel arguments" if boots else ""
    reason = f"profile {listed(names)} changes{what}, if a Tuned outside Git uses it"
    return Difference(rolls if boots else Effect.RETUNE, reason)
