"""What is known of a machine, and the parts of a profile that this decides."""

import re
from typing import NamedTuple

_ARCHITECTURES = {"amd64": "x86_64", "arm64": "aarch64", "ppc64le": "ppc64le", "s390x": "s390x"}
_VENDORS = {"intel": "GenuineIntel", "amd": "AuthenticAMD"}
# The machines that one of unknown make may be.
MAKES = ("intel", "amd", "arm")
PROVIDER_INCLUDE = "${f:exec:cat:/var/lib/ocp-tuned/provider}"
ALWAYS, NEVER = "(?#always)", "(?!)"
_CHECK = re.compile(r"\$\{f:lscpu_check:([^${}]*)\}")
_PREFIX = re.compile(r"\^?(?:(?:Architecture|Vendor ID)\\:\\s[*+])?")
_UNAME = re.compile(r"^([ \t]*uname_regex[ \t]*=[ \t]*)(\w+)[ \t]*$", re.MULTILINE)


class Host(NamedTuple):
    """A node's architecture as Kubernetes names it, its CPU vendor, and its cloud. None is unknown."""

    architecture: str | None = None
    vendor: str | None = None
    provider: str | None = None

    def assuming(self, make: str) -> "Host":
        """This machine, with what is unknown about it filled in for one of MAKES."""
        architecture = self.architecture or ("arm64" if make == "arm" and not self.vendor else "amd64")
        vendor = self.vendor or ("other" if architecture != "amd64" else "amd" if make == "amd" else "intel")
        return Host(architecture, vendor, self.provider)

    def _is(self, word: str) -> bool | None:
        if word in _ARCHITECTURES.values() and self.architecture:
            return _ARCHITECTURES.get(self.architecture) == word
        return _VENDORS.get(self.vendor) == word if word in _VENDORS.values() and self.vendor else None

    def _checked(self, call: re.Match[str]) -> str:
        """The function takes pairs of a pattern and a result, and perhaps a last result for no match."""
        fields = re.split(r"(?<!\\):", call[1])
        for pattern, result in zip(fields[::2], fields[1::2], strict=False):
            holds = self._is(_PREFIX.sub("", pattern, count=1))
            if holds is not False:
                return result if holds else call[0]
        return fields[-1] if len(fields) % 2 else ""

    def _conditioned(self, line: re.Match[str]) -> str:
        holds = self._is(line[2]) if line[2] in _ARCHITECTURES.values() else None
        return line[0] if holds is None else line[1] + (ALWAYS if holds else NEVER)

    def applied_to(self, text: str) -> str:
        """A profile's text with all worked out that this decides. Each line stays where it is."""
        if self.provider is not None:
            text = text.replace(PROVIDER_INCLUDE, self.provider)
        return _UNAME.sub(self._conditioned, _CHECK.sub(self._checked, text))


UNKNOWN_HOST = Host()


def depends_on_host(name: str, text: str | None) -> bool:
    """Whether it matters for a profile, or for its being loaded, what machine it runs on."""
    return name.startswith("provider-") or any(
        word in (text or "") for word in ("lscpu_check", "uname_regex")
    )
