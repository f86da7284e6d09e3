"""An app that asks too much of its server. `python -m` on this module serves it in place of the DoE workbench."""

import os
import shutil
import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy as np

from chemwidgets.common.parallel import run_in_process
from chemwidgets.widgets import kit


def fill_memory(progress=None):
    held = []
    for _ in range(200):
        held.append(np.empty(20_000_000, np.uint8))


def share_too_much(progress):
    """Each process is under a cap of 1 GB, and the two together are over it."""

    def hold():
        held = np.ones(600_000_000, np.uint8)
        time.sleep(60)
        return len(held)

    held = np.ones(400_000_000, np.uint8)
    return len(held) + run_in_process(hold, progress=progress)


def niceness_early_and_late(progress):
    early = os.getpriority(os.PRIO_PROCESS, threading.get_native_id())
    time.sleep(2.5)
    return (
        f"job {early} then {os.getpriority(os.PRIO_PROCESS, threading.get_native_id())}, controls {kernel_niceness()}"
    )


def kernel_niceness():
    return os.getpriority(os.PRIO_PROCESS, os.getpid())


class GreedyState(kit.State):
    count: int = 0
    is_view_greedy: bool = False
    said: str = ""

    @kit.background
    def first_result(self):
        """It is ready once the file that HOLD names has gone."""

        def work(progress):
            while "HOLD" in os.environ and Path(os.environ["HOLD"]).exists():
                time.sleep(0.02)
            return [1, 2, 3]

        return work


def buttons(state):
    def count():
        np.empty(200_000_000, np.uint8)  # only if what failed has let go
        state.set(count=state.count + 1, is_view_greedy=False)

    def job(work):
        return lambda: state.activity.run(work, lambda said: state.set(said=str(said)))

    actions = {
        "Count": count,
        "In an action": fill_memory,
        "In a job": job(fill_memory),
        "In a view": lambda: state.set(is_view_greedy=True),
        "With a worker": job(share_too_much),
        "Long job": job(niceness_early_and_late),
        "Block": lambda: time.sleep(13),
    }
    return kit.stack(
        kit.Controls(lambda: [kit.Button(*action) for action in actions.items()]),
        kit.Stats(lambda: {"Count": str(state.count), "Said": state.said}),
        kit.Chart(lambda: kit.Plot("First result", "x", "y").points([1, 2, 3], state.first_result)),
        kit.Text(lambda: fill_memory() if state.is_view_greedy else None),
    )


class GreedyApp(kit.App):
    tool, title, hint = "greedy", "Greedy", "Ask too much."
    panels = (kit.Panel("Buttons", buttons),)

    def __init__(self):
        super().__init__(GreedyState())


if __name__ == "__main__":
    from chemwidgets.cli import bundled
    from chemwidgets.cli.main import app
    from tests.browser.harness import write_notebook

    with tempfile.TemporaryDirectory() as folder:
        bundled.APPS = shutil.copytree(bundled.APPS, Path(folder, "apps"))
        write_notebook(bundled.APPS / "doe.ipynb", "from tests.browser.greedy_app import GreedyApp\nGreedyApp()")
        app(["serve", "doe", "--no-browser", "--port", "0", *sys.argv[1:]])
