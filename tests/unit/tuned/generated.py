"""Seeded profiles, from few enough words that keys, sections and arguments often collide."""

import os
import re

from gitsync.tuned.ini import parse_profile

_SCRAPS = (
    *("[main]", "[a]", "[ a ]", "[DEFAULT]", "[bootloader]", "[variables]", "[", "]", "[]", "k", "K", "v"),
    *(
        "k=v",
        "j = w",
        "include=",
        "script=",
        "cmdline=",
        "type=",
        "=",
        ":",
        "#",
        " #",
        ";",
        " ;",
        ",",
        "-",
        "+",
    ),
    *('"', "\\", "%", "${", "}", "${k}", "${f:virt_check:", "${i:PROFILE_DIR}", " ", "  ", "\t", "\n ", "\r"),
    *("\r\n", "\x0c", "\x1c", "\x85", "\xa0", "\u2028", "\ufeff", *["\n"] * 8, *["\nk=v", "\nj=w"] * 4),
)
_SIGNS = ("", "", "+", "+ ", "-", "\\-")


def scrambled(random):
    start = random.choice(["", "[a]\nk=", "[main]\ninclude=", "[bootloader]\ncmdline="])
    return start + "".join(random.choices(_SCRAPS, k=random.randrange(14)))


def as_parsed(text):
    """In the form of `oracle.parse`, whose loader also fills in the folder and tidies script paths."""
    profile = parse_profile(text)
    if profile.problems:
        return None

    def loaded(key, value):
        value = re.sub(r"(?<!\\)\$\{i:PROFILE_DIR\}", "", value)
        return os.path.normpath(value) if key == "script" else value

    return [
        [name, [[k, loaded(k, o.value)] for k, o in s.options.items()]]
        for name, s in profile.sections.items()
    ]


class Chains:
    """Makes sets of profiles in which "p0" includes others. `exact` leaves out all that only a node knows."""

    def __init__(self, random, *, exact, version):
        self.random, self.exact = random, exact
        self.words = ["a", "b=1", "b=2", "c=${x}", "${y}", 'q="r  s"', "intel_pstate=disable"]
        self.keys = ["cmdline", "cmdline_a", "cmdline_b"]
        self.variables = ["x", "y", "z"]
        self.values = ["1", "2", "a b=1", "", "${x}", "${z}3"]
        self.controls = ["replace=1", "enabled=false", "drop=cmdline_a", "drop=cmdline, k", "priority=5"]
        self.variable_controls = ["replace=true", *["prepend=true"] * (version >= (2, 28))]
        self.includes = ["-absent", "openshift-node"]
        if not exact:
            self.words += ["skew_tick=1", "${f:virt_check:v:${z}}", "${isolated_cores}", "${managed_irq}"]
            self.keys += ["cmdline_realtime", "cmdline_network_latency"]
            self.variables += ["isolated_cores", "isolated_cores", "isolate_managed_irq", "no_balance_cores"]
            self.values += ["3", "${f:virt_check:4:5}"]
            self.controls += ["uname_regex=aarch64", "cpuinfo_regex=${x}", "drop=cmdline_realtime"]
            self.includes += [
                *(
                    "realtime",
                    "network-latency",
                    "cpu-partitioning",
                    "intel-sst",
                    "aws",
                    "realtime-virtual-host",
                ),
                *("${f:virt_check:p2:p3}", "-provider-${f:exec:cat:provider}", "p3${f:virt_check:,p2:}"),
            ]

    def profiles(self):
        names = ["p0", "p1", "p2", "p3", *([] if self.exact else ["provider-aws"])]
        return {name: self._profile(name) for name in names}

    def edited(self, profiles):
        """The same, but for one line that is removed, moved, added or replaced."""
        name = self.random.choice(list(profiles))
        lines = profiles[name].split("\n")
        at = self.random.randrange(1, len(lines))
        other = self.random.choice(self._profile(name).split("\n"))
        match self.random.randrange(5):
            case 0:
                del lines[at]
            case 1:
                lines[at - 1 : at + 1] = lines[at], lines[at - 1]
            case 2:
                lines.insert(at, other)
            case 3:
                lines[at] = lines[at].replace(" ", "  ").replace("=", " = ", 1) + " # why"
            case _:
                key = lines[at].partition("=")[0]
                lines[at] = f"{key}={self.random.choice(self.values)}" if key in self.variables else other
        return {**profiles, name: "\n".join(lines)}

    def _profile(self, name):
        choice, some = self.random.choice, self._some
        included = some(["p1", "p2", "p3", "p1", "p2", "p0"], 2) + some(self.includes, 2)
        self.random.shuffle(included)
        lines = ["[main]", f"summary={name}", *([f"include={', '.join(included)}"] if included else [])]
        for section in some(
            ["bootloader", "bootloader", "bootloader", "variables", "variables", "more", "vm"], 4
        ):
            lines.append(f"[{section}]")
            if section == "variables":
                lines += [f"{key}={choice(self.values)}" for key in some(self.variables, 4)]
                controls = self.variable_controls
            else:
                lines += ["type=bootloader"] * (section == "more" and self.random.random() < 0.8)
                for key in some([*self.keys, "k"], 3):
                    lines.append(f"{key}={choice(_SIGNS)}{' '.join(some(self.words, 3))}")
                controls = self.controls
            lines += [choice(controls)] * (self.random.random() < 0.25)
        return "\n".join(lines)

    def _some(self, items, most):
        return self.random.choices(items, k=self.random.randint(0, most))
