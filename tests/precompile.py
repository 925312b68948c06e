"""`python -m tests.precompile GAME` compiles the game's kernels before the tests ask for them.

Left to the tests, each worker would compile the same kernels at the same time. A kernel that is
missed here costs only that time.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import tests.conftest  # noqa: F401  # first: its bounds checks are part of the cache's key

# isort: split
import agents
import envs
import kkota
from tests.helpers import TINY


def precompile(game, folder):
    env = envs.make(game)
    env.reset(seed=0)
    while (view := env.view()).phase != "over":
        env.step(view.legal_moves[-1])
    envs.view_from(env.record())
    batch = envs.make_batch(game, 1, seed=0)
    batch.play_random(8)
    batch.step(batch.pending().moves[:1])
    decisions = batch.pending()
    _ = decisions.history, decisions.move_features, env.state()
    run = kkota.train(game, steps=1, out=folder, settings=TINY)["out"]
    agents.load(f"search:{run},samples=1").choose(decisions)
    kkota.partnership(game, [run], deals=2, workers=1)
    agents.load("rule").play_until_choice(env.game, env.deal_state(), 0)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        precompile(sys.argv[1], Path(folder))
