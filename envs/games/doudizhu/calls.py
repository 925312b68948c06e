"""The rules of all that comes before the first lead: the auction, the open hand and the doubles."""

from envs.engine.cards import ONES, count_of, one
from envs.engine.state import NONE, PASS, end_deal, start_trick
from envs.games.doudizhu.moves import CALL, DOUBLE, ROB, SEATS, SHOW, SUPERDOUBLE
from envs.games.doudizhu.state import APP, CONTEST, POINTS_AUCTION, ROBBING, DoudizhuState
from envs.native.compiler import inner
from envs.native.intrinsics import lowest_bit

PHASES = ("over", "play", "bid")
APP_PHASES = ("double", "show")
BIDDING, DOUBLING, SHOWING = 2, 3, 4

HIGHEST_BID = 3
KITTY_SIZE = 3


@inner
def next_seat(seat: int) -> int:
    return seat + 1 if seat < SEATS - 1 else 0


@inner
def open_calls(state: DoudizhuState) -> tuple[int, int]:
    """The first and the last of the calls that the seat on turn may make instead of a pass."""
    if state.phase == SHOWING:
        return SHOW, SHOW
    if state.phase == DOUBLING:
        return DOUBLE, SUPERDOUBLE if state.doubling == APP else DOUBLE
    if state.auction == ROBBING:
        return (ROB, ROB) if state.bid else (CALL, CALL)
    return state.bid + 1, HIGHEST_BID


@inner
def make_call(state: DoudizhuState, move: int) -> None:
    if state.phase == BIDDING:
        bid(state, move)
    elif state.phase == SHOWING:
        if move == SHOW:
            state.hand_is_open, state.shown[state.turn] = True, state.hand[state.turn]
        offer_app_doubles(state)
    elif state.doubling == APP:
        double_in_app(state, 0 if move == PASS else 1 + move - DOUBLE)
    else:
        double_in_contest(state, int(move == DOUBLE))


@inner
def bid(state: DoudizhuState, move: int) -> None:
    seat = state.turn
    spoke_before = count_of(state.said, seat) > 0
    state.said |= one(seat) << (move if move <= HIGHEST_BID else 1 + move - CALL)
    if move == PASS:
        state.passes += 1
    else:
        state.bid = move if move <= HIGHEST_BID else max(1, 2 * state.bid)
        state.bidder, state.passes = seat, 0
    state.turn = next_seat(seat)
    if state.auction == POINTS_AUCTION:
        all_spoke = state.passes == (SEATS - 1 if state.bid else SEATS)
    else:
        all_spoke = spoke_before or state.turn == state.first_bidder
    if all_spoke and state.auction == ROBBING and state.bid > 1 and not spoke_before:
        state.turn = lowest_bit(state.said >> 1 & ONES) // 4  # the seat that called
    elif all_spoke and not state.bid:
        end_deal(state)
    elif all_spoke or move == HIGHEST_BID:
        end_auction(state)


@inner
def end_auction(state: DoudizhuState) -> None:
    state.landlord, state.passes = state.bidder, 0
    if state.doubling != CONTEST or not state.bidding:
        take_kitty(state)
    if state.doubling == CONTEST:
        state.phase, state.turn = DOUBLING, next_seat(state.landlord)
    else:
        offer_open_hand(state)


@inner
def double_in_contest(state: DoudizhuState, times: int) -> None:
    seat, landlord = state.turn, state.landlord
    # The landlord's double counts only against those who doubled.
    state.doublings += times * (one(seat) + (state.doublings if seat == landlord else 0))
    state.turn = next_seat(seat)
    if seat == landlord or (state.turn == landlord and not state.doublings):
        if state.bidding:
            take_kitty(state)
        offer_open_hand(state)


@inner
def take_kitty(state: DoudizhuState) -> None:
    landlord = state.landlord
    state.hand[landlord] += state.kitty
    state.cards_left[landlord] += KITTY_SIZE
    if state.show_kitty:
        state.shown[landlord] += state.kitty


@inner
def kitty_is_taken(state: DoudizhuState) -> bool:
    waits = state.phase == DOUBLING and state.doubling == CONTEST and state.bidding != 0
    return state.landlord != NONE and not waits


@inner
def offer_open_hand(state: DoudizhuState) -> None:
    if state.open_hand:
        state.phase, state.turn = SHOWING, state.landlord
    else:
        offer_app_doubles(state)


@inner
def offer_app_doubles(state: DoudizhuState) -> None:
    if state.doubling == APP:
        state.phase, state.turn = DOUBLING, state.landlord
    else:
        start_trick(state, state.landlord)


@inner
def double_in_app(state: DoudizhuState, times: int) -> None:
    state.doublings += (times + count_of(state.doublings, state.landlord)) * one(state.turn)
    state.turn = next_seat(state.turn)
    if state.turn == state.landlord:
        start_trick(state, state.landlord)
