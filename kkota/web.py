"""What the table and the service share: listening, who may ask, and errors as JSON."""

import asyncio
import ipaddress
import re
import secrets
import socket
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import psutil
import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import JSONResponse, RedirectResponse
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from envs import BadInput
from envs.checks.errors import brief, whole_number
from envs.checks.textfiles import parse_json
from kkota.terminal import printable

LOOPBACK = "127.0.0.1"
SECONDS_FOR_A_BODY = 10
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
# For a self-contained page, whose own policy is then the stricter.
PAGE_HEADERS = {"Content-Security-Policy": "frame-ancestors 'none'"}


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def listen(port: int, host: str = LOOPBACK) -> socket.socket:
    address = host, whole_number("port", port, 0, 65535)
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server(address, family=family, backlog=2048)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise BadInput(f"cannot listen on port {port} of {brief(host)}: {cause}") from None
    # Accepted sockets inherit this. Without it, a small reply can wait 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    return f"http://{f'[{host}]' if ':' in host else host}:{port}/"


def addresses_of(listener: socket.socket) -> list[str]:
    """Where it listens on every network, one for each that other devices may be on."""
    host, port, *_ = listener.getsockname()
    cards = psutil.net_if_addrs().values() if ipaddress.ip_address(host).is_unspecified else ()
    hosts = [one.address for card in cards for one in card if one.family == socket.AF_INET]
    return [f"http://{one}:{port}/" for one in hosts if not is_loopback(one)] or [
        address_of(listener)
    ]


def server_for(app: FastAPI) -> uvicorn.Server:
    return uvicorn.Server(uvicorn.Config(app, log_level="warning", proxy_headers=False))


def refusal(status: int, cause: str, headers: Any = None) -> Response:
    return JSONResponse({"error": printable(cause)}, status, headers)


def checked_origin(text: str) -> str:
    """As a browser sends it."""
    found = re.fullmatch(
        r"([a-z][a-z\d+.-]*://(?:[a-z\d._-]+|\[[\da-f:]+\])(?::\d+)?)/?", text.lower()
    )
    if not found:
        raise BadInput(f"name each site's origin, such as http://localhost:5173, not {brief(text)}")
    return re.sub(r"^(http://.*):80$|^(https://.*):443$", r"\1\2", found[1])


def _is_own_page(headers: Headers, port: int, origins: Collection[str]) -> bool:
    """Host stops DNS rebinding, and Origin stops other sites' pages."""
    host = headers.get("host", "")
    try:
        parts = urlsplit(f"//{host}")
        own_host = is_loopback(parts.hostname or "") and (parts.port or 80) == port
    except ValueError:
        return False
    return own_host and headers.get("origin") in (None, f"http://{host}", *origins)


@dataclass
class _Guard:
    app: ASGIApp
    port: int
    token: str | None
    public: Collection[str]
    key: str | None
    origins: Collection[str]

    def _admission(self, request: Request, key: str) -> Response | None:
        """A browser shows the key once, in the address, and then as a cookie."""
        cookie, typed = f"kkota-{self.port}", request.query_params.get("key")
        shown = request.cookies.get(cookie, "") if typed is None else typed
        if not secrets.compare_digest(shown.encode(errors="replace"), key.encode()):
            return refusal(403, "open the whole address that kkota play printed, with its key")
        if request.headers.get("origin") not in (None, f"http://{request.headers.get('host')}"):
            return refusal(403, "another Origin is refused")
        if typed is None:
            return None
        onward = RedirectResponse("/", 303)
        onward.set_cookie(cookie, key, httponly=True, samesite="lax")
        return onward

    def _refusal(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        if self.key is not None:
            return self._admission(Request(scope), self.key)
        if self.token is None:
            own = _is_own_page(headers, self.port, self.origins)
            return None if own else refusal(403, "another Host or Origin is refused")
        scheme, _, given = headers.get("authorization", "").partition(" ")
        right = secrets.compare_digest(given.strip().encode(), self.token.encode())
        if scope["path"] in self.public or (right and scheme.lower() == "bearer"):
            return None
        cause = 'send the token, as the header "Authorization: Bearer TOKEN"'
        return refusal(401, cause, {"WWW-Authenticate": "Bearer"})

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            for name, value in HEADERS.items() if message["type"] == "http.response.start" else ():
                MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        refused = self._refusal(scope) if scope["type"] == "http" else None
        await (refused or self.app)(scope, receive, send_with_headers)


def new_app(
    port: int,
    token: str | None = None,
    public: Collection[str] = (),
    key: str | None = None,
    origins: Sequence[str] = (),
) -> FastAPI:
    """It answers this machine alone, unless programs have a `token` or browsers a `key`.

    The `public` paths need no token. Pages of the `origins` may call it as programs do.
    """
    app = FastAPI(openapi_url=None)
    app.add_middleware(_Guard, port=port, token=token, public=public, key=key, origins=origins)
    if origins:  # outside the guard, since a browser's preflight has no token
        allowed: Any = {"allow_methods": ["GET", "POST"], "allow_headers": ["Authorization"]}
        app.add_middleware(
            CORSMiddleware, allow_origins=origins, expose_headers=["Retry-After"], **allowed
        )

    @app.exception_handler(BadInput)
    async def explain(request: Request, error: BadInput) -> Response:
        return refusal(400, str(error))

    @app.exception_handler(HTTPException)
    async def refuse(request: Request, error: HTTPException) -> Response:
        return refusal(error.status_code, error.detail, error.headers)

    return app


async def json_of(request: Request, largest: int) -> Any:
    """A request's body, which is read only up to `largest` bytes."""
    body = bytearray()
    try:
        async with asyncio.timeout(SECONDS_FOR_A_BODY):
            async for part in request.stream():
                body += part
                if len(body) > largest:
                    raise HTTPException(413, f"a request may have at most {largest:,} bytes")
        return parse_json(body.decode("utf-8-sig"))
    except (TimeoutError, ClientDisconnect):
        raise HTTPException(408, "the request's body did not arrive") from None
    except UnicodeError:
        raise BadInput("the request is not text in UTF-8") from None
