"""The README's picture: strength against training time, of short runs and the shipped agents."""

import argparse
from pathlib import Path

from common import NO_BIDDING, ROOT, TEST_SEED, interval, play_match

from kkota.reports import pages
from kkota.reports.statistics import Interval
from kkota.training.folder import RunFolder

# Against the same opponent, in Zha et al. (2021): win rate and points.
PUBLISHED = {
    "DeltaDou": (0.876, 2.459),
    "DouZero, for points: 30 days, 4 GPUs": (0.854, 2.288),
    "supervised on human games": (0.813, 1.821),
}
OPPONENTS = {"doudizhu": "rlcard", "sasaki": "rule"}
PANELS = (
    ("doudizhu", "win_rate", "Dou Dizhu: win rate against rlcard"),
    ("doudizhu", "points", "Dou Dizhu: points against rlcard"),
    ("sasaki", "points", "Sasaki: points against rule"),
)
# Each curve's label, and the shares of its run at which it is measured.
SHORT = "the default settings, from scratch", (0.06, 0.12, 0.25, 0.5, 1)
SHIPPED = "pretrained, in its second stage", (0, 0.4, 1)


def curve(run: str, shares: tuple[float, ...], minutes_before: float, deals: int) -> list[dict]:
    folder = RunFolder(Path(run))
    config, earlier = folder.read_config(), folder.earlier_agents()
    counters = folder.load(config, print).counters
    game, core_minutes = config.game, counters.seconds / 60 * config.threads
    rules, matches = NO_BIDDING if game == "doudizhu" else {}, []
    for share in shares:
        steps = min(earlier, key=lambda steps: abs(steps - share * counters.steps))
        minutes = minutes_before + core_minutes * steps / counters.steps
        match = play_match(game, earlier[steps], OPPONENTS[game], deals, TEST_SEED, rules=rules)
        matches.append(match | {"minutes": minutes})
        figures = interval(match["points"]), interval(match["win_rate"], "")
        print(f"{game}, {minutes:.1f} core-minutes:", *figures, sep="   ", flush=True)
    return matches


def draw(curves: dict[str, dict[str, list[dict]]]) -> bytes:
    figure, plots = pages.new_plot(11, 3.9, columns=3)
    for index, (axes, (game, key, title)) in enumerate(zip(plots, PANELS, strict=True)):
        for colour, (name, matches) in zip(("C9", "C0"), curves[game].items(), strict=True):
            values = [Interval(**match[key]) for match in matches]
            axes.errorbar(
                [match["minutes"] for match in matches],
                pages.means_of(values),
                pages.margins(values),
                fmt=f"{colour}o-",
                markersize=4,
                capsize=3,
                label=None if index else name,
            )
        for number, (name, figures) in enumerate(PUBLISHED.items() if index < 2 else (), 1):
            label = None if index else f"published: {name}"
            axes.axhline(figures[index], color=f"C{number}", linestyle="--", label=label)
        axes.set(title=title, xlabel="core-minutes of self-play", xscale="log")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.margins(y=0.1)
    figure.legend(frameon=False, loc="outside lower center", ncols=2)
    return pages.png(figure)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for game in OPPONENTS:
        runs = "SHORT_RUN", "SECOND_STAGE_RUN", "MINUTES_OF_FIRST_STAGE"
        parser.add_argument(f"--{game}", nargs=3, required=True, metavar=runs)
    parser.add_argument("--deals", type=int, default=10_000)
    options, curves = parser.parse_args(), {}
    for game in OPPONENTS:
        short, shipped, minutes = getattr(options, game)
        curves[game] = {
            SHORT[0]: curve(short, SHORT[1], 0, options.deals),
            SHIPPED[0]: curve(shipped, SHIPPED[1], float(minutes), options.deals),
        }
    (ROOT / "docs" / "learning-curve.png").write_bytes(draw(curves))


if __name__ == "__main__":
    main()
