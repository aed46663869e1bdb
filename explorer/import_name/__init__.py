"""This package opens a crawl, runs OQL, gives the rows as Arrow or pandas, and starts a crawl.

The source has three packages that import each other as `crawler`, `oql` and `explorer`. Users have scripts with those
names, so the packages are loaded as `linkatlas.crawler` and so on, and only their own imports are redirected.
"""

import builtins
import os
import sys
from collections.abc import Mapping, Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from linkatlas.explorer.api import *  # type: ignore[import-not-found, unused-ignore]  # noqa: F403

_PACKAGES = ("crawler", "oql", "explorer")


def _source_folder() -> str:
    """A wheel has the packages in this folder. An editable install has put the checkout on `sys.path`."""
    places = [(os.path.dirname(__file__), "__init__.py"), *((entry, "import_name") for entry in sys.path)]  # noqa: PTH120
    for folder, mark in places:
        if os.path.exists(os.path.join(folder, "explorer", mark)):  # noqa: PTH110, PTH118
            return os.path.abspath(folder)  # noqa: PTH100
    raise ImportError("linkatlas can't find its source. If the checkout has moved, install it again.")


def _import(
    name: str,
    globals: Mapping[str, object] | None = None,  # noqa: A002
    locals: Mapping[str, object] | None = None,  # noqa: A002
    fromlist: Sequence[str] | None = (),
    level: int = 0,
) -> ModuleType:
    """The import statements of the three packages call this in place of `__import__`."""
    package = name.partition(".")[0]
    if level or package not in _PACKAGES:
        return builtins.__import__(name, globals, locals, fromlist, level)
    module = builtins.__import__(f"{__name__}.{name}", globals, locals, fromlist)
    return module if fromlist else sys.modules[f"{__name__}.{package}"]


class _Loader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__builtins__"] = _BUILTINS
        super().exec_module(module)


class _Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        top, _, rest = name.partition(".")
        if top != __name__ or rest.partition(".")[0] not in _PACKAGES:
            return None
        spec = PathFinder.find_spec(name, [_SOURCE] if rest in _PACKAGES else path, target)
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _Loader(name, spec.loader.path)
        return spec


_SOURCE = _source_folder()
_BUILTINS = vars(builtins) | {"__import__": _import}
sys.meta_path.insert(0, _Finder())


def __getattr__(name: str) -> Any:
    """The API is loaded on first use, since the command line also imports this package and does not need it."""
    if name in _PACKAGES:
        return import_module(f".{name}", __name__)
    if name == "__all__" or not name.startswith("_"):
        api = import_module(".explorer.api", __name__)
        if name in ("__all__", *api.__all__):
            return getattr(api, name)
    raise AttributeError(f"module '{__name__}' has no attribute '{name}'")


def __dir__() -> list[str]:
    return list(__getattr__("__all__"))
