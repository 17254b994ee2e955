"""Access by a kubeconfig out of a Secret. That is data: it gives a server and credentials, and no more.

HyperShift writes only a server, its authority, and a client certificate with its key. So the client library,
which would run plugins and open files, never sees this kubeconfig.
"""

import base64
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from gitsync.cluster.access import Access, Client
from gitsync.model.errors import InputError
from gitsync.model.objects import Object, dig, mapping, mappings
from gitsync.runtime.secrets import keep_secret
from gitsync.yaml.reader import read_documents

_REFUSED = {
    **dict.fromkeys(("exec", "auth-provider"), "run a plugin"),
    **dict.fromkeys(
        ("certificate-authority", "client-certificate", "client-key", "tokenFile"), "name a file"
    ),
    **dict.fromkeys(("as", "as-uid", "as-groups", "as-user-extra"), "act as someone else"),
    "proxy-url": "name a proxy",
}
# By the client's setting that takes each as a file.
_CERTIFICATES = {
    "ssl_ca_cert": "certificate-authority-data",
    "cert_file": "client-certificate-data",
    "key_file": "client-key-data",
}
_SERVER = re.compile(r"https://[\w.:\[\]-]+(/[\w./-]*)?", re.ASCII)
_WORD = re.compile(r"[!-~]*")


@dataclass(frozen=True)
class SecretAccess(Access):
    server: str = ""
    server_name: str = ""
    verify: bool = True
    token: str = field(default="", repr=False)
    certificates: Mapping[str, bytes] = field(default_factory=dict, repr=False)

    def client(self) -> Client:
        """Python loads a key only from a file. That file is gone again before the first request."""
        from kubernetes import client

        settings = client.Configuration()
        settings.host, settings.proxy, settings.verify_ssl = self.server, None, self.verify
        settings.tls_server_name = self.server_name or None
        if self.token:
            settings.api_key["BearerToken"] = f"Bearer {self.token}"
        with TemporaryDirectory() as folder:
            for name, data in self.certificates.items():
                Path(folder, name).write_bytes(data)
                setattr(settings, name, str(Path(folder, name)))
            return self._client_for(settings, [], proxied=True)


def _entry(config: Object, part: str, name: Any) -> Object:
    return next(
        (mapping(each, part) for each in mappings(config, f"{part}s") if each.get("name") == name), {}
    )


def access_from(secret: Object, what: str, warned: set[str]) -> SecretAccess:
    """`what` names the Secret. No error quotes what it holds."""

    def refusal(why: str) -> InputError:
        return InputError(f"the kubeconfig in {what} {why}", rule="bad-kubeconfig")

    try:
        [document] = read_documents(base64.b64decode(dig(secret, "data", "kubeconfig")).decode())
        config = document.value
        context = _entry(config, "context", dig(config, "current-context"))
        cluster, user = (_entry(config, part, context.get(part)) for part in ("cluster", "user"))
        stated = {key: value for part in (cluster, user) for key, value in part.items() if value}
        certificates = {
            name: base64.b64decode(stated[key]) for name, key in _CERTIFICATES.items() if key in stated
        }
    except (InputError, ValueError, TypeError):
        raise refusal("is missing, or not well formed") from None
    for key in (key for key in _REFUSED if key in stated):
        raise refusal(f"has {key}, but one from a Secret may not {_REFUSED[key]}")
    server, name, token = (str(stated.get(key, "")) for key in ("server", "tls-server-name", "token"))
    if not (_SERVER.fullmatch(server) and _WORD.fullmatch(name)):
        raise refusal("has no https:// server in its current context")
    if not (_WORD.fullmatch(token := token.strip()) and (token or "cert_file" in certificates)):
        raise refusal("has no usable token or client certificate")
    return SecretAccess(
        warned=warned,
        server=server.rstrip("/"),
        server_name=name,
        verify=stated.get("insecure-skip-tls-verify") is not True,
        token=keep_secret(token),
        certificates=certificates,
    )
