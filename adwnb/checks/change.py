"""A change, split into its tests, its test settings and its code."""

from collections import Counter
from collections.abc import Collection, Iterable
from functools import cached_property

from adwnb.checks import inline
from adwnb.schema.names import digest
from adwnb.workspace import roles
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
        self._texts: dict[str, dict[str, str]] = {tree: {} for tree in trees}
        for tree in trees:
            self.read_ahead(tree, filter(roles.is_source, self.statuses))
        places = [test_id.split("::") for test_id in test_ids]
        # A doctest's name is dotted, or its module's own.
        self.with_doctests = {p[0] for p in places if len(p) == 2 and _is_doctest(p[0], p[1])}
        with_tests = {place[0] for place in places if len(place) > 1} - self.with_doctests
        self.with_tests = with_tests
        if any("-m doctest" in command for command in commands):
            self.with_doctests |= set(self.statuses)
        self.scripts = roles.scripts_of(commands, self.base_files, self.before)
        self.settings = [path for path in self.statuses if self._is_setting(path)]
        others = [path for path in self.statuses if path not in self.settings]
        self.tests = [path for path in others if self._is_test(path)]
        self.code = sorted(set(others) - set(self.tests))

    @cached_property
    def base_files(self) -> set[str]:
        return set(self._repository.files(self.base))

    @cached_property
    def base_tests(self) -> set[str]:
        """The files that are tests by their names."""
        found = set(filter(roles.is_test, self.base_files))
        self.read_ahead(self.base, filter(roles.is_source, found))
        return found

    @cached_property
    def test_side(self) -> str:
        """A name for the state of the tests and settings, which stays the same while only the code changes."""
        return digest(self.new_tests_on_old_code())

    def before(self, path: str) -> str:
        return self.read_ahead(self.base, [path])[path]

    def after(self, path: str) -> str:
        return self.read_ahead(self.tree, [path])[path]

    def read_ahead(self, tree: str, paths: Iterable[str]) -> dict[str, str]:
        """All texts that are known of `tree`, these among them. One git process for each would take seconds."""
        known = self._texts[tree]
        known |= self._repository.texts(tree, [path for path in paths if path not in known])
        return known

    def added_lines(self, path: str) -> list[str]:
        return list(Counter(self.after(path).splitlines()) - Counter(self.before(path).splitlines()))

    def old_tests_on_new_code(self, *, settings_only: bool = False) -> str:
        if settings_only:
            return self._repository.overlay(self.tree, self.base, self.settings)
        # Tests that left their file may have gone with the code that they test. Doctests are compared as text.
        stayed = [path for path in self.inline if path.endswith(".rs") and inline.tests_in(path, self.after(path))]
        texts = {path: inline.transplant(path, self.before(path), self.after(path)) for path in stayed}
        return self.edited(self._repository.overlay(self.tree, self.base, self.settings + self.tests), texts)

    def new_tests_on_old_code(self) -> str:
        texts = {path: inline.transplant(path, self.after(path), self.before(path)) for path in self.inline}
        return self.edited(self._repository.overlay(self.base, self.tree, self.settings + self.tests), texts)

    def edited(self, tree: str, texts: dict[str, str]) -> str:
        return self._repository.with_texts(tree, texts)

    @cached_property
    def inline(self) -> list[str]:
        """The files of code whose own tests have changed."""
        files = [path for path in self.code if path.endswith((".rs", ".py")) and self.statuses[path] == "M"]
        return [p for p in files if inline.tests_in(p, self.before(p)) != inline.tests_in(p, self.after(p))]

    @cached_property
    def _plugins(self) -> set[str]:
        return roles.plugins_of(self.base_files, self.before)

    def _is_test(self, path: str) -> bool:
        if roles.is_test(path) or path in self.with_tests or path in self.scripts:
            return True
        return path.endswith(".py") and roles.only_asserts(self.before(path))

    def _is_setting(self, path: str) -> bool:
        if roles.is_setting(path, self._commands) or path in self._plugins:
            return True
        if pick := roles.settings_within(path):
            return pick(self.before(path)) != pick(self.after(path))
        return self.statuses[path] == "A" and self._shadows(roles.top_module(path))

    def _shadows(self, module: str | None) -> bool:
        """Whether a new module of that name hides a library, or one of the project's own that is still there."""
        if module is None:
            return False
        if own := [path for path in self.base_files if roles.top_module(path) == module]:
            return any(self.statuses.get(path) != "D" for path in own)
        return roles.is_library(module, self._installed)


def _is_doctest(file: str, name: str) -> bool:
    stem = file.removesuffix(".py").removesuffix("/__init__").rpartition("/")[2]
    return file.endswith(".py") and stem in name.partition("[")[0].split(".") and not roles.is_test(file)
