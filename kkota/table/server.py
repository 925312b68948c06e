"""The table's web server: for one person."""

import json
import re
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, TypeVar

from fastapi import Depends, FastAPI, HTTPException, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse
from pydantic import BaseModel, Field, ValidationError

from agents.naming.kinds import LEVELS
from envs import GAMES, BadInput, get_game
from envs.checks.errors import unknown
from kkota import files, web
from kkota.coach.report import DealReview
from kkota.reports import pages
from kkota.table.menus import cards_and_seats
from kkota.table.practice import SOLVER, Practice
from kkota.table.real_deal import RealDeal
from kkota.table.scene import scene_of
from kkota.table.sitting import NOT_IN_A_STUDY, Sitting, coach_of, hint_in_words
from kkota.terminal import printable

PAGE = Path(__file__).parent / "page"
TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
LARGEST_REQUEST = 16384
# All that a study leaves on, so that a new route is off until it is listed.
IN_A_STUDY = re.compile(r"/(api/(state|check|move|stand-in|deal)|index\.html|[\w-]+\.(js|css))?")

Model = TypeVar("Model", bound=BaseModel)


class MoveRequest(BaseModel):
    moment: str  # of the state that the page shows, so that a stale tab cannot move
    move: str | None = None
    picked: list[int] = Field(default=[], max_length=32)
    seconds: float | None = Field(default=None, ge=0, le=1e9)  # since the choice was shown


class SetupRequest(BaseModel):
    game: str
    level: str | None = None  # the one that the game had


class PositionRequest(BaseModel):
    deal: dict[str, Any]
    seat: int = 0  # with its next move
    move: str | None = None
    level: str = "hard"


class RulesRequest(BaseModel):
    game: str
    rules: dict[str, Any]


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
Entered = Annotated[PositionRequest, _body(PositionRequest)]


