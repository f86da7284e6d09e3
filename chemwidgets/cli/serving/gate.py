"""The one check that every request passes, whether for a page, a script or a kernel."""

import hmac
from typing import Any
from urllib.parse import quote, urlsplit

import tornado.web
from tornado.httputil import HTTPServerRequest
from tornado.routing import Matcher

from chemwidgets.cli.serving.options import Options, is_loopback


def _cookie_name(options: Options) -> str:
    return f"chemwidgets-{options.port}"  # cookies are shared among a host's ports


def remember_token(handler: tornado.web.RequestHandler, options: Options) -> None:
    """Let a browser that came by the link go on without it."""
    if options.token:
        value = quote(options.token, safe="")
        handler.set_cookie(_cookie_name(options), value, path=options.prefix, httponly=True, samesite="Lax")


def refusal(request: HTTPServerRequest, options: Options) -> str | None:
    """Why a request is refused, or None."""
    headers = request.headers
    from_elsewhere = headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
    followed_a_link = headers.get("Sec-Fetch-Dest") == "document" and request.method == "GET"
    origin = urlsplit(headers.get("Origin", f"//{request.host}")).netloc.lower()
    is_ours = origin == request.host.lower() or headers.get("Origin") == options.proxy_origin
    if not is_ours or (from_elsewhere and not followed_a_link):
        return "Another site cannot use this server."
    if not options.token:
        # A page elsewhere can point its own name at this computer, but cannot change the name that it sends.
        return None if is_loopback(request.host_name) else "This server answers only to its own address."
    cookie = request.cookies.get(_cookie_name(options))
    offered = [quote(value, safe="") for value in request.query_arguments.get("token", [])] + (
        [cookie.value] if cookie else []
    )
    expected = quote(options.token, safe="").encode()
    if any(hmac.compare_digest(value.encode(), expected) for value in offered):
        return None
    return "Open the whole link that your teacher gave you, with its token."


class Refused(Matcher):
    """As the first route, it catches every request that must go no further."""

    def __init__(self, options: Options) -> None:
        self._options = options

    def match(self, request: HTTPServerRequest) -> dict[str, Any] | None:
        return None if refusal(request, self._options) is None else {}


class Refusal(tornado.web.RequestHandler):
    def prepare(self) -> None:
        self.set_status(403)
        self.set_header("Content-Type", "text/plain; charset=utf-8")
        self.finish(refusal(self.request, self.settings["options"]))
