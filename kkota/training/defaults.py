"""Where a kind of run does better with other defaults than the settings' own."""

from typing import Any

from agents.learning.settings import Recipe, UpdateSettings
from agents.network.settings import OUR_MODEL

Defaults = dict[str, dict[str, Any]]  # by section

# The settings' own would first undo what a trained agent knows.
FINE_TUNING: Defaults = {"update": {"learning_rate": 2e-4}, "ppo": {"entropy": 0.02}}
# A run that is short, or that has a teacher, needs many updates more than it needs large ones.
SMALL_UPDATES: Defaults = {"update": {"deals": 768, "minibatches": 10}}
# So does Sasaki from scratch, where a deal has over twice the moves of Dou Dizhu's.
NEW_SASAKI: Defaults = {"update": {"deals": 256, "minibatches": 6, "learning_rate": 3.5e-3}}
# These lean on our critic. They start more slowly, and then learn faster.
LONG_DOUDIZHU: Defaults = {
    "network": {"gated": True},
    "update": {
        "minibatches": 8,
        "optimiser": "two-sided-soap",
        "learning_rate": 3e-3,
        "final_learning_rate": 0.02,
        "weight_decay": 0.15,
    },
    "ppo": {"gae_lambda": 0.6, "entropy": 0.2, "final_entropy": 0.15, "keep": 0.55},
}
SERIES_TABLES, MOST_DEALS = 256, 32_768  # of an update


def uses_our_critic(recipe: Recipe) -> bool:
    """At every turn: with a pool, it learns at the learner's turns alone."""
    our_critic = recipe.network.model == OUR_MODEL and recipe.network.analysis
    return our_critic and recipe.algorithm != "dmc" and not recipe.pool.names


def for_series(defaults: Defaults, series: int) -> Defaults:
    """A step of the batch has one decision for each table, and too few would be slow."""
    update = vars(UpdateSettings()) | defaults.get("update", {})
    times = max(1, min(SERIES_TABLES * series, MOST_DEALS) // update["deals"])
    sizes = {key: times * update[key] for key in ("deals", "minibatches")}
    return defaults | {"update": update | sizes}