def make_app(first: Sitting, port: int, key: str | None = None) -> FastAPI:
    """Each game keeps its sitting, so that a look at the other, or at a position, loses nothing."""
    app, lock, run = web.new_app(port, key=key), threading.Lock(), secrets.token_hex(4)
    sitting, sittings = first, {first.name: first}
    as_launched = {first.level: first.opponents}

    def moment() -> str:
        return f"{run}/{sitting.name}/{sitting.deals}/{len(sitting.steps)}"

    def scene() -> Response:
        review = None if first.study else review_address(sitting.name, sitting.deals)
        return JSONResponse({"moment": moment(), "review": review, **scene_of(sitting)})

    def review_address(game: str, number: int) -> str:
        return f"/review/{run}/{game}/{number}"  # another run of the server has other deals

    def list_of_deals(missing: bool = False) -> Response:
        rows = [
            (
                one.game.title + " from a position" * isinstance(one, Practice),
                deal,
                review_address(one.name, deal.number),
            )
            for one in sittings.values()
            for deal in reversed(one.finished)
        ]
        text = pages.render(
            "deals.html", title="Your deals", rows=rows, missing=missing, out=first.out
        )
        return HTMLResponse(text, 404 if missing else 200, web.PAGE_HEADERS)

    @contextmanager
    def still_at(choice: MoveRequest) -> Iterator[None]:
        with lock:
            if choice.moment != moment():
                raise BadInput("the deal has moved on, perhaps in another tab")
            yield

    def require_allowed(request: Request) -> None:
        if first.study and not IN_A_STUDY.fullmatch(request.url.path):
            raise HTTPException(403, NOT_IN_A_STUDY)

    app.router.dependencies.append(Depends(require_allowed))

    @app.get("/api/state")
    def state() -> Response:
        with lock:
            return scene()

    @app.post("/api/hint")
    def hint(choice: Chosen) -> Response:
        with still_at(choice):
            return JSONResponse(hint_in_words(sitting.game, sitting.hint()))

    @app.post("/api/check")
    def check(choice: Chosen) -> Response:
        with still_at(choice):
            try:
                move = sitting.move_of(choice.picked)
            except BadInput as error:
                return JSONResponse({"reason": str(error)})
            return JSONResponse({"kind": sitting.kind_of(move)})

    @app.post("/api/move")
    def move(choice: Chosen) -> Response:
        with still_at(choice):
            if choice.move is None:
                sitting.play(sitting.move_of(choice.picked), choice.picked, choice.seconds)
            else:
                sitting.play(choice.move, None, choice.seconds)
            return scene()

    @app.post("/api/stand-in")
    def stand_in(choice: Chosen) -> Response:
        with still_at(choice):
            sitting.stand_in()
            return scene()

    @app.post("/api/deal")
    def deal(choice: Chosen) -> Response:
        with still_at(choice):
            if not sitting.may_deal:
                raise BadInput("this deal is not over")
            sitting.deal()
            return scene()

    @app.post("/api/setup")
    def setup(wanted: Annotated[SetupRequest, _body(SetupRequest)]) -> Response:
        """The page may choose only a level: naming an agent could run code."""
        nonlocal sitting
        with lock:
            game = get_game(wanted.game).name
            levels = {name: [name] for name in LEVELS}
            levels |= as_launched if game == first.game.name else {}
            if (level := "medium" if wanted.level is None else wanted.level) not in levels:
                raise unknown("level", level, LEVELS)
            if game not in sittings:
                sittings[game] = Sitting(game, levels[level], {}, out=first.out)
            elif wanted.level and sittings[game].opponents != levels[level]:
                sittings[game].seat_agents(levels[level])
            sitting = sittings[game]
            return scene()

    @app.post("/api/rules")
    def rules(wanted: Annotated[RulesRequest, _body(RulesRequest)]) -> Response:
        with lock:
            if get_game(wanted.game).name != sitting.game.name:
                raise BadInput("the table has changed to another game, perhaps in another tab")
            sitting.choose_rules(wanted.rules)
            return scene()

    @app.get("/api/games")
    def games() -> Response:
        with lock:
            rules: dict[str, Any] = {name: one.next_rules for name, one in sittings.items()}
            about = {g: cards_and_seats(get_game(g)) | {"rules": rules.get(g, {})} for g in GAMES}
            return JSONResponse({"current": sitting.game.name, "games": about})

    @app.post("/api/position/advice")
    def advice(entered: Entered) -> Response:
        with lock:
            real = RealDeal(entered.deal)
            if entered.move is not None:
                real.add(entered.seat, entered.move)
            return JSONResponse(real.scene() | {"advice": real.advice(coach_of(real.game.name))})

    @app.post("/api/position/play")
    def play_out(entered: Entered) -> Response:
        nonlocal sitting
        with lock:
            if entered.level not in (*LEVELS, SOLVER):
                raise unknown("level", entered.level, (*LEVELS, SOLVER))
            sitting = practice = Practice(RealDeal(entered.deal), [entered.level], first.out)
            if practice.name in sittings:
                practice.follow(sittings[practice.name])
            sittings[practice.name] = practice
            return scene()

    @app.post("/api/position/save")
    def save(entered: Entered) -> Response:
        """In a folder of their own, since a review of the table's folder is of finished deals."""
        with lock:
            text = json.dumps(RealDeal(entered.deal).record) + "\n"
            if first.out is None:
                raise BadInput("this table saves nothing")
            try:
                (folder := first.out / "positions").mkdir(parents=True, exist_ok=True)
                file = files.write_new(folder, "position", ".json", text)
            except OSError as error:
                raise BadInput(f"it was not saved in {folder}: {error.strerror}") from None
            return JSONResponse({"file": printable(str(file))})

    @app.get("/review")
    def deals() -> Response:
        with lock:
            return list_of_deals()

    @app.get("/review/{_:path}")
    def review(request: Request) -> Response:
        with lock:
            for one in sittings.values():
                for number, record, file in one.finished:
                    if review_address(one.name, number) == request.url.path:
                        judged = DealReview.judged(
                            one.adviser, "pretrained", record, record["seat"]
                        )
                        return HTMLResponse(judged.page(number, file), headers=web.PAGE_HEADERS)
            return list_of_deals(missing=True)

    @app.get("/")
    @app.get("/{name}")
    def page(name: str = "index.html") -> Response:
        for file in PAGE.iterdir():
            if file.name == name and file.suffix in TYPES:
                return Response(file.read_bytes(), media_type=TYPES[file.suffix])
        return web.refusal(404, "there is no such page")

    return app
