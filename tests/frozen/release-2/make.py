"""How this folder was made. It runs on release 2's source alone, commit 62666ae.

PYTHONPATH=. python tests/frozen/release-2/make.py
"""

import copy
import gzip
import hashlib
import json
import pickle
import random
import re
import shutil
import tempfile
from contextlib import chdir
from pathlib import Path
from unittest.mock import patch

import gymnasium
import numpy as np
import torch

import agents
import envs
import kkota
from agents.model import weights
from kkota.training import monitor
from tests import release_2
from tests.helpers import ROOT
from tests.public_names import public_names
from tests.release_2 import FROZEN, OPTIONS, RUNS

TINY = {
    "threads": 1,
    "precision": "float32",
    "network.width": 8,
    "network.layers": 2,
    "network.move_width": 8,
    "network.critic_width": 8,
    "update.deals": 8,
    "update.final_learning_rate": 1.0,
    # The next update then needs no new eigenbasis, which another CPU could turn differently.
    "update.minibatches": 4,
}
PLAIN = {"network.analysis": False, "update.optimiser": "adam"}
POOL = PLAIN | {"pool.opponents": ["pretrained"]}
CHANGES = {
    "two-sided": {"update.optimiser": "two-sided-soap"},
    "no-analysis": {"network.analysis": False},
    "imitation-sasaki": {"imitate": "deals-sasaki.jsonl"},
    "imitation-doudizhu": {"imitate": "deals-doudizhu.jsonl"},
    "pool": POOL,
}
LEFT_OUT = ("*.html", "*.png", "*.tex", "*.md", "*.csv", "*.previous.*", "agents", "*lock")
# The docs have these words, but not as members of these.
UNDOCUMENTED = re.compile(
    r"Batch.(redeal|rules|size)|Finished.(game|states)|States.(game|played|rows)|Targets.picked"
    r"|Minibatch.hidden|Rollout.(critic|hidden|history_lengths|inputs|legal_moves|move_features)"
    r"|Rollout.observations|.* env.(game|rules)"
    r"|.* game.(deal|history|illegal|name|notation|options|play|roles|rules|stakes|view)"
)
IN_EXAMPLES = {"Game", "Inputs", "Minibatch", "Step"}
WRITE = weights.to_bytes


def small_bytes(network, facts, extra=None):
    """Release 2's file, of numbers that compress: rounded, and with no wide matrix of SOAP's."""
    network, state = copy.deepcopy(network), {}
    for parameter in network.parameters():
        parameter.data = parameter.data.bfloat16().float()
    for name, tensor in (extra or {}).items():
        if name.endswith("covariance") and len(tensor) > 32:
            tensor = tensor.diagonal().diag()
        if name.endswith("basis") and len(tensor) > 32:
            tensor = torch.eye(len(tensor)).roll(1, 0)
        if name.endswith("mean") and max(tensor.shape) > 32:
            tensor = torch.zeros_like(tensor)
        if name.endswith("squares") and max(tensor.shape) > 32:
            tensor = torch.full_like(tensor, tensor.mean())
        state[name] = tensor.bfloat16().float()
    return WRITE(network, facts, state)


def write_lines(path, items):
    path.write_text("".join(json.dumps(item, separators=(",", ":")) + "\n" for item in items))


def finished_deal(game, seed, rules, **options):
    env, rule = envs.make(game, **rules), agents.load("rule")
    env.reset(seed=seed, options=options)
    while env.view().phase != "over":
        env.step(rule.act(env.view()))
    return env.record()


def make_deals(game):
    deals = [
        finished_deal(game, seed, rules)
        for seed, rules in enumerate(2 * list(release_2.rule_sets(game).values()))
    ]
    if game == "doudizhu":
        deals += [finished_deal(game, seat, {"bidding": False}, landlord=seat) for seat in (1, 2)]
    write_lines(FROZEN / f"deals-{game}-open.jsonl", deals)
    own_log = finished_deal(game, 99, {})
    own_log["hands"][1:] = [None] * (len(own_log["hands"]) - 1)
    write_lines(FROZEN / f"deals-{game}.jsonl", [*deals, own_log])


