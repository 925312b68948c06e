"""An agent's opinion of the moves."""

from typing import Any

from envs import BadInput, View, get_game
from envs.checks.tracebacks import describe_exception


def ranked_moves(agent: Any, view: View) -> list[tuple[str, float | None]]:
    """Best first, with probabilities. An agent without `policy` gives only its choice."""
    game = get_game(view.game)
    try:
        if not callable(getattr(agent, "policy", None)):
            return [(game.action_name(game.to_action(agent.act(view))), None)]
        probs = {
            game.action_name(game.to_action(m)): float(p) for m, p in agent.policy(view).items()
        }
    except BadInput:
        raise
    except Exception as error:
        raise BadInput(f"the agent raised {describe_exception(error)}") from error
    return [(move, probs[move]) for move in sorted(probs, key=lambda move: -probs[move])]


def in_words(ranked: list[tuple[str, float | None]]) -> str:
    return ", ".join(move if chance is None else f"{move} {chance:.0%}" for move, chance in ranked)
