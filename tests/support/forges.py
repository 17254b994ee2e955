"""Local stand-ins for the GitHub and GitLab APIs, built from their documented behaviour."""

import contextlib
import itertools
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs

TOKEN = "stand-in-forge-token"
PULL = 7


class _StandIn:
    """Knows one repository with one pull request, PULL. `url` is the root of the API.

    Each entry in `faults` answers one request for its method: (method, status, headers, carried out anyway).
    A status of None drops the connection.
    """

    def __init__(self):
        self.url = ""
        self.account = "reviewer"
        self.read_only = False
        self.trouble = f"trouble with {TOKEN}"
        self.comments, self.statuses, self.requests, self.faults = [], [], [], []
        self._ids = itertools.count(100)

    def add_comment(self, author, body):
        number = next(self._ids)
        self.comments.append({"id": number, "body": self.stored(body), **self.about(author, number)})
        return self.comments[-1]

    def writes(self):
        return [method for method, path in self.requests if method != "GET" and "graphql" not in path]

    def answer(self, method, target, headers, body):
        self.requests.append((method, target))
        if fault := next((fault for fault in self.faults if fault[0] == method), None):
            self.faults.remove(fault)
            if fault[3]:
                self._route(method, target, body)
            return fault[1], {"message": self.trouble}, fault[2]
        if not self.authorised(headers):
            return 401, {"message": "Bad credentials"}, {}
        return self._route(method, target, body)

    def _route(self, method, target, body):
        path, _, query = target.partition("?")
        if path in self.identity_paths:
            return *self.identity(path), {}
        if method != "GET" and self.read_only:
            return 403, {"message": "Resource not accessible by integration"}, {}
        if method != "GET" and len(body.get("body", "")) > self.limit:
            return 422, {"message": "Body is too long"}, {}
        if path == self.comments_path and method == "GET":
            return self._page(path, parse_qs(query))
        if path == self.comments_path and method == "POST":
            return 201, self.add_comment(self.account, body["body"]), {}
        for comment in self.comments:
            if path == f"{self.comment_path}/{comment['id']}" and method == self.edit_method:
                comment["body"] = self.stored(body["body"])
                return 200, comment, {}
            if path == f"{self.comment_path}/{comment['id']}" and method == "DELETE":
                self.comments.remove(comment)
                return 204, None, {}
        if method == "POST" and (found := re.fullmatch(f"{self.repository}/statuses/([0-9a-f]{{40}})", path)):
            status = {"sha": found[1], **body}
            if refusal := self.refuse_status(status):
                return *refusal, {}
            self.statuses.append(status)
            return 201, status, {}
        return 404, {"message": "Not Found"}, {}

    def _page(self, path, query):
        size, page = min(int(query.get("per_page", [20])[0]), 100), int(query.get("page", [1])[0])
        link = f"<{self.url.removesuffix(self.root)}{path}?per_page={size}&page={{}}>"
        links = [link.format(1) + '; rel="first"']
        if page * size < len(self.comments):
            links.append(link.format(page + 1) + '; rel="next"')
        return 200, self.listed()[(page - 1) * size : page * size], {"Link": ", ".join(links)}


class GitHub(_StandIn):
    """As GitHub Enterprise Server. An `account` that ends in [bot] has an installation token."""

    name, repo, root, limit, edit_method = "github", "fleet/tuning", "/api/v3", 65_536, "PATCH"
    repository = f"{root}/repos/{repo}"
    comments_path, comment_path = f"{repository}/issues/{PULL}/comments", f"{repository}/issues/comments"
    identity_paths = (f"{root}/user", "/api/graphql")

    def authorised(self, headers):
        return headers["Authorization"] == f"Bearer {TOKEN}" and headers["User-Agent"]

    def identity(self, path):
        if path == "/api/graphql":
            return 200, {"data": {"viewer": {"login": self.account}}}
        if self.account.endswith("[bot]"):
            return 403, {"message": "Resource not accessible by integration"}
        return 200, {"login": self.account}

    def about(self, author, number):
        link = f"https://github.example.com/{self.repo}/pull/{PULL}#issuecomment-{number}"
        return {"user": {"login": author}, "html_url": link}

    def stored(self, body):
        return body

    def listed(self):
        return self.comments

    def refuse_status(self, status):
        text = status["description"]
        known = status["state"] in ("pending", "success", "failure", "error")
        if not known or len(text) > 140 or any(ord(character) > 0xFFFF for character in text):
            return 422, {"message": "Validation Failed"}


class Gitea(GitHub):
    """Only for what differs between releases. The real one is in gitea.py."""

    name, version = "gitea", None
    identity_paths = (f"{GitHub.root}/version",)

    def authorised(self, headers):
        return headers["Authorization"] == f"token {TOKEN}"

    def identity(self, path):
        return (200, {"version": self.version}) if self.version else (403, {})


class GitLab(_StandIn):
    name, repo, root, limit, edit_method = "gitlab", "fleet/nodes/tuning", "/api/v4", 1_000_000, "PUT"
    repository = f"{root}/projects/fleet%2Fnodes%2Ftuning"
    comments_path = comment_path = f"{repository}/merge_requests/{PULL}/notes"
    identity_paths = (f"{root}/user",)

    def authorised(self, headers):
        return headers["PRIVATE-TOKEN"] == TOKEN

    def identity(self, path):
        return 200, {"username": self.account}

    def about(self, author, number):
        return {"author": {"username": author}}

    def stored(self, body):
        return body.replace("\r", "").rstrip()

    def listed(self):
        return self.comments[::-1]

    def refuse_status(self, status):
        if status["state"] not in ("pending", "running", "success", "failed", "canceled", "skipped"):
            return 400, {"error": "state does not have a valid value"}
        if max(len(status["description"]), len(status.get("target_url", ""))) > 255:
            return 400, {"message": "is too long (maximum is 255 characters)"}
        same = [
            old for old in self.statuses if (old["sha"], old["context"]) == (status["sha"], status["context"])
        ]
        if same and same[-1]["state"] == status["state"] == "pending":
            return 400, {"message": "Cannot transition status via :enqueue from :pending"}


@contextlib.contextmanager
def serving(forge, tls=None):
    """Serve a GitHub() or a GitLab() on loopback, with HTTPS if given an ssl.SSLContext."""

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
            status, value, headers = forge.answer(self.command, self.path, self.headers, body)
            if status is None:
                return
            data = b"" if value is None else json.dumps(value).encode()
            self.send_response(status)
            for name, text in {**headers, "Content-Length": len(data)}.items():
                self.send_header(name, text)
            self.end_headers()
            self.wfile.write(data)

        do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = respond

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        forge.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}{forge.root}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield forge
        finally:
            server.shutdown()
