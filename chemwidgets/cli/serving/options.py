"""How the apps are served."""

import ipaddress
import socket
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, urlsplit

from chemwidgets.common.errors import InputError
from chemwidgets.tools import Tool

_PORTS_TO_TRY = 50


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


def free_port(host: str, first: int) -> int:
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


@dataclass(frozen=True)
class Options:
    tools: Sequence[Tool]
    host: str
    port: int
    base_url: str  # a path, or the whole address at which a proxy shows the server
    token: str
    open_browser: bool
    max_kernels: int
    idle_seconds: float
    workers: int
    memory_bytes: int = 0  # for each visitor; 0 is no cap
    competition: Path | None = None

    @property
    def prefix(self) -> str:
        return f"/{urlsplit(self.base_url).path.strip('/')}/".replace("//", "/")

    @property
    def proxy_origin(self) -> str:
        public = urlsplit(self.base_url.lower())
        return f"{public.scheme}://{public.netloc}" if public.netloc else ""

    @property
    def is_private(self) -> bool:
        """Whether only this computer can reach the server."""
        return is_loopback(self.host) and not self.proxy_origin

    @property
    def address(self) -> str:
        """What a kept token belongs to. Unlike the link, it does not follow the computer's name."""
        return f"{self.proxy_origin or f'{self.host}:{self.port}'}{self.prefix}"

    @property
    def link(self) -> str:
        name = socket.gethostname() if self.host in ("0.0.0.0", "::") else self.host
        direct = f"http://[{name}]:{self.port}" if ":" in name else f"http://{name}:{self.port}"
        origin = self.proxy_origin or direct
        page = self.tools[0].name if len(self.tools) == 1 else ""
        return f"{origin}{self.prefix}{page}" + (f"?token={quote(self.token, safe='')}" if self.token else "")
