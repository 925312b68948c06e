"""Preferences, conventions, signals and the zoo, each with agents whose answer is known."""

import re
from itertools import product

import numpy as np
import pytest

import agents
import envs
import kkota
from agents.naming.kinds import ZOO, zoo_files
from kkota.lab import zoo
from kkota.lab.teams import TeamScores
from tests.bad_agents import Yields
from tests.kkota.lab.test_partnership import Helper

# The starts of its partners' hashes.
ZOO_V1 = {
    "sasaki": "a11a6ba16b317baea7abb06f84892f7d",
    "doudizhu": "b1b3fe6badfeab248058ccdc84b5c488",
}
ZOO_V2 = {"sasaki": "32ea3118e22dc5f8", "doudizhu": "ec13d56e96f6e6cd"}


def preferences(game, agent, opponent="greedy", deals=250):
    rows = kkota.partnership(game, [agent], opponent=opponent, deals=deals, workers=1)[
        "cooperation"
    ]
    return {(r["measure"], r["stage"][:5]): r["preference"] for r in rows if r["preference"]}


@pytest.mark.slow
@pytest.mark.parametrize("agent", ["greedy", Yields()])
def test_a_blind_agent_prefers_nobody(game, agent):
    found = preferences(game, agent, "rule")
    assert ("beats", "after") in found
    assert all(row["low"] < row["mean"] == 0 < row["high"] for row in found.values())


@pytest.mark.slow
def test_a_random_agent_prefers_nobody(game):
    for row in preferences(game, "random").values():
        assert abs(row["mean"]) < 1.5 * (row["high"] - row["low"]) / 2


@pytest.mark.slow
@pytest.mark.parametrize("agent", [Helper(), "pretrained-1"])
def test_a_helper_prefers_its_partner(game, agent):
    assert preferences(game, agent)["beats", "after"]["low"] > 0.05


@pytest.mark.slow
@pytest.mark.parametrize(
    "pair", [["greedy", "random"], ["pretrained-1", "pretrained-1,temperature=8"]]
)
def test_unequal_strength_is_no_convention(game, pair):
    results = kkota.partnership(game, pair, deals=150, workers=1)
    (row,) = results["pairs"]
    withheld = row["convention"] is None and any("withheld" in note for note in results["notes"])
    assert withheld or row["convention"]["low"] <= 0 <= row["convention"]["high"]
    assert row["gap"]["mean"] == pytest.approx(results["gap"]["mean"])


class Speaker:
    """A red seat leads pairs and a black one singles. A listener spares a seat of its own kind."""

    def __init__(self, speaks, listens):
        self.speaks, self.listens = speaks, listens

    def act(self, view):
        red, plays = view.seat in view.red_team, [m for m in view.legal_moves if "R" not in m]
        if view.phase != "play":
            return "pass"
        if view.to_beat is None:
            wanted = 1 + (red if self.speaks else len(view.history) % 2)
            return next((m for m in plays if len(m) == wanted), view.legal_moves[0])
        said = next(m for seat, _, m in view.history if seat == view.to_beat_seat and m != "pass")
        return "pass" if self.listens and (len(said) == 2) == red else view.legal_moves[1]


@pytest.mark.slow
@pytest.mark.parametrize(("speaks", "listens"), [(True, True), (True, False), (False, False)])
def test_a_signal_is_found_and_is_heard_only_by_a_listener(speaks, listens):
    options = {"opponent": "greedy", "signals": True, "deals": 100}
    rows = kkota.partnership("sasaki", [Speaker(speaks, listens)], **options)["signals"]
    (pairs,) = (row for row in rows if row["choice"] == "leads_pairs")
    assert (pairs["tells"], pairs["heard"], pairs["bits"] > 0.3) == (speaks, listens, speaks)
    assert listens or not any(row["heard"] for row in rows)


