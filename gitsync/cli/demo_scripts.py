"""What the two demos do and say."""

from gitsync.cli import console
from gitsync.cli.demo import Tour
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
  waves:
    - {name: canary, selector: {matchLabels: {tier: canary}}}
    - {name: rest}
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


def rollout(tour: Tour) -> None:
    tour.say("A real API server with a made-up fleet. Its operators are simulated.")
    _upgrade_canary_in_place(tour.admin)
    operators = Simulator(tour.admin)
    operators.settle()
    tour.begin(_repository(_CONFIG + _WAVES))
    tour.gitsync(_SYNC, "6 changes written", shown=False)
    operators.settle()

    tour.say("1. The pools canary and web share a tuning. It gets a bad kernel argument.")
    tour.edit(_WEB, "[sysctl]", f"[bootloader]\ncmdline_new={FAILURE}\n[sysctl]")
    tour.git("commit -am 'Add a kernel argument'")

    tour.say("2. A sync starts the canary wave only.")
    tour.gitsync(_SYNC, "written 1 change, reboots 2 nodes", "waiting 1 change, replaces 12 nodes")

    operators.settle()
    tour.say("3. The simulated canary fails, so the next sync holds the rest.")
    tour.gitsync(_SYNC, "held 1 change, replaces 12 nodes", "0 of 1 change written")

    tour.say("4. The status says why.")
    tour.gitsync("status", "held: NodePool clusters/canary is degraded")

    tour.say("5. A revert may always enter the stuck wave.")
    tour.git("revert --no-edit HEAD")
    tour.gitsync(_SYNC, "0 added, 1 modified", "1 change written")

    operators.settle()
    tour.say("6. The simulated canary recovers. The 12 nodes of web were never touched.")
    tour.gitsync(
        f"{_SYNC} --detailed-exit-code", "finished: clusters/batch, clusters/canary", "nothing written"
    )
