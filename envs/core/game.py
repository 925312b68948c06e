"""A game as one object. Nothing outside a game's own folder asks which game it is."""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from functools import cache, cached_property, lru_cache
from typing import Any

import numpy as np

from envs.checks.errors import BadInput, brief, whole_number
from envs.core.fingerprint import fingerprint
from envs.core.game_text import GameText
from envs.core.notation import Card, refuse_repeats
from envs.core.positions import Positions, is_position
from envs.core.view import HistoryEntry, Start, View
from envs.encoding import observing, v0
from envs.encoding.layout import Layout
from envs.engine import runner
from envs.engine.cards import GUARD, holds, total
from envs.engine.options import Option, Rules, checked_rules
from envs.engine.state import (
    NONE,
    OVER,
    InformationState,
    State,
    logged_move,
    logged_phase,
    logged_seat,
    unseen_by,
)
from envs.native.arrays import BoolArray, Float64Array, Generators, Int8Array, Int64Array
from envs.native.compiler import bound

FIRST_ROW, NO_MOVES = np.zeros(1, np.int64), np.empty(0, np.int64)
INT8 = np.dtype(np.int8)


def known(value: int) -> int | None:
    return None if value == NONE else int(value)


@cache
def instance_of(game: type["Game"]) -> "Game":
    """The only one, so that games compare by identity, in copies and pickles too."""
    return game()


