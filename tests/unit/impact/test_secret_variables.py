"""A secret variable stays secret in the kernel argument that it is expanded into."""

import pytest

from gitsync.cluster import snapshot
from gitsync.runtime import secrets
from tests.support import manifests as m
from tests.support import planning


def tuned(value):
    text = (
        f"[variables]\npassword={value}\nlogin=me:${{password}}\n[bootloader]\ncmdline=nosmt as=${{login}}\n"
    )
    return m.tuned("a", text, role="worker-rt")


@pytest.mark.parametrize(("old", "new"), [("planted1", "planted2"), ("planted3 planted4", "Zq9")])
def test_in_impact_and_explain(offline, tmp_path, monkeypatch, old, new):
    saved = tmp_path / "saved.json"
    saved.write_text(snapshot.dumps({"default": planning.after_sync(planning.seeded(), [tuned(old)])}))
    offline.write("a.yaml", tuned(new))
    for words in (
        *(("diff", "-o", form) for form in ("text", "json", "markdown")),
        ("explain", "rt-0"),
        ("explain", "rt-0", "--after", "-o", "json"),
        ("explain", "--key", "as", "-o", "json"),
        ("explain", "--key", "as", "--after"),
    ):
        monkeypatch.setattr(secrets, "_known", ())
        out = offline.run(*words, "--snapshot", saved).out
        assert ("worker-rt" in out, [word for word in f"{old} {new}".split() if word in out]) == (True, []), (
            out
        )
