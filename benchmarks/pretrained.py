"""The strength of the shipped agents, on deals that played no part in choosing them."""

import argparse

import numpy as np
from common import KITTY_SHOWN, NO_BIDDING, TEST_SEED, interval, match, play_match

import agents
from envs import Decisions
from envs.native.arrays import Int64Array


class Declaring(agents.Player):
    """One agent's card play, with its declarations, bids and doubles made by another rule."""

    def __init__(self, game: str, player: str, declarer: str) -> None:
        super().__init__()
        self.player, self.declarer = agents.load(player, game), declarer

    def choose(self, decisions: Decisions) -> Int64Array:
        phases = np.array(decisions.game.phases)[decisions.phases]
        if self.declarer == "rule":
            declared = agents.load("rule").choose(decisions)
        else:
            first, last = decisions.starts[:-1], decisions.starts[1:] - 1
            declared = decisions.moves[last if self.declarer == "always" else first]
        plays_cards = np.isin(phases, ("play", "jata", "kkota"))
        return np.where(plays_cards, self.player.choose(decisions), declared)


def against(game: str, agent: str, name: str, rival: object, deals: int, **rules: object) -> None:
    result = play_match(game, agent, rival, deals, TEST_SEED, rules=rules)
    print(
        f"{game} {rules or ''} against {name}: points {interval(result['points'])},"
        f" win rate {interval(result['win_rate'], '')},"
        f" duplicate deals worth {result['duplicate_gain']:.1f}x",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=("strength", "search", "levels"))
    parser.add_argument("game", choices=("sasaki", "doudizhu"))
    parser.add_argument("--agent", default="pretrained")
    parser.add_argument("--deals", type=int, default=10_000)
    parser.add_argument("--samples", type=int)
    options = parser.parse_args()
    game, agent, deals = options.game, options.agent, options.deals
    rules = NO_BIDDING if game == "doudizhu" else {}
    if options.part == "search":
        searcher = f"search:{agent}" + (f",samples={options.samples}" if options.samples else "")
        print(
            f"{searcher} against {agent}:",
            match(game, searcher, agent, deals, TEST_SEED, rules=rules),
        )
    elif options.part == "levels":
        for high, low in (("hard", "medium"), ("medium", "easy")):
            print(f"{high} against {low}:", match(game, high, low, deals, TEST_SEED))
    elif game == "sasaki":
        for rival in ("pretrained-2", "rule"):
            against(game, agent, rival, rival, deals)
        for habit in ("never", "always"):
            against(game, agent, f"itself, {habit} declaring", Declaring(game, agent, habit), deals)
    else:
        for rules in (KITTY_SHOWN, {}):
            against(game, agent, "pretrained-2", "pretrained-2", deals, **rules)
        for rules in ({"preset": "app"}, {"preset": "contest"}):
            by_rule = Declaring(game, agent, "rule")
            against(game, agent, "itself with rule's calls", by_rule, deals, **rules)


if __name__ == "__main__":
    main()
