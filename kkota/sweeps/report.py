"""What a sweep shows: its verdict, its tables, its curves and its page."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from kkota.reports import pages
from kkota.reports.report import ResultsReport
from kkota.reports.tables import Table, columns, shown
from kkota.sweeps.comparing import AGAINST_RULE, Comparison, SettingResult, SweepMatch
from kkota.training.monitor import HELD_OUT

PANELS = {
    AGAINST_RULE: "points a deal against rule",
    HELD_OUT: "held-out accuracy",
    "policy/entropy": "the policy's entropy, in nats",
    "loss/value": "the critic's squared error",
}
MOST_PANELS = 3
LINE_STYLES = ("-", "--", ":", "-.")


def verdict(results: Comparison) -> str:
    sentences = [_ranking(results)]
    for setting in results.settings if results.matches else ():
        if unseen := ", ".join(f"{k}={v}".lower() for k, v in setting.unseen_rules.items()):
            sentences.append(
                f"The matches have {unseen}, which {setting.label} never trained under."
            )
    if results.also_differ:
        sentences.append(f"The settings also differ in {', '.join(results.also_differ)}.")
    if lost := [setting.label for setting in results.settings if not setting.curves]:
        sentences.append(f"A run has lost its curves, so there are none for {'; '.join(lost)}.")
    return " ".join(sentences)


def _ranking(results: Comparison) -> str:
    if not results.matches:
        return "There is one setting, so nothing to compare. Add --vary KEY=A,B."
    best = max(results.settings, key=lambda setting: setting.rating.centre).label
    if len(results.seeds) < 2:
        return f"{best} is rated highest, but one seed cannot show a difference. Add --seeds 5."
    places = {"clearly ahead of": list[str](), "not clearly ahead of": [], "clearly behind": []}
    for match in results.matches:
        if best in (match.a, match.b):
            rival, points = (match.b, match.points) if best == match.a else (match.a, -match.points)
            place = "clearly ahead of" if points.centre > 0 else "clearly behind"
            places[place if points.decided else "not clearly ahead of"].append(
                f"{rival} ({shown(points, 'points')})"
            )
    sentences = [f"Over {len(results.seeds)} seeds, {best} is rated highest."]
    sentences += [f"In points a deal, it is {k} {'; '.join(v)}." for k, v in places.items() if v]
    return " ".join(sentences)


def tables_of(results: Comparison) -> list[Table]:
    curves = [[s.label, p.tag, p.steps, p.value] for s in results.settings for p in s.curves]
    return [
        Table.of(
            SettingResult,
            sorted(results.settings, key=lambda one: -one.rating.centre),
            "settings",
            "Settings (95% intervals over seeds)",
            "In points a deal. The ratings average 0, and a difference of two predicts their match."
            " The score against rule is the curve's last point, from a few hundred games a seed.",
            *("label", "rating", "against_rule"),
        ),
        Table.of(
            SweepMatch,
            results.matches,
            "matches",
            f"Final matches: a's points a deal, on {results.deals:,} duplicate deals a seed",
            "Each agent of a plays the agent of b that has the same seed.",
            *("a", "b", "points", "win_rate", "verdict"),
        ),
        Table("curves", "", "", columns("setting", "tag", steps="count", mean="number"), curves),
    ]


def curves_plot(results: Comparison) -> Figure:
    tags = {point.tag for setting in results.settings for point in setting.curves}
    panels = [tag for tag in PANELS if tag in tags][:MOST_PANELS] or [AGAINST_RULE]
    figure, plots = pages.new_plot(11, 3.5 + 0.11 * len(results.settings), len(panels))
    for tag, axes in zip(panels, plots, strict=True):
        for number, setting in enumerate(results.settings):
            points = [point for point in setting.curves if point.tag == tag]
            if not points:
                continue
            steps, values = [p.steps for p in points], [p.value for p in points]
            means, (below, above) = np.array(pages.means_of(values)), pages.margins(values)
            label = pages.plot_label(setting.label, 60) if tag == panels[0] else None
            colour, style = f"C{number % 10}", LINE_STYLES[number % len(LINE_STYLES)]
            axes.plot(steps, means, style, marker=".", color=colour, label=label)
            axes.fill_between(steps, means - below, means + above, color=colour, alpha=0.15, lw=0)
        axes.set(title=PANELS[tag], xlabel="game moves of training")
        axes.xaxis.set_major_formatter(EngFormatter())
    title = f"means of {len(results.seeds)} seeds, with 95% intervals"
    title = title if len(results.seeds) > 1 else "one seed"
    if tags:
        figure.legend(frameon=False, loc="outside lower center", ncols=2, title=title)
    return figure


def report_of(results: Comparison, command: str) -> ResultsReport:
    figure = curves_plot(results)
    return ResultsReport(
        "sweep",
        results,
        verdict(results),
        tables_of(results),
        command,
        {"curves": figure},
        for_papers="matches",
        unprinted=("curves",),
        attachments={"curves.png": figure},
    )
