"""Voila with only the routes that the apps need, behind the gate."""

import json
import logging
import tempfile
import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import Any

from jupyter_server.services.kernels.websocket import KernelWebsocketHandler
from jupyter_server.utils import url_path_join
from tornado.ioloop import PeriodicCallback
from tornado.web import HTTPError
from traitlets.config import Config
from voila import __version__ as voila_version
from voila.app import Voila

from chemwidgets.cli.bundled import APPS
from chemwidgets.cli.serving.channels import Channels
from chemwidgets.cli.serving.gate import Refusal, Refused
from chemwidgets.cli.serving.kernels import ThisPython
from chemwidgets.cli.serving.options import Options
from chemwidgets.cli.serving.pages import AppPage, Launcher, Pulse
from chemwidgets.cli.serving.room import START_SECONDS, Room
from chemwidgets.cli.serving.scripts import Script, joined_scripts

_THEME_FOLDER = Path(__file__).parents[2] / "widgets" / "kit" / "static"
_SWEEP_MS = 1000
_COMPETITION = "from chemwidgets.widgets.molecules.competition_lab import CompetitionLab\nCompetitionLab({path!r})"
_WIDGET_LIBRARIES = ["@jupyter-widgets/jupyterlab-manager", "anywidget", "bqplot", "bqscales"]
# No app typesets formulas. Unless it is given another, Voila loads and starts a MathJax of 900 kB.
_IDLE_MATHJAX = "data:text/javascript,window.MathJax=new Proxy(()=>{},{get:()=>MathJax})//"
_NEEDED_ROUTES = [
    "/api/kernels/",
    "/voila/templates/",
    "/voila/static/",
    "/voila/api/themes/",
    "/voila/api/shutdown/",
    "/voila/labextensions/",
]
# The browser itself then refuses any other host, whatever a library tries to load.
_CONTENT_POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' blob: data:; frame-ancestors 'self'"


class _Server(Voila):
    options: Options
    template_paths: list[str]

    def setup_template_dirs(self) -> None:
        super().setup_template_dirs()
        self.template_paths = [str(APPS / "template"), str(_THEME_FOLDER), *self.template_paths]

    def init_settings(self) -> dict[str, Any]:
        settings: dict[str, Any] = super().init_settings()
        allowed = self.kernel_manager.allowed_message_types
        _rely_on(allowed and "execute_request" not in allowed, "stop a page from running code")
        room = Room(self.kernel_manager, self.options)
        PeriodicCallback(room.sweep, _SWEEP_MS).start()
        headers = {"Content-Security-Policy": _CONTENT_POLICY, "Referrer-Policy": "same-origin"}
        return settings | {
            "options": self.options,
            "room": room,
            "scripts": joined_scripts(self.static_paths, _WIDGET_LIBRARIES),
            "mathjax_url": _IDLE_MATHJAX,
            "kernel_websocket_connection_class": Channels,
            "headers": headers,
            "allow_origin": self.options.proxy_origin,
        }

    def init_handlers(self) -> list[Any]:
        shared = {"voila_configuration": self.voila_configuration}
        page = shared | {"template_paths": self.template_paths, "config": self.config}
        names = "|".join(tool.name for tool in self.options.tools)
        routes = [route for route in super().init_handlers() if any(part in route[0] for part in _NEEDED_ROUTES)]
        for part in _NEEDED_ROUTES:
            _rely_on(any(part in route[0] for route in routes), f"serve {part}")
        return [
            (Refused(self.options), Refusal),
            # Voila's own handler misreads a binary message in Jupyter's older protocol, and stalls the whole server.
            (url_path_join(self.server_url, r"/api/kernels/(?P<kernel_id>[\w-]+)/channels"), KernelWebsocketHandler),
            *routes,
            (url_path_join(self.server_url, r"/pulse/(\w+)"), Pulse),
            (url_path_join(self.server_url, r"/scripts/(\w+)\.js"), Script),
            (f"{self.server_url}?", Launcher, shared),
            (url_path_join(self.server_url, f"/({names})"), AppPage, page),
        ]

    def launch_browser(self) -> None:
        """Voila calls this once it listens."""
        print(f"chemwidgets is ready at {self.options.link}\nPress Ctrl-C to stop.", flush=True)
        if self.options.open_browser:
            webbrowser.open(self.options.link)

    def stop(self) -> None:
        with suppress(HTTPError):  # "Kernel does not exist", of one that is still starting and is ended at exit
            super().stop()


def _rely_on(holds: object, duty: str) -> None:
    if not holds:
        raise RuntimeError(f"Voila {voila_version} does not {duty} as chemwidgets expects. Install an earlier Voila.")


def run_server(options: Options) -> None:
    """Serve until interrupted."""
    for chatty in ("tornado.general", "tornado.access"):
        logging.getLogger(chatty).setLevel(logging.ERROR)
    # Voila preheats whatever its folder holds, so that folder holds only the chosen apps.
    with tempfile.TemporaryDirectory(prefix="chemwidgets-") as folder:
        for tool in options.tools:
            notebook = json.loads((APPS / f"{tool.name}.ipynb").read_bytes())
            if options.competition and tool.name == "molecules":
                notebook["cells"][0]["source"] = _COMPETITION.format(path=str(options.competition))
            Path(folder, f"{tool.name}.ipynb").write_text(json.dumps(notebook))
        address = {"ip": options.host, "port": options.port, "port_retries": 0, "base_url": options.prefix}
        server = _Server(config=_config(), root_dir=folder, **address)
        server.options = options
        server.initialize([])
        server.start()


def _config() -> Config:
    config = Config()
    config.Voila.config_file_paths = [str(APPS / "template")]  # by default it would run ./voila.py
    config.Voila.log_level = "ERROR"
    config.Voila.open_browser = True
    voila = config.VoilaConfiguration
    voila.preheat_kernel = True
    voila.kernel_spec_manager_class = ThisPython
    voila.allow_template_override = voila.allow_theme_override = "NO"
    voila.extension_allowlist = ["@voila-dashboards/widgets-manager8", *_WIDGET_LIBRARIES]
    config.VoilaKernelManager.fill_delay = 2  # a new kernel would compete with the page that took the last
    # By default a busy machine loses the app: Voila waits 60 s for a kernel, and only 4 s for its output.
    config.VoilaExecutor.startup_timeout = config.VoilaExecutor.iopub_timeout = START_SECONDS
    config.MappingKernelManager.kernel_info_timeout = START_SECONDS
    config.MappingKernelManager.transport_encryption = "auto"  # other accounts on the machine cannot listen in
    config.KernelManager.autorestart = False  # a restarted kernel would hold no app
    return config
