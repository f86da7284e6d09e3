"""On Linux each kernel is forked from one process that has made the imports, and shares its memory."""

import atexit
import gc
import multiprocessing
import os
import signal
import sys
import threading

from chemwidgets.cli.serving.limits import allow_open_files, cap_own_memory
from chemwidgets.cli.serving.options import Options

CAN_FORK = sys.platform == "linux"
_MEMORY_VARIABLE = "CHEMWIDGETS_KERNEL_BYTES"


def prepare(options: Options) -> None:
    """Set what every kernel inherits, and start on the imports while the server makes its own."""
    allow_open_files(options.max_kernels)
    os.environ[_MEMORY_VARIABLE] = str(options.memory_bytes)
    os.environ["PYTHONSAFEPATH"] = "1"  # nothing is imported from the folder that the server was started in
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ[variable] = "1"
    os.environ["LOKY_MAX_CPU_COUNT"] = str(options.workers)
    # jsonschema takes over a second to import this optional checker of addresses, which the server never uses.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    if CAN_FORK:
        from multiprocessing import forkserver

        apps = [name for tool in options.tools for name in (f"chemwidgets.widgets.{tool.name}", *tool.preload)]
        forkserver.set_forkserver_preload([f"{__package__}.uncollected", "ipykernel.kernelapp", __name__, *apps])
        forkserver.ensure_running()
        atexit.register(_end_kernels)


def _end_kernels() -> None:
    """Python would wait at exit for a kernel that was still starting, and the kernel for the server to go."""
    for kernel in multiprocessing.active_children():
        kernel.kill()


def run_kernel(arguments: list[str], environment: dict[str, str], folder: str | None) -> None:
    from ipykernel.kernelapp import IPKernelApp

    gc.freeze()  # a collection would touch, and so copy, every page that is shared
    gc.enable()
    sys.modules["debugpy"] = None  # type: ignore[assignment]  # no page may debug, so spare its slow import
    # So that ending the kernel ends its workers too. In a session of its own, Linux might ignore its jobs' niceness.
    os.setpgid(0, 0)
    os.environ.update(environment)
    cap_own_memory(int(environment[_MEMORY_VARIABLE]))
    threading.Thread(target=_end_with_server, daemon=True).start()
    try:
        os.chdir(folder or ".")  # it has gone if the server was stopped meanwhile
        IPKernelApp.launch_instance(arguments)
    finally:
        os.killpg(0, signal.SIGKILL)


def _end_with_server() -> None:
    if server := multiprocessing.parent_process():
        server.join()
        os.killpg(0, signal.SIGKILL)
