"""Starting kernels. On Linux each is forked from one process that has made the imports, and shares its memory."""

import asyncio
import atexit
import json
import multiprocessing
import os
import signal
import sys
import threading
from multiprocessing.process import BaseProcess
from typing import Any

from jupyter_client.connect import KernelConnectionInfo
from jupyter_client.kernelspec import KernelSpec, KernelSpecManager
from jupyter_client.provisioning.local_provisioner import LocalProvisioner

from chemwidgets.cli.serving.limits import allow_open_files, cap_own_memory
from chemwidgets.cli.serving.options import Options

_CAN_FORK = sys.platform == "linux"
_LAUNCHER = [sys.executable, "-m", "ipykernel_launcher"]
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
    if _CAN_FORK:
        from multiprocessing import forkserver

        apps = [name for tool in options.tools for name in (f"chemwidgets.widgets.{tool.name}", *tool.preload)]
        forkserver.set_forkserver_preload(["ipykernel.kernelapp", __name__, *apps])
        forkserver.ensure_running()
        atexit.register(_end_kernels)


def _end_kernels() -> None:
    """Python would wait at exit for a kernel that was still starting, and the kernel for the server to go."""
    for kernel in multiprocessing.active_children():
        kernel.kill()


class ThisPython(KernelSpecManager):
    """Kernels run the Python that serves them, whatever kernels the user has installed."""

    def find_kernel_specs(self) -> dict[str, str]:
        return {"python3": ""}

    def get_kernel_spec(self, kernel_name: str) -> KernelSpec:
        provisioner = {"provisioner_name": "chemwidgets-fork" if _CAN_FORK else "local-provisioner"}
        # ipywidgets listens for the browser only if it is imported, or loaded, after the kernel has started.
        options = [
            "-f",
            "{connection_file}",
            "--HistoryManager.enabled=False",
            "--ext=ipywidgets",
            "--log-level=CRITICAL",
        ]
        return KernelSpec(
            argv=[*_LAUNCHER, *options],
            display_name="Python",
            language="python",
            metadata={"supported_encryption": "curve", "kernel_provisioner": provisioner},
        )


class ForkProvisioner(LocalProvisioner):
    async def launch_kernel(self, cmd: list[str], **kwargs: Any) -> KernelConnectionInfo:
        # Some names are Voila's own enums, and unpickling those would import all of Voila into each kernel.
        environment = json.loads(json.dumps(kwargs["env"]))
        arguments = cmd[len(_LAUNCHER) :], environment, kwargs.get("cwd")
        process = multiprocessing.get_context("forkserver").Process(target=_run_kernel, args=arguments)
        await asyncio.to_thread(process.start)  # the first waits for the imports
        self.process = _AsPopen(process)  # type: ignore[assignment]
        self.pid = self.pgid = process.pid
        return self.connection_info


class _AsPopen:
    """The part of `subprocess.Popen` through which jupyter_client watches and ends a kernel."""

    stdin = stdout = stderr = None

    def __init__(self, process: BaseProcess) -> None:
        self._process = process
        self.kill, self.terminate = process.kill, process.terminate

    def poll(self) -> int | None:
        return self._process.exitcode

    def wait(self) -> int | None:
        self._process.join()
        return self.poll()

    def send_signal(self, number: int) -> None:
        if self._process.pid and self.poll() is None:
            os.kill(self._process.pid, number)


def _run_kernel(arguments: list[str], environment: dict[str, str], folder: str | None) -> None:
    import gc

    from ipykernel.kernelapp import IPKernelApp

    gc.freeze()  # a collection would touch, and so copy, every page that is shared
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
