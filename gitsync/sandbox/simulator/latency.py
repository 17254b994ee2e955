"""The simulated control plane operators, as they roll out a worker latency profile."""

from gitsync.model.objects import conditions, dig
from gitsync.sandbox.simulator import statuses
from gitsync.sandbox.simulator.view import View

_CONTROL_PLANE_NODES = 3


def prohibited(old: str | None, new: str | None) -> bool:
    """Whether a change of profile skips Medium."""
    return {old or "Default", new or "Default"} == {"Default", "LowUpdateSlowReaction"}


class Latency:
    def __init__(self) -> None:
        self._running: str | None = None
        self._target = ""
        self._nodes_left = 0

    def step(self, view: View) -> None:
        stated = dig(view.named("Node", "cluster"), "spec", "workerLatencyProfile") or ""
        operators = [obj for kind in statuses.LATENCY_OPERATORS if (obj := view.named(kind, "cluster"))]
        if not operators:
            return
        if self._running is None:
            reasons = {item.get("reason") for obj in operators for item in conditions(obj).values()}
            self._running = self._target = stated if reasons == {"ProfileUpdated"} else ""
        wanted = view.late("latency", stated)
        if wanted is not None:
            status = statuses.latency(self._advance(view, wanted))
            for operator in operators:
                view.set_status(operator, status)

    def _advance(self, view: View, wanted: str) -> str:
        # Judged by what is running, so Medium has to finish before the next step is allowed.
        if prohibited(self._running, wanted):
            return "ProfileUpdateProhibited"
        if wanted != self._target:
            self._target, self._nodes_left = wanted, _CONTROL_PLANE_NODES
        if self._nodes_left:
            self._nodes_left -= 1
            view.active = True
            return "ProfileUpdateTriggered"
        self._running = wanted
        return "ProfileUpdated" if wanted else "ProfileEmpty"
