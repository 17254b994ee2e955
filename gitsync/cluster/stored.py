"""gitsync's own ConfigMaps in the state namespace, as one LIST found them."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from gitsync.cluster import codec
from gitsync.kinds.table import KINDS
from gitsync.model.control import Control
from gitsync.model.errors import ClusterError
from gitsync.model.objects import Object, Ref
from gitsync.model.record import Instance, Record


@dataclass(frozen=True)
class Stored:
    """gitsync's own ConfigMaps. `maps` is by name. The writer needs their versions to replace them."""

    instance: Instance
    maps: Mapping[str, Object] = field(default_factory=dict)

    def record(self) -> Record | None:
        head = self.maps.get(codec.record_name(self.instance))
        return codec.read_record(head, self.maps) if head else None

    def control(self) -> Control:
        found = self.maps.get(codec.control_name(self.instance))
        return codec.read_control(found) if found else Control()

    def parts(self) -> list[str]:
        return [name for name in self.maps if codec.role_of(name) == (self.instance.name, "part")]

    def claimed(self) -> dict[Ref, str]:
        """What the records of other instances list. Some kinds get no mark, and an operator may wipe one."""
        found: dict[Ref, str] = {}
        for head_name, head in self.maps.items():
            owner, role = codec.role_of(head_name) or ("", "")
            if role == "record" and owner != self.instance.name:
                # Its owner will complain of a damaged record. That is no reason to stop this instance.
                with suppress(ClusterError):
                    refs = (entry.ref for entry in codec.read_record(head, self.maps).objects)
                    name = f"{self.instance.namespace}/{owner}"
                    found |= {ref: name for ref in refs if ref.kind in KINDS}
        return found
