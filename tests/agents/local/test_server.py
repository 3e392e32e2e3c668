import subprocess
import sys

import httpx2
import psutil
import pytest

from adwnb.agents.local.server import Server
from adwnb.schema.errors import Failed

pytest.importorskip("xllamacpp")

OWNER = """
import sys
from types import SimpleNamespace
from adwnb.agents.local.server import shared_server
from adwnb.agents.local.weights import ensure_model
server = shared_server(ensure_model(SimpleNamespace(notice=str, show_tool=max)))
print(server.process.pid, server.url, flush=True)
sys.stdin.read()
"""


def test_a_damaged_model_is_one_line_that_names_the_file(tmp_path, capfd):
    (tmp_path / "model.gguf").write_text("not a model")
    with pytest.raises(Failed, match=r"model\.gguf did not start .* delete it"):
        Server(tmp_path / "model.gguf")
    assert capfd.readouterr() == ("", "")


@pytest.mark.slow
@pytest.mark.timeout(1800)
def test_the_server_wants_its_key_and_dies_with_a_killed_owner(embedded_model):
    with subprocess.Popen([sys.executable, "-c", OWNER], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as owner:
        pid, url = owner.stdout.readline().decode().split()
        server = psutil.Process(int(pid))
        assert url.startswith("http://127.0.0.1:")
        assert httpx2.post(f"{url}/chat/completions", json={}, trust_env=False).status_code == 401
        owner.kill()
    _, alive = psutil.wait_procs([server], timeout=5)
    assert not alive or server.status() == psutil.STATUS_ZOMBIE
