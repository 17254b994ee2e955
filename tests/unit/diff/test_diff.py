"""`diff --base` as a reviewer reads it: exact text, and the paths in JSON."""

import base64
import gzip
import re
import textwrap
from urllib.parse import quote

import pytest

from gitsync.yaml.writer import dump
from tests.support.manifests import config_map, kata, machine_config, manifest, pool, profile, tuned
from tests.support.results import rules


@pytest.fixture
def diff(offline):
    def run(before, after, *flags):
        offline.write("a.yaml", before)
        offline.commit()
        offline.write("a.yaml", after)
        return offline.run("diff", "--base", "HEAD", *flags)

    return run


@pytest.fixture
def changes(diff):
    """The one change that the JSON has, as whether it is cosmetic, and its fields."""

    def run(before, after):
        (change,) = diff(before, after, "-o", "json").json["changes"]
        fields = [(f["op"], "/".join(f["path"]), f["old"], f["new"]) for f in change["fields"]]
        return "cosmetic" if change["cosmetic"] else fields

    return run


def first_section(result):
    return result.out.partition("\n\n")[0] + "\n"


def marked(result):
    """The lines that a line diff adds or removes."""
    return re.findall(r"(?m)^ +([-+] .*)", result.out)


def text(block):
    return textwrap.dedent(block).removeprefix("\n")


def hosted(data, name="web"):
    return [config_map(name, tuned("web", data)), pool(name, [name])]


def with_spec(obj, **spec):
    return obj | {"spec": obj["spec"] | spec}


def ignition(**config):
    return machine_config("app", config={"ignition": {"version": "3.2.0"}, **config})


def file(source, path="/etc/app.conf", **contents):
    return ignition(storage={"files": [{"path": path, "contents": {"source": source, **contents}}]})


def plain(content):
    return {"source": f"data:,{quote(content)}"}


def encoded(content):
    return {"source": f"data:text/plain;charset=utf-8;base64,{base64.b64encode(content.encode()).decode()}"}


def zipped(content):
    packed = base64.b64encode(gzip.compress(content.encode(), mtime=0)).decode()
    return {"source": f"data:;base64,{packed}", "compression": "gzip"}


RATIO_55, RATIO_40 = (profile({"vm.dirty_ratio": n}) for n in (55, 40))


def test_the_text_descends_to_the_key(diff):
    result = diff(hosted(RATIO_55), hosted(profile({"vm.dirty_ratio": 40}, "hugepagesz=2M hugepages=50")))
    assert result.code == 1
    assert result.out == text("""
        ~ ConfigMap clusters/web                                 a.yaml:9
            Tuned web, profile web
              modified  [sysctl] vm.dirty_ratio   55 -> 40
              added     [bootloader] cmdline_own  hugepagesz=2M hugepages=50

        Impact
          may replace  ? nodes  NodePool clusters/web
                                  kernel arguments: +hugepagesz=2M +hugepages=50
                                  size and upgrade type unknown: no cluster was
                                  consulted

        0 added, 1 modified, 0 removed, 1 unchanged
    """)


def test_the_json_descends_to_the_key(diff):
    report = diff(hosted(RATIO_55), hosted(RATIO_40), "-o", "json").json
    (change,) = report["changes"]
    path = ["data", "tuning", "spec", "profile", "web", "data", "sysctl", "vm.dirty_ratio"]
    assert report["summary"] == {"added": 0, "modified": 1, "removed": 0, "released": 0, "unchanged": 1}
    assert (
        change.items()
        >= {
            "cluster": "default",
            "action": "modified",
            "kind": "ConfigMap",
            "namespace": "clusters",
            "name": "web",
            "file": "a.yaml",
            "cosmetic": False,
        }.items()
    )
    assert [{key: f[key] for key in ("op", "old", "new", "path")} for f in change["fields"]] == [
        {"op": "modified", "old": "55", "new": "40", "path": path}
    ]
    assert [
        {key: each[key] for key in ("pool", "effect", "count", "nodes")} for each in report["impact"]
    ] == [{"pool": "clusters/web", "effect": "retune", "count": None, "nodes": []}]


def test_the_same_objects_in_another_layout_are_no_change(diff):
    result = diff(tuned("web"), "# why\n" + dump(tuned("web")))
    assert (result.code, result.out) == (0, "0 added, 0 modified, 0 removed, 1 unchanged\n")


