"""Where the third-party data lies. Tests and benchmarks read it in place."""

import os
from pathlib import Path


def reference_folder():
    return Path(os.environ.get("CHEMWIDGETS_REFERENCE_DATA") or Path(__file__).parents[2] / "shared" / "data")


def is_waived():
    """CI does without the data only when told to, or a lost folder would turn its tests off in silence."""
    return os.environ.get("CHEMWIDGETS_REFERENCE_DATA") == "none"
