"""What a tournament shows: its tables and its page."""

from typing import Any

from matplotlib.figure import Figure

from envs import get_game
from envs.records.deals import state_of
from kkota.arena.results import Match, Standings
from kkota.reports import pages
from kkota.reports.statistics import Interval
from kkota.reports.tables import Column, Table, csv_files


def _verdict(match: Match) -> str:
    if match.decided:
        return "a is better" if match.points.centre > 0 else "b is better"
    needed = match.deals_to_decide
    return "level" if needed is None else f"undecided: needs about {needed:,} deals"


def tables_of(results: Standings) -> list[Table]:
    names = results.names
    agent, points, wins = Column("agent"), Column("points", "points"), Column("win rate", "rate")
    return [
        Table(
            "matches",
            f"Matches: a's points a deal, on {results.deals:,} duplicate deals (95% intervals)",
            "An undecided match gives the deals that would likely decide it, if its mean is true.",
            [Column("a"), Column("b"), points, wins, Column("verdict")],
            [
                [names[m.a_index], names[m.b_index], m.points, m.win_rate, _verdict(m)]
                for m in results.matches
            ],
        ),
        Table(
            "ratings",
            "Ratings",
            "In points a deal, with the average at 0. A difference of two predicts their match.",
            [agent, Column("rating", "points")],
            [[r.agent, r] for r in sorted(results.ratings, key=lambda r: -r.centre)],
        ),
        Table(
            "groups",
            "Agents that share a label",
            "The intervals allow for the luck of every group's agents, and of the deals."
            " The spread is the standard deviation of this group's agents.",
            [
                Column("label"),
                Column("measure"),
                Column("agents", "count"),
                points,
                Column("spread", "number"),
            ],
            [
                [group.label, measure, len(group.agents), value, value.spread]
                for group in results.groups
                for measure, value in [
                    ("rating", group.rating),
                    *((f"against {other.label}", other) for other in group.against),
                ]
            ],
        ),
        Table(
            "roles",
            "By role",
            "One seat's score, over all of the agent's matches.",
            [agent, Column("role"), Column("seats", "count"), points, wins],
            [[r.agent, r.role, r.seats, r.points, r.win_rate] for r in results.roles],
        ),
        Table(
            "choices",
            "Declarations and claims",
            "The points are the seat's score in games where it did so, and where it could but never"
            " did. Good hands declare more, so the difference is not the choice's own worth.",
            [
                agent,
                Column("choice"),
                Column("chances", "count"),
                Column("rate", "rate"),
                Column("points if made", "points"),
                Column("points if not", "points"),
            ],
            [list(vars(choice).values()) for choice in results.choices],
        ),
    ]


def _matrix(results: Standings) -> dict[str, Any]:
    names = results.names
    cells: list[list[Interval | None]] = [[None] * len(names) for _ in names]
    for match in results.matches:
        a, b, points = match.a_index, match.b_index, match.points
        cells[a][b] = points
        cells[b][a] = -points
    return pages.heat_map(names, cells)


def _ratings_plot(results: Standings) -> Figure:
    ratings = sorted(results.ratings, key=lambda rating: rating.centre)
    figure, (axes,) = pages.new_plot(height=1 + 0.32 * len(ratings))
    rows = range(len(ratings))
    axes.errorbar(pages.means_of(ratings), rows, xerr=pages.margins(ratings), fmt="o", capsize=4)
    axes.set_yticks(rows, [pages.plot_label(rating.agent) for rating in ratings])
    axes.set(xlabel="rating, in points a deal", ylim=(-0.6, len(ratings) - 0.4))
    return figure


def _told(record: dict[str, Any]) -> str:
    game, state = state_of(record)
    return "  ".join(f"{seat}:{move}" for seat, _, move in game.history(state) if move != "pass")


def page_of(results: Standings, ladder: Figure | None = None) -> str:
    return pages.render(
        "tournament.html",
        title=f"{get_game(results.game).title} tournament",
        results=results,
        matrix=_matrix(results),
        ratings=_ratings_plot(results),
        ladder=ladder,
        tables=tables_of(results),
        told=_told,
    )


def files_of(results: Standings, ladder: Figure | None = None) -> dict[str, Any]:
    return {**csv_files(tables_of(results)), "report.html": page_of(results, ladder)}
