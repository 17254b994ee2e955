"""Quantities, against what a real API server makes of them."""

from fractions import Fraction

import pytest

from gitsync.model.quantities import canonical, parse_quantity
from tests.support.manifests import manifest

SPELLINGS = [
    *["1024Mi", "1.5Gi", "1.5Ki", "0.5Ki", "1.1Ki", "0.1Mi", "2048Ki", "1000M", "1500m", "0.5", ".5", "1000"],
    *["1024", "12000k", "100e3", "1e4", "10E2", "1e-4", "1.0", "0.1n", "1E", "9Ei", " 1Gi "],
    *[8192, 50_000_000, 0.25],
]


def test_the_canonical_form_is_the_servers(cluster):
    # Unlike a container's resources, an autoscaler's targets are stored without rounding.
    targets = [{"metric": {"name": "m"}, "target": {"type": "Value", "value": each}} for each in SPELLINGS]
    spec = {
        "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "none"},
        "maxReplicas": 1,
        "metrics": [{"type": "External", "external": target} for target in targets],
    }
    path = "/apis/autoscaling/v2/namespaces/default/horizontalpodautoscalers"
    scaler = manifest("autoscaling/v2", "HorizontalPodAutoscaler", "quantities", spec=spec)
    stored = cluster.admin.request("POST", path, scaler, query={"dryRun": "All"})["spec"]["metrics"]
    assert [canonical(each) for each in SPELLINGS] == [each["external"]["target"]["value"] for each in stored]


def test_amounts():
    given = ["1.5Gi", "500m", "-2k", "1e3", "0Gi", 3]
    assert [parse_quantity(each) for each in given] == [3 * 2**29, Fraction(1, 2), -2000, 1000, 0, 3]


@pytest.mark.parametrize("value", ["", "1GB", "1gi", "1K", "1 Gi", "1,5", "10%", "1e999999", True, None, [1]])
def test_what_is_no_quantity(value):
    assert (parse_quantity(value), canonical(value)) == (None, None)
