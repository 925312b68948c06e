"""Decisions as plain cards: a View's own keys, as whole numbers. docs/portable.md has each."""

from functools import cache
from typing import Any

import numpy as np

from envs import BadInput, Game
from envs.engine.cards import counts
from envs.engine.state import NONE, logged_move, logged_phase, logged_seat
from envs.native.arrays import Int64Array

ENCODER = "cards-1"  # which reads them
Plain = dict[str, Any]  # arrays or tensors, by input

# Each input's type, which tells a client how to make it from the View's key of that name.
_SHARED = {
    "rules": "rules",
    "seat": "number",
    "phase": "phase",
    "hand": "cards",
    "cards_left": "number",
    "to_beat": "cards",
    "to_beat_seat": "number",
    "history": "history",
    "legal_moves": "moves",
    **dict.fromkeys(("start_unseen", "start_played", "start_shown"), "cards"),
}
TYPES = {
    "doudizhu": _SHARED
    | dict.fromkeys(("landlord", "first_bidder", "bid", "bombs", "factors"), "number")
    | dict.fromkeys(("kitty", "face_up", "open_hand"), "cards"),
    "sasaki": _SHARED
    | dict.fromkeys(("teams_known", "opener", "multiplier", "barred_threes"), "number")
    | dict.fromkeys(("red_team", "places"), "seats"),
}
RAGGED = ("history", "legal_moves")  # the others have a row for each decision


def version_read(game: Game) -> Game:
    """The version whose rules, phases and calls the inputs number, whichever one is played."""
    if game.name not in TYPES:
        raise BadInput(f"only {' and '.join(TYPES)} have inputs of plain cards, not {game.name}")
    return game.versions()[:2][-1]


@cache
def _move_rows(game: Game) -> Any:
    """By action id: the place of its word among the calls or else -1, and then its cards."""
    words = np.full(game.num_actions, NONE)
    words[list(map(game.action_id, game.calls))] = range(len(game.calls))
    return np.c_[words, counts(game.move_cards, len(game.letters))].astype(np.int32)


def plain_cards(game: Game, infos: Int64Array, moves: Int64Array) -> Plain:
    """The inputs of some information states, and of their legal moves."""
    game = version_read(game)
    info, letters, rows = game.state_class(infos), len(game.letters), _move_rows(game)
    log, own = info.log[np.arange(info.log.shape[1]) < info.steps[:, None]], np.arange(len(infos))
    others_played = info.start_played.sum(1) - info.start_played[own, info.viewer]
    unseen = game.tables.deck - info.gone - others_played - info.dealt[own, info.viewer]
    plain = {
        "rules": np.stack(
            [_place(option, getattr(info, option.name)) for option in game.options], 1
        ),
        "seat": info.viewer,
        "phase": info.phase,
        "hand": info.hand[own, info.viewer],
        "cards_left": info.cards_left,
        "to_beat": game.move_cards[np.maximum(info.top, 0)],
        "to_beat_seat": info.top_seat,
        "history": np.c_[logged_seat(log), logged_phase(log), rows[logged_move(log)]],
        "legal_moves": rows[moves],
        "start_unseen": unseen * info.from_position,
        "start_played": info.start_played,
        "start_shown": info.start_shown,
    } | (_doudizhu if game.name == "doudizhu" else _sasaki)(game, info)
    inputs = {}
    for name, kind in TYPES[game.name].items():
        value = counts(plain[name], letters) if kind == "cards" else plain[name]
        inputs[name] = np.ascontiguousarray(value[:, None] if value.ndim == 1 else value, np.int32)
    return inputs


def _place(option: Any, codes: Int64Array) -> Any:
    return (codes[:, None] == [option.codes[value] for value in option.values]).argmax(1)


def _doudizhu(game: Game, info: Any) -> Plain:
    same = "landlord", "first_bidder", "bid", "bombs", "kitty"
    return {name: getattr(info, name) for name in same} | {
        "factors": 1 << counts(info.doublings, game.seats),
        "face_up": (info.face_up != NONE) << 4 * np.maximum(info.face_up, 0),
        "open_hand": info.shown[np.arange(len(info.bid)), info.landlord] * info.hand_is_open,
    }


def _sasaki(game: Game, info: Any) -> Plain:
    held = np.where(np.arange(game.seats) == info.viewer[:, None], info.hand, info.shown)
    red_tens = counts(held + info.played, len(game.letters))[..., game.side_letter]
    return {
        "teams_known": red_tens.sum(1) == 2,
        "opener": info.opener,
        "multiplier": info.multiplier,
        "barred_threes": info.opening_threes,
        "red_team": (red_tens > 0).cumsum(1) * (red_tens > 0),
        "places": info.place,
    }
