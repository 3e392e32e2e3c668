"""Telling from a failed command's output that the sandbox is the likely cause."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from adwnb.workspace.sandbox.policy import Policy

_OFFLINE = re.compile(
    r"network is unreachable|failure in name resolution|name or service not known|could not resolve host|"
    r"nodename nor servname|ENETUNREACH|EAI_AGAIN|\bENOTFOUND\b|GOPROXY=off|offline mode|--offline",
    re.IGNORECASE,
)
_REFUSED = re.compile(r"connection refused|ECONNREFUSED", re.IGNORECASE)
_READ_ONLY = re.compile(r"read-only file system|EROFS", re.IGNORECASE)
_DENIED = re.compile(r"permission denied|operation not permitted|\b(EACCES|EPERM)\b", re.IGNORECASE)
_MISSING = re.compile(r"no such file|not found|ENOENT|does not exist|cannot open", re.IGNORECASE)
_PATH = re.compile(r"""(?<=['"])/[^'"\n]+(?=['"])|(?<![\w.:/])/[^\s'":,)]+""")
_UNSET = re.compile(r"KeyError: '(\w+)'|\b([A-Z][A-Z0-9_]+)\b\W{0,3}(?:is not set|must be set|unbound variable)")
_NO_WRITE = "allows writes only in the project and $TMPDIR (`sandbox = false` turns it off)."


def explain(output: str, policy: Policy | None, env: Mapping[str, str]) -> str:
    """A sentence that names the setting, or nothing. Variables are kept out without a sandbox too."""
    for name in (one or other for one, other in _UNSET.findall(output)):
        if name in os.environ and name not in env:
            return f'The sandbox keeps the variable {name} out: `pass_env = ["{name}"]` in adwnb.toml lets it in.'
    if policy is None:
        return ""
    if not policy.network and _OFFLINE.search(output):
        return "The sandbox has no network: fetch what is needed in `setup`, or set `network = true` in adwnb.toml."
    if found := next(filter(None, (_about_files(line[:1000], policy) for line in output.splitlines())), ""):
        return found
    if not policy.network and _REFUSED.search(output):
        return "If that server runs outside the sandbox, reaching it takes `network = true` in adwnb.toml."
    return ""


def _about_files(line: str, policy: Policy) -> str:
    if _READ_ONLY.search(line):
        return f"The sandbox {_NO_WRITE}"
    denied = _DENIED.search(line)
    # A line begins with the program that complains, and ends with the file.
    for name in _PATH.findall(line)[-1:] if denied or _MISSING.search(line) else ():
        path = Path(os.path.realpath(name.replace("\0", "")))
        if policy.access(path) == "none" and os.access(path, os.F_OK):
            return f'The sandbox hides {name}: `readable = ["{name}"]` in adwnb.toml shows it.'
        if denied and policy.access(path) != "write":
            return f"The sandbox kept {name} from being written: it {_NO_WRITE}"
    return ""
