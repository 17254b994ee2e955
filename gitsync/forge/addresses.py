"""Finds the root of a forge's API from its web address or from a Git remote."""

import re

API_PATHS = {"github": "/api/v3", "gitlab": "/api/v4", "gitea": "/api/v1"}
PUBLIC_HOSTS = {"github.com": "github", "gitlab.com": "gitlab", "bitbucket.org": "bitbucket"}
_SSH_ALIASES = {"ssh.github.com": "github.com", "altssh.gitlab.com": "gitlab.com"}
_REMOTES = (
    r"(?P<scheme>https?)://(?:[^/]*@)?(?P<host>[^/]+)/(?P<path>.+)",
    r"ssh://(?:[^/]*@)?(?P<host>[^/]+?)(?::\d+)?/(?P<path>.+)",
    r"(?:[^/]*@)?(?P<host>[^/:]+):(?!//)(?P<path>.+)",
)


def site_and_path(url: str) -> tuple[str, str]:
    """The forge's web address and the path below it. Both are empty for a local repository."""
    for pattern in _REMOTES:
        if found := re.fullmatch(pattern, url):
            host = _SSH_ALIASES.get(found["host"].lower(), found["host"].lower())
            scheme = found.groupdict().get("scheme", "https")
            return f"{scheme}://{host}", found["path"].strip("/").removesuffix(".git")
    return "", ""


def api_of_site(name: str, site: str) -> str:
    if name == "github" and (site == "https://github.com" or site.endswith(".ghe.com")):
        return site.replace("://", "://api.")
    return site + API_PATHS[name]


def api_of_flag(name: str, flag: str) -> str:
    """--forge-url may be the web address where that leaves no doubt. GitHub's API can be a host's root."""
    url = flag.rstrip("/")
    is_api = url != "https://github.com" if name == "github" else url.endswith(API_PATHS[name])
    return url if is_api else api_of_site(name, url)
