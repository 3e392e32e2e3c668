"""`adwnb init`: writing down the checks, and the tests that fail already."""

import json
from codecs import BOM_UTF8
from pathlib import Path
from typing import Annotated

import typer

from adwnb.cli.options import HERE, Json, Repo
from adwnb.schema.config_file import load_config, read_toml
from adwnb.schema.text import printable
from adwnb.schema.wording import listing, plural
from adwnb.workspace.repository import Repository


def init(
    repo: Repo = HERE,
    github: Annotated[bool, typer.Option("--github", help="Write a GitHub Actions workflow instead.")] = False,
    as_json: Json = False,
) -> None:
    """Detect the checks, run them on HEAD, and write both findings to adwnb.toml. What you have set stays."""
    (_init_actions if github else _init_checks)(repo, as_json)


def _init_actions(repo: Path, as_json: bool) -> None:
    from adwnb.cli.actions import WORKFLOW_FILE, next_steps, write_workflow

    root = Repository.find(repo).root
    written = write_workflow(root)
    if as_json:
        print(json.dumps({"file": str(root / WORKFLOW_FILE), "written": written}))
    elif written:
        print(f"Wrote {WORKFLOW_FILE}. Next:", *next_steps(), sep="\n  - ")
    else:
        print(f"{WORKFLOW_FILE} is left as it is. Delete it to get a new one.")


def _init_checks(repo: Path, as_json: bool) -> None:
    from adwnb.engine.baseline import trial
    from adwnb.engine.checking import require_checks
    from adwnb.engine.known_secrets import learn_secrets
    from adwnb.engine.settings import detected

    repository = Repository.find(repo)
    learn_secrets(repository)
    own, path = load_config(repository.root), _settings_file(repository.root)
    config = detected(own, repository, repository.head()[1])
    require_checks(config)
    added: dict[str, object] = {} if own.checks else {"checks": config.checks}
    if added:  # first, so that a command which cannot run here is there to be corrected
        _add(path, added)
    results = trial(repository, config).values()
    failing = sorted({test.id for result in results for test in result.failures} - set(own.known_failures))
    if failing and "known_failures" not in own.model_fields_set:
        added["known_failures"] = failing
        _add(path, {"known_failures": failing})
    if as_json:
        print(printable(json.dumps({"file": str(path), "added": added, "failing": failing})))
        return
    lines = [f"{result.check}: {'; '.join(config.checks[result.check])} ({result.headline})" for result in results]
    lines.append(f"Wrote {' and '.join(added)} to {path.name}." if added else f"{path.name} is left as it is.")
    if "known_failures" in added:
        lines.append(f"These may now go on failing: {listing(failing)}. Take out those that a task should fix.")
    elif failing:
        lines.append(f"Your known_failures lacks {plural(len(failing), 'failing test')}: {listing(failing)}.")
    print(printable("\n".join(lines)))


def _settings_file(root: Path) -> Path:
    """A new adwnb.toml would hide the settings in pyproject.toml."""
    own, shared = root / "adwnb.toml", root / "pyproject.toml"
    return shared if not own.exists() and "adwnb" in read_toml(shared).get("tool", {}) else own


def _add(path: Path, values: dict[str, object]) -> None:
    import tomlkit

    data = path.read_bytes() if path.exists() else b""
    document = tomlkit.parse(data.decode("utf-8-sig").replace("\r\n", "\n"))
    settings = document["tool"]["adwnb"] if path.name == "pyproject.toml" else document
    for key, value in values.items():
        settings[key] = value
        if isinstance(value, list):
            settings[key].multiline(True)
    encoding = "utf-8-sig" if data.startswith(BOM_UTF8) else "utf-8"
    path.write_text(tomlkit.dumps(document), encoding=encoding, newline="\r\n" if b"\r\n" in data else "\n")
