"""`adwnb doctor`: whether a run could work here, with no paid call."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import typer

from adwnb.cli.options import HERE, Json, Repo
from adwnb.schema.config import TIERS, Config
from adwnb.schema.config_file import load_config
from adwnb.schema.errors import AdwnbError, UsageError
from adwnb.schema.text import one_line
from adwnb.schema.wording import listing, plural, short
from adwnb.workspace.repository import Repository

Diagnosis = tuple[str, bool, str]


def doctor(repo: Repo = HERE, as_json: Json = False) -> None:
    """Try git, the settings, the endpoint, the sandbox and the checks on HEAD. Exits 2 if something fails."""
    findings = []
    for name, ok, text in _diagnoses(repo):
        note = one_line(text, 1000)
        findings.append({"name": name, "ok": ok, "note": note})
        if not as_json:
            print(f"{'ok' if ok else 'FAIL':4}  {name:8}  {note}", flush=True)
    healthy = all(finding["ok"] for finding in findings)
    if as_json:
        print(json.dumps({"ok": healthy, "findings": findings}))
    raise typer.Exit(0 if healthy else UsageError.exit_code)


def _diagnoses(repo: Path) -> Iterator[Diagnosis]:
    from adwnb.workspace.sandbox import describe_sandbox

    yield (git := _tried("git", partial(_git, repo)))
    repository, config = Repository.find(repo) if git[1] else None, Config()
    if repository:
        yield (settings := _tried("settings", partial(_settings, repository)))
        config, repository = (load_config(repository.root), repository) if settings[1] else (config, None)
    yield _tried("endpoint", partial(_endpoint, config))
    yield "sandbox", *describe_sandbox(config)
    if repository:
        yield _tried("checks", partial(_checks, repository, config))
    else:
        yield "checks", False, "Not tried. Mend the above first."


def _tried(name: str, examine: Callable[[], str]) -> Diagnosis:
    try:
        return name, True, examine()
    except (AdwnbError, OSError) as error:
        return name, False, str(error)


def _git(repo: Path) -> str:
    repository = Repository.find(repo)
    text = f"{repository.git('version')}. Runs start from {short(repository.head()[0])}"
    left_out = repository.uncommitted()
    return f"{text}, without the uncommitted {listing(left_out, 3)}." if left_out else f"{text}."


def _settings(repository: Repository) -> str:
    from adwnb.agents.commands import Commands
    from adwnb.engine.known_secrets import learn_secrets

    learn_secrets(repository)
    load_config(repository.root)
    return f"The settings and {plural(len(Commands(repository.root).all()), 'command')} are valid."


def _endpoint(config: Config) -> str:
    from adwnb.agents.builtin.address import Address
    from adwnb.agents.builtin.reach import reach
    from adwnb.agents.registry import model_of, require_backends

    backends = require_backends(config)
    notes = [f"The backend {name} is installed." for name in backends if name != "openai"]
    if "openai" in backends:
        config = config.model_copy(update={"backend": next(iter(backends))})
        tiers = [tier for tier in TIERS if config.model_set in (tier, "ladder") or tier == "light"]
        models = {model_of(config, backends["openai"], tier, "openai") for tier in tiers}
        notes.insert(0, reach(Address.from_environment(), sorted(models)))
    return " ".join(notes)


def _checks(repository: Repository, config: Config) -> str:
    from adwnb.engine.baseline import trial
    from adwnb.engine.checking import require_checks
    from adwnb.engine.settings import detected

    config = detected(config, repository, repository.head()[1])
    require_checks(config)
    results = trial(repository, config).values()
    text = "; ".join(f"{result.check}: {result.headline}" for result in results).rstrip(".") + "."
    if failing := [test.id for result in results for test in result.failures if test.id not in config.known_failures]:
        # The bug that a run is to fix looks just so.
        return f"{text} A run must fix {listing(failing, 3)}, unless `adwnb init` lists them in known_failures."
    if not all(result.passed or result.failures for result in results):
        raise UsageError(f"{text} No run is accepted until that passes: mend it, or change [checks] in adwnb.toml.")
    return text
