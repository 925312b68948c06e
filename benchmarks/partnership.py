"""The runs, studies and pictures behind the findings. It goes on from the runs that it finds."""

import argparse
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
import torch
from common import TEST_SEED, fine_tuned, interval, play_match

import agents
import envs
import kkota
from envs.games.sasaki.moves import RED_LETTER
from kkota.arena.duplicate import Conditions
from kkota.arena.job import Task
from kkota.arena.schedule import Schedule
from kkota.lab import zoo
from kkota.lab.crossplay import play_pair
from kkota.reports import pages
from kkota.reports.statistics import Interval, Tally, between
from kkota.training.folder import RunFolder

FOLDER = Path("runs", "findings")
AGENT = "pretrained-1"
SEEDS = (1, 2, 3)
STEPS, ATTACK_STEPS = 8_000_000, 330_000_000

Rows = dict[str, dict[str, Any]]  # intervals, by label


def show(name: str, axis: str, panels: dict[str, Rows]) -> None:
    """Print the rows, and draw them."""
    height = 1.2 + 0.26 * max(map(len, panels.values()))
    figure, plots = pages.new_plot(3.5 + 3 * len(panels), height, len(panels))
    for axes, (title, rows) in zip(plots, panels.items(), strict=True):
        print(title, *(f"  {label}: {interval(row)}" for label, row in rows.items()), sep="\n")
        values = [Interval(row["mean"], row["low"], row["high"]) for row in rows.values()]
        axes.axvline(0, color="#777777", linewidth=1)
        axes.errorbar(
            pages.means_of(values), list(rows), xerr=pages.margins(values), fmt="o", capsize=3
        )
        axes.set(title=title, xlabel=axis, ylim=(len(rows) - 0.4, -0.6))
    FOLDER.mkdir(parents=True, exist_ok=True)
    (FOLDER / f"{name}.png").write_bytes(pages.png(figure))


def study(game: str, entrants: Any, deals: int, **options: Any) -> dict[str, Any]:
    return kkota.partnership(game, entrants, opponent=AGENT, deals=deals, seed=TEST_SEED, **options)


def strangers(deals: int) -> None:
    panels = {}
    for game in map(envs.get_game, envs.GAMES):
        results = study(game.name, [AGENT], deals, partners="zoo-v1")
        (row,) = results["ad_hoc"]
        print(game.title, "with its own copy", interval(results["cross_play"][0][0]))
        print("  with the zoo", interval(row["score"]), "reference", interval(row["reference"]))
        by_partner = {part["partner"]: part["shortfall"] for part in row["by_partner"]}
        panels[game.title] = by_partner | {"all": row["shortfall"]}
    show("strangers", "points a deal behind the reference", panels)


def ways_of_training(game: str) -> dict[str, list[str]]:
    pools = {"self-play": [], "population": zoo.members("zoo-train", envs.get_game(game))}
    return {
        way: [
            fine_tuned(
                FOLDER / f"{game}-{way}-{seed}",
                game,
                STEPS,
                {"pool.partners": pool},
                seed=seed,
            )
            for seed in SEEDS
        ]
        for way, pool in pools.items()
    }


def over_seeds(gains: list[Any]) -> dict[str, Any]:
    """From each seed's gain in each deal. The interval allows for both."""
    over_deals = Tally()
    over_deals.add(np.mean(gains, 0))
    return vars(between([np.mean(gains, 1).tolist()], over_deals.interval()))


def team_scores(game: envs.Game, run: str, partners: list[str], deals: int) -> Any:
    """In each deal with a team of two. The partners take turns, at 500 deals each."""
    conditions, scores = Conditions(game, game.fixed_sides, TEST_SEED), []
    for span, partner in zip(Schedule(deals).spans(), cycle(partners)):
        players = [agents.load(name, game.name) for name in (run, partner, AGENT)]
        chunk = play_pair(conditions, players, Task((0, int(partner != run), 2), span), None, False)
        scores.append(chunk.points[chunk.team_of_two])
    return np.concatenate(scores)


