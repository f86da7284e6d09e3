"""The server needs newer Jupyter packages than a notebook does. The `serve` extra lists them."""

import sys
from importlib import metadata

from packaging.requirements import Requirement

from chemwidgets.common.errors import InputError, listing


def require_server_packages() -> None:
    """Say what to upgrade. It reads only the versions, since importing the server on older ones can crash."""
    declared = map(Requirement, metadata.requires("chemwidgets") or ())
    needed = [each for each in declared if each.marker and each.marker.evaluate({"extra": "serve"})]
    outdated = [each for each in needed if not each.specifier.contains(metadata.version(each.name), prereleases=True)]
    if outdated:
        found = listing(f"{each.name} {metadata.version(each.name)}" for each in outdated)
        python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
        wanted = " ".join(f'"{each.name}{each.specifier}"' for each in outdated)  # every shell takes double quotes
        raise InputError(
            f"The server needs newer packages than {found}. To upgrade them, run:\n\n"
            f"    {python} -m pip install {wanted}\n\n"
            "The widgets work in a notebook without this. To leave this Jupyter as it is, "
            "install chemwidgets in an environment of its own and serve from there."
        )
