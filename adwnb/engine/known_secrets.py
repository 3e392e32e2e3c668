"""Which values count as secrets: those in the environment and in the checkout's `.env` files that look like one."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from adwnb.schema.masking import hide
from adwnb.workspace.git import Git
from adwnb.workspace.repository import Repository

_SECRET_NAME = re.compile(
    r"(SECRETS?|TOKEN|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|API_?KEYS?)(_|\d|$)"
    r"|(^|_)(KEY|PASS|PAT|AUTH|AUTHORIZATION|COOKIE|SALT|WEBHOOK)(_|\d|$)|_PWD$",
    re.IGNORECASE,
)
_ABOUT_A_SECRET = re.compile(r"_(FILE|PATH|DIR|SOCK|NAME|USER|USERNAME|TYPE|METHOD|HEADER)$|^GIT_CONFIG_KEY", re.I)
_IN_URL = re.compile(
    r"://(?:[^/\s:@]*:([^/\s]+)|([^/\s:@]{16,}))@|[?&][\w-]*(?:key|token|password|sig)=([^&\s]+)", re.I
)
_RANDOM = re.compile(r"[A-Za-z0-9+=]{16,}")
_ASSIGNMENT = re.compile(
    r"""^[ \t]*(?:export[ \t]+)?([\w.]+)[ \t]*=[ \t]*(?:"((?:\\.|[^"\\])*)"|'([^']*)'|(.*?)(?:[ \t]+#.*)?$)""",
    re.MULTILINE,
)
_FILE = re.compile(r"\.env(\..*)?")
_FILE_AT_ROOT = re.compile(rf"{_FILE.pattern}|.*\.env|\.envrc")
_DEEPEST = 2
_TEMPLATE = re.compile(r"example|sample|template|dist|defaults")


def learn_secrets(repository: Repository) -> None:
    found = [secret for name, value in sorted(os.environ.items()) for secret in _secrets(name, value.strip())]
    placeholders: set[str] = set()
    for path in sorted(filter(os.path.isfile, _env_files(repository.root))):
        if _TEMPLATE.search(path.name):
            committed = Git(repository.root).maybe("cat-file", "blob", f"HEAD:{path.relative_to(repository.root)}")
            placeholders |= {value for _, value in _in_file(committed or "")}
        with suppress(OSError):
            found += _in_file(path.read_text(encoding="utf-8-sig", errors="replace"))
    hide((name, value) for name, value in found if value not in placeholders)


def _env_files(root: Path) -> Iterator[Path]:
    """In one pass, since this is done before each agent call."""
    folders = [str(root)]
    for depth in range(_DEEPEST + 1):
        entries = [entry for folder in folders for entry in _entries(folder)]
        named = (Path(entry) for entry in entries if ".env" in entry.name)
        yield from (path for path in named if (_FILE if depth else _FILE_AT_ROOT).fullmatch(path.name))
        folders = [entry.path for entry in entries if entry.is_symlink() or entry.is_dir()]


def _entries(folder: str) -> list[os.DirEntry[str]]:
    """None of what is no folder, or may not be read."""
    with suppress(OSError):
        return list(os.scandir(folder))
    return []


def _in_file(text: str) -> Iterator[tuple[str, str]]:
    for name, *values in _ASSIGNMENT.findall(text.replace("\r\n", "\n")):
        value = "".join(values).strip()
        random = any(re.search(r"\d", word) and not word.isdigit() for word in _RANDOM.findall(value))
        yield from _secrets(name, value, whatever_its_name=random and "://" not in value)


def _secrets(name: str, value: str, *, whatever_its_name: bool = False) -> Iterator[tuple[str, str]]:
    in_url = ["".join(groups) for groups in _IN_URL.findall(value)] if "://" in value else []
    candidates = [*in_url, *map(unquote, in_url)]
    if whatever_its_name or (_SECRET_NAME.search(name) and not _ABOUT_A_SECRET.search(name)):
        # A private key is often shown a line at a time.
        candidates += [value, *(line for line in re.split(r"\n|\\n", value) if _RANDOM.search(line))]
    label = re.sub(r"\W", "_", name)
    yield from ((label, candidate) for candidate in candidates if _is_distinctive(candidate))


def _is_distinctive(value: str) -> bool:
    """Masking `postgres` or `20000000` would mangle ordinary text."""
    ordinary = re.fullmatch(r"[A-Za-z][a-z_]*|[\d.]+", value)
    return len(value) >= (12 if ordinary else 8) and not value.startswith(("${", "$(", "[secret:"))
