"""What a tournament shows: its tables and its page."""

from collections.abc import Sequence
from typing import Any

from matplotlib.figure import Figure

from envs import get_game
from envs.core.text import signed, told, tricks_of
from envs.records.deals import state_of
from kkota.arena import curves
from kkota.arena.duplicate import default_seating
from kkota.arena.entrants import Entry, Provenance, TextEntry
from kkota.arena.results import AgentInterval, ChoiceStatistics, Match, Role, RoleAgainst, Standings
from kkota.reports import pages
from kkota.reports.report import ResultsReport
from kkota.reports.tables import Table, columns, shown

SEATINGS = {
    "sides": "Each deal is played twice: one agent takes one side's cards and the other agent the"
    " other's, and then they swap. An agent's points are its side's total, averaged over both.",
    "solo": "Each deal is played with one agent alone in each seat in turn, among copies of the"
    " other, and then the reverse. An agent's points are half of what it scores alone, less what"
    " the other does.",
}


def _outcome(match: Match, names: Sequence[str]) -> str:
    if match.decided:
        return f"{names[match.a_index if match.points.centre > 0 else match.b_index]} is better"
    needed = match.deals_to_decide
    if needed is None:
        return "level" if match.points.margin == 0 else "undecided: level so far"
    return f"undecided: needs about {needed:,} deals"


def in_series(results: Provenance) -> str:
    return f" in series of {results.series}" if results.series else ""


def verdict(results: Standings) -> str:
    """Who is best, by how much, and how surely."""
    best, second = sorted(range(len(results.names)), key=lambda i: -results.ratings[i].centre)[:2]
    matches = {
        m.a_index + m.b_index - best: (m.points if m.a_index == best else -m.points, m.deals)
        for m in results.matches
        if best in (m.a_index, m.b_index)
    }
    doubtful = [i for i, (points, _) in matches.items() if not points.decided or points.centre < 0]
    rival = min(doubtful or [second], key=lambda index: matches[index][0].centre)
    (points, deals), names = matches[rival], results.names
    score = f"{shown(points, 'points')} points a deal against {names[rival]}"
    basis = f"on {deals:,} deal{'s' * (deals > 1)}{in_series(results)}"
    if doubtful:
        highest = f"{names[best]} is rated highest, and scores {score}, {basis}"
        return f"No agent is clearly best: {highest}."
    others = " It clearly beats each of the others too." * (len(names) > 2)
    return f"{names[best]} is best, with 95% confidence: it scores {score}, {basis}.{others}"


def answers_table(entries: Sequence[Entry]) -> Table:
    return Table(
        "answers",
        "Text agents' answers",
        "An illegal answer is asked for again. A fallback is a move that was then made for the"
        " agent: a pass, or else its first legal move. The scores include those moves.",
        columns("agent", asked="count", illegal="count", fallbacks="count"),
        [[e.name, *vars(e.answers).values()] for e in entries if isinstance(e, TextEntry)],
    )


def tables_of(results: Standings) -> list[Table]:
    names, early = results.names, results.until_decided
    ranked = _ranked(results)
    return [
        Table(
            "ratings",
            "Ranking (95% intervals)",
            "The ratings are in points a deal, with the average at 0. A difference of two predicts"
            " their match.",
            columns("agent", rating="points", rank="count"),
            [[r.agent, r, 1 + sum(o.centre > r.centre for o in ranked)] for r in ranked],
        ),
        Table(
            "matches",
            f"Matches: the points a deal that a wins from b, on {'up to ' * early}"
            f"{results.deals:,} duplicate deals{in_series(results)} (95% intervals)",
            "The win rate is a's too, with a drawn game as half. An undecided match gives the deals"
            " that would likely decide it, if its mean is true."
            + " Each stopped once it was decided, which the intervals allow for."
            * early,
            columns("a", "b", points="points", win_rate="rate", verdict="text")
            + columns(deals="count") * early,
            [
                [names[m.a_index], names[m.b_index], m.points, m.win_rate, _outcome(m, names)]
                + [m.deals] * early
                for m in results.matches
            ],
        ),
        *curves.tables_of(_by_match(results), "match"),
        answers_table(results.agents),
        Table(
            "groups",
            "Agents that share a label",
            "The intervals allow for the luck of every group's agents, and of the deals."
            " The spread is the standard deviation of this group's agents.",
            columns("label", "measure", agents="count", points="points", spread="number"),
            [
                [group.label, measure, len(group.agents), value, value.spread]
                for group in results.groups
                for measure, value in [
                    ("rating", group.rating),
                    *((f"against {other.label}", other) for other in group.against),
                ]
            ],
        ),
        Table.of(
            Role,
            results.roles,
            "roles",
            "By role",
            "One seat's score, over all of the agent's matches.",
        ),
        Table.of(
            RoleAgainst,
            results.roles_against,
            "roles_against",
            "By role and opponent",
            "",
            *("role", "against", "agent", "seats", "points", "win_rate"),
        ),
        Table.of(
            ChoiceStatistics,
            results.choices,
            "choices",
            "Declarations and claims",
            "The points are the seat's score in games where it did so, and where it could but never"
            " did. Good hands declare more, so the difference is not the choice's own worth.",
        ),
    ]


