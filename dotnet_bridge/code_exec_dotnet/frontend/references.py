"""The host's assemblies, as an empty compilation that each snippet is added to."""

import contextlib
import re
import threading
from collections.abc import Callable, Iterator
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

from Microsoft.CodeAnalysis import (
    Accessibility,
    AssemblyMetadata,
    DesktopAssemblyIdentityComparer,
    MetadataReference,
    ModuleMetadata,
    OutputKind,
    SyntaxTree,
)
from Microsoft.CodeAnalysis.CSharp import CSharpCompilation, CSharpCompilationOptions
from System import Action, Array, BadImageFormatException, Convert, String
from System.IO import IOException
from System.Runtime.InteropServices import Marshal

from code_exec_service.companion import EngineLink
from code_exec_service.rpc import CallError

from .polyfills import missing_types
from .roslyn import SUPPORT, Compilation, Symbol, Tree, concrete, parse

ASSEMBLY_NAME = "CodeExec.Snippet"

# Unoptimised, because the optimiser drops frames and moves lines in a stack trace.
OPTIONS = (
    CSharpCompilationOptions(OutputKind.DynamicallyLinkedLibrary)
    .WithAllowUnsafe(True)
    .WithConcurrentBuild(False)
    .WithDeterministic(True)
    .WithWarningLevel(0)
    .WithAssemblyIdentityComparer(DesktopAssemblyIdentityComparer.Default)
)


class PublicType(NamedTuple):
    namespace: str
    name: str
    arity: int
    metadata_name: str
    """Such as ``System.Collections.Generic.List`1+Enumerator``."""
    members: list[str]
    may_extend: bool
    assembly: "Assembly"

    @property
    def is_nested(self) -> bool:
        return "+" in self.metadata_name

    @property
    def dotted(self) -> str:
        return re.sub(r"`\d+", "", self.metadata_name).replace("+", ".")

    def symbol(self, compilation: Compilation) -> Symbol:
        return self.assembly.symbol(compilation).GetTypeByMetadataName(self.metadata_name)


class Assembly:
    def __init__(self, reference: Any, path: str) -> None:
        self.reference, self.path = reference, path
        self._types: list[PublicType] | None = None

    def symbol(self, compilation: Compilation) -> Symbol:
        return concrete(compilation.GetAssemblyOrModuleSymbol(self.reference))

    def types(self, compilation: Compilation) -> list[PublicType]:
        if self._types is None:
            symbol = self.symbol(compilation)
            self._types = list(self._walk(symbol.GlobalNamespace, "")) if symbol else []
        return self._types

    def _walk(self, namespace: Symbol, name: str) -> Iterator[PublicType]:
        yield from self._types_in(namespace, name, f"{name}.".lstrip("."))
        for inner in namespace.GetNamespaceMembers():
            # The runtime's own library makes some of its plumbing public, such as Internal.Console.
            if (inner_name := f"{name}.{inner.Name}".lstrip(".")) not in ("Internal", SUPPORT):
                yield from self._walk(inner, inner_name)

    def _types_in(self, container: Symbol, namespace: str, prefix: str) -> Iterator[PublicType]:
        for found in container.GetTypeMembers():
            if found.DeclaredAccessibility == Accessibility.Public:
                own = found.MetadataName
                name, _, arity = own.partition("`")
                members, may_extend = _member_names(found), found.MightContainExtensionMethods
                yield PublicType(
                    namespace, name, int(arity or 0), prefix + own, members, may_extend, self
                )
                yield from self._types_in(found, namespace, f"{prefix}{own}+")


