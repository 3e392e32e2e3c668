import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from adwnb.agents.local import weights
from adwnb.schema.errors import Failed

hub = pytest.importorskip("huggingface_hub")
convert = pytest.importorskip("adwnb.agents.local.convert")


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """An empty cache, and a hub whose model is a few bytes."""
    state = SimpleNamespace(downloads=0, online=True, said=[])
    state.notice, state.show_tool = state.said.append, lambda name, detail: state.said.append(f"{name} {detail}")

    def download(repository, name, revision, local_dir, tqdm_class):
        local_dir.mkdir(exist_ok=True)
        (local_dir / name).write_text("part")
        if not state.online:
            raise ConnectionError("The network is down.")
        with tqdm_class(total=10, desc=name) as bar:
            time.sleep(0.02)
            bar.update(10)
        state.downloads += name == "model.safetensors"

    monkeypatch.setattr(weights, "model_path", lambda: tmp_path / "models" / "model.gguf")
    monkeypatch.setattr(weights, "DOWNLOAD_GB", 0.0)
    monkeypatch.setattr(hub, "hf_hub_download", download)
    monkeypatch.setattr(convert, "convert", lambda source, target, progress: target.write_text("model"))
    return state


def test_callers_at_once_share_one_download_that_is_announced_and_shown(machine):
    with ThreadPoolExecutor() as pool:
        paths = set(pool.map(weights.ensure_model, [machine] * 3))
    assert [path.read_text() for path in paths] == ["model"]
    assert machine.downloads == 1
    assert sum(" GB" in line for line in machine.said) == 1
    assert any(line.startswith("download 100%") for line in machine.said)


def test_a_broken_download_leaves_nothing_and_the_next_works(machine):
    machine.online = False
    with pytest.raises(Failed, match=r"The network is down\. Check the connection"):
        weights.ensure_model(machine)
    assert {path.suffix for path in weights.model_path().parent.iterdir()} <= {".lock"}
    machine.online = True
    assert weights.ensure_model(machine).read_text() == "model"
