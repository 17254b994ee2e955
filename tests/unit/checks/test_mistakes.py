"""Mistakes that the API server accepts, as `validate` reports them.

In a file, "<-- severity rule | part of the cause | part of the fix" marks a line that must get a finding.
"""

import re
from textwrap import dedent, indent

import pytest

from gitsync.tuned.stock import generated_by
from gitsync.yaml.writer import dump
from tests.support.manifests import NTO, config_map, manifest, pool, profile, tuned
from tests.support.results import rules

MARK = re.compile(r" *<-- (\w+) ([\w-]+) \| (.+) \| (.+)")
LIBRARY = "version: 1\ntunings: tunings\n"
TUNED = "apiVersion: tuned.openshift.io/v1\nkind: Tuned\nmetadata: {name: web}\n"
POOL = """apiVersion: hypershift.openshift.io/v1beta1
kind: NodePool
metadata: {name: web, namespace: clusters}
"""
KATA = "apiVersion: kataconfiguration.openshift.io/v1\nkind: KataConfig\n"

BROKEN_TUNED = TUNED + dedent(r"""
    spec:
      profile:
        - name: web
          data: |
            [main]
            # Comments and blank lines count.

            include=openshift-nod <-- warning unknown-profile | 'openshift-nod' | mean 'openshift-node'?
            [sysclt] <-- error unknown-plugin | 'sysclt' | did you mean 'sysctl'?
            [vm]
            transparent_hugepages: never <-- error profile-syntax | ':' | write transparent_hugepages=
            [bootloader]
            cmdline=nosmt
            cmdline_more: a=1 <-- error profile-syntax | 'cmdline_more: a' | write cmdline_more=
        - name: one
          data: |
            [main]
            include=two <-- error include-cycle | one -> two -> one | remove one
        - name: two
          data: "[main]\ninclude=one" <-- error include-cycle | two -> one -> two | remove one
        - {name: twice, data: "[vm]"}
        - {name: twice, data: "[cpu]"} <-- error profile-conflict | 'twice' | rename one
      recommend:
        - profile: web
          priority: 10
          match: <-- warning bootloader-under-match | nosmt | the
            - label: web
              match:
                - lable: ssd <-- error bad-match | match[0].lable | did you mean 'label'?
        - {profile: one, priority: 15, match: [{label: db}]}
        - profile: two
          priority: 15 <-- warning equal-priority | on the same nodes | different priorities
          match: [{label: db}]
        - profile: wbe-x <-- warning unknown-profile | 'wbe-x' | define it
          priority: 41 <-- warning never-wins | can never win | below 40
        - profile: one
          priority: "20" <-- error bad-field | whole number | remove the quotes
    """)


def in_config_map(text, name="web", key="tuning"):
    head = f"apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}, namespace: clusters}}\n"
    return f"# A comment.\n---\n{head}data:\n  {key}: |\n{indent(text, '    ')}"


def performance(name):
    spec = {"cpu": {"reserved": "0", "isolated": "1-7"}, "nodeSelector": {"node-role.kubernetes.io/rt": ""}}
    return manifest("performance.openshift.io/v2", "PerformanceProfile", name, spec=spec)


def validate(project, files, *flags):
    for name, content in files.items():
        project.write(name, MARK.sub("", content) if isinstance(content, str) else content)
    return project.run("validate", "-o", "json", *flags)


def assert_as_marked(project, files):
    marks = sorted(
        (name, number, *found.groups())
        for name, text in files.items()
        for number, line in enumerate(str(text).split("\n"), 1)
        if (found := MARK.search(line))
    )
    result = validate(project, files)
    found = sorted(
        (f["file"], f["line"], f["severity"], f["rule"], f["message"]) for f in result.json["findings"]
    )
    assert [each[:4] for each in found] == [mark[:4] for mark in marks], found
    for (*_, message), (*_, cause, fix) in zip(found, marks, strict=True):
        assert re.search(f"{re.escape(cause)}.*; .*{re.escape(fix)}", message)
    assert result.code == (2 if any(mark[2] == "error" for mark in marks) else 0)


