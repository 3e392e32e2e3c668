"""Running a program so that it cannot block, flood or outlive the run."""

import os
import select
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from adwnb.schema.output import Output
from adwnb.workspace.strays import kill_group, kill_tree

OUTPUT_BYTES = 30_000
_POLL_SECONDS = 0.05


class HeadAndTail:
    def __init__(self) -> None:
        self._kept = bytearray()
        self._left_out = 0

    def add(self, data: bytes) -> None:
        self._kept += data
        if (excess := len(self._kept) - OUTPUT_BYTES) > 0:
            del self._kept[OUTPUT_BYTES // 2 : OUTPUT_BYTES // 2 + excess]
            self._left_out += excess

    def text(self) -> str:
        gap = f"\n[... {self._left_out:,} bytes left out ...]\n".encode() if self._left_out else b""
        return (self._kept[: OUTPUT_BYTES // 2] + gap + self._kept[OUTPUT_BYTES // 2 :]).decode(errors="replace")


class _Lines:
    def __init__(self, on_line: Callable[[str], None]) -> None:
        self._on_line, self._rest = on_line, b""

    def add(self, data: bytes) -> None:
        *lines, self._rest = (self._rest + data).split(b"\n")
        for line in filter(None, lines):
            self._on_line(line.decode(errors="replace"))


def run_process(
    argv: Sequence[str],
    *,
    label: str,
    cwd: Path,
    env: Mapping[str, str],
    seconds: float,
    enter: Callable[[], None] | None = None,
) -> Output:
    """Run `argv` with no input and no terminal. Its process group ends when it does."""
    began = time.monotonic()
    output = HeadAndTail()
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(argv, cwd=cwd, env=env, start_new_session=True, preexec_fn=enter, **streams) as process:  # type: ignore[call-overload]
        try:
            finished = _collect(process, output, began + seconds)
        finally:
            kill_group(process)
    return Output(
        command=label,
        exit_code=process.returncode,
        output=output.text(),
        seconds=time.monotonic() - began,
        timed_out=not finished,
    )


def _collect(process: "subprocess.Popen[bytes]", output: HeadAndTail | _Lines, deadline: float) -> bool:
    """Read until the process exits, not until the pipe closes: a background child may hold it open."""
    assert process.stdout
    pipe = process.stdout.fileno()
    poller = select.poll()
    poller.register(pipe, select.POLLIN)
    while time.monotonic() < deadline:
        exited = process.poll() is not None
        if poller.poll(0 if exited else _POLL_SECONDS * 1000):
            data = os.read(pipe, 1 << 20)
            output.add(data)
            if not data:
                break
        if exited:
            return True
    with suppress(subprocess.TimeoutExpired):
        process.wait(max(deadline - time.monotonic(), 0))
    return process.returncode is not None


def stream_process(
    argv: Sequence[str],
    *,
    label: str,
    cwd: Path,
    env: Mapping[str, str],
    seconds: float,
    enter: Callable[[], None] | None,
    text: str,
    on_line: Callable[[str], None],
) -> Output:
    """Give `argv` the input `text`, and pass on each line that it prints. The result holds its standard error.

    Its descendants end with it, also when `on_line` raises.
    """
    began, lines, errors = time.monotonic(), _Lines(on_line), HeadAndTail()
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as complaints:
        given.write(text.encode(errors="replace"))
        given.seek(0)
        streams = {"stdin": given, "stdout": subprocess.PIPE, "stderr": complaints}
        with subprocess.Popen(argv, cwd=cwd, env=env, start_new_session=True, preexec_fn=enter, **streams) as process:  # type: ignore[call-overload]
            try:
                finished = _collect(process, lines, began + seconds)
            finally:
                kill_tree(process)
        lines.add(b"\n")
        complaints.seek(0)
        while data := complaints.read(1 << 20):
            errors.add(data)
    seconds = time.monotonic() - began
    return Output(
        command=label, exit_code=process.returncode, output=errors.text(), seconds=seconds, timed_out=not finished
    )
