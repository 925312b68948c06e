"""`cards-1` against the kernels, which know the same facts from the state itself."""

import numpy as np
import pytest
import torch

import agents
import envs
from agents.encoders import get_encoder
from agents.encoders.cards_1 import features_of
from agents.encoders.plain_cards import plain_cards
from agents.network.inputs import Inputs
from agents.network.values import stakes_of
from envs.engine.cards import counts
from tests.decisions import varied_decisions


def fields_of(decisions, encoder):
    inputs, layouts = Inputs.of(decisions), get_encoder(encoder)
    return [
        {name: features(encoder).numpy()[:, span] for name, span in layout(decisions.game).items()}
        for features, layout in (
            (inputs.decision_features, layouts.decision_layout),
            (inputs.move_features, layouts.move_layout),
        )
    ]


@pytest.fixture
def decisions(game):
    return varied_decisions(game, 60)


def test_it_works_out_the_public_facts_from_plain_cards(decisions):
    (ours, _), (theirs, _) = (fields_of(decisions, name) for name in ("cards-1", "analysis-1"))
    game, whole = decisions.game, ~decisions.from_position
    assert 0.1 < whole.mean() < 0.9
    assert np.array_equal(ours["unseen"].reshape(len(whole), 4, -1).sum(1), decisions.unseen())
    shown = counts(game.state_class(decisions.information_states).shown, len(game.letters))
    shown = agents.player.rotated(shown.reshape(len(whole), -1), decisions.seats * shown.shape[2])
    agrees = (ours["shown"] == shown)[:, len(game.letters) :].all(1)
    assert agrees.mean() > (0.9 if game.name == "sasaki" else 0.999)
    assert np.array_equal(ours["played"], theirs["played"])
    summary = ["last_play", "just_passed"]
    summary += ["declined"] if game.name == "sasaki" else ["led", "passed_on", "passed_on_partner"]
    for name in summary:
        assert (ours[name] == theirs[name])[whole].all(1).mean() > 0.98, name


def test_it_splits_hands_and_gives_odds_about_as_the_kernels_do(decisions):
    (_, ours), (_, theirs) = (fields_of(decisions, name) for name in ("cards-1", "analysis-1"))
    extra = ours["plays"].sum(1) - theirs["plays_left"].sum(1)
    assert np.mean(extra == 0) > 0.8 and np.mean(extra < 0) < 0.01
    others, simple = decisions.game.seats - 1, ours["family"][:, :2].any(1)
    difference = ours["seats_beat"][simple, :others] - theirs["beats"][simple, :others]
    assert np.mean(abs(difference) <= 1) > 0.95


def test_a_decision_has_the_same_features_alone(decisions):
    together = Inputs.of(decisions)
    for row in range(0, len(decisions), len(decisions) // 20):
        alone, (first, end) = Inputs.of(decisions[row]), decisions.starts[row : row + 2]
        for name, span in (("decision", slice(row, row + 1)), ("move", slice(first, end))):
            own, shared = (getattr(one, f"{name}_features")("cards-1") for one in (alone, together))
            assert torch.equal(own, shared[span])


def test_the_stakes_are_the_games(decisions):
    plain = plain_cards(decisions.game, decisions.information_states, decisions.moves)
    stakes = features_of(decisions.game).stakes({k: torch.tensor(v) for k, v in plain.items()})
    assert np.array_equal(stakes[:, 0], stakes_of(decisions, "points"))


def test_both_versions_of_dou_dizhu_give_the_same_features():
    first, second = (envs.make_batch("doudizhu", 9, 0, version=v) for v in range(2))
    features = (Inputs.of(one.pending()).decision_features("cards-1") for one in (first, second))
    assert torch.equal(*features)
