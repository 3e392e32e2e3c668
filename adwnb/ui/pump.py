"""Serving widgets from inside a cell that waits.

A kernel reads its next message only when the running cell ends, so a cell that waits for a click would never get it.
The pump reads the kernel's socket itself. It answers what widgets need, and hands everything else, such as the later
cells of Run All, to the kernel's own queue, where order and aborting work as ever.

This is the only file that uses the private names of ipykernel (6 and 7) and pyzmq.
"""

import inspect
from contextlib import suppress
from typing import Any, Self

import zmq

# The last two are what a reloaded page asks for before it draws any widget.
_SERVED = frozenset({"comm_open", "comm_msg", "comm_close", "comm_info_request", "kernel_info_request"})


class Pump:
    def __init__(self, kernel: Any) -> None:
        if thread := getattr(kernel, "shell_channel_thread", None):  # ipykernel 7 relays through a pair of sockets
            self._stream = thread.manager.get_shell_channel_to_subshell_pair(None).to_stream
            self._replies = thread.manager.get_subshell_to_shell_channel_socket(None)
        else:
            self._stream = self._replies = kernel.shell_stream
        self._session = kernel.session
        self._handlers = kernel.shell_handlers
        self._publish_status = kernel._publish_status
        self._schedule = self._stream._run_callback
        self._dispatch = self._stream._recv_callback

    @classmethod
    def attach(cls, kernel: Any) -> Self | None:
        """A pump for `kernel`, or None if it is not built as expected."""
        try:
            return cls(kernel)
        except (AttributeError, TypeError):
            return None

    def serve(self, seconds: float) -> None:
        """Wait up to `seconds` for a message, then deal with all that have come."""
        socket = self._stream.socket
        pending = socket.poll(int(seconds * 1000))
        while pending:
            self._route(socket.recv_multipart(copy=False))
            pending = socket.poll(0)

    def _route(self, frames: list[zmq.Frame]) -> None:
        if self._kind(frames) not in _SERVED:
            self._schedule(self._dispatch, frames)
            return
        sender, parts = self._session.feed_identities(frames, copy=False)
        self._answer(sender, self._session.deserialize(parts, copy=False))

    def _kind(self, frames: list[zmq.Frame]) -> str | None:
        try:
            _, parts = self._session.feed_identities(frames, copy=False)
            # Reading the content would use up the signature, and the kernel would then refuse the message as a replay.
            return str(self._session.deserialize(parts, content=False, copy=False)["msg_type"])
        except ValueError:  # a marker that the kernel sent to itself, or something for it to refuse
            return None

    def _answer(self, sender: list[bytes], message: dict[str, Any]) -> None:
        """The kernel's parent message is left alone, so that output and `current_cell` stay with the waiting cell."""
        self._publish_status("busy", "shell", message)
        try:
            reply = self._handlers[message["msg_type"]](self._replies, sender, message)
            if inspect.iscoroutine(reply):
                with suppress(StopIteration):  # these coroutines await nothing, so one step ends them
                    reply.send(None)
            if self._replies is self._stream:
                self._stream.flush(zmq.POLLOUT)
        finally:
            # A widget holds back its next change until the kernel is idle about the last.
            self._publish_status("idle", "shell", message)
            # The front end shows the last status that it got, and the cell is still running.
            self._publish_status("busy", "shell")
