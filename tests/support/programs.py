"""The outside programs that tests run. `python -m tests.support.programs` installs them all."""

import functools
import os
import sys
from unittest import mock

from gitsync.sandbox.programs import PACKAGES, Package, find

_PACKAGES = {
    **PACKAGES,
    "actionlint": Package("actionlint", "1.7.12"),
    "gitea": Package("gitea", "1.25.5"),
    "helm": Package("kubernetes-helm", "4.2.0"),
    "kustomize": Package("kustomize", "5.8.1"),
    "oc": Package("openshift-cli", "4.20.2"),
}
# Tests run without the user's proxy settings, but a download needs them.
_PROXIES = {name: value for name, value in os.environ.items() if name.lower().endswith("_proxy")}


@functools.cache
def program(name):
    with mock.patch.dict(os.environ, _PROXIES):
        return find(name, functools.partial(print, file=sys.stderr), _PACKAGES)


if __name__ == "__main__":
    for each in _PACKAGES:
        print(program(each))
