"""Keeps other web pages, and other names for this machine, away from the game."""

from __future__ import annotations

import ipaddress
import socket
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")


def is_every_address(host: str) -> bool:
    """Whether to listen on `host` is to listen on all of this machine's addresses."""
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_unspecified
    return False


class HostAndOriginGuard:
    """Refuses a request for a name that the server was not given, as in DNS rebinding, or from another site's page."""

    def __init__(self, app: ASGIApp, host: str) -> None:
        """`host` is the name or address that the server listens on."""
        self._app, self._is_open_to_addresses = app, is_every_address(host)
        self._names = {*_LOOPBACK_NAMES, socket.gethostname().lower() if self._is_open_to_addresses else host.lower()}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        if not self._is_ours(host):
            app: ASGIApp = PlainTextResponse("This server does not answer to that name.", 400)
        elif headers.get("origin", f"http://{host}") not in (f"http://{host}", f"https://{host}"):
            app = PlainTextResponse("This server takes requests only from its own pages.", 403)
        else:
            app = self._app
        await app(scope, receive, send)

    def _is_ours(self, host: str) -> bool:
        """The port is not checked, since a tunnel may change it. A bare address cannot be rebound."""
        with suppress(ValueError):
            parts = urlsplit(f"//{host}")
            if parts.netloc == host and parts.username is None and (name := parts.hostname):
                return name in self._names or (self._is_open_to_addresses and bool(ipaddress.ip_address(name)))
        return False
