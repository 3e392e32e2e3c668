"""Where the notebooks and commands that ship with adwnb are."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel carries them inside the package; a checkout has them beside it.
_ROOT = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent

NOTEBOOKS = _ROOT / "notebooks"
COMMANDS = _ROOT / "commands"