def test_every_mistake_in_one_run(offline):
    many = "".join(f"    - name: c{n}\n" for n in range(10))
    files = {
        "tuned.yaml": BROKEN_TUNED,
        "broken.yaml": in_config_map(
            "kind: Tuned\nspec: a: b <-- error embedded-yaml | not valid YAML | quote\n", "broken"
        ),
        "unknown.yaml": in_config_map(
            TUNED + "spec:\n  recomend: [] <-- error unknown-field | spec.recomend | mean 'recommend'?\n", "u"
        ),
        "metadata.yaml": in_config_map(
            TUNED.replace("web}", "web, lables: {}} <-- error embedded-manifest | lables | 'labels'?")
            + "spec: {}\n",
            "metadata",
        ),
        "key.yaml": in_config_map(TUNED, "key", "tunning").replace(
            "|", "| <-- error misspelt-key | 'tunning' | did you mean 'tuning'?"
        ),
        "two.yaml": in_config_map(
            f"{TUNED}spec: {{}}\n---\n"
            + TUNED.replace("/v1", "/v1 <-- error several-documents | only the first | one ConfigMap")
            + "spec: {}\n",
            "two",
        ),
        "pool.yaml": f"""{POOL}spec:
  tuningConfig:
    - name: fast
    - name: faster <-- error two-performance-profiles | two PerformanceProfiles | keep one
    - name: plain
    - name: plain <-- error repeated-reference | plain twice | remove one
  config:
{many}    - name: c10 <-- error too-many-references | 11 entries | merge
""",
        "targets.yaml": [
            *(config_map(name, performance(name)) for name in ("fast", "faster")),
            config_map("plain", tuned("plain", priority=10)),
            *(config_map(f"c{n}", "\n", key="config") for n in range(11)),
        ],
        "kata.yaml": f"""{KATA}metadata: {{name: a}} <-- error second-kataconfig | also b | keep one
spec:
  kataConfigPoolSelector:
    matchExpressions:
      - key: zone
        operator: in <-- error bad-selector | 'in' | did you mean 'In'?
---
{KATA}metadata: {{name: b}} <-- error second-kataconfig | also a | keep one
""",
        "node.yaml": "apiVersion: config.openshift.io/v1\nkind: Node\nmetadata:\n"
        "  name: clustr <-- error wrong-name | named cluster | 'cluster'\n",
        "elsewhere.yaml": TUNED.replace(
            "web}", f"web, namespace: default}} <-- error wrong-namespace | own namespace | use {NTO}"
        )
        + "spec: {}\n",
    }
    # A file that does not load may hold what seems to be missing, so nothing is called unknown beside one.
    assert_as_marked(offline, {name: text for name, text in files.items() if name != "key.yaml"})
    files["tuned.yaml"] = re.sub(r" <-- warning unknown-profile.*", "", BROKEN_TUNED)
    files["z.yaml"] = TUNED.replace("/v1", "/v1 <-- error duplicate-object | in tuned.yaml:1 | keep one")
    files["z.yaml"] += "spec: {}\n"
    assert_as_marked(offline, files)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_lines_inside_a_config_map(offline, newline):
    text = in_config_map(BROKEN_TUNED)
    offline.write("cm.yaml", MARK.sub("", text).replace("\n", newline))
    lines = sorted(f["line"] for f in validate(offline, {}).json["findings"])
    assert lines == [number for number, line in enumerate(text.split("\n"), 1) if "<--" in line]


def test_a_config_map_in_a_pool(offline):
    dangling = "    - name: webb <-- warning dangling-reference | clusters/webb | did you mean 'web'?\n"
    files = {"pool.yaml": f"{POOL}spec:\n  tuningConfig:\n    - name: web\n{dangling}"}
    assert_as_marked(offline, files | {"cm.yaml": in_config_map(BROKEN_TUNED)})


