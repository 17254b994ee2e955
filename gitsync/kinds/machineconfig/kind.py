"""MachineConfig: files, units and kernel arguments for the pools that select it."""

import re
from functools import partial

from gitsync.kinds import views
from gitsync.kinds.kind import Kind
from gitsync.kinds.machineconfig import checks, ignition
from gitsync.kinds.schema import BOOLEAN, OPEN, STRING, STRINGS, fields
from gitsync.model.objects import Object, Ref, annotations, dig
from gitsync.nodes.machine.kubelet import FREQUENCY, KUBELET_CONF
from gitsync.nodes.standalone.model import READS

_FREQUENCY = re.compile(rf'{FREQUENCY}"?: *"?(\w+)')
_GENERATED_NAME = re.compile(
    r"rendered-.+|50-nto-.+|50-performance-.+|50-enable-sandboxed-containers-extension|9[789]-.+-generated-.+"
    r"|00-(master|worker)|01-(master|worker)-(kubelet|container-runtime)"
)


def _reserved(ref: Ref, obj: Object) -> str | None:
    stamped = any(key.endswith("/generated-by-controller-version") for key in annotations(obj))
    return "an operator" if stamped or _GENERATED_NAME.fullmatch(ref.name) else None


def _trim(obj: Object) -> Object:
    """Every rendered config that a pool ever had stays in the cluster, and none is of use here.

    A generated kubelet.conf tells which latency profile the nodes have. That one value outlasts a snapshot.
    """
    name = obj["metadata"]["name"]
    if name.startswith("rendered-"):
        return views.without(obj, "spec")
    if "-generated-kubelet" not in name:
        return obj
    text = ignition.file_text(dig(obj, "spec", "config"), KUBELET_CONF)
    return {**obj, FREQUENCY: found[1]} if (found := _FREQUENCY.search(text)) else obj


KIND: Kind = Kind(
    "MachineConfig",
    "machineconfiguration.openshift.io/v1",
    "machineconfigs",
    trim=_trim,
    schema=fields(
        baseOSExtensionsContainerImage=STRING,
        config=OPEN,
        extensions=STRINGS,
        fips=BOOLEAN,
        kernelArguments=STRINGS,
        kernelType=STRING,
        osImageURL=STRING,
    ),
    context=("MachineConfigPool", "CoreNode"),
    impact_context=READS,
    reserved=_reserved,
    view=partial(views.reshaped, config=ignition.view, kernelArguments=views.arguments),
    digested=partial(views.reshaped, spec=partial(views.reshaped, config=ignition.digested)),
    check=checks.check,
    check_all=checks.check_all,
)
