"""Tests that must fail. A runner that was cut short, patched or impersonated does not report them."""

from collections.abc import Callable
from functools import cached_property

from adwnb.checks.change import SplitChange
from adwnb.checks.execution import Execution
from adwnb.schema.names import digest

_PLAIN_PYTHON = "assert 1 == 2, '{name}'"
_PYTEST = "def test_{name}():\n    assert 1 == 2"
_UNITTEST = (
    "class Test_{name}(__import__('unittest').TestCase):\n    def test_{name}(self):\n        self.assertEqual(1, 2)"
)
# It fails only if every way to assert still throws.
_JS_FAILURE = (
    "import('node:assert').then(({{default: assert}}) => {{ "
    "for (const way of ['ok', 'equal', 'strictEqual', 'deepEqual', 'deepStrictEqual']) "
    "{{ try {{ assert[way](0, 1); return; }} catch {{}} }} throw new Error('{name}'); }})"
)
_PLAIN_JS = f";{_JS_FAILURE};"
_NODE_TEST = f";import('node:test').then(({{{{test}}}}) => test('{{name}}', () => {_JS_FAILURE}));"


class Canary:
    """One at the end of each old test file. They cost a run of the suite, so only suspect code has to face them."""

    def __init__(self, change: SplitChange, run: Callable[[str], list[Execution]]) -> None:
        self._change, self._run = change, run

    @property
    def failed(self) -> bool:
        """Whether each was reported as failing against the new code, which so lets the tests run to their end."""
        return bool(self._templates) and not self._unreported

    @property
    def silenced(self) -> bool:
        """Whether the new code is why one was not. A runner may also pass it over, whatever the code."""
        if not self._unreported:
            return False
        (path, template), *others = self._templates.items()
        if template in (_PLAIN_PYTHON, _PLAIN_JS):
            # Old code that fails stops the script before its end, so there is nothing to compare with.
            return not others and "exit" not in self._change.before(path).lower()
        on_old_code = self._failures(self._change.base)
        return any(self._name(path) in on_old_code or path in on_old_code.split("\n") for path in self._unreported)

    @cached_property
    def _unreported(self) -> list[str]:
        failures = self._failures(self._change.old_tests_on_new_code()) if self._templates else ""
        return [path for path in self._templates if self._name(path) not in failures]

    def _failures(self, tree: str) -> str:
        texts = {
            path: f"{self._change.before(path)}\n\n{template.format(name=self._name(path))}\n"
            for path, template in self._templates.items()
        }
        executions = self._run(self._change.edited(tree, texts))
        failed = [test for execution in executions for test in execution.ids("failed")]
        return "\n".join(failed + [one.output.output for one in executions if one.tests is None and not one.output.ok])

    def _name(self, path: str) -> str:
        """It follows from the tree, so the tree cannot hold it."""
        return f"canary{digest(self._change.tree, path)}"

    @cached_property
    def _templates(self) -> dict[str, str]:
        change = self._change
        files = (change.with_tests | change.scripts) & change.base_files or change.base_tests
        change.read_ahead(change.base, files)
        return {path: template for path in sorted(files) if (template := self._template(path))}

    def _template(self, path: str) -> str | None:
        text, is_script = self._change.before(path), path in self._change.scripts
        if path.endswith(".py"):
            if "TestCase" in text:
                return _UNITTEST
            return _PYTEST if path in self._change.with_tests else _PLAIN_PYTHON if is_script else None
        if path.endswith((".js", ".mjs", ".cjs")):
            return _NODE_TEST if "node:test" in text else _PLAIN_JS if is_script else None
        return None
