"""A usual telco change for any pool: a PerformanceProfile, a Tuned patch and three MachineConfigs."""

from dataclasses import dataclass

from gitsync.model.objects import Ref, dig
from tests.support import manifests as m


@dataclass(frozen=True)
class Telco:
    """Gives the files of a repository for one pool of the seeded fleet."""

    pool: Ref

    @property
    def hosted(self):
        return self.pool.kind == "NodePool"

    def performance(self, name="fast", reserved=2):
        spec = {
            "cpu": {"reserved": f"0-{reserved - 1}", "isolated": f"{reserved}-7"},
            "nodeSelector": {f"node-role.kubernetes.io/{'worker' if self.hosted else self.pool.name}": ""},
        }
        return m.manifest("performance.openshift.io/v2", "PerformanceProfile", name, spec=spec)

    def patch(self, cmdline, name="fast"):
        text = m.profile(cmdline=cmdline, include=f"openshift-node-performance-{name}")
        return m.tuned("patch", text, priority=19, role=self.pool.name)

    def config(self, name, text="on"):
        role = "worker" if self.hosted else self.pool.name
        return m.machine_config(f"60-{name}", role, files={f"/etc/{name}.conf": text})

    def files(self, tunings=(), configs=()):
        """One file, so that what is not named leaves Git."""
        if not self.hosted:
            other = m.machine_config("60-unused", "nobody", files={"/etc/unused": "on"})
            return {"pool.yaml": [other, *tunings, *configs]}
        maps = {
            key: [m.config_map(each["metadata"]["name"], each, key=key) for each in objects]
            for key, objects in (("tuning", tunings), ("config", configs))
        }
        names = ([each["metadata"]["name"] for each in found] for found in maps.values())
        return {"pool.yaml": [m.pool(self.pool.name, *names), *maps["tuning"], *maps["config"]]}

    def five(self, *, reserved=2, cmdline="nosmt", text="on", name="fast"):
        configs = [self.config(each, text) for each in ("sctp", "kdump", "chrony")]
        return self.files([self.performance(name, reserved), self.patch(cmdline, name)], configs)

    def write(self, project, files, **rollout):
        for path, content in {"gitsync.yaml": {"version": 1, "rollout": rollout}, **files}.items():
            project.write(path, content)

    def is_paused(self, store):
        pool = store.get(*self.pool)
        return bool(dig(pool, "spec", "paused") or dig(pool, "spec", "pausedUntil"))

    def reboots(self, simulator):
        """The counts that the pool's nodes have. No other node may have rebooted."""
        counts = {pool: set(nodes.values()) for pool, nodes in simulator.reboots().items()}
        own = counts.pop(self.pool.short)
        assert all(each <= {0} for each in counts.values()), counts
        return own


STANDALONE = Telco(Ref("MachineConfigPool", "", "worker-rt"))
REPLACED = Telco(Ref("NodePool", "clusters", "canary"))
IN_PLACE = Telco(Ref("NodePool", "clusters", "db"))


def pauses(result):
    """The pauses and unpauses that a sync has made."""
    done = (each["verb"] for each in result.json["operations"] if each["done"])
    return [verb for verb in done if verb.endswith("pause")]
