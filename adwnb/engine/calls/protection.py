"""The files that steer agents and judge their work, which no agent changes unless a person agrees."""

import tomllib

from pathspec import GitIgnoreSpec

from adwnb.engine.calls.graphs import package_files
from adwnb.engine.session import Session

BUILT_IN = (
    *("/adwnb.toml", "/commands/**/*.md", "/flows/*.json", "/notebooks/sdlc.ipynb", ".gitmodules"),
    *(".claude", ".opencode", ".codex", ".pi", ".cursor", "/.warden", "opencode.json*", ".mcp.json"),
    *("/.github/workflows", "/.github/actions", "/.gitlab-ci.yml", "/.circleci", "/.ci", "/Jenkinsfile"),
    *("/azure-pipelines.yml", "/.travis.yml", "/.buildkite", "/bitbucket-pipelines.yml", "CODEOWNERS"),
    *("AGENTS.md", "AGENTS.override.md", "CLAUDE.md", "CLAUDE.local.md", "GEMINI.md", ".cursorrules"),
    *("/.github/copilot-instructions.md", "/.github/instructions", "/prompt.yml", "/tool_policies.json"),
)


def protected_changes(session: Session, old: str, new: str) -> list[str]:
    repository, start = session.repository, session.record.start
    own = [f"/notebooks/{start.workflow}.ipynb", f"/{session.config.runs_dir.strip('/')}/*/journal.jsonl"]
    # In lower case, since on some file systems agents.md is AGENTS.md.
    spec = GitIgnoreSpec.from_lines(pattern.lower() for pattern in (*session.config.protected, *BUILT_IN, *own))
    changed = list(repository.changes(old, new))
    of_graphs = package_files(session, changed, old, new)
    return [
        path
        for path in changed
        if spec.match_file(path.lower())
        or path in of_graphs
        or (
            path == "pyproject.toml"
            and _our_table(repository.text(old, path)) != _our_table(repository.text(new, path))
        )
    ]


def _our_table(pyproject: str) -> object:
    try:
        return tomllib.loads(pyproject).get("tool", {}).get("adwnb")
    except (ValueError, AttributeError):
        return None
