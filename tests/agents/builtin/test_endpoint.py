import threading

import pytest

from adwnb.agents.builtin import BuiltinBackend, endpoint
from adwnb.schema.config import Config
from adwnb.schema.errors import Failed, UsageError
from adwnb.testing import Fault, Reply, ScriptedModel, call


def test_one_connection_serves_every_turn_and_phase(agent):
    agent.use(call("bash", command="true"))
    agent.ask("done", command="fix")
    assert len(agent.model._server.connections) == 1


def test_waits_as_long_as_the_endpoint_asks(agent, waits):
    past = {"Retry-After": "Wed, 21 Oct 2015 07:28:00 GMT"}
    assert agent.ask(Fault(429, headers={"Retry-After": "7"}), Fault(503, headers=past), "done") == "done"
    assert waits == [7, 0] and len(agent.conversation.usages) == 1


def test_errors_for_ever_fail_within_a_bound_and_resume(agent, waits):
    with pytest.raises(Failed, match="answered 500: overloaded"):
        agent.ask(Fault(500, "overloaded"))
    assert 10 < sum(waits) < 20
    agent.model.script["implement"] = ["done"]
    assert agent.resume() == "done"


@pytest.mark.parametrize(
    ("fault", "advice"),
    [
        (Fault(401, "Wrong key:\nscripted-dummy-key"), r"Wrong key: \[key\]. Check OPENAI_API_KEY"),
        (Fault(404, "no such model"), "gpt-5.4 at http.*no such model.*ADWNB_MODEL"),
        (Fault(429, {"error": {"message": "quota", "code": "insufficient_quota"}}), "credit"),
        (Fault(429, headers={"Retry-After": "3600"}), "3600 s"),
        (Fault(400, "odd"), "400: odd"),
    ],
)
def test_what_a_retry_cannot_cure_fails_at_once(agent, fault, advice):
    with pytest.raises(Failed, match=advice):
        agent.ask(fault)
    assert len(agent.model.requests) == 1


def test_a_stream_that_breaks_is_recorded_and_asked_for_again(agent, waits):
    assert agent.ask(Reply(calls=[call("bash", command="touch x")], broken=True), "done") == "done"
    assert [usage.cost_usd is None for usage in agent.conversation.usages] == [True, False]
    assert agent.files() == []


def test_a_silent_endpoint_fails_within_a_bound(agent, waits, monkeypatch):
    monkeypatch.setattr(endpoint, "SILENCE_SECONDS", 0.2)
    release = threading.Event()
    with pytest.raises(Failed, match="timed out"):
        agent.ask(lambda request: release.wait(10) and "late")
    release.set()
    assert len(waits) == 1


def test_an_endpoint_that_is_down_is_named_without_its_password(agent, waits, monkeypatch):
    with ScriptedModel() as stopped:
        monkeypatch.setenv("OPENAI_BASE_URL", stopped.url.replace("//", "//me:dummy-password@"))
    with pytest.raises(Failed, match=f"connection to gpt-5.4 at {stopped.url} failed"):
        agent.ask("done")


def test_takes_a_reply_that_is_not_streamed(agent, waits):
    whole = {"choices": [{"message": {"content": "done"}, "finish_reason": "stop"}]}
    assert agent.ask(Fault(200, {"error": {"message": "busy"}}), Fault(200, whole)) == "done"


def test_json_that_is_no_completion_is_not_an_answer(agent, waits):
    with pytest.raises(Failed, match="OPENAI_BASE_URL"):
        agent.ask(Fault(200, {"status": "ok"}))


def test_adapts_to_options_that_the_endpoint_refuses(agent):
    agent.config = Config(effort="high")
    steps = Fault(422, "stream_options: extra input"), Fault(400, "Unsupported parameter: 'reasoning_effort'"), "done"
    assert agent.ask(*steps) == "done"
    assert agent.model.requests[0].body["reasoning_effort"] == "high"
    assert not {"reasoning_effort", "stream_options"} & agent.model.requests[-1].body.keys()
    assert "does not take the reasoning effort high" in agent.notices[0]


@pytest.mark.parametrize(
    ("url", "key", "named"),
    [("", "", "needs OPENAI_API_KEY"), ("localhost:1/v1", "k", "OPENAI_BASE_URL"), ("", "“key”", "OPENAI_API_KEY")],
)
def test_bad_settings_are_found_before_any_call(monkeypatch, url, key, named):
    monkeypatch.setenv("OPENAI_BASE_URL", url)
    monkeypatch.setenv("OPENAI_API_KEY", key)
    with pytest.raises(UsageError, match=named):
        BuiltinBackend().require()


def test_an_endpoint_needs_no_key(agent, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    assert agent.ask("done") == "done"
