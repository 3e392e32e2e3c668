"""A change, split into its tests, its test settings and its code."""

from collections import Counter
from collections.abc import Collection, Iterable
from functools import cached_property

from adwnb.checks import roles
from adwnb.schema.base import digest
from adwnb.workspace.repository import Repository


class SplitChange:
    """`test_ids` are the base commit's, whose files are tests whatever they are called."""

    def __init__(
        self,
        repository: Repository,
        trees: tuple[str, str],
        commands: list[str],
        test_ids: Iterable[str],
        installed: Collection[str],
    ) -> None:
        self._repository, self._commands, self._installed = repository, commands, installed
        self.base, self.tree = trees
        self.statuses = repository.changes(*trees)
        places = [test_id.split("::") for test_id in test_ids]
        # A doctest's name is dotted, or its module's own.
        self.with_doctests = {p[0] for p in places if len(p) == 2 and _is_doctest(p[0], p[1])}
        with_tests = {place[0] for place in places if len(place) > 1} - self.with_doctests
        self.scripts = roles.scripts_of(commands, self.base_files, self.before)
        self.settings = [path for path in self.statuses if self._is_setting(path)]
        others = [path for path in self.statuses if path not in self.settings]
        self.tests = [path for path in others if roles.is_test(path) or path in with_tests or path in self.scripts]
        self.code = sorted(set(others) - set(self.tests))

    @cached_property
    def base_files(self) -> set[str]:
        return set(self._repository.files(self.base))

    @cached_property
    def test_side(self) -> str:
        """A name for the state of the tests and settings, which stays the same while only the code changes."""
        return digest(self.new_tests_on_old_code())

    def before(self, path: str) -> str:
        return self._repository.text(self.base, path)

    def after(self, path: str) -> str:
        return self._repository.text(self.tree, path)

    def added_lines(self, path: str) -> list[str]:
        return list(Counter(self.after(path).splitlines()) - Counter(self.before(path).splitlines()))

    def old_tests_on_new_code(self, *, settings_only: bool = False) -> str:
        return self._repository.overlay(self.tree, self.base, self.settings + ([] if settings_only else self.tests))

    def new_tests_on_old_code(self) -> str:
        return self._repository.overlay(self.base, self.tree, self.settings + self.tests)

    def _is_setting(self, path: str) -> bool:
        if roles.is_setting(path, self._commands):
            return True
        if pick := roles.settings_within(path):
            return pick(self.before(path)) != pick(self.after(path))
        module = roles.shadowed_module(path, self._installed)
        # The project's own package is installed too.
        return module is not None and not any(roles.shadowed_module(old, [module]) == module for old in self.base_files)


def _is_doctest(file: str, name: str) -> bool:
    stem = file.removesuffix(".py").removesuffix("/__init__").rpartition("/")[2]
    return file.endswith(".py") and stem in name.partition("[")[0].split(".") and not roles.is_test(file)
