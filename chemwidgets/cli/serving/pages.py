"""The launcher, the apps' pages, and the answer to a page that asks whether its app still runs."""

import re
import time
from collections.abc import AsyncIterator

from jupyter_server.base.handlers import JupyterHandler
from voila.handler import BaseVoilaHandler
from voila.tornado.handler import TornadoVoilaHandler

from chemwidgets.cli.serving.gate import remember_token
from chemwidgets.cli.serving.room import Visit

_KERNEL_ID = re.compile(r'"kernelId": "([0-9a-f-]{36})"')
_WIDGET = "application/vnd.jupyter.widget-view+json"


class Launcher(BaseVoilaHandler):
    def get(self) -> None:
        options = self.settings["options"]
        remember_token(self, options)
        self.write(self.render_template("launcher.html", tools=options.tools))


class Pulse(JupyterHandler):
    async def get(self, name: str) -> None:
        self.set_header("Cache-Control", "no-store")
        self.write({"state": await self.settings["room"].hear_from(name)})


class AppPage(TornadoVoilaHandler):
    async def get_generator(self, path: str) -> AsyncIterator[str]:
        options = self.settings["options"]
        remember_token(self, options)
        self.xsrf_token  # noqa: B018  # sets the cookie without which a closing tab cannot end its kernel
        self.set_header("Cache-Control", "no-store")
        cookie = f"chemwidgets-visit-{options.port}"
        visit = self.settings["room"].enter(self.get_cookie(cookie, ""))
        if visit is None:
            self.set_status(503)
            yield self.render_template("full.html")
            return
        try:
            # Voila sends nothing until it has a kernel. The browser joins its page on to this one.
            yield self.render_template(
                "starting.html", visit=visit.name, cookie=cookie, scripts=self.settings["scripts"]
            )
            async for html in self._app(path, visit):
                yield html
        except Exception:
            visit.end("failed")
            raise
        finally:
            visit.is_sending_page, visit.last_seen = False, time.time()

    async def _app(self, tool: str, visit: Visit) -> AsyncIterator[str]:
        has_widget = False
        async for html in super().get_generator(f"{tool}.ipynb"):
            if named := _KERNEL_ID.search(html):  # Voila tells which kernel it chose only to the page
                visit.kernel_id = named[1]
            has_widget = has_widget or _WIDGET in html
            yield html
        if visit.kernel_id is None:
            raise RuntimeError("This version of Voila does not name a page's kernel, so kernels cannot be ended.")
        if not has_widget:
            raise RuntimeError(f"The {tool} app did not start.")