class Library:
    """One state of the host's assemblies."""

    def __init__(self, assemblies: list[Assembly], usings: list[str]) -> None:
        self.assemblies = assemblies
        references = Array[MetadataReference]([assembly.reference for assembly in assemblies])
        bare = CSharpCompilation.Create(ASSEMBLY_NAME, None, references, OPTIONS)
        self.usings = [name for name in usings if _has_namespace(bare, name)]
        preamble = "".join(f"global using global::{name};" for name in self.usings)
        preamble += f"global using static global::{SUPPORT}.Snippet;{missing_types(bare)}"
        self.compilation = bare.AddSyntaxTrees(Array[SyntaxTree]([parse(preamble)]))
        # Compilations that are made from this one share the references that it has bound.
        self.compilation.GetTypeByMetadataName("System.Object")

    def with_trees(self, trees: list[Tree]) -> Compilation:
        return self.compilation.AddSyntaxTrees(Array[SyntaxTree](trees))

    @cached_property
    def types(self) -> list[PublicType]:
        return [found for assembly in self.assemblies for found in assembly.types(self.compilation)]

    @cached_property
    def names(self) -> dict[str, list[tuple[PublicType, str | None]]]:
        """The dotted name of each type and member, with its owners. Some members are private."""
        index: dict[str, list[tuple[PublicType, str | None]]] = {}
        for owner in self.types:
            dotted = owner.dotted
            index.setdefault(dotted, []).append((owner, None))
            for member in owner.members:
                index.setdefault(f"{dotted}.{member}", []).append((owner, member))
        return index


class References:
    def __init__(self, link: EngineLink, support: Assembly, usings: list[str]) -> None:
        self._link, self._support, self._usings = link, support, usings
        self._lock = threading.Lock()
        self._read: dict[str, Assembly | None] = {}
        self._library: Library | None = None
        self._stale = True
        link.handlers["assemblyLoaded"] = lambda params: setattr(self, "_stale", True)

    def current(self) -> Library:
        """The same object for as long as the host's assemblies are the same."""
        with self._lock:
            if self._stale or self._library is None:
                self._stale = False
                assemblies = self._list()
                if self._library is None or assemblies != self._library.assemblies:
                    self._library = Library(assemblies, self._usings)
            return self._library

    def _list(self) -> list[Assembly]:
        listing = self._link.call("assemblies")
        loadable = {Path(path).stem: path for path in listing["loadable"] if path}
        readers: dict[str, tuple[str, Callable[[], Assembly | None]]] = {
            name: (path, partial(framework_file, path)) for name, path in loadable.items()
        }
        framework = {Path(path).resolve() for path in loadable.values()}
        for loaded in listing["loaded"]:
            # Of two with one name the later counts. Its file may be gone, or rebuilt since.
            if not loaded["path"] or Path(loaded["path"]).resolve() not in framework:
                read = partial(self._from_memory, loaded["module"], loaded["path"])
                readers[loaded["name"]] = loaded["module"], read
        known, self._read = self._read, {}
        for key, reader in readers.values():
            self._read[key] = known[key] if key in known else reader()
        return [self._support, *filter(None, self._read.values())]

    def _from_memory(self, module: str, path: str) -> Assembly | None:
        try:
            data = Convert.FromBase64String(self._link.call("metadata", module=module))
        except CallError:
            return None
        start = Marshal.AllocHGlobal(data.Length)
        Marshal.Copy(data, 0, start, data.Length)
        free = Action(lambda: Marshal.FreeHGlobal(start))
        metadata = AssemblyMetadata.Create(
            ModuleMetadata.CreateFromMetadata(start, data.Length, free)
        )
        return Assembly(metadata.GetReference(), path)


def _member_names(symbol: Symbol) -> list[str]:
    """In one call, since each call through pythonnet costs microseconds."""
    return str(String.Join(" ", symbol.MemberNames)).split()


@cache
def framework_file(path: str) -> Assembly | None:
    with contextlib.suppress(BadImageFormatException, IOException):
        reference = MetadataReference.CreateFromFile(path)
        reference.GetMetadata().GetModules()  # raises for a native library
        return Assembly(reference, path)
    return None


def _has_namespace(compilation: Compilation, name: str) -> bool:
    namespace = compilation.GlobalNamespace
    for part in name.split("."):
        inner = (member for member in namespace.GetNamespaceMembers() if member.Name == part)
        if (namespace := next(inner, None)) is None:
            return False
    return True
