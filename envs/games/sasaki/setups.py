"""Sasaki's set-up to and from hands with suits."""

from collections.abc import Iterator, Mapping
from itertools import combinations_with_replacement, product
from random import Random
from typing import Any

from envs.checks.errors import BadInput, brief, whole_number
from envs.core.game import Game
from envs.core.notation import RED_SUITS, SUITS, Card
from envs.engine.cards import count_of
from envs.engine.options import Rules
from envs.games.sasaki.moves import LETTERS, RED_TEN, SEATS, THREE, red_tens_in
from envs.games.sasaki.state import EVENING, SasakiState


def opening_suits(state: SasakiState) -> str:
    """The suit of the three that leads, then that of the other barred three."""
    return "SH" if state.time_of_day == EVENING else "HS"


def seat_list(name: str, seats: object) -> set[int]:
    if not isinstance(seats, list | tuple) or len(seats) > 2:
        raise BadInput(f"{name} must be a list of one or two seats, not {brief(seats)}")
    return {whole_number(f"a seat in {name}", seat, 0, SEATS - 1) for seat in seats}


def setups(game: Game, rules: Rules, given: Mapping[str, Any]) -> Iterator[SasakiState]:
    """One set-up for each way to place the unseen opening threes and red tens."""
    hands = game.hands_of(given)
    base = game.blank_state(rules)
    for seat, hand in enumerate(hands):
        if hand is not None:
            base.dealt[seat] = game.pack(hand)
    hidden = [seat for seat in range(SEATS) if hands[seat] is None]
    openers, others = (
        [seat for seat in range(SEATS) if Card("3", suit) in (hands[seat] or ())] or hidden
        for suit in opening_suits(base)
    )
    if given.get("opener") is not None:
        opener = whole_number("opener", given["opener"], 0, SEATS - 1)
        if opener not in openers:
            raise BadInput(f"seat {opener} cannot be the opener: it lacks the three that leads")
        openers = [opener]
    seen_red = {seat for seat in range(SEATS) if red_tens_in(base.dealt[seat])}
    unseen_tens = 2 - red_tens_in(sum(base.dealt.tolist()))
    named = set() if given.get("red_team") is None else seat_list("red_team", given["red_team"])
    placings = [
        holders
        for holders in combinations_with_replacement(hidden, unseen_tens)
        if named <= seen_red.union(holders)
    ]
    if not placings:
        raise BadInput(f"red_team {sorted(named)} does not fit the hands")
    ran = any(_is_run(game, move) for move in given.get("moves", ()))
    if named and (ran or base.open_teams):  # then it is the whole team
        placings = [h for h in placings if named | seen_red == seen_red.union(h)] or placings
    for opener, other, red_holders in product(openers, others, placings):
        state = base.copy()
        state.opener, state.opening_threes = opener, 1 + (opener == other)
        for seat in (opener, other):
            state.dealt[seat] += THREE * (seat in hidden)
        for seat in red_holders:
            state.dealt[seat] += RED_TEN
        yield state


def add_red_tens(state: SasakiState, view: Any) -> None:
    """Those that the view knows other seats to have been dealt."""
    team = seat_list("red_team", view.red_team)
    tens = 2 if view.teams_known and len(team) == 1 else 1
    for seat in team - {view.seat}:
        state.dealt[seat] += max(0, tens - red_tens_in(state.dealt[seat])) * RED_TEN


def _is_run(game: Game, move: Any) -> bool:
    text = move[1] if isinstance(move, list | tuple) else move
    try:
        return game.action_name(game.to_action(text)) == "run"
    except BadInput:
        return False  # the replay reports it, with the move's number


def suits_of_threes(state: SasakiState, random: Random | None = None) -> list[list[str]]:
    """By seat, with the opening threes first. With `random`, as a shuffle might have dealt them."""
    opener, both = int(state.opener), state.opening_threes == 2
    holders = [seat for seat in range(SEATS) for _ in range(count_of(state.dealt[seat], 0))]
    holders.remove(opener)
    plain = list("DC")
    if random:
        random.shuffle(holders)
        random.shuffle(plain)
    second = next(seat for seat in holders if (seat == opener) == both)
    holders.remove(second)
    dealt = list(zip([opener, second, *holders], [*opening_suits(state), *plain], strict=True))
    return [[suit for holder, suit in dealt if holder == seat] for seat in range(SEATS)]


def hands_with_suits(state: SasakiState) -> list[str]:
    """Suits that give this set-up. A state keeps only what they decide, so they are made up."""
    dealt = state.dealt.tolist()
    hands = [[f"3{suit}" for suit in suits] for suits in suits_of_threes(state)]
    for index, letter in enumerate(LETTERS[1:], 1):
        holders = [seat for seat in range(SEATS) for _ in range(count_of(dealt[seat], index))]
        suits = {"T": "SC", "R": RED_SUITS}.get(letter, SUITS)
        for seat, suit in zip(holders, suits, strict=True):
            hands[seat].append(letter.replace("R", "T") + suit)
    return [" ".join(hand) for hand in hands]
