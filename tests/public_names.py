"""The names that a user's program or command line can hold."""

import inspect

import agents
import envs
import kkota
from kkota.cli import build_parser


def _members():
    owners = {
        owner.__name__: owner
        for owner in (agents.Inputs, agents.Minibatch, agents.Rollout, agents.Step, agents.Targets)
    }
    for game in ("sasaki", "doudizhu"):
        batch, env = envs.make_batch(game, 1), envs.make(game)
        env.reset(seed=0)
        decisions = batch.pending()
        owners |= {
            "Batch": batch,
            "Decisions": decisions,
            "Finished": batch.step(decisions.moves[:1]),
            "States": batch.states_of([0]),
            f"{game} env": env.unwrapped,
            f"{game} game": batch.game,
            f"{game} view": batch.view(0),
        }
    return {
        f"{label}.{name}"
        for label, owner in owners.items()
        for name in (*dir(owner), *getattr(owner, "__dataclass_fields__", ()))
        if not name.startswith("_")
    }


def public_names():
    names = {
        f"{module.__name__}.{name}" for module in (envs, agents, kkota) for name in module.__all__
    }
    for function in (
        envs.make,
        envs.make_batch,
        agents.load,
        kkota.train,
        kkota.evaluate,
        kkota.partnership,
        kkota.ladder,
        kkota.benchmark,
        kkota.review,
        kkota.sweep,
    ):
        names |= {f"{function.__name__}({name})" for name in inspect.signature(function).parameters}
    commands = next(
        action for action in build_parser()._actions if action.dest == "command"
    ).choices
    flags = {
        f"kkota {c} {flag}"
        for c, parser in commands.items()
        for flag in parser._option_string_actions
    }
    return names | _members() | flags
