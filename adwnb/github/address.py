"""Which GitHub, which repository and which token. Only the environment chooses where the token goes."""

import os
import re
from pathlib import Path
from urllib.parse import urlsplit

from adwnb.schema.errors import UsageError
from adwnb.schema.masking import hide
from adwnb.workspace.git import Git

_SLUG = r"[\w-][\w.-]*/(?!\.+$)[\w.-]+"
_REMOTE = re.compile(rf"(?:\w+://(?:[^/]*@)?([^/:]+)(?::\d+)?/|[^/@]+@([^/:]+):/?)({_SLUG}?)(?:\.git)?/?")
TOKEN_VARIABLES = ("GITHUB_TOKEN", "GH_TOKEN")


def find_token() -> str | None:
    for name in TOKEN_VARIABLES:
        if token := os.environ.get(name, "").strip():
            hide([(name, token)] if len(token) >= 8 else [])
            return token
    return None


def required_token() -> str:
    if (token := find_token()) is None:
        raise UsageError("GitHub needs a token. Set GITHUB_TOKEN to one that may write issues and pull requests.")
    if not re.fullmatch(r"[!-~]+", token):
        raise UsageError("The GitHub token has a space or an odd character in it. Set GITHUB_TOKEN again.")
    return token


def api_url() -> str:
    url = os.environ.get("GITHUB_API_URL", "").strip().rstrip("/") or "https://api.github.com"
    if not re.fullmatch(r"https?://[^/@\s]+(/\S*)?", url):
        raise UsageError(f"GITHUB_API_URL must be an address such as https://HOST/api/v3, not {url!r}.")
    return url


def web_host() -> str:
    """The host, with any port, of the pages and the git repositories that belong to the API."""
    return urlsplit(api_url()).netloc.lower().removeprefix("api.")


def repository_slug(root: Path, slug: str | None = None) -> str:
    slug = slug or os.environ.get("GITHUB_REPOSITORY", "").strip() or _slug_of_remote(root)
    if not re.fullmatch(_SLUG, slug):
        raise UsageError(f"A GitHub repository is named OWNER/NAME, not {slug!r}. Check GITHUB_REPOSITORY.")
    return slug


def remote_of(root: Path) -> tuple[str, str] | None:
    """The name and address of `origin`, or else of the only remote."""
    git = Git(root)
    names = (git.maybe("remote") or "").split()
    name = "origin" if "origin" in names else names[0] if len(names) == 1 else None
    return (name, git.maybe("config", f"remote.{name}.url") or "") if name else None


def _slug_of_remote(root: Path) -> str:
    remote = remote_of(root)
    if not (match := _REMOTE.fullmatch(remote[1]) if remote else None):
        raise UsageError("No remote says which GitHub repository this is. Add `origin`, or set GITHUB_REPOSITORY.")
    host, own = (match[1] or match[2]).lower(), web_host().partition(":")[0]
    # A name without a dot is an alias in the user's SSH settings, and so is `github.com-work`.
    if "." in host and host.removeprefix("ssh.") != own and not host.startswith(f"{own}-"):
        raise UsageError(f"The remote is on {host}, not {own}. Set GITHUB_API_URL, or GITHUB_REPOSITORY=OWNER/NAME.")
    return match[3]
