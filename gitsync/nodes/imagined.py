"""The pools to assume where a cluster's own cannot be read."""

import json
import re

from gitsync.model import selectors
from gitsync.model.objects import Object, dig, fingerprint, labels, mapping, mappings
from gitsync.nodes.kata_choice import KATA_POOL
from gitsync.nodes.state import Transition
from gitsync.nodes.topology import (
    ANY_POOL,
    BUILT_IN,
    CONFIG_ROLE,
    NODE_ROLE,
    POOL_LABEL_PREFIX,
    Topology,
    pools_in,
    standard_pool,
)

_BEFORE_A_NAME = "|".join(map(re.escape, (NODE_ROLE, POOL_LABEL_PREFIX, f'{CONFIG_ROLE}": "')))
_MENTION = re.compile(f"(?:{_BEFORE_A_NAME})([a-z0-9][a-z0-9.-]*)")


def _filled_in(name: str, stated: Object | None) -> Object:
    """The standard pool, with the labels and the choice of configs that are known of the real one."""
    pool = standard_pool(name)
    pool["metadata"]["labels"] |= labels(stated)
    if selector := dig(stated, "spec", "machineConfigSelector"):
        pool["spec"]["machineConfigSelector"] = selector
    return pool


def imagined(transition: Transition, why: str) -> Topology:
    """A pool for each role that an object names, and a nameless one for each other label that it goes by."""
    objects = [
        (kind, obj)
        for state in (transition.before, transition.after)
        for kind in sorted({*transition.kinds, "Tuned"} - {"ConfigMap", "NodePool"})
        for obj in state.all(kind).values()
    ]
    names = {
        name for _, obj in objects for name in _MENTION.findall(json.dumps([labels(obj), obj.get("spec")]))
    }
    names |= {*BUILT_IN, *([KATA_POOL] if "KataConfig" in transition.kinds else ())}
    stated = pools_in(transition.after)
    names = names - {"control-plane"} | stated.keys()
    named = Topology({name: _filled_in(name, stated.get(name)) for name in sorted(names)}, {})
    pools = dict(named.pools)
    for kind, obj in objects:
        selector = dig(obj, "spec", "machineConfigPoolSelector") if kind.endswith("Config") else None
        rules = [mapping(rule, "machineConfigLabels") for rule in mappings(obj, "spec", "recommend")]
        for given in (
            [labels(obj)] if kind == "MachineConfig" else [*rules, mapping(obj, "spec", "machineConfigLabel")]
        ):
            if given and not named.taking(given):
                name = ANY_POOL + fingerprint(given)
                pool = pools[name] = standard_pool(name)
                pool["spec"]["machineConfigSelector"] = {"matchLabels": given}
        if selectors.keys(selector) and not named.labelled(selector):
            name = ANY_POOL + fingerprint(selector)
            pool = pools[name] = standard_pool(name)
            pool["metadata"]["labels"] = selectors.example(selector)
    roles = {name: ("master", "control-plane") if name == "master" else ("worker", name) for name in pools}
    return Topology(pools, {name: {NODE_ROLE + role: "" for role in own} for name, own in roles.items()}, why)
