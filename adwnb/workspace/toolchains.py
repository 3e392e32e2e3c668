"""The programs and libraries outside the project that its commands need, and the credentials that lie among them."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

# With HOME moved, a tool finds its folder only by its variable.
_HOMES = {
    "PYENV_ROOT": ".pyenv",
    "NVM_DIR": ".nvm",
    "RUSTUP_HOME": ".rustup",
    "VOLTA_HOME": ".volta",
    "RBENV_ROOT": ".rbenv",
    "ASDF_DATA_DIR": ".asdf",
    "MISE_DATA_DIR": ".local/share/mise",
    "UV_PYTHON_INSTALL_DIR": ".local/share/uv/python",
    "COREPACK_HOME": ".cache/node/corepack",
    "PLAYWRIGHT_BROWSERS_PATH": ".cache/ms-playwright",
}
_PREFIX_VARIABLES = ("JAVA_HOME", "GOROOT", "CONDA_PREFIX", "SDKROOT", "SSL_CERT_FILE", "SSL_CERT_DIR")
_PATH_VARIABLES = ("LD_LIBRARY_PATH", "NODE_PATH", "PKG_CONFIG_PATH")
_CREDENTIALS = (".env", ".git", ".npmrc", "etc/npmrc", "pip.conf", ".condarc", ".netrc", ".pypirc")
_SYSTEM_CREDENTIALS = (
    *("shadow", "shadow-", "gshadow", "gshadow-", "ssh", "ssl/private", "environment", "gitconfig", "krb5.keytab"),
    *("pip.conf", "xdg/pip", "npmrc", "uv", "conda", "apt/auth.conf", "apt/auth.conf.d", "docker", "kubernetes"),
)
_CARGO_DOWNLOADS = ("registry/index", "registry/cache", "git/db")


def tool_variables(network: bool) -> dict[str, str]:
    """Offline, tools use what the user has downloaded. Online, they download into the private HOME."""
    env = {name: str(folder) for name, folder in _homes().items()} | {"PYTHONUSERBASE": str(_user_base())}
    offline = {"CARGO_NET_OFFLINE": "true", "GOPROXY": "off", "GOMODCACHE": str(_go_modules())}
    return env | {"npm_config_update_notifier": "false"} | ({} if network else offline)


def tool_folders(programs: list[Path]) -> Iterator[Path]:
    """What it takes to run the programs in these folders. The caller drops any that holds too much."""
    yield from (*_homes().values(), _go_modules(), *(_cargo_home() / name for name in _CARGO_DOWNLOADS))
    yield from _user_base().glob("lib/python*")
    for name in (*_PREFIX_VARIABLES, *_PATH_VARIABLES):
        yield from paths_in(name)
    for folder in programs:
        yield from (folder, *_installation(folder))
        for link in [*_links_in(folder), folder / "python"]:
            yield from (link, *_installation(link.resolve().parent))


def credentials(folders: list[Path]) -> list[Path]:
    among_tools = [folder / name for folder in folders for name in _CREDENTIALS]
    of_cargo = [_cargo_home() / name for name in ("credentials", "credentials.toml", "config", "config.toml")]
    return [*among_tools, *of_cargo, *(Path("/etc", name) for name in _SYSTEM_CREDENTIALS)]


def furnish_home(home: Path, network: bool) -> None:
    """Give cargo a folder of its own, with the user's downloads and mirrors but no token."""
    cargo, theirs = home / ".cargo", _cargo_home()
    for name in () if network else _CARGO_DOWNLOADS:
        if (theirs / name).is_dir():
            (cargo / name).parent.mkdir(parents=True, exist_ok=True)
            (cargo / name).symlink_to(theirs / name)
    with suppress(OSError):
        lines = (theirs / "config.toml").read_text(encoding="utf-8", errors="replace")
        tables = re.findall(r"(?m)^\[(?:source|registries)\..*\n(?:(?!\[).*\n)*", lines + "\n")
        cargo.mkdir(exist_ok=True)
        (cargo / "config.toml").write_text(re.sub(r"(?m)^.*(token|@).*\n", "", "".join(tables)), encoding="utf-8")


def paths_in(variable: str) -> list[Path]:
    return [Path(entry) for entry in os.environ.get(variable, "").split(os.pathsep) if entry.startswith("/")]


def _installation(programs: Path) -> list[Path]:
    """The prefix that a `bin` folder belongs to, or the package that a script is in."""
    if "node_modules" in programs.parts:
        return [Path(*programs.parts[: programs.parts.index("node_modules") + 1])]
    prefix = programs.parent
    if programs.name not in ("bin", "sbin", "condabin") or prefix == Path.home() / ".local":
        return []
    if any((prefix / mark).exists() for mark in ("pyvenv.cfg", "conda-meta", "pkg/tool", "release")):
        return [prefix]
    return [] if prefix == Path.home() else [prefix / name for name in ("lib", "lib64", "libexec", "include", "share")]


def _links_in(folder: Path) -> list[Path]:
    """Installers such as pipx link programs into a folder under the home folder."""
    with suppress(OSError):
        if folder.is_relative_to(Path.home()):
            return [entry for entry in folder.iterdir() if entry.is_symlink() and os.access(entry, os.X_OK)]
    return []


def _homes() -> dict[str, Path]:
    places = {name: Path(os.environ.get(name) or Path.home() / usual) for name, usual in _HOMES.items()}
    return {name: place for name, place in places.items() if place.is_absolute() and os.access(place, os.F_OK)}


def _cargo_home() -> Path:
    return Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")


def _go_modules() -> Path:
    return Path(os.environ.get("GOMODCACHE") or (paths_in("GOPATH") or [Path.home() / "go"])[0] / "pkg" / "mod")


def _user_base() -> Path:
    import site

    return Path(site.getuserbase())
