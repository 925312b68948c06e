"""The evaluator: its speed and memory, and how often its intervals hold."""

import argparse
import contextlib
import io
import os
import pickle
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import psutil
from common import NO_BIDDING, RELEASES, ROOT, answer_of, cpu, kkota_command, source_at

import agents
import envs
import kkota
from kkota.arena.duplicate import Conditions, default_seating, play_chunk, points_of
from kkota.arena.schedule import Schedule
from kkota.arena.summary import MatchTally
from kkota.reports.statistics import RATE, Interval, Tally, between

CORES, TRIALS = 2, 2000


def douzeros_speed(folder: Path, games: int) -> float:
    import torch
    from douzero.dmc.models import model_dict
    from douzero.env.env import deck
    from douzero.evaluation.simulation import evaluate

    positions, deals = ("landlord", "landlord_up", "landlord_down"), []
    for position in positions:
        torch.save(model_dict[position]().state_dict(), folder / position)
    for seed in range(games):
        cards = np.random.default_rng(seed).permutation(deck).tolist()
        piles = cards[:20], cards[20:37], cards[37:], cards[17:20]
        deals.append(
            dict(zip((*positions, "three_landlord_cards"), map(sorted, piles), strict=True))
        )
    (folder / "deals").write_bytes(pickle.dumps(deals))
    started = time.perf_counter()
    with contextlib.redirect_stdout(io.StringIO()):
        evaluate(*(folder / position for position in positions), folder / "deals", CORES)
    return games / (time.perf_counter() - started)


def speed() -> None:
    """Both times include starting the workers, over runs of a similar length."""
    os.environ["OMP_NUM_THREADS"] = "1"  # or DouZero's workers would fight over the cores
    with tempfile.TemporaryDirectory() as folder:
        theirs = douzeros_speed(Path(folder), 600)
    deals, started = 20_000, time.perf_counter()
    kkota.evaluate("doudizhu", ["pretrained"] * 2, rules=NO_BIDDING, deals=deals, workers=CORES)
    ours = 2 * deals / (time.perf_counter() - started)
    print(f"games a second: ours {ours:,.0f}, DouZero's {theirs:,.1f}: {ours / theirs:.0f}x")


def cost_of(*arguments: object) -> str:
    """Wall time, and the peak memory of the command and its workers together."""
    with tempfile.TemporaryDirectory() as out:
        started, peak = time.perf_counter(), 0
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with psutil.Popen(kkota_command(*arguments, "--out", out), **quiet) as command:
            while command.poll() is None:
                with contextlib.suppress(psutil.Error):
                    family = [command, *command.children(recursive=True)]
                    peak = max(peak, sum(process.memory_full_info().pss for process in family))
                time.sleep(0.25)
        assert Path(out, "results.json").exists()
        return f"{time.perf_counter() - started:.1f} s, {peak / 1e6:.0f} MB"


def growth() -> None:
    flags = "--game", "doudizhu", "--rule", "bidding=false", "--agents", "pretrained", "rule"
    for deals in (2, 10_000, 100_000):
        print(f"{deals:,} deals:", cost_of("evaluate", *flags, "--deals", deals), flush=True)


def partnership() -> None:
    names = [f"pretrained,temperature={temperature}" for temperature in (0, 0.1, 0.2, 0.3)]
    print(
        "four network agents, 2,000 deals:",
        cost_of("partnership", "--game", "sasaki", "--agents", *names),
    )
    for game in envs.GAMES:
        flags = "--game", game, "--agents", "pretrained", "rule", "--partners", "zoo-v1"
        print(f"{game}, two agents and the zoo:", cost_of("partnership", *flags, "--deals", 1000))


def program() -> None:
    """Its moves are counted beforehand, in the same deals. Its opponent's time counts too."""
    mine = agents.load(f"{ROOT}/examples/my_agent.py:Shedder")
    for game in envs.GAMES:
        counted = mock.Mock(spec=["act"], act=mock.Mock(wraps=mine.act))
        kkota.evaluate(game, [counted, "rule"], deals=500, workers=1)
        name, started = f"exec:node {ROOT}/examples/my_agent.js", time.perf_counter()
        kkota.evaluate(game, [name, "rule"], deals=500, workers=1)
        rate = counted.act.call_count / (time.perf_counter() - started)
        twins = kkota.evaluate(game, [name, mine], deals=200, workers=1)["matches"][0]["points"]
        print(f"{game}: {rate:,.0f} moves a second; {twins['mean']} against its class")


BOTS = """
import agents

class Views:
    def act(self, view):
        return view.legal_moves[-1]

class Arrays(agents.Player):
    def choose(self, decisions):
        return decisions.moves[decisions.starts[1:] - 1]
"""
TIMED_MATCH = """
import json, time, kkota
kkota.evaluate({0!r}, [{1!r}, "greedy"], deals=2, workers=1)
started = time.perf_counter()
points = kkota.evaluate({0!r}, [{1!r}, "greedy"], deals={2}, workers=1)["matches"][0]["points"]
print(json.dumps([time.perf_counter() - started, points["mean"]]))
"""


