import pytest

from adwnb.agents.builtin import wire


def test_events_survive_any_split_of_the_stream():
    stream = ': ping\r\n\r\ndata: {"a": "é\u2028"}\r\n\r\ndata:[DONE]'.encode()
    for cut in range(len(stream)):
        assert list(wire.events([stream[:cut], stream[cut:]])) == ['{"a": "é\u2028"}'.encode(), b"[DONE]"]


@pytest.mark.parametrize(
    "labels",
    [
        [{"index": 0, "id": "a"}, {"index": 0, "id": "b"}],
        [{"id": "a"}, {"id": "b"}],
        [{"index": 0}, {"index": 1}],
        [{"index": 0, "id": "same"}, {"index": 1, "id": "same"}],
    ],
)
def test_parallel_calls_stay_apart_however_the_endpoint_labels_them(labels):
    reply = wire.Reply("gpt-5.4")
    for number, label in enumerate(labels):
        piece = label | {"function": {"name": "bash", "arguments": {"command": str(number)}}}
        reply.take({"choices": [{"delta": {"tool_calls": [piece]}}]})
    first, second = wire.tool_calls(reply.message()[0])
    assert (first.arguments, second.arguments) == ('{"command": "0"}', '{"command": "1"}')
    assert first.id != second.id
