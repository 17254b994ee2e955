"""Builds sources, clusters and deadlines from a command's settings."""

import os
import sys
from argparse import Namespace
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from gitsync.cluster import snapshot
from gitsync.cluster.access import pod_namespace
from gitsync.model.errors import InputError
from gitsync.model.limits import TOTAL_BYTES
from gitsync.model.live import LiveState
from gitsync.model.record import Instance
from gitsync.runtime.deadline import Deadline
from gitsync.runtime.flagged import read_file
from gitsync.runtime.secrets import keep_secret, redact
from gitsync.source.git.settings import GitSettings
from gitsync.sync.clusters import Clusters
from gitsync.sync.sources import (
    FolderSource,
    GitSource,
    Loaded,
    RenderedFile,
    Source,
    StreamSource,
    load_rendered,
)

if TYPE_CHECKING:
    from gitsync.forge.context import ForgeSettings

_TERMINATION_BYTES = 4096


def deadline(settings: Namespace) -> Deadline:
    return Deadline(settings.timeout.total_seconds(), settings.stop)


def secret(path: Path | None, flag: str, variable: str = "") -> str | None:
    """From the file, else from the variable. It is never a flag's value, as anyone can read those."""
    if path is None:
        return keep_secret(os.environ.get(variable, "").strip()) or None
    if value := read_file(path, flag).decode("utf-8-sig", "replace").strip():
        return keep_secret(value)
    raise InputError(f"{path} is empty", f"put the secret there, or leave out {flag}", rule="unreadable")


def git_settings(settings: Namespace) -> GitSettings:
    if not settings.repo:
        raise InputError("there is no repository to sync from", "pass --repo URL, or a path", rule="usage")
    return GitSettings(
        settings.repo,
        settings.ref,
        settings.cache_dir,
        secret(settings.token_file, "--token-file", "GITSYNC_TOKEN"),
        settings.git_username,
        settings.ca_file,
        settings.ssh_key_file,
        settings.known_hosts_file,
        settings.allowed_signers,
        settings.gpg_keyring,
    )


def source(settings: Namespace, path: str | None = None) -> Source:
    """`path` is the command's operand. With --repo it is a folder in that repository."""
    if path == "-":
        return StreamSource(sys.stdin.buffer.read(TOTAL_BYTES + 1))
    if settings.repo:
        return GitSource(git_settings(settings), path or settings.path)
    if settings.ref or settings.allowed_signers or settings.gpg_keyring:
        raise InputError(
            "a working tree has no ref and no signature", "add --repo . to read a commit", rule="usage"
        )
    return FolderSource(Path(path or settings.path))


def rendered(settings: Namespace, deadline: Deadline) -> Loaded | None:
    """What --before and --after name, if they are given."""
    before, after = settings.before, settings.after
    if before is None and after is None:
        return None
    if not before or not after or before == after == "-":
        raise InputError("--before and --after go together", "give each a folder or a file", rule="usage")
    if settings.base or settings.operand:
        cause = "--before and --after name both sides, so there is no use for --base or a path"
        raise InputError(cause, "leave those out", rule="usage")
    return load_rendered(_side(before, "--before"), _side(after, "--after"), settings.cluster or (), deadline)


def _side(name: str, flag: str) -> Path | RenderedFile:
    if name == "-":
        return RenderedFile("<stdin>", sys.stdin.buffer.read(TOTAL_BYTES + 1))
    path = Path(name)
    return path if path.is_dir() else RenderedFile(name, read_file(path, flag))


def clusters(settings: Namespace) -> Clusters:
    lease = getattr(settings, "lease_duration", None)
    return Clusters(
        Instance(settings.name, settings.state_namespace or pod_namespace() or Instance.namespace),
        settings.kubeconfig,
        getattr(settings, "writer_kubeconfig", None),
        settings.context,
        settings.cluster or (),
        getattr(settings, "shard", None),
        max(1, round(lease.total_seconds())) if lease else Clusters.lease_seconds,
        settings.hosted_secrets,
    )


def snapshots(settings: Namespace) -> dict[str, LiveState] | None:
    file = settings.snapshot
    return snapshot.loads(read_file(file, "--snapshot"), str(file)) if file else None


def forge_settings(settings: Namespace) -> "ForgeSettings":
    from gitsync.forge.context import ForgeSettings

    token = secret(settings.forge_token_file, "--forge-token-file", "GITSYNC_FORGE_TOKEN")
    pr, sha = getattr(settings, "pr", None), getattr(settings, "sha", None)
    return ForgeSettings(
        settings.forge, settings.forge_url, settings.forge_repo, token, settings.forge_ca_file, pr, sha
    )


def write_termination_log(settings: Namespace, text: str) -> None:
    """The termination message, which `kubectl describe pod` shows."""
    if path := getattr(settings, "termination_log", None):
        with suppress(OSError):
            path.write_bytes(redact(text).encode(errors="replace")[:_TERMINATION_BYTES])
