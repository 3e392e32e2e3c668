import pytest

from adwnb.agents.commands import Command, Commands
from adwnb.schema.envelopes import Envelope
from adwnb.schema.errors import UsageError


@pytest.fixture
def write(tmp_path):
    def write(text, path="commands/scout.md"):
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_bytes(text if isinstance(text, bytes) else text.encode())
        return Commands(tmp_path)

    return write


def test_the_built_in_commands(tmp_path):
    commands = Commands(tmp_path).all()
    writers = {command.name for command in commands if not command.read_only}
    assert writers == {"implement", "patch", "fix", "document", "reproduce"}
    for command in commands:
        assert command.fingerprint == "builtin" and command.description
        assert ">\nTHE TASK\n</" in command.render(["THE TASK", "", ""])


def test_folders_are_searched_in_order_and_read_afresh(write):
    for folder in (".claude/commands", ".opencode/commands", ".opencode/command", "commands"):
        assert write(folder, f"{folder}/team/review.md").get("/team/review").body == folder


def test_an_override_keeps_the_write_limit_unless_it_sets_one(write):
    assert write("Look", "commands/review.md").get("review").read_only
    assert write("---\nwrites: *.md, docs/**\n---\n", "commands/review.md").get("review").writes == ("*.md", "docs/**")


def test_the_fingerprint_follows_the_content_and_not_how_it_was_saved(write):
    text = "---\nmodel: light\n---\nCafé\n$1\n"
    clean = write(text).get("scout").fingerprint
    assert write("\ufeff" + text.replace("\n", "\r\n")).get("scout").fingerprint == clean
    assert write(text + "more").get("scout").fingerprint != clean


@pytest.mark.parametrize(
    ("body", "arguments", "prompt"),
    [
        ("$1 and $2$3", ["$2", r"\1 $ARGUMENTS"], r"$2 and \1 $ARGUMENTS"),
        ("All: $ARGUMENTS", ["a", 2], "All: a 2"),
        ("Costs $100 in $HOME, !`date`", ["a"], "Costs $100 in $HOME, !`date`\n\na"),
        ("$1_test", [{"é": None}], '{"é": null}_test'),
    ],
)
def test_rendering(body, arguments, prompt):
    assert Command("x", body).render(arguments) == prompt


def test_results_are_passed_as_json_without_labels():
    prompt = Command("x", "$1").render([Envelope(summary="s", tree="abc")])
    assert prompt.startswith('{"summary": "s"') and "abc" not in prompt


@pytest.mark.parametrize(
    "names", ["[file, files?]", "file files?", "\n  - {name: file, required: true}\n  - name: files"]
)
def test_named_arguments(write, names):
    command = write(f"---\narguments: {names}\n---\n$file|$files").get("scout")
    assert (command.render(["a"]), command.render(["a", "b"])) == ("a|", "a|b")
    with pytest.raises(UsageError, match="/scout lacks file"):
        command.render([])


@pytest.mark.parametrize(
    ("tools", "ours"),
    [
        ("Read, Grep, Bash(git add:*, edit x)", ("bash", "read_file", "Grep")),
        ("[edit_file]", ("edit_file",)),
        ("\n  write: false\n  edit: false", ("bash", "read_file")),
        ('{"*": false, read: true}', ("read_file",)),
    ],
)
def test_tools_as_other_programs_spell_them(write, tools, ours):
    assert write(f"---\ntools: {tools}\n---\nx").get("scout").tools == ours


def test_files_written_for_other_purposes_do_no_harm(write):
    write("---\nmodel: [\n", "commands/README.md")
    write(b"\xff\xfe caf\xe9", "commands/old.md")
    commands = write("---\nargument-hint: [a] [b]\ndescription: Fix: it\nallowed-tools: *\n---\nBody")
    assert (commands.get("scout").description, commands.get("scout").body) == ("Fix: it", "Body")
    assert "README" not in [command.name for command in commands.all()]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("---\nx: 1\nwrites: [a\n---\n", 3),
        ("---\nwrites: 5\n---\n", 2),
        ("---\nmodel: [a]\n---\n", 2),
        ("---\na: b", 1),
    ],
)
def test_bad_front_matter_names_file_and_line(write, text, line):
    with pytest.raises(UsageError, match=rf"scout\.md:{line}: "):
        write(text).all()


def test_an_unknown_command_lists_the_near_ones(tmp_path):
    with pytest.raises(UsageError, match="Did you mean /review"):
        Commands(tmp_path).get("/reveiw")


def test_front_matter_pasted_from_a_web_page_means_the_same(write):
    text = '---\narguments: [question, "folder?"]\nwrites: []\n---\n$question'
    clean = write(text).get("/scout")
    assert write(text.replace(" ", "\xa0")).get("/scout") == clean and clean.read_only


def test_an_empty_file_is_no_prompt(write):
    with pytest.raises(UsageError, match="/scout has no prompt"):
        write("").get("/scout").render(["Where?"])
