from collections import Counter
from contextlib import suppress
from functools import cache
from itertools import cycle, product

import numpy as np
from rlcard.games.doudizhu.utils import CARD_TYPE

ORDER = "3456789TJQKA2BR"
DECK = "3456789TJQKA2" * 4 + "BR"
CANDIDATES = list(CARD_TYPE[0])
COUNTS = np.array([[play.count(rank) for play in CANDIDATES] for rank in ORDER], np.int8)


def in_order(cards):
    return "".join(sorted(cards, key=ORDER.index))


def less(hand, cards):
    for card in cards:
        hand = "".join(hand).replace(card, "", 1)
    return in_order(hand)


def round_from(seat):
    return [(seat + place) % 3 for place in range(3)]


def is_chain(ranks):
    return ranks in "3456789TJQKA"


def singles_may_attach(rest, main, distinct):
    counts = Counter(rest)
    lengthens = any(n == 3 and is_chain(in_order(main + rank)) for rank, n in counts.items())
    most = max(counts.values())
    return "BR" not in rest and most < 4 and not lengthens and not (distinct and most > 1)


@cache
def reading(cards, distinct):
    """(kind, length, lowest main rank), or None if the cards are no play."""
    counts, ranks = Counter(cards), in_order(set(cards))
    copies, low = set(counts.values()), ORDER.index(ranks[0])
    if cards == "BR":
        return "rocket", 1, 0
    if len(ranks) == 1:
        return ("single", "pair", "trio", "bomb")[len(cards) - 1], 1, low
    for each, shortest in ((1, 5), (2, 3), (3, 2)):
        if copies == {each} and len(ranks) >= shortest and is_chain(ranks):
            return f"chain of {each}s", len(ranks), low
    readings = []
    for each in (3, 4):
        candidates = "".join(rank for rank in ranks if counts[rank] == each)
        for start, end in product(range(len(candidates) + 1), repeat=2):
            main = candidates[start:end]
            if not main or (len(main) > 1 and (each == 4 or not is_chain(main))):
                continue
            rest, wanted = less(cards, main * each), 2 if each == 4 else len(main)
            if len(rest) == wanted and singles_may_attach(rest, main, distinct):
                readings.append((f"{each}s with singles", len(main), ORDER.index(main[0])))
            if len(rest) == 2 * wanted and set(Counter(rest).values()) == {2}:
                readings.append((f"{each}s with pairs", len(main), ORDER.index(main[0])))
    assert len(readings) <= 1, cards
    return readings[0] if readings else None


def plays_in(hand, distinct):
    """RLCard's list only proposes the candidates, since a hand has too many subsets to try."""
    own = np.array([[hand.count(rank)] for rank in ORDER], np.int8)
    held = np.flatnonzero((own >= COUNTS).all(0))
    return [CANDIDATES[index] for index in held if reading(CANDIDATES[index], distinct)]


def beats(play, top):
    if top[0] == "rocket":
        return False
    if play[:2] == top[:2]:
        return play[2] > top[2]
    return play[0] in ("bomb", "rocket")


