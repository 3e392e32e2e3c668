"""The configuration that a run stores: the checkout's, with what was left to detect filled in."""

from functools import partial

from adwnb.agents.registry import backend_name
from adwnb.checks.detect import detect_checks
from adwnb.engine.checking import DEFAULT
from adwnb.engine.portable import unpack
from adwnb.engine.session import Session
from adwnb.schema.config import Config
from adwnb.schema.config_file import load_config
from adwnb.schema.events import ConfigReloaded
from adwnb.workspace.repository import Repository


def completed(config: Config, repository: Repository, tree: str, backend: str | None = None) -> Config:
    """Detected once and stored, so that a resume elsewhere cannot quietly use another backend or other checks."""
    config = detected(config, repository, tree)
    return config.model_copy(update={"backend": config.backend or backend or backend_name(config)})


def detected(config: Config, repository: Repository, tree: str) -> Config:
    """`config`, with the checks of `tree` if it names none."""
    if not config.checks and (commands := detect_checks(repository.files(tree), partial(repository.read, tree))):
        return config.model_copy(update={"checks": {DEFAULT: commands}})
    return config


def changed_config(session: Session) -> Config | None:
    """The checkout's configuration, if it is no longer the run's."""
    unpack(session)
    repository, tree = session.repository, session.record.start.base_tree
    config = completed(load_config(repository.root), repository, tree, session.config.backend)
    return None if config == session.config else config


def reload_config(session: Session) -> None:
    with session.locked():
        if config := changed_config(session):
            changed = [name for name, value in config if value != getattr(session.config, name)]
            session.journal.append(ConfigReloaded(config=config))
            session.notice(f"Took up the changed settings: {', '.join(changed)}.")
