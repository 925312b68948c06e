"""Each report's first sentence, checked against the tables as their reader sees them."""

import html
import re
from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pytest
from pydantic import TypeAdapter

import kkota
from kkota.arena import report as tournament
from kkota.arena.results import AgentInterval, Standings
from kkota.lab import report as lab
from kkota.lab.results import StudyResults
from kkota.lab.teams import TeamScores
from kkota.reports.statistics import Interval, across
from kkota.suites import benchmarking as suite
from kkota.sweeps import report as sweep
from kkota.sweeps.comparing import Comparison, SettingResult, SweepMatch
from tests.kkota.reports.test_tables import FIGURE, read

CASES = 200
AGENTS = ["rule", "greedy", "random"]


def parts(pattern, sentence):
    """In a pattern, `<a>` stands for a name and `[a]` for a figure."""
    pattern = re.sub(r"<(\w+)>", r"(?P<\1>.+?)", pattern)
    found = re.fullmatch(re.sub(r"\[(\w+)\]", lambda m: f"(?P<{m[1]}>{FIGURE})", pattern), sentence)
    assert found, sentence
    return found


def rows_of(tables):
    return [
        dict(zip((column.heading for column in table.columns), row, strict=True))
        for table in tables
        for row in table.shown_rows()
    ]


def page_in(folder):
    """Its first sentence, and the rows of all its tables."""
    page = (folder / "report.html").read_text("utf-8")
    cells = r'data-label="([^"]*)">([^<]*)<'
    rows = [{k: html.unescape(v) for k, v in re.findall(cells, row)} for row in page.split("<tr")]
    return html.unescape(re.search(r'class="lead">([^<]*)', page)[1]), rows


def having(rows, *headings):
    return [row for row in rows if row.keys() >= set(headings)]


def ahead(points):
    return points.decided and points.mean > 0


def leads_of(best, rows):
    """By rival, from a table of matches. Each row's own verdict is checked on the way."""
    leads = {}
    for row in having(rows, "a", "b", "verdict"):
        points = read(row["points"])
        assert row["verdict"].endswith(" is better") == points.decided
        assert not points.decided or row["verdict"] == f"{row['ab'[points.mean < 0]]} is better"
        leads |= {row["b"]: points} if row["a"] == best else {}
        leads |= {row["a"]: -points} if row["b"] == best else {}
    return leads


def highest(rows, name, measure):
    scores = {row[name]: read(row[measure]).mean for row in having(rows, name, measure)}
    return [name for name, score in scores.items() if score == max(scores.values())]


def lopsided(random, mean):
    below, above = random.choice([0.02, 0.2, 0.6]) * random.uniform(0.5, 1.5, 2)
    return Interval(mean, mean - below, mean + above)


def check_study(sentence, rows, deals):
    """Each check returns the form that the sentence took."""
    if not deals:
        assert sentence.startswith("No deal had a team of two")
        return "nothing"
    terms = rf"On {deals:,} deal{'s' * (deals > 1)} against \S+, "
    ranking, strangers = having(rows, "lead of the best"), having(rows, "shortfall")
    if not ranking:
        company = "the strangers" if strangers else "its own copy"
        said = parts(terms + f"the team of <a> and {company} scores [x] points a deal.", sentence)
        cells = (row.get("points") or row.get(f"with {said['a']}") for row in rows)
        assert said["x"] == next(filter(None, cells))  # the first score, in a table or the matrix
        return company
    kind, key = ("partner for the strangers", "agent") if strangers else ("pair", "pair")
    said = parts(
        terms + f"the best {kind} is <best>, at [most] points a deal, and the worst is <worst>, at"
        " [least]. With 95% confidence, the best one's lead of [lead] over <rival> is <sure>.",
        sentence,
    )
    scores = {row[key]: row["points"] for row in ranking}
    means = [read(score).mean for score in scores.values()]
    assert (scores[said["best"]], scores[said["worst"]]) == (said["most"], said["least"])
    assert (read(said["most"]).mean, read(said["least"]).mean) == (max(means), min(means))
    leads = {row[key]: row["lead of the best"] for row in ranking if row[key] != said["best"]}
    assert leads[said["rival"]] == said["lead"]
    for name, lead in leads.items():
        assert read(lead).mean == pytest.approx(max(means) - read(scores[name]).mean, abs=0.002)
    clear = all(ahead(read(lead)) for lead in leads.values())
    assert said["sure"].startswith("clear") == ahead(read(said["lead"])) == clear
    for row in strangers:
        assert row["partner"] != "(all)" or row["points"] == scores[row["agent"]]
    for row in [] if strangers else having(rows, "agent", "partner", "points"):
        assert row["points"] == scores[f"{row['agent']} with {row['partner']}"]
    return f"{key}: {said['sure']}"


