"""Saved deals as a table."""

import pytest

import agents
import envs
import kkota
from tests.helpers import ROOT, Picks, steered_deals


def rows_of(table):
    return [dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True)]


def test_a_row_for_each_real_choice_in_both_games():
    deals = [deal for game in envs.GAMES for deal in steered_deals(game, 2)]
    rows = rows_of(kkota.decisions(deals, Picks(0)))
    steps = [(n, *step) for n, deal in enumerate(deals) for step in envs.replay(deal)]
    steps = [(number, view, move) for number, view, move in steps if len(view.legal_moves) > 1]
    for row, (number, view, move) in zip(rows, steps, strict=True):
        assert (row["deal"], row["game"], row["seat"]) == (number, view.game, view.seat)
        assert (row["hand"], row["move"], row["to_beat"]) == (view.hand, move, view.to_beat)
        assert row["score"] == envs.view_from(deals[number]).scores[view.seat]
        assert (row["agent_move"], row["agent_probability"]) == (view.legal_moves[0], None)
        assert (row["on_partner"] is None) == (view.to_beat is None)
        if view.game == "doudizhu" and view.to_beat:
            assert row["on_partner"] == (view.landlord not in (view.seat, view.to_beat_seat))
            assert (row["role"] == "landlord") == (view.seat == view.landlord)


def test_a_network_adds_its_opinion_of_the_known_hand():
    deal = next(envs.read_deals(ROOT / "examples" / "at_the_table.json"))
    view, network = envs.view_from(deal), agents.load("pretrained", "sasaki")
    deal["moves"].append([1, move := view.legal_moves[-1]])
    row = rows_of(kkota.decisions(deal, "pretrained"))[-1]
    assert (row["move"], row["agent_move"], row["role"]) == (move, network.act(view), None)
    assert row["agent_probability"] == pytest.approx(network.policy(view)[move], rel=1e-3)
    assert row["agent_value"] == pytest.approx(network.value(view)["points"], abs=1e-3)


def test_no_choices_still_give_every_column():
    table = kkota.decisions(next(steered_deals("sasaki", 1)) | {"moves": []})
    assert table["move"] == [] and "agent_move" not in table
