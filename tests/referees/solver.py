"""Slow solvers: with open hands, and over every deal that fits a seat's knowledge."""

import random
from collections import Counter, defaultdict
from functools import cache
from itertools import combinations

import envs
from tests.referees import doudizhu, sasaki

plays_in = cache(doudizhu.plays_in)
UNKEYED = {"rules", "events", "possible", "hands", "questions"}


def clone(referee):
    twin = object.__new__(type(referee))
    for name, value in vars(referee).items():
        setattr(twin, name, [*value] if type(value) is list else value)
    if hasattr(twin, "possible"):
        twin.possible = [[*plays] for plays in twin.possible]
    return twin


def after(referee, move):
    twin = clone(referee)
    twin.step(move)
    return twin


def minimax(referee, known):
    """The scores when each seat takes its own best, without any pruning."""
    if referee.scores:
        return referee.scores
    key = repr([v for name, v in vars(referee).items() if name not in UNKEYED] + referee.hands)
    if key not in known:
        ends = [minimax(after(referee, move), known) for move in referee.legal()]
        known[key] = max(ends, key=lambda scores: scores[referee.turn])
    return known[key]


def _doudizhu_position(chance, most):
    doubling = chance.choice(["none", "app"])
    rules = {"spring": chance.random() < 0.5, "distinct_attachments": chance.random() < 0.5}
    ranks = chance.sample(doudizhu.ORDER[:-2], chance.randint(2, 5))
    cards, noise = [*doudizhu.in_order(ranks * 4), "B", "R"], chance.choice([2, 8, 100])
    cards = [
        card for _, card in sorted((at + noise * chance.random(), c) for at, c in enumerate(cards))
    ]
    referee, hands = clone(_blank_doudizhu()), []
    for size in (chance.randint(1, min(most, 3)), *(chance.randint(1, most) for _ in range(2))):
        size = min(size, len(cards) - 2 + len(hands))
        hands.append(doudizhu.in_order(cards.pop() for _ in range(size)))
    chance.shuffle(hands)
    landlord, turn, bid = chance.randrange(3), chance.randrange(3), chance.randint(1, 3)
    factors = [
        1 if s == landlord or doubling == "none" else chance.choice([1, 2, 4]) for s in range(3)
    ]
    given = {"landlord": landlord, "turn": turn, "hands": hands, "bid": bid, "factors": factors}
    vars(referee).update(given, rules=referee.rules | rules, hands=[*hands], plays=[2, 2, 2])
    referee.possible = [[*plays_in(hand, rules["distinct_attachments"])] for hand in hands]
    if rules["spring"] and len(hands[landlord]) == 4:  # it led four trios with singles
        given["landlord_plays"] = referee.plays[landlord] = 1
    return given | {"rules": rules | {"doubling": doubling}}, referee


@cache
def _blank_doudizhu():
    hands = [doudizhu.DECK[seat:51:3] for seat in range(3)]
    return doudizhu.Referee(dict(envs.get_game("doudizhu").rules({"bidding": False})), hands)


def _sasaki_position(chance, most):
    rules = {"own_jata": chance.random() < 0.5}
    start, width = chance.choice([0, 5, 6, 9]), chance.randint(3, 4)
    ranks = ((sasaki.RANKS * 2)[start : start + width] + chance.choice(["", "A", "4"]))[:4]
    cards = [*sasaki.spelled(card for card in sasaki.DECK if card[0] in ranks)]
    chance.shuffle(cards)
    places = chance.sample(range(4), chance.choice([0, 1, 1, 2]))
    sizes = [
        0 if seat in places else chance.randint(1, most - 2 + len(places)) for seat in range(4)
    ]
    hands = [
        "".join(sorted((cards.pop() for _ in range(n)), key=sasaki.LETTERS.index)) for n in sizes
    ]
    played, turn = [""] * 4, chance.choice([seat for seat in range(4) if hands[seat]])
    for _ in range(2 - "".join(hands).count("R")):
        played[chance.randrange(4)] += "R"
    given = {"turn": turn, "hands": hands, "places": places, "multiplier": chance.choice([1, 2, 4])}
    dealt = [" ".join(sasaki.DECK[seat::4]) for seat in range(4)]
    referee = sasaki.Referee(dict(envs.get_game("sasaki").rules(rules)), dealt)
    referee.hands, referee.places, referee.barred = [*hands], [*places], 0
    referee.reds = [(hand + tens).count("R") for hand, tens in zip(hands, played, strict=True)]
    gone = Counter(sasaki.spelled(sasaki.DECK)) - Counter("".join(hands))
    referee.played = ["".join(gone.elements()), "", "", ""]
    referee.multiplier = given["multiplier"]
    referee.lead(turn)
    return given | {"rules": rules, "played": played}, referee


def small_positions(game, count, most, seed=0):
    """Each with its referee. A few moves follow, so that it may stand at an answer or a claim."""
    chance = random.Random(seed)
    for _ in range(count):
        make = _sasaki_position if game == "sasaki" else _doudizhu_position
        (position, referee), moves = make(chance, most), []
        for _ in range(chance.choice([0, 0, 1, 2, 3])):
            if not after(referee, move := chance.choice(sorted(referee.legal()))).scores:
                referee.step(move)
                moves.append(move)
        yield position | {"game": game, "moves": moves}, referee


def splits(cards, sizes):
    if not sizes:
        yield ()
        return
    for first in sorted(set(combinations(cards, sizes[0]))):
        rest = list(cards)
        for card in first:
            rest.remove(card)
        yield from (("".join(first), *others) for others in splits(rest, sizes[1:]))


def worlds_of(referee, known):
    """`known` has the cards that each seat was seen to hold."""
    is_sasaki, me = isinstance(referee, sasaki.Referee), referee.turn
    others = [seat for seat in range(len(referee.hands)) if seat != me]
    order = sasaki.LETTERS if is_sasaki else doudizhu.ORDER
    unseen = sorted("".join(referee.hands[seat] for seat in others), key=order.index)
    for hands in splits(unseen, [len(referee.hands[seat]) for seat in others]):
        world = clone(referee)
        for seat, hand in zip(others, hands, strict=True):
            world.hands[seat] = hand
            if is_sasaki:
                world.reds[seat] = (hand + world.played[seat]).count("R")
            else:
                world.possible[seat] = plays_in(hand, world.rules["distinct_attachments"])
        if all(Counter(known[seat]) <= Counter(world.hands[seat]) for seat in others):
            yield world


def options(worlds):
    """The deals in which each move is legal, the longest moves first."""
    where = defaultdict(list)
    for world in worlds:
        for move in world.legal():
            where[move].append(world)
    return sorted(where.items(), key=lambda item: (-len(item[0]), item[0]))


def ensured(worlds, move, me, goal, known):
    """A score of `goal` or more that `me` can ensure after `move`, or else 0."""
    worlds = list(map(clone, worlds))
    for world in worlds:
        world.step(move)
    if worlds[0].scores:
        least = min(world.scores[me] for world in worlds)
        return least if least >= goal else 0
    public = {name: value for name, value in vars(worlds[0]).items() if name not in UNKEYED}
    key = repr(public), frozenset(tuple(world.hands) for world in worlds)
    if key not in known:
        scores, mine = [], worlds[0].turn == me
        for following, some in options(worlds):
            scores.append(ensured(some, following, me, goal, known))
            if bool(scores[-1]) == mine:
                break
        known[key] = max(scores) if mine else min(scores)
    return known[key]


def best_sure_moves(worlds):
    """Those that ensure the highest score above zero, whatever any other seat does."""
    best, goal = set(), 1
    while True:
        known, me = {}, worlds[0].turn
        scores = {m: ensured(worlds, m, me, goal, known) for m in best or worlds[0].legal()}
        if not any(scores.values()):
            return best
        best = {move for move, score in scores.items() if score}
        goal = min(scores[move] for move in best) + 1


def known_cards(view, referee, record):
    seats = range(len(referee.hands))
    played = ["".join(m for s, _, m in view.history if s == seat and m[0] < "a") for seat in seats]
    shown = ["" for _ in seats]
    if view.game == "sasaki":
        shown = ["R" * count for count in referee.shown]
        first = next(move for _, phase, move in view.history if phase == "play")
        shown[referee.opener] += "3" * (1 + first.count("3") * referee.rules["bar_opening_threes"])
    else:
        if referee.rules["bidding"]:
            shown[record["first_bidder"]] += record["face_up"]
        shown[referee.landlord] += referee.kitty * referee.rules["show_kitty"]
    return [Counter(shown[seat]) - Counter(played[seat]) for seat in seats]


def late_positions(records, most_unseen, most_own):
    """Some real choices near the ends of these deals: the View, and the deals that fit it."""
    chance = random.Random(0)
    for record in records:
        rules, is_sasaki = record["rules"], record["game"] == "sasaki"
        given = () if is_sasaki else (record.get("first_bidder"), record.get("face_up"))
        referee = (sasaki if is_sasaki else doudizhu).Referee(rules, record["hands"], *given)
        for view, move in envs.replay(record):
            own = len(view.hand)
            late = own <= most_own and sum(view.cards_left) - own <= most_unseen
            if late and len(view.legal_moves) > 1 and chance.random() < 0.7:
                yield view, list(worlds_of(referee, known_cards(view, referee, record)))
            referee.step(move)
