"""Random steps a second on one core, beside release 1, OpenSpiel and RLCard; and start-up time."""

import random
import statistics
import subprocess
import sys
import time
from collections.abc import Callable

import numpy as np
import pyspiel
import rlcard
from common import RELEASES, answer_of, cpu, source_at

import envs

ROUNDS, SECONDS = 5, 0.6
BATCH_SPEED = "from engine import *; play = batch('doudizhu'); speed(play); print(speed(play))"
Play = Callable[[], int]  # plays for a moment, and returns the steps


def batch(game: str) -> Play:
    """As a user drives it. Its forced moves count as steps, though they are not observed."""
    deals, random = envs.make_batch(game, 1024, seed=0), np.random.default_rng(0)

    def play() -> int:
        before, decisions = deals.steps, deals.pending()
        assert len(decisions.observations)
        starts = decisions.starts
        deals.step(decisions.moves[starts[:-1] + random.integers(np.diff(starts))])
        return deals.steps - before

    return play


def compiled(game: str) -> Play:
    """A loop that never leaves Numba."""
    deals = envs.make_batch(game, 1024, seed=0)
    return lambda: deals.play_random(100_000)


def open_spiel() -> Play:
    game = pyspiel.load_game("dou_dizhu")

    def play() -> int:
        state, steps = game.new_initial_state(), 0
        while not state.is_terminal():
            if not state.is_chance_node():
                state.observation_tensor()
                steps += 1
            state.apply_action(random.choice(state.legal_actions()))
        return steps

    return play


def aec(game: str) -> Play:
    env = envs.make(game)
    env.reset(seed=0)

    def play() -> int:
        env.reset()
        steps = 0
        for _ in env.agent_iter():
            observation, _, terminated, _, _ = env.last()
            legal = np.flatnonzero(observation["action_mask"].view(bool))
            env.step(None if terminated else legal[random.randrange(len(legal))])
            steps += not terminated
        return steps

    return play


def rlcards() -> Play:
    env = rlcard.make("doudizhu", {"seed": 0})

    def play() -> int:
        state, steps = env.reset()[0], 0
        while not env.is_over():
            state = env.step(random.choice(list(state["legal_actions"])))[0]
            steps += 1
        return steps

    return play


def speed(play: Play) -> float:
    started, steps = time.process_time(), 0
    while (seconds := time.process_time() - started) < SECONDS:
        steps += play()
    return steps / seconds


def start_up(game: str) -> float:
    code = (
        f"import envs, sys; env = envs.make('{game}'); env.reset(seed=0); env.last();"
        "env.step('pass'); assert 'torch' not in sys.modules"
    )
    started = time.perf_counter()
    subprocess.run([sys.executable, "-c", code], check=True)
    return time.perf_counter() - started


def main() -> None:
    players = {
        "batch": batch("doudizhu"),
        "play_random": compiled("doudizhu"),
        "OpenSpiel": open_spiel(),
        "AEC": aec("doudizhu"),
        "RLCard": rlcards(),
        "batch, Sasaki": batch("sasaki"),
        "AEC, Sasaki": aec("sasaki"),
    }
    for play in players.values():
        play()
    with source_at(RELEASES[1]) as source:
        rounds = [
            {"release 1": answer_of(source, BATCH_SPEED)}
            | {name: speed(play) for name, play in players.items()}
            for _ in range(ROUNDS)
        ]
    speeds = {name: statistics.median(one[name] for one in rounds) for name in rounds[0]}
    for name, value in speeds.items():
        print(f"{name:14} {value:12,.0f} steps a second")
    for name in ("batch", "play_random", "AEC"):
        print(f"{name} against OpenSpiel: {speeds[name] / speeds['OpenSpiel']:.2f}x")
    print(f"batch against release 1's: {speeds['batch'] / speeds['release 1']:.2f}x")
    print(f"AEC against RLCard: {speeds['AEC'] / speeds['RLCard']:.1f}x")
    for game in envs.GAMES:
        seconds = statistics.median(start_up(game) for _ in range(3))
        print(f"import and a first step of {game}: {seconds:.2f} s")
    print(cpu())


if __name__ == "__main__":
    main()
