"""Exact card counting: where the red tens are, if all deals that fit a View are equally likely."""

from envs.engine.cards import count_of, total
from envs.engine.state import NONE, logged_lead, logged_move, unseen_by
from envs.games.sasaki.moves import DECK, SEATS, SasakiTables, red_tens_in
from envs.games.sasaki.rules import red_tens_seen
from envs.games.sasaki.state import SasakiState
from envs.native.arrays import Float64Array, Int64Array
from envs.native.compiler import inner, kernel
from envs.native.records import named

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
def threes_in_barred_play(tables: SasakiTables, info: SasakiState) -> int:
    for step in range(info.steps):
        if logged_lead(info.log[step]) and info.bar_opening_threes:
            return min(2, count_of(tables.moves[logged_move(info.log[step])].cards, 0))
    return 0


@inner
def chance_of_red(tables: SasakiTables, info: SasakiState, seat: int, tens: int) -> float:
    """Sums over the opener's threes, since knowing of one leaves it less room for a ten."""
    unseen, opener = unseen_by(info, info.viewer, DECK), info.opener
    cards, threes = total(unseen), count_of(unseen, 0)
    if opener in (NONE, info.viewer) or info.cards_left[opener] == 0:
        return 1 - choose(cards - tens, info.cards_left[seat]) / choose(
            cards, info.cards_left[seat]
        )
    sets = OPENERS_SETS[threes_in_barred_play(tables, info)]
    left, played = info.cards_left[opener], count_of(info.played[opener], 0)
    everything = without_red = 0.0
    for held in range(threes + 1):
        for red in range(tens + 1):
            ways = sets[played + held] * choose(threes, held) * choose(tens, red)
            ways *= choose(cards - threes - tens, left - held - red)
            everything += ways
            if seat == opener:
                without_red += ways * (red == 0)
            else:
                rest, size = cards - left, info.cards_left[seat]
                without_red += ways * choose(rest - tens + red, size) / choose(rest, size)
    return 1 - without_red / everything


@kernel
def count_red_tens(tables: SasakiTables, infos: Int64Array, probs: Float64Array) -> None:
    for row in range(len(infos)):
        info, tens = named(tables, infos[row]), red_tens_in(DECK)
        for seat in range(SEATS):
            tens -= red_tens_seen(info, seat)
        for seat in range(SEATS):
            if red_tens_seen(info, seat):
                probs[row, seat] = 1
            elif seat == info.viewer or tens == 0 or info.cards_left[seat] == 0:
                probs[row, seat] = 0
            else:
                probs[row, seat] = chance_of_red(tables, info, seat, tens)
