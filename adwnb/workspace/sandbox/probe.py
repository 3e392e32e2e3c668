"""Probed a mechanism that holds on this machine, by trying each on files and a listener made for the purpose."""

import os
import socket
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from adwnb.schema.config import Config
from adwnb.schema.errors import UsageError, suggest
from adwnb.workspace.process import run_process
from adwnb.workspace.sandbox.bubblewrap import Bubblewrap
from adwnb.workspace.sandbox.landlock import Landlock
from adwnb.workspace.sandbox.policy import SYSTEM, Mechanism, Policy
from adwnb.workspace.sandbox.resident import PYTHON, PYTHON_FILES
from adwnb.workspace.sandbox.seatbelt import Seatbelt

VARIABLE = "ADWNB_SANDBOX"
_ALL: tuple[Mechanism, ...] = (Bubblewrap(), Landlock(own_loopback=True), Landlock(own_loopback=False), Seatbelt())
MECHANISMS = {mechanism.name: mechanism for mechanism in _ALL}
_USUAL = ("seatbelt",) if sys.platform == "darwin" else ("bubblewrap", "landlock", "landlock-files")

_TRIALS = """
import sys, _socket
def connect(port): _socket.socket().connect(("127.0.0.1", port))
def serve():
    server = _socket.socket(); server.bind(("127.0.0.1", 0)); server.listen(1); connect(server.getsockname()[1])
for name, trial in {
    "write inside": lambda: open("new", "w"),
    "read what is shown": lambda: open("../shown/plain").read(),
    "run a local server": serve,
    "write what is shown": lambda: open("../shown/plain", "a"),
    "read what is hidden": lambda: open("../shown/hidden").read()[0],
    "read outside": lambda: open("../outside").read(),
    "reach a server outside": lambda: connect(int(sys.argv[1])),
}.items():
    try: trial(); print("can", name)
    except (OSError, IndexError): pass
"""
_NEEDED = {"write inside", "read what is shown", "run a local server"}


@dataclass(frozen=True)
class Probed:
    """The first mechanism that holds, and what was wrong with those before it."""

    mechanism: Mechanism | None
    faults: tuple[str, ...]

    def text(self, network: bool) -> str:
        if self.mechanism is None:
            return f"No sandbox works on this machine ({'; '.join(self.faults)})."
        gaps = self.mechanism.gaps(network)
        said = f"Sandbox: {self.mechanism.name}" + (", with the network (network = true)." if network else ".")
        return said + (f" Not covered: {'; '.join(gaps)}." if gaps else "")


def find_sandbox() -> Probed:
    forced = os.environ.get(VARIABLE)
    if forced and forced not in MECHANISMS:
        raise UsageError(f"{VARIABLE} names no sandbox: {forced!r}. {suggest(forced, MECHANISMS)}")
    faults: list[str] = []
    for name in [forced] if forced else _USUAL:
        if not (fault := _fault_of(name)):
            return Probed(MECHANISMS[name], tuple(faults))
        faults.append(f"{name}: {fault}")
    return Probed(None, tuple(faults))


def describe_sandbox(config: Config) -> tuple[bool, str]:
    """Whether an unattended run can start with these settings, and a line on its sandbox."""
    if not config.sandbox:
        return True, "No sandbox (sandbox = false): agents' commands and checks can do all that you can."
    found = find_sandbox()
    advice = "" if found.mechanism else " Install bubblewrap, or set `sandbox = false` in adwnb.toml to go without."
    return found.mechanism is not None, found.text(config.network) + advice


def required_sandbox(config: Config, *, waived: bool = False) -> Mechanism | None:
    """None only where the settings or a person have chosen to go without."""
    mechanism = find_sandbox().mechanism if config.sandbox else None
    if config.sandbox and not (mechanism or waived):
        raise UsageError(describe_sandbox(config)[1])
    return mechanism


@cache
def _fault_of(name: str) -> str:
    mechanism = MECHANISMS[name]
    try:
        able = _abilities(mechanism)
    except (OSError, subprocess.SubprocessError) as error:
        return "it cannot be entered" if isinstance(error, subprocess.SubprocessError) else str(error)
    tolerated = set() if mechanism.own_loopback else {"reach a server outside"}
    faults = [f"a program cannot {trial}" for trial in sorted(_NEEDED - able)]
    return ", ".join(faults + [f"a program can {trial}" for trial in sorted(able - _NEEDED - tolerated)])


def _abilities(mechanism: Mechanism) -> set[str]:
    with TemporaryDirectory() as scratch, socket.create_server(("127.0.0.1", 0)) as listener:
        root = Path(scratch).resolve()
        for folder in "inside", "shown":
            (root / folder).mkdir()
        for file in "outside", "shown/plain", "shown/hidden":
            (root / file).write_text("decoy", encoding="utf-8")
        readable = (*SYSTEM, *PYTHON_FILES, root / "shown")
        policy = Policy(root / "inside", readable, hidden=(root / "shown/hidden",))
        argv = [str(PYTHON), "-ISc", _TRIALS, str(listener.getsockname()[1])]
        env = {name: os.environ[name] for name in ("LD_LIBRARY_PATH",) if name in os.environ}
        with mechanism.confine(argv, policy) as confined:
            done = run_process(confined.argv, label="", cwd=root / "inside", env=env, seconds=30, enter=confined.enter)
    if not done.ok:
        raise OSError(" ".join(done.output.split())[-200:] or done.ending)
    return {line.removeprefix("can ") for line in done.output.splitlines() if line.startswith("can ")}