def make_positions(game):
    """Real choices, in most of which search leaves the policy; then seats that have none."""
    network = agents.load("pretrained", game)
    search = agents.load("search:pretrained,samples=4", game)
    deals = list(envs.read_deals(FROZEN / f"deals-{game}-open.jsonl"))
    views = [view for deal in deals for view, _ in envs.replay(deal)]
    random.Random(0).shuffle(views)
    choices = [view for view in views if 4 <= len(view.legal_moves) <= 12]
    leaves = (view for view in choices if search.act(view) != network.act(view))
    chosen = [next(view for view in choices if len(view.hand) > 9 and view.phase == "play")]
    chosen += [next(leaves) for _ in range(5)]
    chosen.append(next(view for view in views if view.phase in ("run", "bid")))
    chosen.append(next(view for view in views if len(view.legal_moves) == 1))
    for deal, steps in zip(deals, (12, 25), strict=False):
        env = envs.make(game, **deal["rules"])
        env.reset(options={"start_from": deal | {"moves": deal["moves"][:steps]}})
        chosen.append(env.view(f"player_{(env.view().seat + 2) % len(deal['hands'])}"))
    write_lines(FROZEN / f"positions-{game}.jsonl", [view.to_dict() for view in chosen])


def make_folders():
    for name, (game, parts) in RUNS.items():
        settings = TINY | CHANGES.get(name, {})
        run = kkota.train(game, steps=1, settings=settings, out=f"runs/{name}", **parts)
        kkota.train(resume=run["out"], steps=run["steps"] + 1, **parts)
    vary = {"ppo.entropy": [0.03, 0.1]}
    sizes = {"steps": 1, "seeds": 1, "deals": 20, "workers": 1}
    kkota.sweep("sasaki", vary=vary, settings=TINY | POOL, out="sweep", **sizes)
    sizes = {"deals": 20, "workers": 1}
    entrants = ["rule", "old=pretrained-1,temperature=0.5", "runs/default"]
    kkota.evaluate("doudizhu", entrants, rules={"spring": True}, seed=3, out="tournament", **sizes)
    for game, rules in OPTIONS.items():
        kkota.evaluate(
            game,
            ["rule", "greedy"],
            rules=rules,
            deal_file=f"deals-{game}-open.jsonl",
            out=f"own-deals-{game}",
            workers=1,
        )
    kkota.benchmark("rule", "doudizhu-v1", out="benchmark", **sizes)
    kkota.partnership(
        "sasaki", ["rule", "greedy"], opponent="greedy", signals=True, out="partnership", **sizes
    )
    for folder in filter(Path.is_dir, Path().glob("[!_]*")):
        ignore = shutil.ignore_patterns(*LEFT_OUT)
        shutil.copytree(folder, FROZEN / folder, ignore=ignore)
    for file in [*FROZEN.rglob("*.safetensors"), *FROZEN.rglob("results.json")]:
        Path(f"{file}.gz").write_bytes(gzip.compress(file.read_bytes(), mtime=0))
        file.unlink()


def aec(game, steps, options=None, **keywords):
    env = envs.make(game, **keywords)
    env.reset(seed=5, options=options)
    for step in range(steps):
        env.step(release_2.pick(np.flatnonzero(env.last()[0]["action_mask"]), step))
    return env


def half_built():
    env = envs.make("doudizhu", actions="compact", bidding=False, distinct_attachments=True)
    hands = ["333444567789TJQKA2BR", "34556678899TTJJQQ", "56789TJQKKKAAA222"]
    env.reset(seed=5, options={"hands": hands})
    for action in np.flatnonzero(env.last()[0]["action_mask"])[::-1]:
        trial = copy.deepcopy(env)
        for _ in range(2):  # a chain of trios, and one of its two attachments
            trial.step(action)
            action = np.flatnonzero(trial.last()[0]["action_mask"])[-1]
        if not trial.unwrapped.view().history:
            return trial
    raise AssertionError("no play has two attachments")


def seat(game, **keywords):
    env = gymnasium.make(f"kkota/{game.capitalize()}Seat-v0", **keywords)
    env.reset(seed=6)
    for step in range(2):
        assert not env.step(release_2.pick(np.flatnonzero(env.unwrapped.action_masks()), step))[2]
    return env


def batch(game):
    deals = envs.make_batch(game, 3, seed=7, **OPTIONS[game])
    for _ in range(9):
        deals.step(deals.pending().moves[deals.pending().starts[1:] - 1])
    return deals


