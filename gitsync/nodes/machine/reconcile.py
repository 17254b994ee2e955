"""Why the Machine Config Operator refuses a pool's new config. See its pkg/controller/common/reconcile.go."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from gitsync.nodes.machine.compare import changed_parts
from gitsync.nodes.machine.config import ConfigPart, PoolConfig
from gitsync.nodes.machine.ignition import FIXED

_CORE_FIELDS = {"name", "passwordHash", "sshAuthorizedKeys"}


class Refusal(NamedTuple):
    cause: str
    fix: str
    parts: list[ConfigPart]  # the changed ones that have a hand in it


def refusals(before: PoolConfig, after: PoolConfig, overridden: Collection[str] = ()) -> Iterator[Refusal]:
    """`overridden` names the storage sections whose check the cluster has switched off."""
    changed, undo = changed_parts(before, after), "leave that part as it was"
    for name in (*FIXED, "kernelArguments"):
        # Links are the one thing that may go, if all of them do.
        allowed = name in overridden or (name == "links" and not after.section(name))
        old, new = before.section(name), after.section(name)
        if (old != new or (name in FIXED and list(old) != list(new))) and not allowed:
            what = "Ignition's kernelArguments" if name == "kernelArguments" else name
            fix = "use spec.kernelArguments" if name == "kernelArguments" else undo
            parts = [part for part in changed if part.ignition.get(name)]
            yield Refusal(f"{what} cannot change after installation", fix, parts)
    if before.system.get("fips") != after.system.get("fips"):
        parts = [part for part in changed if "fips" in part.system]
        yield Refusal("FIPS mode cannot change after installation", undo, parts)
    if (users := after.section("users")) != before.section("users"):
        parts = [part for part in changed if part.ignition.get("users")]
        for name, user in users.items():
            if name != "core":
                yield Refusal(
                    f"user {name} cannot change after installation", "use only the user core", parts
                )
            elif user.keys() - _CORE_FIELDS or user.keys() == {"name"}:
                cause = "the user core takes SSH keys or a password hash, and nothing else"
                yield Refusal(cause, "state one of those, and remove the other fields", parts)
    if (kernel := after.system.get("kernelType")) and "kernel-devel" in after.system.get("extensions", ()):
        parts = [p for p in changed if "kernelType" in p.system or "extensions" in p.system]
        yield Refusal(f"the extension kernel-devel does not go with the {kernel} kernel", "drop one", parts)
