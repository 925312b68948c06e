"""Dou Dizhu's own part of a position."""

from typing import Any

import numpy as np

from envs.checks.errors import BadInput, brief, whole_number
from envs.core.positions import Keys, Positions, number_in
from envs.core.text import listed
from envs.engine import hooks
from envs.engine.cards import at_least, count_of, holds, one, total, without
from envs.engine.state import NONE, played_by_all
from envs.games.doudizhu.calls import KITTY_SIZE, next_seat
from envs.games.doudizhu.moves import BOMB, HAND_SIZE, JOKERS, ROCKET, SEATS, DoudizhuTables
from envs.games.doudizhu.state import APP, ROBBING, DoudizhuState
from envs.native.compiler import implements

LARGEST_HAND = HAND_SIZE + KITTY_SIZE
OFTEN = 2  # plays by the landlord: a spring tells no higher counts apart
PLAYED_OFTEN = 'Assumed that the landlord has played twice or more. If not, add "landlord_plays".'


@implements(hooks.resume, DoudizhuTables)
def resume(tables: DoudizhuTables, state: DoudizhuState) -> None:
    if state.top != NONE:
        state.last_play[state.top_seat] = tables.moves[state.top].cards
        state.just_passed = state.passes << next_seat(state.top_seat)


class DoudizhuPositions(Positions):
    keys = (*Positions.keys, "landlord", "bid", "bombs", "kitty", "landlord_plays")
    keys += ("factors", "open_hand")

    def open_hands(self, given: Keys) -> dict[int, Any]:
        if isinstance(cards := given.get("open_hand"), bool | None):
            return {}
        return {number_in(given, "landlord", 0, SEATS - 1): cards}

    def read_own(self, state: DoudizhuState, given: Keys) -> None:
        landlord = state.landlord = state.bidder = number_in(given, "landlord", 0, SEATS - 1)
        for seat in (landlord, state.top_seat):
            if seat != NONE and not state.cards_left[seat]:
                raise BadInput(f"seat {seat} has no cards, so the deal is over")
        if state.cards_left.all():
            self.check_sizes(state, HAND_SIZE + KITTY_SIZE * (np.arange(SEATS) == landlord))
        elif (most := state.cards_left.max()) > LARGEST_HAND:
            raise BadInput(f"a hand has {most} cards, and none can have more than {LARGEST_HAND}")
        self._read_bid(state, given)
        self._read_factors(state, given)
        self._read_open_hand(state, given)
        top = self.game.tables.moves[max(state.top, 0)]
        if top["optional"] and state.distinct_attachments:
            raise BadInput("to_beat: under these rules, attached singles must differ in rank")
        self._read_bombs(state, given, int(top["kind"] in (BOMB, ROCKET)))
        self._read_kitty(state, given)
        self.forget(state)
        if given.get("landlord_plays") is not None:
            plays = min(OFTEN, number_in(given, "landlord_plays", 0, LARGEST_HAND))
            if plays not in self._landlord_plays(state):
                left = state.cards_left[landlord]
                raise BadInput(f"landlord_plays does not fit the {left} cards that it has left")
        else:
            plays = self._landlord_plays(state)[-1]
        if state.spring:
            state.landlord_plays = plays

    def _read_bid(self, state: DoudizhuState, given: Keys) -> None:
        bids = [1, 2, 4, 8] if state.auction == ROBBING else [1, 2, 3]
        bids, state.bid = bids if state.bidding else [1], number_in(given, "bid", 1, 8, 1)
        if state.bid not in bids:
            allowed = listed(map(str, bids), "or")
            raise BadInput(f"under these rules, bid is {allowed}, not {state.bid}")

    def _read_factors(self, state: DoudizhuState, given: Keys) -> None:
        for seat, factor in self.by_seat(given, "factors"):
            times = whole_number("a factor", factor, 1, 16).bit_length() - 1
            if times and not state.doubling:
                raise BadInput('"factors" needs the rule doubling: add it, or a preset, to "rules"')
            if factor != 1 << times:
                raise BadInput(f"a factor is 1, 2, 4, 8 or 16, not {brief(factor)}")
            state.doublings += times * one(seat)
        least = count_of(state.doublings, state.landlord) * (state.doubling == APP)
        for seat in np.flatnonzero(state.cards_left).tolist():
            if not 0 <= count_of(state.doublings, seat) - least * (seat != state.landlord) <= 2:
                hint = ": a peasant's is its own 1, 2 or 4, times the landlord's" * bool(least)
                raise BadInput(f"the doubles cannot give seat {seat} that factor{hint}")

    def _read_open_hand(self, state: DoudizhuState, given: Keys) -> None:
        if given.get("open_hand") is None or given["open_hand"] is False:
            return
        if not state.open_hand:
            raise BadInput('"open_hand" needs the rule open_hand: add it, or a preset, to "rules"')
        state.hand_is_open, landlord = True, state.landlord
        self.show(state, landlord, int(state.hand[landlord]))
        if total(int(state.shown[landlord])) != (left := state.cards_left[landlord]):
            raise BadInput(f"open_hand must be the {left} cards that the landlord has left")

    def _read_bombs(self, state: DoudizhuState, given: Keys, on_top: int) -> None:
        state.bombs = number_in(given, "bombs", 0, len(self.game.letters), on_top)
        if state.bombs < on_top:
            raise BadInput("bombs counts the play to beat too, so it cannot be 0")
        piles = [state.gone + played for played in state.played.tolist()]
        quads = total(int(np.bitwise_or.reduce([at_least(pile, 4) for pile in piles])))
        if state.bombs > (most := quads + any(holds(pile, JOKERS) for pile in piles)):
            gone = self.game.spell(played_by_all(state))
            raise BadInput(f"bombs is {state.bombs}, but the played cards {gone!r} make {most}")

    def _read_kitty(self, state: DoudizhuState, given: Keys) -> None:
        """A kitty that all have seen is shown, but for the cards that may have been played."""
        if given.get("kitty") is None:
            return
        game, landlord = self.game, state.landlord
        kitty = game.pack(game.read_pile("the kitty", given["kitty"], KITTY_SIZE))
        held = without(kitty, state.gone + int(state.played[landlord]))
        if state.show_kitty or given["hands"][landlord] is None:
            self.show(state, landlord, held)
        elif lacking := without(held, int(state.hand[landlord])):
            raise BadInput(f"the kitty has {game.spell(lacking)}, which the landlord never held")

    def _landlord_plays(self, state: DoudizhuState) -> list[int]:
        """The counts that fit the cards that the landlord has laid."""
        landlord, moves = state.landlord, self.game.tables.moves
        laid, known = LARGEST_HAND - state.cards_left[landlord], int(state.played[landlord])
        if laid <= 1:
            return [int(laid)]
        cards = moves["cards"][moves["count"] == laid]
        if state.top_seat == landlord:
            return [1 if moves["count"][state.top] == laid else OFTEN]
        at_once = np.any(holds(cards, known) & holds(state.gone + known, cards))
        return [1, OFTEN] if at_once else [OFTEN]

    def assumptions(self, given: Keys, state: DoudizhuState) -> list[str]:
        self.game.replay(start := state.copy())
        is_untold = state.spring and given.get("landlord_plays") is None
        if is_untold and len(self._landlord_plays(start)) > 1:
            return [PLAYED_OFTEN]
        return []

    def describe_own(self, state: Any) -> dict[str, Any]:
        keys = {"landlord": state.start_landlord, "bid": state.start_bid}
        keys["bombs"] = state.start_bombs
        if state.doubling:
            keys["factors"] = tuple(1 << count_of(state.start_doublings, s) for s in range(SEATS))
        if state.start_hand_is_open:
            keys["open_hand"] = True
        return keys | ({"landlord_plays": state.start_landlord_plays} if state.spring else {})

    def forget(self, states: Any) -> None:
        states.first_bidder = states.face_up = NONE
        states.kitty = states.named_landlord = 0
        left, is_landlord = states.cards_left, np.equal.outer(states.landlord, np.arange(SEATS))
        states.peasant_plays = (~is_landlord & (left > 0) & (left < HAND_SIZE)).any(-1)
        any_play = OFTEN * (is_landlord & (left < LARGEST_HAND)).any(-1)
        plays = np.minimum(states.landlord_plays, OFTEN)
        states.landlord_plays = np.where(states.spring, plays, any_play)
