import threading
from dataclasses import replace
from datetime import timedelta

import pytest

from gitsync.daemon.endpoints import Hook, serve
from gitsync.daemon.loop import Loop
from gitsync.daemon.metrics import Metrics
from gitsync.forge.client import State, connect
from gitsync.forge.context import ForgeSettings
from gitsync.forge.lookup import for_sync
from gitsync.model.errors import ForgeError
from gitsync.runtime.deadline import Deadline
from tests.support.gitea import gitea
from tests.support.waiting import until


# One test, so that parallel workers do not each start a Gitea.
def test_comment_status_and_webhook_on_real_gitea():
    metrics = Metrics()
    loop = Loop(None, timedelta(hours=1), threading.Event(), metrics)
    hook = Hook("gitea", lambda: b"hook secret", lambda: "refs/heads/main")

    def delivered(outcome):
        return metrics.registry.get_sample_value("gitsync_deliveries_total", {"outcome": outcome})

    with gitea() as server, serve("127.0.0.1:0", loop, metrics, hook, request_seconds=60) as port:
        repo = server.create_repo("tuning")
        repo.add_hook(f"http://127.0.0.1:{port}/hook", "hook secret")
        repo.add_hook(f"http://127.0.0.1:{port}/hook", "wrong secret")
        head = repo.commit({"a.yaml": "one", "README.md": "two"}, "change", start="main")
        number = repo.open_pull("change")
        context = replace(for_sync(ForgeSettings("gitea", token=server.token), repo.url), pr=number)

        def forge(**changes):
            return connect(replace(context, **changes), Deadline(120))

        visitor = server.create_user("visitor")
        forge(token=visitor).comment("imitation", "key")
        first = forge().comment("one", "key")
        longest = "é" * forge().comment_limit
        assert forge().comment(longest, "key") == first
        theirs, ours = repo.comments(number)
        assert theirs["body"].endswith("imitation")
        assert ours["body"].endswith(longest) and ours["html_url"] == first

        for state in State:
            forge().status(head, state, "gitsync/review", "1 modified")
        posted = [(status["context"], status["status"]) for status in repo.statuses(head)]
        assert posted == [("gitsync/review", state) for state in State]

        narrow = server.new_token(scopes="write:issue,write:repository")
        for changes, fix in [
            ({"pr": 99}, "has this pull request"),
            ({"token": "0" * 39 + "f"}, "has expired"),
            ({"token": narrow}, "read:user"),
        ]:
            with pytest.raises(ForgeError, match=fix):
                forge(**changes).comment("three", "key")
        with pytest.raises(ForgeError, match="403"):
            forge(token=visitor).status(head, State.SUCCESS, "gitsync/review", "")

        until(lambda: delivered("ignored") and delivered("refused"), "deliveries for another branch")
        assert repo.merge(number) != head
        until(lambda: delivered("fetch"), "the delivery for the merge")
