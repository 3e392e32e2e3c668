"""Finding the journal that a task belongs to, or beginning one."""

import re
import secrets
import unicodedata

from filelock import FileLock

from adwnb.agents.commands import Commands
from adwnb.agents.registry import require_backends
from adwnb.engine.calls.routing import check_routes
from adwnb.engine.checking import require_checks
from adwnb.engine.launch import current_launch
from adwnb.engine.settings import completed
from adwnb.github.reference import has_task, reference_in
from adwnb.github.remote import Remote
from adwnb.github.task import client_for, read_issue
from adwnb.journal.journal import Journal
from adwnb.journal.runs import find_journal, newest_first, open_journal
from adwnb.schema.config import Approvals, Config
from adwnb.schema.config_file import load_config, runs_folder
from adwnb.schema.errors import Failed, UsageError
from adwnb.schema.events import IssueTask, RunHeading, RunStarted
from adwnb.schema.names import first_free
from adwnb.schema.state import ENDED
from adwnb.schema.text import title
from adwnb.schema.wording import listing, short
from adwnb.ui.displays import current_display
from adwnb.workspace.git import Git
from adwnb.workspace.places import project_home
from adwnb.workspace.repository import Repository
from adwnb.workspace.uncommitted import commit_uncommitted

DEFAULT_WORKFLOW = "sdlc"


class Opening:
    def __init__(
        self, repository: Repository, task: str, workflow: str, approvals: Approvals, with_changes: bool, dry_run: bool
    ) -> None:
        self._repository, self._task, self._workflow = repository, task, workflow
        self._approvals, self._with_changes, self._dry_run = approvals, with_changes, dry_run
        self._runs = runs_folder(repository.root)
        self.resumed = False

    def launched(self, run_id: str | None) -> Journal | None:
        """The run that `adwnb run` has chosen for this kernel, if the notebook asks for no other."""
        launch = current_launch()
        journal = find_journal(self._runs, launch.run_id) if launch and run_id in (None, launch.run_id) else None
        if journal is None or not self._has_task(journal.record.start):
            return None
        if self._dry_run and not journal.record.start.dry_run:
            raise UsageError("The notebook asks for a dry run. Start it with `adwnb run --dry-run`.")
        return journal

    def journal(self, run_id: str | None, *, new: bool) -> Journal:
        home = project_home(self._repository.root)
        home.mkdir(parents=True, exist_ok=True)
        # So that two processes which start the same task at once share one run.
        with FileLock(home / "start.lock"):
            found = self._named(run_id, new=new) if run_id else None if new else self._newest()
            self.resumed = found is not None
            # The letter keeps papermill from reading the id as a number.
            return found or self._begin(run_id or f"r{secrets.token_hex(4)[:7]}")

    def _named(self, run_id: str, *, new: bool) -> Journal | None:
        journal = find_journal(self._runs, run_id)
        if journal and not self._has_task(journal.record.start):
            raise UsageError(f"Run {run_id} exists with another task: {title(journal.record.start.task)!r}.")
        if journal and journal.record.start.dry_run != self._dry_run:
            kinds = ("real", "dry") if self._dry_run else ("dry", "real")
            raise UsageError(f"Run {run_id} is a {kinds[0]} run, so a {kinds[1]} run needs another id.")
        if journal and new:
            raise UsageError(f"Run {run_id} exists, so a new run needs another id.")
        return journal

    def _has_task(self, start: RunHeading) -> bool:
        return has_task(start, self._task)

    def _issue(self) -> tuple[int, IssueTask] | tuple[None, None]:
        if (reference := reference_in(self._task)) is None:
            return None, None
        github = client_for(self._repository.root, reference)
        if not self._dry_run:
            Remote(self._repository.root)  # so that its lack is found before a model is paid
        return reference.number, read_issue(github, reference.number)

    def _newest(self) -> Journal | None:
        kind = self._workflow, self._dry_run
        starts = (
            s
            for s in newest_first(self._runs)
            if (s.workflow, s.dry_run) == kind and self._has_task(s) and not s.parent
        )
        if (start := next(starts, None)) is None:
            return None
        journal = open_journal(self._runs, start.run_id)
        if self._with_changes and start.base_commit == start.head_commit and self._repository.uncommitted():
            return None
        under_way = journal.record.standing[0] not in ENDED and not journal.record.is_blank
        return journal if under_way or start.head_commit == self._repository.head()[0] else None

    def _begin(self, run_id: str) -> Journal:
        repository = self._repository
        config, head = load_config(repository.root), repository.head()
        number, issue = self._issue()
        task = f"#{number} {issue.title}" if issue else self._task
        base_commit, base_tree = commit_uncommitted(repository, *head) if self._with_changes else head
        event = RunStarted(
            run_id=run_id,
            task=task,
            workflow=self._workflow,
            approvals=self._approvals,
            config=self._usable(completed(config, repository, base_tree)),
            head_commit=head[0],
            base_commit=base_commit,
            base_tree=base_tree,
            branch_name=free_branch(repository, task, run_id),
            base_branch=Git(repository.root)("branch", "--show-current") or None,
            issue_number=number,
            issue=issue,
            dry_run=self._dry_run,
        )
        try:
            journal = Journal.create(self._runs / run_id, event)
        except (PermissionError, NotADirectoryError, FileExistsError) as error:
            raise UsageError(f"Runs cannot be kept in {self._runs} ({error.strerror}). Set runs_dir.") from None
        except OSError as error:
            raise Failed(f"The run cannot begin in {self._runs}: {error.strerror}. Mend that and try again.") from None
        self._announce(event)
        return journal

    def _usable(self, config: Config) -> Config:
        # Another workflow may only investigate, so it is stopped at its first writing agent instead.
        if self._workflow == DEFAULT_WORKFLOW:
            require_checks(config)
        require_backends(config)
        check_routes(config, Commands(self._repository.root))
        return config

    def _announce(self, event: RunStarted) -> None:
        notice = current_display().notice
        kind = "dry run" if event.dry_run else "run"
        notice(f"Started {kind} {event.run_id} from {short(event.head_commit)}, on the branch {event.branch_name}.")
        if not self._with_changes and (left_out := self._repository.uncommitted()):
            notice(f"Not committed, so left out: {listing(left_out)}. --with-changes brings them along.", "warning")


def free_branch(repository: Repository, task: str, run_id: str) -> str:
    plain = unicodedata.normalize("NFKD", title(task)).encode("ascii", "ignore").decode().lower()
    slug = "-".join(re.findall(r"[a-z0-9]+", plain)[:5])[:40].strip("-")
    # git cannot have a branch and a folder of branches under one name.
    prefix = "adwnb-" if repository.resolve("refs/heads/adwnb") else "adwnb/"
    stem = prefix + "-".join(filter(None, [slug, run_id]))
    return first_free(stem, "-{}", lambda name: repository.resolve(f"refs/heads/{name}"))
