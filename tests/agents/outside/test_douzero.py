"""Our adapters against the `douzero` package's own environment, on the same deals."""

import copy
import pickle
import random
import sys

import numpy as np
import pytest
import torch
from douzero.dmc.models import model_dict
from douzero.env.env import get_obs
from douzero.env.game import GameEnv
from douzero.evaluation import rlcard_agent
from douzero.evaluation.deep_agent import DeepAgent

import agents
import envs
import kkota
from agents.outside.douzero_peers import POSITIONS, numbers_of
from envs.engine.cards import pack

NO_BIDDING = {"bidding": False}
GAME = envs.get_game("doudizhu")


@pytest.fixture(scope="module")
def checkpoints(tmp_path_factory):
    folder = tmp_path_factory.mktemp("douzero")
    torch.manual_seed(0)
    for position in POSITIONS:
        torch.save(model_dict[position]().state_dict(), folder / f"{position}.ckpt")
    return folder


def numbers(move):
    return [] if move == "pass" else numbers_of(pack(move, GAME.letters))


def side_by_side(deals):
    """Each step's View, and the package's own information set."""
    player, env = agents.load("random"), envs.make("doudizhu", **NO_BIDDING)
    for seed in range(deals):
        env.reset(seed=seed)
        follower = type("Follower", (), {"act": lambda self, _: numbers(self.move)})()
        theirs = GameEnv(dict.fromkeys(POSITIONS, follower))
        hands = [numbers(env.view(agent).hand) for agent in env.agents]
        kitty = {"three_landlord_cards": numbers(env.view().kitty)}
        theirs.card_play_init(dict(zip(POSITIONS, hands, strict=True)) | kitty)
        while not theirs.game_over:
            yield env.view(), theirs.game_infoset
            follower.move = player.act(env.view())
            env.step(follower.move)
            theirs.step()


@pytest.mark.slow
def test_the_features_are_those_of_its_own_environment():
    adapter = agents.load("rlcard")
    for view, theirs in side_by_side(12):
        legal = list(map(GAME.action_id, view.legal_moves))
        ours = adapter.infoset(GAME.information_state(view), legal)
        theirs = copy.copy(theirs)
        theirs.legal_actions = ours.legal_actions  # its own list has plays that the rules bar
        theirs.other_hand_cards = sorted(theirs.other_hand_cards)
        theirs.played_cards = {name: sorted(cards) for name, cards in theirs.played_cards.items()}
        assert {key: getattr(theirs, key) for key in vars(ours)} == vars(ours)
        for key in ("x_batch", "z_batch"):
            assert np.array_equal(get_obs(ours)[key], get_obs(theirs)[key])


@pytest.mark.slow
def test_checkpoints_play_as_in_its_own_loop(checkpoints):
    ours = agents.load(f"douzero:{checkpoints}")
    players = {p: DeepAgent(p, checkpoints / f"{p}.ckpt") for p in POSITIONS}
    for view, infoset in side_by_side(2):
        infoset.legal_actions = list(map(numbers, view.legal_moves))
        assert numbers(ours.act(view)) == players[infoset.player_position].act(infoset)


def test_rlcard_never_falls_back_through_an_exception(monkeypatch):
    """It plays at random on any exception, so a broken adapter would look like a weak player."""
    fallbacks = []

    def choice(options):
        fallbacks.append(sys.exc_info()[0])
        return options[0]

    monkeypatch.setattr(rlcard_agent.random, "choice", choice)
    kkota.evaluate("doudizhu", ["rlcard", "rule"], rules=NO_BIDDING, deals=100, workers=1)
    assert set(fallbacks) == {None}


@pytest.mark.slow
def test_rlcard_has_its_published_strength_and_leaves_the_global_generator():
    before = random.getstate()
    match = kkota.evaluate("doudizhu", ["rlcard", "random"], rules=NO_BIDDING, deals=500)[
        "matches"
    ][0]
    assert match["win_rate"]["low"] < 0.943 < match["win_rate"]["high"]
    assert random.getstate() == before


def test_it_cannot_enter_an_auction(checkpoints):
    with pytest.raises(envs.BadInput, match="bidding=false"):
        kkota.evaluate("doudizhu", [f"douzero:{checkpoints}", "rule"])


@pytest.mark.filterwarnings("ignore:Detected pickle protocol")
def test_a_checkpoint_runs_no_code(tmp_path):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    (tmp_path / "landlord.ckpt").write_bytes(pickle.dumps(Trap()))
    with pytest.raises(envs.BadInput, match=r"landlord\.ckpt"):
        agents.load(f"douzero:{tmp_path}")
    assert not (tmp_path / "ran").exists()
