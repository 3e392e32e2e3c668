"""Reading an issue, once, as the task of a run."""

from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from adwnb.github.address import api_url, repository_slug, web_host
from adwnb.github.client import GitHub, Issue
from adwnb.github.data import as_data
from adwnb.github.markdown import unlinked
from adwnb.github.reference import Reference, not_an_issue
from adwnb.schema.errors import UsageError
from adwnb.schema.events import IssueTask
from adwnb.schema.masking import mask
from adwnb.schema.text import clip, one_line

_LONGEST_DISCUSSION = 60_000
_LONGEST_PARENT = 12_000


def client_for(root: Path, reference: Reference) -> GitHub:
    """A URL may fill in a repository that nothing else names. It never chooses the host."""
    is_proxy = urlsplit(api_url()).hostname in ("127.0.0.1", "localhost")
    if reference.host not in (None, web_host()) and not (is_proxy and reference.host == "github.com"):
        raise UsageError(f"The issue is on {reference.host}, and the token is for {web_host()}. Set GITHUB_API_URL.")
    own = reference.slug
    with suppress(UsageError):
        own = repository_slug(root)
    if own and reference.slug and own.lower() != reference.slug.lower():
        raise UsageError(
            f"The issue is in {reference.slug}, and this checkout is of {own}. Run adwnb in a clone of it."
        )
    return GitHub.of(root, own)


def read_issue(github: GitHub, number: int) -> IssueTask:
    issue = github.issue(number)
    if issue.is_pull_request:
        raise not_an_issue(number)
    comments = [
        f"Comment by {comment.author}:\n{comment.body}"
        for comment in github.comments(number)
        if not comment.is_ours and not comment.body.lstrip().startswith("/adwnb") and github.can_write(comment.author)
    ]
    parts = [_described(issue), clip("\n\n".join(comments), _LONGEST_DISCUSSION)]
    vouched = "\n\n".join(parts if github.can_write(issue.author) else parts[1:])
    if parent := github.parent(number):
        parts.append(f"For context only, its parent issue:\n{clip(_described(parent), _LONGEST_PARENT)}")
    data = as_data("\n\n".join(filter(None, parts)))
    return IssueTask(
        slug=github.slug,
        url=issue.url,
        title=one_line(unlinked(issue.title), 256),
        text=f"Resolve GitHub issue #{number}, which follows.\n\n{data}",
        vouched=mask(vouched),
    )


def _described(issue: Issue) -> str:
    labels = f"Labels: {', '.join(issue.labels)}\n" if issue.labels else ""
    return f"Title: {issue.title}\n{labels}\n{issue.body}".strip()
