"""Makes OpenSSH's programs work in a container: any UID, no home, keys mounted by Kubernetes."""

import os
import pwd
import shlex
from pathlib import Path

from gitsync.runtime.flagged import read_file
from gitsync.source.git.settings import GitSettings


def identity(private: Path) -> dict[str, str]:
    """Variables that give this UID a passwd entry if it has none. ssh and ssh-keygen insist on one."""
    try:
        pwd.getpwuid(os.getuid())
    except KeyError:
        (private / "passwd").write_text(f"gitsync:x:{os.getuid()}:{os.getgid()}::{private}:/bin/sh\n")
        (private / "group").write_text(f"gitsync:x:{os.getgid()}:\n")
        return {
            "LD_PRELOAD": "libnss_wrapper.so",
            "NSS_WRAPPER_PASSWD": str(private / "passwd"),
            "NSS_WRAPPER_GROUP": str(private / "group"),
        }
    return {}


def ssh_command(settings: GitSettings, private: Path) -> str:
    """A value for GIT_SSH_COMMAND that never prompts, and never learns a host key."""
    options = ["BatchMode=yes", "StrictHostKeyChecking=yes", "UpdateHostKeys=no", "ControlMaster=no"]
    if settings.ssh_key_file:
        # ssh refuses a key that its group can read, or that lost its last newline on the way into a Secret.
        key = read_file(settings.ssh_key_file, "--ssh-key-file").replace(b"\r\n", b"\n").strip() + b"\n"
        (private / "key").touch(0o600)
        (private / "key").write_bytes(key)
        options += [f'IdentityFile="{private}/key"', "IdentitiesOnly=yes", "IdentityAgent=none"]
    if settings.known_hosts_file:
        (private / "hosts").write_bytes(read_file(settings.known_hosts_file, "--known-hosts-file"))
        options += [f'UserKnownHostsFile="{private}/hosts"', f"GlobalKnownHostsFile={os.devnull}"]
    variables = [f"{name}={shlex.quote(value)}" for name, value in identity(private).items()]
    program = os.environ.get("GIT_SSH_COMMAND") or "ssh"
    return " ".join([*variables, program, *(shlex.quote(f"-o{option}") for option in options)])
