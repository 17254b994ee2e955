"""What the two demos do and say."""

from pathlib import Path

from gitsync.cli import console
from gitsync.cli.demo import Tour
from gitsync.cli.demo_receiver import receiver
from gitsync.cli.new_repository import layout_files
from gitsync.sandbox import fleet
from gitsync.sandbox.admin import Admin, identify
from gitsync.sandbox.simulator.simulator import FAILURE, Simulator

_SYNC = "sync --repo ."
_WEB, _BATCH = "tunings/web-server.yaml", "tunings/throughput.yaml"
_CONFIG = """\
version: 1
clusters:
  - {name: management, namespace: clusters, paths: [nodepools]}
tunings: tunings
"""
_WAVES = """\
rollout:
  oneReboot: true
  onFailure: revert
  waves:
    - {name: canary, selector: {matchLabels: {tier: canary}}}
    - {name: prod}
"""
_PROFILE = """\
apiVersion: performance.openshift.io/v2
kind: PerformanceProfile
metadata: {name: ran}
spec:
  cpu: {reserved: 0-1, isolated: 2-63}
  nodeSelector: {node-role.kubernetes.io/worker-rt: ""}
"""
_PATCH = """\
apiVersion: tuned.openshift.io/v1
kind: Tuned
metadata: {name: ran-patch, namespace: openshift-cluster-node-tuning-operator}
spec:
  profile:
    - name: ran-patch
      data: |
        [main]
        include=openshift-node-performance-ran
        [bootloader]
        cmdline_patch=audit=0
  recommend:
    - profile: ran-patch
      priority: 19
      machineConfigLabels: {machineconfiguration.openshift.io/role: worker-rt}
"""
_MODULE = """\
apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfig
metadata:
  name: 60-load-MODULE
  labels: {machineconfiguration.openshift.io/role: worker-rt}
spec:
  config:
    ignition: {version: 3.2.0}
    storage:
      files:
        - {path: /etc/modules-load.d/MODULE.conf, contents: {source: "data:,MODULE"}}
"""


def _repository(config: str) -> dict[str, str]:
    """Three pools and their two tunings, from the files that `gitsync init` writes."""
    layout = {name: content.decode() for name, content in layout_files().items()}
    pools = [f"nodepools/{pool}.yaml" for pool in ("canary", "web", "batch")]
    return {
        "gitsync.yaml": config,
        **{name: layout[f"clusters/management/{name}"] for name in pools},
        **{name: layout[name] for name in (_WEB, _BATCH)},
    }


def main_job(tour: Tour) -> None:
    tour.say("A real API server with a made-up fleet. No operator runs, so no node moves.")
    files = _repository(_CONFIG)
    # With the section in place, a kernel argument is a one-line edit.
    files[_BATCH] = files[_BATCH].replace("[sysctl]", "[bootloader]\n\n        [sysctl]")
    tour.begin(files)

    tour.say("1. The first sync gives three NodePools their tuning from Git.")
    tour.gitsync(_SYNC, "3 added, 3 modified", "6 changes written")

    tour.say("2. One commit, two one-line edits. They look equally harmless.")
    tour.edit(_WEB, "net.core.somaxconn=4096", "net.core.somaxconn=8192")
    tour.edit(_BATCH, "[bootloader]", "[bootloader]\ncmdline_hugepages=hugepagesz=2M hugepages=512")
    tour.git("commit -am 'Raise the backlog, add hugepages'")

    tour.say("3. The sysctl re-tunes running nodes. The kernel argument replaces a pool.")
    tour.gitsync("diff", "replace 4 nodes NodePool clusters/batch", "retune 14 nodes", code=console.CHANGES)

    tour.say("4. A sync applies the commit.")
    tour.gitsync(_SYNC, "3 changes written")

    ref = ("ConfigMap", "clusters", "web-server-web")
    tuning = tour.admin.get(*ref)["data"]["tuning"].replace("somaxconn=8192", "somaxconn=128")
    tour.admin.patch(*ref, {"data": {"tuning": tuning}}, manager="kubectl-edit")
    tour.say("5. Someone sets somaxconn=128 by hand in the cluster. A sync repairs it.")
    tour.gitsync(_SYNC, "drift:", "128 -> 8192", "kubectl-edit", "1 change written")

    tour.say("6. The cluster matches Git again.")
    tour.gitsync("diff", "0 added, 0 modified, 0 removed")
    tour.say("Next: `gitsync demo --rollout`, `gitsync sandbox` or `gitsync init DIR`.")


