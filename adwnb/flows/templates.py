"""The four flows that every project has. `python -m adwnb.flows.templates` writes their notebooks."""

from typing import Any

_PLAN = {"id": "plan", "type": "plan"}
_DO = [{"id": "implement", "type": "implement"}, {"id": "check", "type": "check", "check": "default"}]
_REVIEW, _SHIP = {"id": "review", "type": "review"}, {"id": "ship", "type": "ship"}
_FIND_CAUSE = [{"id": variant, "type": "analyze", "variant": variant} for variant in ("reproduce", "diagnose")]

TEMPLATES: dict[str, dict[str, Any]] = {
    name: {"schema": 1, "name": name, "description": description, "steps": steps}
    for name, description, steps in [
        ("do", "Make a small change and check it.", _DO),
        ("chore", "Make a routine change, check it and ship it.", [*_DO, _SHIP]),
        (
            "feature",
            "Weigh the options, then build, check, review and ship new behaviour.",
            [{**_PLAN, "brainstorm": True}, *_DO, _REVIEW, _SHIP],
        ),
        (
            "bugfix",
            "Show a bug with a failing test, find its cause, and ship a reviewed fix.",
            [*_FIND_CAUSE, {**_PLAN, "brainstorm": False}, *_DO, _REVIEW, _SHIP],
        ),
    ]
}

if __name__ == "__main__":
    from adwnb.flows.flow import Flow
    from adwnb.flows.notebook import notebook_of
    from adwnb.schema.bundled import NOTEBOOKS

    for _name, _template in TEMPLATES.items():
        (NOTEBOOKS / f"{_name}.ipynb").write_text(notebook_of(Flow.model_validate(_template)), encoding="utf-8")
