"""The git side of GitHub: the branches of the remote."""

from pathlib import Path
from urllib.parse import urlsplit

from adwnb.github.address import api_url, remote_of, required_token, web_host
from adwnb.schema.errors import UsageError
from adwnb.workspace.git import Git

_HELPER = '!f() { test "$1" != get || printf "username=x-access-token\\npassword=%s\\n" "$ADWNB_GIT_TOKEN"; }; f'


class Remote:
    def __init__(self, root: Path) -> None:
        if (remote := remote_of(root)) is None:
            raise UsageError("A pull request needs a remote to push to. Add one: `git remote add origin URL`.")
        self.name = remote[0]
        # git asks this helper for GitHub's host alone. The empty one before it drops those that would store the token.
        setting = f"credential.{urlsplit(api_url()).scheme}://{web_host()}.helper="
        self._git = Git(root).using(setting, setting + _HELPER, ADWNB_GIT_TOKEN=required_token())

    def branches(self) -> dict[str, str]:
        """The commit of each."""
        lines = (line.split("\t") for line in self._git("ls-remote", "--heads", "--", self.name).splitlines())
        return {ref.removeprefix("refs/heads/"): commit for commit, ref in lines}

    def push(self, commit: str, branch: str, replacing: str | None) -> None:
        """Fails unless the branch is still at `replacing`, or still absent."""
        ref = f"refs/heads/{branch}"
        only_this = "--no-follow-tags", "--recurse-submodules=no", f"--force-with-lease={ref}:{replacing or ''}"
        # Git LFS uploads from a hook, and none runs.
        if self._git.maybe("grep", "--quiet", "filter=lfs", commit, "--", ":(glob)**/.gitattributes") is not None:
            self._git("lfs", "push", self.name, commit)
        self._git("push", "--quiet", *only_this, "--", self.name, f"{commit}:{ref}")
