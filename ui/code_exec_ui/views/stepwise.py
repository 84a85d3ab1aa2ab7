"""Importing a package on the GUI thread without holding the loop for all of that time."""

import ast
import sys
from collections.abc import Iterator
from importlib.util import find_spec, module_from_spec
from pathlib import Path


def import_in_steps(package: str) -> Iterator[None]:
    """Run one statement of its `__init__.py` at each step.

    Between steps its modules are kept out of `sys.modules`, so nobody meets half a package and the
    steps may be given up. If someone else imports it meanwhile, theirs stands.
    """
    spec = None if package in sys.modules else find_spec(package)
    if not (spec and spec.origin and spec.origin.endswith(".py")):
        return  # there is nothing to do, or nothing to take apart
    modules = {package: (module := module_from_spec(spec))}
    for statement in ast.parse(Path(spec.origin).read_bytes()).body:
        yield
        if package in sys.modules:
            return
        sys.modules.update(modules)
        try:
            code = compile(ast.Module([statement], []), spec.origin, "exec", dont_inherit=True)
            exec(code, vars(module))
        finally:
            names = [name for name in [*sys.modules] if name.startswith(f"{package}.")]
            modules = {name: sys.modules.pop(name) for name in (package, *names)}
    sys.modules.update(modules)
