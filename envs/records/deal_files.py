"""The deal file's format, and reading it."""

from collections.abc import Iterator, Mapping
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any

from envs.checks import limits
from envs.checks.errors import BadInput, brief, unknown
from envs.checks.textfiles import check_format, fold_keys, open_text, parse_json, read_text
from envs.games.registry import GAMES, get_game

FORMAT = 1
KEYS = ("format", "game", "rules", "hands", "moves", "seat", "players", "scores", "deal", "note")

Deal = Mapping[str, Any] | str | Path  # a deal file's content, or its path


@cache
def _setup_keys() -> list[str]:
    return [key for name in GAMES for key in get_game(name).setup_keys]


def _check_move(number: int, move: object) -> None:
    parts = move if isinstance(move, list | tuple) else (0, move)
    if len(parts) != 2 or not isinstance(parts[1], str):
        raise BadInput(
            f'move {number} must be text, as "34567", or [seat, text], not {brief(move)}'
        )


def checked(deal: object) -> dict[str, Any]:
    """A deal with its shape checked and its defaults added. Playing it checks the rest."""
    if isinstance(deal, str | Path):
        return read_deal(deal)
    if not isinstance(deal, Mapping):
        raise BadInput(f"a deal must be a JSON object, not {brief(deal)}")
    record = {"format": FORMAT, "rules": {}, "moves": [], **fold_keys(deal.items())}
    check_format("the deal", record["format"], FORMAT)
    for key in record:
        if key not in KEYS and key not in (own := _setup_keys()):
            raise unknown("key in a deal", key, (*KEYS, *own))
    for key in ("game", "hands"):
        if key not in record:
            raise BadInput(f'a deal needs the key "{key}"')
    if not isinstance(record["rules"], Mapping):
        raise BadInput(f"rules must be an object of options, not {brief(record['rules'])}")
    moves = record["moves"]
    if not isinstance(moves, list | tuple) or len(moves) > limits.MOVES_IN_A_DEAL:
        raise BadInput(f"moves must be a list of at most {limits.MOVES_IN_A_DEAL:,} moves")
    for number, move in enumerate(moves, 1):
        _check_move(number, move)
    return {**record, "rules": fold_keys(record["rules"].items())}


def _parse(text: str, source: str) -> dict[str, Any]:
    try:
        deal = parse_json(text)
        if not isinstance(deal, dict):
            raise BadInput(f"a deal must be a JSON object, not {brief(deal)}")
        return checked(deal)
    except BadInput as error:
        raise BadInput(f"{source}: {error}") from None


def read_deal(path: str | Path) -> dict[str, Any]:
    return _parse(read_text(path), str(path))


def read_deals(path: str | Path) -> Iterator[dict[str, Any]]:
    """Each deal of a file that has one a line, or the one deal of a `.json` file."""
    return (deal for _, deal in placed_deals(path))


def placed_deals(path: str | Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each with its place, for a message."""
    if Path(path).suffix.lower() == ".json":
        yield str(path), read_deal(path)
        return
    with open_text(path) as file:
        for number in count(1):
            line = file.readline(limits.FILE_BYTES + 1)
            if not line:
                return
            if len(line) > limits.FILE_BYTES:
                raise BadInput(f"{path}, line {number}: longer than {limits.FILE_BYTES:,} bytes")
            if line.strip("\ufeff \t\n"):
                place = f"{path}, line {number}"
                yield place, _parse(line.lstrip("\ufeff"), place)
