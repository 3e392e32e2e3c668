from types import SimpleNamespace

import pytest

from adwnb import Envelope, gates
from tests.project import put


@pytest.mark.parametrize(
    ("gate", "failing"),
    [
        (gates.artifacts_exist, ["missing.json", "link"]),
        (gates.files_non_empty, ["blank.txt", "missing.json", "link"]),
        (gates.json_parses, ["bad.json", "missing.json"]),
    ],
)
def test_each_artifact_is_judged(tmp_path, gate, failing):
    files = {"good.json": b"\xef\xbb\xbf{}", "bad.json": "{", "blank.txt": " \n"}
    put(tmp_path / "worktree", files)
    put(tmp_path, {"outside": "secret"})
    (tmp_path / "worktree/link").symlink_to(tmp_path / "outside")
    envelope = Envelope(summary="", artifacts=[*files, "missing.json", "link"])
    report = gate(envelope, SimpleNamespace(worktree=tmp_path / "worktree"))
    assert [item.item for item in report.violations] == failing
