"""What an agent loses, and how well it is calibrated, when each of its moves is a position."""

import argparse

import numpy as np
from coach import rule_sets, self_play
from common import TEST_SEED, match

import agents
from envs import GAMES, Decisions
from envs.native.arrays import Int64Array


class Forgetful(agents.Player):
    """An agent that is shown no history in card play."""

    def __init__(self, game: str, name: str, keep_played: bool) -> None:
        super().__init__()
        self.agent, self.keep_played = agents.load(name, game), keep_played

    def choose(self, decisions: Decisions) -> Int64Array:
        return self.agent.choose(decisions.without_history(keep_played=self.keep_played))


def calibration(game: str, name: str, deals: int, keep_played: bool, rules: dict[str, bool]) -> str:
    """As in `coach.py`, over the positions of deals that the agent plays with their history."""
    chances, places = [], []
    for agent, batch, decisions in self_play(game, deals, TEST_SEED, name, **rules):  # noqa: B007
        cut = decisions.without_history(keep_played=keep_played)
        if cut := cut[cut.from_position]:
            chances += [value["win"] for value in agent.values(cut)]
            places.append([cut.deals, cut.seats])
    misses = np.array(chances) - (batch.scores[*np.concatenate(places, 1)] > 0)
    by_bin = np.bincount(np.digitize(chances, np.arange(1, 10) / 10), misses)
    return f"calibration error {np.abs(by_bin).sum() / len(misses):.3f} at {len(misses):,} choices"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", choices=GAMES)
    parser.add_argument("--agent", default="pretrained")
    parser.add_argument("--deals", type=int, default=2000)
    options = parser.parse_args()
    game, name, deals = options.game, options.agent, options.deals
    for rules in rule_sets(game):
        for keep_played, given in ((False, "unseen"), (True, "played by seat")):
            forgetful = Forgetful(game, name, keep_played)
            score = match(game, forgetful, name, deals, TEST_SEED, rules=rules, workers=1)
            error = calibration(game, name, deals, keep_played, rules)
            print(f"{game} {rules}, with {given}: {score}; {error}", flush=True)


if __name__ == "__main__":
    main()
