"""A small project with a real bug, for the demo and the example notebooks."""

import shutil
from pathlib import Path

from platformdirs import user_data_path

from adwnb.schema.errors import UsageError
from adwnb.workspace.git import Git

# Its files end in .txt here, so that no tool takes them for part of adwnb.
PROJECT = Path(__file__).parent
TASK = "The last page is missing: 25 items at 10 a page show 'Page 1 of 2', and should show 'Page 1 of 3'."


def example_task() -> tuple[str, Path]:
    """A task and a repository to try adwnb on. It is made once, so a notebook that runs again finds its run."""
    folder = user_data_path("adwnb") / "example"
    return TASK, folder if (folder / ".git").exists() else make_project(folder)


def make_project(folder: Path) -> Path:
    folder = folder.expanduser().resolve()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise UsageError(f"{folder} is not empty. Name a new folder for the demo, or none.")
        for file in PROJECT.glob("*.txt"):
            shutil.copyfile(file, folder / file.stem)
    except OSError as error:
        raise UsageError(f"The demo cannot use {folder}: {error.strerror}. Name a new folder, or none.") from None
    git = Git(folder).using("user.name=adwnb", "user.email=adwnb@localhost", "init.defaultBranch=main")
    git("init")
    git("add", "--force", ".")
    git("commit", "--no-gpg-sign", "--message", "Show a long list one page at a time")
    return folder
