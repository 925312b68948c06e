"""Makes `zoo-v1`, the partners with habits. Each part goes on from the runs that it finds."""

import json
import shutil
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
from common import NO_BIDDING, interval, play_match, run_zoo_part, trained, write_card

import agents
import envs
import kkota
from agents.naming.kinds import AGENT_FILE, ZOO
from kkota.lab import habits, zoo
from kkota.reports.statistics import RATE, Tally, contrast

TEACHER = "pretrained-1"
NETWORK = {"network.width": 96, "network.move_width": 48, "network.critic_width": 64}
TAUGHT_DEALS = 20_000
CLONE_STEPS = {"sasaki": 10_000_000, "doudizhu": 5_000_000}
HABIT_STEPS = {"sasaki": 1_600_000, "doudizhu": 800_000}
REFERENCE_STEPS = {"sasaki": 8_000_000, "doudizhu": 5_000_000}
WANTED, TESTED = ("hoarder", "loner", "claimer", "herald"), 8
RULE_MIX: dict[str, list[dict[str, Any]]] = {
    "sasaki": [{}],
    "doudizhu": [NO_BIDDING] * 3 + [{}],
}
IN_BOTH = {
    "hoarder": "bombs=-2",
    "bomber": "bombs=1",
    "loner": "overtakes=1,first_out=2",
    "deferent": "overtakes=-2",
    "patient": "passes=0.3",
    "pushy": "passes=-0.7",
    "dripper": "leads_singles=0.5",
    "bundler": "leads_singles=-0.7",
    "pairer": "leads_pairs=0.7",
    "shedder": "leads_long=0.7",
    "boss": "leads_high=0.4",
    "topper": "answers_high=0.4",
}
RECIPES = {
    "sasaki": IN_BOTH
    | {"claimer": "claims=2", "shy": "claims=-2", "herald": "shows_red=2", "mole": "shows_red=-2"},
    "doudizhu": IN_BOTH
    | {
        "bare": "attaches=-1",
        "loaded": "attaches=1",
        "splitter": "leads_pairs=-0.7",
        "sprinter": "leads_long=0.5,answers_high=0.3",
    },
}


def fine_tuned(out: Path, game: str, steps: int, changes: dict[str, Any], **keys: Any) -> str:
    """From `pretrained-1`, with its last config at a lower rate, and without an auction."""
    gentle = {"update.learning_rate": 6e-4, "ppo.entropy": 0.025, "ppo.final_entropy": 0.5}
    keys = {"rules": NO_BIDDING if game == "doudizhu" else {}, "rule_mix": [{}], **keys}
    config = f"pretrained-{game}-2"
    return trained(
        out, game, steps, gentle | changes, config=config, start_from="pretrained-1", **keys
    )


def teachers_deals(game: str, file: Path) -> Path:
    if not file.exists():
        teacher = agents.load(TEACHER, game, temperature=0.5)
        batch = envs.Batch(envs.get_game(game), TAUGHT_DEALS, 1, False, RULE_MIX[game])
        while decisions := batch.pending():
            batch.step(teacher.choose(decisions))
        file.write_text("".join(json.dumps(batch.record(d)) + "\n" for d in range(len(batch))))
    return file


def train(game: str, folder: Path) -> None:
    """A clone of the teacher, and from it one candidate for each recipe."""
    gentle = {"imitation.noise": 0.1, "imitation.weight_decay": 0.5}
    deals = str(teachers_deals(game, folder / "teacher.jsonl"))
    clone = trained(folder / "clone", game, CLONE_STEPS[game], NETWORK | gentle, imitate=deals)
    for seed, (name, taught) in enumerate(RECIPES[game].items(), 1):
        settings = {"update.learning_rate": 2e-3, "update.deals": 384, "ppo.entropy": 0.04}
        keys = {"reward": f"kkota.lab.habits:reward,{taught}", "rule_mix": RULE_MIX[game]}
        trained(
            folder / name, game, HABIT_STEPS[game], settings, start_from=clone, seed=seed, **keys
        )


