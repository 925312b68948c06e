"""Collecting experience. An update plays fresh deals to their ends, so it leaves no state."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from agents.network import Inputs, Network
from agents.outside import choice_of
from agents.player import Array, Moves, Player, turned
from agents.settings import PoolSettings, Recipe
from envs import Batch, Decisions, Game
from envs.state import LOG, PASS, PLAY

LEARNER = 0  # its controller; the pool's players follow, partners first

Explore = Callable[[Array, Moves, np.random.Generator], Moves]  # scores, starts -> indices


@dataclass
class Rollout:
    """The learner's decisions, in the order played. Seats in `values` are absolute."""

    step_sizes: list[int]  # decisions in each step of the batch
    deals: Array
    seats: Array
    phases: Array
    stakes: Array
    own_copies: Array  # without their logs
    observations: Array
    hidden: Array
    values: Array
    move_counts: Array
    chosen: Array  # within the decision's own moves
    passed: Array
    move_features: Array
    move_scores: Array
    rewards: Array  # by deal and seat
    frames: int

    def __post_init__(self) -> None:
        self.starts = np.concatenate([[0], np.cumsum(self.move_counts)])

    def __len__(self) -> int:
        return len(self.deals)

    def inputs(self, picked: Array, device: torch.device) -> tuple[Inputs, torch.Tensor]:
        """Some decisions as tensors, and where each one's chosen move is among their moves."""
        counts = self.move_counts[picked]
        starts = np.concatenate([[0], np.cumsum(counts)])
        moves = np.arange(starts[-1]) + np.repeat(self.starts[picked] - starts[:-1], counts)
        arrays = self.observations[picked], self.move_features.take(moves, 0), starts
        inputs = Inputs(*(torch.from_numpy(array).to(device) for array in arrays))
        return inputs, torch.from_numpy(starts[:-1] + self.chosen[picked]).to(device)

    def choice_counts(self, game: Game) -> dict[str, tuple[int, int]]:
        """By phase, other than play: how often the learner acted, and how often it could."""
        asked = {game.phases[p]: self.phases == p for p in range(PLAY + 1, len(game.phases))}
        return {name: (int((at & ~self.passed).sum()), int(at.sum())) for name, at in asked.items()}


def rewards_of(scores: Array, objective: str) -> Array:
    return np.asarray(np.sign(scores) if objective == "wins" else scores, np.float32)


def stakes_of(game: Game, states: Array, objective: str) -> Array:
    """The unit of the critic's values. Dividing by it keeps doubled deals from drowning others."""
    stakes = np.ones(len(states)) if objective == "wins" else game.stakes(states)
    return stakes.astype(np.float32)


def expected_rewards(
    network: Network, situation: torch.Tensor, hidden: Array, seats: Array, stakes: Array
) -> Array:
    """The critic's values, by absolute seat and in the rewards' own unit."""
    values = network.values(situation, torch.from_numpy(hidden).to(network.device)).cpu().numpy()
    return turned(values, -seats) * stakes[:, None]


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


@torch.inference_mode()
def _decide(
    network: Network,
    batch: Batch,
    decisions: Decisions,
    recipe: Recipe,
    explore: Explore,
    random: np.random.Generator,
) -> tuple[Moves, dict[str, Array]]:
    inputs = Inputs.of(decisions, network.device)
    hidden, seats, starts = batch.hidden(decisions.deals), decisions.seats, decisions.starts
    situation = network.situation(inputs.observations)
    scores = network.move_scores(situation, inputs).cpu().numpy()
    if not np.isfinite(scores).all():
        raise FloatingPointError("the network's scores are not finite")
    stakes = stakes_of(batch.game, decisions.own_copies, recipe.objective)
    picked = explore(scores, starts, random)
    moves = decisions.moves[picked]
    return moves, {
        "deals": decisions.deals,
        "seats": seats,
        "phases": decisions.phases,
        "stakes": stakes,
        "own_copies": decisions.own_copies[:, :LOG].copy(),
        "observations": decisions.observations,
        "hidden": hidden,
        "values": expected_rewards(network, situation, hidden, seats, stakes),
        "move_counts": np.diff(starts),
        "chosen": picked - starts[:-1],
        "passed": moves == PASS,
        "move_features": decisions.move_features,
        "move_scores": scores,
    }


def collect(
    network: Network,
    recipe: Recipe,
    deals: int,
    seed: np.random.SeedSequence,
    explore: Explore,
    pool: Sequence[Player] = (),
) -> Rollout:
    deal_seed, choice_seed, *pool_seeds = seed.spawn(2 + len(pool))
    batch = Batch(network.game, deals, deal_seed, False, recipe.rule_sets)
    random = np.random.default_rng(choice_seed)
    if pool:
        seat_pool(batch, recipe.pool, random)
    for player, player_seed in zip(pool, pool_seeds, strict=True):
        player.reseed(player_seed)
    steps = []
    while not batch.over.all():
        for controller, player in enumerate(pool, LEARNER + 1):
            if decisions := batch.pending(controller):
                name = recipe.pool.names[controller - 1]
                moves = choice_of(f"the pool's agent {name!r}", player, decisions)
                batch.step(moves, decisions.deals)
        if decisions := batch.pending(LEARNER):
            moves, step = _decide(network, batch, decisions, recipe, explore, random)
            batch._step_trusted(moves, decisions.deals)
            steps.append(step)
    return Rollout(
        step_sizes=[len(step["deals"]) for step in steps],
        **{name: np.concatenate([step[name] for step in steps]) for name in steps[0]},
        rewards=rewards_of(batch.scores, recipe.objective),
        frames=batch.steps,
    )
