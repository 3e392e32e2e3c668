import base64
import json

import pytest

import adwnb as adw
from adwnb.agents.builtin import images
from adwnb.testing import Fault, call
from tests.project import TASK, commit


def shown(request):
    return json.dumps(request.body).count("data:image/png;base64,")


@pytest.mark.parametrize("api", ["chat", "responses"])
def test_the_reviewer_sees_a_checks_screenshot_which_the_conversation_only_names(repo, model, api):
    shoot = r"printf '\211PNG of the home page' >$ADWNB_ARTIFACTS/home.png; echo text >$ADWNB_ARTIFACTS/log.txt"
    settings = f"api = '{api}'\neffort.base = 'high'\n[checks]\ndefault = ['true']\ne2e = [{json.dumps(shoot)}]\n"
    commit(repo, {"adwnb.toml": settings})
    run = adw.start(TASK, repo=repo)
    adw.build(run)
    adw.verify(run, "e2e")
    adw.review(run)
    encoded, request = base64.b64encode(b"\x89PNG of the home page").decode(), model.requests[-1]
    assert shown(request) == 1 and encoded in str(request.body) and "'high'" in str(request.body)
    stored = "".join(path.read_text() for path in run.folder.rglob("*.jsonl"))
    assert '"images": ["checks/e2e-' in stored and encoded not in stored


def test_images_are_bounded(shot, monkeypatch):
    folder = shot.parent
    (folder / "empty.png").touch()
    (folder / "large.png").write_bytes(shot.read_bytes() + bytes(images.LARGEST_BYTES))
    names = ["gone.png", "empty.png", "large.png", *["home.png"] * 20]
    assert images.load_images(folder, names) == images.load_images(folder, ["home.png"]) * 8
    monkeypatch.setattr(images, "TOTAL_BYTES", 2 * shot.stat().st_size)
    assert len(images.load_images(folder, names)) == 2


@pytest.mark.parametrize(
    "fault",
    [
        Fault(400, "content must be a string"),
        Fault(404, "No endpoints found that support image input"),
        Fault(413, "Payload too large"),
        Fault(500, "image input is not supported"),
    ],
)
def test_an_endpoint_that_refuses_images_is_asked_without_them(agent, api, shot, fault):
    assert agent.ask(fault, [call("bash", command="true")], "done", images=[shot]) == "done"
    assert list(map(shown, agent.model.requests)) == [1, 0, 0]
    assert len(agent.notices) == 1 and "without them" in agent.notices[0]


def test_a_passing_fault_does_not_cost_the_images(agent, shot, waits):
    agent.ask(Fault(500, "overloaded"), "done", images=[shot])
    assert list(map(shown, agent.model.requests)) == [1, 1]
