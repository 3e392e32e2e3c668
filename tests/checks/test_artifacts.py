import json
import shutil
import struct

import pytest

import adwnb as adw
from adwnb.checks import artifacts
from adwnb.testing import call
from tests.project import TASK, bash, change, commit, events, git

PAGE = "<body style='font:32px sans-serif;background:#def'><h1>Total: <script>document.write(2 + 3)</script></h1>"
BROWSE = """
python -m http.server "$ADWNB_PORT" --bind 127.0.0.1 &
until (: >/dev/tcp/127.0.0.1/$ADWNB_PORT) 2>/dev/null; do sleep 0.1; done
chromium --headless --no-sandbox --disable-background-networking --window-size=640,360 --dump-dom \\
  --screenshot="$ADWNB_ARTIFACTS/home.png" "http://127.0.0.1:$ADWNB_PORT/" >"$ADWNB_ARTIFACTS/home.html"
"""


def started(repo, *e2e, settings="", files=None):
    checks = f"[checks]\ndefault = ['true']\ne2e = {json.dumps(e2e)}\n"
    commit(repo, {"adwnb.toml": f"{settings}\n{checks}", **(files or {})})
    return adw.start(TASK, repo=repo)


def kept(run, result):
    return {name.split("/", 2)[2]: (run.folder / name).read_bytes() for name in result.artifacts}


def test_artifacts_are_kept_from_each_place_and_come_back_from_the_cache(repo, model):
    first = "echo a >$ADWNB_ARTIFACTS/é.png; mkdir -p web/test-results out; echo b >web/test-results/b.txt"
    second = (
        "rm -r web; echo c >out/c.log; echo d >out/d.tmp; echo $OPENAI_BASE_URL scripted-dummy-key >out/key.log; false"
    )
    run = started(repo, first, second, settings="artifacts = ['out/*.log']", files={"test-results/old.txt": "tracked"})
    result = adw.check(run, "e2e")
    expected = {"é.png": b"a\n", "web/test-results/b.txt": b"b\n", "out/c.log": b"c\n"}
    assert not result.passed and kept(run, result) == expected | {"out/key.log": b"[secret:OPENAI_API_KEY]\n"}
    assert kept(run.fork(), result) == kept(run, result)
    other = adw.start(TASK, repo=repo, new=True)
    assert kept(other, adw.check(other, "e2e")) == kept(run, result)
    assert events(other, "checks_ran")[-1]["cached"]


def test_only_regular_files_within_the_limits_are_kept(repo, model, tmp_path, monkeypatch):
    monkeypatch.setattr(artifacts, "MOST_FILES", 2)
    monkeypatch.setattr(artifacts, "LARGEST_FILE", 100)
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside" / "private.png").write_text("private")
    links = f"ln -s {tmp_path}/outside test-results; cd $ADWNB_ARTIFACTS; ln -s {tmp_path}/outside{{,/private.png}} ."
    run = started(repo, f"{links}; mkfifo fifo.png; seq 99 >big.png; touch a.txt b.txt z.png $'x\\ny.png'")
    result = adw.check(run, "e2e")
    assert list(kept(run, result)) == ["z.png", "a.txt"]
    assert "6 files not kept" in result._repr_html_()


def test_the_card_shows_some_bitmaps_and_nothing_active(repo, model):
    active = "echo '<script>alert(1)</script>' | tee page.html logo.svg '<b>\".png'"
    run = started(repo, f"cd $ADWNB_ARTIFACTS; {active}; head -c 3000000 /dev/zero >0.png; seq 3 | tee {{a..k}}.png")
    card = adw.check(run, "e2e")._repr_html_()
    assert card.count("<img") == card.count('src="data:image/png;base64,') == 8
    assert "logo.svg" in card and "<script" not in card and "<b>" not in card and len(card) < 50_000


def test_review_and_document_can_read_them_and_only_a_copy_is_a_change(repo, model):
    run = started(repo, "grep -o 'a [+-] b' calc.py | tee $ADWNB_ARTIFACTS/{seen.txt,home.png}")
    before = adw.check(run, "e2e")
    adw.build(run)
    image, text = (name.replace("checks", ".adwnb-artifacts", 1) for name in adw.verify(run, "e2e").artifacts)
    model.script["review"] = [[call("read_file", path=text)], {"summary": "Fine", "approved": True}]
    model.script["document"] = [[bash(f"mkdir docs; cp {image} docs/")], change("docs/home.png")]
    adw.review(run)
    asked = model.requests[-1].messages
    assert image in str(asked) and before.artifacts[0].split("/")[1] not in str(asked)
    assert asked[-1]["content"] == "a + b\n"
    adw.document(run)
    assert image in str(model.requests[-2].messages)
    assert adw.ship(run).changed_files == ["calc.py", "docs/home.png"]
    assert git(repo, "show", f"{run.state.branch_name}:docs/home.png") == "a + b"
    assert not (run.worktree / ".adwnb-artifacts").exists()


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_chromium_shoots_a_page_on_the_runs_port_inside_the_sandbox(repo, model):
    run = started(
        repo, "bash browse.sh", settings="limits.check_seconds = 90", files={"browse.sh": BROWSE, "index.html": PAGE}
    )
    result = adw.check(run, "e2e")
    assert result.passed, result.commands[0].output
    assert run.session.record.sandbox.mechanism != "none"
    files = kept(run, result)
    assert b"</script>5</h1>" in files["home.html"]
    assert files["home.png"].startswith(b"\x89PNG") and struct.unpack(">I", files["home.png"][16:20]) == (640,)
    (repo.parent / "card.html").write_text(result._repr_html_())
