"""The README's picture: strength against training, of a short run and of the shipped agent."""

from pathlib import Path
from typing import Any

from common import NO_BIDDING, ROOT, TEST_SEED, interval, play_match, trained

from kkota.reports import pages
from kkota.reports.statistics import Interval
from kkota.training.folder import RunFolder

# Against the same opponent, in Zha et al. (2021): win rate and points.
PUBLISHED = {
    "DeltaDou": (0.876, 2.459),
    "DouZero, for points: 30 days, 4 GPUs": (0.854, 2.288),
    "DouZero, for wins": (0.889, 2.196),
    "supervised on human games": (0.813, 1.821),
}
OPPONENTS = {"doudizhu": "rlcard", "sasaki": "rule"}
PANELS = (
    ("doudizhu", "win_rate", "Dou Dizhu: win rate against rlcard"),
    ("doudizhu", "points", "Dou Dizhu: points against rlcard"),
    ("sasaki", "points", "Sasaki: points against rule"),
)
DEALS, SHORT_STEPS = 2000, 8_000_000
SHIPPED_STEPS = {"doudizhu": 305_000_000, "sasaki": 200_000_000}  # as the model card has them


def curves_of(game: str) -> dict[str, list[dict]]:
    rules = NO_BIDDING if game == "doudizhu" else {}

    def point(agent: Any, steps: int) -> dict:
        match = play_match(game, agent, OPPONENTS[game], DEALS, TEST_SEED, rules=rules, workers=1)
        print(game, f"{steps:,}", interval(match["points"]), interval(match["win_rate"], ""))
        return match | {"millions": steps / 1e6}

    keys = {"rules": rules, "checkpoint_seconds": 3}
    run = trained(Path("runs", "curve", game), game, SHORT_STEPS, {}, **keys)
    earlier = RunFolder(Path(run)).earlier_agents()
    marks = [min(earlier, key=lambda steps: abs(steps - SHORT_STEPS / n)) for n in (16, 4, 1)]
    return {
        "the default settings, from scratch": [point(earlier[steps], steps) for steps in marks],
        "pretrained": [point("pretrained", SHIPPED_STEPS[game])],
    }


def draw(curves: dict[str, dict[str, list[dict]]]) -> bytes:
    figure, plots = pages.new_plot(11, 3.9, columns=3)
    for index, (axes, (game, key, title)) in enumerate(zip(plots, PANELS, strict=True)):
        for colour, (name, matches) in zip(("C9", "C0"), curves[game].items(), strict=True):
            values = [Interval(**match[key]) for match in matches]
            axes.errorbar(
                [match["millions"] for match in matches],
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
        axes.set(title=title, xlabel="millions of moves of self-play", xscale="log")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.margins(y=0.1)
    figure.legend(frameon=False, loc="outside lower center", ncols=2)
    return pages.png(figure)


if __name__ == "__main__":
    picture = draw({game: curves_of(game) for game in OPPONENTS})
    (ROOT / "docs" / "learning-curve.png").write_bytes(picture)
