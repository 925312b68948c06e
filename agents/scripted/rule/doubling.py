"""Dou Dizhu: lines that surely go out, and the most bombs that they play on the way."""

from envs.engine.cards import at_least, holds, total
from envs.engine.state import MOST_LEGAL_MOVES
from envs.games.doudizhu.moves import BOMB, JOKERS, SEATS, DoudizhuTables
from envs.games.doudizhu.rules import add_held_plays
from envs.games.doudizhu.state import DoudizhuState
from envs.games.doudizhu.v0 import threats
from envs.native.compiler import inner
from envs.native.intrinsics import scratch
from envs.native.records import scratch_state

MOST_HANDS = 128  # that one search looks at


@inner
def bombs_in(hand: int) -> int:
    return total(at_least(hand, 4)) + holds(hand, JOKERS)


@inner
def surely_stands(tables: DoudizhuTables, info: DoudizhuState, move: int, unseen: int) -> bool:
    play, me, longest = tables.moves[move], info.viewer, 0
    if play.cards == JOKERS:
        return True
    for seat in range(SEATS):
        if seat != me and info.landlord in (me, seat):
            longest = max(longest, info.cards_left[seat])
    in_kind = longest >= play.count and threats(tables, info, move, unseen)[0] > 0
    bombed = longest >= 4 and play.kind != BOMB and at_least(unseen, 4) != 0
    return not (in_kind or bombed or (longest >= 2 and holds(unseen, JOKERS)))


@inner
def sure_bombs(tables: DoudizhuTables, info: DoudizhuState, move: int, unseen: int) -> int:
    """The most bombs in a line from `move` in which every play but the last surely stands."""
    first = tables.moves[move]
    hands, bombs, leads = scratch(MOST_HANDS), scratch(MOST_HANDS), scratch(MOST_LEGAL_MOVES)
    hands[0], bombs[0] = info.hand[info.viewer] - first.cards, first.kind >= BOMB
    if hands[0] == 0:
        return bombs[0]
    if not surely_stands(tables, info, move, unseen):
        return 0
    leader, most, count, at = scratch_state(tables), 0, 1, 0
    leader.distinct_attachments, leader.turn = info.distinct_attachments, 0
    while at < count:
        leader.hand[0], leader.cards_left[0] = hands[at], total(hands[at])
        if bombs[at] + bombs_in(hands[at]) > most:
            for lead in leads[
                : add_held_plays(tables, leader, 0, len(tables.groups), leads, 0, len(leads))
            ]:
                left = hands[at] - tables.moves[lead].cards
                played = bombs[at] + (tables.moves[lead].kind >= BOMB)
                if left == 0:
                    most = max(most, played)
                elif count < MOST_HANDS and surely_stands(tables, info, lead, unseen):
                    new = played + bombs_in(left) > most
                    for seen in range(count):
                        new &= hands[seen] != left or bombs[seen] < played
                    hands[count], bombs[count] = left, played
                    count += new
        at += 1
    return most
