"""Deals on file to and from states, also where one person's knowledge leaves gaps."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from envs.checks.errors import BadInput, IllegalMove, brief, whole_number
from envs.core.game import Game
from envs.core.positions import is_position
from envs.core.view import HistoryEntry, View, as_lists
from envs.engine.cards import holds, total, without
from envs.engine.state import NONE, OVER, PASS, PLAY, State, sits_out
from envs.games.registry import get_game
from envs.records.deal_files import FORMAT, Deal, checked, placed, read_deal
from envs.records.views import is_view, read_view


def record_of(game: Game, state: State) -> dict[str, Any]:
    describe = game.positions.describe if state.from_position else game.describe_setup
    record = {
        "format": FORMAT,
        "game": game.name,
        "rules": game.changed_rules(game.rules_of(state)),
        **as_lists(describe(state)),
        "moves": [game.action_name(move) for move in game.moves_of(state).tolist()],
    }
    if state.phase == OVER:
        record["scores"] = state.score.tolist()
    return record


class _Reconstruction:
    """One set-up played through a record's moves. A hidden hand gains each card as it is played."""

    def __init__(self, game: Game, setup: State, hidden: list[bool]) -> None:
        self.game, self.state, self.hidden = game, setup, hidden
        self.moves_done = 0
        game.replay(setup)

    def follow(self, moves: list[Any], literally: bool) -> None:
        """Unless `literally`, a `[seat, move]` leaves out the passes before it."""
        is_plain = not any(self.hidden) and all(isinstance(move, str) for move in moves)
        if is_plain and self._plays_as_written(moves):
            return
        for number, written in enumerate(moves, 1):
            try:
                if isinstance(written, str):
                    self._play(self.game.to_action(written))
                else:
                    seat = whole_number("its seat", written[0], 0, self.game.seats - 1)
                    if not literally:
                        self._play_when_able(seat, self.game.to_action(written[1]))
                    elif seat == self.state.turn:
                        self._play(self.game.to_action(written[1]))
                    else:
                        raise IllegalMove(f"seat {self.state.turn} is on turn")
            except BadInput as error:
                raise IllegalMove(f"move {number}, {brief(written)}: {error}") from None
            self.moves_done = number

    def _plays_as_written(self, moves: list[Any]) -> bool:
        """The common case, in one call of a kernel."""
        try:
            actions = np.array([self.game.action_id(move) for move in moves], np.int64)
        except BadInput:
            return False
        trial = self.state.copy()
        if not self.game.replay(trial, actions):
            return False
        self.state = trial
        return True

    def pass_until_turn(self, seat: int) -> None:
        """Up to a choice, or a pass that is said aloud. Nobody passes a lead, or ends the deal."""
        written = self.state.copy()
        while not (self.state.turn == seat and (self._is_spoken() or self._has_choice())):
            if not self.game.try_move(self.state, PASS):
                break
        if self.state.phase == OVER:
            self.state = written

    def _is_spoken(self) -> bool:
        return self.game.phases[self.state.phase] in self.game.spoken_phases

    def _has_choice(self) -> bool:
        seat = self.state.turn
        return bool(np.count_nonzero(self.game.look(self.state, seat)[2]) > 1)

    def _play(self, move: int) -> None:
        trial, seat = self.state.copy(), self.state.turn
        if trial.phase != OVER and self.hidden[seat]:
            usable = int(trial.hand[seat]) - self.game.reserved_cards(trial)
            needed = without(int(self.game.move_cards[move]), usable)
            if not holds(self.game.unplaced_cards(trial), needed):
                raise IllegalMove(f"seat {seat} cannot hold those cards: they are elsewhere")
            if total(int(trial.hand[seat]) + needed) > trial.cards_left[seat]:
                raise IllegalMove(f"seat {seat} has too few cards left for that")
            trial.dealt[seat] += needed
            trial.hand[seat] += needed
        if not self.game.try_move(trial, move):
            is_short = trial.phase != OVER and total(int(trial.hand[seat])) < trial.cards_left[seat]
            if is_short and not self.hidden[seat]:
                raise IllegalMove(self.game.missing_knowledge(trial, seat))
            raise self.game.illegal(trial, move)
        self.state = trial

    def _play_when_able(self, seat: int, move: int) -> None:
        refusal = None
        while self.state.phase != OVER:
            # A person who writes a pass means a turn or a real choice, not a forced "no claim".
            meant = self.state.turn == seat and (
                move != PASS
                or self.state.phase == PLAY
                or self.state.top == NONE
                or self._might_choose()
            )
            if meant:
                try:
                    return self._play(move)
                except IllegalMove as error:
                    in_its_phase = self.state.phase == PLAY or not self.game.move_cards[move]
                    refusal = refusal or (error if in_its_phase else None)
            if not self.game.try_move(self.state, PASS):
                break
        over = self.state.phase == OVER
        raise refusal or IllegalMove(
            "the deal is over" if over else f"seat {self.state.turn} must lead first"
        )

    def _might_choose(self) -> bool:
        seat = self.state.turn
        trial = self.state.copy()
        if self.hidden[seat]:
            trial.hand[seat] += self.game.unplaced_cards(trial)
        return bool(np.count_nonzero(self.game.look(trial, seat)[2]) > 1)


