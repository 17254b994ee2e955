"""Reads a MachineConfigPool that gitsync does not apply, for a diff to show. It never finds fault."""

from dataclasses import replace

from gitsync.kinds import pool
from gitsync.kinds.schema import mismatches
from gitsync.model.desired import Desired
from gitsync.model.findings import Finding, errors
from gitsync.source.manifests.items import Item
from gitsync.source.manifests.parse import read_object
from gitsync.source.manifests.remarks import Remarks
from gitsync.source.variables import Filler, Variables


def unapplied_pool(item: Item, variables: Variables | None) -> Desired | None:
    """None for any other document, and for a pool that is too odd to judge."""
    if item.kind != pool.KIND.name or item.value.get("apiVersion") != pool.KIND.api_version:
        return None
    problems: list[Finding] = []
    if variables is not None:
        item = Filler(variables).item(item, Remarks(item.origin, problems))
    desired = None if problems else read_object(item, pool.KIND, problems, templated=True)
    if desired is None or errors(problems):
        return None
    if any(mismatches(desired.manifest["spec"], pool.KIND.schema, ())) or errors(pool.KIND.check(desired)):
        return None
    return replace(desired, applied_by="the tool that applies it")
