"""Turns what git and ssh write to stderr into a cause and a fix."""

import os
import re

from gitsync.model.errors import SourceError
from gitsync.runtime.secrets import redact

LOGIN_REFUSED = r"Authentication failed|could not read (Username|Password)|returned error: 40[13]"


def complaint(errors: str) -> str:
    """What a program wrote to stderr, as one short line that is safe to show."""
    lines = (
        line.strip().removeprefix("fatal: ").removeprefix("error: ") for line in redact(errors).splitlines()
    )
    text = "; ".join([line.rstrip(".") for line in lines if line][:3])[:400]
    return "".join(letter if letter.isprintable() else "?" for letter in text) or "no reason given"


def remote_failure(url: str, errors: str) -> SourceError | None:
    """The cause, if it lies with the remote or the way there, so that a new cache would not help."""

    def said(pattern: str) -> bool:
        return bool(re.search(pattern, errors, re.I))

    if said("No user exists for uid"):
        return SourceError(
            f"ssh does not start, because UID {os.getuid()} has no passwd entry",
            "install nss_wrapper (libnss-wrapper on Debian)",
            rule="missing-program",
        )
    if said(r"ssh: (command )?not found"):
        return SourceError("there is no ssh program on PATH", "install OpenSSH", rule="missing-program")
    if said("Host key verification failed"):
        state = "differs from the known one" if said("HAS CHANGED") else "is not known"
        return SourceError(
            f"the host key of {url} {state}",
            "check the server's fingerprint, then put its key in --known-hosts-file",
            rule="unknown-host-key",
        )
    if said(r"unable to access .*': .*(certificate|CAfile|CA cert)"):
        reason = complaint(errors.rpartition("': ")[2])
        return SourceError(
            f"the certificate of {url} is not trusted: {reason}",
            "check the host name, and give its CA with --ca-file",
            rule="untrusted-certificate",
        )
    if said(r"Permission denied \("):
        return SourceError(
            f"{url} refused the SSH key",
            "give --ssh-key-file a private key that has no passphrase and may read the repository",
            rule="bad-credentials",
        )
    if said(LOGIN_REFUSED):
        return SourceError(
            f"{url} refused the credentials, or needs some",
            "check --token-file and --git-username, and that the token may read the repository",
            rule="bad-credentials",
        )
    if said(r"returned error: 30\d"):
        return SourceError(
            f"{url} redirects, and a token never follows a redirect",
            "use the URL that it leads to, which often ends in .git",
            rule="redirected",
        )
    if said(
        r"repository .*not found|not appear to be a git repo|not exported|could not be found|Cannot find repo"
    ):
        return SourceError(
            f"there is no Git repository at {url}",
            "check --repo; a server may also hide a repository that the credentials cannot read",
            rule="no-repository",
        )
    if said(r"unable to (access 'http|connect|look up)|ssh: (connect to|Could not resolve)|kex_exchange"):
        return SourceError(
            f"cannot reach {url}: {complaint(errors)}",
            "check the URL and the network",
            rule="remote-unreachable",
        )
    return None


def failure(url: str, errors: str) -> SourceError:
    return remote_failure(url, errors) or SourceError(
        f"git could not fetch {url}: {complaint(errors)}", "try git ls-remote with the same URL"
    )