def child() -> None:
    """A class in its process, against release 2, which kept it in the caller's.

    The classes do next to no work, which is the worst case. The time includes the child's start.
    """
    with tempfile.TemporaryDirectory() as folder, source_at(RELEASES[2]) as earlier:
        Path(folder, "bots.py").write_text(BOTS)
        for game, (name, deals) in product(envs.GAMES, {"Views": 2000, "Arrays": 20_000}.items()):
            code = TIMED_MATCH.format(game, f"{folder}/bots.py:{name}", deals)
            rounds = np.array([[answer_of(at, code) for at in (earlier, ROOT)] for _ in range(3)])
            assert len(set(rounds[..., 1].flat)) == 1
            shares = np.sort(rounds[:, 0, 0] / rounds[:, 1, 0])
            print(f"{game}, {name}: {shares[1]:.0%} of release 2's rate, of", shares.round(2))


def classroom() -> None:
    """Thirty bots, of which ten are broken, under the default limits."""
    sys.path.append(str(ROOT))
    from tests.bad_agents import write_bots

    with tempfile.TemporaryDirectory() as folder:
        sound, broken = write_bots(Path(folder), 20)
        results = []
        for files in (sorted(sound + broken), sound):
            out, started = Path(folder, f"{len(files)}"), time.perf_counter()
            flags = "--game", "sasaki", "--deals", 100, "--out", out, "--agents", *files
            status = subprocess.run(
                kkota_command("evaluate", *flags), capture_output=True
            ).returncode
            results.append(kkota.read_results(out))
            ranked, failed = (len(results[-1][key]) for key in ("ratings", "failed"))
            seconds = time.perf_counter() - started
            print(f"status {status}, {ranked} ranked, {failed} withdrawn, {seconds:.0f} s")
        print("the same matches:", results[0]["matches"] == results[1]["matches"])


class Twin(agents.Player):
    """`rule`, but for a share of its moves."""

    def __init__(self, share: float, other: str) -> None:
        super().__init__()
        self.share, self.players = share, (agents.load(other), agents.load("rule"))

    def choose(self, decisions: envs.Decisions) -> np.ndarray:
        differs = self.random.random(len(decisions)) < self.share
        return np.where(differs, *(player.choose(decisions) for player in self.players))


def _real_matches(deals: int = 4000) -> dict[str, np.ndarray]:
    """Each one's results, by deal and game."""
    rule, matches = agents.load("rule"), {}
    pairs = {
        "even": (Twin(0.5, "greedy"), Twin(0.5, "greedy")),
        "uneven": (rule, agents.load("greedy")),
        "lopsided": (rule, agents.load("random")),
        "close": (rule, Twin(0.1, "greedy")),
        "near-twins": (rule, Twin(0.01, "random")),
        "nearer twins": (rule, Twin(0.001, "random")),
    }
    for game, rules in (("doudizhu", NO_BIDDING), ("doudizhu", {}), ("sasaki", {})):
        conditions = Conditions(envs.get_game(game), rules, 0)
        seating = default_seating(conditions.game, rules)
        for name, players in pairs.items():
            chunks = [
                play_chunk(conditions, seating, players, span).results
                for span in Schedule(deals).spans()
            ]
            matches[f"{game} {rules or ''} {name}"] = np.concatenate(chunks)
    return matches


def _covered(results: np.ndarray, deals: int, random: np.random.Generator) -> list[float]:
    """For points, then win rates: the share of trials covered, and the width over Student's."""
    drawn, figures = results[random.integers(len(results), size=(deals, TRIALS))], []
    typical = np.sqrt(np.square(drawn).mean(0)).max(1).clip(min=1)
    samples = points_of(drawn.transpose(0, 2, 1))
    for truth, values, tally in zip(
        points_of(results), samples, (Tally(), Tally(RATE)), strict=True
    ):
        tally.add(values)
        found = [tally.interval(trial, typical=typical[trial]) for trial in range(TRIALS)]
        width = np.mean([one.high - one.low for one in found]) / (3.92 * truth.std() / deals**0.5)
        figures += [np.mean([one.low <= truth.mean() <= one.high for one in found]), width]
    return figures


def coverage() -> None:
    """The truth is the mean of 4,000 real deals, and each trial draws its deals from those."""
    random, sizes = np.random.default_rng(0), (10, 30, 100, 300, 2000)
    print("points, then win rate, on", sizes, "deals; the width over Student's on the last")
    for name, results in _real_matches().items():
        figures = np.array([_covered(results, deals, random) for deals in sizes])
        shares = (" ".join(f"{share:6.1%}" for share in figures[:, at]) for at in (0, 2))
        print(f"{name:42}", *shares, *figures[-1, 1::2].round(2), sep="   ", flush=True)
    for a, b, ratio in product((2, 3, 5), (1, 2, 5), (0.2, 1, 5)):
        trials = [
            (random.normal(size=a), random.normal(0, ratio, b) * (b > 1)) for _ in range(TRIALS)
        ]
        centres = [Interval(*[ours.mean() - theirs.mean()] * 3) for ours, theirs in trials]
        covered = np.mean([not one.decided for one in map(between, trials, centres)])
        print(f"groups of {a} and {b}, spreads 1 and {ratio}: {covered:.1%}")


