"""The service in OpenAPI."""

from typing import Any

from envs import GAMES
from kkota.service.batcher import MOST_WAITING
from kkota.version import VERSION

LARGEST_REQUEST = 128 << 10
EXAMPLE = {"game": "doudizhu", "hands": ["33345667899TJQKA2", None, None], "first_bidder": 0}


def _json(description: str, schema: dict[str, Any]) -> dict[str, Any]:
    return {"description": description, "content": {"application/json": {"schema": schema}}}


def _object(description: str, required: list[str], **properties: Any) -> dict[str, Any]:
    return {
        "type": "object",
        "description": description,
        "required": required,
        "properties": properties,
    }


GAME = {"type": "string", "description": " or ".join(GAMES)}
RULES = {
    "type": "object",
    "description": "the game's options that are not at their defaults, or a preset",
}
DEAL = _object(
    "A deal file's JSON. It may have the game's own keys too, such as opener or landlord.",
    ["game", "hands"],
    game=GAME,
    rules=RULES,
    hands={"type": "array", "description": "each seat's cards as dealt, or null if not known"},
    moves={"type": "array", "description": "each step so far, as text or as [seat, move]"},
    turn={"description": "the seat on turn, in a position: its hands are the cards that are left"},
    seat={"description": "who asks: by default the only known hand, or the seat on turn"},
)
VIEW = _object(
    "A View's JSON, with every key that view.to_dict() gives.",
    ["game", "rules", "seat", "hand", "history"],
    game=GAME,
    rules=RULES,
    hand={"type": "string", "description": "the seat's cards"},
    history={"type": "array", "description": "each step so far, as [seat, phase, move]"},
)
NUMBER = {"type": "number"}
OPINION = _object(
    "The answer, for the seat's next turn.",
    ["move", "policy", "value", "assumed_passes", "unused_keys"],
    move={"type": "string", "description": "the agent's move"},
    policy={
        "type": ["object", "null"],
        "additionalProperties": NUMBER,
        "description": "each legal move's probability, best first; null if the agent gives none",
    },
    value={
        "type": ["object", "null"],
        "properties": {"points": NUMBER, "win": NUMBER},
        "description": "the seat's expected points, and its chance of a score above zero, win",
    },
    assumed_passes={
        "type": "array",
        "items": _object("", ["seat", "phase"], seat={"type": "integer"}, phase={"type": "string"}),
        "description": "the seat and phase of each pass that was assumed after the last move",
    },
    unused_keys={
        "type": "array",
        "items": {"type": "string"},
        "description": "the deal's keys that tell more than the seat has seen, and were not used",
    },
    assumptions={
        "type": "array",
        "items": {"type": "string"},
        "description": "a sentence for each default of a position that could be wrong",
    },
    note={"type": "string", "description": "why the value is null, if it is"},
)
ERROR = _object("A refusal.", ["error"], error={"type": "string", "description": "the cause"})
REFUSALS = {
    "400": "The body is not JSON or is nested too deeply, or the address has a query.",
    "401": "The token is missing or wrong.",
    "403": "There is no token, and the Host or Origin is not this machine's.",
    "408": "The body did not arrive.",
    "413": f"The body has more than {LARGEST_REQUEST:,} bytes.",
    "422": "It is no position in which that seat has a move.",
    "500": "The agent failed.",
    "503": f"{MOST_WAITING} requests are already waiting.",
}


def openapi(needs_token: bool) -> dict[str, Any]:
    schemas = {"Deal": DEAL, "View": VIEW, "Opinion": OPINION, "Error": ERROR}
    deal, view, opinion, error = ({"$ref": f"#/components/schemas/{name}"} for name in schemas)
    body = {"schema": {"anyOf": [deal, view]}, "example": EXAMPLE}
    move = {
        "summary": "The agent's move, policy and value, from what one seat knows.",
        "requestBody": {"required": True, "content": {"application/json": body}},
        "responses": {"200": _json("The answer.", opinion)}
        | {status: _json(cause, error) for status, cause in REFUSALS.items()},
        "security": [{"token": []}] * needs_token,
    }
    health = {
        "summary": "The games that it plays, and how many requests are waiting.",
        "responses": {
            "200": _json("It is running.", _object("", ["status", "games", "waiting"])),
            "403": _json(REFUSALS["403"], error),
        },
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "Kkota's move service", "version": VERSION},
        "paths": {"/move": {"post": move}, "/health": {"get": health}},
        "components": {
            "schemas": schemas,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }
