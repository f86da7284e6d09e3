"""How Jupyter starts a served kernel: in this Python, and on Linux by forking."""

import asyncio
import json
import multiprocessing
import os
import sys
from multiprocessing.process import BaseProcess
from typing import Any

from jupyter_client.connect import KernelConnectionInfo
from jupyter_client.kernelspec import KernelSpec, KernelSpecManager
from jupyter_client.provisioning.local_provisioner import LocalProvisioner

from chemwidgets.cli.serving import parcels
from chemwidgets.cli.serving.forking import CAN_FORK, run_kernel

_LAUNCHER = [sys.executable, "-m", "ipykernel_launcher"]


class ThisPython(KernelSpecManager):
    """Kernels run the Python that serves them, whatever kernels the user has installed."""

    def find_kernel_specs(self) -> dict[str, str]:
        return {"python3": ""}

    def get_kernel_spec(self, kernel_name: str) -> KernelSpec:
        provisioner = {"provisioner_name": "chemwidgets-fork" if CAN_FORK else "local-provisioner"}
        # ipywidgets listens for the browser only if it is imported, or loaded, after the kernel has started.
        options = [
            "-f",
            "{connection_file}",
            "--HistoryManager.enabled=False",
            "--ext=ipywidgets",
            f"--ext={parcels.__name__}",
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
        process = multiprocessing.get_context("forkserver").Process(target=run_kernel, args=arguments)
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
