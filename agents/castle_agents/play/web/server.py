"""Serves a `WebTable` over HTTP, with Starlette and Uvicorn."""

from __future__ import annotations

import socket
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, TypeVar

import anyio.to_thread
import uvicorn
from pydantic import BaseModel, ConfigDict, ValidationError
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route

from castle_agents.play.web.guard import HostAndOriginGuard, is_every_address
from castle_agents.play.web.table import Link, RefusedError, WebTable
from castle_env.errors import CastleError

MAX_REQUEST_BYTES = 1024
_SECONDS_TO_STOP = 1
_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",  # the address holds the secret
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


class _Body(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")


class _OfTurn(_Body):
    turn: str


class _Move(_OfTurn):
    action: int


class _Defaults(_Body):
    kinds: list[str]


Body = TypeVar("Body", bound=_Body)


def listen(host: str, port: int) -> socket.socket:
    """Open the server's socket. Port 0 is any free one."""
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:
        raise CastleError(f"cannot listen on {host}, port {port}: {error}; choose another --host or --port") from None


def address_of(link: Link, host: str, port: int) -> str:
    """The address to open in a browser."""
    name = socket.gethostname() if is_every_address(host) else f"[{host}]" if ":" in host else host
    return f"http://{name}:{port}/{link.secret}/"


def server_for(table: WebTable, host: str) -> uvicorn.Server:
    """A server that is yet to run. It logs no request, since each holds a secret."""
    options: dict[str, Any] = {"log_config": None, "access_log": False, "lifespan": "off", "ws": "none"}
    return uvicorn.Server(uvicorn.Config(_app(table, host), timeout_graceful_shutdown=_SECONDS_TO_STOP, **options))


def serve(table: WebTable, host: str, listening: socket.socket) -> None:
    """Answer requests until Ctrl-C."""
    with suppress(KeyboardInterrupt):
        server_for(table, host).run([listening])


def _app(table: WebTable, host: str) -> Starlette:
    def route(path: str, answer: Callable[[Link, Any], Any], body: type[_Body] | None = None) -> Route:
        """`answer` takes the link, and the body of a POST or the query of a GET."""
        return Route(f"/{{secret}}/{path}", _endpoint(table, answer, body), methods=["POST" if body else "GET"])

    routes = [
        route("", lambda link, _: table.page(link)),
        route("state", lambda link, query: table.state(link, query.get("seen", ""))),
        route("move", lambda link, move: table.move(link, move.turn, move.action), _Move),
        route("take-back", lambda link, body: table.take_back(link, body.turn), _OfTurn),
        route("hint", lambda link, body: table.hint(link, body.turn), _OfTurn),
        route("defaults", lambda link, body: table.set_defaults(link, body.kinds), _Defaults),
        route("verdict", lambda link, _: table.verdict()),
        route("replay", lambda link, _: table.replay()),
    ]
    return Starlette(routes=routes, middleware=[Middleware(HostAndOriginGuard, host)])


def _endpoint(
    table: WebTable, answer: Callable[[Link, Any], Any], body: type[_Body] | None
) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        link = table.link_with(request.path_params["secret"])
        if link is None:
            raise HTTPException(404, "This link is wrong, or from an earlier start. The terminal has the right one.")
        given = await _read(request, body) if body else request.query_params
        try:
            # Policies and judges may think for long. Ctrl-C need not wait for them, since every move is saved.
            result = await anyio.to_thread.run_sync(answer, link, given, abandon_on_cancel=True)
        except RefusedError as error:
            raise HTTPException(409, str(error), _HEADERS) from None
        return (HTMLResponse if isinstance(result, str) else JSONResponse)(result, headers=_HEADERS)

    return endpoint


async def _read(request: Request, body: type[Body]) -> Body:
    if request.headers.get("content-type", "").partition(";")[0].strip() != "application/json":
        raise HTTPException(415, "The request must be JSON.")
    content = b""
    try:
        async for part in request.stream():
            content += part
            if len(content) > MAX_REQUEST_BYTES:
                raise HTTPException(413, f"The request is longer than {MAX_REQUEST_BYTES} bytes.")
        return body.model_validate_json(content)
    except (ValidationError, ClientDisconnect):
        raise HTTPException(400, f"The request must have just these keys: {', '.join(body.model_fields)}.") from None
