import gc
import os
import signal
from pathlib import Path

# Tests run side by side, one a core. This must come before numpy is first imported.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest
from hypothesis import HealthCheck, settings

from tests.reference_data import is_waived, reference_folder

_NO_DATA = "This needs the reference data"
# Long files come first, so that the workers end together.
_FIRST = [f"tests/{name}" for name in ("browser/test_every", "browser/", "widgets/test_", "test_", "cli/")]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")

# A shell starts a background job deaf to Ctrl-C, and the programs that the tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def reference_data() -> Path:
    """The folder of third-party data with published answers."""
    folder = reference_folder()
    if not folder.is_dir():
        pytest.skip(f"{_NO_DATA}. Set CHEMWIDGETS_REFERENCE_DATA to its folder, or under CI to 'none' to go without.")
    return folder


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: [not item.nodeid.startswith(start) for start in _FIRST])


def pytest_collection_finish():
    """Widgets are never freed, so each search for garbage takes longer than the last. Search less, and less often."""
    gc.collect()
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI") == "true" and not (is_waived() and _NO_DATA in str(report.longrepr)):
        report.outcome, report.longrepr = "failed", f"Nothing may skip under CI: {report.longrepr}"
    return report
