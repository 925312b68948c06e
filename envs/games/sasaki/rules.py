"""The rules of Sasaki."""

import numpy as np

from envs.engine import hooks
from envs.engine.cards import count_of, holds, one
from envs.engine.rng import below, permute
from envs.engine.state import NONE, PASS, PLAY, end_deal, lay_down, played_by_all, start_trick
from envs.games.sasaki.moves import (
    BLACK_TENS,
    DECK_SIZE,
    DOUBLE_SEQUENCE,
    FIRST_DOUBLE_SEQUENCE,
    FIRST_SEQUENCE,
    FIRST_TRIPLE,
    HAND_SIZE,
    PAIR,
    PIG,
    QUAD,
    RED_TEN,
    RUN,
    SEATS,
    SEQUENCE,
    SINGLE,
    STOP,
    TEN,
    THREE,
    TRIPLE,
    SasakiTables,
    by_rank,
    red_tens_in,
)
from envs.games.sasaki.state import EVENING, SasakiState
from envs.native.arrays import Generators, Int64Array, Record
from envs.native.compiler import implements, inner
from envs.native.intrinsics import scratch

PHASES = ("over", "play", "run", "stop", "jata", "kkota")
RUNNING, STOPPING, JATA, KKOTA = 2, 3, 4, 5

HEARTS, SPADES = 0, 2  # a card is 4 * rank + suit, with the red suits first
LONE_SCORES = (6, 0, 0, -3)  # by place
EVEN_PLACES = 5  # the sum of a pair's places at which it scores 0


