"""What a partnership study shows: its tables and its page."""

from collections.abc import Sequence
from typing import Any

from matplotlib.figure import Figure
from pydantic import TypeAdapter

from envs import get_game
from kkota.arena.report import answers_table
from kkota.arena.store import Results
from kkota.lab import zoo
from kkota.lab.beliefs import CARDS_A_STAGE
from kkota.lab.results import Belief, Cooperation, Matrix, PairCost, Signal, StudyResults
from kkota.reports import pages
from kkota.reports.report import ResultsReport
from kkota.reports.statistics import contrast
from kkota.reports.tables import Table, columns, shown

FEWEST_PLOTTED = 100  # judgements behind a point


def _pairs(results: StudyResults, key: str, title: str) -> Table:
    names, matrix = results.names, getattr(results, key) or []
    return Table(
        key,
        f"{title}: the team's total points a deal, against {results.opponent.name}",
        "",
        columns("agent", "partner", points="points"),
        [[names[i], names[j], row[j]] for i, row in enumerate(matrix) for j in range(i, len(row))],
    )


def verdict(results: StudyResults) -> str:
    if results.ad_hoc:
        scores, company = [row.score for row in results.ad_hoc], "with the strangers"
    else:
        scores = [row[index] for index, row in enumerate(results.cross_play)]
        company = "with its own copy"
    ranked = sorted(zip(results.names, scores, strict=True), key=lambda pair: -pair[1].centre)
    (name, best), *others = ranked
    team = f"{shown(best, 'points')} points a deal {company}, against {results.opponent.name}"
    if not others:
        return f"The team of {name} scores {team}, on {results.deals_with_pairs:,} deals."
    second, score = others[0]
    lead = contrast([1, -1], [best, score])
    sure = "clearly" if lead.decided else "not clearly"
    return (
        f"{name} does best as a partner: its team scores {team}. With 95% confidence, that is"
        f" {sure} more than the team of {second} ({shown(lead, 'points')})."
    )


def _ad_hoc(results: StudyResults) -> Table:
    rows: list[list[Any]] = []
    for row in results.ad_hoc:
        rows.append([row.agent, "(all)", row.score, row.reference, row.shortfall])
        rows += [[row.agent, *vars(part).values()] for part in row.by_partner]
    return Table(
        "ad_hoc",
        f"With strangers: the team's total points a deal, against {results.opponent.name}",
        "The reference is what an agent that was trained for that partner gets. A low reference"
        " shows a poor partner, and a large shortfall an agent that is weak or does not adapt.",
        columns("agent", "partner", points="points", reference="points", shortfall="points"),
        rows,
    )


def _beliefs(results: StudyResults) -> Table:
    rows = []
    for belief in results.beliefs:
        stages = {"any": belief.overall}
        for stage in belief.by_cards_played:
            stages[f"{stage.cards_played} to {stage.cards_played + CARDS_A_STAGE - 1}"] = stage
        for label, scores in stages.items():
            accuracy, loss = scores.accuracy, scores.log_loss
            figures = accuracy.agent, accuracy.counting, loss.agent, loss.difference
            rows.append([belief.agent, label, scores.judgements, *figures])
    return Table(
        "beliefs",
        "Finding the partner",
        "The agent's guesses about seats whose side the cards have not settled, beside those"
        ' from counting the cards alone. Log loss is a guess\'s error, and "less counting" is'
        " the agent's minus counting's: below zero, it reads something from behaviour.",
        columns("agent", "cards played", judgements="count", accuracy="rate")
        + columns(counting_accuracy="rate", log_loss="number", less_counting="points"),
        rows,
    )


