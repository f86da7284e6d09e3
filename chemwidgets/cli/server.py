"""Voila, closed down to what the apps need: their pages, their scripts and one kernel a visitor."""

import ipaddress
import os
import secrets
import shutil
import socket
import sys
import tempfile
import webbrowser
from collections.abc import AsyncIterator, Sequence
from pathlib import Path
from typing import Any

import tornado.web
from jupyter_client.kernelspec import KernelSpec, KernelSpecManager
from jupyter_server.utils import url_path_join
from traitlets.config import Config
from voila.app import Voila
from voila.handler import BaseVoilaHandler
from voila.tornado.handler import TornadoVoilaHandler

from chemwidgets.cli.bundled import APPS
from chemwidgets.common.errors import InputError
from chemwidgets.tools import Tool

_THEME = Path(__file__).parents[1] / "widgets" / "kit" / "static" / "theme.css"
_ABANDONED_SECONDS = 120
_PORTS_TO_TRY = 50
_EXTENSIONS = [
    "@jupyter-widgets/jupyterlab-manager",
    "@voila-dashboards/widgets-manager8",
    "anywidget",
    "bqplot",
    "bqscales",
]
_NEEDED_ROUTES = ("/api/kernels/", "/voila/templates/", "/voila/static/", "/voila/api/themes/", "/voila/api/shutdown/",
                  "/voila/labextensions/", "/login")  # fmt: skip
# The browser itself then refuses any other host, whatever a library tries to load.
_CONTENT_POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' blob: data:; frame-ancestors 'self'"


class _ThisPython(KernelSpecManager):
    """Kernels run the Python that serves them, whatever kernels the user has installed."""

    def find_kernel_specs(self) -> dict[str, str]:
        return {"python3": ""}

    def get_kernel_spec(self, kernel_name: str) -> KernelSpec:
        argv = [sys.executable, "-P", "-m", "ipykernel_launcher", "-f", "{connection_file}"]
        return KernelSpec(
            argv=[*argv, "--HistoryManager.enabled=False"],
            display_name="Python",
            language="python",
            metadata={"supported_encryption": "curve"},
        )


class _Launcher(BaseVoilaHandler):
    @tornado.web.authenticated
    def get(self) -> None:
        self.write(self.render_template("launcher.html", tools=self.settings["tools"]))


class _AppPage(TornadoVoilaHandler):
    async def get_generator(self, path: str) -> AsyncIterator[str]:
        self.xsrf_token  # noqa: B018  # sets the cookie without which a closing tab cannot end its kernel
        if len(self.kernel_manager) >= self.settings["kernel_limit"]:
            self.set_status(503)
            yield self.render_template("full.html")
            return
        async for html in super().get_generator(f"{path}.ipynb"):
            yield html


class _Server(Voila):
    tools: Sequence[Tool]
    template_paths: list[str]

    def setup_template_dirs(self) -> None:
        super().setup_template_dirs()
        self.template_paths = [str(APPS / "template"), str(_THEME.parent), *self.template_paths]

    def init_handlers(self) -> list[Any]:
        kept = [route for route in super().init_handlers() if any(part in route[0] for part in _NEEDED_ROUTES)]
        shared = {"voila_configuration": self.voila_configuration}
        page = shared | {"template_paths": self.template_paths, "config": self.config}
        names = "|".join(tool.name for tool in self.tools)
        return [
            *kept,
            (self.server_url, _Launcher, shared),
            (url_path_join(self.server_url, f"/({names})"), _AppPage, page),
        ]


def run_server(tools: Sequence[Tool], *, host: str, port: int, open_browser: bool, max_kernels: int) -> None:
    """Serve until interrupted."""
    local = host == "localhost" or _is_loopback(host)
    token = "" if local else secrets.token_urlsafe(24)
    port = _free_port(host, port)
    shown_host = socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    link = f"http://{shown_host}:{port}/{tools[0].name if len(tools) == 1 else ''}{f'?token={token}' if token else ''}"

    # Voila serves and preheats whatever its folder holds, so that folder holds only the chosen apps.
    with tempfile.TemporaryDirectory(prefix="chemwidgets-") as folder:
        for tool in tools:
            shutil.copy(APPS / f"{tool.name}.ipynb", folder)
        for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
            os.environ.setdefault(variable, "1")
        server = _Server(config=_config(), ip=host, port=port, port_retries=0, token=token, root_dir=folder)
        server.tools = tools
        server.tornado_settings = {
            "tools": tools,
            "ws_ping_timeout": 30_000,
            "kernel_limit": max_kernels + len(tools),
            "allow_remote_access": not local,  # else a page elsewhere could reach us by rebinding its DNS name
            "headers": {"Content-Security-Policy": _CONTENT_POLICY},
        }
        server.initialize([])

        def announce() -> None:
            print(f"chemwidgets is ready at {link}\nPress Ctrl-C to stop.", flush=True)
            if open_browser:
                webbrowser.open(link)

        server.launch_browser = announce  # Voila calls this once it listens
        server.start()


def _config() -> Config:
    config = Config()
    config.Voila.config_file_paths = [str(APPS / "template")]  # by default it would run ./voila.py
    config.Voila.log_level = "ERROR"
    config.Voila.open_browser = True
    voila = config.VoilaConfiguration
    voila.preheat_kernel = True
    voila.kernel_spec_manager_class = _ThisPython
    voila.allow_template_override = voila.allow_theme_override = "NO"
    voila.extension_allowlist = _EXTENSIONS
    config.VoilaKernelManager.fill_delay = 3  # a new kernel would compete with the page that took the last
    config.MappingKernelManager.cull_idle_timeout = _ABANDONED_SECONDS
    config.MappingKernelManager.cull_interval = 30
    config.MappingKernelManager.transport_encryption = "auto"  # other accounts on the machine cannot listen in
    config.MappingKernelManager.cull_busy = True
    return config


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def _free_port(host: str, first: int) -> int:
    """Found before Voila starts, which tells its preheated kernels the port."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    reason = None
    for port in range(first, min(first + _PORTS_TO_TRY, 65536)):
        try:
            with socket.create_server((host, port), family=family) as probe:
                return int(probe.getsockname()[1])
        except OSError as error:
            reason = error.strerror
    raise InputError(f"Cannot listen on {host} at or after port {first}: {reason}. Choose another --host or --port.")
