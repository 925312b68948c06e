"""Why some cards make no combination: the rule of the one that they come nearest to."""

from collections import Counter

from envs import View


def _sasaki(cards: str, view: View) -> str:
    counts = sorted(Counter(cards.replace("R", "T")).values(), reverse=True)
    if counts[0] > 2:
        return "a triple or a quad is played alone, with nothing attached"
    if counts[1] == 2 and view.rules["double_sequences"]:
        return "a double sequence is 3 to 6 pairs of consecutive ranks"
    if counts[1] == 2:
        return "pairs are played one at a time, since these rules have no double sequences"
    if counts == [2, 1]:
        return "a pair is played alone, and the sasaki is 4 4 A"
    return "a sequence is 3 or more cards of consecutive ranks, with the ace only high"


def _doudizhu(cards: str, view: View) -> str:
    counts = sorted(Counter(cards).values(), reverse=True)
    if "BR" in cards and counts[0] > 2:
        return "the two jokers are no pair, and only one of them can be attached"
    if counts[1] > 2:
        return (
            "a chain of trios has consecutive ranks from 3 to ace. It goes alone, or with a single"
            " for each trio, or with a pair for each, all of other ranks"
        )
    if counts[0] == 4:
        return "four of a rank go alone as a bomb, or with two singles, or with two pairs"
    if counts[0] == 3:
        return "a trio goes alone, or with one single, or with one pair"
    if counts[1] == 2 and counts.count(2) > counts.count(1):
        return "a chain of pairs is 3 or more pairs of consecutive ranks, with no 2"
    if len(counts) == 2:
        return "a pair is two cards of one rank, with nothing attached"
    return "a chain of singles is 5 or more cards of consecutive ranks, with no 2 and no joker"


def nearest_rule(cards: str, view: View) -> str:
    """The cards are in notation, and make no combination, so they have two ranks or more."""
    rule = {"sasaki": _sasaki, "doudizhu": _doudizhu}[view.game]
    return f"no combination: {rule(cards, view)}"
