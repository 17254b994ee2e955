"""The Machine Config Operator's rules: which pool a node follows, and what a pool's configuration holds."""

import json
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import quote

from gitsync.model.objects import Object, labels, mapping
from gitsync.model.selectors import keys, selects
from gitsync.sandbox.simulator import ignition
from gitsync.sandbox.simulator.statuses import MCO, config_hash
from gitsync.sandbox.simulator.view import View, name_of

GENERATED = {f"{MCO}generated-by-controller-version": "simulated"}


def machine_config(name: str, config_labels: Object, spec: Object, **metadata: Any) -> Object:
    metadata = {"name": name, "labels": config_labels, **metadata}
    return {"apiVersion": f"{MCO}v1", "kind": "MachineConfig", "metadata": metadata, "spec": spec}


def files_spec(files: Mapping[str, Any], units: Mapping[str, Any] | None = None) -> Object:
    """The spec of a MachineConfig that writes files and units. Each holds its settings as JSON."""
    config: Object = {"ignition": {"version": "3.2.0"}}
    entries = [
        {
            "path": path,
            "mode": 0o644,
            "overwrite": True,
            "contents": {"source": "data:," + quote(_text(body))},
        }
        for path, body in files.items()
    ]
    if entries:
        config["storage"] = {"files": entries}
    if units:
        entries = [
            {"name": name, "enabled": True, "contents": f"# {_text(x)}\n"} for name, x in units.items()
        ]
        config["systemd"] = {"units": entries}
    return {"config": config}


def file_spec(path: str, content: Any) -> Object:
    return files_spec({path: content})


def _text(content: Any) -> str:
    return json.dumps(content, sort_keys=True)


def picks(selector: Object | None, found: Object) -> bool:
    """For the Machine Config Operator, an empty selector picks nothing."""
    return selects(selector, found) and bool(keys(selector))


def takes(pool: Object, config_labels: Object) -> bool:
    """Whether a MachineConfigPool takes a MachineConfig with these labels."""
    return picks(pool["spec"].get("machineConfigSelector"), config_labels)


def pools_of(node: Object, pools: Sequence[Object]) -> list[str]:
    """The pools that a node counts as in, with the one it follows first. Two custom pools make it none."""
    mine = [name_of(pool) for pool in pools if picks(pool["spec"].get("nodeSelector"), labels(node))]
    custom = [name for name in mine if name not in ("master", "worker")]
    if len(custom) > 1:
        return []
    first = ["master"] if "master" in mine else custom or mine
    return [*first, "worker"] if custom and "worker" in mine else first


def sources(pool: Object, configs: Sequence[Object]) -> list[Object]:
    return [config for config in configs if labels(config) and takes(pool, labels(config))]


def render(view: View, pool: Object) -> Object:
    """What a pool's MachineConfigs add up to now."""
    return merge(sources(pool, view.all("MachineConfig")))


def merge(configs: Sequence[Object]) -> Object:
    """The spec of a rendered MachineConfig: those of role worker come first, then the rest, by name."""
    ordered = sorted(
        configs, key=lambda config: (labels(config).get(f"{MCO}role") != "worker", name_of(config))
    )
    specs = [mapping(config, "spec") for config in ordered]
    kernels = [spec["kernelType"] for spec in specs if spec.get("kernelType") not in (None, "", "default")]
    images = [spec["osImageURL"] for spec in specs if spec.get("osImageURL")]
    return {
        "config": ignition.merged(spec["config"] for spec in specs if spec.get("config") is not None),
        "kernelArguments": [word for spec in specs for word in spec.get("kernelArguments") or []],
        "extensions": [name for spec in specs for name in spec.get("extensions") or []],
        "kernelType": ["default", *kernels][-1],
        "osImageURL": ["", *images][-1],
        "fips": any(spec.get("fips") for spec in specs),
    }


def rendered_name(pool: str, spec: Object) -> str:
    return f"rendered-{pool}-{config_hash([spec])}"
