"""Runs kustomize on a private copy of the files that a build uses."""

import os
import re
import shutil
from collections.abc import Mapping

from gitsync.model.errors import InputError
from gitsync.model.limits import TOTAL_BYTES
from gitsync.runtime.deadline import Deadline
from gitsync.runtime.process import run, scratch
from gitsync.runtime.secrets import redact

_PROGRAMS = {"kustomize": "build", "kubectl": "kustomize", "oc": "kustomize"}
_LONGEST_REASON = 600
# Plugins and Helm are off by default. These stand behind the check for remote references: git has no
# repository and no transport, and the proxy's port does not exist.
_OFFLINE = {
    "GIT_ALLOW_PROTOCOL": "none",
    "GIT_DIR": os.devnull,
    "HTTP_PROXY": "http://offline.invalid:99999",
    "HTTPS_PROXY": "http://offline.invalid:99999",
    "KUBECONFIG": os.devnull,
    "KUBERC": "off",  # it can give kubectl default flags, such as --enable-helm
}


def kustomize(contents: Mapping[str, bytes], kustomization: str, deadline: Deadline) -> bytes:
    folder = os.path.dirname(kustomization) or "."
    command = _command(kustomization)
    # Version managers install programs as scripts that need these two.
    env = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ} | _OFFLINE
    with scratch() as root:
        for path, content in contents.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_bytes(content)
        result = run([*command, root / folder], deadline, f"building {folder}", env=env, limit=TOTAL_BYTES)
    if result.code:
        reason = _reason(result.errors.replace(f"{root}/", "").replace(str(root), "."))
        raise InputError(
            f"kustomize failed: {reason or f'exit status {result.code}'}",
            f"run kustomize build {folder} to try it",
            rule="kustomize-failed",
            file=kustomization,
        )
    return result.output


def _command(kustomization: str) -> list[str]:
    for name, verb in _PROGRAMS.items():
        if found := shutil.which(name):
            return [found, verb]
    raise InputError(
        "this folder needs kustomize, and none of kustomize, kubectl and oc is on PATH",
        "install one of them",
        rule="missing-program",
        file=kustomization,
    )


def _reason(errors: str) -> str:
    """The end of the message: kustomize puts the cause last, after every folder that led to it."""
    text = " ".join(re.sub(r"(?mi)^(# Warning.*|error: )", "", redact(errors)).split())
    return text if len(text) <= _LONGEST_REASON else f"...{text[-_LONGEST_REASON:]}"