def make_pickles():
    saved = {
        "aec-sasaki": aec("sasaki", 20, **OPTIONS["sasaki"]),
        "aec-auction": aec("doudizhu", 8, spring=True, show_kitty=True),
        "aec-landlord": aec("doudizhu", 8, {"landlord": 2}, **OPTIONS["doudizhu"]),
        "aec-compact": half_built(),
        "seat-rule-sasaki": seat("sasaki", opponents="rule", double_sequences=True),
        "seat-rule-compact": seat("doudizhu", opponents="rule", actions="compact", spring=True),
        "seat-network": seat("sasaki", opponents="runs/two-sided", open_teams=True),
        "seat-no-analysis": seat(
            "doudizhu", opponents=["runs/no-analysis", "random"], bidding=False
        ),
        "seat-search": seat("sasaki", opponents="search:runs/two-sided,samples=2"),
        "batch-sasaki": batch("sasaki"),
        "batch-doudizhu": batch("doudizhu"),
    }
    (FROZEN / "pickles").mkdir()
    pins = {}
    for name, thing in saved.items():
        content = pickle.dumps(thing)
        (FROZEN / "pickles" / f"{name}.pickle.gz").write_bytes(gzip.compress(content, mtime=0))
        views, pins[name] = release_2.played_on(name, thing)
        write_lines(FROZEN / "pickles" / f"{name}.jsonl", [view.to_dict() for view in views])
    return pins


def choices_of(name, game, rules):
    agent, deals, moves = agents.load(name, game), release_2.networks_deals(game, rules), []
    while decisions := deals.pending():
        chosen = agent.choose(decisions)
        moves.append(" ".join(map(deals.game.action_name, chosen)))
        deals.step(chosen)
    return moves


def pins_of(game):
    views, rule = release_2.positions(game), agents.load("rule")
    search = agents.load("search:pretrained,samples=4", game)
    pins = {
        "rule": {
            name: release_2.moves_digest(rule, game, rules)
            for name, rules in release_2.rule_sets(game).items()
        },
        "search": [[search.act(v), *search.policy(v).values()] for v in views if v.legal_moves],
    }
    for pinned, name in {"pretrained-1": "pretrained-1", "pretrained-2": "pretrained"}.items():
        pins[pinned] = {
            "moves": {rules: choices_of(name, game, rules) for rules in ("defaults", "all")},
            "opinions": [release_2.opinion(agents.load(name, game), view) for view in views],
        }
    file = ROOT / "agents" / "pretrained" / f"{game}.safetensors"
    pins["pretrained-2"]["sha256"] = hashlib.sha256(file.read_bytes()).hexdigest()
    return pins


def documented_names():
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    text = "\n".join(page.read_text() for page in pages if page.stem not in ("source", "results"))
    code = " ".join(re.findall(r"```.*?```|`[^`]+`", text, re.DOTALL))
    words = set(re.findall(r"--[\w-]+|\w+", code)) | IN_EXAMPLES
    shown = [name for name in public_names() if re.findall(r"[\w-]+", name)[-1] in words]
    return sorted(name for name in shown if not UNDOCUMENTED.fullmatch(name))


def as_json(value, indent=""):
    """A line for each row of numbers."""
    if isinstance(value, dict):
        lines = [f"{json.dumps(k)}: {as_json(v, indent + ' ')}" for k, v in value.items()]
    elif isinstance(value, list) and isinstance(value[0], str) and len(value) > 20:
        lines = list(map(json.dumps, value))
    else:
        return json.dumps(json.loads(json.dumps(value), parse_float=lambda x: round(float(x), 6)))
    start, end = "{}" if isinstance(value, dict) else "[]"
    return f"{start}\n{indent} " + f",\n{indent} ".join(lines) + f"\n{indent}{end}"


def main():
    monitor.GAMES = 48
    for folder in filter(Path.is_dir, FROZEN.iterdir()):
        shutil.rmtree(folder)
    for game in OPTIONS:
        make_deals(game)
        make_positions(game)
    pins = {game: pins_of(game) for game in OPTIONS} | {"runs": {}}
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        release_2.thaw(Path(folder))
        with patch.object(weights, "to_bytes", small_bytes):
            make_folders()
        pins["pickles"] = make_pickles()
        for name in RUNS:
            pins["runs"][name] = {
                "opinion": release_2.runs_opinion(name),
                "counters": release_2.one_more_update(name),
                "resumed opinion": release_2.runs_opinion(name),
            }
    (FROZEN / "pins.json").write_text(as_json(pins | {"names": documented_names()}) + "\n")


if __name__ == "__main__":
    main()
