"""The runs and studies behind docs/findings.md. It goes on from the runs that it finds."""

import argparse
from pathlib import Path
from typing import Any

from common import TEST_SEED, interval, play_match

import kkota
from kkota.training.folder import RunFolder

FOLDER = Path("runs", "findings")
STEPS = 5_000_000
OPEN = {"open_teams": True}


def trained(name: str, steps: int = STEPS, **options: Any) -> str:
    out = FOLDER / name
    if out.exists():
        return str(kkota.train(resume=out)["out"])
    return str(kkota.train("sasaki", steps=steps, threads=1, out=out, **options)["out"])


def seeds() -> dict[str, str]:
    return {f"seed {seed}": trained(f"seed{seed}", seed=seed) for seed in (1, 2, 3, 4)}


def show_cross_play(results: dict[str, Any]) -> None:
    for agent, row in zip(results["agents"], results["cross_play"], strict=True):
        print(f"{agent['name']:10}", *map(interval, row), sep="   ")
    print("gap:", interval(results["gap"]))


def strangers(deals: int) -> None:
    show_cross_play(kkota.partnership("sasaki", seeds(), deals=deals, seed=TEST_SEED))


def co_play(deals: int) -> None:
    """It partners seeds 1 to 3 at three stages of their training, and never meets seed 4."""
    runs, partners = seeds(), []
    for run in list(runs.values())[:3]:
        earlier = RunFolder(Path(run)).earlier_agents()
        for share in (0.25, 0.5, 1):
            partners.append(
                str(earlier[min(earlier, key=lambda steps: abs(steps - share * STEPS))])
            )
    settings = {"pool.partners": partners}
    agent = trained("co-play", config="fictitious-co-play", seed=5, settings=settings)
    pair = {"co-play": agent, "seed 4": runs["seed 4"]}
    show_cross_play(kkota.partnership("sasaki", pair, deals=2 * deals, seed=TEST_SEED))


def finding(deals: int) -> None:
    results = kkota.partnership(
        "sasaki", ["pretrained"], opponent="pretrained", deals=deals, seed=TEST_SEED
    )
    for stage in (*results["beliefs"][0]["by_cards_played"], results["beliefs"][0]["overall"]):
        accuracy = stage["accuracy"]
        print(
            f"from {stage.get('cards_played', 'any')} cards: {stage['judgements']:,} judgements,"
            f" accuracy {accuracy['agent']['mean']:.3f},"
            f" counting {accuracy['counting']['mean']:.3f},"
            f" difference {interval(accuracy['difference'])},"
            f" log loss difference {interval(stage['log_loss']['difference'])}"
        )
    for row in results["cooperation"]:
        rates = (interval(row[whom], "") for whom in ("partner", "opponent"))
        print(f"{row['measure']}, {row['stage']}:", *rates, sep="   ")


def hidden_teams(deals: int) -> None:
    """One agent plays every seat, so a role's score is what the role is worth under the rules."""
    for rules, run in (({}, trained("seed1", seed=1)), (OPEN, trained("open", seed=1, rules=OPEN))):
        results = kkota.evaluate("sasaki", [run, run], rules=rules, deals=4 * deals, seed=TEST_SEED)
        print(rules or "hidden teams")
        for row in results["roles"][:4]:
            print(
                f"  {row['role']}: {interval(row['points'])}, wins {interval(row['win_rate'], '')}"
            )
        for row in results["choices"][:2]:
            print(f"  {row['choice']}: {interval(row['rate'], '')}")


def exploitability(deals: int) -> None:
    for game, rules in (("sasaki", {}), ("doudizhu", {"bidding": False})):
        out = FOLDER / f"best-response-{game}"
        if not out.exists():
            steps = STEPS if game == "sasaki" else STEPS // 2
            kkota.train(game, config="best-response", rules=rules, steps=steps, threads=1, out=out)
        result = play_match(game, out, "pretrained", 2 * deals, TEST_SEED, rules=rules)
        print(f"{game}, best response against pretrained:", interval(result["points"]))


if __name__ == "__main__":
    parts = {
        part.__name__: part for part in (strangers, co_play, finding, hidden_teams, exploitability)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--deals", type=int, default=4000)
    arguments = parser.parse_args()
    parts[arguments.part](arguments.deals)