def _profiles(*pairs):
    return with_spec(tuned("a"), profile=[{"name": name, "data": data} for name, data in pairs])


def _rules(*pairs):
    rules = [{"profile": name, "priority": priority} for name, priority in pairs]
    return with_spec(_profiles(("a", RATIO_55), ("b", RATIO_55)), recommend=rules)


def _expressions(*pairs):
    return kata(
        kataConfigPoolSelector={
            "matchExpressions": [
                {"key": key, "operator": "In", "values": list(values)} for key, values in pairs
            ]
        }
    )


def _pages(*pairs):
    spec = {
        "cpu": {"reserved": "0", "isolated": "1"},
        "nodeSelector": {"node-role.kubernetes.io/worker": ""},
        "hugepages": {"pages": [{"size": size, "count": count} for size, count in pairs]},
    }
    return manifest("performance.openshift.io/v2", "PerformanceProfile", "fast", spec=spec)


def _units(*pairs):
    return ignition(systemd={"units": [{"name": name, "enabled": enabled} for name, enabled in pairs]})


IDENTITIES = {
    "profiles": (
        _profiles(("a", RATIO_55), ("b", RATIO_55)),
        _profiles(("b", RATIO_40), ("a", RATIO_55)),
        [("modified", "spec/profile/b/data/sysctl/vm.dirty_ratio", "55", "40")],
    ),
    "rules": (
        _rules(("a", 10), ("b", 20)),
        _rules(("b", 25), ("a", 10)),
        [("modified", "spec/recommend/b/priority", 20, 25)],
    ),
    "rules of one priority": (
        _rules(("a", 10), ("b", 10)),
        _rules(("b", 10), ("a", 10)),
        [("modified", "spec/recommend/(order)", ["a", "b"], ["b", "a"])],
    ),
    "references": (
        pool("web", ["a", "b"]),
        pool("web", ["c", "b", "a"]),
        [("added", "spec/tuningConfig/c", None, "c")],
    ),
    "match expressions": (
        _expressions(("a", "12"), ("b", "1")),
        _expressions(("b", "2"), ("a", "21")),
        [("modified", "spec/kataConfigPoolSelector/matchExpressions/b In", ["1"], ["2"])],
    ),
    "hugepage sizes": (
        _pages(("2M", 8)),
        _pages(("1G", 1), ("2M", 8)),
        [("added", "spec/hugepages/pages/1G/count", None, 1)],
    ),
    "files": (
        machine_config("m", files={"/a": 1, "/b": 2}),
        machine_config("m", files={"/b": 3, "/a": 1}),
        [("modified", "spec/config/storage/files//b/contents", "2", "3")],
    ),
    "units": (
        _units(("a.service", True), ("b.service", True)),
        _units(("b.service", False), ("a.service", True)),
        [("modified", "spec/config/systemd/units/b.service/enabled", True, False)],
    ),
}


@pytest.mark.parametrize("name", IDENTITIES)
def test_lists_are_matched_by_identity(name, changes):
    before, after, expected = IDENTITIES[name]
    assert changes(before, after) == expected


def test_kernel_arguments_go_token_by_token(diff):
    before, after = (
        [
            tuned("web", profile(cmdline=line), role="worker"),
            machine_config("m", kernelArguments=line.split()),
        ]
        for line in ("quiet hugepages=8 nosmt", "hugepages=50 nosmt")
    )
    assert first_section(diff(before, after)) == text("""
        ~ MachineConfig m                                        a.yaml:38
              modified  kernelArguments  +hugepages=50 -quiet -hugepages=8
        ~ Tuned openshift-cluster-node-tuning-operator/web       a.yaml:12
            profile web
              modified  [bootloader] cmdline_own  +hugepages=50 -quiet -hugepages=8
    """)


@pytest.mark.parametrize("encode", [plain, encoded, zipped])
def test_a_file_is_shown_as_its_text(encode, diff):
    result = diff(file(**plain("pool a\nburst 1\n")), file(**encode("pool a\nburst 2\n")))
    assert first_section(result) == text("""
        ~ MachineConfig app                                      a.yaml:20
            file /etc/app.conf
              modified  contents
                  pool a
                - burst 1
                + burst 2
    """)


def sections(*names):
    return "".join(f"[{name}]\n" for name in names)