class Game(GameText):
    """A game's rules, notation and array layouts. `envs.get_game` gives one by name."""

    name: str
    version = 0  # of the action ids and the observation's layout
    presets: Mapping[str, Mapping[str, Any]] = {}  # sets of options, by name
    state_class: type[Any]  # its `State`
    view_class: type[View]
    positions_class = Positions
    phases: tuple[str, ...] = ("over", "play")
    roles: tuple[str, ...] = ("player",)
    hand_size: int
    needs_suits = False  # in a hand as dealt
    observation_layout: Layout
    secret_layout = Layout()  # what its `reveal` writes
    setup_keys: tuple[str, ...] = ()  # a deal file's keys for what the hands and moves do not show
    shuffle_keys: tuple[str, ...] = ()  # those of them that a random deal can take
    side_letter: int | None = None  # where sides are secret: the letter whose holders are one side
    has_sides = False  # or else each seat plays for itself
    fixed_sides: Mapping[str, Any] = {}  # the options under which the cards alone decide the sides
    fingerprint_words: Mapping[str, int] = {}  # these two never change: see `fingerprint.py`
    fingerprint_bits: Mapping[str, int] = {}

    def __init__(self) -> None:
        super().__init__()
        self.seats: int = self.tables.seats
        self.all_options = [f for f in self.state_class.fields.values() if isinstance(f, Option)]
        self.options = tuple(option for option in self.all_options if option.since <= self.version)
        self._preset = [Option(("none", *self.presets), name="preset")] if self.presets else []
        self.positions = self.positions_class(self)
        self.state_size: int = self.state_class.size
        self.longest_deal: int = self.state_class.longest_deal
        self._entry = lru_cache(1 << 16)(self._read_entry)  # most of a View's cost
        self._recent_hands = lru_cache(4)(self._hands)  # each of a deal's checks asks for them
        self.observation_size = self.observation_layout.size
        self.move_layout = v0.move_layout(self.tables, len(self.kinds))
        self.history_layout = v0.history_layout(self.tables, len(self.phases), len(self.kinds))
        self.hidden_layout = v0.hidden_layout(self.tables, self.secret_layout)

    def __reduce__(self) -> tuple[Any, tuple[type["Game"]]]:
        return instance_of, (type(self),)

    # What a game may add: its set-up, to and from a deal's keys.

    def setups(self, rules: Rules, given: Mapping[str, Any]) -> Iterator[State]:
        """The set-ups that fit a deal's keys. A hand of `None` gets only the cards that it must."""
        state = self.blank_state(rules)
        state.dealt[:] = [self.pack(hand or ()) for hand in self.hands_of(given)]
        yield state

    def describe_setup(self, state: Any) -> dict[str, Any]:
        """The keys from which `setups` gives this deal again."""
        return {"hands": list(map(self.spell, state.dealt))}

    def fits_hands(self, state: Any) -> bool:
        """Whether the game's own set-up fields fit the hands dealt."""
        return True

    def complete_setup(self, state: Any, view: Any) -> None:
        """Add what the view's history needs in order to replay. `dealt` has the known cards."""

    def prepare_shuffle(self, blank: Any, given: Mapping[str, Any]) -> None:
        """Add what `given` asks of a random deal."""

    def fill_in(self, state: Any, given: Mapping[str, Any]) -> None:
        """Give a set-up the defaults that it needs to be played. A View is made without them."""

    def implied_rules(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Options that a deal's other keys show, where its rules do not name them."""
        return {}

    def rules_seen(self, state: Any, given: Mapping[str, Any]) -> dict[str, Any]:
        """As `implied_rules`, for those that show only once the moves are played."""
        return {}

    def check_outcome(self, state: Any, given: Mapping[str, Any]) -> None:
        """Refuse a deal whose keys and moves disagree."""

    def missing_knowledge(self, state: Any, seat: int) -> str | None:
        """What `seat` would know by now that a partial set-up left out."""
        return None

    def spare_cards(self, state: Any) -> dict[str, str]:
        """The piles that were dealt to no seat, by name."""
        return {}

    def reserved_cards(self, state: Any) -> int:
        """Cards that the seat on turn holds but may not play now."""
        return 0

    def unplaced_cards(self, state: Any) -> int:
        """Cards to which a partial set-up has given no place."""
        return int(self.tables.deck - state.dealt.sum() - state.gone)

    def view_fields(self, info: Any) -> dict[str, Any]:
        """The game's own fields of a View."""
        return {}

    def compact_actions(self) -> Any:
        """A smaller set of actions, for a game whose own is too large for some trainers."""
        return None

    # What a game may add: its sides and stakes. `states` are rows, as `Batch.states` has them.

    def deals_sides(self, options: Mapping[str, object]) -> bool:
        """Whether the cards alone decide the sides, under these rules."""
        return self.has_sides and self.fixed_sides.items() <= self.rules(options).items()

    def sides(self, states: Int64Array) -> BoolArray:
        """Whether each seat is on the side that the deal singles out, as deals × seats."""
        return np.zeros((len(states), self.seats), bool)

    def role_indices(self, states: Int64Array) -> Int64Array:
        """Each seat's index in `roles`, as deals × seats."""
        return np.zeros((len(states), self.seats), np.int64)

    def stakes(self, states: Int64Array) -> Int64Array:
        """The public multiplier of each deal's scores so far."""
        return np.ones(len(states), np.int64)

    def seat_stakes(self, states: Int64Array) -> Float64Array:
        """`stakes` as deals × seats, for a game in which they can differ by seat."""
        return np.outer(self.stakes(states), np.ones(self.seats))

    def sides_shown(self, states: Int64Array) -> BoolArray:
        """Whether everyone has seen each deal's sides."""
        return np.asarray(self.sides(states).any(1))

    def count_sides(self, infos: Int64Array) -> Float64Array:
        """The chance of each entry of `sides`, from the cards that the viewer has seen."""
        return self.sides(infos).astype(np.float64)

    def with_sides_swapped(self, info: Any, a: int, b: int) -> InformationState | None:
        """The same but for the known sides of two other seats, if the game has such a position."""
        return None

    # Options and versions.

    def versions(self) -> Sequence["Game"]:
        """Every version of this game. They share a state, and each adds to the one before."""
        return (self,)

    def for_rules(self, *rule_sets: Mapping[str, object]) -> "Game":
        """This version if it has all these rules, or else the lowest that does."""
        return self.with_options({name for rules in rule_sets for name in self.rules(rules)})

    def with_options(self, names: Container[str]) -> "Game":
        # As `for_rules`, whatever their values. A View's rules name all the options of its version.
        since = max((o.since for o in self.all_options if o.name in names), default=0)
        return self.versions()[since] if since > self.version else self

    def spelled_out(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """Some options, with a preset replaced by what it stands for. One named beside it wins."""
        given = dict(options)
        if not self.presets or (preset := given.pop("preset", None)) is None:
            return given
        return {**self.presets.get(self._preset[0].checked(preset), {}), **given}

    def rules(self, options: Mapping[str, object]) -> Rules:
        """Check some options, and add the defaults of the rest that `for_rules` has."""
        full = checked_rules([*self.all_options, *self._preset], self.spelled_out(options))
        game = self.with_options(self.changed_rules(full))
        return Rules({option.name: full[option.name] for option in game.options})

    def rules_of(self, state: State) -> Rules:
        return Rules({o.name: o.values_by_code[getattr(state, o.name)] for o in self.options})

    def changed_rules(self, rules: Mapping[str, Any]) -> dict[str, Any]:
        """Those of a full set of options that are not at their defaults."""
        options = (o for o in self.all_options if rules.get(o.name, o.default) != o.default)
        return {option.name: rules[option.name] for option in options}

    def own_rules(self, options: Mapping[str, object]) -> Rules:
        # As `rules`, but it refuses those of a later version.
        rules = self.rules(options)
        for name, value in self.changed_rules(rules).items():
            if (later := self.with_options([name])) is not self:
                lacks = f"version {self.version} of {self.title} has no {name}={value!r}"
                raise BadInput(f"{lacks}: that needs version={later.version}")
        return rules

    def rules_text(self, rules: Mapping[str, object] | None = None) -> str:
        """The rules in words, under these options, and the notation."""
        game = self.for_rules(rules := self.rules(rules or {}))
        paragraphs = game.rule_paragraphs(rules) | {"Notation": game.notation}
        return "\n\n".join([self.title, *(f"{k}. {text}" for k, text in paragraphs.items())])

    # Single deals.

    def blank_state(self, options: Mapping[str, object]) -> Any:
        # A `State` that holds nothing but its rules.
        state = self.state_class(np.zeros(self.state_size, np.int64))
        rules = self.own_rules(options)
        for option in self.options:
            setattr(state, option.name, option.codes[rules[option.name]])
        return state

    def state_of(self, values: Mapping[str, Any]) -> Any:
        # From `State.values`, of one deal or many. A field that they lack is blank.
        state = self.state_class(np.tile(self.blank_state({}).row, (*values["phase"].shape, 1)))
        for name, value in values.items():
            if name == "log":
                state.log[..., : value.shape[-1]] = value
            else:
                setattr(state, name, value)
        return state

    def is_setup(self, state: State) -> bool:
        # Whether an untrusted state has a set-up that a shuffle could give.
        hands, deck = state.dealt.tolist(), self.tables.deck
        if any(getattr(state, option.name) not in option.values_by_code for option in self.options):
            return False
        if state.from_position:
            return self.positions.is_setup(state)
        return (
            not any(getattr(state, o.name) for o in self.all_options if o not in self.options)
            and not (state.gone or state.row[state.start_words].any())
            and all(0 <= hand <= deck and not hand & GUARD and holds(deck, hand) for hand in hands)
            and all(total(hand) == self.hand_size for hand in hands)
            and all(holds(deck - sum(hands[:seat]), hands[seat]) for seat in range(self.seats))
            and self.fits_hands(state)
        )

    def hands_given(self, given: Mapping[str, Any]) -> Sequence[Any]:
        hands = given.get("hands")
        if not isinstance(hands, list | tuple) or len(hands) != self.seats:
            raise BadInput(f"hands must be a list of {self.seats} hands, one for each seat")
        return hands

    def hands_of(self, given: Mapping[str, Any], *other_sizes: int) -> list[list[Card] | None]:
        texts = tuple(self.hands_given(given))
        as_text = all(isinstance(text, str | None) for text in texts)
        return (self._recent_hands if as_text else self._hands)(texts, self.hand_size, *other_sizes)

    def _hands(self, texts: tuple[Any, ...], *sizes: int) -> list[list[Card] | None]:
        hands, so_far = list[list[Card] | None](), list[Card]()
        for seat, text in enumerate(texts):
            what = f"seat {seat}'s hand"
            hands.append(None if text is None else self.read_pile(what, text, *sizes))
            so_far += hands[-1] or ()
            if self.needs_suits and not all(card.suit for card in so_far):
                raise BadInput(f"each card in {what} needs its suit, as in '3H 10D TS QC'")
            try:
                refuse_repeats(so_far)
                self.pack(so_far)
            except BadInput as error:
                raise BadInput(f"with {what}, {error}") from None
        return hands

    def start(self, rules: Mapping[str, object], given: Mapping[str, Any]) -> State:
        # A deal with the given hands, before its first move.
        if None in self.hands_given(given):
            raise BadInput("every hand must be given to play a deal")
        if is_position(given):
            return next(self.positions.setups(rules, given))
        state = next(self.setups(self.rules(rules), given))
        self.fill_in(state, given)
        self.replay(state)
        return state

    def deal(self, blank: State, generator: Generators) -> State:
        # A random deal under the rules of `blank`, before its first move.
        state = blank.copy()
        self._deal(self.tables, state.row[None], FIRST_ROW, blank.row[None], generator)
        return state

    def replay(self, state: State, moves: Int64Array = NO_MOVES) -> bool:
        # Go back to the set-up, play `moves` as far as they are legal, and say if all were.
        return runner.replay(self.tables, state.row, moves) == len(moves)

    def try_move(self, state: State, move: int) -> bool:
        return runner.play(self.tables, state.row, move)

    def play(self, state: State, move: int) -> None:
        if not self.try_move(state, move):
            raise self.illegal(state, move)

    def moves_of(self, state: State) -> Int64Array:
        return state.log[: state.steps].astype(np.int64) & logged_move(-1)

    def history(self, state: State) -> tuple[HistoryEntry, ...]:
        return tuple(map(self._entry, state.log[: state.steps].tolist()))

    def _read_entry(self, logged: int) -> HistoryEntry:
        move = self.action_name(logged_move(logged))
        return logged_seat(logged), self.phases[logged_phase(logged)], move

    def fingerprint(self, state: State) -> Int64Array:
        return fingerprint(state, self.fingerprint_words, self.fingerprint_bits)

    # What a seat knows.

    def look(self, state: State, seat: int) -> tuple[InformationState, Int8Array, Int8Array]:
        # One seat's information state, observation and action mask.
        info = state.copy()
        observation, mask = np.empty(self.observation_size, INT8), np.empty(self.num_actions, INT8)
        self._look(self.tables, state.row, seat, info.row, observation, mask)
        return info, observation, mask

    # These three run once a step or a deal in the PettingZoo loop.

    @cached_property
    def _deal(self) -> Callable[..., None]:
        rows = FIRST_ROW[None]
        return bound(runner.deal, self.tables, rows, FIRST_ROW, rows, np.empty(0, np.uint64))

    @cached_property
    def _look(self) -> Callable[..., None]:
        return bound(observing.look, self.tables, NO_MOVES, 0, NO_MOVES, *np.empty((2, 0), INT8))

    @cached_property
    def play_and_look(self) -> Callable[..., int]:
        return bound(observing.play_and_look, self.tables, NO_MOVES, 0, *np.empty((2, 0), INT8))

    def view(self, state: State, seat: int) -> View:
        info, observation, mask = self.look(state, seat)
        legal = np.flatnonzero(mask.view(bool)).tolist()
        observation.flags.writeable = mask.flags.writeable = False
        over = info.phase == OVER
        return self.view_class(
            game=self.name,
            rules=self.rules_of(info),
            seat=int(seat),
            phase=self.phases[info.phase],
            turn=known(info.turn),
            scores=tuple(info.score.tolist()) if over else None,
            hand=self.spell(info.hand[seat]),
            legal_moves=tuple(map(self.action_name, legal)),
            to_beat=None if info.top == NONE else self.action_name(info.top),
            to_beat_seat=known(info.top_seat),
            history=self.history(info),
            cards_left=tuple(info.cards_left.tolist()),
            observation=observation,
            action_mask=mask,
            start=Start(self.positions.describe(info)) if info.from_position else None,
            **self.view_fields(info),
        )

    def information_state(self, view: View) -> InformationState:
        # The one that `view` was made from. Anyone can build a View, so this checks it.
        if not isinstance(view, self.view_class):
            raise BadInput(f"expected a View of {self.title}, not {brief(view, 40)}")
        if (supposed := vars(view).get("_supposed")) is not None:  # its history may not replay
            return self.state_class(supposed.copy())
        seat = whole_number("the view's seat", view.seat, 0, self.seats - 1)
        moves = [self.action_id(move) for _, _, move in view.history]
        held = [0] * self.seats
        held[seat] = self.pack(self.read_cards(view.hand))
        for (player, _, _), move in zip(view.history, moves, strict=True):
            held[whole_number("a seat", player, 0, self.seats - 1)] += int(self.move_cards[move])
            if not holds(self.tables.deck, sum(held)):
                raise BadInput("the view holds more cards than the deck")
        if view.start is None:
            state = self.blank_state(view.rules)
            state.dealt = held
            self.complete_setup(state, view)
        else:
            state = self.positions.setup_of_view(view, held)
        replays = self.replay(state, np.array(moves, np.int64))
        if not replays or total(int(state.hand[seat])) != state.cards_left[seat]:
            raise BadInput("the view's hand and history fit no deal")
        info = self.look(state, seat)[0]
        if not self._shows_only_unseen_cards(info):
            raise BadInput("the view shows cards in other hands that cannot be there")
        return info

    def _shows_only_unseen_cards(self, info: State) -> bool:
        """Drawing the hidden hands relies on it."""
        viewer, unseen = info.viewer, int(unseen_by(info, info.viewer, self.tables.deck))
        for seat in set(range(self.seats)) - {viewer}:
            shown = int(info.shown[seat])
            if not holds(unseen, shown) or total(shown) > info.cards_left[seat]:
                return False
            unseen -= shown
        return True
