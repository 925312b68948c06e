"""Dou Dizhu under random rules against the slow referee, with a search for leaks in each deal."""

import argparse
import random
import sys
from collections import Counter
from functools import cache
from typing import Any

from common import ROOT

import envs

sys.path.insert(0, str(ROOT))

from tests.envs.core.test_secrecy import told_now, with_secrets_shuffled
from tests.envs.games.test_referees import assert_agree
from tests.helpers import random_rules, steered_hands, steered_move
from tests.referees.doudizhu import Referee

GAME = "doudizhu"


@cache
def table(**rules: Any) -> Any:
    return envs.make(GAME, **rules)


def check_deal(chance: random.Random) -> Counter[Any]:
    """The mover's View is compared at each step, and every seat's outside card play.

    Then, at a random step, the cards that one seat cannot see are shuffled.
    """
    rules, setup = random_rules(GAME, chance, version=1), steered_hands(GAME, chance)
    setup = setup if rules["bidding"] else {"hands": setup["hands"]}
    env, referee, moves = table(**rules), Referee(rules, **setup), list[str]()
    env.reset(options=setup)
    meek = chance.random() < 0.1  # nobody answers a lead, which brings a spring
    while (view := env.view()).phase != "over":
        assert_agree(env, referee, [view] if view.phase == "play" else None)
        moves.append("pass" if meek and view.to_beat else steered_move(view, chance))
        env.step(moves[-1])
        referee.step(moves[-1])
    assert_agree(env, referee)

    deal = {"game": GAME, **setup, "moves": moves[: int(len(moves) * chance.random() ** 3)]}
    env.reset(options=deal)
    told, truth = told_now(env, seat := chance.randrange(3)), env.record()
    env.reset(options=with_secrets_shuffled(deal, told[1], chance))
    assert told_now(env, seat) == told, deal
    return referee.events + Counter({"twins with other hands": int(env.record() != truth)})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--deals", type=int, default=100_000)
    count, chance, events = parser.parse_args().deals, random.Random(0), Counter[Any]()
    for _ in range(count):
        events.update(check_deal(chance))
    del events[None]
    print(f"{count:,} deals: no difference, and no leak.", dict(events.most_common()), sep="\n")
