"""Release 2's names stay, and its agents play as they did. Never change a pin."""

import pytest

import agents
import envs
import kkota
from tests import release_2
from tests.public_names import public_names
from tests.release_2 import pins, positions

NETWORKS = ("pretrained-1", "pretrained-2")
NEAR_TIE = 1e-3  # between two moves' probabilities, as a share: another CPU may round either way


def is_as_likely(policy, move):
    return policy[move] >= (1 - NEAR_TIE) * max(policy.values())


def test_documented_names_stay():
    assert set(pins()["names"]) - public_names() == {"kkota serve --token"}


def test_the_suites_rule_never_changes(game):
    rule = agents.load("rule-1")
    digests = {
        name: release_2.moves_digest(rule, game, rules)
        for name, rules in release_2.rule_sets(game).items()
    }
    assert digests == pins()[game]["rule"]


@pytest.mark.parametrize("rules", ["defaults", "all"])
def test_rule_is_still_that_one(game, rules):
    digest = release_2.moves_digest(agents.load("rule"), game, release_2.rule_sets(game)[rules])
    assert digest == pins()[game]["rule"][rules]


@pytest.mark.parametrize("rules", ["defaults", "all"])
@pytest.mark.parametrize("name", NETWORKS)
def test_a_shipped_network_makes_the_same_moves(game, name, rules):
    agent, batch = agents.load(name, game), release_2.networks_deals(game, rules)
    for line in pins()[game][name]["moves"][rules]:
        decisions, moves = batch.pending(), line.split()
        for deal, chosen, move in zip(decisions.deals, agent.choose(decisions), moves, strict=True):
            if batch.game.action_name(chosen) != move:
                assert is_as_likely(agent.policy(batch.view(deal)), move)
        batch.step(list(map(batch.game.action_id, moves)))
    assert batch.over.all()


@pytest.mark.parametrize("name", NETWORKS)
def test_a_shipped_network_keeps_its_values_beliefs_and_policy(game, name):
    agent = agents.load(name, game)
    for view, pinned in zip(positions(game), pins()[game][name]["opinions"], strict=True):
        assert release_2.opinion(agent, view) == pytest.approx(pinned, abs=2e-4)


def test_search_draws_the_same_samples(game):
    search = agents.load("search:pretrained-2,samples=4", game)
    on_turn = [view for view in positions(game) if view.legal_moves]
    for view, (move, *pinned) in zip(on_turn, pins()[game]["search"], strict=True):
        policy = search.policy(view)
        assert list(policy.values()) == pytest.approx(pinned, abs=2e-3)
        assert search.act(view) == move or is_as_likely(policy, move)


def test_the_files_of_pretrained_2_never_change(game):
    results = kkota.evaluate(game, ["pretrained-2", "greedy"], deals=2, workers=1)
    assert results["agents"][0]["sha256"] == pins()[game]["pretrained-2"]["sha256"]


def test_saved_deals_keep_their_scores(game):
    deals = list(envs.read_deals(release_2.FROZEN / f"deals-{game}-open.jsonl"))
    scores = [list(envs.view_from(deal).scores) for deal in deals]
    assert scores == [deal["scores"] for deal in deals] != []