def _by_match(results: Standings) -> dict[str, Match]:
    names = results.names
    return {f"{names[m.a_index]} against {names[m.b_index]}": m for m in results.matches}


def _ranked(results: Standings) -> list[AgentInterval]:
    return sorted(results.ratings, key=lambda rating: -rating.centre)


def _matrix(results: Standings) -> dict[str, Any]:
    names = results.names
    cells = {(names[m.a_index], names[m.b_index]): m.points for m in results.matches}
    cells |= {(b, a): -points for (a, b), points in cells.items()}
    names = [rating.agent for rating in _ranked(results)]
    return pages.heat_map(names, [[cells.get((a, b)) for b in names] for a in names], "against")


def _role_matrices(results: Standings) -> dict[str, Any]:
    names, game = [rating.agent for rating in _ranked(results)], get_game(results.game)
    cells = {(r.role, r.agent, r.against): r.points for r in results.roles_against}
    scored = {role for (role, *_), points in cells.items() if points.mean}
    return {
        role: pages.heat_map(
            names, [[cells.get((role, a, b)) for b in names] for a in names], "against"
        )
        for role in game.roles
        if role in scored
    }


def _ratings_plot(results: Standings) -> Figure:
    ratings = _ranked(results)[::-1]
    figure, (axes,) = pages.new_plot(height=1 + 0.32 * len(ratings))
    rows = range(len(ratings))
    axes.errorbar(pages.means_of(ratings), rows, xerr=pages.margins(ratings), fmt="o", capsize=4)
    axes.set_yticks(rows, [pages.plot_label(rating.agent) for rating in ratings])
    axes.set(xlabel="rating, in points a deal", ylim=(-0.6, len(ratings) - 0.4))
    return figure


def _told(record: dict[str, Any]) -> dict[str, Any]:
    game, state = state_of(record)
    roles = [game.roles[index] for index in game.role_indices(state.row[None])[0]]
    seats = list(zip(record["players"], roles, record["scores"], strict=True))
    held = state.dealt - state.start_played  # a position begins with some cards played
    hands = {f"seat {seat}": game.spell(cards) for seat, cards in enumerate(held)}
    return {
        "dealt": hands | game.spare_cards(state),
        "seats": [
            f"seat {seat} is {name} ({role}, {signed(score)})"
            for seat, (name, role, score) in enumerate(seats)
        ],
        "tricks": [
            (title, [told(game, step, "seat {}".format) for step in steps.values()])
            for title, steps in tricks_of(game, state)
        ],
    }


def _command(results: Standings) -> str:
    words = ["--game", results.game, "--agents", *(agent.argument for agent in results.agents)]
    words += ["--deals", str(results.deals), "--seed", str(results.seed)]
    words += [
        "--seating",
        results.seating,
        *["--series", str(results.series)] * bool(results.series),
    ]
    words += ["--deal-file", results.deal_file.path] if results.deal_file else []
    words += ["--until-decided"] * results.until_decided + ["--save-deals"] * results.save_deals
    return pages.command_line("evaluate", *words, rules=results.rules)


def report_of(results: Standings) -> ResultsReport:
    return ResultsReport(
        "tournament",
        results,
        verdict(results),
        tables_of(results),
        _command(results),
        {
            "seating": SEATINGS[results.seating],
            "auction": default_seating(get_game(results.game), results.rules) == "solo",
            "matrix": _matrix(results),
            "roles": _role_matrices(results),
            "ratings": _ratings_plot(results),
            "curves": curves.plot_of(_by_match(results)),
            "swings": [(swing, list(map(_told, swing.games))) for swing in results.widest_swings],
        },
        for_papers="matches",
        notes=[f"Warning: {text}" for text in results.warnings],
        unprinted=("roles", "roles_against", "choices", "by_deal"),
    )
