"""Keeps other web pages, and other names for this machine, away from the game."""

from __future__ import annotations

import ipaddress
import socket
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException

_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")


def is_every_address(host: str) -> bool:
    """Whether to listen on `host` is to listen on all of this machine's addresses."""
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_unspecified
    return False


def refuse_strangers(headers: Headers, own_host: str) -> None:
    """Refuse a request for a name that the server was not given, as in DNS rebinding, or from another site's page."""
    host = headers.get("host", "")
    if not is_ours(host, own_host):
        raise HTTPException(400, "This server does not answer to that name.")
    if headers.get("origin", f"http://{host}") not in (f"http://{host}", f"https://{host}"):
        raise HTTPException(403, "This server takes requests only from its own pages.")


def is_ours(host: str, own_host: str) -> bool:
    """Whether a Host header names a server that listens on `own_host`. A tunnel may change the port, so any will do."""
    is_open = is_every_address(own_host)
    names = {*_LOOPBACK_NAMES, (socket.gethostname() if is_open else own_host).lower()}
    with suppress(ValueError):
        parts = urlsplit(f"//{host}")
        if parts.netloc == host and parts.username is None and (name := parts.hostname):
            return name in names or (is_open and bool(ipaddress.ip_address(name)))  # an address cannot be rebound
    return False
