"""Makes `zoo-v2`, the partners with conventions. Each part goes on from the runs that it finds."""

import shutil
from pathlib import Path
from typing import Any

import numpy as np
import torch
from common import (
    NO_BIDDING,
    OPPONENT,
    interval,
    play_match,
    run_zoo_part,
    study,
    trained,
    write_card,
)

import agents
import envs
from agents.naming.kinds import AGENT_FILE, ZOO
from agents.network import weights
from kkota.lab import zoo

# A partner is named by its code and a number, which tells two partners of one code apart. They
# come in pairs with opposite codes.
SETS = {
    "zoo-v2-train": ["3579jk-1", "468tqa-1", "3478jq-1", "569tka-1"],
    "zoo-v2": ["3579jk-2", "468tqa-2", "367tja-1", "4589qk-1"],
}
PARTNERS = {name: title for title, names in SETS.items() for name in names}
# Each stage's steps and fines. While twos and jokers say nothing, a stranger can hide behind them.
STAGES = {
    "doudizhu": [
        (10_000_000, ",speaking=0.3,listening=0.7"),
        (2_000_000, "2BR,speaking=0.3,listening=0.7"),
    ],
    "sasaki": [(10_000_000, ",speaking=0.5,listening=0.15")],
}
GOING_ON = {"update.learning_rate": 2e-3, "ppo.entropy": 0.03, "ppo.final_entropy": 0.6}
RULE_MIX = {"doudizhu": [NO_BIDDING] * 7 + [{}], "sasaki": [{}]}
TOLD_FINES = {"doudizhu": "2BR,speaking=0.4,listening=0", "sasaki": ",speaking=0.1,listening=0"}
START = "pretrained-3"
FIRST_STEPS, LEVEL = 1_000_000, 0.03  # a reference is level once a doubling gains fewer points
KEPT_FACTS = ("steps", "algorithm", "objective", "rule_sets", "shaped")


def reward_for(name: str, fines: str) -> str:
    """`fines` may start with more ranks for the code."""
    return f"kkota.lab.conventions:reward,code={name.partition('-')[0].upper()}{fines}"


def ship_run(run: str, file: Path) -> None:
    """In 16 bits."""
    saved = weights.read(Path(run, AGENT_FILE))
    kept = {key: value for key, value in saved.facts.items() if key in KEPT_FACTS}
    file.write_bytes(weights.to_bytes(saved.network(), kept, half=True))


def make_partner(game: str, folder: Path, name: str) -> None:
    """From scratch, with a seed of its own."""
    settings: dict[str, Any] = {"network.encoder": "history-1"}
    keys = {"seed": list(PARTNERS).index(name) + 1, "rule_mix": RULE_MIX[game]}
    for stage, (steps, fines) in enumerate(STAGES[game], 1):
        file, reward = folder / f"{name}-stage-{stage}.safetensors", reward_for(name, fines)
        if not file.exists():
            run = trained(file.with_suffix(""), game, steps, settings, reward=reward, **keys)
            ship_run(run, file)
        settings = GOING_ON | {"start_from": str(file)}
    shutil.copy(file, ZOO / game / f"{name}.safetensors")
    partner, rules = f"zoo:{name}", envs.get_game(game).fixed_sides
    points = play_match(game, partner, OPPONENT, 2000, 0, rules=rules, workers=1)["points"]
    facts = {"set": PARTNERS[name], "sha256": agents.load(partner, game).digest, "reward": reward}
    write_card(game, {partner: facts | {"points": points}})


def train(game: str, folder: Path) -> None:
    for name in PARTNERS:
        make_partner(game, folder, name)


def with_one_expert(out: Path, game: str, steps: int, changes: dict[str, Any], **keys: Any) -> str:
    """The recipe of `adaptive`, with nothing to remember."""
    alone = {"pool.series": 1, "network.memory": 1, "algorithm": "ppo"} | changes
    return trained(out, game, steps, alone, config=f"adaptive-{game}", **keys)


def told_of(out: Path, game: str, steps: int, partner: str, seed: int) -> str:
    """An agent that trains with this partner alone, and is fined for a false signal in its code."""
    changes = {"pool.partners": [partner], "pool.opponents": [OPPONENT]}
    changes |= {"update.deals": 2048, "update.minibatches": 12}
    reward = reward_for(partner.removeprefix("zoo:"), TOLD_FINES[game])
    return with_one_expert(out, game, steps, changes, reward=reward, seed=seed)


def references(game: str, folder: Path) -> None:
    """Each one's training is doubled until that gains little. It is then scored on fresh deals."""
    card = zoo.card_of(envs.get_game(game))

    def score(run: str, partner: str, opponent: str, seed: int) -> dict[str, Any]:
        results = study(game, [run], 4000, partners=[partner], opponent=opponent, seed=seed)
        return results["ad_hoc"][0]["score"]

    for number, name in enumerate(SETS["zoo-v2"], 1):
        partner, curve = f"zoo:{name}", {0: score(START, f"zoo:{name}", OPPONENT, 0)["mean"]}
        while len(curve) < 3 or np.diff(list(curve.values()))[-1] > LEVEL:
            steps = max(2 * max(curve), FIRST_STEPS)
            run = told_of(folder / f"for-{name}", game, steps, partner, 0)
            curve[steps] = score(run, partner, OPPONENT, 0)["mean"]
        scores = {one: score(run, partner, one, 200_000 + number) for one in ("rule-1", OPPONENT)}
        write_card(game, {partner: card[partner] | {"references": scores, "curve": curve}})
        print(partner, curve, interval(scores[OPPONENT]), flush=True)


def table(game: str, _: Path) -> None:
    """The rows of the card's page."""
    card = zoo.card_of(envs.get_game(game))
    for pair in np.reshape([f"zoo:{name}" for name in PARTNERS], (-1, 2)).tolist():
        scores = study(game, pair, 1500)["cross_play"]
        for own, partner in enumerate(pair):
            cells = card[partner]["points"], scores[own][own], scores[own][1 - own]
            print("", f"`{partner}`", card[partner]["set"], *map(interval, cells), "", sep=" | ")


def signals(game: str, _: Path) -> None:
    """What the signal test finds in each partner, and in an agent with no convention."""
    for agent, deals in {**{f"zoo:{name}": 1000 for name in PARTNERS}, "greedy": 10_000}.items():
        for row in study(game, [agent], deals, signals=True)["signals"]:
            if row["tells"]:
                figures = *(interval(row[key]) for key in ("difference", "response")), row["heard"]
                print(agent, row["choice"], f"{row['bits']:.3f} bits", *figures, sep=" | ")


if __name__ == "__main__":
    torch.set_num_threads(1)
    run_zoo_part(__doc__, Path("runs", "zoo-v2"), train, references, table, signals)
