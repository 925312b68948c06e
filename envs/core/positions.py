"""Positions: deals that begin in the middle of play, without the moves that led there."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import numpy.typing as npt

from envs.checks.errors import BadInput, brief, whole_number
from envs.core.game_text import GameText
from envs.core.notation import Card, as_text, refuse_repeats
from envs.engine import runner
from envs.engine.cards import count_of, holds, total, without
from envs.engine.state import NONE, PLAY, State, unseen_by
from envs.native.arrays import BoolArray, Int64Array
from envs.native.records import AT_START

Keys = Mapping[str, Any]
KEYS = ("turn", "cards_left", "unseen", "played", "shown", "to_beat", "to_beat_seat")


def is_position(deal: Keys) -> bool:
    return "turn" in deal


def number_in(given: Keys, key: str, lowest: int, highest: int, default: int | None = None) -> int:
    if given.get(key) is None and default is None:
        raise BadInput(f'this position needs "{key}"')
    value = default if given.get(key) is None else given[key]
    return whole_number(key, value, lowest, highest)


class Piles:
    """The cards that a position names, which together must fit one deck."""

    def __init__(self, game: GameText) -> None:
        self.game, self.named, self.cards = game, dict[str, int](), list[Card]()

    def read(self, what: str, text: object) -> list[Card]:
        try:
            return self.game.read_cards(text)
        except BadInput as error:
            raise BadInput(f"{what} {brief(text)}: {error}") from None

    def take(self, what: str, text: object) -> int:
        cards = self.read(what, text)
        self.cards += cards
        refuse_repeats(self.cards)
        return self.add(what, self.game.pack(cards))

    def add(self, what: str, cards: int) -> int:
        surplus = without(cards, self.rest)
        self.named[what] = cards
        if surplus:
            game = self.game
            letters = [index for index in range(len(game.letters)) if count_of(surplus, index)]
            raise BadInput("; ".join(map(self._too_many, letters)))
        return cards

    def _too_many(self, letter: int) -> str:
        found = {what: count_of(cards, letter) for what, cards in self.named.items()}
        places = " and ".join(f"{count} in {what}" for what, count in found.items() if count)
        most = count_of(self.game.tables.deck, letter)
        return (
            f"the deck has {most} of the card {self.game.letters[letter]}, but there are {places}"
        )

    @property
    def rest(self) -> int:
        return int(self.game.tables.deck - sum(self.named.values()))


class Positions:
    """One game's positions, to and from a deal's keys. A subclass adds the game's own keys."""

    keys: tuple[str, ...] = KEYS

    def __init__(self, game: Any) -> None:
        self.game = game  # the `Game` that holds this object

    # What a game may add.

    def open_hands(self, given: Keys) -> dict[int, Any]:
        """The hands that lie face up, as text by seat, where the game's own keys give them."""
        return {}

    def read_own(self, state: Any, given: Keys) -> None:
        """Set the game's own fields, and check what its rules ask. The shared ones are set."""
        self.check_sizes(state, [self.game.hand_size] * self.game.seats)

    def describe_own(self, state: Any) -> dict[str, Any]:
        """The keys from which `read_own` gives the state's start again."""
        return {}

    def assumptions(self, given: Keys, state: Any) -> list[str]:
        """Sentences on the defaults that stand for facts which could have been otherwise."""
        return []

    def setups(self, rules: Keys, given: Keys) -> Iterator[State]:
        """As `Game.setups`."""
        yield self.setup(rules, given)

    def complete(self, state: Any, view: Any) -> None:
        """As `Game.complete_setup`."""

    def forget(self, states: Any) -> None:
        """Make the game's own fields, over many rows, what `read_own` would give."""

    def attributed(self, played: Any) -> Any:
        """Of the cards that each seat played, those of which every position names the player."""
        return np.zeros_like(played)

    # From a deal's keys.

    def setup(self, rules: Keys, given: Keys) -> Any:
        """The `State` at the position. A hand of `None` gets only the cards that it has shown."""
        game, piles = self.game, Piles(self.game)
        state, texts = game.blank_state(rules), game.hands_given(given)
        state.from_position, state.phase, state.top, state.top_seat = 1, PLAY, NONE, NONE
        state.turn = number_in(given, "turn", 0, game.seats - 1)
        hidden = [seat for seat, text in enumerate(texts) if text is None]
        state.hand = [
            0 if text is None else piles.take(f"seat {seat}'s hand", text)
            for seat, text in enumerate(texts)
        ]
        self._read_counts(state, given, hidden)
        for seat, text in [*self.by_seat(given, "shown"), *self.open_hands(given).items()]:
            self.show(state, seat, game.pack(piles.read(f"seat {seat}'s shown cards", text)))
        self._read_others(state, given, hidden, piles)
        self._read_top(state, given)
        self._check_shown(state, hidden)
        self.read_own(state, given)
        self._check_turn(state)
        self._check_shown(state, hidden)  # the game's own keys may show more
        state.hand[hidden] = state.shown[hidden]
        self._begin_here(state)
        game.replay(state)
        return state

    def setup_of_view(self, view: Any, held: Sequence[int]) -> State:
        """`held` has the cards that each seat has played since, and the viewer's hand with them."""
        if not isinstance(view.start, Mapping):
            raise BadInput(f"a view's start must be a position, not {brief(view.start)}")
        state = self.setup(view.rules, view.start)
        known = [seat for seat, hand in enumerate(view.start["hands"]) if hand is not None]
        if known != [view.seat]:
            raise BadInput("a view's start has its own hand, and no other")
        more = list(map(without, held, state.hand.tolist()))
        too_many = total(state.hand + more) > state.cards_left
        is_own = held[view.seat] == state.hand[view.seat]
        if too_many.any() or not (is_own and holds(self.unseen(state), sum(more))):
            raise BadInput("the view's hand and history do not fit its start")
        state.dealt += more
        self.complete(state, view)
        return state

    def unseen(self, state: State) -> int:
        """The cards that are neither played nor in a hand that the state has."""
        return int(unseen_by(state, 0, self.game.tables.deck) - state.hand[1:].sum())

    @staticmethod
    def show(state: State, seat: int, cards: int) -> None:
        state.shown[seat] += without(cards, int(state.shown[seat]))

    def check_sizes(self, state: State, most: Sequence[int]) -> None:
        for seat, (left, played) in enumerate(zip(state.cards_left, state.played, strict=True)):
            if left + total(int(played)) > most[seat]:
                before = f" after playing {self.game.spell(played)}" * bool(played)
                raise BadInput(f"seat {seat} has {left} cards{before}, and is dealt {most[seat]}")

    def by_seat(self, given: Keys, key: str) -> list[tuple[int, Any]]:
        values = [None] * self.game.seats if given.get(key) is None else given[key]
        if not isinstance(values, list | tuple) or len(values) != self.game.seats:
            raise BadInput(f"{key} must be a list with one entry a seat, not {brief(values)}")
        return [(seat, value) for seat, value in enumerate(values) if value is not None]

    def _read_counts(self, state: State, given: Keys, hidden: list[int]) -> None:
        counts, deck = dict(self.by_seat(given, "cards_left")), total(self.game.tables.deck)
        for seat, hand in enumerate(state.hand.tolist()):
            if seat in hidden and seat not in counts:
                raise BadInput(f'seat {seat}\'s hand is not given, so add its size to "cards_left"')
            left = whole_number("cards_left", counts.get(seat, total(hand)), 0, deck)
            if seat not in hidden and left != total(hand):
                cards = f"{self.game.spell(hand)!r} has {total(hand)} cards"
                raise BadInput(f"seat {seat}'s hand {cards}, and cards_left says {left}")
            state.cards_left[seat] = left

    def _read_others(self, state: State, given: Keys, hidden: list[int], piles: Piles) -> None:
        """Tell the cards in hidden hands from those that are gone."""
        played, needed = given.get("played"), int(state.cards_left[hidden].sum())
        if isinstance(played, list | tuple) and len(played) == self.game.seats:
            for seat, text in self.by_seat(given, "played"):
                state.played[seat] = piles.take(f"seat {seat}'s played cards", text)
        elif played is not None:
            state.gone = piles.take("played", played)
        if given.get("unseen") is not None:
            what, unseen = "unseen has", piles.take("unseen", given["unseen"])
            face_up = [s for s in hidden if total(int(state.shown[s])) == state.cards_left[s]]
            if total(unseen) + state.cards_left[face_up].sum() == needed:  # they are not unseen
                unseen += piles.add("the open hand", int(state.shown[face_up].sum()))
        elif needed and played is None:
            raise BadInput('with a hand of null, a position needs "unseen" or "played"')
        else:
            what, unseen = "played leaves", piles.add("unseen", piles.rest if needed else 0)
        if total(unseen) != needed:
            cards = f"{total(unseen)} cards, {self.game.spell(unseen)!r}"
            hint = ". The play to beat counts as played" * bool(given.get("to_beat"))
            raise BadInput(f"{what} {cards}, but the hands that are not given have {needed}{hint}")
        state.gone += piles.rest

    def _read_top(self, state: State, given: Keys) -> None:
        game, top = self.game, given.get("to_beat")
        if top is None or (isinstance(top, str | list | tuple) and not top):
            if given.get("to_beat_seat") is not None:
                raise BadInput('"to_beat_seat" needs "to_beat": leave both out for a lead')
            return
        try:
            state.top = game.action_id(as_text(top))
        except BadInput as error:
            raise BadInput(f"to_beat: {error}") from None
        if not game.move_cards[state.top]:
            raise BadInput(f"to_beat is the top play's cards, not {brief(top)}")
        seat = state.top_seat = number_in(given, "to_beat_seat", 0, game.seats - 1)
        laid = without(int(game.move_cards[state.top]), int(state.played[seat]))
        if not holds(state.gone, laid):
            lacking = game.spell(without(laid, state.gone))
            raise BadInput(f"seat {seat} cannot have played {brief(top)}: {lacking} is elsewhere")
        state.gone -= laid
        state.played[seat] += laid

    def _check_turn(self, state: State) -> None:
        """The seats between the top play's owner and the seat on turn have passed."""
        turn, owner, seats = state.turn, state.top_seat, self.game.seats
        if not state.cards_left[turn]:
            raise BadInput(f"seat {turn} has no cards, so it cannot be on turn")
        if np.count_nonzero(state.cards_left) < 2:
            raise BadInput(f"only seat {turn} has cards, so the deal is over")
        if state.phase == PLAY and turn == owner:
            raise BadInput(f'all have passed on seat {turn}\'s play, so leave "to_beat" out')
        if state.phase == PLAY and owner != NONE:
            between = (owner + np.arange(1, (turn - owner) % seats)) % seats
            state.passes = int(np.count_nonzero(state.cards_left[between]))

    def _check_shown(self, state: State, hidden: list[int]) -> None:
        unseen, spell = self.unseen(state), self.game.spell
        for seat, shown in enumerate(state.shown.tolist()):
            if lacking := without(shown, unseen if seat in hidden else int(state.hand[seat])):
                raise BadInput(f"seat {seat} should hold {spell(lacking)}, which is elsewhere")
            if total(shown) > state.cards_left[seat]:
                raise BadInput(f"seat {seat} has too few cards left to hold {spell(shown)}")
            unseen -= shown * (seat in hidden)

    @staticmethod
    def _begin_here(states: State) -> None:
        states.from_position, states.dealt = 1, states.hand + states.played
        for name in states.kept:
            setattr(states, AT_START + name, getattr(states, name))

    # To a deal's keys.

    def describe(self, state: Any) -> dict[str, Any]:
        """The position at which a deal began. An information state gives what its seat knows."""
        game, played, viewer = self.game, state.start_played.tolist(), state.viewer
        hands = [without(*pair) for pair in zip(state.dealt.tolist(), played, strict=True)]
        texts = [game.spell(h) if viewer in (NONE, seat) else None for seat, h in enumerate(hands)]
        keys: dict[str, Any] = {"turn": state.start_turn, "hands": tuple(texts)}
        if viewer != NONE:
            keys["cards_left"] = tuple(state.start_cards_left.tolist())
            keys["unseen"] = game.spell(game.tables.deck - state.gone - sum(played) - hands[viewer])
        if state.start_top != NONE:
            keys["to_beat"] = game.action_name(state.start_top)
            keys["to_beat_seat"] = state.start_top_seat
        for key, cards in (("played", played), ("shown", state.start_shown.tolist())):
            if any(cards):
                keys[key] = tuple(map(game.spell, cards))
        return keys | self.describe_own(state)

    def is_setup(self, state: State) -> bool:
        """Whether an untrusted state begins at a position that some keys could give."""
        try:
            keys = self.describe(state)
            again = self.setup(self.game.rules_of(state), keys)
        except (BadInput, IndexError):
            return False
        size = state.setup_size
        return None not in keys["hands"] and np.array_equal(state.row[:size], again.row[:size])

    # From running deals.

    def cut(self, rows: Int64Array, deals: npt.ArrayLike, keep_played: npt.ArrayLike) -> Int64Array:
        """A copy of some states, in which the marked ones that are in card play begin anew."""
        game, rows = self.game, rows.copy()
        every = game.state_class(rows)
        keeps = _flags("keep_played", keep_played, len(rows))
        marked = _flags("deals", deals, len(rows)) & ((every.phase == PLAY) | (every.top != NONE))
        states = game.state_class(rows[marked])
        is_owner = np.arange(game.seats) == states.top_seat[:, None]
        top: Any = game.move_cards[states.top, None] * is_owner
        known = top + without(self.attributed(states.played), top)
        known = np.where(keeps[marked, None], states.played, known)
        states.gone += (states.played - known).sum(1)
        states.played = known
        self.forget(states)
        self._begin_here(states)
        runner.restart_each(game.tables, states.row)
        rows[marked] = states.row
        return rows


def _flags(name: str, values: npt.ArrayLike, count: int) -> BoolArray:
    flags = np.asarray(values)
    if flags.dtype != bool or flags.shape not in ((), (count,)):
        raise BadInput(f"{name} must be True, False, or one of those for each of {count:,} deals")
    return np.broadcast_to(flags, count)