def stopping() -> None:
    """`--until-decided` on at most 2,000 deals. With random signs, any real match is even."""
    random, schedule = np.random.default_rng(0), Schedule(2000, until_decided=True)

    def trial(results: np.ndarray) -> tuple[int, bool]:
        tally = MatchTally(schedule)
        for look in schedule.looks:
            tally.add(results[tally.deals : look])
            if tally.points.decided:
                break
        return tally.deals, tally.points.decided

    for name, results in _real_matches().items():
        drawn = results[random.integers(len(results), size=(TRIALS, schedule.deals))]
        signed = drawn * random.choice([-1, 1], (TRIALS, schedule.deals, 1))
        false = np.mean([trial(one)[1] for one in signed])
        used = np.mean([trial(one)[0] for one in drawn[:200]]) / schedule.deals
        print(f"{name:42} {results.mean():+.2f}: {used:.0%} of the deals; if even, {false:.1%} won")


def series() -> None:
    """A network's deals a second of CPU time, in series of 20, as a share of those without."""

    def rate(job: Callable[..., Any], *arguments: Any, deals: int = 2000, **options: Any) -> float:
        job(*arguments, **options | {"deals": 2, "series": options.get("series") and 2})  # compiles
        started = time.process_time()
        job(*arguments, **options, deals=deals, workers=1)
        return deals / (time.process_time() - started)

    twins, strangers = ["pretrained"] * 2, {"partners": ["pretrained-1"]}
    for game, rules in (("doudizhu", NO_BIDDING), ("doudizhu", {}), ("sasaki", {})):
        seating = kkota.evaluate(game, twins, rules=rules, deals=2, series=2)["seating"]
        terms = {"rules": rules, "seating": seating, "deals": 2000 if rules else 500}
        single, ours = (rate(kkota.evaluate, game, twins, series=n, **terms) for n in (None, 20))
        print(f"{game} {rules or ''} {seating}: {ours:.0f} a second, {ours / single:.0%}")
    print(
        f"sasaki, of the rate in sides: {ours / rate(kkota.evaluate, game, twins, deals=500):.0%}"
    )
    for game, opponent in product(envs.GAMES, ("rule", "pretrained-1")):
        study = partial(rate, kkota.partnership, game, twins[:1])
        deals, against = 2000 if game == "doudizhu" else 1000, {"opponent": opponent}
        # Without a series, the agent plays with its own copy too. A Sasaki series has no opponent.
        alone, both = (study(deals=deals, **against, **more) for more in ({}, strangers))
        ours = study(deals=deals, series=20, **strangers, **against if game == "doudizhu" else {})
        share = ours * (1 / both - 1 / alone)
        print(f"{game}, with a stranger, against {opponent}: {ours:.0f} a second, {share:.0%}")


def series_coverage() -> None:
    """Series of 20 real deals. Each has an effect of its own, with a mean of zero."""
    random, sizes, length = np.random.default_rng(0), (10, 30, 100), 20
    effects = {
        "none": lambda count: np.zeros(count),
        "normal": lambda count: random.normal(0, 1, count),
        "one in ten": lambda count: 3.0 * (random.random(count) < 0.1) - 0.3,
    }
    print("on", sizes, "series: the points, one place, the late gain; and the points by deals")
    for (name, results), effect in product(_real_matches(1000).items(), effects):
        figures, truth = [], results.mean()
        for count in sizes:
            shape = count, length, TRIALS
            drawn = results[random.integers(len(results), size=shape)].astype(np.float32)
            own = effects[effect](count * TRIALS).reshape(count, 1, TRIALS, 1)
            drawn += own * np.linspace(0, 2, length)[:, None, None]  # it grows, as learning does
            size = np.sqrt(np.square(drawn).mean((0, 1))).max(1).clip(min=1)
            reach = list(map(Schedule(count * length, series=length).reach, size))
            points = drawn.mean(3)
            gain = points[:, length // 2 :].mean(1) - points[:, : length // 2].mean(1)
            units = points.mean(1), points[:, -1], gain, points.reshape(-1, TRIALS)
            terms = (truth, reach), (truth, size), (0, reach), (truth, size)
            for values, (wanted, typical) in zip(units, terms, strict=True):
                (tally := Tally()).add(values)
                found = (tally.interval(trial, typical=typical[trial]) for trial in range(TRIALS))
                figures.append(np.mean([one.low <= wanted <= one.high for one in found]))
        shares = (" ".join(f"{share:6.1%}" for share in figures[at::4]) for at in range(4))
        print(f"{name:42} {effect:10}", *shares, sep="   ", flush=True)


if __name__ == "__main__":
    costs = speed, growth, partnership, program, child, classroom, series
    parts = {part.__name__: part for part in (*costs, coverage, series_coverage, stopping)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parts[parser.parse_args().part]()
    print(cpu())
