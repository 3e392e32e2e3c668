"""The manual's examples work, its links lead somewhere, and its reference pages leave nothing out."""

import inspect
import json
import re
import shlex
import tomllib
from functools import partial
from itertools import groupby, pairwise
from pathlib import Path
from typing import get_args
from urllib.parse import urlsplit

import pytest
import typer
from markdown_it import MarkdownIt

import adwnb as adw
from adwnb.agents.registry import BACKENDS
from adwnb.cli.main import app
from adwnb.flows.rules import faults_of
from adwnb.schema.config import Config, Limits, Tiers
from adwnb.schema.events import Event
from adwnb.schema.state import State
from tests.project import BUGGY, FIXED, TASK, bash, change, make_repo

ROOT = Path(__file__).parents[1]
PAGES = {page.stem: page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
TEXT = {name: page.read_text(encoding="utf-8") for name, page in PAGES.items()}
TOKENS = {name: MarkdownIt("commonmark").enable("table").parse(text) for name, text in TEXT.items()}
CLI = typer.main.get_command(app)


def blocks(page, language):
    return [token for token in TOKENS[page] if token.type == "fence" and token.info == language]


def pages_with(language):
    return [page for page in PAGES if blocks(page, language)]


def section(page, heading):
    return TEXT[page].split(f"\n## {heading}\n")[1].split("\n## ")[0]


def code_in(text):
    return re.findall(r"`([^`\n]+)`", text)


def rows(text):
    """The cells of each table row that begins with code."""
    return [re.split(r"(?<!\\)\|", line)[1:-1] for line in text.splitlines() if line.startswith("| `")]


def first_column(text):
    return [name for row in rows(text) for name in code_in(row[0])]


# Examples

CHECK = "grep -q 'a + b' calc.py"
SETTINGS = f"[checks]\ndefault = [{CHECK!r}]\ne2e = ['echo seen > \"$ADWNB_ARTIFACTS/home.txt\"']\n"


@pytest.fixture
def project(tmp_path, model, monkeypatch):
    """The reader's repository, with the manual's own `/scout`, and a reader who approves everything."""
    scout = blocks("commands", "markdown")[0].content
    repo = make_repo(tmp_path / "calc", {"calc.py": BUGGY, "adwnb.toml": SETTINGS, "commands/scout.md": scout})
    model.script["classify_issue"] = [{"summary": "It is missing", "issue_class": "feature"}]
    model.script["implement"] = [[bash(f"printf %s {shlex.quote(FIXED)} >> calc.py")], change("calc.py")]
    model.script["default"] = [{"summary": "In add", "places": ["calc.py"]}]
    monkeypatch.chdir(repo)
    for name in ("start", "batch"):
        monkeypatch.setitem(vars(adw), name, partial(getattr(adw, name), approvals="auto"))
    return repo


def planned_run():
    run = adw.start(TASK)
    return {"run": run, "plan": adw.plan(run)}


def built_run():
    names = planned_run()
    adw.build(names["run"], names["plan"])
    return names


def two_folders_of_runs():
    Path("../shop/runs").mkdir(parents=True)
    return planned_run()


def builds(names):
    """How many builds the run's tree holds: each appends the fix."""
    return (names["run"].worktree / "calc.py").read_text().count(FIXED)


# For each page, what its reader has at hand, and what holds after its examples.
EXAMPLES = {
    "README": (dict, lambda names: names["run"].state.status == "accepted" and builds(names) == 1),
    "batches": (dict, lambda names: list(names["frame"].status) == ["accepted"] * 2),
    "commands": (planned_run, lambda names: "Search src first." in str(names["run"].transcript())),
    "end-to-end": (built_run, lambda names: [Path(name).name for name in names["result"].artifacts] == ["home.txt"]),
    "exploring": (built_run, lambda names: len(names["tried"].frame) == 3 and builds(names) == 2),
    "graphs": (planned_run, lambda names: builds(names) == 1),
    "history": (two_folders_of_runs, lambda names: len(names["history"].calls) == 1),
    "phases": (planned_run, lambda names: names["found"].places == ["calc.py"]),
    "rerunning": (built_run, lambda names: not names["run"].diff()),
    "sandbox": (planned_run, lambda names: "state.json" in names["how"].argv[-1]),
    "testing": (dict, lambda names: names["model"].requests == []),
    "tools": (lambda: {"task": TASK, "repo": ".", "run_id": "mine"}, lambda names: names["run"].id == "mine"),
}


@pytest.mark.parametrize("page", pages_with("python"))
def test_python_examples_run(page, project):
    given, holds = EXAMPLES.get(page, (planned_run, None))
    names = {"__name__": "__main__", "adw": adw, **given()}
    for block in blocks(page, "python"):
        exec(compile("\n" * (block.map[0] + 1) + block.content, str(PAGES[page]), "exec"), names)
    assert holds is None or holds(names)


@pytest.mark.parametrize("page", pages_with("toml"))
def test_toml_examples_are_valid_settings(page):
    for block in blocks(page, "toml"):
        values = tomllib.loads(block.content)
        if "project" not in values:  # a plug-in's pyproject.toml
            config = Config.model_validate(values)
            assert {config.backend or "openai", *config.backends.values(), *config.models.of} <= set(BACKENDS)


@pytest.mark.parametrize("page", pages_with("json"))
def test_json_examples_are_valid_flows(page):
    for block in blocks(page, "json"):
        assert faults_of(json.loads(block.content), ["default"]) == []


def command_lines(page):
    for line in "".join(block.content for block in blocks(page, "sh")).replace("\\\n", "").splitlines():
        for _, words in groupby(shlex.split(line, comments=True), lambda word: word in ("|", "&&")):
            program, *arguments = words
            if program == "adwnb":
                yield arguments


@pytest.mark.parametrize("page", [page for page in PAGES if any(command_lines(page))])
def test_command_lines_parse(page):
    for arguments in command_lines(page):
        command = CLI
        while hasattr(command, "commands"):
            command = command.commands[arguments.pop(0)]
        with command.make_context(command.name, arguments) as context:
            assert command.name == "lab" or not context.args


# Links


def anchors(page):
    titles = [after.content for token, after in pairwise(TOKENS[page]) if token.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def links(page):
    inline = [child for token in TOKENS[page] for child in token.children or ()]
    targets = [urlsplit(target) for child in inline if (target := child.attrs.get("href") or child.attrs.get("src"))]
    return [
        ((PAGES[page].parent / url.path).resolve() if url.path else PAGES[page], url.fragment)
        for url in targets
        if not url.scheme
    ]


def test_links_lead_somewhere():
    broken = [
        f"{page}: {path.name}#{anchor}"
        for page in PAGES
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path.stem))
    ]
    assert broken == []


