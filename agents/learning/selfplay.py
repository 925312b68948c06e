"""Collecting experience. An update plays fresh deals to their ends, so it leaves no state."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import torch

from agents.learning.rewards import LEARNER, Shaping
from agents.learning.rollout import Choices, Rollout
from agents.learning.settings import PoolSettings, Recipe
from agents.learning.teacher import Teacher
from agents.network.inputs import Inputs
from agents.network.network import Network, Outputs
from agents.network.part import Part
from agents.network.values import as_rewards, expected_rewards, rewards_of
from agents.outside.checking import choice_of
from agents.player import Player
from envs import Batch, Decisions
from envs.native.arrays import BoolArray, Float32Array, Int64Array

# From the moves' logits and `starts` to the index of each decision's move.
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


def history_dropper(batch: Batch, share: float, random: np.random.Generator) -> Callable[[], None]:
    """Call it before each step. A share of the deals then go on as positions, now and again.

    Each has its own chance a step, so some keep most of their history, and some have hardly any.
    """
    if not share:
        return lambda: None
    chances = (random.random(batch.size) < share) * random.random(batch.size) ** 2
    keep_played = random.random(batch.size) < 0.5

    def drop() -> None:
        deals = np.flatnonzero((random.random(batch.size) < chances) & ~batch.over)
        if len(deals):
            batch.drop_history(deals, keep_played[deals])

    return drop


@torch.no_grad()
def _decide(
    network: Network,
    batch: Batch,
    decisions: Decisions,
    objective: str,
    explore: Explore,
    random: np.random.Generator,
) -> Choices:
    outputs, states = (
        network(Inputs.of(decisions, network.device)),
        batch.states_of(decisions.deals),
    )
    logits = _finite_logits(outputs)
    values = as_rewards(outputs.values(states), states, objective)
    picked = explore(logits, decisions.starts, random)
    return Choices.made(
        decisions,
        states,
        picked,
        objective,
        deals=decisions.deals,
        move_scores=logits,
        values=values,
    )


@torch.no_grad()
def _be_taught(
    network: Network,
    batch: Batch,
    decisions: Decisions,
    teacher: Teacher,
    own_deals: BoolArray,
    explore: Explore,
    random: np.random.Generator,
) -> Choices:
    states = batch.states_of(decisions.deals)
    lesson = teacher.lesson(decisions, states)
    logits, own = lesson.move_scores.copy(), own_deals[decisions.deals]
    if own.any():
        outputs = network(Inputs.of(decisions[own], network.device, network.game))
        logits[own[decisions.rows]] = _finite_logits(outputs)
    picked = explore(logits, decisions.starts, random)
    given = {"deals": decisions.deals, **vars(lesson)}
    return Choices.made(decisions, states, picked, teacher.objective, **given)


def _finite_logits(outputs: Outputs) -> Float32Array:
    logits: Float32Array = outputs.logits().cpu().numpy()
    if not np.isfinite(logits).all():
        raise FloatingPointError("the network's scores are not finite")
    return logits


def collect(
    network: Network,
    recipe: Recipe,
    deals: int,
    seed: np.random.SeedSequence,
    explore: Explore,
    players: Sequence[Player] = (),
    reward: Part | None = None,
) -> Rollout:
    """`players` are `recipe.agents`."""
    deal_seed, choice_seed, *player_seeds = seed.spawn(2 + len(players))
    pool = players[: len(recipe.pool.names)]
    random, rule_sets = np.random.default_rng(choice_seed), recipe.rule_sets
    if len(rule_sets) > deals:  # or the last would never have a turn
        rule_sets = [rule_sets[index] for index in random.permutation(len(rule_sets))]
    batch = Batch(network.game, deals, deal_seed, False, rule_sets)
    if pool:
        seat_pool(batch, recipe.pool, random)
    for player, player_seed in zip(players, player_seeds, strict=True):
        player.reseed(player_seed)
    steps, shaping = [], Shaping(reward, batch)
    drop_histories = history_dropper(batch, recipe.drop_history, random)
    decide = partial(_decide, objective=recipe.objective)
    if recipe.distil is not None:
        teacher = Teacher(recipe.distil, players[-1], recipe.objective)
        own_deals = random.random(deals) < recipe.distillation.own_deals
        decide = partial(_be_taught, teacher=teacher, own_deals=own_deals)
    while not batch.over.all():
        drop_histories()
        for controller, player in enumerate(pool, LEARNER + 1):
            if decisions := batch.pending(controller):
                name = f"the pool's agent {recipe.pool.names[controller - 1]!r}"
                shaping.step(controller, decisions, choice_of(name, player, decisions))
        if decisions := batch.pending(LEARNER):
            steps.append(decide(network, batch, decisions, explore=explore, random=random))
            shaping.step(LEARNER, decisions, steps[-1].moves)
    # With a pool, the critic has learned at the learner's turns alone.
    knows_any_turn, device = network.has_critic_apart and not players, network.device.type
    as_now = torch.autocast(device, torch.bfloat16, enabled=torch.is_autocast_enabled(device))
    critic = as_now(partial(expected_rewards, network, objective=recipe.objective))
    return Rollout.of(
        steps,
        step_rewards=shaping.rewards(),
        ends=batch.states_of(),
        final_rewards=rewards_of(batch.scores, recipe.objective),
        hands_known=np.ones(deals, bool),
        frames=batch.steps,
        critic=critic if knows_any_turn else None,
    )
