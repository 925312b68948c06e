"""Collecting experience. An update plays fresh deals to their ends, so it leaves no state."""

from collections.abc import Callable, Sequence

import numpy as np
import torch

from agents.learning.rewards import Shaping
from agents.learning.rollout import Choices, Rollout
from agents.learning.settings import PoolSettings, Recipe
from agents.model.afterstates import AfterstateCritic
from agents.model.analyst import Analyst
from agents.model.inputs import Inputs
from agents.model.network import Network
from agents.model.part import Part
from agents.model.values import expected_rewards, rewards_of, stakes_of
from agents.outside.checking import choice_of
from agents.player import Player
from envs import Batch, Decisions, States
from envs.kernels.arrays import Float32Array, Int64Array

LEARNER = 0  # its controller; the pool's players follow, partners first

# From the moves' scores and `starts` to the index of each decision's move.
Explore = Callable[[Float32Array, Int64Array, np.random.Generator], Int64Array]


def seat_pool(batch: Batch, pool: PoolSettings, random: np.random.Generator) -> None:
    """Give the learner a seat in each deal, and its partners' and opponents' seats to the pool."""
    game, deals = batch.game, np.arange(batch.size)
    own_seats = random.integers(game.seats, size=batch.size)
    own = np.arange(game.seats) == own_seats[:, None]
    sides = game.sides(batch.states)
    dealt = sides.any(1, keepdims=True)  # before an auction, every other seat is an opponent
    partners = dealt & (sides == sides[deals, own_seats, None]) & ~own
    pooled = random.random((batch.size, 1)) >= pool.self_play
    first = LEARNER + 1
    for names, seats in ((pool.partners, partners), (pool.opponents, ~partners & ~own)):
        if names:
            drawn = first + random.integers(len(names), size=(batch.size, 1))
            np.copyto(batch.controllers, drawn, where=seats & pooled)
        first += len(names)


@torch.no_grad()
def _decide(
    network: Network,
    batch: Batch,
    decisions: Decisions,
    objective: str,
    explore: Explore,
    random: np.random.Generator,
) -> Choices:
    outputs, hidden = network(Inputs.of(decisions, network.device)), batch.hidden(decisions.deals)
    scores = outputs.move_scores().cpu().numpy()
    if not np.isfinite(scores).all():
        raise FloatingPointError("the network's scores are not finite")
    stakes = stakes_of(batch.game, decisions._heads, objective)
    values = expected_rewards(outputs, hidden, decisions.seats, stakes)
    picked = explore(scores, decisions.starts, random)
    return Choices.made(decisions, picked, hidden, stakes, scores, values)


def collect(
    network: Network,
    recipe: Recipe,
    deals: int,
    seed: np.random.SeedSequence,
    explore: Explore,
    pool: Sequence[Player] = (),
    reward: Part | None = None,
) -> Rollout:
    deal_seed, choice_seed, *pool_seeds = seed.spawn(2 + len(pool))
    batch = Batch(network.game, deals, deal_seed, False, recipe.rule_sets)
    random = np.random.default_rng(choice_seed)
    if pool:
        seat_pool(batch, recipe.pool, random)
    for player, player_seed in zip(pool, pool_seeds, strict=True):
        player.reseed(player_seed)
    steps, shaping = [], Shaping(reward, batch)
    while not batch.over.all():
        for controller, player in enumerate(pool, LEARNER + 1):
            if decisions := batch.pending(controller):
                name = f"the pool's agent {recipe.pool.names[controller - 1]!r}"
                shaping.step(decisions, choice_of(name, player, decisions), by_learner=False)
        if decisions := batch.pending(LEARNER):
            steps.append(_decide(network, batch, decisions, recipe.objective, explore, random))
            shaping.step(decisions, steps[-1].moves, by_learner=True)
    critic = None
    if isinstance(network.model, Analyst) and not pool:  # with one, it knows the learner's turns
        bfloat16 = torch.is_autocast_enabled(network.device.type)
        critic = AfterstateCritic(network.model, recipe.objective, bfloat16)
    return Rollout.of(
        steps,
        step_rewards=shaping.rewards(),
        ends=States(batch.game, batch._states),
        final_rewards=rewards_of(batch.scores, recipe.objective),
        open_hands=np.ones(deals, bool),
        frames=batch.steps,
        critic=critic,
    )
