"""What each batch command spends on imports, by `python -X importtime`, on the small examples of the tests.

`python -m benchmarks.every_command TOOL ...` takes some tools only, and lists each of their commands.
"""

import os
import re
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from itertools import groupby
from pathlib import Path

from benchmarks.measuring import Figure, Row, header, median_ms, print_table
from tests.adsorption import raspa_samples
from tests.cli.examples import EXAMPLES, lay_out, make_inputs, words_of

HEADER = header("Commands", "Median imports", "Most", "Largest packages of that one")
MOST_SECONDS = 1
_IMPORT = re.compile(r"^import time: +(\d+) \| +\d+ \| +(\S+)$", re.MULTILINE)


def import_seconds(words, folder):
    """By package. A worker process repeats the imports, so a module counts the first time only."""
    command = [sys.executable, "-X", "importtime", "-m", "chemwidgets", *words]
    environment = os.environ | {"PATH": f"{raspa_samples.program().parent}{os.pathsep}{os.environ['PATH']}"}
    log = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=True).stderr
    packages = Counter()
    for module, microseconds in {module: time for time, module in reversed(_IMPORT.findall(log))}.items():
        packages[module.partition(".")[0]] += int(microseconds) / 1e6
    return packages


def summary(title, imports):
    slowest = max(imports, key=lambda name: imports[name].total())
    return Row(
        title,
        Figure(statistics.median(packages.total() for packages in imports.values()), "{:.2f} s"),
        Figure(imports[slowest].total(), f"{{:.2f}} s (`{slowest.split()[1]}`)", MOST_SECONDS),
        ", ".join(f"{name} {seconds:.2f}" for name, seconds in imports[slowest].most_common(3)),
    )


def python_ms(*arguments):
    return median_ms(lambda: subprocess.run([sys.executable, *arguments], capture_output=True, check=True), 5)


def run(tools=()):
    package = python_ms("-c", "import chemwidgets") - python_ms("-c", "pass")
    yield Row("`import chemwidgets`", Figure(package, at_most=50), "", "")
    yield Row("`chemwidgets --help`, whole", Figure(python_ms("-m", "chemwidgets", "--help"), at_most=300), "", "")
    with tempfile.TemporaryDirectory() as root:
        make_inputs(inputs := Path(root, "inputs"))
        for tool, names in groupby(EXAMPLES, lambda name: name.split()[0]):
            imports = {}
            for name in names if tool in tools or not tools else ():
                lay_out(folder := Path(root, name), inputs)
                imports[name] = import_seconds(words_of(name, report=False), folder)
                if tools:
                    yield summary(f"`{name}`", {name: imports[name]})
            if not tools:
                yield summary(f"`{tool}` ({len(imports)})", imports)


if __name__ == "__main__":
    print_table(HEADER, run(sys.argv[1:]))
