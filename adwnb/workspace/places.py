"""Where adwnb keeps what belongs to a repository on this machine only."""

import re
from pathlib import Path

from platformdirs import user_data_path

from adwnb.schema.names import digest


def plain_name(repo: Path) -> str:
    """A name for its copies. pytest cannot run under a `[`, nor PYTHONPATH hold a `:`."""
    return re.sub(r"[^\w.-]+", "-", repo.name) or "repository"


def project_home(repo: Path) -> Path:
    """Outside the checkout, so that the user's own tools do not pick up the worktrees."""
    return user_data_path("adwnb").resolve() / f"{plain_name(repo)}-{digest(str(repo))[:8]}"


def worktree_path(repo: Path, run_id: str) -> Path:
    return project_home(repo) / "worktrees" / run_id


def private_path(repo: Path, run_id: str) -> Path:
    """For what agents must not write: the indexes, and the folder that checks run in."""
    return project_home(repo) / "private" / run_id
