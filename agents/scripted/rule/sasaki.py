"""The hand-written Sasaki player.

It counts a hand in tempi, as the Dou Dizhu player does, and weighs each seat by the chance that it
is a partner, from the red tens that it has seen.
"""

from agents.scripted.rule.choosing import judge
from agents.scripted.rule.odds import chance_unbeaten
from envs.encoding.decomposition import MOST_SPLITS, decompose, split_off_chains
from envs.engine.cards import at_least, count_of, holds, total
from envs.engine.state import NONE, PASS, PLAY, unseen_by
from envs.games.sasaki.moves import (
    DECK,
    PAIR,
    PIG,
    RANKS,
    RED_TENS,
    SASAKI,
    SEATS,
    SINGLE,
    TRIPLE,
    SasakiTables,
    by_rank,
    red_tens_in,
)
from envs.games.sasaki.rules import (
    KKOTA,
    RUNNING,
    STOPPING,
    is_red,
    kind_when_played,
    known_side,
    red_tens_seen,
)
from envs.games.sasaki.state import SasakiState
from envs.games.sasaki.v0 import threats
from envs.native.arrays import Float64Array, Int64Array
from envs.native.compiler import implements, inner
from envs.native.intrinsics import scratch

CERTAIN, URGENT = 100.0, 10.0
TRIPLE_WORTH, SASAKI_WORTH, QUAD_WORTH, PIG_WORTH = 0.4, 1.0, 1.15, 1.3
TEMPO = 0.4  # the worth of taking a trick from an opponent
CLAIM_WORTH = 1.0  # a claim wins the lead
RUN_WORTH, LONE_RUN_WORTH, STOP_WORTH = -1.2, -1.0, 0.0  # the least to declare with
SCALE = 1000  # worths are kept in integer scratch space


@inner
def chance_of_partner(info: SasakiState, seat: int) -> float:
    side = known_side(info, seat)
    if side:
        return (side + 1) / 2
    unseen = unseen_by(info, info.viewer, DECK)
    share = info.cards_left[seat] / total(unseen)
    red = 1 - (1 - share) ** red_tens_in(unseen)
    return red if is_red(info, info.viewer) else 1 - red


@inner
def chance_to_stand(info: SasakiState, unseen: int, copies: int, length: int, rank: int) -> float:
    chance = 1.0
    for seat in range(SEATS):
        if info.cards_left[seat] >= copies * length and known_side(info, seat) <= 0:
            share = info.cards_left[seat] / total(unseen)
            chance *= chance_unbeaten(by_rank(unseen), copies, length, rank, RANKS, share)
    return chance


@inner
def price_sets(info: SasakiState, unseen: int, worths: Int64Array) -> None:
    """The worth of each single and pair. A pair may claim a single that is still to come."""
    ranks = by_rank(unseen)
    for copies in range(1, 3):
        for rank in range(RANKS):
            height = max(0.0, 1 - total(at_least(ranks, copies) >> 4 * (rank + 1)) / 8)
            stands = chance_to_stand(info, unseen, copies, 1, rank)
            worth = -1 + 0.015 * rank + 0.7 * height**2 + 0.4 * stands
            if copies == 2:
                worth += 0.25 * count_of(ranks, rank)
            worths[copies * RANKS + rank] = int(worth * SCALE)


@inner
def split_worth(
    tables: SasakiTables, info: SasakiState, ranks: int, unseen: int, worths: Int64Array
) -> float:
    rests, taken = scratch(MOST_SPLITS), scratch(MOST_SPLITS)
    best = -CERTAIN
    for split in range(split_off_chains(tables, ranks, rests, taken)):
        chains, worth = taken[split], 0.0
        while chains:
            chain = tables.chains[(chains & 255) - 1]
            if chain.kind == SASAKI:
                worth += SASAKI_WORTH
            else:
                worth += -0.9 + 0.5 * chance_to_stand(info, unseen, 1, chain.length, chain.rank)
            chains >>= 8
        for rank in range(RANKS):
            copies = count_of(rests[split], rank)
            if copies >= 3:
                worth += (TRIPLE_WORTH if copies == 3 else QUAD_WORTH) + 0.04 * rank
            elif copies:
                worth += worths[copies * RANKS + rank] / SCALE
        best = max(best, worth)
    return best


