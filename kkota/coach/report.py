"""What a review shows: its sentences, its tables and its page."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

import envs
from envs import Game, View, get_game
from envs.core.text import Who, capital, question, seat_names, told, tricks_of
from kkota.coach.adviser import NO_VALUE, Adviser, moves_in_words, value_in_words
from kkota.coach.judging import SAMPLES, JudgedMove, judged, real_choices
from kkota.coach.losses import ENDGAME_CARDS, PlayerLosses
from kkota.reports import pages
from kkota.reports.statistics import Interval
from kkota.reports.tables import Table, columns, print_report, shown

MOST_OPENED = 3
MOST_RANKED = 4
MARK = b'<body class="review">'


def is_review(file: Path) -> bool:
    """Only such a file is written over."""
    if not file.is_file():
        return False
    with file.open("rb") as content:
        start = content.read(1 << 16)
    return MARK in start or not start


def cost_in_words(choice: JudgedMove) -> str:
    cost = Interval(choice.cost, choice.low, choice.high)
    size = f"{abs(choice.cost):.2f} ± {cost.margin or 0:.2f} points"
    if not cost.decided:
        return f"too close to call ({choice.cost:+.2f} ± {cost.margin or 0:.2f} points of cost)"
    return f"costs {size}" if choice.mistake else f"gains {size}"


@dataclass(frozen=True)
class DealReview:
    game: Game
    reviewer: str
    samples: int
    views: list[View]
    choices: list[JudgedMove]
    last: View

    @classmethod
    def judged(
        cls,
        adviser: Adviser,
        name: str,
        deal: Mapping[str, Any],
        seat: int,
        samples: int | None = None,
    ) -> "DealReview":
        steps = [step for step in real_choices(envs.replay(deal)) if step[0].seat == seat]
        choices, views = judged(adviser, steps, samples or SAMPLES), [view for view, _ in steps]
        last = envs.view_from({**deal, "seat": seat})
        return cls(adviser.game, name, samples or SAMPLES, views, choices, last)

    @property
    def mistakes(self) -> list[JudgedMove]:
        return sorted((c for c in self.choices if c.mistake), key=lambda choice: -choice.cost)

    def verdict(self) -> str:
        count, mistakes, spoken = len(self.choices), self.mistakes, self.game.spoken
        if not count:
            return "You had no real choice in this deal."
        agreed = sum(choice.move == choice.best for choice in self.choices)
        text = (
            f"The reviewer, {self.reviewer}, makes your move at {agreed} of your {count} choices."
        )
        if not mistakes:
            return f"{text} It finds no clear mistake."
        worst = mistakes[0]
        return (
            f"{text} It finds {len(mistakes)} clear mistake{'s' * (len(mistakes) > 1)}. The worst"
            f" is choice {self.choices.index(worst) + 1}: {spoken(worst.move)}, in place of"
            f" {spoken(worst.best)}, {cost_in_words(worst)}."
        )

    def print(self) -> None:
        rows = [
            [number, c.hand, c.move, c.best, Interval(c.cost, c.low, c.high)]
            for number, c in enumerate(self.choices, 1)
            if c.move != c.best
        ]
        title = f"Where seat {self.last.seat} and the reviewer differ"
        headings = columns("choice", "hand", "move", "best", cost="points")
        print_report([Table("", title, "", headings, rows)], self.verdict())

    def _plot(self) -> Figure | None:
        wins = [choice.value["win"] for choice in self.choices if choice.value]
        if not wins or len(wins) < len(self.choices):
            return None
        figure, (axes,) = pages.new_plot(6, 2.6)
        numbers = range(1, len(wins) + 1)
        axes.plot(numbers, wins, "o-", color=pages.BLUE, markersize=4, clip_on=False)
        if wrong := [number for number in numbers if self.choices[number - 1].mistake]:
            marks = wrong, [wins[number - 1] for number in wrong]
            axes.plot(
                *marks, "o", color=pages.ORANGE, markersize=9, label="a mistake", clip_on=False
            )
            figure.legend(frameon=False, loc="outside upper right")
        axes.set(xlabel="before your choice number", ylabel="chance of winning", ylim=(0, 1))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        return figure

    def page(self, who: Who | None = None) -> str:
        game, last, who = self.game, self.last, who or seat_names(self.last.seat)
        steps = {
            place: (trick.title, told(game, step, who, game.spoken))
            for trick in tricks_of(game, game.information_state(last))
            for place, step in trick.steps.items()
        }

        def entry(view: View, choice: JudgedMove) -> dict[str, Any]:
            earlier = [text for place, (_, text) in steps.items() if place < choice.step]
            ranked = list((choice.policy or {}).items())[:MOST_RANKED]
            moves = moves_in_words(ranked, game.spoken)
            value = [value_in_words(choice.value)] if choice.value else []
            left = (f"{who(seat)} {count}" for seat, count in enumerate(view.cards_left))
            return {
                "choice": choice,
                "cost": cost_in_words(choice),
                "opened": choice in self.mistakes[:MOST_OPENED],
                "hand": list(map(game.spoken, view.hand)),
                "lines": [
                    *([f"Last moves: {' · '.join(earlier[-game.seats :])}."] if earlier else []),
                    f"Cards left: {', '.join(left)}.",
                    *game.facts(view, who),
                    capital(question(game, view, who, game.spoken)),
                ],
                "opinion": [f"The reviewer's moves: {moves}."] * bool(ranked) + value,
            }

        return pages.render(
            "review.html",
            title=f"{game.title}: a review of your deal",
            verdict=self.verdict(),
            seat=last.seat,
            outcome=game.outcome(last, who) if last.scores else ["The deal is not over."],
            plot=self._plot(),
            no_value=NO_VALUE * bool(self.choices),
            samples=self.samples,
            spoken=game.spoken,
            entries=list(map(entry, self.views, self.choices)),
            steps=steps.values(),
        )


@dataclass(frozen=True)
class LossesReview:
    reviewer: str
    deals: int
    games: dict[str, list[PlayerLosses]]

    def _sections(self) -> list[tuple[str, list[Table]]]:
        return [self._section(game, row) for game, rows in self.games.items() for row in rows]

    def _section(self, game: str, row: PlayerLosses) -> tuple[str, list[Table]]:
        text = (
            f"In {row.seats:,} seats of {get_game(game).title}, the choices of {row.player} cost"
            f" {shown(row.cost, 'points')} points a deal, against those of {self.reviewer}."
        )
        if row.by_kind and row.by_kind[0].cost.decided and row.by_kind[0].cost.centre > 0:
            text += f' The costliest kind of move is "{row.by_kind[0].name}".'
        tables = []
        for way, costs in (("phase", row.by_phase), ("kind of move", row.by_kind)):
            headings = columns(way, choices="count", differed="count", cost_a_deal="points")
            rows = [list(vars(cost).values()) for cost in costs]
            tables.append(Table("", f"{row.player}: by {way}", "", headings, rows))
        return text, tables

    def print(self) -> None:
        for text, tables in self._sections():
            print_report(tables, text)

    def page(self) -> str:
        title = f"A review of {self.deals:,} deals"
        return pages.render(
            "losses.html", title=title, sections=self._sections(), endgame=ENDGAME_CARDS
        )
