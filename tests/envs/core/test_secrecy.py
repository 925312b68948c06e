"""Swap cards that a seat cannot see, and nothing that it is told changes."""

import random
from functools import cache

import numpy as np
import pytest

import agents
import envs
from envs.games.registry import ENVIRONMENTS
from tests.helpers import env_after, steered_deals
from tests.referees.doudizhu import DECK, less
from tests.referees.sasaki import spelled


def told_now(env, seat):
    agent = env.possible_agents[seat]
    view, seen = env.view(agent), env.observe(agent)
    arrays = view.observation, seen["observation"], seen["action_mask"]
    state = envs.States(env.game, env.deal_state().row[None])
    known = envs.Decisions.of_states(state, seats=np.array([seat]))
    told_arrays = [a.tobytes() for a in (*arrays, known.information_states, known.history)]
    return env.agent_selection, view, env.infos, told_arrays


def told(record, moves, seat):
    env = env_after(record, [])
    story = [told_now(env, seat)]
    for move in moves:
        env.step(move)
        story.append(told_now(env, seat))
    return story


def secret_piles(record, view):
    """Each pile that the seat cannot see, as (cards that must stay, cards that may move)."""
    played = [
        "".join(m for s, _, m in view.history if s == seat and not m.islower()) for seat in range(4)
    ]
    piles = {}
    for seat, hand in enumerate(record["hands"]):
        if record["game"] == "doudizhu":
            staying = played[seat] + (view.face_up if seat == view.first_bidder else "")
            free = list(less(hand, staying))
            piles[seat] = list(less(hand, free)), free
            continue
        teams_shown = view.multiplier > 1 or view.rules["open_teams"]
        public = {"TH", "TD"} if teams_shown else set()
        public |= {"3H", "3S", "3D", "3C"} if view.phase not in ("run", "stop") else set()
        free = [c for c in hand.split() if c not in public and spelled([c]) not in played[seat]]
        piles[seat] = [card for card in hand.split() if card not in free], free
    if record["game"] == "doudizhu" and view.kitty is None:
        kitty = less(DECK, "".join(record["hands"]))
        staying = played[view.landlord] if view.landlord is not None else ""
        piles["kitty"] = [], [card for card in kitty if card not in staying]
    del piles[view.seat]
    if getattr(view, "open_hand", None) is not None and view.seat != view.landlord:
        return {key: pile for key, pile in piles.items() if key in (view.landlord, "kitty")}
    return piles


def with_secrets_shuffled(record, view, chance):
    piles = secret_piles(record, view)
    loose = [card for _, free in piles.values() for card in free]
    chance.shuffle(loose)
    hands = list(record["hands"])
    for seat, (staying, free) in piles.items():
        cards = staying + [loose.pop() for _ in free]
        if seat != "kitty":
            hands[seat] = (" " if record["game"] == "sasaki" else "").join(cards)
    return {**record, "hands": hands}


@cache
def twins(game, version):
    chance, found = random.Random(1), []
    for record in steered_deals(game, 150, 1, version):
        moves = record["moves"][: int(len(record["moves"]) * chance.random() ** (2 + 2 * version))]
        env = env_after(record, moves)
        view = env.view(chance.choice([env.agent_selection, *env.possible_agents]))
        found.append((record, with_secrets_shuffled(record, view, chance), moves, view.seat))
    return found


@pytest.mark.parametrize(("game", "version"), ENVIRONMENTS)
def test_a_seat_is_told_the_same_story(game, version):
    changed = 0
    for record, twin, moves, seat in twins(game, version):
        assert told(twin, moves, seat) == told(record, moves, seat)
        changed += not np.array_equal(
            env_after(twin, moves).state(), env_after(record, moves).state()
        )
    assert changed > 120


@pytest.mark.parametrize(
    "name",
    [
        "greedy",
        "rule",
        "pretrained",
        pytest.param("search:pretrained-2,samples=4", marks=pytest.mark.slow),
    ],
)
@pytest.mark.parametrize(("game", "version"), ENVIRONMENTS)
def test_an_agent_in_a_batch_plays_the_same(game, version, name):
    agent, asked = agents.load(name, game), 0
    for record, twin, moves, seat in twins(game, version):
        view = env_after(record, moves).view()
        if view.seat == seat and len(view.legal_moves) > 1:
            answers = []
            for deal in (record, twin):
                batch = envs.make_batch(game, 1, seed=0, version=version)
                batch.set_deals([{**deal, "moves": moves}])
                decisions = batch.pending()
                scores = agent.logits(decisions).tolist() if hasattr(agent, "logits") else None
                move = batch.game.action_name(agent.choose(decisions)[0])
                arrays = decisions.move_features.tobytes(), decisions.history.tobytes()
                answers.append((move, scores, arrays))
            assert answers[0] == answers[1]
            assert answers[0][0] == agent.act(view)
            asked += 1
    assert asked >= 10


def test_a_view_holds_only_plain_data(game):
    def leaves(value):
        items = value.values() if isinstance(value, dict) else value
        return (
            [leaf for item in items for leaf in leaves(item)]
            if isinstance(value, dict | tuple)
            else [value]
        )

    view = env_after(next(steered_deals(game, 1))).view()
    for leaf in leaves(vars(view)):
        is_own_array = (
            isinstance(leaf, np.ndarray) and leaf.base is None and not leaf.flags.writeable
        )
        assert is_own_array or type(leaf) in (str, int, bool, type(None))
    with pytest.raises(AttributeError):
        view.hand = ""
    with pytest.raises(TypeError):
        view.rules["spring"] = True
