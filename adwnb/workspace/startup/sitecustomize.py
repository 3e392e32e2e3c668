"""Runs in the project's Python: editable installs of the checkout are turned to the copy under test."""

import os
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec

_COPY, *_ORIGINS = os.environ.get("ADWNB_COPY", "").split(os.pathsep)


def _in_copy(path: str) -> str:
    real = os.path.realpath(path) + os.sep
    if "site-packages" not in real and not real.startswith(os.path.realpath(sys.base_prefix) + os.sep + "lib"):
        for origin in (_COPY, *_ORIGINS):
            if real.startswith(origin + os.sep):
                return _COPY + real[len(origin) : -1]
    return path


def _redirect() -> None:
    sys.path[:] = [entry and _in_copy(entry) for entry in sys.path]
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):  # setuptools
            mapping = getattr(module, "MAPPING", {})
            mapping.update({package: _in_copy(path) for package, path in mapping.items()})
            for paths in getattr(module, "NAMESPACES", {}).values():
                paths[:] = map(_in_copy, paths)
        elif name == "editables.redirector":  # hatch and pdm
            mapping = getattr(module.RedirectingFinder, "_redirections", {})
            mapping.update({package: _in_copy(path) for package, path in mapping.items()})


def _run_the_environments_own() -> None:
    places = [entry for entry in sys.path if entry not in os.environ.get("PYTHONPATH", "").split(os.pathsep)]
    spec = PathFinder.find_spec("sitecustomize", places)
    if spec and spec.loader and spec.origin != __file__:
        spec.loader.exec_module(module_from_spec(spec))


if _COPY:
    _redirect()
    _run_the_environments_own()
