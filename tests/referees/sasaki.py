from collections import Counter
from functools import cache

LETTERS, RANKS = "3456789TRJQKA", "3456789TJQKA"
DECK = [rank + suit for rank in RANKS for suit in "HDSC"]
PAIR_SCORES = {(1, 2): 2, (1, 3): 1, (1, 4): 0, (2, 3): 0, (2, 4): -1, (3, 4): -2}
LONE_SCORES = {1: (6, -2), 2: (0, 0), 3: (0, 0), 4: (-3, 1)}
ALWAYS_BEATS = {
    "triple": {"single", "pair", "sequence"},
    "sasaki": {"single", "pair", "sequence", "triple"},
    "quad": {"single", "pair", "sequence", "triple", "sasaki", "double"},
    "pig": {"single", "pair", "sequence", "triple", "sasaki", "double", "quad"},
}


def spelled(cards):
    return "".join(sorted(("R" if c in ("TH", "TD") else c[0] for c in cards), key=LETTERS.index))


def ranks_of(move):
    return move.replace("R", "T")


@cache
def kind_of(move):
    ranks = ranks_of(move)
    if len(set(ranks)) == 1:
        return "pig" if move == "RR" else ("single", "pair", "triple", "quad")[len(move) - 1]
    if move == "44A":
        return "sasaki"
    if len(ranks) >= 3 and ranks in RANKS:
        return "sequence"
    if len(ranks) >= 6 and ranks[::2] == ranks[1::2] and ranks[::2] in RANKS:
        return "double"
    return None


@cache
def plays_in(hand):
    subsets = {""}
    for card in hand:
        subsets |= {subset + card for subset in subsets}
    return [move for move in subsets - {""} if kind_of(move)]


class Referee:
    def __init__(self, rules, hands):
        self.rules = rules
        dealt = [hand.split() for hand in hands]
        self.hands = [spelled(cards) for cards in dealt]
        self.reds = [hand.count("R") for hand in self.hands]
        self.shown = list(self.reds) if rules["open_teams"] else [0] * 4
        leading = "3H" if rules["time_of_day"] == "day" else "3S"
        self.opener = next(seat for seat in range(4) if leading in dealt[seat])
        self.barred = len({"3H", "3S"} & set(dealt[self.opener])) * rules["bar_opening_threes"]
        self.played, self.places, self.multiplier = ["", "", "", ""], [], 1
        self.top = self.top_kind = self.owner = self.scores = None
        self.events = Counter()
        self.phase, self.to_ask = "run", [0, 1, 2, 3]

    @property
    def turn(self):
        return self.to_ask[0] if self.to_ask else None

    def after(self, seat):
        """Every seat with cards, from the one after `seat` round to `seat`."""
        return [s % 4 for s in range(seat + 1, seat + 5) if self.hands[s % 4]]

    def kind_now(self, move):
        return "pair" if move == "RR" == self.hands[self.turn] else kind_of(move)

    def beats_top(self, move):
        kind = self.kind_now(move)
        if self.top_kind == "pig":
            return move == "TT"
        if kind == self.top_kind and kind != "sasaki":
            higher = RANKS.index(ranks_of(move)[0]) > RANKS.index(ranks_of(self.top)[0])
            return len(move) == len(self.top) and higher
        return self.top_kind in ALWAYS_BEATS.get(kind, ())

    def legal(self):
        hand = self.hands[self.turn]
        if self.phase in ("run", "stop"):
            return {"pass", self.phase} if self.phase == "stop" or "R" in hand else {"pass"}
        plays = plays_in(hand[self.barred :])
        if self.phase != "play":
            wanted = ranks_of(self.top)[0] * (2 if self.phase == "jata" else 1)
            return {"pass", *(move for move in plays if ranks_of(move) == wanted)}
        plays = [m for m in plays if kind_of(m) != "double" or self.rules["double_sequences"]]
        return set(plays) if self.top is None else {"pass", *filter(self.beats_top, plays)}

    def lead(self, seat):
        self.events["seon"] += not self.hands[seat]
        self.phase, self.top, self.owner = "play", None, None
        self.to_ask = [seat if self.hands[seat] else self.after(seat)[0]]

    def answer_in_turn(self):
        self.phase = "play"
        self.to_ask = [seat for seat in self.after(self.owner) if seat != self.owner]

    def step(self, move):
        if move in ("run", "stop"):
            self.events[move] += 1
            self.multiplier *= 2
            self.shown, self.phase = list(self.reds), "stop"
            self.to_ask = [seat for seat in range(4) if move == "run" and not self.reds[seat]]
        elif move == "pass":
            self.to_ask.pop(0)
        else:
            self.play(move)
        if not self.to_ask and self.phase == "jata":
            self.answer_in_turn()
        elif not self.to_ask and self.phase != "over":
            self.lead(self.opener if self.phase in ("run", "stop") else self.owner)

    def play(self, move):
        seat, phase, kind = self.turn, self.phase, self.kind_now(move)
        self.events[kind if phase == "play" else phase] += 1
        self.events["black pig"] += (
            self.top is not None and self.top_kind == "pig" and phase == "play"
        )
        self.events["last red tens"] += move == "RR" == self.hands[seat]
        self.events["out by a claim"] += phase != "play" and move == self.hands[seat]
        self.top, self.top_kind, self.owner, self.barred = move, kind, seat, 0
        for letter in move:
            self.hands[seat] = self.hands[seat].replace(letter, "", 1)
        self.played[seat] += move
        self.shown[seat] = max(self.shown[seat], self.played[seat].count("R"))
        if not self.hands[seat]:
            self.places.append(seat)
        gone = ranks_of("".join(self.played)).count(ranks_of(move)[0])
        if len(self.places) == 3:
            self.settle()
        elif phase == "play" and kind == "single" and gone <= 2:
            may_claim = [s for s in self.after(seat) if s != seat or self.rules["own_jata"]]
            self.phase, self.to_ask = "jata", [s for s in may_claim if len(self.hands[s]) >= 2]
        elif phase == "play":
            self.answer_in_turn()
        elif phase == "jata" and gone == 3:
            self.phase, self.to_ask = "kkota", self.after(seat)
        else:
            self.lead(seat)

    def settle(self):
        order = self.places + [seat for seat in range(4) if seat not in self.places]
        places = tuple(place for place, seat in enumerate(order, 1) if self.reds[seat])
        lone = len(places) == 1
        self.events["lone"] += lone
        red, other = LONE_SCORES[places[0]] if lone else (PAIR_SCORES[places], -PAIR_SCORES[places])
        self.scores = tuple(self.multiplier * (red if n else other) for n in self.reds)
        self.phase, self.to_ask, self.top, self.owner = "over", [], None, None
        self.shown = list(self.reds)

    def known_to(self, seat):
        seen = [self.reds[s] if s == seat else self.shown[s] for s in range(4)]
        knows_opener = seat == self.opener or self.phase not in ("run", "stop")
        return {
            "red_team": tuple(s for s in range(4) if seen[s]),
            "teams_known": sum(seen) == 2,
            "opener": self.opener if knows_opener else None,
            "places": tuple(self.places),
            "multiplier": self.multiplier,
            "barred_threes": self.barred if seat == self.opener else 0,
        }