@pytest.mark.slow
def test_the_zoo_is_frozen_small_and_varied(game):
    played = envs.get_game(game)
    card, tested = zoo.card_of(played), zoo.members("zoo-v1", played)
    players = {name: agents.load(name, game) for name in zoo_files(played)}
    assert {name: one.digest for name, one in players.items()} == {
        n: card[n]["sha256"] for n in card
    }
    assert [len(zoo.members(name, played)) for name in zoo.SETS] == [8, 8, 4, 4]
    assert "".join(players[name].digest[:4] for name in tested) == ZOO_V1[game]
    assert "".join(players[n].digest[:4] for n in zoo.members("zoo-v2", played)) == ZOO_V2[game]
    assert sum(file.stat().st_size for file in ZOO.rglob("*.*")) < 26e6
    batch, moves = envs.make_batch(game, 100, 0, redeal=False, **played.fixed_sides), []
    while decisions := batch.pending():
        moves.append([player.choose(decisions) for player in players.values()])
        batch.step(moves[-1][len(moves) % len(players)])
    moves = np.concatenate(moves, 1)
    assert np.sort((moves[:, None] != moves).mean(2))[:, 1].min() > 0.15


@pytest.mark.slow
def test_ad_hoc_teamwork_stands_beside_its_references(cli, tmp_path):
    flags = "--game doudizhu --agents pretrained-1 random --partners zoo-v1 --deals 40 --out p"
    status, output = cli("partnership", *flags.split())
    strong, weak = kkota.read_results("p")["ad_hoc"]
    assert (status, "for the strangers is pretrained-1," in output) == (0, True)
    assert weak["score"]["high"] < strong["score"]["low"] and weak["shortfall"]["low"] > 0
    parts = strong["by_partner"]
    assert strong["score"]["mean"] == pytest.approx(np.mean([p["score"]["mean"] for p in parts]))
    assert len(parts) == 8 and all(part["reference"] for part in parts)
    assert "--partners zoo-v1" in (tmp_path / "p" / "report.html").read_text("utf-8")


def test_a_reference_holds_only_for_its_own_terms():
    results = kkota.partnership(
        "sasaki", ["greedy"], partners=["zoo:loner"], opponent="random", deals=4
    )
    assert results["ad_hoc"][0]["reference"] is None and "references only" in " ".join(
        results["notes"]
    )


@pytest.mark.parametrize("partner", ["zoo:claimer", "zoo:nobody", "zoo-v3"])
def test_an_unknown_partner_is_refused_before_any_play(cli, tmp_path, partner):
    status, output = cli(
        "partnership", "--game", "doudizhu", "--agents", "rule", "--partners", partner
    )
    assert (status, partner in output, list(tmp_path.iterdir())) == (2, True, [])


def test_only_fair_measures_are_shown(cli, tmp_path, game):
    flags = "--game", game, "--agents", "greedy", "rule", "--deals", 60, "--out", "p"
    _, output = cli("partnership", *flags)
    page = (tmp_path / "p" / "report.html").read_text("utf-8")
    results = kkota.read_results("p")
    feeds = next(row for row in results["cooperation"] if row["measure"] == "feeds")
    assert results["gap"]["mean"] and feeds["partner_chances"]
    for text in (output, page):
        assert not re.search(r"\b(gap|chances|beats)\b", text.split("</style>")[-1])
        assert (game == "sasaki") == bool(re.search("jata|claim|teams show|team of two", text))
    assert page.index("matrix stacks") < page.index('class="stacks"')
    assert ("peasants" in page) == (game == "doudizhu")


def test_a_lead_is_paired_deal_by_deal():
    teams, cards = TeamScores(["a", "b"], [None]), np.random.default_rng(0).normal(0, 3, 400)
    points = dict.fromkeys(product(range(2), range(3)), cards) | {(1, 2): cards + 0.1}
    teams.add(points, np.ones(400, bool))
    best, other = teams.results(["stranger"])["ranking"]
    assert (best.agent, best.behind, other.behind.mean) == ("b", None, pytest.approx(0.1))
    assert other.behind.decided and other.score.high > best.score.low


def test_open_teams_leave_nothing_to_tell_or_to_find(cli, tmp_path):
    flags = "--game sasaki --agents pretrained --rule open_teams=true --signals --deals 12 --out p"
    assert "too few choices on a secret" in cli("partnership", *flags.split())[1]
    assert not re.search("Finding the|<img", (tmp_path / "p" / "report.html").read_text("utf-8"))


def test_an_accuracy_never_passes_one():
    (belief,) = kkota.partnership("sasaki", ["zoo:pushy"], deals=30, workers=1)["beliefs"]
    ends = [stage["accuracy"]["agent"]["high"] for stage in belief["by_cards_played"]]
    assert max(filter(None, ends)) == 1