class _Fit(NamedTuple):
    game: Game
    attempts: list[_Reconstruction]  # one for each set-up that the moves allow
    literal: bool  # whether every step is written out


def implied_rules(game: Game, record: Mapping[str, Any]) -> dict[str, Any]:
    return {} if is_position(record) else game.implied_rules(record)


def _missing_knowledge(game: Game, state: State, seat: int) -> str | None:
    return None if state.from_position else game.missing_knowledge(state, seat)


def _fitting(record: Mapping[str, Any], to_play: bool = False) -> _Fit:
    game = get_game(record["game"])
    game = game.for_rules(rules := game.rules(implied_rules(game, record) | record["rules"]))
    from_the_deal = not is_position(record)
    setups = list((game if from_the_deal else game.positions).setups(rules, record))
    for setup in setups if to_play and from_the_deal else ():
        game.fill_in(setup, record)
    hidden = [hand is None for hand in record["hands"]]
    tagged = [not isinstance(move, str) for move in record["moves"]]
    failures = []
    for literally in (True, False) if all(tagged) else (False, True) if any(tagged) else (True,):
        fitting = []
        for setup in setups:
            attempt = _Reconstruction(game, setup.copy(), hidden)
            try:
                attempt.follow(record["moves"], literally)
                fitting.append(attempt)
            except IllegalMove as error:
                failures.append(((attempt.moves_done, not literally), error))
        if fitting and from_the_deal:
            game.check_outcome(fitting[0].state, record)
            seen = game.rules_seen(fitting[0].state, record)
            if seen.keys() - record["rules"].keys():
                return _fitting({**record, "rules": seen | record["rules"]}, to_play)
        if fitting:
            return _Fit(game, fitting, literally)
    raise max(failures, key=lambda failure: failure[0])[1]


def state_of(deal: Deal) -> tuple[Game, State]:
    """The state after a deal's moves. Every hand must be known."""
    record = checked(deal)
    with placed(record):
        if None in get_game(record["game"]).hands_given(record):
            raise BadInput("every hand must be given to play a deal")
        game, fitting, _ = _fitting(record, to_play=True)
    return game, fitting[0].state


def state_known_to(record: Mapping[str, Any], seats: Sequence[int]) -> State:
    """A state after a checked deal's moves, which is true to all that `seats` know.

    A hand that is not given holds only the cards that it must.
    """
    game, fitting, _ = _fitting(record, to_play=True)
    states = [attempt.state for attempt in fitting]
    for seat in seats if None in record["hands"] else ():
        _agreed_view(game, states, seat)
    return states[0]


