"""Who may use the server. A cocotb testbench is code, so a request can do whatever its user can."""

import secrets

from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

__all__ = ["MAX_BODY", "Guard"]

MAX_BODY = 32 << 20
_LOOPBACK = ("127.0.0.1", "localhost")


class Guard:
    """There are no cookies: they would also go to any other server on this host."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and (refusal := self._refusal(Request(scope))):
            status, detail = refusal
            await JSONResponse({"detail": detail}, status)(scope, receive, send)
        elif scope["type"] != "websocket":
            await self._app(scope, receive, send)

    def _refusal(self, request: Request) -> tuple[int, str] | None:
        headers = request.headers
        host = headers.get("host", "")
        name, _, port = host.partition(":")
        # Any port, so that it can be reached through an SSH tunnel.
        if name not in _LOOPBACK or not (port or "80").isdigit():
            return 403, "this server answers only as 127.0.0.1 or localhost"
        if headers.get("origin", f"http://{host}") != f"http://{host}":
            return 403, "this server answers only its own page"
        given = headers.get("authorization", "").removeprefix("Bearer ")
        given = given or (request.query_params.get("token", "") if request.method == "GET" else "")
        if not secrets.compare_digest(given.encode(), self._token.encode()):
            return 401, "open the address that `cassrtl serve` printed, or send `Authorization: Bearer TOKEN`"
        if "transfer-encoding" in headers:
            return 411, "send the body whole, with its Content-Length"
        if int(headers.get("content-length", 0)) > MAX_BODY:
            return (
                413,
                f"the request is more than {MAX_BODY >> 20} MB; use the command line for files so large",
            )
        return None
