"""The evaluator: speed beside DouZero's loop, growth with the deals, and interval coverage."""

import argparse
import contextlib
import io
import os
import pickle
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from common import NO_BIDDING, cpu, kkota_command

import agents
import envs
import kkota
from kkota.arena.duplicate import Conditions, play_chunk, points_of
from kkota.reports.statistics import Tally

CORES = 2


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


def coverage() -> None:
    """The truth is the mean of many real deals, and each trial draws its deals from those."""
    random, trials = np.random.default_rng(0), 4000
    players = agents.load("rule"), agents.load("greedy")
    for game, rules in (("doudizhu", NO_BIDDING), ("sasaki", {})):
        conditions = Conditions(envs.get_game(game), rules, 0)
        chunks = [
            play_chunk(conditions, "sides", players, chunk, 500).results for chunk in range(20)
        ]
        for name, values in zip(
            ("points", "win rate"), points_of(np.concatenate(chunks)), strict=True
        ):
            for deals in (100, 2000):
                tally = Tally()
                tally.add(random.choice(values, (deals, trials)))
                intervals = map(tally.interval, range(trials))
                covered = np.mean([one.low <= values.mean() <= one.high for one in intervals])
                print(f"{game}, {name}, {deals} deals: {covered:.1%}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, growth, partnership, coverage)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parts[parser.parse_args().part]()
    print(cpu())