def population(deals: int) -> None:
    game, ways, rows = envs.get_game("sasaki"), ways_of_training("sasaki"), {}
    for label, partners in (("zoo-v1", zoo.members("zoo-v1", game)), ("its own copy", [])):
        without, with_it = (
            np.array([team_scores(game, run, partners or [run], 2 * deals) for run in runs])
            for runs in ways.values()
        )
        print(label, without.mean(1).round(3), with_it.mean(1).round(3), flush=True)
        rows[f"with {label}"] = over_seeds(list(with_it - without))
    show("population", "points a deal, over self-play's", {"Training with zoo-train": rows})


def signals(deals: int) -> None:
    results = study("sasaki", [AGENT], 5 * deals, signals=True)
    rows = results["signals"]
    print(
        *(f"{r['choice']}: {r['bits']:.4f} bits, {r['tells']=}, {r['heard']=}" for r in rows),
        sep="\n",
    )
    panels = {"Red's rate, less black's": "difference", "The others' response": "response"}
    show(
        "signals",
        "share of choices",
        {t: {r["choice"]: r[key] for r in rows} for t, key in panels.items()},
    )
    stages = results["beliefs"][0]["by_cards_played"][:7]
    gains = {f"from {s['cards_played']} cards played": s["accuracy"]["difference"] for s in stages}
    show("beliefs", "accuracy, less that of counting cards", {"Sasaki": gains})
    panels = {"Sasaki": results, "Dou Dizhu": study("doudizhu", [AGENT], deals)}
    preferences = {
        title: {
            f"{row['measure']}, {row['stage'].split()[0]}": row["preference"]
            for row in one["cooperation"]
            if row["preference"]
        }
        for title, one in panels.items()
    }
    show("preferences", "preference for its partner", preferences)


def scores_when_told(agent: Any, deals: int, red: bool | None) -> tuple[Any, Any]:
    """The red side's total in each deal, and whether it is one player. `red` names who is told."""
    batch = envs.make_batch("sasaki", deals, seed=TEST_SEED, redeal=False)
    sides = batch.game.sides(batch.states)
    while decisions := batch.pending():
        states = batch.states_of(decisions.deals)
        told, fields = sides[decisions.deals, decisions.seats] == red, states.fields
        fields.open_teams[told] = True
        fields.shown[told] = fields.hand[told] & 15 << 4 * RED_LETTER
        batch.step(agent.choose(envs.Decisions.of_states(states)))
    return (batch.scores * sides).sum(1), sides.sum(1) == 1


def told(deals: int) -> None:
    """One network, trained with open and hidden teams, plays all seats."""
    gains: dict[str, list[Any]] = {}
    for seed in SEEDS:
        mix = [{}, {"open_teams": True}]
        run = fine_tuned(FOLDER / f"told-{seed}", "sasaki", STEPS, {}, rule_mix=mix, seed=seed)
        (nobody, lone), (red, _), (black, _) = (
            scores_when_told(agents.load(run), 3 * deals, side) for side in (None, True, False)
        )
        gains.setdefault("a red pair", []).append((red - nobody)[~lone])
        gains.setdefault("a black pair", []).append((nobody - black)[~lone])
        gains.setdefault("three against a lone red", []).append((nobody - black)[lone])
    rows = {side: over_seeds(by_seed) for side, by_seed in gains.items()}
    show("told", "points a deal that the side gains", {"Only this side is told the teams": rows})


def attack() -> str:
    changes = {"pool.opponents": [AGENT], "update.learning_rate": 1.2e-3, "ppo.entropy": 0.04}
    changes["ppo.final_entropy"] = 0.25
    return fine_tuned(FOLDER / "best-response", "sasaki", ATTACK_STEPS, changes, seed=1)


def best_response(deals: int) -> None:
    earlier, rows = RunFolder(Path(attack())).earlier_agents(), {}
    for share in (0.05, 0.25, 0.5, 1):
        steps = min(earlier, key=lambda steps: abs(steps - share * ATTACK_STEPS))
        match = play_match("sasaki", earlier[steps], AGENT, 2 * deals, TEST_SEED)
        rows[f"{steps / 1e6:.0f} million moves"] = match["points"]
    show("best-response", f"points a deal against {AGENT}", {"A best response in Sasaki": rows})


if __name__ == "__main__":
    parts = {part.__name__: part for part in (strangers, population, signals, told, best_response)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--deals", type=int, default=4000)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    parts[arguments.part](arguments.deals)
