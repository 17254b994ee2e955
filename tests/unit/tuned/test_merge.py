"""Include chains, kernel arguments and their basis. Profiles are written with "|" for a line break."""

import pytest

from gitsync.tuned.cmdline import Argument
from gitsync.tuned.includes import Include, includes
from gitsync.tuned.ini import parse_profile
from gitsync.tuned.merge import resolve
from gitsync.tuned.sections import Setting
from gitsync.tuned.stock import generated_by

OPAQUE = generated_by("x")
GENERATED = "openshift-node-performance-x"
LATENCY = "<arguments of network-latency>"
OTHERS = {
    "base": "[variables]|v=1|[bootloader]|cmdline_a=a b|cmdline_c=c=${v}",
    "quiet": "[sysctl]|k=1",
    "quiet-rt": "[sysctl]|k=2",
}


def resolved(text, **others):
    """`text` starts with the value of its include, if it has one."""
    profiles = {**OTHERS, "p": text if text.startswith("[") else f"[main]|include={text}", **others}
    return resolve("p", {name: text.replace("|", "\n") for name, text in profiles.items()}, OPAQUE)


def names(result):
    return [name for name, _ in result.chain]


def test_includes_are_not_split_inside_a_function():
    profile = parse_profile("[main]\ninclude=a , -b;\n c${f:x:${y}:,d:}")
    assert includes(profile) == (
        Include("a", False, False),
        Include("b", True, False),
        Include("c${f:x:${y}:,d:}", False, True),
    )


def test_settings_and_arguments_name_their_source():
    result = resolved("base,quiet,network-latency|[sysctl]|j=2|[vm]|enabled=no|k=1|[bootloader]|cmdline_a=z")
    assert names(result) == ["base", "quiet", "latency-performance", "network-latency", "p"]
    assert result.settings["sysctl"] == {"k": Setting("1", "quiet", 2), "j": Setting("2", "p", 4)}
    assert list(result.settings) == ["variables", "bootloader", "sysctl"]
    assert result.arguments == (
        Argument("z", "p", 9),
        Argument("c=1", "base", 5),
        Argument(LATENCY, "network-latency", 0),
    )


def test_scripts_accumulate():
    result = resolved("q|[script]|script=b.sh", q="[script]|script=a.sh")
    assert result.settings["script"]["script"].value == "a.sh\nb.sh"


@pytest.mark.parametrize(
    ("text", "cmdline"),
    [
        ("base|[bootloader]|cmdline=+d|cmdline_e=\\-e|cmdline_f=", ["a", "b", "c=1", "d", "-e"]),
        ("base|[bootloader]|cmdline=-a c=1|cmdline_again=a", ["b", "c=1", "a"]),
        ("base|[bootloader]|drop=cmdline_a|[variables]|v=2 3", ["c=2", "3"]),
        ("base|[bootloader]|replace=true|cmdline=d", ["d"]),
        ("base|[bootloader]|enabled=false", []),
        ("base|[bootloader]|type=sysctl", []),
        ("base|[x]|type=bootloader|cmdline=d", ["d"]),
        ("base|[x]|type=bootloader|priority=-1|cmdline=d", ["a", "b", "c=1"]),
        ("base|[x]|type=variables|prepend=1|w=2|[variables]|v=${w}", ["a", "b", "c=2"]),
        ('[bootloader]|cmdline="a b"', ["a", "b"]),
        ('[bootloader]|cmdline=a="b c" d', ['a="b c"', "d"]),
        ("[bootloader]|cmdline=${i:PROFILE_DIR}", ["/var/lib/ocp-tuned/profiles/p"]),
        ("realtime", [LATENCY, "<arguments of realtime>"]),
        ("realtime|[bootloader]|cmdline_realtime=a", [LATENCY, "a"]),
        ("cpu-partitioning|[x]|type=bootloader|cmdline=a", [LATENCY, "<arguments of cpu-partitioning>"]),
        ("aws", ["<arguments of aws>"]),
        (f"{GENERATED}|[bootloader]|cmdline=a", [f"<arguments of {GENERATED}>", "a"]),
        ("openshift-node,quiet${f:virt_check:-rt:}|[bootloader]|cmdline=a", ["a"]),
    ],
)
def test_exact_arguments(text, cmdline):
    result = resolved(text)
    assert (list(result.cmdline), result.doubts) == (cmdline, ())


@pytest.mark.parametrize(
    ("text", "token", "doubt"),
    [
        ("[bootloader]|cmdline=a=${f:exec:echo:b c}", "a=${f:exec:echo:b c}", "function"),
        ("[variables]|v=1|include=/etc/v|[bootloader]|cmdline=${v}", "${v}", "variable"),
        ("[bootloader]|uname_regex=x86|cmdline=a", "a", "uname_regex"),
        ("[bootloader]|cmdline=a| b", "b", "line break"),
        ("${f:virt_check:base:quiet}", "c=1", "include"),
        ("ba${f:exec:x}", "c=1", "include"),
        ("network-latency|[bootloader]|cmdline=-skew_tick=1", LATENCY, "removed"),
    ],
)
def test_doubts(text, token, doubt):
    result = resolved(text)
    assert token in result.cmdline
    assert [doubt in each for each in result.doubts] == [True]


