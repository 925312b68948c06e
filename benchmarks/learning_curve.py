"""The README's picture: the matches against DouZero, and the shipped agents' gain over training."""

import argparse
import csv
from pathlib import Path
from typing import Any

from common import NO_BIDDING, ROOT, TEST_SEED, interval, play_match

import agents
import kkota
from kkota.reports import pages

OURS = {  # with its label, and its deals
    "pretrained-1": ("pretrained-1\n3 core-hours", 10_000),
    "pretrained-2": ("pretrained-2\n15.4 core-hours", 10_000),
    "search:pretrained-2": ("the same with search", 2000),
    "pretrained-4": ("pretrained-4, 23.8 core-hours\nand 25 GPU-minutes", 10_000),
}
PUBLISHED = {  # points a deal against DouZero; docs/results.md has the sources
    "PerfectDou\n2.5 billion moves": 0.143,
    "the highest reported,\nsecond-hand": 0.434,
}
TITLES = {"doudizhu": "Dou Dizhu", "sasaki": "Sasaki"}
# The runs' earlier agents are not kept, and DouZero is slow, so the picture is drawn from this.
MEASURED = Path(__file__).with_suffix(".csv")
CURVE_DEALS = 4000


def measured(plot: str) -> dict[str, tuple[float, float]]:
    rows = csv.reader(MEASURED.read_text().splitlines())
    return {row[1]: (float(row[2]), float(row[3])) for row in rows if row[0] == plot}


def record(plot: str, point: str, match: dict[str, Any]) -> None:
    print(f"{plot}, {point}:", interval(match["points"]), interval(match["win_rate"], ""))
    lines = [x for x in MEASURED.read_text().splitlines() if not x.startswith(f"{plot},{point},")]
    points = interval(match["points"], "").replace(" ± ", ",")
    MEASURED.write_text("\n".join([*lines, f"{plot},{point},{points}", ""]))


def add_point(game: str, agent: str, million_moves: str) -> None:
    rules = NO_BIDDING if game == "doudizhu" else {}
    match = play_match(game, agent, "pretrained-1", CURVE_DEALS, TEST_SEED, rules=rules)
    record(game, str(int(million_moves)), match)


def play_douzero(folder: str, name: str) -> None:
    """A match that was stopped goes on."""
    digest, deals = agents.load(name, "doudizhu").digest[:16], OURS[name][1]
    out = ROOT / "results" / "douzero" / f"{digest}-{deals}"
    if not (out / "results.json").exists():
        options = {"rules": NO_BIDDING, "out": out}
        play_match("doudizhu", name, f"douzero:{folder}", deals, TEST_SEED, **options)
    record("douzero", name, kkota.read_results(out)["matches"][0])


def draw() -> bytes:
    figure, (bars, *plots) = pages.new_plot(12, 3.6, columns=3)
    matches = measured("douzero")
    names = [name for name in OURS if name in matches]
    points, margins = zip(*map(matches.get, names), strict=True)
    ours = {"xerr": margins, "color": pages.BLUE, "label": "our match", "capsize": 3}
    bars.barh([OURS[name][0] for name in names], points, **ours)
    bars.barh(list(PUBLISHED), list(PUBLISHED.values()), color="0.7", label="published")
    bars.axvline(0, color="0.3", linewidth=1)
    bars.set(title="Against DouZero (30 days, 4 GPUs)", xlabel="points a deal")
    bars.invert_yaxis()
    bars.legend(frameon=False, loc="upper right")
    for axes, (game, title) in zip(plots, TITLES.items(), strict=True):
        curve = sorted((int(moves), *result) for moves, result in measured(game).items())
        millions, points, margins = zip(*curve, strict=True)
        style = {"fmt": "o-", "color": pages.BLUE, "markersize": 4, "capsize": 3}
        axes.errorbar(millions, points, margins, **style)
        axes.axhline(0, color="0.3", linewidth=1)
        axes.set(title=f"{title}, up to pretrained-4", xscale="log")
        axes.set(xlabel="millions of moves in training", ylabel="points against pretrained-1")
        marks = [10 * 4**n for n in range(10) if min(millions) <= 10 * 4**n <= max(millions)]
        axes.set_xticks(marks, list(map(str, marks)))
        axes.minorticks_off()
    return pages.png(figure)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    point = {"nargs": 3, "metavar": ("GAME", "AGENT", "MILLION_MOVES"), "default": []}
    parser.add_argument("--add", action="append", help="measure a new point of a curve", **point)
    match = {"nargs": 2, "metavar": ("FOLDER", "AGENT"), "default": []}
    parser.add_argument("--douzero", action="append", help="play its checkpoints there", **match)
    options = parser.parse_args()
    for _, name in options.douzero:
        if name not in OURS:
            parser.error(f"the picture has no bar for {name}: choose from {', '.join(OURS)}")
    for new in options.add:
        add_point(*new)
    for folder, name in options.douzero:
        play_douzero(folder, name)
    (ROOT / "docs" / "learning-curve.png").write_bytes(draw())


if __name__ == "__main__":
    main()