def test_a_library_tuning_is_blamed_once_in_its_own_file(offline):
    pools = [pool(name, ["web"]) for name in ("a", "b")]
    assert_as_marked(
        offline, {"gitsync.yaml": LIBRARY, "pools.yaml": pools, "tunings/web.yaml": BROKEN_TUNED}
    )


@pytest.mark.parametrize(
    "text",
    [
        "[main]\ninclude= <-- error bad-include | no value | name a profile",
        "[main]\ninclude=openshift-node, <-- error bad-include | empty entry | extra comma",
        "[main]\ninclude= <-- error bad-include | next line | after the '='\n  openshift-node",
        "[main]\ninclude=realtime <-- error bad-include | indented line | comma\n  powersave",
        "[main]\ninclude=realtime powersave <-- warning unknown-profile | realtime | commas",
        "[main]\ninclude=web <-- error include-cycle | includes itself | openshift-node",
        "[main]\nInclude=realtime <-- warning ignored-key | Include | did you mean 'include'?",
        "[sysctl]\ninclude=realtime <-- warning ignored-key | outside [main] | move",
        "[sysctl]\ncmdline=a <-- warning ignored-key | outside [bootloader] | move",
        "[bootloader]\ncmdline:a=1 <-- error profile-syntax | 'cmdline:a' | write cmdline=",
        "[bootloader]\ncmdline=a <-- warning continued-value | line break | one line\n  b",
        "[bootloader]\ncmdline=a \\ <-- warning continued-value | backslash | one line\nb=1",
        "[sysctl]\na=1 <-- warning continued-value | part of its value | indent\n  b=2",
        "[sysctl]\npriority=high <-- error profile-syntax | 'high' | whole number",
        "[DEFAULT]\nenabled=yes <-- warning bad-boolean | as false | true\n[vm]\n[cpu]",
        "[x]\ntype=sysclt <-- error unknown-plugin | [x] | did you mean 'sysctl'?",
        "[future] <-- warning unknown-plugin | 'future' | type=",
        "[main]\ninclude=network-latency\n[x]\ntype=bootloader\n"
        "cmdline=a <-- warning several-bootloaders | arguments of [bootloader] | under [bootloader]",
        # Nothing is wrong with the rest.
        "[main]\ninclude=openshift-node,\n  -absent;${f:virt_check:a:b},x-${f:exec:uname:-m}",
        "[sysfs]\n/sys/bus/pci/devices/0000:00:01.0/numa_node=0",
        "[variables]\ninclude=/etc/x.conf\ncmdline=a\npriority=high",
        "[disk_sas]\nenabled=false",
        "[bootloader]\ncmdline=a\n[arm]\ntype=bootloader\nuname_regex=aarch64\ncmdline=b",
        "[bootloader]\ncmdline=a\n[x]\ntype=bootloader\nenabled=false\ncmdline=b",
    ],
)
def test_profile_text(offline, text):
    rule = "  recommend: [{profile: web, priority: 20, machineConfigLabels: {role: rt}}]\n"
    head = f"{TUNED}spec:\n{rule}  profile:\n    - name: web\n      data: |\n"
    assert_as_marked(offline, {"t.yaml": head + indent(text, " " * 8) + "\n"})


def test_a_profile_may_build_on_the_stock_one_of_its_name(offline):
    assert rules(validate(offline, {"t.yaml": tuned("powersave", profile(include="powersave"))})) == []


@pytest.mark.parametrize("hosted", [False, True])
def test_names_that_a_performance_profile_generates(offline, hosted):
    def found(obj):
        objects = [performance("fast"), obj]
        if hosted:
            objects = [*map(config_map, "ab", objects), pool("web", ["a", "b"])]
        return validate(offline, {"all.yaml": objects})

    every = ",".join(sorted(generated_by("fast")))
    assert rules(found(tuned("patch", profile(include=every), priority=19))) == []
    (slip,) = found(tuned("patch", profile(include="openshift-node-performance-fats"), priority=19)).json[
        "findings"
    ]
    assert slip["message"].endswith("did you mean 'openshift-node-performance-fast'?")
    assert rules(found(tuned("openshift-node-performance-rt-fast", priority=19))) == ["profile-conflict"]
    assert rules(found(tuned("patch", role=None if hosted else "rt"))) == ["equal-priority"]


