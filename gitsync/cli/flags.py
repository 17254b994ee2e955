"""Every flag, once. Each can also be set by its GITSYNC_* variable."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any

from gitsync.model.durations import parse_duration


@dataclass(frozen=True)
class Flag:
    """A command-line flag. Without a `value` it is a switch. `parse` raises ValueError."""

    name: str
    help: str
    value: str = ""
    parse: Callable[[str], Any] = str
    default: str | None = None

    @property
    def attribute(self) -> str:
        return self.name.replace("-", "_")

    @property
    def variable(self) -> str:
        return f"GITSYNC_{self.attribute.upper()}"


def one_of(*options: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        if text not in options:
            raise ValueError(f"{text!r} is not one of {', '.join(options)}")
        return text

    return parse


def switch(text: str) -> bool:
    return one_of("1", "true", "yes", "0", "false", "no")(text.lower()) in ("1", "true", "yes")


def span(text: str) -> timedelta:
    span = parse_duration(f"{text}s" if text.isdecimal() else text)
    if not span:
        raise ValueError("it must be longer than zero")
    return span


def _label(text: str) -> str:
    if not re.fullmatch(r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?", text):
        raise ValueError(f"{text!r} is not a valid name: use lower-case letters, digits and '-'")
    return text


def _shard(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"([0-9]+)/([0-9]+)", text)
    if not found or int(found[1]) >= int(found[2]):
        raise ValueError(f"{text!r} is not I/N with I from 0 to N-1")
    return int(found[1]), int(found[2])


def _names(text: str) -> tuple[str, ...]:
    return tuple(filter(None, text.split(",")))


def output(*formats: str) -> Flag:
    return Flag(
        "output", f"{', '.join(formats)} (default {formats[0]})", "FORMAT", one_of(*formats), formats[0]
    )


GENERAL = (
    Flag("timeout", "deadline for one pass (default 10m)", "TIME", span, "10m"),
    Flag("log-format", "text or json, on stderr (default text)", "FORMAT", one_of("text", "json"), "text"),
    Flag("verbose", "log more"),
)
SOURCE = (
    Flag("repo", "Git URL or path; a commit is read, never the working tree", "URL"),
    Flag("ref", "branch, tag or commit (default: the remote's HEAD)", "REF"),
    Flag("path", "the folder that holds gitsync.yaml (default .)", "DIR", default="."),
    Flag("cache-dir", "where fetched commits are kept (default ~/.cache/gitsync)", "DIR", Path),
    Flag("token-file", "token for an HTTPS remote; or set GITSYNC_TOKEN", "FILE", Path),
    Flag("git-username", "user name that goes with the token", "NAME"),
    Flag("ca-file", "certificate authority of an HTTPS remote", "FILE", Path),
    Flag("ssh-key-file", "private key for an SSH remote", "FILE", Path),
    Flag("known-hosts-file", "host keys of an SSH remote", "FILE", Path),
    Flag("allowed-signers", "refuse commits not signed by one of these SSH keys", "FILE", Path),
    Flag("gpg-keyring", "refuse commits not signed by one of these GPG keys", "FILE", Path),
)
CLUSTER = (
    Flag("kubeconfig", "default: KUBECONFIG, ~/.kube/config, or the pod's account", "FILE"),
    Flag("context", "kubeconfig context, in place of the cluster's own", "NAME"),
    Flag("cluster", "only these clusters of gitsync.yaml, with commas between", "NAME", _names),
    Flag("name", "the instance: its Lease, record and mark (default gitsync)", "NAME", _label, "gitsync"),
    Flag("state-namespace", "for the Lease and record (default: the pod's, else gitsync)", "NAME", _label),
    Flag("hosted-secrets", "read hosted clusters with their HostedCluster's kubeconfig Secret"),
)
CHECKS = (
    Flag("strict", "treat warnings as errors"),
    Flag("allow-empty", "accept a source without objects, which prunes everything"),
)
SNAPSHOT = Flag("snapshot", "use a saved cluster in place of a live one", "FILE", Path)
COMPARING = (
    Flag("base", "show what changed since the merge base with REF", "REF"),
    Flag("live", "with --base: read the cluster for the impact"),
    SNAPSHOT,
)
RENDERED = (
    Flag("before", "what another tool rendered from the base: a folder or a file", "PATH"),
    Flag("after", "what it rendered from the change, to compare with --before", "PATH"),
)
FORGE = (
    Flag(
        "forge",
        "github, gitlab, gitea or bitbucket",
        "NAME",
        one_of("github", "gitlab", "gitea", "bitbucket"),
    ),
    Flag("forge-url", "root of the forge's API", "URL"),
    Flag("forge-repo", "the repository on the forge", "OWNER/NAME"),
    Flag("forge-token-file", "token for comments and statuses; or set GITSYNC_FORGE_TOKEN", "FILE", Path),
    Flag("forge-ca-file", "certificate authority of the forge", "FILE", Path),
)
WRITER = Flag("writer-kubeconfig", "separate credentials for all writes", "FILE")
WRITING = (
    WRITER,
    Flag("shard", "only every Nth cluster of gitsync.yaml, from position I", "I/N", _shard),
    Flag("lease-duration", "how long a dead writer blocks the next (default 30s)", "TIME", span, "30s"),
    Flag("termination-log", "write the cause of a failure here, for Kubernetes", "FILE", Path),
    Flag("notify-file", "URLs to notify of failures and rollouts, one on each line", "FILE", Path),
)
DETAILED = Flag("detailed-exit-code", "exit 3 when waiting, held, busy or suspended")
ORDER = (
    WRITER,
    Flag("reason", "why, for the record", "TEXT", default=""),
    Flag("by", "who, for the record (default: your login name)", "WHO"),
)
