"""Credentials reach no output, and ordinary messages come through whole."""

import json
from urllib.parse import quote

import pytest

from gitsync.runtime import secrets
from gitsync.runtime.secrets import keep_secret, redact
from tests.support import manifests as m

SECRET = "hunter2"
FORMS = [
    *[
        "SECRET_KEY=@",
        "DB_PASS=@",
        "export PGPASS='a @'",
        "MYSQL_PWD=@",
        "SECRET_KEY_BASE=@",
        "SIGNING_KEY=@",
    ],
    *["DB_PASSWORD_2=@", "pass=@", "dbPass: @", "credentials = @", 'token "a @"', "auth_token '@'"],
    *['"token" : "a \\" @"', '{\\"token\\":\\"a @\\"}', "token => 'a @'", 'app --api-token "a @" --fast'],
    *['curl -H "Authorization: token @" host', 'curl -H "PRIVATE-TOKEN: @" host', "<password>@</password>"],
    *['curl -u "me:a @" host', "sha256~@@@@", "-----BEGIN RSA PRIVATE KEY-----\n@\n@"],
]
FORMS = [form.replace("@", SECRET) for form in FORMS]
FORMATS = ["text", "json", "markdown", "github"]


@pytest.mark.parametrize("text", FORMS)
def test_a_credential_is_masked_once_and_for_all(text):
    assert SECRET not in redact(text)
    assert redact(redact(f"({text}), so")) == redact(f"({text}), so")


@pytest.mark.parametrize(
    "text",
    [
        "a.yaml:3: MachineConfig 99-pull-secret: it has no labels",
        "log in again, or renew the token; the next pass: it carries on",
        "--webhook-secret-file needs --forge; check --token-file and --ssh-key-file",
        "iommu.passthrough=1 bypass=on TOKEN_FILE=/run/a topologyKey=zone rd.luks.key=/k PWD=/",
        "write data:, and then the text; unknown key 'tunning'",
        "changes kernel arguments (+password=***), and more",
    ],
)
def test_other_text_is_left_alone(text):
    assert redact(text) == text


def reviewed(offline, before, after):
    offline.write("a.yaml", before)
    offline.commit()
    offline.write("a.yaml", after)
    runs = {output: offline.run("diff", "--base", "HEAD", "-o", output) for output in FORMATS}
    assert runs["json"].json["changes"]
    return "".join(run.out + run.err for run in runs.values())


def test_no_file_shows_its_credential(offline):
    texts = [*FORMS, f"requirepass {SECRET}"]
    files = {f"/etc/app{number}.conf": quote(f"a=1\n{text}\n") for number, text in enumerate(texts)}
    shown = reviewed(offline, m.machine_config("a"), m.machine_config("a", files=files))
    assert SECRET not in shown and "/etc/app0.conf" in shown


def test_a_finding_does_not_show_a_kernel_arguments_password(offline):
    text = m.profile(cmdline=f"nosmt rd.iscsi.password={SECRET}")
    shown = reviewed(offline, m.tuned("a"), m.tuned("a", text, match=[{"label": "zone"}]))
    assert SECRET not in shown and "rd.iscsi.password=***" in shown


def test_a_quoted_kernel_argument_is_masked_as_a_whole(offline):
    old, new = (m.machine_config("a", kernelArguments=[f'password="a {SECRET}{n}"']) for n in (1, 2))
    assert SECRET not in reviewed(offline, old, new)


def test_json_stays_valid_whatever_a_token_is(offline, monkeypatch):
    monkeypatch.setattr(secrets, "_known", ())
    for token in ("null", "false", 'a"b\\c'):
        keep_secret(token)
    offline.write("a.yaml", m.tuned("a"))
    offline.commit()
    offline.write("a.yaml", m.tuned("a", annotations={"note": 'a"b\\c'}))
    (change,) = json.loads(offline.diff("--base", "HEAD").out)["changes"]
    assert (change["cosmetic"], [(f["old"], f["new"]) for f in change["fields"]]) == (False, [(None, "***")])


def test_rotated_tokens_do_not_pile_up(monkeypatch):
    monkeypatch.setattr(secrets, "_known", ())
    for number in range(1100):
        keep_secret(f"rotated-{number:04}")
        keep_secret("in-use")
    assert redact("rotated-0000 rotated-1099 in-use") == "rotated-0000 *** ***"
