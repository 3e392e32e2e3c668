"""Finding a package, and reading and validating all of it before any of it runs."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from adwnb.agents.graphs.drawing import picture
from adwnb.agents.graphs.files import About, Metadata, Policies, Prompt, Reader
from adwnb.agents.graphs.registry import NodeFunction, node_types
from adwnb.agents.graphs.structure import Structure, structure_of
from adwnb.agents.graphs.workflow import Workflow
from adwnb.schema.errors import UsageError, suggest
from adwnb.schema.text import printable

BUNDLED = Path(__file__).resolve().parent / "packages"
PROJECT_FOLDERS = ("graphs", "packages")


@dataclass(frozen=True, repr=False)
class Package:
    source: str
    """The name or path that finds it again."""
    name: str
    description: str
    workflow: Workflow
    structure: Structure
    functions: dict[str, NodeFunction]
    metadata: Metadata
    prompt: Prompt
    policies: Policies
    catalogues: dict[str, dict[str, Any]]
    paths: list[Path] = field(compare=False)
    bundled: bool

    @property
    def model(self) -> str | None:
        return os.environ.get("LLM_MODEL", "").strip() or self.prompt.model

    @property
    def asks_a_model(self) -> bool:
        return self.structure.has("core.ai_request")

    @property
    def content(self) -> list[object]:
        """What decides how it runs. A bundled graph counts by its name, so that an upgrade rewinds nothing."""
        own = [self.workflow, self.functions, self.metadata, self.catalogues]
        return [self.name if self.bundled else own, self.prompt, self.policies]

    def __repr__(self) -> str:
        return printable(f"Graph {self.name}: {', '.join(node.name for node in self.structure.order)}")

    def _repr_html_(self) -> str | None:
        return picture(self.name, self.description, self.structure)._repr_html_()


def load_graph(graph: str | Path, repo: str | Path = ".") -> Package:
    """The validated package with this name, or at this path from `repo`. It draws itself in a notebook."""
    if not isinstance(graph, str | Path):
        raise UsageError(f"A graph is named by text or a path, not by {type(graph).__name__}.")
    root, reader = Path(repo).expanduser().resolve(), Reader()
    place = _find(str(graph), root)
    folder = place if place.is_dir() else place.parent
    about = reader.optional(About, folder / "package.json")
    metadata = reader.optional(Metadata, folder / "metadata.json")
    file = folder / metadata.workflow_path if place.is_dir() else place
    workflow, types = reader.read(Workflow, file), node_types()
    try:
        structure = structure_of(workflow, types)
    except ValueError as error:
        raise UsageError(f"{file}: {error}") from None
    catalogues = reader.catalogues(folder, metadata.messages)
    return Package(
        source=str(graph),
        name=about.name or place.stem,
        description=str(catalogues.get("en", {}).get(about.description, about.description)),
        workflow=workflow,
        structure=structure,
        functions={node.type: types[node.type] for node in workflow.nodes if node.type in types},
        metadata=metadata,
        prompt=reader.optional(Prompt, folder / "prompt.yml", root / "prompt.yml"),
        policies=reader.optional(Policies, folder / "tool_policies.json", root / "tool_policies.json"),
        catalogues=catalogues,
        paths=reader.paths,
        bundled=folder.parent == BUNDLED,
    )


def _find(graph: str, root: Path) -> Path:
    named: dict[str, Path] = {}
    for parent in (*(root / name for name in PROJECT_FOLDERS), BUNDLED):
        for path in (*parent.glob("*/workflow.json"), *parent.glob("*/metadata.json")):
            named.setdefault(path.parent.name, path.parent)
    if graph in named:
        return named[graph]
    if graph and (path := root / Path(graph).expanduser()).exists():
        return path.resolve()
    raise UsageError(f"Unknown graph {graph!r}. {suggest(graph, named)} To add one, write graphs/NAME/workflow.json.")
