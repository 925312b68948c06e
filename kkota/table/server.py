"""The table's web server: one person, on this machine alone."""

import threading
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from envs import BadInput, View, get_game
from envs.checks.errors import unknown
from kkota.table.sitting import LEVELS, Sitting
from kkota.table.suits import Card

PAGE = Path(__file__).parent / "page"
FILES = {
    "index.html": "text/html",
    "table.css": "text/css",
    "table.js": "text/javascript",
    "cards.js": "text/javascript",
}
LARGEST_REQUEST = 4096
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Choice(BaseModel):
    moment: str  # of the state that the page shows, so that a stale tab cannot move
    move: str | None = None
    picked: list[int] = Field(default=[], max_length=32)


class Setup(BaseModel):
    game: str
    level: str


def _position(sitting: Sitting, view: View, hand: list[Card]) -> dict[str, Any]:
    game = sitting.game
    return {
        "phase": view.phase,
        "turn": view.turn,
        "hand": hand,
        "cards_left": view.cards_left,
        "notes": [game.seat_notes(view, seat) for seat in range(game.seats)],
        "status": game.status(view),
        "to_beat": view.to_beat,
        "to_beat_seat": view.to_beat_seat,
    }


def _moment(sitting: Sitting) -> str:
    return f"{id(sitting):x}/{sitting.deals}/{len(sitting.steps)}"


def state_of(sitting: Sitting) -> dict[str, Any]:
    """The whole deal so far, from the person's Views, so that a reloaded page has it all."""
    game, view = sitting.game, sitting.view
    return {
        "moment": _moment(sitting),
        "game": game.name,
        "rules": dict(sitting.rules),
        "level": sitting.opponents[0] if len(sitting.opponents) == 1 else "mixed",
        "deal": sitting.deals,
        "seat": sitting.seat,
        "names": [sitting.name_of(seat) for seat in range(game.seats)],
        "start": _position(sitting, sitting.first_view, sitting.first_hand),
        "steps": [
            {
                "seat": step.seat,
                "phase": step.phase,
                "move": step.move,
                "cards": step.cards,
                "after": _position(sitting, step.after, step.hand),
            }
            for step in sitting.steps
        ],
        "legal_moves": view.legal_moves,
        "scores": view.scores,
        "totals": sitting.totals,
    }


def _refusal(request: Request, port: int) -> tuple[int, str] | None:
    """Host stops DNS rebinding, and Origin stops other sites' pages."""
    host, origin = request.headers.get("host"), request.headers.get("origin")
    if host not in (f"127.0.0.1:{port}", f"localhost:{port}") or origin not in (
        None,
        f"http://{host}",
    ):
        return 403, "the table answers only its own page"
    if request.method == "POST":
        length = request.headers.get("content-length", "")
        if not length.isdecimal() or int(length) > LARGEST_REQUEST:
            return 413, f"a request needs a length, of at most {LARGEST_REQUEST} bytes"
        if not request.headers.get("content-type", "").startswith("application/json"):
            return 415, "a request must be JSON"
    return None


def make_app(first: Sitting, port: int) -> FastAPI:
    app = FastAPI(openapi_url=None)
    sitting, lock = first, threading.Lock()

    @app.middleware("http")
    async def guard(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
        refusal = _refusal(request, port)
        response = (
            JSONResponse({"error": refusal[1]}, refusal[0]) if refusal else await answer(request)
        )
        response.headers.update(HEADERS)
        return response

    @app.exception_handler(BadInput)
    def explain(request: Request, error: Exception) -> Response:
        return JSONResponse({"error": str(error)}, 400)

    def require_current(choice: Choice) -> None:
        if choice.moment != _moment(sitting):
            raise BadInput("the deal has moved on, perhaps in another tab")

    @app.get("/api/state")
    def state() -> Response:
        with lock:
            return JSONResponse(state_of(sitting))

    @app.get("/api/hint")
    def hint() -> Response:
        with lock:
            return JSONResponse({"hints": sitting.hints()})

    @app.post("/api/check")
    def check(choice: Choice) -> Response:
        with lock:
            require_current(choice)
            try:
                move = sitting.move_of(choice.picked)
            except BadInput as error:
                return JSONResponse({"reason": str(error)})
            return JSONResponse({"kind": sitting.kind_of(move)})

    @app.post("/api/move")
    def move(choice: Choice) -> Response:
        with lock:
            require_current(choice)
            if choice.move is None:
                sitting.play(sitting.move_of(choice.picked), choice.picked)
            else:
                sitting.play(choice.move)
            return JSONResponse(state_of(sitting))

    @app.post("/api/deal")
    def deal(choice: Choice) -> Response:
        with lock:
            require_current(choice)
            if sitting.view.phase != "over":
                raise BadInput("this deal is not over")
            sitting.deal()
            return JSONResponse(state_of(sitting))

    @app.post("/api/setup")
    def setup(wanted: Setup) -> Response:
        """The page may choose only a level: naming an agent could run code."""
        nonlocal sitting
        with lock:
            same_game = get_game(wanted.game) is first.game
            as_launched = same_game and wanted.level == state_of(first)["level"]
            if not as_launched and wanted.level not in LEVELS:
                raise unknown("level", wanted.level, LEVELS)
            opponents = first.opponents if as_launched else [wanted.level]
            sitting = Sitting(
                wanted.game, opponents, first.rules if same_game else {}, out=first.out
            )
            return JSONResponse(state_of(sitting))

    @app.get("/")
    @app.get("/{name}")
    def page(name: str = "index.html") -> Response:
        if name not in FILES:
            return JSONResponse({"error": "there is no such page"}, 404)
        return Response((PAGE / name).read_bytes(), media_type=f"{FILES[name]}; charset=utf-8")

    return app
