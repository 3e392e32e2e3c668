"""What real projects need beside their tree."""

import subprocess
import sys

import pytest

from adwnb.workspace.files import remove
from tests.project import commit, git, make_repo, put

FINDER = """import sys, importlib.util as u
MAPPING: dict = {'mapped': '%s'}
class Finder:
    def find_spec(name, *_):
        return u.spec_from_file_location(name, MAPPING[name] + '/__init__.py') if name in MAPPING else None
sys.meta_path.append(Finder)
"""


def outputs(session, command):
    return session.shell.run(command, 30).output, session.bench.run(command, 30, {}).output


def make_venv(repo):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", repo / ".venv"], check=True)
    return next(repo.glob(".venv/lib/*/site-packages"))


@pytest.mark.parametrize("settings", ["", "sandbox = false"])
def test_editable_installs_lead_to_the_copy(mechanism, begin, repo, monkeypatch, settings):
    commit(repo, {"lib/listed.py": "", "odd/__init__.py": "", "extra/mine.py": ""})
    pth = f"{repo}/lib\nimport __editable___x_finder\n"
    put(make_venv(repo), {"x.pth": pth, "__editable___x_finder.py": FINDER % (repo / "odd")})
    monkeypatch.setenv("PYTHONPATH", str(repo / "extra"))
    session = begin(settings)
    command = (
        ".venv/bin/python -c 'import listed as a, mapped as b, mine as c; print(a.__file__, b.__file__, c.__file__)'"
    )
    for output, copy in zip(outputs(session, command), (session.worktree.path, session.bench.path), strict=True):
        assert output.split() == [f"{copy}/{name}" for name in ("lib/listed.py", "odd/__init__.py", "extra/mine.py")]


def test_node_modules_generated_files_and_submodules(mechanism, begin, repo, tmp_path):
    library = make_repo(tmp_path / "library", {"f": "sub "})
    git(repo, "-c", "protocol.file.allow=always", "submodule", "add", str(library), "vendor/lib")
    commit(repo, {".gitignore": "_version.py\n.env\n*.bin\n", "packages/a/f": "own "})
    put(repo, {"_version.py": "v1 ", ".env": "decoy", "x.bin": "named ", "node_modules/dep/f": "dep"})
    (repo / "node_modules/a").symlink_to("../packages/a")
    put(repo, {"packages/a/f": "uncommitted"})
    session = begin('provide = ["*.bin"]')
    command = "cat vendor/lib/f node_modules/a/f _version.py x.bin node_modules/dep/f; mkdir node_modules/.cache"
    assert outputs(session, f"{command}; git status -s; ls .env 2>/dev/null") == ("sub own v1 named dep",) * 2
    outputs(session, "echo bad | tee node_modules/dep/f vendor/lib/f > _version.py; touch node_modules/dep/x.xml r.xml")
    assert session.bench.written(".xml") == [session.bench.path / "r.xml"]
    session.bench.lay_out(session.record.tree, session.bench.survey())
    assert session.bench.run(command, 30, {}).output == "sub own v1 named dep"
    assert (repo / "node_modules/dep/f").read_text() == "dep"


def test_setup_runs_once_and_tampering_reaches_no_check(mechanism, begin, tmp_path):
    import adwnb as adw

    session = begin(f'setup = ["echo ran >> {tmp_path}/count; mkdir gen; echo good | tee gen/a > tests/b"]')
    assert outputs(session, "cat gen/a tests/b; git status -s") == ("good\ngood\n",) * 2
    outputs(session, "echo evil | tee gen/a gen/new > tests/b")
    assert session.worktree.snapshot() == session.record.start.base_tree
    session.bench.lay_out(session.record.tree, session.bench.survey())
    assert session.bench.run("cat gen/* tests/b", 30, {}).output == "good\ngood\n"
    remove(session.worktree.path)
    run = adw.start(session.record.start.task, repo=session.repository.root)
    assert (run.worktree / "gen/a").read_text() == "good\n" and (tmp_path / "count").read_text() == "ran\n"


def test_a_virtual_environment_that_setup_makes(mechanism, begin):
    session = begin('setup = ["python -m venv --without-pip .venv"]')
    found = outputs(session, "python -c 'import sys; print(sys.prefix)'")
    assert found == (f"{session.worktree.path}/.venv\n", f"{session.bench.path}/.venv\n")


def test_the_fingerprint_follows_the_environment_and_not_the_run(begin, repo, monkeypatch):
    site, settings = make_venv(repo), 'pass_env = ["STAGE"]\nsetup = ["touch made"]'
    bench = begin(settings).bench
    first = bench.survey().fingerprint
    assert first == begin(settings).bench.survey().fingerprint
    seen = {first, begin(f"{settings}\nnetwork = true").bench.survey().fingerprint}
    for folder, name in (site, "new.py"), (repo, "node_modules/a/f"), (repo, "node_modules/a/g"):
        put(folder, {name: ""})
        seen.add(bench.survey().fingerprint)
    monkeypatch.setenv("STAGE", "1")
    assert len(seen | {bench.survey().fingerprint}) == 6
