"""Search follows its values, and gives up a sure win only for more points."""

import numpy as np
import pytest
import torch

import agents
import envs
from agents.search import agent as search
from agents.solver.proofs import proofs_of
from tests.helpers import steered_deals
from tests.referees import solver

MOVES = "bid3 3777 - - QQ KK - AA - - 66 - JJ - - Q K A - 2 - B R - - 22 - -"
FOUR_TENS = {
    "game": "doudizhu",
    "hands": ["44455678899JQKKA2", "33345568899JJQKAB", "3777TTTTJQQKAA22R"],
    "first_bidder": 2,
    "face_up": "T",
    "moves": MOVES.replace("-", "pass").split(),
}


def proved_moves(decisions):
    """For each entry of `decisions.moves`: whether it keeps the best win that is proved."""
    proved = np.zeros(len(decisions.moves), bool)
    for row, proof in proofs_of(decisions).items():
        proved[decisions.rows == row] = proof.floors == max(proof.best, 1)
    return proved


@pytest.mark.parametrize("settings", ["samples=1", "samples=30,temperature=1000"])
def test_it_bombs_first_where_nothing_can_beat_the_bomb(settings):
    agent, view = (
        agents.load(f"search:pretrained-1,{settings}", "doudizhu"),
        envs.view_from(FOUR_TENS),
    )
    assert view.hand == "TTTTJ"
    assert agent.act(view) == "TTTT" and agent.policy(view)["TTTT"] == 1
    assert agents.load("pretrained-1", "doudizhu").act(view) != "TTTT"


def test_a_proof_bars_no_move_that_scores_more():
    """The quickest sure win spends bombs as attachments."""
    hands = ["336666TTTTKAAA2222BR", "344557788999JJQQK", "3445577889JJQQKKA"]
    batch = envs.make_batch("doudizhu", 1, 0, redeal=False, bidding=False)
    batch.set_deals([{"hands": hands}])
    search, network = (agents.load(n, "doudizhu") for n in ("search:pretrained-2", "pretrained-2"))
    batch.play_out(lambda one: (network if one.seats[0] else search).choose(one))
    assert batch.scores[0, 0] >= 32


@pytest.mark.parametrize(("name", "deals", "unseen"), [("doudizhu", 120, 5), ("sasaki", 40, 4)])
def test_its_proofs_are_a_slow_solvers(name, deals, unseen):
    game, agent, wins = envs.get_game(name), agents.load("search:pretrained-1,samples=1", name), 0
    for view, worlds in solver.late_positions(steered_deals(name, deals), unseen, 5):
        if best := solver.best_sure_moves(worlds):
            sure = proved_moves(envs.Decisions.from_views(game, [view]))
            assert set(np.array(view.legal_moves)[sure]) <= best and agent.act(view) in best, view
            wins += len(best) < len(view.legal_moves)
    assert wins >= 3


@pytest.mark.slow
def test_a_proof_is_kept_to_the_end_against_any_play(game):
    batch, random = envs.make_batch(game, 300, seed=0, redeal=False), np.random.default_rng(0)
    promised = np.zeros((300, batch.game.seats), bool)
    while decisions := batch.pending():
        # A proof may count on a known partner's passes, so only seats without one are held to it.
        sides = batch.game.sides(batch.states)[decisions.deals]
        alone = sides[np.arange(len(decisions)), decisions.seats] & (sides.sum(1) == 1)
        # Once there is a promise, the others look for proofs too.
        asked = np.flatnonzero(alone | promised[decisions.deals].any(1))
        sure = np.zeros(len(decisions.moves), bool)
        sure[np.isin(decisions.rows, asked)] = proved_moves(decisions[asked])
        rows = decisions.rows[sure & alone[decisions.rows]]
        promised[decisions.deals[rows], decisions.seats[rows]] = True
        picked = agents.player.segment_argmax(sure + random.random(len(sure)), decisions.starts)
        batch.step(decisions.moves[picked])
    assert promised.sum() >= 5 and (batch.scores[promised] > 0).all()


@pytest.mark.slow
def test_it_plays_the_candidate_whose_rollouts_are_best(game, monkeypatch):
    """Here a rollout is worth ten stakes after the policy's second choice, and else nothing."""

    def rollouts(self, decisions, tried, drawn):
        return np.isin(tried, seconds) * 10.0

    batch = envs.make_batch(game, 40, seed=0)
    batch.play_random(40 * 8)
    decisions, agent = batch.pending(), agents.load("search:pretrained-1,samples=20", game)
    eliminations = agent._eliminations(decisions, agent.base.logits(decisions))
    seconds = [one.indices[1] for one in eliminations]
    monkeypatch.setattr(search.SearchAgent, "_rollouts", rollouts)
    assert len(seconds) >= 10
    assert np.array_equal(
        agent.choose(decisions)[decisions.rows[seconds]], decisions.moves[seconds]
    )


