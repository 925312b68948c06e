"""The hand-written Dou Dizhu player.

It counts a hand in tempi: a play that will be beaten costs a lead, and one that will stand wins a
lead back. It makes the move that leaves the best split, unless the position calls for a tactic.
"""

from agents.scripted.rule.choosing import judge
from agents.scripted.rule.doubling import bombs_in, sure_bombs
from agents.scripted.rule.odds import chance_unbeaten
from envs.encoding.decomposition import MOST_SPLITS, decompose, split_off_chains
from envs.engine.cards import CHAIN_RANKS, at_least, count_of, holds, total
from envs.engine.state import NONE, PASS, PLAY, unseen_by
from envs.games.doudizhu.calls import HIGHEST_BID, kitty_is_taken
from envs.games.doudizhu.moves import (
    ACE,
    BLACK_JOKER,
    BOMB,
    CALL,
    DECK,
    DOUBLE,
    FOUR_SINGLES,
    JOKERS,
    PAIR,
    RANKS,
    RED_JOKER,
    ROB,
    SEATS,
    SHOW,
    SINGLE,
    TRIO_CHAIN,
    TWO,
    DoudizhuTables,
)
from envs.games.doudizhu.state import DoudizhuState
from envs.games.doudizhu.v0 import threats
from envs.native.arrays import Float64Array, Int64Array
from envs.native.compiler import implements, inner
from envs.native.intrinsics import scratch

CERTAIN, URGENT = 100.0, 10.0
BOMB_WORTH = 1.6
TEMPO = 0.55  # the worth of taking a trick from an opponent
BID_STRENGTHS = (0.0, -3.0, -2.2, -1.4)  # the least for each bid
CALL_STRENGTH, ROB_STRENGTHS, SHOW_STRENGTH = -2.6, (-1.6, -0.8, -0.4), 2.5  # robs come in turn
# To double and to superdouble: as a peasant, as the landlord with the kitty, and without it.
DOUBLE_STRENGTHS = ((0.0, 1.5), (-0.5, 0.5), (1.0, 1.0))
SCALE = 1000  # worths are kept in integer scratch space


@inner
def hand_share(info: DoudizhuState, seat: int, unseen: int) -> float:
    return info.cards_left[seat] / max(1, total(unseen))


@inner
def is_opponent(info: DoudizhuState, seat: int) -> bool:
    me, landlord = info.viewer, info.landlord
    return seat != me and landlord in (NONE, me, seat)


@inner
def chance_to_stand(info: DoudizhuState, unseen: int, copies: int, length: int, rank: int) -> float:
    chance = 1.0
    for seat in range(SEATS):
        if is_opponent(info, seat) and info.cards_left[seat] >= copies * length:
            share, end_rank = hand_share(info, seat, unseen), RANKS if length == 1 else ACE + 1
            chance *= chance_unbeaten(unseen, copies, length, rank, end_rank, share)
    return chance


@inner
def price_sets(info: DoudizhuState, unseen: int, worths: Int64Array) -> None:
    """The worth of each single, pair and trio. High cards are easier to shed in passing."""
    for copies in range(1, 4):
        for rank in range(RANKS):
            higher = total(at_least(unseen, copies) >> 4 * (rank + 1))
            height = max(0.0, 1 - higher / 7)
            stands = chance_to_stand(info, unseen, copies, 1, rank)
            worth = -1 + 0.02 * rank + 1.1 * height**2 + (0.7 if copies < 3 else 0.3) * stands
            if rank >= TWO:  # these can be broken up to win a trick each
                worth += 0.55 * (copies - 1)
            worths[copies * RANKS + rank] = int(worth * SCALE)


@inner
def rest_worth(rest: int, carriers: int, worths: Int64Array) -> float:
    """Cards outside chains. Trios carry off the lowest singles and pairs."""
    worth = 0.0
    carriers += total((at_least(rest, 3) - at_least(rest, 4)) & CHAIN_RANKS)
    for rank in range(RANKS):
        copies = count_of(rest, rank)
        if copies == 4:
            worth += BOMB_WORTH + (1.0 if rank == TWO else 0.0)
        elif copies:
            part = worths[copies * RANKS + rank] / SCALE
            carried = carriers > 0 and copies < 3 and part < 0
            carriers -= carried
            worth += 0.0 if carried else part
    return worth


@inner
def hand_worth(
    tables: DoudizhuTables, info: DoudizhuState, hand: int, unseen: int, worths: Int64Array
) -> float:
    rests, taken = scratch(MOST_SPLITS), scratch(MOST_SPLITS)
    rocket = holds(hand, JOKERS)
    best = -CERTAIN
    for split in range(split_off_chains(tables, hand - rocket * JOKERS, rests, taken)):
        chains, worth, carriers = taken[split], rocket * (BOMB_WORTH + 0.5), 0
        while chains:
            chain = tables.chains[(chains & 255) - 1]
            worth += (
                -0.9 + chance_to_stand(info, unseen, chain.copies, chain.length, chain.rank) * 0.8
            )
            carriers += chain.length if chain.kind == TRIO_CHAIN else 0
            chains >>= 8
        best = max(best, worth + rest_worth(rests[split], carriers, worths))
    return best


