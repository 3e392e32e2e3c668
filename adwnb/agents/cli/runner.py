"""Running any agent CLI as a backend."""

import json
import os
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

from adwnb.agents.backend import Turn
from adwnb.agents.cli.adapter import Adapter, Job
from adwnb.agents.cli.events import Error, Finished
from adwnb.agents.cli.logins import lent
from adwnb.agents.cli.recap import prompt_for
from adwnb.agents.cli.recorder import Recorder
from adwnb.agents.cli.sessions import Sessions
from adwnb.agents.commands import BUILTIN_TOOLS
from adwnb.schema.config import Config, Tier
from adwnb.schema.errors import Failed, UsageError
from adwnb.schema.masking import mask
from adwnb.schema.output import Output
from adwnb.schema.text import one_line
from adwnb.workspace.process import stream_process
from adwnb.workspace.sandbox import Policy

_ROUTES = ("HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY", "https_proxy", "http_proxy", "no_proxy", "NODE_EXTRA_CA_CERTS")
_DRY_RUN = "This is a dry run, and you can only read. Answer as if you had done the work, naming each change."


class CliBackend:
    def __init__(self, adapter: type[Adapter]) -> None:
        self._adapter = adapter

    @property
    def default_models(self) -> Mapping[Tier, str]:
        return self._adapter().default_models

    def require(self) -> None:
        self._adapter().locate()

    def require_policies(self, config: Config) -> None:
        if asked := [name for name in BUILTIN_TOOLS if config.tools.get(name) == "ask"]:
            raise UsageError(
                f"The backend {self._adapter.name} cannot stop to ask before {asked[0]}. "
                'In [tools] make it "allow" or "deny", or use the backend openai.'
            )
        if denied := [name for name in self._adapter.needed_tools if config.tools.get(name) == "deny"]:
            raise UsageError(
                f"The backend {self._adapter.name} cannot work without {denied[0]}. "
                'In [tools] make it "allow", or use another backend.'
            )

    def respond(self, turn: Turn) -> None:
        name = self._adapter.name
        self.require_policies(turn.config)
        if own := [tool for tool in turn.command.tools or () if tool in turn.host.functions]:
            raise UsageError(f"/{turn.command.name} needs your tool {own[0]}, which only the backend openai can call.")
        sessions = Sessions(turn.host.private_folder / "cli", name, turn.conversation)
        recorder, output = _start(self._adapter(), turn, sessions)
        if sessions.saved and _lost_its_session(recorder, output):
            sessions.saved = None
            recorder, output = _start(self._adapter(), turn, sessions)
        if fault := _fault(recorder, output, turn.config):
            raise Failed(mask(f"The backend {name} {fault}"))
        if turn.host.dry_run and not turn.command.read_only:
            turn.conversation.remember(skipped={name: one_line(recorder.text, 500)})
        turn.conversation.add({"role": "assistant", "content": recorder.text})


def _start(adapter: Adapter, turn: Turn, sessions: Sessions) -> tuple[Recorder, Output]:
    turn.host.before_model_call()
    job = _job(turn, sessions)
    prompt = prompt_for(turn.conversation.messages[sessions.saved.seen if sessions.saved else 0 :])
    if turn.host.dry_run and not turn.command.read_only:
        prompt += f"\n\n{_DRY_RUN}"
    recorder, answered = Recorder(turn, job.session), False
    sessions.lay_out()
    try:
        with lent(adapter.logins(), job.state):
            output = _run(adapter, turn, job, prompt, recorder)
        answered = not _fault(recorder, output, turn.config)
    finally:
        if recorder.session and (answered or recorder.progressed):
            sessions.save(recorder.session, adapter.session_files, job.memory, answered=answered)
        sessions.clear()
    return recorder, output


def _job(turn: Turn, sessions: Sessions) -> Job:
    command, sandboxed = turn.command, turn.host.workshell.is_sandboxed
    listed = BUILTIN_TOOLS if command.tools is None else command.tools
    tools = {name for name in BUILTIN_TOOLS if name in listed and turn.config.tools.get(name) != "deny"}
    if read_only := command.read_only or turn.host.dry_run:
        tools &= {"read_file", "bash"} if sandboxed and not turn.host.dry_run else {"read_file"}
    return Job(
        model=turn.model,
        worktree=turn.worktree,
        state=sessions.state,
        session=sessions.saved.session if sessions.saved else None,
        tools=frozenset(tools),
        read_only=read_only,
        sandboxed=sandboxed,
        headers={"X-Adwnb-Run": turn.run_id, "X-Adwnb-Command": command.name.encode("ascii", "replace").decode()},
        memory=deepcopy(sessions.saved.memory) if sessions.saved else {},
    )


def _run(adapter: Adapter, turn: Turn, job: Job, prompt: str, recorder: Recorder) -> Output:
    program, launch, shell = adapter.locate(), adapter.launch(job), turn.host.workshell
    for name, text in launch.files.items():
        (job.state / name).parent.mkdir(parents=True, exist_ok=True)
        (job.state / name).write_text(text, encoding="utf-8")
    let_in = (*adapter.credentials(job.model), *_ROUTES)
    own = {name: value for name, value in os.environ.items() if any(fnmatchcase(name, glob) for glob in let_in)}
    with shell.confined([str(program), *launch.arguments], _policy(shell.policy, program, job)) as how:
        return stream_process(
            how.argv,
            label=adapter.name,
            cwd=job.worktree,
            env={**how.env, **own, "PWD": str(job.worktree), **launch.env},
            seconds=turn.config.limits.agent_seconds,
            enter=how.enter,
            text=prompt,
            on_line=partial(_read_line, adapter, job, recorder),
        )


def _policy(policy: Policy, program: Path, job: Job) -> Policy:
    packages = [folder for folder in program.resolve().parents if folder.name == "node_modules"]
    certificates = [Path(path)] if (path := os.environ.get("NODE_EXTRA_CA_CERTS")) else []
    if job.read_only:
        policy = replace(policy, writable=tuple(path for path in policy.writable if path != job.worktree))
    readable = [job.worktree, program, *packages, *certificates]
    return policy.allowing(readable=readable, writable=[job.state], network=True)


def _read_line(adapter: Adapter, job: Job, recorder: Recorder, text: str) -> None:
    try:
        line = json.loads(text)
    except ValueError:
        return  # a banner or a warning
    try:
        events = list(adapter.parse(line, job)) if isinstance(line, dict) else []
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        what = f"The backend {adapter.name} printed a line that adwnb cannot read ({error!r})"
        raise Failed(mask(f"{what}. Install the version that was tested: {adapter.install}")) from error
    for event in events:
        recorder.take(event)


def _lost_its_session(recorder: Recorder, output: Output) -> bool:
    if isinstance(recorder.ending, Error):
        return recorder.ending.session_lost
    return recorder.ending is None and not (recorder.progressed or output.timed_out)


def _fault(recorder: Recorder, output: Output, config: Config) -> str | None:
    if isinstance(recorder.ending, Finished):
        return None
    said = one_line(recorder.ending.message if recorder.ending else output.output[-600:], 600)
    if output.timed_out:
        limit = f"did not finish in {config.limits.agent_seconds:g} seconds. Raise limits.agent_seconds, and resume."
        return f"{limit} It last said: {said}" if said else limit
    if recorder.ending:
        return f"failed: {said}"
    return f"ended with exit code {output.exit_code} and no answer. {said}".strip()
