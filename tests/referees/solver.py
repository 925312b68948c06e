"""The score that a seat can ensure, by playing out every deal that fits its knowledge."""

import random
from collections import Counter, defaultdict
from functools import cache
from itertools import combinations

import envs
from tests.referees import doudizhu, sasaki

plays_in = cache(doudizhu.plays_in)
UNKEYED = {"rules", "events", "possible", "hands"}


def clone(referee):
    twin = object.__new__(type(referee))
    for name, value in vars(referee).items():
        setattr(twin, name, [*value] if type(value) is list else value)
    if hasattr(twin, "possible"):
        twin.possible = [[*plays] for plays in twin.possible]
    return twin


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