def test_the_readme_lists_every_page():
    listed = re.findall(r"\(docs/([\w-]+)\.md\)", section("README", "Manual"))
    assert sorted([*listed, "README"]) == sorted(PAGES)


# References


def commands(group=CLI, prefix=""):
    for name, command in group.commands.items():
        yield from commands(command, f"{name} ") if hasattr(command, "commands") else [(prefix + name, command)]


def test_each_command_has_one_row_with_its_options():
    table = rows(TEXT["cli"])
    for name, command in commands():
        (row,) = [row for row in table if re.match(rf" `{name}[ `]", row[0])]
        usage = " ".join(row[:-1])
        options = {option for parameter in command.params for option in parameter.opts if option.startswith("-")}
        assert set(re.findall(r"(?<!\w)--?[a-z][\w-]*", usage)) == options - {"--repo", "--json"}, name


def test_the_state_is_listed():
    assert set(State.model_fields) <= set(code_in(section("cli", "The state")))


def test_the_public_names_are_listed():
    assert set(re.findall(r"\badw\.(\w+)", TEXT["api"])) == set(dir(adw))


def test_each_page_uses_only_public_names():
    assert {name for text in TEXT.values() for name in re.findall(r"\badw\.(\w+)", text)} <= set(dir(adw))


def test_the_arguments_of_start_are_listed():
    listed = [name for name in first_column(section("api", "Runs")) if not name.startswith("run.")]
    assert sorted(listed) == sorted(inspect.signature(adw.start).parameters)


def test_the_fields_of_results_are_listed():
    listed = {code_in(name)[0]: set(code_in(fields)) for name, fields in rows(section("api", "Results"))}
    for name in set(dir(adw)) - {"GateReport"}:
        fields = set(getattr(getattr(adw, name), "model_fields", ()))
        assert fields <= {"tree", "phase_id", *listed["adw.Envelope"], *listed.get(f"adw.{name}", ())}, name


def test_the_settings_are_listed():
    listed = first_column(section("configuration", "Settings"))
    keys = {key if key.startswith(("limits.", "models.")) else key.partition(".")[0] for key in listed}
    nested = [*(f"limits.{key}" for key in Limits.model_fields), *(f"models.{key}" for key in Tiers.model_fields)]
    assert keys == {*Config.model_fields, *nested} - {"limits", "models"}


def test_the_environment_variables_are_listed():
    source = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("adwnb/**/*.py"))
    used = set(re.findall(r'"((?:ADWNB|AGENT|GITHUB|GH)_[A-Z_]*[A-Z])"', source))
    between_our_processes = {"ADWNB_COPY", "ADWNB_LAUNCH", "ADWNB_OWNER", "ADWNB_PURSE"}
    assert used - between_our_processes <= set(first_column(section("configuration", "Environment variables")))


def test_the_events_are_listed():
    events = [event.model_fields["type"].default for event in get_args(get_args(Event)[0])]
    assert sorted(first_column(section("journal", "Events"))) == sorted(["type", *events])


def test_the_columns_are_listed(repo):
    history = adw.history(repo=repo)
    listed = {code_in(row[0])[0]: set(code_in(row[2])) for row in rows(section("history", "Tables"))}
    assert listed == {name: set(frame.columns) - {"run_id", "phase_id"} for name, frame in vars(history).items()}


def test_the_slash_commands_are_listed():
    listed = first_column(section("commands", "Built-in commands"))
    assert sorted(listed) == sorted(f"/{path.stem}" for path in ROOT.glob("commands/*.md"))


def test_the_architecture_has_the_layers_and_all_packages():
    contracts = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]["contracts"]
    layers = [code_in(row[0]) for row in rows(TEXT["architecture"])]
    assert layers == [layer.split(" | ") for layer in contracts[0]["layers"]]
    assert {path.parent.name for path in ROOT.glob("adwnb/*/__init__.py")} <= set(first_column(TEXT["architecture"]))
