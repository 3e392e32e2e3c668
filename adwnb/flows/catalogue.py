"""The flows that a project has: finding, checking and saving them."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from adwnb.flows.flow import Flow
from adwnb.flows.rules import Fault, faults_of
from adwnb.flows.templates import TEMPLATES
from adwnb.journal.files import replace_file
from adwnb.schema.config_file import load_config
from adwnb.schema.errors import UsageError, suggest
from adwnb.schema.json_file import read_json
from adwnb.schema.text import one_line
from adwnb.workspace.repository import Repository

_FOLDERS = ("flows", ".warden/flows")


class InvalidFlow(UsageError):
    def __init__(self, reference: str, faults: list[Fault]) -> None:
        super().__init__("\n  ".join([f"The flow {reference} is not valid:", *map(str, faults)]))
        self.faults = faults


@dataclass(frozen=True)
class Catalogue:
    root: Path

    @classmethod
    def of(cls, folder: Path | str) -> Self:
        """That of the repository around `folder`, or else of the folder itself."""
        try:
            return cls(Repository.find(folder).root)
        except UsageError:
            if not Path(folder).is_dir():
                raise
            return cls(Path(folder).resolve())

    def saved(self) -> dict[str, Path]:
        paths = [path for folder in reversed(_FOLDERS) for path in (self.root / folder).glob("*.json")]
        return {path.stem: path for path in sorted(paths, key=lambda path: path.stem) if path.stem not in TEMPLATES}

    def names(self) -> list[str]:
        return [*TEMPLATES, *self.saved()]

    def path(self, reference: str) -> Path | None:
        if reference in TEMPLATES:
            return None
        paths = Path(reference), self.root / reference
        return self.saved().get(reference) or next((path for path in paths if path.is_file()), None)

    def check_sets(self) -> list[str]:
        """Those that a run would have. With no commit to detect them in, `default` is taken on trust."""
        if sets := load_config(self.root).checks:
            return list(sets)
        from adwnb.engine.settings import detected

        try:
            repository = Repository.find(self.root)
            return list(detected(load_config(self.root), repository, repository.head()[1]).checks)
        except UsageError:
            return ["default"]

    def load(self, reference: str, check_sets: Collection[str] | None, *, renamed: str | None = None) -> Flow:
        """The flow of that name or path. Raises `InvalidFlow` with all that is wrong with it."""
        try:
            values = self._read(reference)
        except UsageError as error:
            raise InvalidFlow(reference, [Fault("F001", str(error))]) from None
        if renamed is not None and isinstance(values, dict):
            values = values | {"name": renamed}
        if faults := faults_of(values, check_sets):
            raise InvalidFlow(reference, faults)
        return Flow.model_validate(values)

    def faults(self, reference: str, check_sets: Collection[str]) -> list[Fault]:
        try:
            self.load(reference, check_sets)
        except InvalidFlow as invalid:
            return invalid.faults
        return []

    def save(self, flow: Flow, *, force: bool = False) -> str:
        """Write it to `flows/`, and return its path from the root."""
        name = f"{_FOLDERS[0]}/{flow.name}.json"
        if flow.name in TEMPLATES:
            raise UsageError(f"{flow.name} is a template, which would hide the saved flow. Choose another name.")
        if (self.root / name).exists() and not force:
            raise UsageError(f"{name} exists. Choose another name, or replace it with --force.")
        replace_file(self.root / name, json.dumps(flow.as_written(), indent=2, ensure_ascii=False) + "\n")
        self._index(flow)
        return name

    def _read(self, reference: str) -> Any:
        if reference in TEMPLATES:
            return TEMPLATES[reference]
        if path := self.path(reference):
            return read_json(path)
        raise UsageError(f"There is no flow or file {reference!r}. {suggest(reference, self.names())}")

    def _index(self, flow: Flow) -> None:
        """Whatever else people have written there stays."""
        path, start = self.root / _FOLDERS[0] / "INDEX.md", f"- [{flow.name}]({flow.name}.json)"
        text = path.read_text(encoding="utf-8-sig", errors="replace") if path.exists() else "# Flows\n\n"
        lines = text.splitlines()
        place = next((index for index, line in enumerate(lines) if line.startswith(start)), len(lines))
        others = [line for line in lines if not line.startswith(start)]
        others.insert(place, f"{start}: {one_line(flow.description, 300)}")
        replace_file(path, "\n".join(others) + "\n")


def flow(name: str | Path, repo: str | Path = ".") -> Flow:
    """The checked flow of that name or path. In a notebook it draws itself."""
    catalogue = Catalogue.of(repo)
    return catalogue.load(str(name), None if name in TEMPLATES else catalogue.check_sets())