def _upgrade_canary_in_place(admin: Admin) -> None:
    """HyperShift reports a failed upgrade in place, while a failed replacement only shows by its timeout."""
    canary = next(obj for obj in fleet.objects() if identify(obj) == ("NodePool", "clusters", "canary"))
    admin.delete(*identify(canary))  # the upgrade type cannot change
    fleet.add(admin, {**canary, "spec": {**canary["spec"], "management": {"upgradeType": "InPlace"}}})


def _one_reboot(tour: Tour, operators: Simulator) -> None:
    tour.say("1. One commit gives worker-rt a PerformanceProfile, a Tuned patch and three MachineConfigs.")
    modules = {f"rt/{name}.yaml": _MODULE.replace("MODULE", name) for name in ("sctp", "vfio-pci", "ice")}
    config = _CONFIG.replace("[nodepools]", "[nodepools, rt]") + _WAVES
    tour.add({"gitsync.yaml": config, "rt/profile.yaml": _PROFILE, "rt/patch.yaml": _PATCH, **modules})
    tour.git("commit -m 'Tune worker-rt for low latency'")

    tour.say("2. The operators render it in parts. So the sync pauses the pool until it has them all.")
    with operators:
        tour.gitsync(
            _SYNC, "reboot 2 nodes", "paused until the whole change is rendered", "5 changes written"
        )
    operators.settle()
    counts = operators.reboots()["worker-rt"]
    tour.expect(set(counts.values()) == {1}, f"the nodes did not reboot once each: {counts}")
    tour.say(f"Reboots of the simulated nodes: {', '.join(f'{node}: {n}' for node, n in counts.items())}.")
    tour.gitsync(_SYNC, "nothing written", shown=False)


def _bad_tuning(tour: Tour, operators: Simulator, url: str, told: dict[str, str]) -> None:
    Path("../urls").write_text(f"{url}\n", "utf-8")
    sync = f"{_SYNC} --notify-file ../urls"
    tour.say("3. The NodePools canary and web share a tuning. It gets a bad kernel argument.")
    tour.edit(_WEB, "[sysctl]", f"[bootloader]\ncmdline_new={FAILURE}\n[sysctl]")
    tour.git("commit -am 'Add a kernel argument'")

    tour.say("4. A sync starts the canary wave only.")
    tour.gitsync(sync, "written 1 change, reboots 2 nodes", "waiting 1 change, replaces 12 nodes")

    operators.settle()
    tour.say("5. The simulated canary fails. The next sync holds prod, and reverts the canary.")
    tour.gitsync(sync, "held 1 change, replaces 12 nodes", "is held at commit")

    tour.say("6. Whoever is on call is told. Here that is a receiver on loopback.")
    tour.expect("reverted" in told, "no notification of the revert arrived")
    tour.quote(told["reverted"])

    operators.settle()
    tour.gitsync(sync, "is held at commit", shown=False)
    tour.say("7. The simulated canary recovers, and the commit leaves a receipt.")
    tour.gitsync("report", "(wave canary): degraded", "Rollback to commit")
    tour.expect(not any(operators.reboots()["clusters/web"].values()), "nodes of web were replaced")
    tour.say("The 12 nodes of web were never touched. A fix in Git starts again at the canary.")


def rollout(tour: Tour) -> None:
    tour.say("A real API server with a made-up fleet. Its operators are simulated.")
    _upgrade_canary_in_place(tour.admin)
    operators = Simulator(tour.admin)
    operators.settle()
    tour.begin(_repository(_CONFIG + _WAVES))
    tour.gitsync(_SYNC, "6 changes written", shown=False)
    operators.settle()
    _one_reboot(tour, operators)
    with receiver() as (url, told):
        _bad_tuning(tour, operators, url, told)
