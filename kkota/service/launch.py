"""The service's routes, and `kkota serve`."""

import gc
import json
import os
from collections.abc import Sequence

from fastapi import FastAPI, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse

from envs import BadInput
from envs.checks.errors import brief
from kkota import cores, web
from kkota.reports import pages
from kkota.service.batcher import Batcher
from kkota.service.description import EXAMPLE, LARGEST_REQUEST, openapi
from kkota.terminal import say

TOKEN_VARIABLE = "KKOTA_TOKEN"
PUBLIC = ("/", "/docs", "/openapi.json", "/health")


def make_app(
    batcher: Batcher, port: int, token: str | None = None, origins: Sequence[str] = ()
) -> FastAPI:
    app, description = web.new_app(port, token, PUBLIC, origins=origins), openapi(token is not None)

    @app.post("/move")
    async def move(request: Request) -> Response:
        if query := request.url.query:
            raise BadInput(
                f"/move takes nothing after the ?, and got {brief(query)}: the position and the"
                ' label of its "agent" go in the body'
            )
        status, content = await batcher.answer(await web.json_of(request, LARGEST_REQUEST))
        retry = {"Retry-After": "1"} if status == 503 else None
        return JSONResponse(content) if status == 200 else web.refusal(status, content, retry)

    @app.get("/health")
    async def health() -> Response:
        agents = {label: list(games) for label, games in batcher.advisers.items()}
        played = {"games": next(iter(agents.values())), "agents": agents}
        return JSONResponse({"status": "ok", **played, "waiting": batcher.waiting})

    @app.get("/openapi.json")
    async def schema() -> Response:
        return JSONResponse(description)

    @app.get("/")
    @app.get("/docs")
    async def docs(request: Request) -> Response:
        values = {"api": description, "example": json.dumps(EXAMPLE), "needs_token": bool(token)}
        title, address = description["info"]["title"], str(request.base_url)
        page = pages.render("service.html", title=title, address=address, **values)
        return HTMLResponse(page, headers=web.PAGE_HEADERS)

    return app


def serve(agent: Sequence[str], port: int, host: str, allow_origin: Sequence[str] = ()) -> None:
    origins = list(map(web.checked_origin, allow_origin))
    token = os.environ.get(TOKEN_VARIABLE, "").strip() or None
    if token is None and not web.is_loopback(host):
        raise BadInput(f"to listen on {brief(host)}, put a token in the variable {TOKEN_VARIABLE}")
    if token and not (token.isascii() and token.isprintable()):
        raise BadInput("a token may hold only printable ASCII, since it goes in a header")
    with cores.one_torch_thread():
        batcher = Batcher(*agent)
        gc.freeze()  # or each full collection would walk torch's and numba's objects
        with web.listen(port, host) as listener:
            address = web.address_of(listener)
            app = make_app(batcher, listener.getsockname()[1], token, origins)
            plays = (
                f"{' and '.join(games)} as {label}" for label, games in batcher.advisers.items()
            )
            say(f"POST {address}move plays {', '.join(plays)}. See {address}docs")
            web.server_for(app).run([listener])