def tables_of(results: StudyResults) -> list[Table]:
    overall_gap = [["(all pairs)", results.gap]] if results.gap else []
    return [
        _ad_hoc(results),
        Table.of(
            Cooperation,
            [row for row in results.cooperation if row.preference],
            "preferences",
            "Does it favour its partner?",
            "Where the agent knows the teams, it is asked again with another seat's side changed."
            " The preference is how much more often it helps that seat as a partner: it lets its"
            " play stand (beats, claims), or leads what it can go out on (feeds). An agent that"
            " ignores the teams has 0.",
            *("agent", "measure", "stage", "preference", "preference_chances"),
        ),
        Table.of(
            PairCost,
            results.pairs,
            "pairs",
            "What each pair loses by not being two of a kind",
            "The gap is the mean of their scores with their own copies, less their score together."
            " Only between agents of about one strength is it a cost of conventions.",
            *("a", "b", "convention", "gap", "strength_difference"),
        ),
        Table.of(
            Signal,
            results.signals,
            "signals",
            "Signals: choices that tell a secret side",
            "How often it makes each choice as red and as black. The response is how much more the"
            " others treat it as that side when the move is changed to the choice.",
            *("agent", "choice", "verdict", "when_red", "when_black", "bits", "response"),
        ),
        answers_table(results.everyone),
        _pairs(results, "cross_play", "Cross-play"),
        _pairs(results, "cross_play_against_lone", "Three against a lone player"),
        Table(
            "gaps",
            "Each agent's mean gap",
            "Unequal strength is in these too, so they do not show conventions.",
            columns("agent", gap="points"),
            [*([gap.agent, gap] for gap in results.gaps), *overall_gap],
        ),
        Table.of(
            Cooperation,
            results.cooperation,
            "cooperation",
            "Cooperation: how often, given the chance",
            "beats: it plays over the top play. feeds: it leads what that seat can go out on."
            " claims: it makes a jata or a kkota on that seat's play. The positions differ between"
            " the two columns, so only the preference above shows that it favours anyone.",
            *("agent", "measure", "stage"),
            *("partner", "partner_chances", "opponent", "opponent_chances"),
        ),
        _beliefs(results),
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
        pages.plot_intervals(timeline, cards, own, color=colour, label=label)
        timeline.plot(cards, pages.means_of(counted), "--", color=colour)
        bins = [b for b in belief.calibration["agent"] if b.judgements >= FEWEST_PLOTTED]
        pages.plot_intervals(
            calibration, [b.said for b in bins], [b.true for b in bins], color=colour
        )
    timeline.plot([], [], "--", color="#555555", label="counting cards, in the same games")
    timeline.set(xlabel="cards played", ylabel="sides guessed right", title="Accuracy")
    figure.legend(frameon=False, loc="outside lower center", ncols=3)
    calibration.set(xlabel="probability given", ylabel="share that were red", title="Calibration")
    return figure


def _command(results: StudyResults, signals: bool) -> str:
    words = ["--game", results.game, "--agents", *(agent.argument for agent in results.agents)]
    partners = [partner.argument for partner in results.partners]
    sets = [[name] for name in zoo.SETS if zoo.members(name, get_game(results.game)) == partners]
    words += ["--partners", *(sets[0] if sets else partners)] if partners else []
    words += ["--opponent", results.opponent.argument, *["--signals"] * signals]
    words += ["--deals", str(results.deals), "--seed", str(results.seed)]
    return pages.command_line("partnership", *words, rules=results.rules)


def report_of(results: StudyResults, signals: bool) -> ResultsReport:
    def heat_map(matrix: Matrix | None) -> Any:
        played = any(cell.mean is not None for row in matrix or () for cell in row)
        return pages.heat_map(results.names, matrix or [], "with") if played else None

    return ResultsReport(
        "partnership",
        results,
        verdict(results),
        tables_of(results),
        _command(results, signals),
        {
            "pairs": heat_map(results.cross_play),
            "threes": heat_map(results.cross_play_against_lone),
            "beliefs": _belief_plot(results.beliefs) if results.beliefs else None,
            "entries": results.everyone,
        },
        for_papers="ad_hoc" if results.ad_hoc else "cross_play",
        notes=results.notes,
    )
