"""A deal of Dou Dizhu: its options, and its own fields."""

from envs.engine.fields import by_seat, number
from envs.engine.options import option
from envs.engine.state import State
from envs.games.doudizhu.moves import DECK_SIZE, SEATS, TABLES
from envs.native.arrays import Int64Array

# The calls, then two passes for each card. Each seat has a card left before the last play.
LONGEST_DEAL = 17 + 3 * (DECK_SIZE - SEATS) + 1

POINTS_AUCTION, ONE_ROUND, ROBBING = range(3)  # what `auction` holds
CONTEST, APP = 1, 2  # and `doubling`


class DoudizhuState(State, tables=TABLES, longest_deal=LONGEST_DEAL):
    bidding: bool = option(True, False)
    show_kitty: bool = option(False, True)
    distinct_attachments: bool = option(False, True)
    spring: bool = option(False, True)
    auction: int = option("points", "once", "rob", since=1)
    doubling: int = option("none", "contest", "app", since=1)
    open_hand: bool = option(False, True, since=1)

    kitty: int = number(setup=True)
    first_bidder: int = number(setup=True)
    face_up: int = number(setup=True)  # its rank
    named_landlord: int = number(setup=True)  # where there is no auction

    landlord: int = number(kept=True)
    bid: int = number(kept=True)
    bidder: int = number(kept=True)
    said: int = number()  # four bits a seat: pass, bid1 or call, bid2 or rob, bid3
    doublings: int = number(kept=True)  # four bits a seat: its factor, as a power of two
    hand_is_open: bool = number(kept=True)
    bombs: int = number(kept=True)
    landlord_plays: int = number(kept=True)
    peasant_plays: int = number(kept=True)

    # The history summary. The three in the middle hold a count for each family of plays.
    last_play: Int64Array = by_seat()
    led: Int64Array = by_seat()
    passed_on: Int64Array = by_seat()
    passed_on_partner: Int64Array = by_seat()
    just_passed: int = number()  # a bit a seat