class Referee:
    def __init__(self, rules, hands, first_bidder=0, face_up=None):
        self.rules = {"auction": "points", "doubling": "none", "open_hand": False, **rules}
        self.hands, self.kitty = [in_order(hand) for hand in hands], less(DECK, "".join(hands))
        self.landlord = self.top = self.owner = self.scores = None
        self.bid = self.bombs = self.passes = 0
        self.kitty_taken = self.hand_shown = False
        self.plays, self.factors, self.events = [0, 0, 0], [1, 1, 1], Counter()
        self.questions = self.before_play(first_bidder)
        self.answer(None)

    def answer(self, move):
        self.events[move] += 1
        with suppress(StopIteration):
            self.phase, self.turn, self.calls = self.questions.send(move)

    def before_play(self, first):
        """Each question is a phase, a seat and its calls. The answer is sent back."""
        if self.rules["bidding"]:
            auction = getattr(self, f"auction_{self.rules['auction']}")
            self.landlord = yield from auction(round_from(first))
            if self.landlord is None:
                self.events["no bid"] += 1
                return self.finish([0, 0, 0])
        else:
            self.bid, self.landlord = 1, 0
            self.take_kitty()
        if self.rules["doubling"] == "contest":
            yield from self.contest_doubles()
        if self.rules["bidding"]:
            self.take_kitty()
        if self.rules["open_hand"]:
            self.hand_shown = (yield "show", self.landlord, ["show"]) == "show"
        if self.rules["doubling"] == "app":
            yield from self.app_doubles()
        self.phase, self.turn = "play", self.landlord
        self.possible = [plays_in(hand, self.rules["distinct_attachments"]) for hand in self.hands]

    def bids(self, seat):
        move = yield "bid", seat, [f"bid{bid}" for bid in range(self.bid + 1, 4)]
        self.bid = self.bid if move == "pass" else int(move[-1])
        return move != "pass"

    def auction_points(self, seats):
        bidder, passes = None, 0
        for seat in cycle(seats):
            bidder, passes = (seat, 0) if (yield from self.bids(seat)) else (bidder, passes + 1)
            if self.bid == 3 or (self.bid and passes == 2) or passes == 3:
                return bidder

    def auction_once(self, seats):
        bidder = None
        for seat in seats:
            if self.bid < 3 and (yield from self.bids(seat)):
                bidder = seat
        return bidder

    def auction_rob(self, seats):
        takers = []
        for seat in seats:
            if (yield "bid", seat, ["rob" if takers else "call"]) != "pass":
                takers.append(seat)
                self.bid = 2 ** (len(takers) - 1)
        if len(takers) > 1 and (yield "bid", takers[0], ["rob"]) == "rob":
            self.events["the caller robs"] += 1
            takers.append(takers[0])
            self.bid *= 2
        return takers[-1] if takers else None

    def contest_doubles(self):
        doubled = []
        for seat in round_from(self.landlord)[1:]:
            if (yield "double", seat, ["double"]) == "double":
                doubled.append(seat)
                self.factors[seat] = 2
        if doubled and (yield "double", self.landlord, ["double"]) == "double":
            self.events["the landlord doubles too"] += 1
            self.factors[self.landlord] = 2
            for seat in doubled:
                self.factors[seat] = 4

    def app_doubles(self):
        for seat in round_from(self.landlord):
            move = yield "double", seat, ["double", "superdouble"]
            own = {"pass": 1, "double": 2, "superdouble": 4}[move]
            self.factors[seat] = own * (1 if seat == self.landlord else self.factors[self.landlord])

    def take_kitty(self):
        self.hands[self.landlord] = in_order(self.hands[self.landlord] + self.kitty)
        self.kitty_taken = True

    def read(self, cards):
        return reading(cards, self.rules["distinct_attachments"])

    def legal(self):
        if self.phase != "play":
            return {"pass", *self.calls}
        hand = self.hands[self.turn]
        plays = self.possible[self.turn]
        plays[:] = [play for play in plays if all(rank * play.count(rank) in hand for rank in play)]
        if self.top is None:
            return set(plays)
        return {"pass", *(play for play in plays if beats(self.read(play), self.read(self.top)))}

    def step(self, move):
        if self.phase != "play":
            return self.answer(move)
        seat, self.turn = self.turn, (self.turn + 1) % 3
        self.passes = self.passes + 1 if move == "pass" else 0
        if move == "pass":
            if self.passes == 2:
                self.top = self.owner = None
        else:
            self.hands[seat] = less(self.hands[seat], move)
            self.top, self.owner = move, seat
            self.plays[seat] += 1
            self.bombs += self.read(move)[0] in ("bomb", "rocket")
            self.events[self.read(move)[0]] += 1
            if not self.hands[seat]:
                self.settle(seat == self.landlord)

    def settle(self, won):
        stake, landlords = self.bid * 2**self.bombs, self.plays[self.landlord]
        if self.rules["spring"] and (landlords == sum(self.plays) if won else landlords == 1):
            self.events["spring" if won else "peasants' spring"] += 1
            stake *= 2
        stake *= (2 if self.hand_shown else 1) * (1 if won else -1)
        scores = [0, 0, 0]
        for peasant in round_from(self.landlord)[1:]:
            scores[peasant] -= stake * self.factors[peasant]
            scores[self.landlord] += stake * self.factors[peasant]
        self.finish(scores)

    def finish(self, scores):
        self.scores = tuple(scores)
        self.phase, self.turn, self.top, self.owner = "over", None, None, None

    def known_to(self, seat):
        sees = self.kitty_taken and (seat == self.landlord or self.rules["show_kitty"])
        return {
            "landlord": self.landlord,
            "bid": self.bid,
            "bombs": self.bombs,
            "kitty": self.kitty if sees else None,
            "factors": tuple(self.factors),
            "open_hand": self.hands[self.landlord] if self.hand_shown else None,
        }
