"""The table's web server: one person, on this machine alone."""

import secrets
import threading
from pathlib import Path
from typing import Annotated, Any, TypeVar

from fastapi import Depends, FastAPI, HTTPException, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse
from pydantic import BaseModel, Field, ValidationError

from agents.naming.kinds import LEVELS
from envs import BadInput, get_game
from envs.checks.errors import unknown
from kkota import web
from kkota.coach.adviser import value_in_words
from kkota.coach.report import DealReview
from kkota.table.scene import names_of, scene_of
from kkota.table.sitting import HINTS, Sitting

PAGE = Path(__file__).parent / "page"
TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
LARGEST_REQUEST = 4096

Model = TypeVar("Model", bound=BaseModel)


class MoveRequest(BaseModel):
    moment: str  # of the state that the page shows, so that a stale tab cannot move
    move: str | None = None
    picked: list[int] = Field(default=[], max_length=32)


class SetupRequest(BaseModel):
    game: str
    level: str


def _body(model: type[Model]) -> Any:
    async def read(request: Request) -> Model:
        if not request.headers.get("content-type", "").startswith("application/json"):
            raise HTTPException(415, "a request must be JSON")
        try:
            return model.model_validate(await web.json_of(request, LARGEST_REQUEST))
        except ValidationError as error:
            first = error.errors()[0]
            key = ".".join(map(str, first["loc"])) or "the request"
            raise HTTPException(422, f"{key}: {first['msg']}") from None

    return Depends(read)


Chosen = Annotated[MoveRequest, _body(MoveRequest)]


def make_app(first: Sitting, port: int) -> FastAPI:
    """Each game keeps its sitting, so that a look at the other loses nothing."""
    app, lock, run = web.new_app(port), threading.Lock(), secrets.token_hex(4)
    sitting, sittings = first, {first.game: first}
    as_launched = {scene_of(first)["level"]: first.opponents}

    def moment() -> str:
        return f"{run}/{sitting.game.name}/{sitting.deals}/{len(sitting.steps)}"

    def scene() -> Response:
        return JSONResponse({"moment": moment(), **scene_of(sitting)})

    def require_current(choice: MoveRequest) -> None:
        if choice.moment != moment():
            raise BadInput("the deal has moved on, perhaps in another tab")

    @app.get("/api/state")
    def state() -> Response:
        with lock:
            return scene()

    @app.get("/api/hint")
    def hint() -> Response:
        with lock:
            opinion = sitting.hint()
            ranked, value = (opinion.ranked[:HINTS], opinion.value) if opinion else ([], None)
            spoken = {move: sitting.game.spoken(move) for move, _ in ranked}
            words = {"spoken": spoken, "outlook": value_in_words(value)}
            return JSONResponse({"moment": moment(), "hints": ranked, "value": value, **words})

    @app.post("/api/check")
    def check(choice: Chosen) -> Response:
        with lock:
            require_current(choice)
            try:
                move = sitting.move_of(choice.picked)
            except BadInput as error:
                return JSONResponse({"reason": str(error)})
            return JSONResponse({"kind": sitting.kind_of(move)})

    @app.post("/api/move")
    def move(choice: Chosen) -> Response:
        with lock:
            require_current(choice)
            if choice.move is None:
                sitting.play(sitting.move_of(choice.picked), choice.picked)
            else:
                sitting.play(choice.move)
            return scene()

    @app.post("/api/stand-in")
    def stand_in(choice: Chosen) -> Response:
        with lock:
            require_current(choice)
            sitting.stand_in()
            return scene()

    @app.post("/api/deal")
    def deal(choice: Chosen) -> Response:
        with lock:
            require_current(choice)
            if sitting.view.phase != "over":
                raise BadInput("this deal is not over")
            sitting.deal()
            return scene()

    @app.post("/api/setup")
    def setup(wanted: Annotated[SetupRequest, _body(SetupRequest)]) -> Response:
        """The page may choose only a level: naming an agent could run code."""
        nonlocal sitting
        with lock:
            game = get_game(wanted.game)
            levels = {name: [name] for name in LEVELS} | (as_launched if game is first.game else {})
            if wanted.level not in levels:
                raise unknown("level", wanted.level, LEVELS)
            if game not in sittings:
                sittings[game] = Sitting(game.name, levels[wanted.level], {}, out=first.out)
            elif sittings[game].opponents != levels[wanted.level]:
                sittings[game].seat_agents(levels[wanted.level])
            sitting = sittings[game]
            return scene()

    @app.get("/review")
    def review() -> Response:
        with lock:
            judged = DealReview.judged(
                sitting.adviser, "pretrained", sitting.record(), sitting.seat
            )
            return HTMLResponse(judged.page(names_of(sitting)), headers=web.PAGE_HEADERS)

    @app.get("/")
    @app.get("/{name}")
    def page(name: str = "index.html") -> Response:
        for file in PAGE.iterdir():
            if file.name == name and file.suffix in TYPES:
                return Response(file.read_bytes(), media_type=TYPES[file.suffix])
        return web.refusal(404, "there is no such page")

    return app
