"""A deal of Dou Dizhu: its options, and its own fields."""

from envs.engine.fields import by_seat, number
from envs.engine.options import option
from envs.engine.state import State
from envs.games.doudizhu.moves import DECK_SIZE, TABLES
from envs.native.arrays import Int64Array

LONGEST_DEAL = 9 + 3 * DECK_SIZE  # the auction, then two passes for each card


class DoudizhuState(State, tables=TABLES, longest_deal=LONGEST_DEAL):
    bidding: bool = option(True, False)
    show_kitty: bool = option(False, True)
    distinct_attachments: bool = option(False, True)
    spring: bool = option(False, True)

    kitty: int = number(setup=True)
    first_bidder: int = number(setup=True)
    face_up: int = number(setup=True)  # its rank
    named_landlord: int = number(setup=True)  # where there is no auction

    landlord: int = number()
    bid: int = number()
    bidder: int = number()
    bombs: int = number()
    landlord_plays: int = number()
    peasant_plays: int = number()

    # The history summary. The three in the middle hold a count for each family of plays.
    last_play: Int64Array = by_seat()
    led: Int64Array = by_seat()
    passed_on: Int64Array = by_seat()
    passed_on_partner: Int64Array = by_seat()
    said: int = number()  # four bits a seat: pass, bid1, bid2, bid3
    just_passed: int = number()  # a bit a seat