def keys(section, *names):
    return f"[{section}]\n" + "".join(f"{name}=1\n" for name in names)


# Each edit of a profile, and the path under its text that the diff names, or "cosmetic".
MEANINGS = {
    "includes": (
        "[main]\ninclude=balanced,powersave\n",
        "[main]\ninclude=powersave,balanced\n",
        "main/include",
    ),
    "cmdline keys": (
        keys("bootloader", "cmdline_a", "cmdline_b"),
        keys("bootloader", "cmdline_b", "cmdline_a"),
        "bootloader/(order)",
    ),
    **{
        f"{name} keys": (keys(name, "a", "b"), keys(name, "b", "a"), f"{name}/(order)")
        for name in ("variables", "sysctl", "sysfs", "scheduler")
    },
    "sections": (sections("cpu", "vm"), sections("vm", "cpu"), "(order)"),
    "an empty section": (sections("cpu"), sections("cpu", "vm"), "vm"),
    "what only looks like a comment": ("[sysctl]\na=1\n", "[sysctl]\na=1#why\n", "sysctl/a"),
    "quotes": ("[sysfs]\na=1\n", '[sysfs]\na="1"\n', "sysfs/a"),
    "cpu keys": (
        keys("cpu", "governor", "min_perf_pct"),
        keys("cpu", "min_perf_pct", "governor"),
        "cosmetic",
    ),
    "comments and spaces": (
        "[main]\nsummary=a\n[sysctl]\na=1\n",
        "; why\n[main]\nsummary=b\n\n[sysctl]\na = 1 # why\n",
        "cosmetic",
    ),
}


@pytest.mark.parametrize("name", MEANINGS)
def test_a_profile_means_what_tuned_reads(name, changes):
    before, after, expected = MEANINGS[name]
    found = changes(tuned("web", before), tuned("web", after))
    assert (
        found
        if found == "cosmetic"
        else " ".join(path.removeprefix("spec/profile/web/data/") for _, path, _, _ in found)
    ) == expected


def test_a_cosmetic_edit_is_one_line_and_still_a_change(diff):
    result = diff(hosted(RATIO_55), hosted(RATIO_55.replace("=55", "=55 ")))
    assert (result.code, first_section(result)) == (
        1,
        "~ ConfigMap clusters/web (cosmetic)                      a.yaml:9\n",
    )


def test_a_profile_that_cannot_be_parsed_is_a_line_diff(diff):
    result = diff(hosted(RATIO_55.replace("=55", ": 55")), hosted(RATIO_55))
    assert result.code == 1
    assert marked(result) == ["- vm.dirty_ratio: 55", "+ vm.dirty_ratio=55"]


def test_broken_yaml_in_a_config_map_is_a_line_diff(diff):
    good = dump(tuned("web"))
    result = diff(config_map("web", good.replace("kind: Tuned", "kind: [Tuned")), config_map("web", good))
    assert result.code == 1
    assert marked(result) == ["- kind: [Tuned", "+ kind: Tuned"]


def test_a_file_that_is_broken_at_the_base_can_be_mended(diff):
    result = diff("kind: [Tuned\n", tuned("web"), "-o", "json")
    assert (result.code, rules(result)) == (1, [])
    assert result.json["notes"] == ["the base has errors, so some of its objects may show as added"]


def test_the_same_change_is_shown_once(diff):
    before, after = (
        [obj for n in range(8) for obj in hosted(data, f"web-{n}")] for data in (RATIO_55, RATIO_40)
    )
    assert first_section(diff(before, after)) == text("""
        ~ ConfigMap clusters/web-0                               a.yaml:9
        ~ ConfigMap clusters/web-1                               a.yaml:37
        ~ ConfigMap clusters/web-2                               a.yaml:65
        ~ ConfigMap clusters/web-3                               a.yaml:93
        ~ ConfigMap clusters/web-4                               a.yaml:121
        ~ 3 more ConfigMaps: clusters/web-5, clusters/web-6, clusters/web-7
            the same in each of these 8:
            Tuned web, profile web
              modified  [sysctl] vm.dirty_ratio  55 -> 40
    """)


def test_text_fits_80_columns_and_holds_no_control_character(diff):
    value = "\x1b[2J\x07\u202e" + "word " * 40
    after = config_map("web") | {"data": config_map("web")["data"] | {"note": value}}
    out = diff(config_map("web"), dump(after)).out
    assert "\\x1b[2J\\x07\\u202e" in out
    assert all(line.isprintable() and len(line) <= 80 for line in out.split("\n"))


