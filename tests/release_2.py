"""What is asked of release 2's samples. Release 2 gave its answers, the pins, to the same code.

It uses documented names alone, so that it outlives any change of the source's layout.
"""

import gzip
import hashlib
import json
import shutil
from functools import cache
from itertools import count
from pathlib import Path

import numpy as np

import agents
import envs
import kkota

FROZEN = Path(__file__).resolve().parent / "frozen" / "release-2"
OPTIONS = {
    "sasaki": {
        "time_of_day": "evening",
        "bar_opening_threes": False,
        "double_sequences": True,
        "own_jata": False,
        "open_teams": True,
    },
    "doudizhu": {
        "bidding": False,
        "show_kitty": True,
        "distinct_attachments": True,
        "spring": True,
    },
}
# Each run's game, and the user's part that it needs.
RUNS = {
    "default": ("doudizhu", {}),
    "two-sided": ("sasaki", {}),
    "no-analysis": ("doudizhu", {}),
    "analyst": ("sasaki", {"model": "parts.py:MyAnalyst"}),
    "actor-critic": ("doudizhu", {"model": "parts.py:MyActorCritic"}),
    "namesake": ("sasaki", {"model": "parts.py:Namesake"}),
    "trunk": ("doudizhu", {"trunk": "parts.py:Trunk"}),
    "imitation-sasaki": ("sasaki", {}),
    "imitation-doudizhu": ("doudizhu", {}),
    "pool": ("sasaki", {}),
}
PICKLES = (
    "aec-sasaki",
    "aec-auction",
    "aec-landlord",
    "aec-compact",
    "seat-rule-sasaki",
    "seat-rule-compact",
    "seat-network",
    "seat-no-analysis",
    "seat-search",
    "batch-sasaki",
    "batch-doudizhu",
)


@cache
def pins():
    return json.loads((FROZEN / "pins.json").read_text(encoding="utf-8"))


def positions(game):
    lines = (FROZEN / f"positions-{game}.jsonl").read_text(encoding="utf-8").splitlines()
    return [envs.view_from(json.loads(line)) for line in lines]


def thaw(folder, *names):
    """Copy the user's parts, the deals and the named folders, with their files unpacked."""
    for file in (FROZEN / "parts.py", *FROZEN.glob("deals-*.jsonl")):
        shutil.copy(file, folder)
    for name in names:
        for file in list(shutil.copytree(FROZEN / name, folder / name).rglob("*.gz")):
            file.with_suffix("").write_bytes(gzip.decompress(file.read_bytes()))
            file.unlink()


def digest(data):
    return hashlib.sha256(json.dumps(data).encode()).hexdigest()[:16]


def rule_sets(game):
    """The defaults, each option alone, and all of them."""
    each = {name: {name: value} for name, value in OPTIONS[game].items()}
    return {"defaults": {}, **each, "all": OPTIONS[game]}


def moves_digest(agent, game, rules):
    batch = envs.make_batch(game, 200, seed=1, redeal=False, **rules)
    while decisions := batch.pending():
        batch.step(agent.choose(decisions))
    return digest([[batch.record(deal)["moves"] for deal in range(200)], batch.scores.tolist()])


def networks_deals(game, rules):
    return envs.make_batch(game, 24, seed=2, redeal=False, **rule_sets(game)[rules])


def opinion(agent, view):
    """A network's answers, as one row of numbers."""
    value = agent.value(view)
    belief = agent.belief(view) if view.game == "sasaki" else ()
    return [value["points"], value["win"], *belief, *agent.policy(view).values()]


def runs_opinion(name):
    """Of a run in the working folder, at a real choice."""
    game, parts = RUNS[name]
    return opinion(agents.load(f"runs/{name}", **parts), positions(game)[0])


def one_more_update(name):
    parts = RUNS[name][1]
    finished = kkota.train(resume=f"runs/{name}", **parts)
    resumed = kkota.train(resume=f"runs/{name}", steps=finished["steps"] + 1, **parts)
    return [[run["updates"], run["steps"]] for run in (finished, resumed)]


def pick(legal, step):
    return legal[(7 * step + 3) % len(legal)]


def _aec_deal(env, seen):
    scores = {}
    for step, agent in enumerate(env.agent_iter()):
        observation, scores[agent], over, _, _ = env.last()
        seen.append(observation["observation"].tolist())
        env.step(None if over else pick(np.flatnonzero(observation["action_mask"]), step))
    env.reset()
    return [float(scores[agent]) for agent in env.possible_agents]


def _seat_deal(env, seen):
    for step in count():
        legal = np.flatnonzero(env.unwrapped.action_masks())
        observation, score, over, _, _ = env.step(pick(legal, step))
        seen.append(observation.tolist())
        if over:
            seen.append(env.reset()[0].tolist())
            return float(score)


def _batch_deals(batch, seen):
    ended = []
    for step in range(60):
        decisions = batch.pending()
        seen.append(decisions.observations.tolist())
        legal = np.split(decisions.moves, decisions.starts[1:-1])
        finished = batch.step([pick(moves, step) for moves in legal])
        ended += np.c_[finished.deals, finished.scores].tolist()
    return ended


def played_on(name, saved):
    """What a pickled object shows, and how its deal and the next ones end."""
    kind, seen = name.partition("-")[0], []
    if kind == "aec":
        views = [saved.unwrapped.view(agent) for agent in saved.possible_agents]
    else:
        views = saved.pending().views() if kind == "batch" else [saved.unwrapped.view()]
    play = {"aec": _aec_deal, "seat": _seat_deal, "batch": _batch_deals}[kind]
    scores = [play(saved, seen) for _ in range(3)]
    return views, {"scores": scores, "observations": digest(seen)}
