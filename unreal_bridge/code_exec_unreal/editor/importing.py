"""Importing from the plugin's folder without touching the shared sys.path or writing there."""

import marshal
import os
import sys
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import CodeType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Sequence


class PackageFinder:
    """Finds the named packages in one folder, and no others."""

    def __init__(self, folder: str, packages: "Collection[str]", local_folder: str) -> None:
        self.folder, self._packages = folder, packages
        self._cache = os.path.join(local_folder, sys.implementation.cache_tag)

    def install(self) -> None:
        others = (old for old in sys.meta_path if isinstance(old, PackageFinder))
        if not any(old.folder == self.folder for old in others):
            sys.meta_path.insert(0, self)

    def find_spec(
        self, name: str, path: "Sequence[str] | None", target: object = None
    ) -> ModuleSpec | None:
        if name.partition(".")[0] not in self._packages:
            return None
        spec = PathFinder.find_spec(name, path or [self.folder])
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _CachingLoader(name, spec.loader.path, self._cache)
        return spec


class _CachingLoader(SourceFileLoader):
    """Keeps bytecode under Saved. `sys.pycache_prefix` would move every other plugin's too."""

    def __init__(self, name: str, path: str, cache: str) -> None:
        super().__init__(name, path)
        self._cache = cache

    def get_code(self, fullname: str) -> CodeType:
        source, cached = os.stat(self.path), os.path.join(self._cache, fullname)
        stamp = self.path, source.st_mtime_ns, source.st_size
        try:
            cached_stamp, code = marshal.loads(self.get_data(cached))
            if cached_stamp == stamp and isinstance(code, CodeType):
                return code
        except (OSError, EOFError, ValueError, TypeError):
            pass
        compiled = self.source_to_code(self.get_data(self.path), self.path)
        self.set_data(cached, marshal.dumps((stamp, compiled)))  # atomic, and silent if it cannot
        return compiled
