"""Install the CRDs in the sandbox, and know when it really serves them."""

from collections.abc import Sequence
from pathlib import Path

from gitsync.model.errors import ClusterError, InputError
from gitsync.model.objects import Object
from gitsync.sandbox.admin import APPLY, Admin, AdminResource, await_answer

STAND_INS = Path(__file__).with_name("crds")
_CRDS = AdminResource("apiextensions.k8s.io/v1", "CustomResourceDefinition", "customresourcedefinitions")


def read(admin: Admin, folder: Path) -> dict[str, Object]:
    """The specs of the CRDs in a folder, one a file, by name. The server parses them, in a dry run."""
    specs = {}
    for file in sorted(folder.glob("*.yaml")):
        try:
            crd = admin.request(
                "POST",
                _CRDS.path(),
                file.read_bytes(),
                query={"dryRun": "All"},
                content_type="application/yaml",
            )
        except ClusterError as error:
            raise InputError(error.cause, "keep one valid CRD in each file", file=str(file)) from error
        # A conversion webhook is part of an operator, and none runs here.
        specs[crd["metadata"]["name"]] = {**crd["spec"], "conversion": {"strategy": "None"}}
    if not specs:
        raise InputError(f"{folder} holds no CRD", "name a folder of .yaml files")
    return specs


def install(admin: Admin, replacements: Path | None) -> None:
    specs = read(admin, STAND_INS) | (read(admin, replacements) if replacements else {})
    for name, spec in specs.items():
        admin.create(
            {"apiVersion": _CRDS.api_version, "kind": _CRDS.kind, "metadata": {"name": name}, "spec": spec}
        )


def await_served(admin: Admin) -> None:
    """`Established` comes too early: handlers, discovery and OpenAPI each learn of a CRD later."""
    resources = []
    for spec in (crd["spec"] for crd in admin.request("GET", _CRDS.path())["items"]):
        [version] = (each["name"] for each in spec["versions"] if each["storage"])
        resource = AdminResource(f"{spec['group']}/{version}", spec["names"]["kind"], spec["names"]["plural"])
        _await_handlers(admin, resource, "default" if spec["scope"] == "Namespaced" else "")
        resources.append(resource)
    _await_catalogues(admin, resources)


def _await_handlers(admin: Admin, resource: AdminResource, namespace: str) -> None:
    def answers() -> bool:
        admin.request("GET", resource.path(), query={"limit": "1"})
        try:
            # An apply, because the server sleeps for two seconds on a POST to a CRD this young.
            admin.request(
                "PATCH",
                resource.path(namespace, "probe"),
                {"apiVersion": resource.api_version, "kind": resource.kind, "metadata": {"name": "probe"}},
                query={"dryRun": "All", "fieldManager": "probe"},
                content_type=APPLY,
            )
        except ClusterError as error:
            if error.status not in (403, 422):  # judged by a policy or by the schema, so it is served
                raise
        return True

    await_answer(answers, f"{resource.plural} to be served")


def _await_catalogues(admin: Admin, resources: Sequence[AdminResource]) -> None:
    kinds = {resource.kind for resource in resources}
    groups = {f"apis/{resource.api_version}" for resource in resources}
    await_answer(lambda: kinds <= set(admin.discover()), "discovery to list the CRDs")
    await_answer(
        lambda: all(group in str(admin.request("GET", "/openapi/v3")) for group in groups),
        "the CRDs' schemas",
    )
