"""Exact card counting: where the red tens are, if all deals that fit a View are equally likely."""

from envs.games.sasaki.moves import DECK, FREE_OPENING, SEATS, SasakiTables, red_tens_in
from envs.games.sasaki.rules import OPENER, red_tens_seen
from envs.kernels.arrays import Float64Array, Int64Array, State
from envs.kernels.cards import count_of, total
from envs.kernels.jit import inner, kernel
from envs.kernels.state import (
    LEFT,
    LOG,
    NONE,
    OPTIONS,
    PLAYED,
    STEPS,
    VIEWER,
    logged_lead,
    logged_move,
    unseen_by,
)

# The share of sets of k threes that an opener can have, by the threes in a barred first play.
# A set needs the three that leads, and enough of the 3♦ and the 3♣.
OPENERS_SETS = (
    (0.0, 1 / 4, 1 / 2, 3 / 4, 1.0),
    (0.0, 0.0, 1 / 3, 3 / 4, 1.0),
    (0.0, 0.0, 0.0, 1 / 4, 1.0),
)


@inner
def choose(count: int, picked: int) -> float:
    ways = 1.0 if 0 <= picked <= count else 0.0
    for index in range(picked):
        ways *= (count - index) / (index + 1)
    return ways


@inner
def threes_in_barred_play(tables: SasakiTables, own: State) -> int:
    for step in range(own[STEPS]):
        if logged_lead(own[LOG + step]) and not own[OPTIONS] & FREE_OPENING:
            return min(2, count_of(tables.moves[logged_move(own[LOG + step])].cards, 0))
    return 0


@inner
def chance_of_red(tables: SasakiTables, own: State, seat: int, tens: int) -> float:
    """Sums over the opener's threes, since knowing of one leaves it less room for a ten."""
    unseen, opener = unseen_by(own, own[VIEWER], DECK), own[OPENER]
    cards, threes = total(unseen), count_of(unseen, 0)
    if opener in (NONE, own[VIEWER]) or own[LEFT + opener] == 0:
        return 1 - choose(cards - tens, own[LEFT + seat]) / choose(cards, own[LEFT + seat])
    sets = OPENERS_SETS[threes_in_barred_play(tables, own)]
    left, played = own[LEFT + opener], count_of(own[PLAYED + opener], 0)
    everything = without_red = 0.0
    for held in range(threes + 1):
        for red in range(tens + 1):
            ways = sets[played + held] * choose(threes, held) * choose(tens, red)
            ways *= choose(cards - threes - tens, left - held - red)
            everything += ways
            if seat == opener:
                without_red += ways * (red == 0)
            else:
                rest, size = cards - left, own[LEFT + seat]
                without_red += ways * choose(rest - tens + red, size) / choose(rest, size)
    return 1 - without_red / everything


@kernel
def count_red_tens(tables: SasakiTables, owns: Int64Array, probs: Float64Array) -> None:
    for row in range(len(owns)):
        own, tens = owns[row], red_tens_in(DECK)
        for seat in range(SEATS):
            tens -= red_tens_seen(own, seat)
        for seat in range(SEATS):
            if red_tens_seen(own, seat):
                probs[row, seat] = 1
            elif seat == own[VIEWER] or tens == 0 or own[LEFT + seat] == 0:
                probs[row, seat] = 0
            else:
                probs[row, seat] = chance_of_red(tables, own, seat, tens)
