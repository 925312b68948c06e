"""The deal file's format, and reading it."""

import unicodedata
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from envs.checks import limits
from envs.checks.errors import BadInput, brief, unknown
from envs.checks.textfiles import check_format, fold_keys, read_json_values
from envs.core.game import Game
from envs.core.notation import Respelled, as_text, has_both_x
from envs.core.positions import is_position
from envs.games.registry import get_game
from envs.records.views import is_view

FORMAT = 1
FOR_INFORMATION = ("players", "hinted", "study", "seconds", "scores", "deal", "note")
KEYS = ("format", "game", "rules", "hands", "moves", "seat", *FOR_INFORMATION)

Deal = Mapping[str, Any] | str | Path  # a deal file's content, or its path


class PlacedDeal(dict[str, Any]):
    """A deal that knows where in which file it stood."""

    place = ""


@contextmanager
def placed(deal: object) -> Iterator[None]:
    """An error in a deal from a file says where it is."""
    try:
        yield
    except BadInput as error:
        place = getattr(deal, "place", "")
        if not place or str(error).startswith(place):
            raise
        raise type(error)(f"{place}: {error}") from None


def player_name(name: object) -> str:
    """A name as it is compared. macOS stores accents and Hangul in parts."""
    return unicodedata.normalize("NFC", str(name)).strip()


def _is_tagged(move: object, seats: int) -> bool:
    is_pair = isinstance(move, list | tuple) and len(move) == 2 and not isinstance(move[0], str)
    return is_pair and not (move[0] == move[1] and move[0] not in range(seats))  # type: ignore[index]


def _checked_moves(moves: object, seats: int) -> list[Any]:
    """Each as text, or as a seat and text."""
    if not isinstance(moves, list | tuple) or len(moves) > limits.MOVES_IN_A_DEAL:
        raise BadInput(f"moves must be a list of at most {limits.MOVES_IN_A_DEAL:,} moves")
    as_lists = any(isinstance(move, list | tuple) and not _is_tagged(move, seats) for move in moves)
    result = []
    for number, move in enumerate(moves, 1):
        tagged = _is_tagged(move, seats)
        try:
            if tagged and as_lists and move[0] == move[1]:
                raise BadInput(f"it is a pair, or seat {move[0]}'s single: write the cards as text")
            cards = move[1] if tagged else move
            text = "pass" if isinstance(cards, list | tuple) and not cards else as_text(cards)
        except BadInput as error:
            raise BadInput(f"move {number}, {brief(move)}: {error}") from None
        result.append([move[0], text] if tagged else text)
    return result


def _each_text(value: Any, change: Callable[[str], Any], depth: int = 3) -> Any:
    if depth and isinstance(value, list | tuple):
        return [_each_text(item, change, depth - 1) for item in value]
    return change(value) if isinstance(value, str) else value


def _respell_red_jokers(record: dict[str, Any]) -> None:
    """A deal with both `x` and `X` means the same by `X` in a move that has it alone."""
    dealt, played = list[str](), list[str]()
    piles = ("hands", "kitty", "unseen", "played")
    _each_text([record.get(key) for key in piles], dealt.append)
    _each_text([record["moves"], record.get("to_beat")], played.append, 4)
    if has_both_x("".join(dealt)) or has_both_x("".join(played)):
        for key in record.keys() & {*piles, "face_up", "moves", "to_beat", "shown", "open_hand"}:
            record[key] = _each_text(record[key], lambda x: Respelled.of(x, x.replace("X", "R")))


def checked(deal: object, place: str = "") -> PlacedDeal:
    """A deal with its shape checked and its defaults added. Playing it checks the rest."""
    if isinstance(deal, str | Path) and not place:
        return read_deal(deal)
    record = PlacedDeal(format=FORMAT, rules={}, moves=[])
    record.place = place or getattr(deal, "place", "")
    with placed(record):
        if not isinstance(deal, Mapping):
            raise BadInput(f"a deal must be a JSON object, not {brief(deal)}")
        record.update(fold_keys(deal.items()))
        check_format("the deal", record["format"], FORMAT)
        if "game" not in record:
            raise BadInput('a deal needs the key "game"')
        game = get_game(record["game"])
        kind = "position" if is_position(record) else "deal"
        keys = (*KEYS, *(game.positions.keys if is_position(record) else game.setup_keys))
        for key in record:
            if key not in keys and key in game.positions.keys:
                raise BadInput(f'"{key}" belongs to a position: add the seat on "turn"')
            if key not in keys:
                raise unknown(f"key in a {kind} of {game.title}", key, keys)
        if "hands" not in record:
            raise BadInput('a deal needs the key "hands"')
        if not isinstance(record["rules"], Mapping):
            raise BadInput(f"rules must be an object of options, not {brief(record['rules'])}")
        record["rules"] = game.spelled_out(fold_keys(record["rules"].items()))
        record["moves"] = _checked_moves(record["moves"], game.seats)
        if game.has_jokers:
            _respell_red_jokers(record)
        if isinstance(names := record.get("players"), list | tuple):
            record["players"] = [player_name(n) if isinstance(n, str) else n for n in names]
    return record


def with_defaults(deal: object, defaults: dict[str, Any]) -> PlacedDeal:
    if not isinstance(deal, Mapping):
        raise BadInput(f"a deal must be a dict, not {brief(deal)}")
    return checked(defaults | fold_keys(deal.items()), getattr(deal, "place", ""))


def require_game(deal: Mapping[str, Any], game: Game) -> None:
    if (its := get_game(deal["game"])).name != game.name:
        raise BadInput(f"this deal is of {its.name}, not {game.name}")


def read_deal(path: str | Path, views: bool = False) -> PlacedDeal:
    first, *others = islice(read_records(path, views), 2)
    if others:
        raise BadInput(f"{path} holds several deals: take one from envs.read_deals")
    return first


def read_deals(path: str | Path) -> Iterator[PlacedDeal]:
    """Each deal of a file that has one on each line, or one in all, or an array of them."""
    return read_records(path, views=False)


def read_records(path: str | Path, views: bool) -> Iterator[PlacedDeal]:
    """With `views`, a View's data passes through as it is."""
    empty = True
    for place, value in read_json_values(path):
        empty = False
        if views and is_view(value):
            view = PlacedDeal(value)
            view.place = place
            yield view
        else:
            yield checked(value, place)
    if empty:
        raise BadInput(f"{path} holds no deals")
