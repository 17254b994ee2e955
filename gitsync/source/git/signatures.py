"""Refuses a commit that no trusted key has signed.

ssh-keygen and gpg are asked directly. `git verify-commit` would judge an SSH key's validity at the commit's
own date, which whoever holds an expired key can choose.
"""

import os
import re
from pathlib import Path

from gitsync.model.desired import Commit
from gitsync.model.errors import InputError, SourceError
from gitsync.runtime.deadline import Deadline
from gitsync.runtime.flagged import read_file
from gitsync.runtime.process import ProcessResult, run, scratch
from gitsync.source.git.failures import remote_failure
from gitsync.source.git.objects import RawObject, describe
from gitsync.source.git.openssh import identity
from gitsync.source.git.settings import GitSettings

_SIGNATURE = re.compile(rb"^(gpgsig(?:-sha256)?) (.*\n(?: .*\n)*)", re.M)
_WHAT = "checking the commit's signature"
_FORGED = "has a signature that does not match it"
_GPG_REFUSALS = {
    b"BADSIG": _FORGED,
    b"REVKEYSIG": "is signed by a revoked key",
    b"EXPKEYSIG": "is signed by an expired key",
    b"EXPSIG": "has an expired signature",
    b"NO_PUBKEY": "is signed by a key that is not in --gpg-keyring",
}


class UntrustedCommit(SourceError):
    def __init__(self, commit: Commit, reason: str) -> None:
        super().__init__(
            f"commit {commit.sha[:12]} {reason}",
            "push a commit that a trusted key has signed",
            rule="untrusted-commit",
        )
        self.commit = commit


def verify(commit: RawObject, settings: GitSettings, deadline: Deadline) -> None:
    if not settings.allowed_signers and not settings.gpg_keyring:
        return
    head, gap, message = commit.content.partition(b"\n\n")
    head += gap[:1]
    field = b"gpgsig" if len(commit.sha) == 40 else b"gpgsig-sha256"
    signatures = [text.replace(b"\n ", b"\n") for name, text in _SIGNATURE.findall(head) if name == field]
    payload = _SIGNATURE.sub(b"", head) + gap[1:] + message
    if len(signatures) != 1:
        raise UntrustedCommit(describe(commit), "has several signatures" if signatures else "is not signed")
    with scratch() as private:
        (private / "signature").write_bytes(signatures[0])
        if signatures[0].startswith(b"-----BEGIN SSH ") and settings.allowed_signers:
            reason = _ssh_refusal(payload, settings.allowed_signers, private, deadline)
        elif signatures[0].startswith(b"-----BEGIN PGP ") and settings.gpg_keyring:
            reason = _gpg_refusal(payload, settings.gpg_keyring, private, deadline)
        else:
            reason = "has a kind of signature for which no keys were given"
    if reason:
        raise UntrustedCommit(describe(commit), reason)


def _environment() -> dict[str, str]:
    return {"PATH": os.environ.get("PATH", os.defpath), "LC_ALL": "C"}


def _ssh_refusal(payload: bytes, signers: Path, private: Path, deadline: Deadline) -> str | None:
    (private / "signers").write_bytes(read_file(signers, "--allowed-signers"))
    env = _environment() | identity(private)

    def keygen(action: str, *arguments: str) -> ProcessResult:
        argv = ["ssh-keygen", "-Y", action, "-f", "signers", "-s", "signature", *arguments]
        return run(argv, deadline, _WHAT, env=env, stdin=payload, cwd=private)

    found = keygen("find-principals")
    if found.code:
        if cannot_start := remote_failure("", found.errors):
            raise cannot_start
        if "expired" in found.errors:
            return _GPG_REFUSALS[b"EXPKEYSIG"]
        return "is signed by a key that is not in --allowed-signers, or not valid yet"
    for principal in found.output.decode(errors="replace").splitlines():
        if not keygen("verify", "-n", "git", "-I", principal).code:
            return None
    return f"{_FORGED}, or its key may not sign commits"


def _gpg_refusal(payload: bytes, keyring: Path, private: Path, deadline: Deadline) -> str | None:
    def gpg(*arguments: str, stdin: bytes) -> tuple[int, list[bytes]]:
        argv = ["gpg", "--homedir", str(private), "--batch", "--no-options", "--no-autostart"]
        argv += ["--trust-model=always", "--status-fd=1", *arguments]
        result = run(argv, deadline, _WHAT, env=_environment(), stdin=stdin, cwd=private)
        return result.code, re.findall(rb"^\[GNUPG:\] (\w+)", result.output, re.M)

    if b"IMPORT_OK" not in gpg("--import", stdin=read_file(keyring, "--gpg-keyring"))[1]:
        raise InputError(f"{keyring} holds no public key", "write it with gpg --export", rule="bad-keyring")
    code, statuses = gpg("--verify", "signature", "-", stdin=payload)
    for status, reason in _GPG_REFUSALS.items():
        if status in statuses:
            return reason
    return None if not code and statuses.count(b"GOODSIG") == 1 else _FORGED