def _viewer(game: Game, record: Mapping[str, Any], state: State) -> int:
    visible = [seat for seat, hand in enumerate(record["hands"]) if hand is not None]
    playing = [seat for seat in range(game.seats) if not sits_out(state, seat)]
    if record.get("seat") is not None:
        seat = whole_number("seat", record["seat"], 0, game.seats - 1)
    elif set(playing) <= set(visible):
        seat = max(state.turn, playing[0])
    elif len(known := set(playing) & set(visible)) == 1:
        seat = known.pop()
    else:
        raise BadInput('add "seat", to say whose view it is')
    if seat not in visible:
        raise BadInput(f"the view is seat {seat}'s, so its hand must be given")
    return seat


def _agreed_view(game: Game, states: list[State], seat: int) -> View:
    missing = _missing_knowledge(game, states[0], seat)
    if missing:
        raise BadInput(missing)
    first, *others = (game.view(state, seat) for state in states)
    for other in others:
        for key in game.setup_keys:
            if getattr(first, key, None) != getattr(other, key, None):
                raise BadInput(f'seat {seat} would know "{key}" by now: add it to the deal')
        if other != first:
            raise BadInput("the moves can be read in more than one way: write out the passes")
    return first


class Position(NamedTuple):
    view: View
    assumed_passes: tuple[HistoryEntry, ...] = ()  # after the deal's last move
    unused_keys: tuple[str, ...] = ()  # those that tell more than the seat has seen
    assumptions: tuple[str, ...] = ()  # sentences on the defaults that a position was given


def view_from(deal: Deal) -> View:
    """One seat's view after a deal's moves, from that seat's knowledge alone.

    With a hidden hand, or passes left out, it is the view at the seat's next turn. It also reads
    what `View.to_dict` gives.
    """
    return position_in(deal, at_turn=False).view


def position_in(deal: Deal, at_turn: bool = True) -> Position:
    """As `view_from`, but `at_turn` goes on to the seat's turn in a whole deal too."""
    record = read_deal(deal, views=True) if isinstance(deal, str | Path) else deal
    if is_view(record):
        with placed(record):
            return Position(read_view(record))
    record = checked(record)
    with placed(record):
        game, fitting, literal = _fitting(record)
        seat, written = _viewer(game, record, fitting[0].state), fitting[0].state.steps
        goes_on = at_turn or None in record["hands"]
        for attempt in fitting if record["moves"] or not is_position(record) else ():
            if not literal or (goes_on and attempt.state.turn != seat):
                attempt.pass_until_turn(seat)
        view = _agreed_view(game, [attempt.state for attempt in fitting], seat)
    if is_position(record):
        assumptions = game.positions.assumptions(record, fitting[0].state)
        return Position(view, view.history[written:], (), tuple(assumptions))
    unused = (key for key in game.setup_keys if _is_unseen(record.get(key), getattr(view, key, 0)))
    return Position(view, view.history[written:], tuple(unused))


def _is_unseen(given: Any, seen: Any) -> bool:
    if given and isinstance(seen, tuple):
        return not set(given) <= set(seen)
    return given is not None and seen is None


def replay(
    deal: Deal, *, on_gap: Callable[[int, str], object] | None = None
) -> Iterator[tuple[View, str]]:
    """Each step of a deal, forced ones too: the mover's view, and its move.

    Steps of a seat whose hand is not given are left out. A step whose view needs a key that the
    deal lacks is an error, unless `on_gap` is given: that gets the seat and what to add, instead.
    """
    record = checked(deal)
    with placed(record):
        game, fitting, _ = _fitting(record)
        moves = game.moves_of(fitting[0].state).tolist()
        states = [attempt.state.copy() for attempt in fitting]
        for state in states:
            game.replay(state)
        for move in moves:
            if record["hands"][seat := states[0].turn] is not None:
                if on_gap and (missing := _missing_knowledge(game, states[0], seat)):
                    on_gap(seat, missing)
                else:
                    yield _agreed_view(game, states, seat), game.action_name(move)
            for state in states:
                game.play(state, move)
