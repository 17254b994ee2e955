"""Which edited objects have a hand in the tuning of some nodes."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from gitsync.model.objects import Ref
from gitsync.model.words import listed
from gitsync.nodes.tuning.groups import NodeGroup
from gitsync.nodes.tuning.rules import Tuning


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


def beyond_known_rules(before: Tuning, after: Tuning) -> tuple[bool, str] | None:
    """An edited profile that no rule here leads to may be used by a Tuned that is not here.

    Gives whether its kernel arguments change, and the reason.
    """
    if not (before.open or after.open):
        return None
    reached = {
        name for side in (before, after) for rule in side.rules for name in side.resolved(rule.profile).links
    }
    edited = [name for name, text in before.profiles.items() if after.profiles.get(name, text) != text]
    if not (
        names := sorted(n for n in set(edited) - reached if not n.startswith("openshift-node-performance-"))
    ):
        return None
    rolls = any(before.resolved(name).basis != after.resolved(name).basis for name in names)
    what = " kernel arguments" if rolls else ""
    return rolls, f"profile {listed(names)} changes{what}, if a Tuned outside Git uses it"
