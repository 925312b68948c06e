"""What a partnership study shows: its tables and its page."""

from collections.abc import Sequence
from typing import Any

from matplotlib.figure import Figure
from pydantic import TypeAdapter

from envs import get_game
from kkota.arena import curves
from kkota.arena.report import answers_table, in_series
from kkota.arena.store import Results
from kkota.lab import zoo
from kkota.lab.beliefs import CARDS_A_STAGE
from kkota.lab.results import Belief, Matrix, StudyResults
from kkota.reports import pages
from kkota.reports.report import ResultsReport
from kkota.reports.tables import Table, columns, shown

FEWEST_PLOTTED = 100  # judgements behind a point
HELP = {  # by measure
    "beats": "letting its play stand",
    "feeds": "leading what it can go out on",
    "claims": "making no claim on its play",
}


def _measure(results: StudyResults) -> str:
    if results.seating == "guest":
        return "the agent's own points a deal, among copies of the partner"
    return f"the team's total points a deal, against {results.opponent.name}"


def _pairs(results: StudyResults, key: str, title: str) -> Table:
    names, matrix = results.names, (not results.series and getattr(results, key)) or []
    return Table(
        key,
        f"{title}: {_measure(results)}",
        "",
        columns("agent", "partner", points="points"),
        [[names[i], names[j], row[j]] for i, row in enumerate(matrix) for j in range(i, len(row))],
    )


def verdict(results: StudyResults) -> str:
    """Every figure in it is the ranking's."""
    (best, *others), deals = results.ranking, results.deals_with_pairs
    if not deals:
        return "No deal had a team of two, so there is no score. Play more deals."
    is_guest, strangers = results.seating == "guest", "the strangers" if results.ad_hoc else ""
    strangers = "these agents" if results.series and not results.partners else strangers
    terms = f"On {deals:,} deal{'s' * (deals > 1)}{in_series(results)}"
    terms += f" against {results.opponent.name}" * (not is_guest)
    score = f"{shown(best.score, 'points')} points a deal"
    if not others:
        team = f"the team of {best.agent} and {strangers or 'its own copy'}"
        return f"{terms}, {f'{best.agent} among {strangers}' if is_guest else team} scores {score}."
    kind = f"{'guest of' if is_guest else 'partner for'} {strangers}" if strangers else "pair"
    worst = f"the worst is {others[-1].name}, at {shown(others[-1].score, 'points')}"
    doubtful = [team for team in others if not (team.behind and team.behind.decided)]
    rival = (doubtful or others)[0]
    sure = (
        "is not clear" if doubtful else "is clear" + ", as are its other leads" * (len(others) > 1)
    )
    return (
        f"{terms}, the best {kind} is {best.name}, at {score}, and {worst}. With 95% confidence,"
        f" the best one's lead of {shown(rival.behind, 'points')} over {rival.name} {sure}."
    )


def _ranking(results: StudyResults) -> Table:
    teams = results.ranking if len(results.ranking) > 1 else []
    return Table(
        "ranking",
        f"{'With strangers' if results.ad_hoc else 'Cross-play'}, best first: {_measure(results)}",
        "The lead is taken deal by deal, which cancels much of the luck of the cards. So it can be"
        " clear of zero where the two teams' own intervals overlap.",
        columns("agent" if results.ad_hoc else "pair", points="points", lead_of_the_best="points"),
        [[team.name, team.score, team.behind] for team in teams],
    )


