"""Which recommend rule wins on a node. See the Node Tuning Operator's pkg/operator/profilecalculator.go."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from gitsync.model.objects import Object, annotations, dig, mapping, mappings
from gitsync.nodes.releases import CONFLICT_FREEZES, Release
from gitsync.nodes.topology import NODE_ROLE
from gitsync.tuned.chain import Catalog
from gitsync.tuned.host import UNKNOWN_HOST, Host, depends_on_host
from gitsync.tuned.includes import includes
from gitsync.tuned.ini import parse_profile
from gitsync.tuned.limits import excess
from gitsync.tuned.merge import Resolved, resolve, resolve_in

NAMESPACE = "openshift-cluster-node-tuning-operator"
DEFAULT_PROFILE = "openshift-node"
DEFAULT_PRIORITY = 40
DEFERRED = "tuned.openshift.io/deferred"


class Term(NamedTuple):
    """One entry of a match tree. Siblings are alternatives; `nested` must hold as well."""

    label: str
    value: str | None
    pod: bool
    nested: tuple["Term", ...]

    def __str__(self) -> str:
        own = "pod " * self.pod + self.label + ("" if self.value is None else f"={self.value}")
        return f"{own} and ({describe(self.nested)})" if self.nested else own


def describe(match: Iterable[Term]) -> str:
    return " or ".join(map(str, match))


def terms(match: Any) -> tuple[Term, ...]:
    """Sorted, as siblings are alternatives."""
    found = (
        Term(
            str(item.get("label")),
            None if item.get("value") is None else str(item["value"]),
            item.get("type") == "pod",
            terms(item.get("match")),
        )
        for item in (match if isinstance(match, list) else ())
        if isinstance(item, dict)
    )
    return tuple(sorted(found, key=str))


@dataclass(frozen=True)
class Rule:
    """One entry of a Tuned's spec.recommend."""

    priority: int
    tuned: str
    index: int
    profile: str
    match: tuple[Term, ...] | None
    config_labels: tuple[tuple[str, str], ...] | None
    operand: str = ""  # the settings that take a restart of TuneD, where they are not the default
    deferred: str = ""


@dataclass(frozen=True)
class Site:
    """What is known of a node. Unless `complete`, it may have labels beyond these, except `absent` ones."""

    labels: Mapping[str, str]
    complete: bool = True
    absent: tuple[str, ...] = ()  # key prefixes
    # The machineConfigLabels that one of its pools takes; None in a hosted cluster, which ignores them.
    takes: frozenset[tuple[tuple[str, str], ...]] | None = None


class Hit(NamedTuple):
    """A rule that wins, or may win if not `sure`. `for_pool`: it also yields a MachineConfig."""

    rule: Rule
    sure: bool
    for_pool: bool


def holds(match: Iterable[Term], site: Site) -> bool | None:
    """None where it depends on pods, or on labels that are not known."""
    answer: bool | None = False
    for term in match:
        own: bool | None
        if term.pod or not (site.complete or term.label in site.labels or term.label.startswith(site.absent)):
            own = None
        else:
            own = term.label in site.labels and term.value in (None, site.labels[term.label])
        rest = holds(term.nested, site) if term.nested and own is not False else True
        if own and rest:
            return True
        if own is not False and rest is not False:
            answer = None
    return answer


def hits(rule: Rule, site: Site) -> list[Hit]:
    """The ways in which one rule may take a node, were it the only one."""
    if site.takes is None and rule.match is None:
        return [Hit(rule, True, rule.profile != DEFAULT_PROFILE)]
    if rule.match == () or (rule.match is None and rule.config_labels is None):
        return [Hit(rule, True, False)]
    matched = holds(rule.match or (), site)
    found = [] if matched is False else [Hit(rule, bool(matched), False)]
    if not matched and rule.config_labels in (site.takes or ()):
        found.append(Hit(rule, True, True))
    return found


def default_tuned(*, hosted: bool = False) -> Object:
    """The operator's own rules, for where the live object is not at hand."""
    roles = [{"label": NODE_ROLE + role} for role in ("control-plane", "infra")]
    rules = [
        {"profile": "openshift-control-plane", "priority": 30, "match": roles},
        {"profile": DEFAULT_PROFILE, "priority": DEFAULT_PRIORITY},
    ]
    return {"metadata": {"name": "default"}, "spec": {"recommend": rules[hosted:]}}


@lru_cache(maxsize=64)
def _resolved_among(
    profiles: frozenset[tuple[str, str]], opaque: frozenset[str], *, open: bool
) -> dict[tuple[str, Host], Resolved]:
    """Where to keep what these profiles resolve to. Pools, clusters and passes mostly have the same."""
    return {}