@pytest.mark.parametrize(
    "include",
    ["base", "openshift-node", "realtime", "${f:virt_check:base:realtime}", "-${f:exec:x}"],
)
@pytest.mark.parametrize(
    "edit",
    [
        "{}|summary=s|# why|[sysctl]|k=9|[bootloader]|cmdline_z=z  y",
        "{}|[variables]|unrelated=1|[bootloader]|cmdline_z=z y",
        "{},quiet|[bootloader]|cmdline_z=z y",
        "{},quiet${{f:virt_check:-rt:}}|[bootloader]|cmdline_z=z y",
        "{}|[bootloader]|cmdline_renamed=+z y|initrd_add_img=/x",
    ],
)
def test_harmless_edits_keep_the_basis(include, edit):
    profiles = {name: text.replace("|", "\n") for name, text in OTHERS.items()}
    before, after = (
        resolve("p", profiles | {"p": f"[main]|include={text.format(include)}".replace("|", "\n")})
        for text in ("{}|[bootloader]|cmdline_z=z y", edit)
    )
    assert before.basis == after.basis != ()


def test_a_renamed_profile_keeps_the_basis():
    text = "[main]\ninclude=realtime\n[variables]\nisolated_cores=1\n[bootloader]\ncmdline=${f:x}"
    assert resolve("old", {"old": text}).basis == resolve("new", {"new": text}).basis


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        ("realtime|[variables]|isolated_cores=%s", "1", "2"),
        ("realtime|[variables]|prepend=1|v=%s|[w]|type=variables|isolated_cores=${v}", "1", "2"),
        ("realtime|[variables]|include=%s", "/a", "/b"),
        ("cpu-partitioning-powersave|[variables]|no_balance_cores=%s", "1", "2"),
        ("realtime|[bootloader]|cmdline=-%s", "nosoftlockup", "skew_tick=1"),
        ("realtime|[bootloader]|%s=a", "cmdline_realtime", "cmdline_own"),
        (GENERATED + "|[bootloader]|%s=a", "cmdline_pstate", "cmdline_own"),
        (GENERATED + "|[variables]|any=%s", "1", "2"),
        ("[variables]|a=%s|b=${f:strip:${a}}|[bootloader]|cmdline=${b}", "1", "2"),
        ("[variables]|a=%s|b=a|[bootloader]|cmdline=${${b}}", "1", "2"),
        ("[variables]|a=%s|[bootloader]|cpuinfo_regex=${a}|cmdline=a", "Intel", "AMD"),
        ("${f:virt_check:%s}", "base:quiet", "quiet:base"),
        ("-${v}|[variables]|v=%s", "base", "quiet"),
        ("base,%s", "absent", "quiet"),
        ("base|%s", "broken", "# mended"),
        ("[bootloader]|cmdline=%s", "a b", "b a"),
    ],
)
def test_edits_that_may_change_the_arguments_change_the_basis(text, old, new):
    assert resolved(text % old).basis != resolved(text % new).basis


@pytest.mark.parametrize("include", ["openshift-node", GENERATED])
def test_provider_profiles_are_followed(include):
    loud = {"provider-aws": "[bootloader]|cmdline=a"}
    result = resolved(include, **loud)
    assert "a" in result.cmdline and "base" not in names(result)
    assert result.basis != resolved(include).basis
    assert result.basis == resolved(include, **loud, **{"provider-gcp": "[sysctl]|k=1"}).basis


def test_a_computed_include_brings_only_what_it_could_name():
    assert names(resolved("quiet${f:regex_search_ternary:${f:exec:uname:-r}:rt:-rt:}")) == [
        "quiet-rt",
        "quiet",
        "p",
    ]
    assert names(resolved("${f:lscpu_check:Vendor\\: A:base:B:absent:quiet}")) == ["base", "quiet", "p"]
    anything = resolved("${v}")
    assert {"base", "realtime", GENERATED} <= set(names(anything))
    assert (anything.missing, anything.cycle) == ((), ())


def test_too_many_outcomes_still_tell_arguments_from_sysctls():
    def basis(argument, sysctl):
        return resolved(f"${{a}},${{b}}|[bootloader]|cmdline={argument}|[sysctl]|k={sysctl}").basis

    assert basis("a", 1) == basis("a", 2) != basis("b", 1)


def test_missing_broken_and_cycles():
    result = resolved("q,-optional,absent", q="[main]|include=r", r="[main]|include=q|oops")
    assert (result.missing, result.broken, result.cycle) == ((("absent", "p"),), ("r",), ("q", "r", "q"))
    assert resolve("balanced absent", {}).missing == (("absent", None),)
    assert resolved("p").cycle == ("p", "p")
    assert resolved("quiet,q", q="[main]|include=quiet").cycle == ()


def test_a_custom_profile_can_include_the_stock_one_that_it_hides():
    text = "[main]\ninclude=balanced"
    result = resolve("balanced", {"balanced": text})
    assert (result.chain, result.cycle) == ((("balanced", None), ("balanced", text)), ())


def test_a_long_chain():
    profiles = {f"p{n}": f"[main]\ninclude=p{n + 1}\n[bootloader]\ncmdline{n}=a{n}" for n in range(5000)}
    result = resolve("p0", profiles | {"p5000": ""})
    assert result.cmdline == tuple(f"a{n}" for n in reversed(range(5000)))


def test_variables_that_double_each_other_stay_unexpanded():
    doubling = "|".join(f"v{n + 1}=${{v{n}}}${{v{n}}}" for n in range(100))
    assert resolved(f"[variables]|v0=a|{doubling}|[bootloader]|cmdline=${{v100}}").cmdline == ("${v100}",)


def test_thousands_of_variables_and_conditional_sections():
    variables = "|".join(f"v{n}={n}" for n in range(2000))
    sections = "|".join(f"[s{n}]|type=bootloader|uname_regex=a|cmdline=${{v{n}}}" for n in range(2000))
    assert resolved(f"[variables]|{variables}|{sections}").cmdline == tuple(map(str, range(2000)))