@implements(hooks.shuffle, SasakiTables)
def shuffle(tables: SasakiTables, state: SasakiState, generators: Generators, stream: int) -> None:
    positions = scratch(DECK_SIZE)
    permute(positions, generators, stream)
    for card in range(DECK_SIZE):
        rank, red = card // 4, card % 4 < SPADES
        letter = rank + (rank > TEN or (rank == TEN and red))
        state.dealt[positions[card] // HAND_SIZE] += one(letter)
    heart_holder, spade_holder = positions[HEARTS] // HAND_SIZE, positions[SPADES] // HAND_SIZE
    state.opener = spade_holder if state.time_of_day == EVENING else heart_holder
    state.opening_threes = 2 if heart_holder == spade_holder else 1


@implements(hooks.begin, SasakiTables)
def begin(tables: SasakiTables, state: SasakiState) -> None:
    for seat in range(SEATS):
        state.hand[seat], state.cards_left[seat] = state.dealt[seat], HAND_SIZE
    state.phase, state.turn, state.multiplier = RUNNING, 0, 1
    if state.open_teams:
        show_red_tens(state)


@inner
def is_red(state: SasakiState, seat: int) -> bool:
    return red_tens_in(state.dealt[seat]) > 0


@inner
def red_tens_seen(info: SasakiState, seat: int) -> int:
    """How many red tens the viewer has seen `seat` to hold."""
    in_hand = info.hand[seat] if seat == info.viewer else info.shown[seat]
    return red_tens_in(in_hand + info.played[seat])


@inner
def teams_known(info: SasakiState) -> bool:
    seen = 0
    for seat in range(SEATS):
        seen += red_tens_seen(info, seat)
    return seen == 2


@inner
def known_side(info: SasakiState, seat: int) -> int:
    """1 if the viewer knows `seat` to be on its side, -1 if on the other, or else 0."""
    red = red_tens_seen(info, seat) > 0
    if red or seat == info.viewer or info.cards_left[seat] == 0 or teams_known(info):
        return 1 if red == is_red(info, info.viewer) else -1
    return 0


@inner
def show_red_tens(state: SasakiState) -> None:
    for seat in range(SEATS):
        unshown = red_tens_in(state.hand[seat]) - red_tens_in(state.shown[seat])
        state.shown[seat] += unshown * RED_TEN


@inner
def opening_is_barred(state: SasakiState) -> bool:
    return state.bar_opening_threes != 0 and played_by_all(state) == 0


@inner
def barred_threes(state: SasakiState, seat: int) -> int:
    return state.opening_threes if seat == state.opener and opening_is_barred(state) else 0


@inner
def kind_when_played(state: SasakiState, play: Record) -> int:
    """The red tens are no pig as a claim, nor as a player's last cards."""
    ordinary = state.phase != PLAY or state.cards_left[state.turn] == 2
    return PAIR if play.kind == PIG and ordinary else play.kind


@inner
def beats(play: Record, kind: int, top: Record, top_kind: int) -> bool:
    if top_kind == PIG:
        return play.cards == BLACK_TENS
    if kind == top_kind:
        return play.length == top.length and play.rank > top.rank
    if top_kind == DOUBLE_SEQUENCE:
        return kind in (QUAD, PIG)
    return kind >= TRIPLE and kind > top_kind  # from the triple up, kinds are in order of strength


@inner
def may_play(tables: SasakiTables, state: SasakiState, play: Record) -> bool:
    if state.phase != PLAY:
        claimed = tables.moves[state.top].rank
        return by_rank(play.cards) == one(claimed) * (2 if state.phase == JATA else 1)
    if play.kind == DOUBLE_SEQUENCE and not state.double_sequences:
        return False
    if state.top == NONE:
        return True
    return beats(play, kind_when_played(state, play), tables.moves[state.top], state.top_kind)


@inner
def usable_cards(state: SasakiState) -> int:
    return state.hand[state.turn] - barred_threes(state, state.turn) * THREE


@inner
def add_plays(
    tables: SasakiTables, state: SasakiState, first: int, end: int, out: Int64Array, count: int
) -> int:
    usable = usable_cards(state)
    for move in range(first, end):
        play = tables.moves[np.uint64(move)]
        if holds(usable, play.cards) and may_play(tables, state, play):
            out[count] = move
            count += 1
    return count


@implements(hooks.legal_moves, SasakiTables)
def legal_moves(tables: SasakiTables, state: SasakiState, out: Int64Array, enough: int) -> int:
    out[0] = PASS
    if state.phase == RUNNING:
        out[1] = RUN
        return 2 if is_red(state, state.turn) else 1
    if state.phase == STOPPING:
        out[1] = STOP
        return 2
    count = add_plays(tables, state, STOP + 1, FIRST_SEQUENCE, out, int(state.top != NONE))
    if state.phase != PLAY or count >= enough:
        return count
    # Only blocks of which `may_play` would allow nothing are skipped.
    first = FIRST_SEQUENCE if state.top == NONE or state.top_kind == SEQUENCE else FIRST_TRIPLE
    end = len(tables.moves) if state.double_sequences else FIRST_DOUBLE_SEQUENCE
    return add_plays(tables, state, first, end, out, count)


@implements(hooks.apply_move, SasakiTables)
def apply_move(tables: SasakiTables, state: SasakiState, move: int) -> None:
    seat, phase = state.turn, state.phase
    if phase in (RUNNING, STOPPING):
        declare(state, move)
    elif move != PASS:
        play_cards(tables, state, move)
    elif phase == PLAY:
        pass_in_turn(state)
    else:
        ask_for_claim(state, (seat - state.top_seat - 1) % SEATS + 2)


@inner
def declare(state: SasakiState, move: int) -> None:
    next_asked = state.turn + 1
    if move != PASS:
        state.multiplier *= 2
    if move == RUN:
        show_red_tens(state)
        state.phase, next_asked = STOPPING, 0
    while state.phase == STOPPING and next_asked < SEATS and is_red(state, next_asked):
        next_asked += 1
    if move == STOP or next_asked == SEATS:
        state.shown[state.opener] += THREE
        start_trick(state, state.opener)
    else:
        state.turn = next_asked


@inner
def play_cards(tables: SasakiTables, state: SasakiState, move: int) -> None:
    seat, phase, play = state.turn, state.phase, tables.moves[move]
    keeps_leading_three = opening_is_barred(state)
    state.top_kind = kind_when_played(state, play)
    lay_down(state, move, play)
    if keeps_leading_three and not holds(state.shown[seat], THREE):
        state.shown[seat] += THREE
    if state.cards_left[seat] == 0:
        state.players_out += 1
        state.place[seat] = state.players_out
    gone = count_of(by_rank(played_by_all(state)), play.rank)
    if state.players_out == SEATS - 1:
        settle(state)
    elif phase == PLAY and not (play.kind == SINGLE and gone <= 2):
        state.turn = next_with_cards(state, seat)
    elif phase == PLAY or (phase == JATA and gone < 4):
        state.phase = JATA if phase == PLAY else KKOTA
        ask_for_claim(state, 1)
    else:
        end_trick(state)


@inner
def ask_for_claim(state: SasakiState, distance: int) -> None:
    """Ask the first seat that might claim, from `distance` seats after the top play's owner."""
    owner, jata = state.top_seat, state.phase == JATA
    furthest = SEATS - 1 if jata and not state.own_jata else SEATS
    for steps in range(distance, furthest + 1):
        seat = (owner + steps) % SEATS
        if state.cards_left[seat] >= (2 if jata else 1):
            state.turn = seat
            return
    if jata:
        state.phase, state.turn = PLAY, next_with_cards(state, owner)
    else:
        end_trick(state)


@inner
def pass_in_turn(state: SasakiState) -> None:
    state.passes += 1
    answering = SEATS - state.players_out - (state.cards_left[state.top_seat] > 0)
    if state.passes == answering:
        end_trick(state)
    else:
        state.turn = next_with_cards(state, state.turn)


@inner
def next_with_cards(state: SasakiState, seat: int) -> int:
    seat = (seat + 1) % SEATS
    while state.cards_left[seat] == 0:
        seat = (seat + 1) % SEATS
    return seat


@inner
def end_trick(state: SasakiState) -> None:
    owner = state.top_seat
    start_trick(state, owner if state.cards_left[owner] else next_with_cards(state, owner))


@inner
def settle(state: SasakiState) -> None:
    reds = red_places = 0
    for seat in range(SEATS):
        if is_red(state, seat):
            reds += 1
            red_places += state.place[seat] or SEATS
    each_red = LONE_SCORES[red_places - 1] if reds == 1 else EVEN_PLACES - red_places
    each_other = -each_red * reds // (SEATS - reds)
    for seat in range(SEATS):
        state.score[seat] = state.multiplier * (each_red if is_red(state, seat) else each_other)
    show_red_tens(state)
    end_deal(state)


@implements(hooks.blank_secrets, SasakiTables)
def blank_secrets(tables: SasakiTables, info: SasakiState) -> None:
    info.opening_threes = barred_threes(info, info.viewer)
    if info.phase in (RUNNING, STOPPING) and info.opener != info.viewer:
        info.opener = NONE


@implements(hooks.invent_secrets, SasakiTables)
def invent_secrets(
    tables: SasakiTables, state: SasakiState, generators: Generators, stream: int
) -> None:
    if state.from_position and state.opener == NONE:
        return
    threes_elsewhere = 0
    for seat in range(SEATS):
        threes_elsewhere += count_of(state.dealt[seat], 0) if seat != state.viewer else 0
    if state.opener == NONE:  # the leading three is any one of those that the viewer lacks
        pick = below(generators, stream, threes_elsewhere)
        for seat in range(SEATS):
            if seat != state.viewer and pick >= 0:
                state.opener = seat
                pick -= count_of(state.dealt[seat], 0)
    if state.opening_threes == 0:
        other_threes = count_of(state.dealt[state.opener], 0) - 1
        both = other_threes == 3 or (
            played_by_all(state) == 0 and below(generators, stream, 3) < other_threes
        )
        state.opening_threes = 2 if both else 1


@implements(hooks.side_of, SasakiTables)
def side_of(tables: SasakiTables, state: SasakiState, seat: int) -> int:
    return int(is_red(state, seat))


@implements(hooks.is_known_partner, SasakiTables)
def is_known_partner(tables: SasakiTables, info: SasakiState, seat: int) -> bool:
    return known_side(info, seat) > 0


@implements(hooks.score_key, SasakiTables)
def score_key(tables: SasakiTables, state: SasakiState) -> int:
    key = state.top_kind if state.top != NONE else 0
    for seat in range(SEATS):
        key = key << 8 | state.place[seat] << 4 | red_tens_in(state.played[seat])
    return int(key)
