"""The runs and studies behind the partnership findings. It goes on from the runs that it finds."""

import argparse
from pathlib import Path
from typing import Any

import torch
from common import TEST_SEED, interval, study, trained

import agents
import envs
import kkota
from envs.games.sasaki.moves import RED_LETTER
from kkota.reports.statistics import Tally

FOLDER = Path("runs", "findings")
AGENT = "pretrained-3"
SHIPPED = ("pretrained-3", "pretrained-2", "pretrained-1")
SEED_STEPS, ATTACK_MINUTES = 4_000_000, 2


def cross_play(game: str, deals: int) -> None:
    """Between three runs of the default trainer."""
    rules = envs.get_game(game).fixed_sides
    runs = [
        trained(FOLDER / f"{game}-{seed}", game, SEED_STEPS, {}, rules=rules, seed=seed)
        for seed in (1, 2, 3)
    ]
    results = study(game, runs, deals)
    for row in results["cross_play"]:
        print(*map(interval, row), sep=" | ")
    print("The gap:", interval(results["gap"]))


def signals(game: str, deals: int) -> None:
    """Also the agent's preferences and beliefs, which the same study gives."""
    results = study(game, [AGENT], deals, signals=True)
    for row in results["signals"]:
        figures = (interval(row[key]) for key in ("difference", "response") if row[key])
        print(row["choice"], f"{row['bits']:.4f} bits", *figures, row["heard"], sep=" | ")
    for row in filter(lambda row: row["preference"], results["cooperation"]):
        print(row["measure"], row["stage"], interval(row["preference"]), sep=" | ")
    for stage in (stage for row in results["beliefs"] for stage in row["by_cards_played"]):
        print(stage["cards_played"], "cards played:", interval(stage["accuracy"]["difference"]))


def scores_when_told(deals: int, red: bool | None) -> tuple[Any, Any]:
    """The red side's total in each deal, and whether it is one player. `red` names who is told."""
    batch = envs.make_batch("sasaki", deals, seed=TEST_SEED, redeal=False)
    agent, sides = agents.load(AGENT, "sasaki"), batch.game.sides(batch.states)
    while decisions := batch.pending():
        states = batch.states_of(decisions.deals)
        told, fields = sides[decisions.deals, decisions.seats] == red, states.fields
        fields.open_teams[told] = True
        fields.shown[told] = fields.hand[told] & 15 << 4 * RED_LETTER
        batch.step(agent.choose(envs.Decisions.of_states(states)))
    return (batch.scores * sides).sum(1), sides.sum(1) == 1


def told(_: str, deals: int) -> None:
    """In Sasaki. The agent has trained with open and with hidden teams, and plays all seats."""
    (nobody, lone), (red, _), (black, _) = (scores_when_told(deals, s) for s in (None, True, False))
    for side, gains in {
        "a red pair": (red - nobody)[~lone],
        "a black pair": (nobody - black)[~lone],
        "three against a lone red": (nobody - black)[lone],
    }.items():
        tally = Tally()
        tally.add(gains)
        print(side, interval(vars(tally.interval())))


def best_responses(game: str, deals: int) -> None:
    """Each starts from the strongest agent, whose own score is given beside it."""
    rules = envs.get_game(game).fixed_sides
    for agent in SHIPPED:
        out = FOLDER / f"{game}-against-{agent}"
        new = {"out": out, "start_from": AGENT, "rules": rules, "seed": TEST_SEED}
        terms = {"resume": out} if out.exists() else new
        found = kkota.exploit(agent, game, deals=deals, minutes=ATTACK_MINUTES, threads=1, **terms)
        both = {"start": AGENT, "target": agent}
        start = kkota.evaluate(game, both, deals=deals, rules=rules, seed=TEST_SEED, workers=1)
        gains = found["gain"], start["matches"][0]["points"]
        print("", agent, f"{found['steps']:,}", *map(interval, gains), "", sep=" | ", flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (cross_play, signals, told, best_responses)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("game", choices=envs.GAMES)
    parser.add_argument("--deals", type=int, default=4000)
    options = parser.parse_args()
    torch.set_num_threads(1)
    parts[options.part](options.game, options.deals)