@inner
def strength_needed(info: DoudizhuState, call: int) -> float:
    if call <= HIGHEST_BID:
        return BID_STRENGTHS[call]
    if call == CALL:
        return CALL_STRENGTH
    if call == ROB:
        return ROB_STRENGTHS[info.bid // 2]
    if call == SHOW:
        return SHOW_STRENGTH
    role = 0 if info.viewer != info.landlord else 1 if kitty_is_taken(info) else 2
    return DOUBLE_STRENGTHS[role][call - DOUBLE]


@inner
def strength_of(hand: int, worth: float) -> float:
    """Top cards count twice: a landlord must regain leads."""
    tops = count_of(hand, TWO) + 1.5 * count_of(hand, BLACK_JOKER) + 2 * count_of(hand, RED_JOKER)
    return worth + 0.4 * (tops - 3)


@inner
def fewest_opposing_cards(info: DoudizhuState) -> int:
    fewest = 20
    for seat in range(SEATS):
        if is_opponent(info, seat):
            fewest = min(fewest, info.cards_left[seat])
    return fewest


@inner
def runs_out(
    tables: DoudizhuTables, info: DoudizhuState, move: int, left: int, unseen: int
) -> bool:
    """Whether the play stands, and so do all but one of those after it."""
    play = tables.moves[move]
    too_long = fewest_opposing_cards(info) < play.count and info.landlord != info.viewer
    stands = too_long or threats(tables, info, move, unseen)[0] == 0
    return stands and decompose(tables, left, unseen)[1] <= 1


@inner
def lead_merit(tables: DoudizhuTables, info: DoudizhuState, move: int, unseen: int) -> float:
    play, me = tables.moves[move], info.viewer
    merit = 0.04 * play.count - 0.03 * play.rank
    if play.kind >= FOUR_SINGLES:
        merit -= 1.5
    for seat in range(SEATS):
        can_finish = info.cards_left[seat] == play.count and play.kind in (SINGLE, PAIR)
        if can_finish and is_opponent(info, seat):
            stands = chance_to_stand(info, unseen, play.copies, 1, play.rank)
            merit -= (URGENT if play.kind == SINGLE else 1.5) * (1 - stands)
            merit += 0.3 * play.rank - 4 if play.kind == SINGLE else 0.0
        elif can_finish and seat == (me + 1) % SEATS:  # feed the partner
            merit += URGENT * (1 - play.rank / RANKS) if play.kind == SINGLE else 0.5
    return merit


@inner
def follow_merit(
    tables: DoudizhuTables, info: DoudizhuState, move: int, unseen: int, after: float
) -> float:
    play, top, me, owner = tables.moves[move], tables.moves[info.top], info.viewer, info.top_seat
    stands = chance_to_stand(info, unseen, play.copies, play.length, play.rank)
    landlord_next = (me + 1) % SEATS == info.landlord
    landlord_can_finish = landlord_next and info.cards_left[info.landlord] == play.count
    if not is_opponent(info, owner):
        top_stands = chance_to_stand(info, unseen, top.copies, top.length, top.rank)
        if play.kind >= BOMB:
            return -CERTAIN
        if landlord_can_finish and top_stands < 0.9:
            return (URGENT if play.kind == SINGLE else 1.0) * (stands + 0.05 * play.rank)
        partner_nearly_out = info.cards_left[owner] <= 2 and not landlord_next
        if partner_nearly_out or play.rank >= ACE or top_stands > 0.6 or play.kind > PAIR:
            return -URGENT
        return 0.03 * play.rank if landlord_next else -0.2
    danger = fewest_opposing_cards(info)
    if play.kind >= BOMB:  # it doubles the stake: worth it with a winning hand, or a last chance
        return BOMB_WORTH + 1 if after > -0.5 or (danger <= 2 and after > -1.5) else -URGENT
    merit = TEMPO * (1 + stands) - 0.01 * play.rank
    if info.cards_left[owner] <= 4:
        merit += 3.0 / info.cards_left[owner]
    if danger == play.count and play.kind == SINGLE and (landlord_next or me == info.landlord):
        merit += URGENT * (stands + 0.05 * play.rank)
    return merit


@implements(judge, DoudizhuTables)
def judge_moves(
    tables: DoudizhuTables, info: DoudizhuState, moves: Int64Array, out: Float64Array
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
        elif info.phase != PLAY:  # the highest call that the hand bears
            out[index] = move if strength_of(hand, before) >= strength_needed(info, move) else -1
        elif left == 0:
            out[index] = 3 * CERTAIN
        else:
            after = hand_worth(tables, info, left, unseen, worths)
            out[index] = after - before
            if runs_out(tables, info, move, left, unseen):
                out[index] += CERTAIN
            elif info.top == NONE:
                out[index] += lead_merit(tables, info, move, unseen)
            else:
                out[index] += follow_merit(tables, info, move, unseen, after)
        if tables.moves[move].cards and bombs_in(hand):
            doublings = sure_bombs(tables, info, move, unseen)
            if doublings:  # above going out at once, and the bomb first
                out[index] = (4 + doublings) * CERTAIN + (tables.moves[move].kind >= BOMB)