def test_a_change_to_the_settings_is_called_out(offline):
    offline.write("a.yaml", tuned("web"))
    offline.write("gitsync.yaml", "version: 1\nprune: false\n")
    offline.commit()
    offline.write("gitsync.yaml", "version: 1\nprune: true\n")
    result = offline.run("diff", "--base", "HEAD")
    assert result.code == 1
    assert result.out == text("""
        ! gitsync.yaml changes. It decides which clusters get what, and how fast.
              version: 1
            - prune: false
            + prune: true

        0 added, 0 modified, 0 removed, 1 unchanged
    """)


def test_the_base_is_where_the_branch_left_it(offline):
    offline.write("a.yaml", tuned("a"))
    start = offline.commit()
    offline.write("b.yaml", tuned("b", priority=10))
    offline.commit()
    offline.git("checkout", "--quiet", "-b", "work", start)
    offline.write("a.yaml", tuned("a", RATIO_40))
    assert [(c["action"], c["name"]) for c in offline.diff("--base", "main").json["changes"]] == [
        ("modified", "a")
    ]


def planted(secret):
    """A MachineConfig with the secret everywhere that people put one, and each form that it takes there."""
    key = f"-----BEGIN OPENSSH PRIVATE KEY-----\n{secret}\n-----END OPENSSH PRIVATE KEY-----\n"
    contents = {
        "/var/lib/kubelet/config.json": encoded(f'{{"auths": {{"a": {{"auth": "{secret}"}}}}}}'),
        "/etc/chrony.keys": plain(f"1 SHA1 {secret}\n"),
        "/etc/app/identity": zipped(key),
        "/etc/app.conf": plain(f"user = app\npassword = {secret}\n"),
        "/etc/app.yaml": encoded(f"api_key: {secret}\n"),
        "/etc/proxy.env": plain(f"HTTPS_PROXY=http://app:{secret}@proxy.example.com\n"),
        "/etc/aws.env": plain(f"AWS_SECRET_ACCESS_KEY={secret}\n"),
        "/etc/remote": {
            "source": f"https://files.example.com/a?sig={secret}",
            "httpHeaders": [{"name": "Authorization", "value": secret}],
        },
    }
    files = [{"path": path, "contents": each} for path, each in contents.items()]
    files.append({"path": "/etc/more", "append": [encoded(f"token={secret}\n")]})
    dropin = {"name": "a.conf", "contents": f"[Service]\nExecStart=app --password {secret}\n"}
    made = ignition(
        storage={"files": files},
        systemd={
            "units": [
                {
                    "name": "app.service",
                    "contents": f"[Service]\nEnvironment=TOKEN={secret}\n",
                    "dropins": [dropin],
                }
            ]
        },
        passwd={"users": [{"name": "core", "passwordHash": secret}]},
    )
    forms = [
        secret,
        *(each["source"].partition(",")[2] for each in contents.values() if "base64," in each["source"]),
    ]
    return with_spec(made, kernelArguments=[f"rd.iscsi.password={secret}"]), forms


def carried(inner):
    return [config_map("c", inner, key="config"), pool("web", config=["c"])]


(OLD, OLD_FORMS), (NEW, NEW_FORMS) = planted("0ldPlantedValue"), planted("n3wPlantedValue")
PLANTED = {
    "added": (kata(), [kata(), OLD]),
    "modified": (OLD, NEW),
    "removed": ([kata(), OLD], kata()),
    "embedded": (carried(OLD), carried(NEW)),
    "embedded and broken": (carried(dump(OLD) + "broken: [\n"), carried(NEW)),
    "embedded under the wrong key": (config_map("c", OLD), config_map("c", NEW)),
}


@pytest.mark.parametrize("name", PLANTED)
def test_no_planted_secret_reaches_any_output(name, diff, offline):
    results = [diff(*PLANTED[name], "--verbose")]
    results += [offline.run("diff", "--base", "HEAD", "-o", form) for form in ("json", "markdown", "github")]
    assert results[1].json["changes"]
    for result in results:
        # Text may be wrapped in the middle of a value.
        said = "".join((result.out + result.err).split())
        assert [form for form in OLD_FORMS + NEW_FORMS if form in said] == [], result.out
