"""Print the table of every benchmark, or of the named ones."""

import importlib
import pkgutil
import sys
from pathlib import Path

from .table import HEADER

modules = pkgutil.iter_modules([str(Path(__file__).parent)])
for name in sys.argv[1:] or [module.name for module in modules if module.name != "__main__"]:
    benchmark = importlib.import_module(f"benchmarks.{name}")
    if hasattr(benchmark, "measure"):
        print(f"\n### {benchmark.__doc__.splitlines()[0].rstrip('.')}\n")
        print(getattr(benchmark, "HEADER", HEADER))
        for row in benchmark.measure():
            print(row, flush=True)
