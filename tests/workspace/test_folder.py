from pathlib import Path
from tempfile import TemporaryDirectory

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from adwnb.workspace.files import remove
from adwnb.workspace.folder import TreeFolder
from adwnb.workspace.repository import Repository
from tests.project import put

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
