"""One pull request comment kept up to date, and commit statuses, on GitHub, GitLab and Gitea."""

import hashlib
import re
from abc import ABC, abstractmethod
from enum import StrEnum
from urllib.parse import quote

from gitsync.forge.api import Api, ForgeRefusal
from gitsync.forge.context import Context
from gitsync.model.errors import ForgeError
from gitsync.model.objects import Object, dig
from gitsync.runtime.deadline import Deadline
from gitsync.runtime.secrets import redact, without_known

_DESCRIPTION_LIMIT = 140  # GitHub's; GitLab takes 255
_LINK_LIMIT = 255  # GitLab's


class State(StrEnum):
    PENDING = "pending"
    SUCCESS = "success"
    FAILURE = "failure"


def connect(context: Context, deadline: Deadline) -> "Forge":
    """Sends nothing yet."""
    forges: dict[str, type[_GitHub | _GitLab]] = {"github": _GitHub, "gitlab": _GitLab, "gitea": _Gitea}
    return forges[context.name](context, deadline)


class Forge(ABC):
    """Posts comments and commit statuses to one repository."""

    _body_limit: int
    _edit_method: str
    _superseded: str  # the forge's nearest state to "cancelled"

    def __init__(self, context: Context, api: Api, repository: str, comments: str) -> None:
        self._context, self._api, self._repository, self._comments = context, api, repository, comments

    @property
    def comment_limit(self) -> int:
        """The characters left for a body."""
        return self._body_limit - len(_marker(""))

    def comment(self, body: str, key: str) -> str:
        """Make `body` the one comment for `key` on the pull request, and return the comment's URL."""
        marker = _marker(key)
        text = _as_stored(marker + without_known(body)[: self.comment_limit])
        account = self._api.retrying(self._account)
        return self._link(self._api.retrying(lambda: self._keep(text, marker.strip(), account)))

    def status(self, sha: str, state: State, context: str, description: str) -> None:
        # GitHub refuses characters that take four bytes in UTF-8.
        line = " ".join(re.sub(r"[^\x00-\uffff]", "", redact(description)).split())
        if len(line) > _DESCRIPTION_LIMIT:
            line = line[: _DESCRIPTION_LIMIT - 3] + "..."
        fields = {"state": state.value, "context": context, "description": line}
        if (link := self._job_url()) and len(link) <= _LINK_LIMIT:
            fields["target_url"] = link
        self._api.retrying(lambda: self._post_status(sha, fields))

    def supersede(self, sha: str, context: str, description: str) -> None:
        """Settles a pending status that no pass will come back to, as neither a success nor a failure."""
        fields = {"state": self._superseded, "context": context, "description": description}
        self._api.retrying(lambda: self._post_status(sha, fields))

    def _job_url(self) -> str | None:
        return self._context.job_url

    def _keep(self, text: str, marker: str, account: str) -> Object:
        # Anyone can paste the marker, and a token with write access could edit their comment.
        ours = [
            comment
            for comment in self._listed()
            if self._author(comment) == account and str(comment.get("body")).startswith(marker)
        ]
        if not ours:
            return self._api.send("POST", self._comments, {"body": text})
        kept, *surplus = ours
        if _as_stored(kept["body"]) != text:
            self._api.send(self._edit_method, self._address(kept), {"body": text})
        for comment in surplus:  # left by two jobs that started together
            try:
                self._api.send("DELETE", self._address(comment))
            except ForgeRefusal as refusal:
                if refusal.status != 404:
                    raise
        return kept

    def _listed(self) -> list[Object]:
        return list(self._api.items(f"{self._comments}?per_page=100"))

    def _post_status(self, sha: str, fields: Object) -> None:
        self._api.send("POST", f"{self._repository}/statuses/{sha}", fields)

    @abstractmethod
    def _account(self) -> str:
        """The name that this token's comments appear under."""

    @abstractmethod
    def _author(self, comment: Object) -> object: ...

    @abstractmethod
    def _address(self, comment: Object) -> str:
        """Where the API edits a comment."""

    @abstractmethod
    def _link(self, comment: Object) -> str:
        """Where a person reads it."""


