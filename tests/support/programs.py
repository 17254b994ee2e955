"""The outside programs that tests run. `python -m tests.support.programs` installs them all."""

import functools
import os
import sys
from unittest import mock

from gitsync.sandbox.programs import PACKAGES, Package, find, pinned

_GNUPG = Package("gnupg", "2.5.18", linked=True)
_OPENSSH = Package("openssh", "10.5p1", linked=True)
# These always come from conda-forge, so that every machine tests with the same releases.
_FILES = {
    "actionlint": ("bin", Package("actionlint", "1.7.12")),
    "gitea": ("bin", Package("gitea", "1.25.5")),
    "gpg": ("bin", _GNUPG),
    "gpgconf": ("bin", _GNUPG),
    "helm": ("bin", Package("kubernetes-helm", "4.2.0")),
    "kubectl": ("bin", PACKAGES["kubectl"]),
    "kustomize": ("bin", Package("kustomize", "5.8.1")),
    "libnss_wrapper.so": ("lib", Package("nss_wrapper", "1.1.16")),
    "oc": ("bin", Package("openshift-cli", "4.20.2")),
    "openssl": ("bin", Package("openssl", "3.6.5", linked=True)),
    "ssh": ("bin", _OPENSSH),
    "ssh-keygen": ("bin", _OPENSSH),
    "sshd": ("bin", _OPENSSH),
}
# What git, gitsync and the tests run by name. Every test finds these first on its PATH.
ON_PATH = ("gpg", "gpgconf", "openssl", "ssh", "ssh-keygen")
# Tests run without the user's proxy settings, and some with another home, but a download needs the real ones.
_ENVIRONMENT = dict(os.environ)


@functools.cache
def program(name):
    progress = functools.partial(print, file=sys.stderr)
    with mock.patch.dict(os.environ, _ENVIRONMENT, clear=True):
        if name not in _FILES:
            return find(name, progress)
        folder, package = _FILES[name]
        return pinned(f"{folder}/{name}", package, progress)


if __name__ == "__main__":
    for each in {**PACKAGES, **_FILES}:
        program(each)
