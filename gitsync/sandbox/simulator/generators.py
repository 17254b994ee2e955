"""The simulated controllers for the Node config, KubeletConfigs and ContainerRuntimeConfigs."""

from gitsync.model.objects import Object, annotations, conditions, dig, labels, mapping
from gitsync.model.selectors import selects
from gitsync.sandbox.simulator import generated, latency, quantities
from gitsync.sandbox.simulator.ignition import InvalidConfig
from gitsync.sandbox.simulator.machine_config import picks
from gitsync.sandbox.simulator.statuses import MCO, condition
from gitsync.sandbox.simulator.view import View, deleted, name_of, owned_by

_SUFFIX = f"{MCO}mc-name-suffix"
_WORDS = {"KubeletConfig": "kubelet", "ContainerRuntimeConfig": "containerruntime"}


def unfinished(view: View, pool: Object) -> list[Object]:
    """The objects that a pool waits for before it renders. Here an empty selector takes every pool."""
    return [
        config
        for kind in _WORDS
        for config in view.all(kind)
        if (selector := _selector(config)) is not None
        and not _succeeded(config)
        and selects(selector, labels(pool))
    ]


class Generators:
    """None of them watches the pools, so a new pool gets its own configs only at an object's next edit."""

    def __init__(self) -> None:
        self._node_config: Object | None = None

    def step(self, view: View) -> None:
        node_config = mapping(view.named("Node", "cluster"), "spec")
        edited = view.late("node config", node_config) == node_config and self._edited(view, node_config)
        if edited:
            for pool in view.all("MachineConfigPool"):
                for config in generated.from_node_config(name_of(pool), node_config):
                    view.put(config)
        for kind in _WORDS:
            for config in sorted(filter(view.noticed, view.all(kind)), key=lambda obj: not deleted(obj)):
                if deleted(config):
                    _remove(view, config)
                elif not _succeeded(config) or (edited and kind == "KubeletConfig"):
                    _generate(view, config, node_config)

    def _edited(self, view: View, spec: Object) -> bool:
        old, self._node_config = self._node_config, spec
        if old is None:
            expected = generated.from_node_config("worker", spec)[0]
            live = view.named("MachineConfig", name_of(expected))
            return live is not None and live["spec"] != expected["spec"]
        profiles = (config.get("workerLatencyProfile") for config in (old, spec))
        return old != spec and not latency.prohibited(*profiles)


def _selector(config: Object) -> Object | None:
    selector: Object | None = config["spec"].get("machineConfigPoolSelector")
    return selector


def _succeeded(config: Object) -> bool:
    current = dig(config, "status", "observedGeneration") == config["metadata"]["generation"]
    return current and "Success" in conditions(config)


def _remove(view: View, config: Object) -> None:
    for name in config["metadata"].get("finalizers", []):
        if made := view.named("MachineConfig", name):
            view.delete(made)
    view.release_finalizers(config)


def _generate(view: View, config: Object, node_config: Object) -> None:
    pools = [pool for pool in view.all("MachineConfigPool") if picks(_selector(config), labels(pool))]
    up_to_date, outcome = _succeeded(config), condition("Success", True, "", "Success")
    try:
        if not pools:
            raise InvalidConfig(f"{config['kind']} {name_of(config)} does not match any MachineConfigPools")
        for pool in pools:
            if config["kind"] == "KubeletConfig":
                spec = generated.kubelet(config["spec"], name_of(pool), node_config)
            else:
                spec = generated.container_runtime(config["spec"])
            name = _name(view, config, pool)
            if not (up_to_date and view.named("MachineConfig", name)):
                view.put(owned_by(config, generated.for_pool(name, name_of(pool), spec)))
            finalizers = dict.fromkeys([*config["metadata"].get("finalizers", []), name])
            view.patch(config, {"metadata": {"finalizers": list(finalizers)}})
    except InvalidConfig as error:
        outcome = condition("Failure", False, "", f"Error: {error}")
    view.set_status(config, {"observedGeneration": config["metadata"]["generation"], "conditions": [outcome]})


def _name(view: View, config: Object, pool: Object) -> str:
    """The generated MachineConfig's name. An object gets its suffix at the controller's first look."""
    if _SUFFIX not in annotations(config):
        rivals = [other for other in view.all(config["kind"]) if picks(_selector(other), labels(pool))]
        highest = max(int(annotations(other).get(_SUFFIX) or 0) for other in rivals)
        if highest >= 9:
            raise InvalidConfig(f"a pool can have at most 10 of {config['kind']}")
        _annotate(view, config, str(highest + 1) if len(rivals) > 1 else "")
    name = f"99-{name_of(pool)}-generated-{_WORDS[config['kind']]}-{annotations(config)[_SUFFIX]}"
    return name.removesuffix("-")


def _annotate(view: View, config: Object, suffix: str) -> None:
    """The controller replaces every annotation, and its update writes quantities in their canonical form."""
    patch: Object = {"metadata": {"annotations": {**dict.fromkeys(annotations(config)), _SUFFIX: suffix}}}
    stated = mapping(config, "spec", "containerRuntimeConfig")
    if sizes := {key: quantities.canonical(stated[key]) for key in generated.QUANTITIES if key in stated}:
        patch["spec"] = {"containerRuntimeConfig": sizes}
    view.patch(config, patch)
