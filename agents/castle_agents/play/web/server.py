"""Serves a `WebTable` over HTTP, with Starlette and Uvicorn."""

from __future__ import annotations

import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import uvicorn
from pydantic import BaseModel, ConfigDict, ValidationError, create_model
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route

from castle_agents.play.web.guard import is_every_address, refuse_strangers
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


def listen(host: str, port: int) -> socket.socket:
    """Open the server's socket. Port 0 is any free one."""
    try:
        listening = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:
        raise CastleError(f"cannot listen on {host}, port {port}: {error}; choose another --host or --port") from None
    # Its connections inherit this. Without it, each reply's body waits 40 ms for the headers to be acknowledged.
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listening


def address_of(link: Link, host: str, port: int) -> str:
    """The address to open in a browser."""
    name = socket.gethostname() if is_every_address(host) else f"[{host}]" if ":" in host else host
    return f"http://{name}:{port}/{link.secret}/"


def server_for(table: WebTable, host: str) -> uvicorn.Server:
    """A server that is yet to run. It logs no request, since each holds a secret."""
    app = Starlette(routes=_routes(table, host))
    return uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False, lifespan="off", ws="none"))


def serve(server: uvicorn.Server, table: WebTable, listening: socket.socket) -> None:
    """Answer requests until Ctrl-C, or until `server.should_exit` is set.

    The table thinks in the caller's thread, so that Ctrl-C ends even a long fit at once. A partner that is in the
    middle of a move is left behind, since all before that is saved.
    """
    thread = threading.Thread(target=server.run, args=([listening.dup()],), daemon=True)
    with suppress(KeyboardInterrupt):
        thread.start()
        while thread.is_alive():
            table.thinker.think()
    server.should_exit = True
    thread.join(_SECONDS_TO_STOP)


def _routes(table: WebTable, host: str) -> list[Route]:
    def route(method: str, path: str, answer: Callable[..., Any], **keys: Any) -> Route:
        """`answer` takes the link, and then the `keys` of a POST's body or a GET's query."""
        body = create_model("Body", __config__=ConfigDict(strict=True, extra="forbid"), **keys)

        async def endpoint(request: Request) -> Response:
            refuse_strangers(request.headers, host)
            link = table.link_with(request.path_params["secret"])
            if link is None:
                raise HTTPException(404, "This link is wrong or out of date. The terminal has the right one.")
            given = dict(await _read(request, body)) if method == "POST" else request.query_params
            try:
                result = await run_in_threadpool(answer, link, *(given.get(key, "") for key in keys))
            except RefusedError as error:
                raise HTTPException(409, str(error), _HEADERS) from None
            return (HTMLResponse if isinstance(result, str) else JSONResponse)(result, headers=_HEADERS)

        return Route(f"/{{secret}}/{path}", endpoint, methods=[method])

    return [
        route("GET", "", table.page),
        route("GET", "state", table.state, seen=str),
        route("POST", "move", table.move, turn=str, action=int),
        route("POST", "take-back", table.take_back, turn=str),
        route("POST", "hint", table.hint, turn=str),
        route("POST", "defaults", table.set_defaults, kinds=list[str]),
        route("GET", "progress", lambda _: table.progress()),
        route("GET", "verdict", lambda _: table.verdict()),
        route("GET", "replay", lambda _: table.replay()),
    ]


async def _read(request: Request, body: type[BaseModel]) -> BaseModel:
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