def test_of_made_up_studies():
    played = kkota.partnership("doudizhu", AGENTS, deals=2, workers=1)
    record, forms = TypeAdapter(StudyResults).validate_python(played), set()
    for random in map(np.random.default_rng, range(CASES)):
        agents, strangers = random.integers(1, 4), random.choice([0, 2])
        deals = int(random.choice([0, 1, 9, 30, 300], p=[0.05, 0.05, 0.1, 0.4, 0.4]))
        teams = TeamScores(AGENTS[:agents], [None] * strangers)
        cards, points = random.normal(0, 2, deals + 1), {}
        for a, b in product(range(agents), range(agents + strangers)):
            luck = random.exponential(1, deals + 1)
            points[a, b] = points[b, a] = cards + luck + random.normal(0, 0.5)
        teams.add(points, np.arange(deals + 1) < deals)
        scores = teams.results(["x", "y"][:strangers]) | {"cross_play_against_lone": None}
        results = replace(record, agents=record.agents[:agents], cooperation=[], **scores)
        forms.add(check_study(lab.verdict(results), rows_of(lab.tables_of(results)), deals))
    assert len(forms) == 8, forms


@pytest.mark.slow
@pytest.mark.parametrize("partners", [[], ["greedy"]])
@pytest.mark.parametrize("agents", [["rule"], ["greedy", "rule"]])
def test_on_a_studys_page(game, agents, partners, tmp_path):
    results = kkota.partnership(game, agents, partners=partners, deals=30, out=tmp_path, workers=1)
    check_study(*page_in(tmp_path), results["deals_with_pairs"])


def check_tournament(sentence, rows, deals):
    score = f"[x] points a deal against <rival>, on {deals:,} deals?."
    clear = not sentence.startswith("No agent")
    said = parts(
        f"<best> is best, with 95% confidence: it scores {score}( It clearly beats each .*)?"
        if clear
        else f"No agent is clearly best: <best> is rated highest, and scores {score}",
        sentence,
    )
    leads = leads_of(said["best"], rows)
    assert said["best"] in highest(rows, "agent", "rating")
    assert read(said["x"]) == leads[said["rival"]]
    assert clear == ahead(read(said["x"])) == all(map(ahead, leads.values()))
    assert ("each of the others" in sentence) == (clear and len(leads) > 1)
    return clear


def test_of_made_up_tournaments():
    played = kkota.evaluate("sasaki", AGENTS, deals=10, workers=1)
    record, forms = TypeAdapter(Standings).validate_python(played), set()
    for random in map(np.random.default_rng, range(CASES)):
        matches, totals = [], np.zeros(len(AGENTS))
        for match in record.matches:
            points = lopsided(random, random.normal(0, 0.5))
            matches.append(replace(match, points=points, decided=points.decided))
            totals[[match.a_index, match.b_index]] += points.mean, -points.mean
        ratings = [AgentInterval(t / 3, agent=a) for t, a in zip(totals, AGENTS, strict=True)]
        results = replace(record, matches=matches, ratings=ratings)
        rows = rows_of(tournament.tables_of(results))
        forms.add(check_tournament(tournament.verdict(results), rows, 10))
    assert forms == {True, False}


@pytest.mark.parametrize(("agents", "deals"), [(AGENTS, 60), (["rule", "rule"], 5)])
def test_on_a_tournaments_page(agents, deals, tmp_path):
    kkota.evaluate("doudizhu", agents, deals=deals, out=tmp_path, workers=1)
    check_tournament(*page_in(tmp_path), deals)


