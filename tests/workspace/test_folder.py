import random
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from adwnb.workspace.files import remove
from adwnb.workspace.folder import TreeFolder
from adwnb.workspace.repository import Repository
from tests.project import commit, put

LAYOUTS = st.dictionaries(
    st.sampled_from(["a", "b c", "é", "-x", "*"]),
    st.sampled_from([{"": "1"}, {"": "2"}, {"/a": "1"}, {"/a/b": "2", "/c": "1"}]),
).map(lambda top: {name + rest: text for name, inner in top.items() for rest, text in inner.items()})


def content(folder):
    return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*") if path.is_file()}


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(LAYOUTS, LAYOUTS)
def test_any_two_layouts_are_told_apart_and_restored(repo, first, second):
    repository = Repository.find(repo)
    with TemporaryDirectory() as scratch:
        folder = TreeFolder(repository, Path(scratch, "files"), Path(scratch, "index"))
        folder.restore(repository.head()[1])
        trees = []
        for layout in (first, second):
            for path in folder.path.iterdir():
                remove(path)
            put(folder.path, layout)
            trees.append(folder.snapshot())
        differing = {path for path in first | second if first.get(path) != second.get(path)}
        assert set(repository.changes(*trees)) == differing
        folder.restore(trees[0])
        assert content(folder.path) == first


@pytest.mark.parametrize(
    "damage",
    [
        "echo x >>calc.py; echo x >new; mkdir -p deep/er; touch deep/er/file; git init -q nested",
        "rm calc.py; mkdir calc.py; touch calc.py/inside",
        "rm -r tests; echo x >tests",
        "mv tests moved; ln -s moved tests",
        "mv tests ../outside; ln -s ../outside tests",
        "cp -p calc.py was; tr - + <was >calc.py; touch -r was calc.py",
        "chmod +x calc.py; ln -sf calc.py README.md",
    ],
)
def test_the_bench_is_the_tree_again_whatever_a_check_did_to_it(begin, damage):
    session = begin()
    bench, before = session.bench, listed(session.bench.path)
    time.sleep(1.05 * ("touch -r" in damage))  # git may compare times in whole seconds
    subprocess.run(damage, shell=True, cwd=bench.path, check=True)
    assert listed(bench.path) != before
    bench.lay_out(session.record.tree, bench.survey())
    assert listed(bench.path) == before


def listed(folder):
    paths = [path for path in folder.rglob("*") if path.relative_to(folder).parts[0] != ".git"]
    return {path: (path.lstat().st_mode, path.is_file() and path.read_bytes()) for path in paths}


def test_many_texts_are_read_at_once_whatever_their_names(repo):
    files = {"plain": "a\n\nb", "two\nlines": "c", "ends\r": "d", "0 blob 1": "\ufeffe", "empty": "", "in/side": "f\n"}
    commit(repo, files)
    repository = Repository.find(repo)
    texts = repository.texts(repository.head()[1], ["gone", "in", *files, "go\nne", "x blob 3"])
    assert texts == dict.fromkeys(["gone", "in", "go\nne", "x blob 3"], "") | files | {"0 blob 1": "e"}


def test_an_edit_that_keeps_the_size_is_seen_however_soon_it_comes(repo, tmp_path):
    repository, chance = Repository.find(repo), random.Random(3)
    folder = TreeFolder(repository, tmp_path / "files", tmp_path / "index")
    folder.restore(tree := repository.head()[1])
    for number in range(100, 140):
        for _ in range(chance.randrange(3)):
            time.sleep(chance.random() / 20)
            assert folder.snapshot() == tree
        put(folder.path, {"calc.py": str(number)})
        assert repository.text(tree := folder.snapshot(), "calc.py") == str(number)
