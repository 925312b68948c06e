"""Four ways to train for strangers, in series with `zoo-v2`. It goes on from the runs it finds."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import torch
from common import OPPONENT, TEST_SEED, interval, trained
from zoo_v2 import PARTNERS, SETS, START, ship_run, told_of, with_one_expert

import agents
import envs
from agents.naming.kinds import shipped_file
from kkota.arena.duplicate import Conditions, games_a_deal, play_chunk
from kkota.arena.schedule import Schedule
from kkota.reports import pages
from kkota.reports.statistics import Tally, between

FOLDER = Path("runs", "adapting")
STEPS, SERIES, LATE = 4_000_000, 20, 5
WAYS = ("self-play", "fictitious co-play", "memory", "told")


def agent_of(game: str, way: str, seed: int, partner: str) -> str:
    """Each way starts from the same agent, and makes about as many moves of its own."""
    out, seats = FOLDER / game / f"{way.split()[0]}-{seed}", envs.get_game(game).seats
    if way == "self-play":
        alone = {"pool.partners": [], "pool.opponents": [], "update.deals": 5120 // seats}
        return with_one_expert(out, game, STEPS // seats, alone, reward="none", seed=seed)
    if way == "fictitious co-play":
        return with_one_expert(out, game, STEPS, {}, seed=seed)
    if way == "memory":
        return trained(out, game, STEPS, {}, config=f"adaptive-{game}", seed=seed)
    if way == "told":  # a set's partners share the steps
        return told_of(out / partner, game, STEPS // 4, f"zoo:{partner}", seed)
    return way


def scores_of(game: str, way: str, seed: int, partner: str, deals: int) -> Any:
    """By series and place. Each seed and partner has deals of its own, which all ways share."""
    file = FOLDER / game / "scores" / f"{way}-{seed}-{partner}-{deals}.npy"
    if not file.exists():
        played, number = envs.get_game(game), 100 * seed + list(PARTNERS).index(partner)
        conditions = Conditions(played, played.fixed_sides, TEST_SEED + number)
        seating = "pair" if conditions.seats_keep_sides() else "guest"
        names = agent_of(game, way, seed, partner), f"zoo:{partner}", OPPONENT
        players = [agents.load(name, game) for name in names[: 3 if seating == "pair" else 2]]
        spans = Schedule.checked(deals, SERIES, games_a_deal(played, seating)).spans()
        results = [play_chunk(conditions, seating, players, span).results for span in spans]
        file.parent.mkdir(parents=True, exist_ok=True)
        np.save(file, np.concatenate(results).mean(1).reshape(-1, SERIES))
    return np.load(file)


def over_seeds(by_seed: Any) -> str:
    """From each seed's series. The interval allows for the luck of both."""
    over_series = Tally()
    over_series.add(by_seed.ravel())
    return interval(vars(between([by_seed.mean(1).tolist()], over_series.interval())))


def compare(game: str, ways: list[str], seeds: list[int], deals: int) -> None:
    figure, plots = pages.new_plot(9, 3.6, len(SETS))
    for axes, (title, partners) in zip(plots, SETS.items(), strict=True):
        # By way, seed, series and place.
        scores = np.array(
            [
                [np.vstack([scores_of(game, way, s, p, deals) for p in partners]) for s in seeds]
                for way in (START, *ways)
            ]
        )
        print(title, START, over_seeds(scores[0].mean(2)))
        for way, gains in zip(ways, scores[1:] - scores[0], strict=True):
            first, late = gains[..., :LATE].mean(2), gains[..., -LATE:].mean(2)
            cells = map(over_seeds, (gains.mean(2), late, late - first))
            by_partner = late.reshape(len(seeds), len(partners), -1).mean((0, 2))
            print("", way, *cells, gains.mean((1, 2)).round(3), by_partner.round(3), sep=" | ")
            axes.plot(range(1, SERIES + 1), gains.mean((0, 1)), marker=".", label=way)
        if list(ways) == list(WAYS):
            best = scores[scores[:3].mean((1, 2, 3)).argmax()]  # of those without memory
            late = (scores[3:] - best)[..., -LATE:].mean(3)
            print("The room:", over_seeds((scores[4] - best).mean(2)))
            print("Memory's gain and the room in the last deals:", *map(over_seeds, late))
        axes.set(title=title, xlabel="deal of the series", xticks=[1, 5, 10, 15, 20])
        axes.set(ylim=(-0.3, 0.4), ylabel=f"points a deal over {START}")
    plots[-1].legend(ncols=2, loc="lower center")
    (FOLDER / game / "adapting.png").write_bytes(pages.png(figure))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", choices=envs.GAMES)
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=WAYS)
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3])
    parser.add_argument("--deals", type=int, default=2000, help="for each seed and partner")
    parser.add_argument("--ship", action="store_true", help="make seed 1's memory `adaptive`")
    options = parser.parse_args()
    torch.set_num_threads(1)
    if options.ship:
        run = agent_of(options.game, "memory", 1, "")
        ship_run(run, shipped_file("adaptive", envs.get_game(options.game)))
    compare(options.game, options.ways, options.seeds, options.deals)
