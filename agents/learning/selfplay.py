"""Collecting experience. An update plays fresh deals, in whole series, so it leaves no state."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import torch

from agents.learning.learner import Explore, Learner
from agents.learning.members import Member, Teacher
from agents.learning.rewards import LEARNER, Shaping
from agents.learning.rollout import Rollout
from agents.learning.seating import seat_pool
from agents.learning.settings import Recipe
from agents.network.network import Network
from agents.network.part import Part
from agents.network.values import expected_rewards, rewards_of
from agents.player import Player
from envs import Batch, Decisions
from envs.batch import PAUSED


def history_dropper(batch: Batch, share: float, random: np.random.Generator) -> Callable[[], None]:
    """Call it before each step. A share of the deals then go on as positions, now and again.

    Each has its own chance a step, so some keep most of their history, and some have hardly any.
    """
    if not share:
        return lambda: None
    chances = (random.random(batch.size) < share) * random.random(batch.size) ** 2
    keep_played = random.random(batch.size) < 0.5

    def drop() -> None:
        deals = batch.waiting()
        deals = deals[(random.random(batch.size) < chances)[deals]]
        if len(deals):
            batch.drop_history(deals, keep_played[deals])

    return drop


@torch.no_grad()
def collect(
    network: Network,
    recipe: Recipe,
    deals: int,
    seed: np.random.SeedSequence,
    explore: Explore,
    players: Sequence[Player] = (),
    reward: Part | None = None,
) -> Rollout:
    """`players` are the pool's, and then the teacher. Deal d is at table `d // pool.series`."""
    deal_seed, choice_seed, *player_seeds = seed.spawn(2 + len(players))
    random, rule_sets = np.random.default_rng(choice_seed), recipe.rule_sets
    series, tables = recipe.pool.series, -(-deals // recipe.pool.series)
    if len(rule_sets) > tables:  # or the last would never have a turn
        rule_sets = [rule_sets[index] for index in random.permutation(len(rule_sets))]
    rule_sets = [rules for rules in rule_sets for _ in range(series)]
    batch = Batch(network.game, tables * series, deal_seed, False, rule_sets)
    members, own_seats = seat_pool(batch, recipe.pool, random)
    controllers = members + LEARNER + 1
    drop_histories = history_dropper(batch, recipe.drop_history, random)
    pool = list(map(Member, recipe.pool.names, players))
    teacher = None if recipe.distil is None else Teacher(recipe.distil, players[-1])
    for one, own_seed in zip([*pool, *filter(None, [teacher])], player_seeds, strict=True):
        one.sit_down(own_seed, tables if series > 1 else None)
    learner = Learner(network, recipe, tables, explore, random, teacher)

    def at_tables(asked: Decisions) -> Decisions:
        if series == 1:
            return asked
        return Decisions(asked.game, asked.information_states, asked.deals // series)

    steps, shaping = [], Shaping(reward, batch, members)
    batch.controllers[:] = PAUSED
    for now in np.arange(batch.size).reshape(tables, series).T:
        batch.controllers[now] = controllers[now]
        while len(batch.waiting()):
            drop_histories()
            for controller, member in enumerate(pool, LEARNER + 1):
                if asked := batch.pending(controller):
                    shaping.step(controller, asked, member.choose(at_tables(asked)))
            if asked := batch.pending(LEARNER):
                states = batch.states_of(asked.deals)
                steps.append(learner.decide(at_tables(asked), states, asked.deals))
                shaping.step(LEARNER, asked, steps[-1].moves)
        seated: list[Learner | Member] = [learner, *pool] if series > 1 else []
        for controller, player in enumerate(seated, LEARNER):
            rows, seats = np.nonzero(controllers[now] == controller)
            if len(rows):
                player.end_deals(at_tables(batch.seen_by(now[rows], seats)))
    # With a pool, the critic has learned at the learner's turns alone.
    knows_any_turn, device = network.has_critic_apart and not players, network.device.type
    as_now = torch.autocast(device, torch.bfloat16, enabled=torch.is_autocast_enabled(device))
    critic = as_now(partial(expected_rewards, network, objective=recipe.objective))
    return Rollout.of(
        steps,
        step_rewards=shaping.rewards(),
        ends=batch.states_of(),
        final_rewards=rewards_of(batch.scores, recipe.objective),
        hands_known=np.ones(batch.size, bool),
        members=members,
        own_seats=own_seats,
        series=series,
        frames=batch.steps,
        critic=critic if knows_any_turn else None,
    )
