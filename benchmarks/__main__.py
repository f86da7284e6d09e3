"""`python -m benchmarks [NAME ...]` runs every `run()` in the modules whose names start so, and prints a table."""

import os
import pkgutil
import platform
import sys
from importlib import import_module
from pathlib import Path

from benchmarks.measuring import HEADER, print_table


def main(prefixes):
    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    missed = 0
    for name in sorted(module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)])):
        if name.startswith("_") or not name.startswith(tuple(prefixes) or ""):
            continue
        module = import_module(f"benchmarks.{name}")
        if hasattr(module, "run"):
            missed += print_table(f"\n## {name}\n\n{getattr(module, 'HEADER', HEADER)}", module.run())
    return f"{missed} targets missed" if missed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
