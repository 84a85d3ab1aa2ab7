"""Finding what an author meant by a name that they never bound."""

from __future__ import annotations

import builtins
import sys
from collections.abc import Iterable
from contextlib import suppress
from importlib import import_module
from typing import Any

from ..errors import nearest
from .compiler import Unit

# Importing the ones left out opens a browser, prints or starts a program.
STANDARD_MODULES = frozenset(
    name for name in sys.stdlib_module_names if not name.startswith("_")
) - {"antigravity", "idlelib", "this", "turtledemo"}

_MISSING = object()


class AutoImporter:
    """Binds unknown names before the code runs, so that nothing has to run twice."""

    def __init__(self) -> None:
        self.modules: dict[str, object] = {}
        self.notes: dict[str, str] = {}  # Why a name was left unbound.
        self._bound: list[tuple[dict[str, Any], str, object, str]] = []

    def bind(self, namespace: dict[str, Any], units: list[Unit]) -> None:
        """Bind for all the units that will run in this namespace."""
        bound: set[str] = set()
        scanned = 0
        for index, unit in enumerate(units):
            if not self.modules and STANDARD_MODULES.isdisjoint(unit.mentioned):
                continue
            bound.update(*(earlier.names.bound for earlier in units[scanned:index]))
            scanned = index
            for name, uses in unit.names.free.items():
                known = name in namespace or name in bound or name in vars(builtins)
                if known or name.startswith("_"):
                    continue
                sources = self._sources(name, uses)
                if len(sources) == 1:
                    [(label, namespace[name])] = sources.items()
                    self._bound.append((namespace, name, namespace[name], label))
                elif sources:
                    choices = " and ".join(sources)
                    self.notes[name] = f"It is ambiguous between {choices}; import one of them."

    def report(self) -> list[str]:
        """Name the imports, less those that the author's own `import *` replaced."""
        if not self._bound:
            return []
        used = (label for space, name, value, label in self._bound if space.get(name) is value)
        return list(dict.fromkeys(used))

    def _sources(self, name: str, uses: set[tuple[str, ...]]) -> dict[str, object]:
        found = {}
        if uses and name in STANDARD_MODULES:
            with suppress(ImportError):
                standard, attributes = _import_standard(name, uses), {use[0] for use in uses}
                # `token.value` is a variable that is missing; `math.sqr` is a typing mistake.
                if any(hasattr(standard, a) or nearest(a, dir(standard)) for a in attributes):
                    found[name] = standard
                else:
                    self.notes[name] = f"The standard module {name} has no {min(attributes)!r}."
        for module_name, module in self.modules.items():
            value = getattr(module, name, _MISSING)
            # Two modules that offer the very same object are one source.
            if value is not _MISSING and not any(value is other for other in found.values()):
                found[f"{module_name}.{name}"] = value
        return found


def _import_standard(name: str, uses: Iterable[tuple[str, ...]]) -> object:
    """Import the module, and the submodules that are used, such as `urllib.parse`."""
    package = import_module(name)
    for attributes in uses:
        module = package
        with suppress(ImportError):
            for attribute in attributes:
                if not hasattr(module, "__path__") or attribute.startswith("_"):
                    break
                found = getattr(module, attribute, None)
                module = found or import_module(f"{module.__name__}.{attribute}")
    return package
