"""The environment of agents' commands and of checks."""

import os
import re
import shutil
import subprocess
import sys
from fnmatch import fnmatchcase
from functools import cache, cached_property
from pathlib import Path

from platformdirs import user_cache_path

from adwnb.schema.config import Config
from adwnb.schema.names import digest
from adwnb.workspace.manifests import manifest
from adwnb.workspace.provisions import VENVS
from adwnb.workspace.sandbox.policy import SYSTEM, Policy
from adwnb.workspace.toolchains import credentials, paths_in, tool_folders

STARTUP = Path(__file__).resolve().with_name("startup")

# A secret can have any name, so variables are let in by name rather than kept out by name.
_LET_IN = (
    *("PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "LANGUAGE", "LC_*", "TZ", "TMPDIR", "CI"),
    *("VIRTUAL_ENV", "CONDA_PREFIX", "PYENV_ROOT", "PYENV_VERSION", "LD_LIBRARY_PATH", "DYLD_*LIBRARY_PATH"),
    *("JAVA_HOME", "CARGO_HOME", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN", "GOROOT", "GOPATH", "NVM_DIR", "NODE_PATH"),
    *("CC", "CXX", "SDKROOT", "PKG_CONFIG_PATH", "OPENBLAS_*", "OMP_NUM_THREADS", "SSL_CERT_FILE", "SSL_CERT_DIR"),
)
UNATTENDED = {
    **dict.fromkeys(("PAGER", "GIT_PAGER", "MANPAGER"), "cat"),
    **dict.fromkeys(("EDITOR", "VISUAL", "GIT_EDITOR"), "true"),
    "TERM": "dumb",
    "GIT_TERMINAL_PROMPT": "0",
    # Python takes a source file of the same size and second for unchanged, and agents edit faster than that.
    "PYTHONDONTWRITEBYTECODE": "1",
}
_BROWSERS = "PLAYWRIGHT_BROWSERS_PATH"
_PROBE = "import importlib.util, sys; assert importlib.util.find_spec('pytest'); print(sys.executable)"


class Environment:
    """Drawn only from the user's machine and from what `setup` made, so nothing that an agent writes can widen it."""

    def __init__(self, repo: Path, bench: Path, store: Path, config: Config) -> None:
        self._repo, self._bench, self._store, self._config = repo, bench, store, config
        own = [place / name for place in (store, repo) for name in VENVS]
        venvs = own + paths_in("VIRTUAL_ENV")
        found = next((venv / "bin" for venv in venvs if (venv / "bin" / "python").exists()), None)
        self.python_folder = found or _usable_python(shutil.which("python")).parent
        """The `bin` folder of the project's virtual environment, else of the active one."""

    def variables(self, folder: Path) -> dict[str, str]:
        """For commands in `folder`: the project's Python comes first, and imports that copy's code."""
        let_in = (*_LET_IN, *self._config.pass_env)
        env = {name: value for name, value in os.environ.items() if any(fnmatchcase(name, p) for p in let_in)}
        programs = self._in_copy([self.python_folder, *(paths_in("PATH") or [Path("/usr/bin"), Path("/bin")])], folder)
        is_package = (self._repo / "src" / "__init__.py").exists()
        roots = [*paths_in("PYTHONPATH"), *([] if is_package else [folder / "src"]), folder]
        editable = [
            path for path in self._editable if path.is_relative_to(self._repo) or path.is_relative_to(self._bench)
        ]
        env["PATH"] = os.pathsep.join(programs)
        env["PYTHONPATH"] = os.pathsep.join(self._in_copy([STARTUP, *roots, *editable], folder))
        env["ADWNB_COPY"] = os.pathsep.join(map(str, (folder, self._repo, self._bench)))
        if (self.python_folder.parent / "pyvenv.cfg").exists():
            env["VIRTUAL_ENV"] = str(Path(programs[0]).parent)
        if browsers := _browsers():
            env[_BROWSERS] = str(browsers[0])
        return env | UNATTENDED | {"UV_NO_SYNC": "1"}

    def policy(self, temporary: Path, private: list[Path]) -> Policy:
        """Reading of the system and the toolchains, but of nothing that holds the home folder or a `private` one."""
        private = [path.resolve() for path in (Path.home(), self._repo, Path("/tmp"), *private)]
        programs = [self.python_folder, *paths_in("PATH")]
        wanted = {
            *tool_folders(programs),
            *paths_in("PYTHONPATH"),
            *self._editable,
            *self._finder_targets(),
            *_browsers(),
        }
        there = [path for path in sorted(wanted) if os.access(path, os.F_OK) and not self._is_projects(path)]
        tools = [path for path in there if not any(place.is_relative_to(path.resolve()) for place in private)]
        named = [self._repo / Path(name).expanduser() for name in self._config.readable]
        hidden = (*private, *credentials([*tools, Path("/usr"), Path("/usr/local")]))
        return Policy(temporary, (*SYSTEM, STARTUP, *tools, *named), (), hidden, self._config.network)

    def site_folders(self) -> list[Path]:
        return sorted(self.python_folder.parent.glob("lib/python*/site-packages"))

    def fingerprint(self) -> str:
        """Equal between runs, so what `setup` installed counts by name and not by its time."""
        of_run = self.python_folder.is_relative_to(self._store)
        packages = [path for site in self.site_folders() for path in sorted(site.iterdir())]
        installed = [(p.name, of_run or p.lstat().st_mtime_ns) for p in packages if p.name != "__pycache__"]
        others = [shutil.which(name) for name in ("node", "cargo", "go")]
        found = [self.python_folder / "python", *(Path(path) for path in others if path)]
        programs = [manifest(path.resolve()) for path in found[of_run:]]
        variables = self.variables(Path("/copy")) | {"ADWNB_COPY": "", "TMPDIR": ""}
        settings = self._config.model_dump(include={"sandbox", "network", "setup", "readable"})
        return digest(installed, programs, variables, settings)

    @cached_property
    def _editable(self) -> list[Path]:
        files = [file for site in self.site_folders() for file in sorted(site.glob("*.pth"))]
        lines = [line for file in files for line in file.read_text(encoding="utf-8", errors="replace").splitlines()]
        return [Path(line.rstrip()).resolve() for line in lines if line.startswith("/")]

    def _finder_targets(self) -> list[Path]:
        finders = [file for site in self.site_folders() for file in site.glob("__editable__*.py")]
        text = "".join(file.read_text(encoding="utf-8", errors="replace") for file in finders)
        return [Path(name + ending) for name in re.findall(r": '(/[^']+)'", text) for ending in ("", ".py")]

    def _is_projects(self, path: Path) -> bool:
        """Whether each copy has its own. An environment inside the checkout is shared."""
        inside = path.is_relative_to(self._repo) or path.is_relative_to(self._bench)
        venv = self.python_folder.parent
        return inside and (venv == self._repo or not path.is_relative_to(venv))

    def _in_copy(self, paths: list[Path], folder: Path) -> list[str]:
        def moved(path: Path) -> Path:
            if path.is_relative_to(self._store):
                return folder / path.relative_to(self._store)
            if path != STARTUP and self._is_projects(path):
                return folder / path.relative_to(self._bench if path.is_relative_to(self._bench) else self._repo)
            return path

        return list(dict.fromkeys(str(moved(path)) for path in paths))


def _browsers() -> list[Path]:
    """Where Playwright has downloaded its browsers, which it would not find from a private HOME."""
    folder = Path(os.environ.get(_BROWSERS) or user_cache_path("ms-playwright"))
    return [folder] if folder.is_absolute() and folder.is_dir() else []


@cache
def _usable_python(on_path: str | None) -> Path:
    """The Python on PATH if it can run pytest, else the one that runs adwnb."""
    if on_path is None or Path(on_path).parent == Path(sys.executable).parent:
        return Path(sys.executable)
    probe = subprocess.run([on_path, "-c", _PROBE], capture_output=True, text=True, cwd="/", stdin=subprocess.DEVNULL)
    return Path(probe.stdout.strip() or sys.executable)
