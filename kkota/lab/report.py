"""What a partnership study shows: its tables and its page."""

from collections.abc import Sequence
from typing import Any

from matplotlib.figure import Figure
from pydantic import TypeAdapter

from envs import get_game
from kkota.arena.store import Results
from kkota.lab.beliefs import CARDS_A_STAGE
from kkota.lab.results import Belief, Findings, Matrix
from kkota.reports import pages
from kkota.reports.tables import Column, Table

FEWEST_PLOTTED = 100  # judgements behind a point


def _pairs(results: Findings, key: str, title: str) -> Table:
    names, matrix = results.names, getattr(results, key) or []
    return Table(
        key,
        f"{title}: the team's total points a deal, against {results.opponent.name}",
        "",
        [Column("agent"), Column("partner"), Column("points", "points")],
        [[names[i], names[j], row[j]] for i, row in enumerate(matrix) for j in range(i, len(row))],
    )


def tables_of(results: Findings) -> list[Table]:
    agent = Column("agent")
    stages = [
        (belief.agent, label, scores)
        for belief in results.beliefs
        for label, scores in [
            ("any", belief.overall),
            *(
                (f"{s.cards_played} to {s.cards_played + CARDS_A_STAGE - 1}", s)
                for s in belief.by_cards_played
            ),
        ]
    ]
    return [
        _pairs(results, "cross_play", "Cross-play"),
        _pairs(results, "cross_play_against_lone", "Three against a lone player"),
        Table(
            "gaps",
            "The cost of a stranger",
            "The mean of two agents' scores with copies of themselves, less their score together.",
            [agent, Column("gap", "points")],
            [
                *([gap.agent, gap] for gap in results.gaps),
                *([["(all pairs)", results.gap]] if results.gap else []),
            ],
        ),
        Table(
            "cooperation",
            "Cooperation: how often, given the chance",
            "beats: it plays over the top play. feeds: it leads what that seat can go out on."
            " claims: it makes a jata or a kkota on that seat's play.",
            [
                agent,
                Column("measure"),
                Column("stage"),
                Column("partner", "rate"),
                Column("partner chances", "count"),
                Column("opponent", "rate"),
                Column("opponent chances", "count"),
            ],
            [list(vars(row).values()) for row in results.cooperation],
        ),
        Table(
            "beliefs",
            "Finding the partner",
            "Over seats whose side the cards have not settled. A lower log loss is better, so a"
            " negative difference is what the agent reads from behaviour.",
            [
                agent,
                Column("cards played"),
                Column("judgements", "count"),
                Column("accuracy", "rate"),
                Column("counting accuracy", "rate"),
                Column("log loss", "number"),
                Column("less counting", "points"),
            ],
            [
                [
                    name,
                    label,
                    s.judgements,
                    s.accuracy.agent,
                    s.accuracy.counting,
                    s.log_loss.agent,
                    s.log_loss.difference,
                ]
                for name, label, s in stages
            ],
        ),
    ]


def belief_plot(results: Results) -> Figure:
    """Of a study's results, as `kkota.partnership` returns them."""
    return _belief_plot(TypeAdapter(list[Belief]).validate_python(results["beliefs"]))


def _belief_plot(beliefs: Sequence[Belief]) -> Figure:
    figure, (timeline, calibration) = pages.new_plot(9.5, 3.8, columns=2)
    calibration.plot([0, 1], [0, 1], color="#999999", linewidth=1)
    for number, belief in enumerate(beliefs):
        colour, label = f"C{number}", pages.plot_label(belief.agent)
        stages = [s for s in belief.by_cards_played if s.judgements >= FEWEST_PLOTTED]
        cards = [stage.cards_played + (CARDS_A_STAGE - 1) / 2 for stage in stages]
        own, counted = [s.accuracy.agent for s in stages], [s.accuracy.counting for s in stages]
        timeline.errorbar(
            cards, pages.means_of(own), pages.margins(own), fmt="o-", color=colour, label=label
        )
        timeline.plot(cards, pages.means_of(counted), "--", color=colour)
        bins = [b for b in belief.calibration["agent"] if b.judgements >= FEWEST_PLOTTED]
        true = [b.true for b in bins]
        calibration.errorbar(
            [b.said for b in bins],
            pages.means_of(true),
            pages.margins(true),
            fmt="o-",
            color=colour,
        )
    timeline.plot([], [], "--", color="#555555", label="counting cards, in the same games")
    timeline.set(xlabel="cards played", ylabel="sides guessed right", title="Accuracy")
    figure.legend(frameon=False, loc="outside lower center", ncols=3)
    calibration.set(xlabel="probability given", ylabel="share that were red", title="Calibration")
    return figure


def page_of(results: Findings) -> str:
    names = results.names

    def heat_map(matrix: Matrix | None) -> Any:
        means = [cell.mean for row in matrix or () for cell in row if cell.mean is not None]
        return pages.heat_map(names, matrix or [], sum(means) / len(means)) if means else None

    return pages.render(
        "partnership.html",
        title=f"{get_game(results.game).title} partnerships",
        results=results,
        pairs=heat_map(results.cross_play),
        threes=heat_map(results.cross_play_against_lone),
        beliefs=_belief_plot(results.beliefs) if results.beliefs else None,
        tables={table.name: table for table in tables_of(results)},
    )
