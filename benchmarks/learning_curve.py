"""The README's picture: strength against training time, from the runs of the shipped agents."""

import argparse
from pathlib import Path

import numpy as np
from common import NO_BIDDING, ROOT, TEST_SEED, interval

import kkota
from kkota.arena import pages
from kkota.training.folder import RunFolder

# Against the same opponent, in Zha et al. (2021): win rate and points.
PUBLISHED = {
    "DeltaDou": (0.876, 2.459),
    "DouZero, for points: 30 days, 4 GPUs": (0.854, 2.288),
    "supervised on human games": (0.813, 1.821),
}
POINTS = 6


def curve(
    run: Path, core_minutes: float, game: str, rival: str, deals: int
) -> tuple[list[float], list[dict]]:
    earlier = RunFolder(run).earlier_agents()
    steps = np.array([count for count in earlier if count])
    wanted = np.geomspace(max(steps[0], steps[-1] / 80), steps[-1], POINTS)
    minutes, matches = [], []
    for count in sorted({steps[np.abs(np.log(steps / target)).argmin()] for target in wanted}):
        rules = NO_BIDDING if game == "doudizhu" else {}
        results = kkota.evaluate(
            game, [earlier[count], rival], rules=rules, deals=deals, seed=TEST_SEED
        )
        minutes.append(core_minutes * count / steps[-1])
        matches.append(match := results["matches"][0])
        figures = interval(match["points"]), interval(match["win_rate"], "")
        print(f"{game}, {minutes[-1]:.1f} core-minutes:", *figures, sep="   ", flush=True)
    return minutes, matches


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for game in ("doudizhu", "sasaki"):
        parser.add_argument(f"--{game}", nargs=2, required=True, metavar=("RUN", "CORE_MINUTES"))
    parser.add_argument("--deals", type=int, default=4000)
    options = parser.parse_args()
    doudizhu = curve(
        Path(options.doudizhu[0]), float(options.doudizhu[1]), "doudizhu", "rlcard", options.deals
    )
    sasaki = curve(
        Path(options.sasaki[0]), float(options.sasaki[1]), "sasaki", "rule", options.deals
    )
    figure, plots = pages.new_plot(11, 3.7, columns=3)
    panels = (
        (doudizhu, "win_rate", "Dou Dizhu: win rate against rlcard"),
        (doudizhu, "points", "Dou Dizhu: points against rlcard"),
        (sasaki, "points", "Sasaki: points against rule"),
    )
    for index, (axes, ((minutes, matches), key, title)) in enumerate(
        zip(plots, panels, strict=True)
    ):
        values = [match[key] for match in matches]
        axes.errorbar(
            minutes, [value["mean"] for value in values], pages.margins(values), fmt="o-", capsize=3
        )
        axes.set(title=title, xlabel="minutes of self-play on one core", xscale="log")
        axes.xaxis.set_major_formatter("{x:g}")
        for number, (name, figures) in enumerate(PUBLISHED.items() if index < 2 else (), 1):
            label = None if index else f"published: {name}"
            axes.axhline(figures[index], color=f"C{number}", linestyle="--", label=label)
        axes.margins(y=0.1)
    figure.legend(frameon=False, loc="outside lower center", ncols=3)
    (ROOT / "docs" / "learning-curve.png").write_bytes(pages.png(figure))


if __name__ == "__main__":
    main()