def test_a_standalone_cluster_beside_a_performance_profile(offline):
    assert set(rules(validate(offline, {"a.yaml": [performance("a"), performance("b")]}), "error")) == {
        "two-performance-profiles"
    }
    taken = [performance("a"), tuned("openshift-node-performance-a")]
    assert rules(validate(offline, {"a.yaml": taken})) == ["operator-owned"]


def test_what_hypershift_ignores(offline):
    inner = tuned("web", role="worker", annotations={"tuned.openshift.io/deferred": "always"})
    config = manifest("machineconfiguration.openshift.io/v1", "MachineConfig", "m", spec={"x": 1}, extra=1)
    result = validate(offline, {"a.yaml": [config_map("a", inner), config_map("b", config, key="config")]})
    assert sorted(rules(result, "warning")) == ["bad-deferral", "ignored-labels", *["unknown-field"] * 2]
    assert result.code == 0


def test_a_field_that_may_be_newer_is_a_warning_offline(offline):
    newer = tuned("web", match=[{"label": "a", "match": [{"label": "b", "operator": "Exists"}]}])
    newer["spec"]["futureMode"] = "on"
    result = validate(offline, {"a.yaml": [newer, config_map("web", newer)]})
    assert (result.code, set(rules(result))) == (0, {"unknown-field"})


@pytest.mark.parametrize(
    "text",
    [
        "[DEFAULT]\n" + "".join(f"k{n}=1\n" for n in range(1000)) + "".join(f"[s{n}]\n" for n in range(1000)),
        "[main]\ninclude=" + ",".join(f"${{f:exec:{n}}}" for n in range(5000)),
    ],
    ids=["defaults", "includes"],
)
def test_a_profile_too_large_to_analyse(offline, text):
    offline.commit()
    files = {"a.yaml": [tuned("web", text), config_map("web", tuned("web", text)), pool("web", ["web"])]}
    assert rules(validate(offline, files)) == ["profile-too-large"] * 2
    assert rules(offline.diff("--base", "HEAD")) == ["profile-too-large"] * 2


def test_strict_and_silencing(offline):
    def found(silenced, *flags):
        notes = {"gitsync/ignore-warnings": silenced}
        late = tuned("late", priority=50)
        files = {
            "gitsync.yaml": LIBRARY,
            "quiet.yaml": [tuned("late", priority=50, annotations=notes), pool("web", ["quiet"])],
            "quiet-map.yaml": config_map("map", late, annotations=notes),
            "tunings/quiet.yaml": dump(tuned("late", priority=50, annotations=notes)),
            "loud.yaml": config_map("loud", late),
        }
        result = validate(offline, files, *flags)
        return result.code, [(f["file"], f["severity"]) for f in result.json["findings"]]

    assert len(found("pod-match")[1]) == 4
    assert found("pod-match, never-wins") == (0, [("loud.yaml", "warning")])
    assert found("never-wins", "--strict") == (2, [("loud.yaml", "error")])
    offline.remove("loud.yaml")
    assert offline.run("validate", "--strict").code == 0


def test_an_error_cannot_be_silenced(offline):
    obj = tuned("web", "[sysclt]", annotations={"gitsync/ignore-warnings": "unknown-plugin"})
    assert rules(validate(offline, {"a.yaml": obj}), "error") == ["unknown-plugin"]


def test_github_annotations(offline):
    findings = validate(offline, {"pools/web.yaml": in_config_map(BROKEN_TUNED)}).json["findings"]
    result = offline.run("validate", "-o", "github")
    commands = [line for line in result.out.splitlines() if line.startswith("::")]
    assert result.code == 2
    assert sorted(commands) == sorted(
        "::{severity} file={file},line={line},title={rule}::{message}".format(**f) for f in findings
    )
