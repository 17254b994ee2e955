"""Random commits, edits by hand and kills on a real API server. The invariants are checked after each."""

import argparse
import contextlib
import os
import signal
import tempfile
import time
from collections import Counter
from pathlib import Path
from random import Random

from gitsync.sandbox.simulator.simulator import Simulator
from tests.soak.repository import Repository
from tests.support import manifests as m
from tests.support.apiserver import new_server
from tests.support.forking import Forker
from tests.support.invariants import WHOLE, Invariants, expire_lease
from tests.support.project import Project
from tests.support.proxy import WRITES, Proxy
from tests.support.results import rules


class Soak:
    def __init__(self, random, server, project, proxy, child):
        self.random, self.admin = random, server.admin
        self.project, self.proxy, self.child = project, proxy, child
        self.admin.create(m.config_map("theirs"))
        self.admin.create(m.machine_config("50-theirs", kernelArguments=["quiet"]))
        self.fleet, self.repository = Invariants(project, server), Repository(random)
        self.tally = Counter()

    def round(self):
        self.fleet.commit(self.repository.change(self.fleet.live))
        # What has come back to Git can be created only once its operator has let the old one go.
        if any("deletionTimestamp" in self.fleet.live[ref]["metadata"] for ref in self.still_there()):
            self.operate()
        if self.random.random() < 0.3:
            self.edit_by_hand()
        self.pass_with_kill()
        # Otherwise the next commit lands on what the kill has left.
        if self.random.random() < 0.5:
            self.converge()

    def still_there(self):
        return sorted(self.fleet.live.keys() & self.fleet.desired.keys())

    def operate(self):
        Simulator(self.admin).settle()
        self.fleet.accept_all()

    def edit_by_hand(self):
        ref = self.random.choice(self.still_there() or [None])
        kind, number = ref and ref[0], self.random.randint(1, 30)
        if kind == "NodePool":
            self.admin.patch(*ref, {"spec": {"nodeDrainTimeout": f"{number}s", "tuningConfig": []}})
        elif kind == "ConfigMap":
            self.admin.patch(*ref, {"data": {"note": str(number)}})
        elif kind == "Tuned":
            self.admin.patch(*ref, {"spec": {"recommend": [{"profile": ref[2], "priority": number}]}})
        elif kind in WHOLE:
            self.admin.delete(*ref)
        else:
            return
        self.fleet.by_hand(ref)
        if "deletionTimestamp" in self.fleet.live.get(ref, {}).get("metadata", {}):
            self.operate()
        self.tally["edits by hand"] += 1

    def pass_with_kill(self):
        self.proxy.clear()
        rule = self.proxy.on(WRITES, nth=self.random.randint(1, 10), dry_run=False).after(self.child.kill)
        self.child.sync(self.project, "--kubeconfig", self.proxy.kubeconfig)
        result = self.child.wait()
        assert result.code == (-signal.SIGKILL if rule.hits else 0), result
        self.tally["kills"] += len(rule.hits)
        self.fleet.check()
        expire_lease(self.admin)

    def converge(self):
        """A pass may ask for a person, or for the operators to finish. It gets either."""
        for _ in range(5):
            result = self.fleet.sync()
            outcome, said = result.json["result"], result.json["clusters"][0]["message"]
            if outcome == "synced":
                assert "orphan" not in rules(result), result.out
                self.fleet.check_converged()
                self.tally["times converged"] += 1
                return
            self.fleet.check()
            if outcome == "held" and "gitsync resume" in said:
                assert self.project.run("resume").code == 0
            elif outcome == "held" and "gitsync approve" in said:
                assert self.project.run("approve", result.json["digest"]).code == 0
            else:
                assert outcome == "waiting", result.out
                self.operate()
                # A rollout that a kill or a revert has overtaken is waited for until its start timeout.
                for seen in self.project.run("status", "-o", "json").json["clusters"][0]["progress"]:
                    if seen["phase"] == "pending":
                        assert self.project.run("dismiss", seen["pool"]).code == 0
            self.tally[f"times {outcome}"] += 1
        raise AssertionError(f"it does not converge: {said}; {result.json['progress']}")


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.soak", description=__doc__)
    parser.add_argument("--rounds", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for name in [name for name in os.environ if name.startswith(("GITSYNC_", "GIT_"))]:
        del os.environ[name]
    os.environ |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "NO_PROXY": "127.0.0.1"}
    with contextlib.ExitStack() as stack:
        server = stack.enter_context(new_server(audit=False))
        project = Project(Path(stack.enter_context(tempfile.TemporaryDirectory())), server.kubeconfig)
        settings = {"user.name": "oncall", "user.email": "oncall@example.com", "maintenance.auto": "false"}
        for key, value in settings.items():
            project.git("config", key, value)
        proxy, child = stack.enter_context(Proxy(server)), stack.enter_context(Forker())
        soak, began = Soak(Random(options.seed), server, project, proxy, child), time.monotonic()
        for number in range(1, options.rounds + 1):
            try:
                soak.round()
                if number == options.rounds:
                    soak.converge()
            except AssertionError as error:
                error.add_note(f"in round {number} of --seed {options.seed}")
                raise
            if number % 20 == 0 or number == options.rounds:
                tally = ", ".join(f"{count} {what}" for what, count in sorted(soak.tally.items()))
                print(f"{number} rounds in {time.monotonic() - began:.0f} s: {tally}", flush=True)
    print("every invariant held")


if __name__ == "__main__":
    main()