@inner
def hand_worth(
    tables: SasakiTables, info: SasakiState, hand: int, unseen: int, worths: Int64Array
) -> float:
    worth = split_worth(tables, info, by_rank(hand), unseen, worths)
    if holds(hand, RED_TENS) and hand != RED_TENS:
        rest = split_worth(tables, info, by_rank(hand - RED_TENS), unseen, worths)
        worth = max(worth, PIG_WORTH + rest)
    return worth


@inner
def declaration_merit(info: SasakiState, worth: float) -> float:
    if info.phase == STOPPING:
        return worth - STOP_WORTH
    return worth - (LONE_RUN_WORTH if red_tens_seen(info, info.viewer) == 2 else RUN_WORTH)


@inner
def lead_merit(tables: SasakiTables, info: SasakiState, move: int, unseen: int) -> float:
    play, me = tables.moves[move], info.viewer
    merit = 0.03 * play.count - 0.02 * play.rank - (1.0 if play.kind >= TRIPLE else 0.0)
    if play.kind not in (SINGLE, PAIR):
        return merit
    weight = 2.5 if play.kind == SINGLE else 0.6  # two last cards may be no pair
    for place in range(1, SEATS):
        seat = (me + place) % SEATS
        if info.cards_left[seat] == play.count:  # feed a partner, starve an opponent
            beaten = 1 - chance_unbeaten(by_rank(unseen), play.copies, 1, play.rank, RANKS, 0.15)
            merit += weight * (2 * chance_of_partner(info, seat) - 1) * beaten / place
    return merit


@inner
def follow_merit(
    tables: SasakiTables, info: SasakiState, move: int, unseen: int, after: float
) -> float:
    play, owner = tables.moves[move], info.top_seat
    partner, owner_left = chance_of_partner(info, owner), info.cards_left[owner]
    power = kind_when_played(info, play) >= TRIPLE
    if info.phase != PLAY:
        if partner == 1 and 0 < owner_left <= 2 and owner != info.viewer and info.phase == KKOTA:
            return -URGENT
        return CLAIM_WORTH * (1 - 0.4 * partner)
    stands = 0.8 if power else chance_to_stand(info, unseen, play.copies, play.length, play.rank)
    against = TEMPO * (1 + stands) + (2.0 / owner_left if 0 < owner_left <= 3 else 0.0)
    if power:  # spend it when the lead is of use, and keep it when the hand is far from out
        against += 0.3 * min(1.0, after + 1) + (0.3 if info.cards_left[info.viewer] <= 7 else 0.0)
    following = (info.viewer + 1) % SEATS
    if info.cards_left[following] == play.count and known_side(info, following) < 0 and not power:
        against += 0.15 * play.rank  # do not let it slip out under a low card
    top = tables.moves[info.top]
    top_stands = chance_to_stand(info, unseen, top.copies, top.length, top.rank)
    over_partner = -3.0 if power or top.kind == PIG else -0.2 - 0.8 * top_stands
    return partner * over_partner + (1 - partner) * against - 0.01 * play.rank


@implements(judge, SasakiTables)
def judge_moves(
    tables: SasakiTables, info: SasakiState, moves: Int64Array, out: Float64Array
) -> None:
    worths = scratch(64)
    hand, unseen = info.hand[info.viewer], unseen_by(info, info.viewer, DECK)
    price_sets(info, unseen, worths)
    before = hand_worth(tables, info, hand, unseen, worths)
    for index in range(len(moves)):
        move = moves[index]
        left = hand - tables.moves[move].cards
        if move == PASS:
            out[index] = 0
        elif info.phase in (RUNNING, STOPPING):
            out[index] = declaration_merit(info, before)
        elif left == 0:
            out[index] = CERTAIN
        else:
            after = hand_worth(tables, info, left, unseen, worths)
            out[index] = after - before
            stands = threats(tables, info, move, unseen)[0] == 0
            if stands and decompose(tables, left, unseen)[1] <= 1:
                out[index] += 2.5  # it may well run out from here
            if info.top == NONE:
                out[index] += lead_merit(tables, info, move, unseen)
            else:
                out[index] += follow_merit(tables, info, move, unseen, after)