@dataclass
class Tuning:
    """The Tuneds that compete for a set of nodes. With `open`, profiles may exist that are not here."""

    rules: list[Rule] = field(default_factory=list)
    profiles: dict[str, str] = field(default_factory=dict)
    owners: dict[str, list[tuple[str, int]]] = field(default_factory=dict)  # profile: Tuned and position
    conflicts: dict[str, str] = field(default_factory=dict)  # profile: the last of its texts
    opaque: frozenset[str] = frozenset()
    open: bool = False
    tolerant: bool = False  # the operator carries on despite conflicts
    first: str = ""  # the name of the first Tuned

    @cached_property
    def _resolved(self) -> dict[tuple[str, Host], Resolved]:
        # Resolving is what makes a secret variable known to `redact`, which forgets in time.
        if any("variables" in text for text in self.profiles.values()):
            return {}
        return _resolved_among(frozenset(self.profiles.items()), self.opaque, open=self.open)

    @cached_property
    def _usable(self) -> tuple[dict[str, str], frozenset[str]]:
        """A profile that is too large to analyse counts as one whose text is not known."""
        usable = {name: text for name, text in self.profiles.items() if not excess(text)}
        return usable, self.opaque | self.profiles.keys() - usable.keys()

    @cached_property
    def states_arguments(self) -> bool:
        """False if none of these profiles can have kernel arguments of its own."""
        return any("cmdline" in text for text in self.profiles.values())

    @cached_property
    def globbed(self) -> dict[str, list[str]]:
        """What every `Catalog` of these profiles shares."""
        return {}

    @cached_property
    def includers_first(self) -> dict[str, None]:
        """Each profile before those that it includes. One that a cycle leads to is left out."""
        below = {
            name: {each.name.rpartition("/")[2] for each in includes(parse_profile(text))}
            & self.profiles.keys()
            for name, text in self._usable[0].items()
        }
        waiting = Counter(name for names in below.values() for name in names)
        order = [name for name in self.profiles if not waiting[name]]
        for name in order:
            waiting.subtract(below.get(name, ()))
            order += sorted(each for each in below.get(name, ()) if not waiting[each])
        return dict.fromkeys(order)

    def resolved(self, name: str, host: Host = UNKNOWN_HOST) -> Resolved:
        """Without a `host`, the chain has every profile that some machine may load."""
        if (name, host) not in self._resolved:
            found = self.resolved(name) if any(host) else None
            if found is None or any(depends_on_host(link, text) for link, text in found.chain):
                usable, opaque = self._usable
                found = resolve_in(Catalog(usable, opaque, host, self.globbed), name)
                if self.open and found.missing:
                    found = resolve(name, usable, opaque | {name for name, _ in found.missing}, host)
            self._resolved[name, host] = found
        return self._resolved[name, host]

    def including(self, texts: Mapping[str, str]) -> "Tuning":
        """With more profiles, or other texts for some."""
        return replace(self, profiles={**self.profiles, **texts}) if texts else self

    @property
    def frozen(self) -> bool:
        return bool(self.conflicts) and not self.tolerant

    def on(self, release: Release) -> "Tuning":
        """An older operator only logs a conflict, and takes the last text."""
        if not self.conflicts or release.has(CONFLICT_FREEZES):
            return self
        return replace(self.including(self.conflicts), tolerant=True)

    @cached_property
    def _by_label(self) -> dict[tuple[str, str | None] | None, list[int]]:
        """The position of each rule, under the labels of which it needs one; under None if it needs none."""
        found: dict[tuple[str, str | None] | None, list[int]] = {}
        for position, rule in enumerate(self.rules):
            match = rule.match or ()
            needs = match and rule.config_labels is None and not any(term.pod for term in match)
            for key in [(term.label, term.value) for term in match] if needs else [None]:
                found.setdefault(key, []).append(position)
        return found

    def rules_for(self, site: Site) -> list[Rule]:
        """In order, without those that its labels rule out at a glance."""
        if not site.complete:
            return self.rules
        keys = (None, *site.labels.items(), *((label, None) for label in site.labels))
        return [self.rules[n] for n in sorted({n for key in keys for n in self._by_label.get(key, ())})]

    def contenders(self, site: Site) -> tuple[Hit, ...]:
        """Each rule that may win, in order, up to the first that is sure to."""
        found = []
        for rule in self.rules_for(site):
            for hit in hits(rule, site):
                found.append(hit)
                if hit.sure:
                    return tuple(found)
        return tuple(found)


def tuning_of(tuneds: Iterable[Object], *, open: bool = False, suffix: str | None = None) -> Tuning:
    """In a hosted cluster, the name of each Tuned but the first ends in `suffix`, which can reorder a tie."""
    result = Tuning(open=open)
    names: dict[str, str] = {}
    for tuned in tuneds:
        owner = str(dig(tuned, "metadata", "name"))
        result.first = result.first or owner
        names[owner] = owner.strip("()") + (suffix or "" if names else "")
        for index, item in enumerate(mappings(tuned, "spec", "profile")):
            name, text = item.get("name"), item.get("data")
            if isinstance(name, str) and isinstance(text, str):
                result.owners.setdefault(name, []).append((owner, index))
                if result.profiles.setdefault(name, text) != text or name in result.conflicts:
                    result.conflicts[name] = text
        for index, item in enumerate(mappings(tuned, "spec", "recommend")):
            if isinstance(item.get("profile"), str) and isinstance(item.get("priority"), int):
                rule = _rule(tuned, owner, index, item)
                # HyperShift writes a Tuned anew, without an empty match and without its annotations.
                result.rules.append(
                    rule if suffix is None else replace(rule, match=rule.match or None, deferred="")
                )
    result.rules.sort(key=lambda rule: (rule.priority, names[rule.tuned], rule.index))
    return result


def _rule(tuned: Object, owner: str, index: int, item: Object) -> Rule:
    wanted = tuple(sorted((key, str(value)) for key, value in mapping(item, "machineConfigLabels").items()))
    restarting = {
        "debug": bool(dig(item, "operand", "debug")),
        "reapply_sysctl": dig(item, "operand", "tunedConfig", "reapply_sysctl") is False,
    }
    return Rule(
        item["priority"],
        owner,
        index,
        item["profile"],
        None if item.get("match") is None else terms(item["match"]),
        None if item.get("machineConfigLabels") is None else wanted,
        " ".join(name for name, unusual in restarting.items() if unusual),
        str(annotations(tuned).get(DEFERRED, "")),
    )
