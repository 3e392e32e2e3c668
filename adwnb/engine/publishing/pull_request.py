"""Pushing a run's branch, and keeping its one pull request up to date."""

from pathlib import Path

from adwnb.engine.publishing.pull_request_text import body_of, commit_line, title_of
from adwnb.engine.session import Session
from adwnb.github.client import GitHub, PullRequest
from adwnb.github.remote import Remote
from adwnb.schema.errors import UsageError
from adwnb.schema.events import PullRequestOpened, PullRequestWanted, Pushed
from adwnb.schema.names import digest, first_free
from adwnb.schema.results import Evidence
from adwnb.schema.wording import plural


def client_of(session: Session) -> GitHub:
    issue = session.record.start.issue
    return GitHub.of(session.repository.root, issue.slug if issue else None)


def require_github(root: Path) -> None:
    """Raises `UsageError` unless there are a token, a remote and a repository, and the token is taken."""
    Remote(root)
    GitHub.of(root).default_branch()


def want_pull_request(session: Session) -> None:
    with session.locked():
        if not session.record.wants_pull_request:
            session.journal.append(PullRequestWanted())


def publish(session: Session, phase_id: str, proof: list[Evidence]) -> str:
    """Returns the pull request's URL. Doing it again, here or on another machine, makes no second one."""
    record, start = session.record, session.record.start
    github, remote = client_of(session), Remote(session.repository.root)
    key = f"run:{session.run_id}:{start.issue_number or digest(start.task)}"
    head, branches = record.pushed.branch if record.pushed else start.branch_name, remote.branches()
    pull = github.pull_request_of(key, head)
    if not (record.pushed and record.pushed.commit == record.commit and (pull or head in branches)):
        head = _branch_of(session, pull, branches) if pull else _unused(session, head, branches)
        remote.push(record.commit, head, branches.get(head))
        session.journal.append(Pushed(phase_id=phase_id, remote=remote.name, branch=head, commit=record.commit))
    body = body_of(session, proof)
    if pull is None:
        base = start.base_branch if start.base_branch and start.base_branch in branches else github.default_branch()
        _warn_of_unpushed(session, base, branches)
        pull = github.open_pull_request(key, head, base, title_of(record), body)
    elif pull.state == "open":
        github.describe_pull_request(pull.number, key, body)
    if not record.pull_request or record.pull_request.number != pull.number:
        session.journal.append(PullRequestOpened(phase_id=phase_id, number=pull.number, url=pull.url))
    return pull.url


def _branch_of(session: Session, pull: PullRequest, branches: dict[str, str]) -> str:
    """Only what this run pushed is replaced, be it in an earlier try on another machine."""
    if pull.state != "open":
        raise UsageError(f"The run's pull request {pull.url} is closed. Reopen it, or carry on in run.fork().")
    tip = branches.get(pull.head)
    if tip and tip not in session.record.commit_trees and commit_line(tip) not in pull.body:
        raise UsageError(
            f"The branch of {pull.url} has commits that run {session.run_id} did not make, so nothing was pushed. "
            f"Merge {session.record.start.branch_name} into it yourself, or carry on in run.fork()."
        )
    return pull.head


def _unused(session: Session, name: str, branches: dict[str, str]) -> str:
    others = {branch: tip for branch, tip in branches.items() if tip not in session.record.commit_trees}
    return first_free(name, "-{}", others.get)


def _warn_of_unpushed(session: Session, base: str, branches: dict[str, str]) -> None:
    span = f"{branches.get(base, 'HEAD')}..{session.record.start.base_commit}"
    if ahead := int(session.repository.git.maybe("rev-list", "--count", span) or 0):
        text = f"The pull request also holds {plural(ahead, 'commit')} from before the run, which {base} lacks."
        session.notice(text, "warning")
