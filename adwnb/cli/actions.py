"""The GitHub Actions workflow that `adwnb init --github` writes."""

import json
import re
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path

from adwnb.journal.files import create_file
from adwnb.schema.config_file import load_config

WORKFLOW_FILE = Path(".github/workflows/adwnb.yml")
# No credentials, no query that might hold one, and nothing that YAML or an expression would read.
_PUBLIC_URL = re.compile(r"https://[\w.:-]+/[\w./+%~-]+")


def write_workflow(root: Path) -> bool:
    """Write the workflow unless there is one, and say whether this call did."""
    template = Path(__file__).with_suffix(".yml").read_text(encoding="utf-8")
    text = template.replace("%SOURCE%", installed_from()).replace('"%RUNS%"', json.dumps(load_config(root).runs_dir))
    return create_file(root / WORKFLOW_FILE, text)


def installed_from() -> str:
    """The URL that pip got this copy from, or nothing if a runner could not get it there."""
    try:
        origin = json.loads(distribution("adwnb").read_text("direct_url.json") or "{}")
    except PackageNotFoundError:
        return ""
    url: str = origin.get("url", "")
    if not _PUBLIC_URL.fullmatch(url):
        return ""
    pinned = f"{vcs['vcs']}+{url}@{vcs['commit_id']}" if (vcs := origin.get("vcs_info")) else url
    return pinned + (f"#subdirectory={origin['subdirectory']}" if "subdirectory" in origin else "")


def next_steps() -> list[str]:
    steps = [
        "Add the secret OPENAI_API_KEY.",
        "Add the steps that install what your checks need, where the file says so.",
        "In Settings > Actions > General, allow GitHub Actions to create pull requests.",
        "Commit the file to the default branch, and give an issue the label adwnb.",
    ]
    source = "Set the repository variable ADWNB_SOURCE to git+https://HOST/OWNER/REPO@COMMIT: adwnb is not on PyPI."
    return steps if installed_from() else [source, *steps]
