"""The environment of agents' commands and of checks."""

import os
import shutil
import subprocess
import sys
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

# A secret can have any name, so variables are let in by name rather than kept out by name.
_LET_IN = (
    *("PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "LANGUAGE", "LC_*", "TZ", "TMPDIR", "CI"),
    *("VIRTUAL_ENV", "CONDA_PREFIX", "PYENV_ROOT", "PYENV_VERSION", "LD_LIBRARY_PATH", "DYLD_*LIBRARY_PATH"),
    *("JAVA_HOME", "CARGO_HOME", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN", "GOROOT", "GOPATH", "NVM_DIR", "NODE_PATH"),
    *("CC", "CXX", "SDKROOT", "PKG_CONFIG_PATH", "OPENBLAS_*", "OMP_NUM_THREADS", "SSL_CERT_FILE", "SSL_CERT_DIR"),
)
_UNATTENDED = {
    **dict.fromkeys(("PAGER", "GIT_PAGER", "MANPAGER"), "cat"),
    **dict.fromkeys(("EDITOR", "VISUAL", "GIT_EDITOR"), "true"),
    "TERM": "dumb",
    "GIT_TERMINAL_PROMPT": "0",
    # Python takes a source file of the same size and second for unchanged, and agents edit faster than that.
    "PYTHONDONTWRITEBYTECODE": "1",
}
_PROBE = "import importlib.util, sys; assert importlib.util.find_spec('pytest'); print(sys.executable)"


def command_environment(repo: Path, folder: Path) -> dict[str, str]:
    """For commands in `folder`, a copy of `repo`: the project's Python comes first, and imports the copy's code."""
    env = {name: value for name, value in os.environ.items() if any(fnmatchcase(name, p) for p in _LET_IN)}
    env["PATH"] = os.pathsep.join([str(python_folder(repo, folder)), env.get("PATH", os.defpath)])
    env["PYTHONPATH"] = os.pathsep.join(map(str, _source_roots(repo, folder)))
    return env | _UNATTENDED


def python_folder(repo: Path, folder: Path) -> Path:
    """The `bin` folder of the project's virtual environment, else of the active one."""
    own = [place / name for place in (folder, repo) for name in (".venv", "venv")]
    active = [Path(os.environ["VIRTUAL_ENV"])] if os.environ.get("VIRTUAL_ENV") else []
    found = next((venv / "bin" for venv in own + active if (venv / "bin" / "python").exists()), None)
    return found or _usable_python(shutil.which("python")).parent


@cache
def _usable_python(on_path: str | None) -> Path:
    """The Python on PATH if it can run pytest, else the one that runs adwnb."""
    if on_path is None or Path(on_path).parent == Path(sys.executable).parent:
        return Path(sys.executable)
    probe = subprocess.run([on_path, "-c", _PROBE], capture_output=True, text=True, cwd="/", stdin=subprocess.DEVNULL)
    return Path(probe.stdout.strip() or sys.executable)


def _source_roots(repo: Path, folder: Path) -> list[Path]:
    """`folder` may not be laid out yet, so `src` is on the path whether or not it is there."""
    is_package = any((place / "src" / "__init__.py").exists() for place in (folder, repo))
    return [folder] if is_package else [folder / "src", folder]