class _GitHub(Forge):
    _body_limit = 65_536
    _edit_method = "PATCH"
    _superseded = "error"
    _scheme = "Bearer"
    _rights = "the permissions `pull-requests: write` and `statuses: write`"

    def __init__(self, context: Context, deadline: Deadline) -> None:
        api = Api(context, deadline, {"Authorization": f"{self._scheme} {context.token}"}, self._rights)
        repository = f"{context.url}/repos/{context.repo}"
        super().__init__(context, api, repository, f"{repository}/issues/{context.pr}/comments")

    def _account(self) -> str:
        try:
            return str(self._api.send("GET", f"{self._context.url}/user").get("login"))
        except ForgeRefusal as refusal:
            if refusal.status != 403:
                raise
            return self._bot(refusal)

    def _bot(self, refusal: ForgeRefusal) -> str:
        """The account of a token that may not GET /user: that of Actions, or of another GitHub App."""
        graphql = self._context.url.removesuffix("/v3") + "/graphql"
        try:
            login = dig(
                self._api.send("POST", graphql, {"query": "{viewer{login}}"}), "data", "viewer", "login"
            )
        except ForgeRefusal as second:
            if second.pause is not None:
                raise
            login = None
        return str(login or "github-actions").removesuffix("[bot]") + "[bot]"

    def _author(self, comment: Object) -> object:
        return dig(comment, "user", "login")

    def _address(self, comment: Object) -> str:
        return f"{self._repository}/issues/comments/{comment.get('id')}"

    def _link(self, comment: Object) -> str:
        return str(comment.get("html_url", ""))


class _Gitea(_GitHub):
    """Gitea has no known limit on a comment's length, so GitHub's serves."""

    _superseded = "warning"
    _scheme = "token"
    _rights = "the scopes write:issue, write:repository and read:user"

    def _bot(self, refusal: ForgeRefusal) -> str:
        # A person's token: guessing its account would add a comment on every run.
        if "scope" in refusal.cause:
            raise refusal
        return "gitea-actions"

    def _job_url(self) -> str | None:
        """Gitea 1.26 addresses a run by its id. Earlier releases, and Forgejo, go by its number."""
        by_number, by_id = self._context.job_url, self._context.job_url_by_id
        if by_id in (None, by_number):
            return by_number
        try:
            version = str(self._api.send("GET", f"{self._context.url}/version").get("version"))
        except ForgeError:
            return None  # no link is better than one to another run
        if not (release := re.match(r"v?(\d+)\.(\d+)", version)):
            return None
        # Forgejo's versions look like 11.0.1+gitea-1.22.0.
        return by_id if tuple(map(int, release.groups())) >= (1, 26) and "gitea" not in version else by_number

    def _listed(self) -> list[Object]:
        try:
            return super()._listed()
        except ForgeRefusal as refusal:
            # Gitea also answers 500 for a missing pull request. Asking for that one gives a 404.
            if refusal.status == 500:
                self._api.send("GET", f"{self._repository}/pulls/{self._context.pr}")
            raise


class _GitLab(Forge):
    _body_limit = 1_000_000
    _edit_method = "PUT"
    _superseded = "canceled"

    def __init__(self, context: Context, deadline: Deadline) -> None:
        api = Api(context, deadline, {"PRIVATE-TOKEN": context.token}, "the api scope and the Developer role")
        repository = f"{context.url}/projects/{quote(context.repo, safe='')}"
        super().__init__(context, api, repository, f"{repository}/merge_requests/{context.pr}/notes")

    def _account(self) -> str:
        return str(self._api.send("GET", f"{self._context.url}/user").get("username"))

    def _author(self, comment: Object) -> object:
        return dig(comment, "author", "username")

    def _address(self, comment: Object) -> str:
        return f"{self._comments}/{comment.get('id')}"

    def _link(self, comment: Object) -> str:
        project = f"{self._context.url.removesuffix('/api/v4')}/{self._context.repo}"
        return f"{project}/-/merge_requests/{self._context.pr}#note_{comment.get('id')}"

    def _post_status(self, sha: str, fields: Object) -> None:
        state = "failed" if fields["state"] == State.FAILURE else fields["state"]
        # Without the job's pipeline GitLab makes another, which can stand in for the merge request's own.
        if pipeline := self._context.pipeline:
            if pipeline.project != self._context.repo:
                return  # it runs in a fork, where the job's own result has to do
            sha, fields = pipeline.sha, {**fields, "pipeline_id": pipeline.id}
        try:
            super()._post_status(sha, {**fields, "state": state})
        except ForgeRefusal as refusal:
            if refusal.status == 403:
                # app/policies/ci/pipeline_policy.rb
                fix = (
                    "give the token the api scope, and a role that may merge or push to the branch. "
                    "On a protected branch that is Maintainer by default"
                )
                raise ForgeRefusal(refusal.cause, fix, 403) from None
            if state != State.PENDING or "Cannot transition status" not in refusal.cause:  # pending already
                raise


def _marker(key: str) -> str:
    """A digest has a fixed length, and cannot end the HTML comment early."""
    return f"<!-- gitsync:{hashlib.sha256(key.encode()).hexdigest()[:16]} -->\n\n"


def _as_stored(text: str) -> str:
    """Forges drop trailing white space and may change line ends, which must not look like a change."""
    return text.replace("\r", "").rstrip()
