"""Small MachineConfigs whose gzip files unpack to a lot."""

import base64
import gzip

import pytest

from tests.support import manifests as m
from tests.support.results import rules


def packed(name, count, line="a line\n"):
    config = m.machine_config(name, files={f"/etc/{name}{number}": "" for number in range(count)})
    for number, file in enumerate(config["spec"]["config"]["storage"]["files"]):
        data = gzip.compress(f"{number}{line * (4_000_000 // len(line))}".encode())
        file["contents"] = {
            "compression": "gzip",
            "source": f"data:;base64,{base64.b64encode(data).decode()}",
        }
    return config


@pytest.mark.parametrize("hosted", [False, True])
def test_the_limit_is_for_all_of_a_clusters_objects_together(offline, hosted):
    for name in "ab":
        config = packed(name, 5)
        offline.write(f"{name}.yaml", m.config_map(name, config, key="config") if hosted else config)
    result = offline.run("validate", "-o", "json")
    assert (result.code, rules(result)) == (2, ["source-too-large"])
    assert result.json["findings"][0]["file"] == "b.yaml" and result.json["findings"][0]["line"]


def test_a_large_file_within_the_limit_is_compared_but_not_shown(offline):
    offline.write("a.yaml", packed("a", 1))
    offline.commit()
    offline.write("a.yaml", packed("a", 1, "b line\n"))
    result = offline.diff("--base", "HEAD")
    assert {impact["effect"] for impact in result.json["impact"]} == {"reboot"}
    assert "(content " in result.out and "b line" not in result.out
