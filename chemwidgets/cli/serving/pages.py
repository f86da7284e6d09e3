"""The launcher and the apps' pages."""

import asyncio
import re
import time
from collections.abc import AsyncIterator

from voila.handler import BaseVoilaHandler
from voila.tornado.handler import TornadoVoilaHandler

from chemwidgets.cli.serving.gate import remember_token

_SECONDS_FOR_FIRST_KERNEL = 15
_KERNEL_ID = re.compile(r'"kernelId": "([0-9a-f-]{36})"')


class Launcher(BaseVoilaHandler):
    def get(self) -> None:
        options = self.settings["options"]
        remember_token(self, options)
        self.write(self.render_template("launcher.html", tools=options.tools))


class AppPage(TornadoVoilaHandler):
    async def get_generator(self, path: str) -> AsyncIterator[str]:
        room = self.settings["room"]
        remember_token(self, self.settings["options"])
        self.xsrf_token  # noqa: B018  # sets the cookie without which a closing tab cannot end its kernel
        if room.is_full:
            self.set_status(503)
            yield self.render_template("full.html")
            return
        page = super().get_generator(f"{path}.ipynb")
        with room.arrival():
            await self._wait_for_first_kernel(f"{path}.ipynb")
            async for html in page:
                yield html
                if named := _KERNEL_ID.search(html):  # Voila tells which kernel it chose only to the page
                    room.admit(named[1])
                    break
        async for html in page:
            yield html

    async def _wait_for_first_kernel(self, notebook: str) -> None:
        """Else a visitor who comes as the server starts gets a second kernel, and each slows the other."""
        deadline = time.monotonic() + _SECONDS_FOR_FIRST_KERNEL
        while notebook not in self.kernel_manager.notebook_data and time.monotonic() < deadline:
            await asyncio.sleep(0.02)
