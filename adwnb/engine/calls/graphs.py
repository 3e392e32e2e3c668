"""What a run keeps of an agent graph: enough to tell that it changed, and to protect its files."""

import re
from pathlib import PurePosixPath

from adwnb.agents.builtin import BuiltinBackend
from adwnb.agents.graphs.package import Package, load_graph
from adwnb.engine.replay.fingerprints import fingerprint
from adwnb.engine.session import Session
from adwnb.schema.errors import UsageError
from adwnb.schema.events import GraphUsed

_PACKAGE_FILE = re.compile(
    r"(.*/)??(?:(?:package|workflow|metadata|tool_policies|messages[_/].+)\.json|prompt\.yml)", re.IGNORECASE
)


def graph_used(session: Session, package: Package, backend: str) -> GraphUsed:
    if not isinstance(session.backend(backend), BuiltinBackend):
        raise UsageError("An agent graph needs the backend openai. Set OPENAI_API_KEY or OPENAI_BASE_URL, and use it.")
    root = session.repository.root.resolve()
    paths = [] if package.bundled else [path.resolve() for path in package.paths]
    files = [path.relative_to(root).as_posix() for path in paths if path.is_relative_to(root)]
    return GraphUsed(source=package.source, fingerprint=fingerprint(package.content), files=files)


def has_changed(session: Session, used: GraphUsed) -> bool:
    return fingerprint(load_graph(used.source, session.repository.root).content) != used.fingerprint


def package_files(session: Session, paths: list[str], *trees: str) -> set[str]:
    """Those of `paths` that a graph of this run has read, or that any package in one of `trees` would read."""
    calls = [call for step in session.record.steps.values() for call in step.calls.values()]
    found = {path for call in calls if call.graph for path in call.graph.files}.intersection(paths)
    if folders := {path: match[1] or "" for path in paths if (match := _PACKAGE_FILE.fullmatch(path))}:
        files = {file for tree in trees for file in session.repository.files(tree)}
        found |= {
            path
            for path, folder in folders.items()
            if f"{folder}workflow.json" in files
            or (f"{folder}metadata.json" in files and PurePosixPath(folder).parent.name == "graphs")
        }
    return found