def test_a_decision_gets_the_same_scores_among_others_and_in_small_batches(game, monkeypatch):
    batch = envs.make_batch(game, 4, seed=0)
    batch.play_random(4 * 12)
    agent = agents.load("search:pretrained-1,samples=20", game)
    together = agent.logits(batch.pending())
    monkeypatch.setattr(search, "ROLLOUTS_AT_ONCE", 25)
    assert agent.logits(batch.pending()) == pytest.approx(together, abs=0.01)


def test_a_whole_rollout_is_worth_the_movers_score_over_the_stake(game):
    batch = envs.make_batch(game, 24, seed=0)
    batch.play_random(24 * 12)
    decisions, states = batch.pending(), batch.states_of()
    agent = agents.load("search:pretrained-1,depth=1000,critic_weight=0", game)
    tried = decisions.starts[1:] - 1  # each decision's last move
    values = agent._rollouts(decisions, tried, states.rows.copy())
    played, deals = envs.Batch.from_states(states), np.arange(24)
    played.step(decisions.moves[tried], deals)
    played.play_out(agents.load("pretrained-1", game).choose)
    assert values == pytest.approx(played.scores[deals, decisions.seats] / decisions.stakes)
    assert values.min() < 0 < values.max() and len(set(decisions.seats)) > 1


@pytest.mark.parametrize("name", ["pretrained-2", "pretrained-1"])
def test_the_critic_gives_the_same_values_when_it_is_read_alone(game, name):
    batch, agent = envs.make_batch(game, 45, seed=0), agents.load(name, game)
    batch.play_random(45 * 8)
    states, whole = batch.states_of(), agent.network(agents.Inputs.of(batch.pending()))
    assert torch.equal(agent.network.values(states), whole.values(states))


@pytest.mark.slow
@pytest.mark.parametrize("name", agents.SearchParameters.model_fields)
def test_each_setting_changes_what_it_finds(name):
    other = {"samples": 3, "draws": 1, "candidates": 2, "logit_gap": 0.5, "solver": False}
    other |= {"least_probability": 0.5, "first_samples": 6, "growth": 3, "z_cutoff": 100}
    other |= {"likelihood_temperature": 3, "calls": False}
    batch = envs.make_batch("doudizhu", 3, seed=2, bidding=False)
    batch.play_random(3 * 12)
    views = [*batch.pending().views(), envs.view_from(FOUR_TENS)]
    if name == "calls":  # every other setting must show in card play
        views = envs.make_batch("doudizhu", 4, seed=2).pending().views()
    decisions, small = (
        envs.Decisions.from_views(batch.game, views),
        "samples=6,first_samples=1,growth=2",
    )
    usual, changed = (
        agents.load(f"search:pretrained-1,{small}", "doudizhu", **given).logits(decisions)
        for given in ({}, {name: other.get(name, 0)})
    )
    assert np.abs(changed - usual).max() > 1e-3


@pytest.mark.parametrize("phase", ["bid", "double", "show"])
def test_it_leaves_the_calls_to_its_policy(phase):
    batch = envs.make_batch("doudizhu", 8, seed=0, preset="app")
    while not (calls := (asked := batch.pending())[asked.phases == batch.game.phases.index(phase)]):
        batch.step(agents.load("random", seed=0).choose(asked), asked.deals)
    own = agents.load("pretrained", "doudizhu").logits(calls)
    usual, searched = (
        agents.load("search:pretrained,samples=2,logit_gap=1000", "doudizhu", **given).logits(calls)
        for given in ({}, {"calls": True})
    )
    assert np.array_equal(usual, own) and not np.allclose(searched, own)


def test_only_a_released_agent_has_the_defaults_of_release_2():
    def settings(name):
        return agents.load(f"search:{name}", "sasaki").parameters

    assert settings("pretrained") == agents.SearchParameters()
    released = settings("pretrained-2")
    assert (released.samples, released.draws, released.depth) == (32, 4, 8)
    assert released.likelihood_temperature == 1 and released.calls
    assert (released.logit_gap, released.q_weight, released.z_cutoff) == (32, 256, 1.2)
    assert settings("pretrained-2,likelihood_temperature=3").likelihood_temperature == 3


@pytest.mark.parametrize(
    ("setting", "message"),
    [("depth=-1", "depth: input should be greater"), ("deep=3", "unknown setting .*depth")],
)
def test_a_bad_setting_is_named(setting, message):
    with pytest.raises(envs.BadInput, match=message):
        agents.load(f"search:pretrained-1,{setting}", "sasaki")
