"""Small repositories on disk, and manifests to put in them."""

from gitsync.runtime.deadline import Deadline
from gitsync.source.files.folder import FolderTree
from gitsync.source.loader import load

TUNED = """\
apiVersion: tuned.openshift.io/v1
kind: Tuned
metadata:
  name: web
  labels:
    team: nodes
spec:
  profile:
    - name: web
      data: |
        [main]
        include=openshift-node${f:virt_check:-guest:}
        [sysctl]
        vm.dirty_ratio=55
  recommend:
    - machineConfigLabels:
        role: web
      priority: 20
      profile: web
"""


def pool(name="web", *tunings):
    references = ", ".join(f"{{name: {tuning}}}" for tuning in tunings)
    return (
        "apiVersion: hypershift.openshift.io/v1beta1\nkind: NodePool\n"
        f"metadata: {{name: {name}, namespace: clusters}}\nspec:\n  tuningConfig: [{references}]\n"
    )


def config_map(name="web", key="tuning", text=TUNED):
    block = "".join(f"    {line}\n" for line in text.splitlines())
    metadata = f"{{name: {name}, namespace: clusters}}"
    return f"apiVersion: v1\nkind: ConfigMap\nmetadata: {metadata}\ndata:\n  {key}: |\n{block}"


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content.encode() if isinstance(content, str) else content)


def loaded(root, files, path=".", **options):
    write(root, files)
    return load(FolderTree(root, path), path, Deadline(), **options)


def remarks(repository):
    """Each finding as "severity rule file:line"."""
    return [f"{each.severity} {each.rule} {each.file}:{each.line}" for each in repository.findings]


def manifests(repository, cluster="default"):
    return {str(ref): desired.manifest for ref, desired in repository.clusters[cluster].objects.items()}


def replacements(value):
    """The value with each part in turn replaced by one of every type."""
    yield from (None, True, 1, "", "$x", [], [None], {}, {"kind": "List"})
    if isinstance(value, dict):
        yield from (value | {key: new} for key, item in value.items() for new in replacements(item))
    elif isinstance(value, list):
        yield from ([new] for item in value for new in replacements(item))
