"""demo and sandbox: the commands that start a local API server."""

import logging
import shlex
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from gitsync.cli import console, demo_scripts
from gitsync.cli.demo import touring_on
from gitsync.model.errors import GitsyncError, Stopped
from gitsync.model.words import counted, listed
from gitsync.sandbox.programs import SandboxError
from gitsync.sandbox.server import Server
from gitsync.sandbox.simulator.simulator import Simulator

log = logging.getLogger(__name__)
_GLANCE = 0.1
_STEP_SECONDS = 1.0  # slow enough to follow a simulated rollout with `gitsync status`


@contextmanager
def _server(settings: Namespace) -> Iterator[Server]:
    def progress(text: str) -> None:
        if settings.stop.is_set():
            raise Stopped("interrupted")
        log.info("%s", text)

    try:
        with Server(progress=progress) as server:
            yield server
    except GitsyncError:
        # Ctrl-C also reaches a download, which then seems to have failed.
        if settings.stop.is_set():
            raise Stopped("interrupted") from None
        raise


def demo(settings: Namespace) -> int:
    with _server(settings) as server, touring_on(server, settings.stop) as tour:
        (demo_scripts.rollout if settings.rollout else demo_scripts.main_job)(tour)
    return console.FINE


def sandbox(settings: Namespace) -> int:
    with _server(settings) as server, ExitStack() as running:
        log.info("The sandbox at %s has %s", server.url, counted(len(server.admin.list("CoreNode")), "node"))
        for kind in ("MachineConfigPool", "NodePool"):
            log.info("  %ss: %s", kind, listed(obj["metadata"]["name"] for obj in server.admin.list(kind)))
        if settings.simulate:
            running.enter_context(Simulator(server.admin, interval=_STEP_SECONDS))
            log.info("Its operators are simulated.")
        else:
            log.info("No operator runs; --simulate adds simulated ones.")
        log.info("Paste the next line into another terminal. Ctrl-C ends the sandbox and deletes it.")
        console.show(f"export KUBECONFIG={shlex.quote(str(server.kubeconfig))}\n")
        while not settings.stop.is_set():
            if ended := server.ended():
                raise SandboxError(f"{ended} has ended", "start the sandbox again")
            time.sleep(_GLANCE)
    return console.FINE
