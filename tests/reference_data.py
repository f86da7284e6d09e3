"""Where the third-party data lies. Tests and benchmarks read it in place."""

import os
from pathlib import Path


def reference_folder():
    return Path(os.environ.get("CHEMWIDGETS_REFERENCE_DATA") or Path(__file__).parents[2] / "shared" / "data")