def _ad_hoc(results: StudyResults) -> Table:
    rows: list[list[Any]] = []
    for row in results.ad_hoc:
        rows.append([row.agent, "(all)", row.score, row.reference, row.shortfall])
        rows += [[row.agent, p.partner, p.score, p.reference, p.shortfall] for p in row.by_partner]
    return Table(
        "ad_hoc",
        f"With each stranger: {_measure(results)}",
        "The reference is what one of our agents scores after training with that partner, so a"
        " low one shows a poor partner. The shortfall is the reference less the points."
        * any(part.reference for row in results.ad_hoc for part in row.by_partner),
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
            if loss.agent.margin is not None:
                rows.append([belief.agent, label, scores.judgements, *figures])
    return Table(
        "beliefs",
        "Finding the partner",
        "The agent's guesses about seats whose side the cards have not settled, beside those"
        " from counting the cards alone. Log loss is a guess's error. Where the agent's less"
        " counting's is clearly below zero, it reads something from behaviour.",
        columns("agent", "cards played", judgements="count", accuracy="rate")
        + columns(counting_accuracy="rate", log_loss="number", log_loss_less_counting="points"),
        rows,
    )


def _preferences(results: StudyResults) -> Table:
    secret = get_game(results.game).side_letter is not None  # or else there is one stage
    return Table(
        "preferences",
        "How much more often it helps a seat that is its partner",
        "Where the agent knows the teams, it is asked again with that seat on the other side. The"
        " preference is its rate of helping the seat as a partner, less that as an opponent. An"
        " agent that ignores the teams has 0.",
        columns("agent", "helps by", *["stage"] * secret, preference="points", positions="count"),
        [
            [r.agent, HELP[r.measure], *[r.stage] * secret, r.preference, r.preference_chances]
            for r in results.cooperation
            if r.preference
        ],
    )


def _conventions(results: StudyResults) -> Table:
    return Table(
        "pairs",
        "The cost of conventions: the points a deal that two agents lose as partners",
        "It is the mean of their scores with their own copies, less their score together. Its"
        " interval allows for what unequal strength could explain.",
        columns("a", "b", cost_of_conventions="points"),
        [[pair.a, pair.b, pair.convention] for pair in results.pairs if pair.convention],
    )


def _signals(results: StudyResults) -> Table:
    secret, truths, effect = "a secret side", ("red", "black"), "the others treat it as that side"
    if get_game(results.game).side_letter is None:
        secret, truths, effect = "a strong hand", ("strong", "weak"), "its partner passes"
    return Table(
        "signals",
        f"Signals: does a choice tell {secret}?",
        f"The agent plays every seat. A choice tells if its rates as {' and as '.join(truths)}"
        " clearly differ, be that meant or not. Only then has it bits, and a response: how much"
        f" more {effect} when its move is changed to say {truths[0]}. The choice opens_3579JK is a"
        " first play of one of those ranks. The intervals are widened for the number of tests.",
        columns("agent", "choice", "verdict", **{f"as_{truth}": "rate" for truth in truths})
        + columns(difference="points", bits="number", response="points"),
        [
            [s.agent, s.choice, s.verdict, *(getattr(s, f"when_{truth}").mean for truth in truths)]
            + ([s.difference, s.bits, s.response] if s.tells else [s.difference, None, None])
            for s in results.signals
        ],
    )


def tables_of(results: StudyResults) -> list[Table]:
    """Gaps and plain rates of helping are in none, since strength and position decide them too."""
    return [
        _ranking(results),
        _ad_hoc(results),
        *curves.tables_of({row.agent: row for row in results.ad_hoc}, "agent"),
        _pairs(results, "cross_play", "Cross-play"),
        _conventions(results),
        _pairs(results, "cross_play_against_lone", "Three against a lone player"),
        answers_table(results.everyone),
        _preferences(results),
        _signals(results),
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
    words += ["--opponent", results.opponent.argument] * (results.seating != "guest")
    words += ["--signals"] * signals + ["--series", str(results.series)] * bool(results.series)
    words += ["--deals", str(results.deals), "--seed", str(results.seed)]
    return pages.command_line("partnership", *words, rules=results.rules)


def report_of(results: StudyResults, signals: bool) -> ResultsReport:
    def heat_map(matrix: Matrix | None) -> Any:
        played = any(cell.mean is not None for row in matrix or () for cell in row)
        return pages.heat_map(results.names, matrix or [], "with") if played else None

    stages = (stage for belief in results.beliefs for stage in belief.by_cards_played)
    plotted = any(stage.judgements >= FEWEST_PLOTTED for stage in stages)
    is_ranked = len(results.ranking) > 1 and not results.ad_hoc
    return ResultsReport(
        "partnership",
        results,
        verdict(results),
        tables_of(results),
        _command(results, signals),
        {
            "pairs": None if results.series else heat_map(results.cross_play),
            "curves": curves.plot_of({row.agent: row for row in results.ad_hoc}),
            "threes": heat_map(results.cross_play_against_lone),
            "beliefs": _belief_plot(results.beliefs) if plotted else None,
            "entries": results.everyone,
        },
        for_papers="ad_hoc" if results.ad_hoc else "cross_play",
        notes=results.notes,
        unprinted=["by_deal"] + ["cross_play"] * is_ranked,
    )
