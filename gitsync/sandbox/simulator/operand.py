"""The Node Tuning Operator's pod on one node: when it reloads TuneD, and what it reports."""

import re
from collections.abc import Callable, Mapping

from gitsync.model.objects import Object
from gitsync.sandbox.simulator import statuses, stock, tuned_daemon
from gitsync.sandbox.simulator.recommend import DEFERRED, RecommendRule
from gitsync.sandbox.simulator.statuses import BOOT_CMDLINE, NTO_NAMESPACE
from gitsync.sandbox.simulator.view import View, name_of


class Operand:
    """It starts with its profile loaded. A reload takes a step, in which the profile is not yet applied."""

    def __init__(
        self, rule: RecommendRule, texts: Mapping[str, str], cpus: int, fails: Callable[[str], bool]
    ) -> None:
        self.rule, self.texts, self._cpus, self._fails = rule, texts, cpus, fails
        self.arguments: tuple[str, ...] = ()
        self.load()

    @property
    def applied(self) -> bool:
        return not (self.reloading or self.deferred or self.error)

    def load(self) -> None:
        """Finish a reload, or start again after a reboot."""
        loaded = tuned_daemon.load(self.rule.profile, self.texts, self._cpus)
        self.active, self.error, self.reloading, self.deferred = self.rule.profile, loaded.error, False, False
        if not loaded.error:
            self.arguments = loaded.arguments
        # A bad kernel argument does no harm until the node boots with it.
        if self._fails(re.sub(r"(?m)^\s*cmdline.*", "", "\n".join(loaded.texts))):
            self.error = "simulated failure"

    def affected_by(self, rule: RecommendRule, texts: Mapping[str, str]) -> bool:
        if (rule.profile, rule.operand) != (self.rule.profile, self.rule.operand):
            return True
        return texts != self.texts and _watched(rule.profile, texts) != _watched(rule.profile, self.texts)

    def receive(self, rule: RecommendRule, texts: Mapping[str, str]) -> None:
        lifted = self.deferred and rule.deferred not in ("always", "update")
        if lifted or self.affected_by(rule, texts):
            edit = rule.profile == self.rule.profile
            self.deferred = rule.deferred == "always" or (rule.deferred == "update" and edit)
            self.reloading = not self.deferred
        self.rule, self.texts = rule, texts

    def publish(self, view: View, node: Object) -> None:
        """Write the node's Profile, and its kernel arguments on the node."""
        metadata = {"name": name_of(node), "namespace": NTO_NAMESPACE}
        spec = {
            "config": {"tunedProfile": self.rule.profile},
            "profile": [{"name": name, "data": data} for name, data in self.texts.items()],
        }
        profile = view.named("Profile", name_of(node), NTO_NAMESPACE) or view.put(
            {"apiVersion": "tuned.openshift.io/v1", "kind": "Profile", "metadata": metadata, "spec": spec}
        )
        view.patch(
            profile, {"metadata": {"annotations": {DEFERRED: self.rule.deferred or None}}, "spec": spec}
        )
        status, writes = self._status(), view.writes
        view.set_status(profile, status)
        # As upstream, observedGeneration moves only along with something else in the status.
        if view.writes != writes:
            view.set_status(profile, {"observedGeneration": profile["metadata"]["generation"]})
        if self.arguments or BOOT_CMDLINE in node["metadata"].get("annotations", {}):
            view.patch(node, {"metadata": {"annotations": {BOOT_CMDLINE: " ".join(self.arguments)}}})

    def _status(self) -> Object:
        if self.deferred:
            return statuses.profile(self.active, "Deferred", "TunedDeferredUpdate")
        if self.reloading:
            return statuses.profile(self.active, "Failed")  # the operator's word for "not yet", too
        if self.error:
            return statuses.profile(self.active, "Failed", "TunedError", self.error)
        return statuses.profile(self.active)


def _watched(profile: str, texts: Mapping[str, str]) -> dict[str, str | None]:
    """The texts that cause a reload. Unlike TuneD, the operand splits only at commas, and does not trim."""
    found: dict[str, str | None] = {}
    names = [profile]
    while names:
        name = names.pop()
        if name not in found:
            found[name] = texts.get(name)
            includes = _includes(texts.get(name, stock.PROFILES.get(name, "")))
            names += [*includes, *(_includes(stock.PROFILES.get(name, "")) if name in includes else ())]
    return found


def _includes(text: str) -> list[str]:
    lines = re.findall(r"(?m)^[ \t]*include[ \t]*=[ \t]*([^#;\n]*)", text)
    return [name.removeprefix("-") for line in lines[:1] for name in line.rstrip().split(",")]