def behaviour(game: str, players: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Each one's moves and habits, in the same positions: those of deals that they all share."""
    batch = envs.make_batch(game, 3000, seed=0, redeal=False, **envs.get_game(game).fixed_sides)
    random = np.random.default_rng(0)
    batch.controllers[:] = random.integers(len(players), size=batch.controllers.shape)
    moves, counts = [], np.zeros((2, len(batch), len(players), len(habits.HABITS)))
    while decisions := batch.pending():
        options = habits.MoveFacts(decisions, batch.states_of(decisions.deals))
        moves.append(np.array([player.choose(decisions) for player in players.values()]))
        for player, chosen in enumerate(moves[-1]):
            for number, habit in enumerate(habits.HABITS):
                counts[:, decisions.deals, player, number] += habits.shown(habit, options, chosen)
        seated = batch.controllers[decisions.deals, decisions.seats]
        batch.step(moves[-1][seated, np.arange(len(seated))])
    tally = Tally(RATE)
    tally.add(counts[1], counts[0])
    rates = {
        name: {h: tally.interval(p, n) for n, h in enumerate(habits.HABITS) if tally.count(p, n)}
        for p, name in enumerate(players)
    }
    return dict(zip(players, np.concatenate(moves, 1), strict=True)), rates


def choose(game: str, folder: Path) -> None:
    """Ship the candidates. `zoo-v1` has the wanted ones, then each that differs most from it."""
    players = {name: agents.load(folder / name) for name in RECIPES[game]}
    moves, rates = behaviour(game, players)

    def disagreement(a: str, b: str) -> float:
        return float(np.mean(moves[a] != moves[b]))

    def clearest_habit(a: str, b: str) -> float:
        """The largest difference in a habit's rate that the intervals vouch for."""
        gaps = (contrast([1, -1], [rates[a][habit], rates[b][habit]]) for habit in rates[a])
        return max(abs(gap.centre) - (gap.margin or 0) for gap in gaps)

    chosen = [name for name in WANTED if name in players]
    while len(chosen) < TESTED:
        others = (name for name in players if name not in chosen)
        chosen.append(max(others, key=lambda a: min(disagreement(a, b) for b in chosen)))
    for title, names in (("zoo-v1", chosen), ("all", players)):
        for measure in (disagreement, clearest_habit):
            least = min((measure(*pair), pair) for pair in combinations(names, 2))
            print(f"{title}, the least {measure.__name__}: {least}")
    (ZOO / game).mkdir(exist_ok=True)
    card, rules = {}, envs.get_game(game).fixed_sides
    for name in [*chosen, *(name for name in players if name not in chosen)]:
        shutil.copyfile(folder / name / AGENT_FILE, ZOO / game / f"{name}.safetensors")
        card[f"zoo:{name}"] = {
            "set": zoo.SETS[name not in chosen],
            "sha256": players[name].digest,
            "reward": RECIPES[game][name],
            "habits": {habit: rate.mean for habit, rate in rates[name].items()},
            "against_teacher": play_match(game, f"zoo:{name}", TEACHER, 2000, 0, rules=rules)[
                "points"
            ],
        }
    write_card(game, card)


def references(game: str, folder: Path) -> None:
    """For each partner of `zoo-v1`: the teacher trained with it, and scored on its own deals."""
    card = zoo.card_of(envs.get_game(game))
    for seed, partner in enumerate(zoo.members("zoo-v1", envs.get_game(game)), 1):
        pool = {"pool.partners": [partner], "pool.opponents": [TEACHER]}
        out = folder / f"for-{partner.removeprefix('zoo:')}"
        run = fine_tuned(out, game, REFERENCE_STEPS[game], pool, seed=seed)
        options = {"partners": [partner], "deals": 6000, "seed": 200_000 + seed, "workers": 1}
        card[partner]["references"] = {
            opponent: kkota.partnership(game, [run], opponent=opponent, **options)["ad_hoc"][0][
                "score"
            ]
            for opponent in ("rule-1", TEACHER)
        }
        write_card(game, card)


def table(game: str, _: Path) -> None:
    """The rows of the card's page."""
    card = {name: one for name, one in zoo.card_of(envs.get_game(game)).items() if "habits" in one}
    for name, facts in card.items():
        rates = facts["habits"]
        usual = {h: np.median([other["habits"][h] for other in card.values()]) for h in rates}
        marked = sorted(rates, key=lambda habit: -abs(rates[habit] - usual[habit]))[:2]
        shown = "; ".join(f"`{h}` {rates[h]:.0%} ({usual[h]:.0%})" for h in marked)
        cells = f"`{name}`", facts["set"], f"`{facts['reward']}`", shown
        print("", *cells, interval(facts["against_teacher"]), "", sep=" | ")


if __name__ == "__main__":
    run_zoo_part(__doc__, Path("runs", "zoo"), train, choose, references, table)