@pytest.mark.slow
def test_on_a_ladders_page(runs, game, tmp_path):
    kkota.ladder(runs[game], rungs=2, deals=30, out=tmp_path, workers=1)
    check_tournament(*page_in(tmp_path), 30)


def check_benchmark(sentence, rows):
    said = parts(
        "<name> scores [x] points a deal on <suite>, on the first <deals> of its 10,000 deals."
        " With 95% confidence it is <places>.",
        sentence,
    )
    known = {row["agent"]: row for row in having(rows, "agent", "score")}
    run = known.pop(f"{said['name']} (this run)")
    assert (run["score"], run["deals"]) == (said["x"], said["deals"])
    own, scores = read(said["x"]), {name: read(row["score"]) for name, row in known.items()}
    places = [re.split(" of | from |(?<=behind) ", one) for one in said["places"].split("; ")]
    named = {words: re.split(", | and ", names) for words, names in places}
    level = named.get("not told apart", [])
    for name, score in scores.items():
        # A figure with ± may overstate its shorter arm by a tenth.
        apart, slack = max(own.low - score.high, score.low - own.high), 0.002
        slack += 0.1 * (score.margin + own.margin * ("±" in said["x"]))
        assert apart < 0.002 if name in level else apart > -slack, name
    others = [name for name in scores if name not in level]  # the table has the best first
    assert named.get("clearly ahead", []) == [n for n in others if scores[n].mean < own.mean][:1]
    assert named.get("clearly behind", []) == [n for n in others if scores[n].mean > own.mean][-1:]
    return tuple(named)


def test_of_a_benchmark_and_of_made_up_scores(tmp_path):
    played = kkota.benchmark("rule", "doudizhu-v1", deals=20, out=tmp_path, workers=1)
    record, forms = TypeAdapter(suite.Score).validate_python(played), set()
    check_benchmark(*page_in(tmp_path))
    for random in map(np.random.default_rng, range(CASES // 2)):
        results = replace(record, score=lopsided(random, random.uniform(-3, 2.5)))
        own = replace(record.standings[0], agent="rule (this run)", score=results.score, deals=20)
        table = suite.standings_table(record.suite, [own, *record.standings])
        forms.add(check_benchmark(suite.verdict(results), rows_of([table])))
    assert len(forms) >= 5, forms


def check_sweep(sentence, rows, seeds):
    if seeds == 1:
        said = parts("<best> is rated highest, but one seed cannot show a difference.*", sentence)
        assert not any(lead.decided for lead in leads_of(said["best"], rows).values())
    else:
        said = parts(rf"Over {seeds} seeds, <best> is rated highest\. <rest>", sentence)
        named = {}
        for words, rivals in re.findall(r"it is (.*?clearly \w+)(?: of)? (.*?\))\.", said["rest"]):
            for rival, figure in re.findall(rf"(\S+) \(({FIGURE})\)", rivals):
                named[rival] = read(figure)
                assert (words == "clearly ahead") == ahead(named[rival])
                assert (words == "clearly behind") == ahead(-named[rival])
        assert named == leads_of(said["best"], rows)
    assert said["best"] in highest(rows, "setting", "rating")
    return "is clearly" in sentence, "not clearly" in sentence


def test_of_made_up_sweeps():
    forms = set()
    for random in map(np.random.default_rng, range(CASES)):
        seeds, labels = random.choice([1, 2, 5]), ["a=1", "a=2", "a=3"][: random.integers(2, 4)]
        matches, totals = [], dict.fromkeys(labels, 0.0)
        for a, b in combinations(labels, 2):
            by_seed = random.normal(random.normal(), 0.3, seeds).tolist()
            points = across(by_seed)
            matches.append(SweepMatch(a, b, points, Interval(0.5), points.decided, by_seed))
            totals[a], totals[b] = totals[a] + points.mean, totals[b] - points.mean
        settings = [
            SettingResult(label, {}, [], Interval(total / len(labels)), Interval(0.0), [], {})
            for label, total in totals.items()
        ]
        results = Comparison("sasaki", {}, list(range(seeds)), 100, {}, settings, matches)
        forms.add(check_sweep(sweep.verdict(results), rows_of(sweep.tables_of(results)), seeds))
    assert len(forms) == 4
