"""An agent's opinion of the moves."""

from typing import Any

from agents.user_classes import describe_exception
from envs import BadInput, View, get_game


def ranked_moves(agent: Any, view: View) -> list[tuple[str, float | None]]:
    """Best first, with probabilities. An agent without `policy` gives only its choice."""
    game = get_game(view.game)
    try:
        if not callable(getattr(agent, "policy", None)):
            return [(game.action_name(game.to_action(agent.act(view))), None)]
        chances = {
            game.action_name(game.to_action(m)): float(p) for m, p in agent.policy(view).items()
        }
    except BadInput:
        raise
    except Exception as error:
        raise BadInput(f"the agent raised {describe_exception(error)}") from error
    return [(move, chances[move]) for move in sorted(chances, key=lambda move: -chances[move])]


def in_words(ranked: list[tuple[str, float | None]]) -> str:
    return ", ".join(move if chance is None else f"{move} {chance:.0%}" for move, chance in ranked)
