"""What a review shows: its sentences, its tables and its page."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

import envs
from envs import Game, View, get_game
from envs.core.text import Who, capital, question, seat_names, table_names, told, tricks_of
from envs.games.registry import game_of
from kkota.coach.adviser import NO_VALUE, Adviser, moves_in_words, value_in_words
from kkota.coach.judging import SAMPLES, JudgedMove, judged
from kkota.coach.losses import ENDGAME_CARDS, PlayerLosses
from kkota.coach.sources import hinted_steps, known_steps, real_choices
from kkota.reports import pages
from kkota.reports.statistics import Interval
from kkota.reports.tables import Table, columns, print_report, shown

MOST_OPENED = 3
MOST_RANKED = 4
LEAST_RANKED = 0.01
LIKELIEST = "How likely {} is to choose each move:"
YOU = "you"  # the person's name in a deal that the table saved
MARK = b'<body class="review">'


def is_review(file: Path) -> bool:
    """Only such a file is written over."""
    if not file.is_file():
        return False
    with file.open("rb") as content:
        start = content.read(1 << 16)
    return MARK in start or not start


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def likeliest(policy: Mapping[str, float] | None, most: int) -> list[tuple[str, float]]:
    """The best move, and those after it that have a real chance."""
    ranked = list((policy or {}).items())[:most]
    return ranked[:1] + [pair for pair in ranked[1:] if pair[1] >= LEAST_RANKED]


def cost_in_words(choice: JudgedMove) -> str:
    cost = Interval(choice.cost, choice.low, choice.high)
    if choice.low == choice.high == choice.cost:
        exactly = f"exactly {_counted(round(abs(choice.cost)), 'point')}"
        return f"{'gains' if choice.cost < 0 else 'costs'} {exactly if choice.cost else 'nothing'}"
    if not cost.decided:
        return f"too close to call, at a cost of {shown(cost, 'number', 2)} points"
    verb, size = ("costs", cost) if choice.mistake else ("gains", -cost)
    return f"{verb} {shown(size, 'number', 2)} points"


@dataclass(frozen=True)
class DealReview:
    game: Game
    reviewer: str
    samples: int
    views: list[View]
    choices: list[JudgedMove]
    last: View
    hinted: list[int]
    at_the_table: bool

    @classmethod
    def judged(
        cls,
        adviser: Adviser,
        name: str,
        deal: Mapping[str, Any],
        seat: int,
        samples: int | None = None,
    ) -> "DealReview":
        steps = real_choices(known_steps(deal, [seat]))
        choices, views = judged(adviser, steps, samples or SAMPLES), [view for view, _ in steps]
        last = envs.view_from({**deal, "seat": seat})
        at_the_table = bool(deal.get("players")) and deal["players"][seat] == YOU
        known = last, hinted_steps(deal), at_the_table
        return cls(game_of(last), name, samples or SAMPLES, views, choices, *known)

    @property
    def who(self) -> Who:
        seat = self.last.seat
        return table_names(seat, self.game.seats) if self.at_the_table else seat_names(seat)

    @property
    def mistakes(self) -> list[JudgedMove]:
        return sorted((c for c in self.choices if c.mistake), key=lambda choice: -choice.cost)

    def verdict(self) -> str:
        count, mistakes = len(self.choices), self.mistakes
        if not count:
            return "You had no real choice in this deal."
        agreed = sum(choice.move == choice.best for choice in self.choices)
        of = f"of your {_counted(count, 'choice')}"
        lines = [f"The reviewer, {self.reviewer}, makes your move at {agreed} {of}."]
        if hinted := sum(choice.step in self.hinted for choice in self.choices):
            lines.append(f"You had a hint at {hinted} of them.")
        if not mistakes:
            return " ".join([*lines, "It finds no clear mistake."])
        lead = "The costliest of them is" if mistakes[1:] else "That is"
        lines.append(f"It finds {_counted(len(mistakes), 'clear mistake')}.")
        lines.append(f"{lead} choice {self._in_words(mistakes[0])}.")
        if (costliest := max(self.choices, key=lambda c: c.cost)).cost > mistakes[0].cost:
            lines.append(f"More may have been lost at choice {self._in_words(costliest)}.")
        return " ".join(lines)

    def _in_words(self, choice: JudgedMove) -> str:
        move, best = map(self.game.spoken, (choice.move, choice.best))
        number = self.choices.index(choice) + 1
        return f"{number}: {move}, in place of {best}, {cost_in_words(choice)}"

    def print(self) -> None:
        rows = [
            [
                number,
                *map(self.game.spoken, (c.hand, c.move, c.best)),
                Interval(c.cost, c.low, c.high),
                "yes" * c.mistake,
            ]
            for number, c in enumerate(self.choices, 1)
            if c.move != c.best
        ]
        seat = "you" if self.at_the_table else f"seat {self.last.seat}"
        headings = columns("choice", "hand", "move", "best", cost="points", mistake="text")
        table = Table("", f"Where {seat} and the reviewer differ", "", headings, rows)
        print_report([table], self.verdict())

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

    def page(self, number: int | None = None, file: Path | None = None) -> str:
        """A deal has a `number` while the table serves it."""
        game, last, who = self.game, self.last, self.who
        steps = {
            place: (trick.title, told(game, step, who, game.spoken))
            for trick in tricks_of(game, game.information_state(last))
            for place, step in trick.steps.items()
        }

        def entry(view: View, choice: JudgedMove) -> dict[str, Any]:
            earlier = [text for place, (_, text) in steps.items() if place < choice.step]
            ranked = likeliest(choice.policy, MOST_RANKED)
            moves = moves_in_words(ranked, game.spoken)
            value = [value_in_words(choice.value)] if choice.value else []
            playing = (seat for seat in range(game.seats) if seat not in view.absent)
            left = (f"{who(seat)} {view.cards_left[seat]}" for seat in playing)
            return {
                "choice": choice,
                "cost": cost_in_words(choice),
                "hinted": choice.step in self.hinted,
                "opened": choice in self.mistakes[:MOST_OPENED],
                "hand": list(map(game.spoken, view.hand)),
                "lines": [
                    *([f"Last moves: {' · '.join(earlier[-game.seats :])}."] if earlier else []),
                    f"Cards left: {', '.join(left)}.",
                    *game.facts(view, who, game.spoken),
                    capital(question(game, view, who, aloud=True)),
                ],
                "opinion": [f"{LIKELIEST.format('the reviewer')} {moves}."] * bool(ranked) + value,
            }

        return pages.render(
            "review.html",
            title=f"{game.title}: a review of {f'deal {number}' if number else 'your deal'}",
            served=number is not None,
            file=file,
            verdict=self.verdict(),
            seat=None if self.at_the_table else last.seat,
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
        whose = "your choices" if row.player == YOU else f"the choices of {row.player}"
        title = get_game(game).title
        text = (
            f"In {_counted(row.seats, 'seat')} of {title}, {whose} cost"
            f" {shown(row.cost, 'points')} points a deal, against those of {self.reviewer}."
        )
        if row.hinted:
            text += f" {row.hinted:,} of these choices followed a hint."
        if row.by_kind and row.by_kind[0].cost.decided and row.by_kind[0].cost.centre > 0:
            text += f' The costliest kind of move is "{row.by_kind[0].name}".'
        tables = []
        for way, costs in (("phase", row.by_phase), ("kind of move", row.by_kind)):
            headings = columns(way, choices="count", differed="count", cost_a_deal="points")
            rows = [list(vars(cost).values()) for cost in costs]
            tables.append(Table("", f"{title}: {whose}, by {way}", "", headings, rows))
        return text, tables

    def print(self) -> None:
        for text, tables in self._sections():
            print_report(tables, text)

    def page(self) -> str:
        title = f"A review of {self.deals:,} deals"
        return pages.render(
            "losses.html", title=title, sections=self._sections(), endgame=ENDGAME_CARDS
        )
