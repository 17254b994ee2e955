"""Where the repository is, how to get in, and whom to trust."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from gitsync.runtime.secrets import keep_secret

# The second form of `login` is a password with an unescaped slash, which must not pass for a path.
_URL = re.compile(
    r"(?P<scheme>[a-z+]+)://(?:(?P<login>[^/]*|[^/:\[]*:(?!\d+/).*)@)?(?P<rest>.*)", re.I | re.S
)


@dataclass(frozen=True)
class GitSettings:
    """Which commit to fetch, and how.

    `ref` is a branch, a tag, a full ref name, a commit id, or None for the remote's HEAD.
    """

    url: str = field(repr=False)
    ref: str | None = None
    cache_dir: Path | None = None
    token: str | None = field(default=None, repr=False)
    username: str | None = None
    ca_file: Path | None = None
    ssh_key_file: Path | None = None
    known_hosts_file: Path | None = None
    allowed_signers: Path | None = None
    gpg_keyring: Path | None = None

    def __post_init__(self) -> None:
        user, password = self._login_in_url()
        lone_token = user if self.scheme in ("http", "https") and not self.token else ""
        keep_secret(password or lone_token)
        keep_secret(self.token or "")

    @property
    def scheme(self) -> str:
        """Also "ssh" for host:path, and "file" for a path."""
        if found := _URL.match(self.url):
            return found["scheme"].lower()
        return "ssh" if ":" in self.url.partition("/")[0] else "file"

    @property
    def public_url(self) -> str:
        """The URL without credentials. An SSH user name is no secret, and stays."""
        found = _URL.match(self.url)
        if not found or self.scheme == "file":
            return self.url
        user = self._login_in_url()[0] if self.scheme == "ssh" else ""
        return f"{self.scheme}://{user}{'@' if user else ''}{found['rest'].partition('?')[0]}"

    @property
    def login(self) -> tuple[str, str] | None:
        """The user name and password for HTTP."""
        user, password = self._login_in_url()
        if self.token:
            return self.username or user or self._token_user, self.token
        if self.username and (password or user):
            return self.username, password or user
        return (user, password) if user or password else None

    @property
    def bearer(self) -> str | None:
        """The token, if the URL looks like Bitbucket Data Center's. Its project tokens have no user name."""
        anonymous = not (self.username or self._login_in_url()[0])
        return self.token if anonymous and "/scm/" in self.public_url else None

    @property
    def _token_user(self) -> str:
        """Only Bitbucket Cloud cares. Its personal API tokens begin with ATAT."""
        if not self.public_url.lower().startswith("https://bitbucket.org/"):
            return "x-access-token"
        return "x-bitbucket-api-token-auth" if (self.token or "").startswith("ATAT") else "x-token-auth"

    def _login_in_url(self) -> tuple[str, str]:
        found = _URL.match(self.url)
        user, _, password = (found["login"] or "" if found else "").partition(":")
        return unquote(user), unquote(password)
