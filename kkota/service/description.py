"""The service in OpenAPI."""

from collections.abc import Iterable
from typing import Any

from pydantic import BaseModel, Field
from pydantic.json_schema import models_json_schema

from envs import GAMES
from kkota.service.batcher import MOST_WAITING
from kkota.version import VERSION

LARGEST_REQUEST = 128 << 10
REFERENCE = "#/components/schemas/{model}"
EXAMPLE = {"game": "doudizhu", "hands": ["33345667899TJQKA2", None, None], "first_bidder": 0}


class _Request(BaseModel):
    game: str = Field(description=" or ".join(GAMES))
    agent: str | None = Field(None, description="one of the service's labels; by default its first")
    rules: dict[str, Any] = Field({}, description="the options that are not at their defaults")


class Deal(_Request):
    """A deal file's JSON. It may have the game's own keys too, such as opener or landlord."""

    hands: list[Any] = Field(description="each seat's cards as dealt, or null if not known")
    moves: list[Any] = Field([], description="each step so far, as text or as [seat, move]")
    turn: Any = Field(None, description="the seat on turn, in a position: hands are what is left")
    seat: Any = Field(
        None, description="who asks: by default the only known hand, or who is on turn"
    )


class View(_Request):
    """A View's JSON, with every key that view.to_dict() gives."""

    seat: int = Field(description="who asks")
    hand: str = Field(description="the seat's cards")
    history: list[Any] = Field(description="each step so far, as [seat, phase, move]")


class Opinion(BaseModel):
    """The answer, for the seat's next turn. What the agent cannot give is null."""

    move: str = Field(description="the agent's move")
    policy: dict[str, float] | None = Field(description="each legal move's probability, best first")
    value: dict[str, float] | None = Field(description="the expected points, and the chance to win")
    assumed_passes: list[dict[str, Any]] = Field(description="the seat and phase of each")
    unused_keys: list[str] = Field(description="those that tell more than the seat has seen")
    assumptions: list[str] = Field(description="each default of a position that could be wrong")
    note: str = Field("", description="why the value is null, if it is")


class Health(BaseModel):
    """What the service plays."""

    status: str = Field(description="ok")
    games: list[str] = Field(description="those of its first agent")
    agents: dict[str, list[str]] = Field(description="each label's games")
    waiting: int = Field(description="how many requests are waiting")


class Error(BaseModel):
    """A refusal."""

    error: str = Field(description="the cause")


REFUSALS = {
    "400": "The body is not JSON or is nested too deeply, or the address has a query.",
    "401": "The token is missing or wrong.",
    "403": "There is no token, and the Host or Origin is not allowed.",
    "408": "The body did not arrive.",
    "413": f"The body has more than {LARGEST_REQUEST:,} bytes.",
    "422": "It is no position in which that seat has a move, or no agent has that label.",
    "500": "The agent failed.",
    "503": f"{MOST_WAITING} requests are already waiting.",
}


def _content(*models: type) -> dict[str, Any]:
    schemas = [{"$ref": REFERENCE.format(model=model.__name__)} for model in models]
    return {"application/json": {"schema": {"anyOf": schemas} if schemas[1:] else schemas[0]}}


def _route(summary: str, answer: type, refusals: Iterable[str]) -> dict[str, Any]:
    responses = {"200": {"description": answer.__doc__, "content": _content(answer)}}
    responses |= {
        key: {"description": REFUSALS[key], "content": _content(Error)} for key in refusals
    }
    return {"summary": summary, "responses": responses}


def openapi(needs_token: bool) -> dict[str, Any]:
    """FastAPI cannot write it, since the engine checks a request, and these models do not."""
    models: Any = [(model, "validation") for model in (Deal, View, Opinion, Health, Error)]
    move = _route(
        "The agent's move, policy and value, from one seat's knowledge.", Opinion, REFUSALS
    )
    move["requestBody"] = {"required": True, "content": _content(Deal, View)}
    move["requestBody"]["content"]["application/json"]["example"] = EXAMPLE
    health = _route("The agents, their games, and the requests that are waiting.", Health, ["403"])
    return {
        "openapi": "3.1.0",
        "info": {"title": "Kkota's move service", "version": VERSION},
        "paths": {
            "/move": {"post": move | {"security": [{"token": []}] * needs_token}},
            "/health": {"get": health},
        },
        "components": {
            "schemas": models_json_schema(models, ref_template=REFERENCE)[1]["$defs"],
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }
