"""Manifests that other tools apply, and a pull request to put them in."""

from textwrap import indent

PROFILE = """\
apiVersion: performance.openshift.io/v2
kind: PerformanceProfile
metadata:
  name: du
spec:
  cpu:
    isolated: 2-7
    reserved: 0-1
  hugepages:
    pages:
      - size: 1G
        count: 4
    defaultHugepagesSize: 1G
  nodeSelector:
    node-role.kubernetes.io/worker-rt: ""
"""
MORE_PAGES = PROFILE.replace("count: 4", "count: 8")


def foreign(version, kind, name="other", body="spec: {size: 1}"):
    return f"apiVersion: {version}\nkind: {kind}\nmetadata: {{name: {name}}}\n{body}\n"


def policy(manifest=PROFILE, name="du", compliance="musthave", action="inform"):
    """The object starts on line 15."""
    return f"""\
apiVersion: policy.open-cluster-management.io/v1
kind: Policy
metadata: {{name: {name}, namespace: ztp}}
spec:
  remediationAction: {action}
  policy-templates:
    - objectDefinition:
        apiVersion: policy.open-cluster-management.io/v1
        kind: ConfigurationPolicy
        metadata: {{name: {name}-config}}
        spec:
          object-templates:
            - complianceType: {compliance}
              objectDefinition:
{indent(manifest, " " * 16)}"""


def propose(project, base, change):
    """Commits `base`, and leaves `change` in the working tree. None removes a file."""
    for name, content in base.items():
        project.write(name, content)
    project.commit()
    for name, content in change.items():
        project.remove(name) if content is None else project.write(name, content)


def reviewed(project, base, change, *flags):
    propose(project, base, change)
    return project.diff("--base", "main", *flags)


def unassessed(result):
    return [entry["file"] for entry in result.json["unassessed"]]


def effects(result):
    return {impact["effect"] for impact in result.json["impact"]}
