import json
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

import adwnb as adw
from adwnb.engine.known_secrets import learn_secrets
from adwnb.schema import masking
from adwnb.schema.masking import hide, mask, unmask
from adwnb.schema.text import clip
from adwnb.testing import call
from adwnb.ui.progress import Progress
from adwnb.workspace.repository import Repository
from tests.engine.cells import CHECKS
from tests.project import ADWNB, FIXED, bash, change, commit, put, write

SECRET = "tok-4f9Qx7-Zb2-made-up"


@pytest.fixture(autouse=True)
def nothing_known(monkeypatch):
    monkeypatch.setattr(masking, "_values", {})
    monkeypatch.setattr(masking, "_markers", {})


def test_what_counts_as_a_secret(repo, monkeypatch):
    plain = {"MAX_TOKENS": "20000000", "DB_PASSWORD": "postgres", "KEY_FILE": "/etc/a-1.pem", "AUTHOR": "Some 1 Name"}
    for name, value in (plain | {"SHOP_TOKEN": SECRET, "DB_URL": "postgres://me:p%40ss-w0rd@db/shop"}).items():
        monkeypatch.setenv(name, value)
    commit(repo, {".env.example": "API_KEY=your-key-here\n"})
    lines = [
        "\ufeffexport A_SECRET='quoted 1 value'",
        "API_KEY=your-key-here",
        "MODE=development",
        "B=Zk3Jd82hQpLm09sXa # c",
    ]
    put(repo, {".env": "\r\n".join(lines), "web/.env.local": 'PASSWORD="nested-value-1"'})
    learn_secrets(Repository.find(repo))
    for value in (SECRET, "p%40ss-w0rd", "p@ss-w0rd", "quoted 1 value", "Zk3Jd82hQpLm09sXa", "nested-value-1"):
        assert masking.MARKER.fullmatch(mask(value)), value
    for value in (*plain.values(), "your-key-here", "development"):
        assert mask(value) == value


@given(st.text('ab"\\\né', max_size=8), st.text('xy"\\\n', max_size=8), st.integers(1, 9))
def test_a_secret_survives_no_encoding_cut_or_stream(middle, around, size):
    hide([("KEY", secret := f"Q1w2{middle}E3r4")])
    text = f"{around}{secret}{around}"
    assert mask(mask(text)) == mask(text) and unmask(mask(text)) == text
    assert json.loads(json.loads(mask(json.dumps(json.dumps(text))))) == mask(text)
    assert "Q1" not in clip(text, size * 2) or len(text) <= size * 2
    progress = Progress("")
    for at in range(0, len(text), size):
        progress.text(text[at : at + size])
        assert "Q" not in "".join(progress.tail)


def test_no_secret_is_stored_shown_or_sent(repo, model, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", SECRET)
    checks = f'[checks]\ndefault = ["cat settings.py", "grep -qF {SECRET} settings.py"]\n'
    commit(repo, {"settings.py": f"TOKEN = '{SECRET}'\n", "adwnb.toml": checks})
    model.script["classify_issue"] = [{"summary": SECRET, "issue_class": "chore"}]
    model.script["chore"] = [bash("cat settings.py"), {"summary": "s", "plan": f"Keep {SECRET}"}]
    model.script["implement"] = [write("calc.py", FIXED), change("calc.py", summary=f"Use {SECRET}")]
    command = [ADWNB, "run", "-", "--approvals", "auto", "--json"]
    task = f"\ufeff{SECRET} is refused\r\nby the café".encode()
    runs = [subprocess.run(command, cwd=repo, input=task, capture_output=True) for _ in range(2)]
    first, second = (json.loads(run.stdout) for run in runs)
    assert (first["status"], first["task"]) == ("accepted", "[secret:SHOP_TOKEN] is refused\nby the café")
    assert first == second and b"settings have changed" not in runs[1].stderr
    kept = [*(repo / "runs").rglob("*"), *adw.open(first["run_id"], repo).worktree.parents[1].rglob("*.json*")]
    texts = {str(path): path.read_bytes() for path in kept if path.is_file()}
    texts["log"] = subprocess.check_output(["git", "log", "--all", "--decorate"], cwd=repo)
    texts |= {"shown": runs[0].stdout + runs[0].stderr, "sent": json.dumps([r.body for r in model.requests]).encode()}
    assert [name for name, text in texts.items() if SECRET.lower().encode() in text.lower()] == []
    assert b"TOKEN = '[secret:SHOP_TOKEN]'" in texts["sent"]


def test_masking_corrupts_no_file(repo, model, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", SECRET)
    commit(repo, {"a.py": f"A = '{SECRET}'\n", "b.py": f"B = '{SECRET}'\n", "adwnb.toml": CHECKS})
    marker = "[secret:SHOP_TOKEN]"
    calls = [
        write("a.py", f"# New\nA = '{marker}'\n"),
        call("edit_file", path="b.py", old=f"B = '{marker}'", new=f"C = '{marker}'"),
        write("copy.py", marker),
        bash(f"echo '{marker}' > a.py"),
    ]
    model.script["implement"] = [calls, change("a.py", "b.py")]
    adw.build(run := adw.start("Rename", repo=repo))
    assert [(run.worktree / name).read_text() for name in ("a.py", "b.py")] == [
        f"# New\nA = '{SECRET}'\n",
        f"C = '{SECRET}'\n",
    ]
    assert all("stands for a secret" in message["content"] for message in model.requests[-1].messages[-2:])
