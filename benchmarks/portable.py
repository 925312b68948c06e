"""An exported model in torch, ONNX Runtime, Node and Chromium: agreement, and the time of a move.

It needs `npm ci` in examples/portable.
"""

import argparse
import gc
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from common import ROOT, cpu

import agents
import envs
import kkota
from kkota.portable.vectors import varied_decisions, vectors_of

sys.path.insert(0, str(ROOT))
from tests.browser import chromium
from tests.portable import EXAMPLE, LOAD_PLAYER, static_site

# Leads with very many moves and splits, which are the slowest positions that we know.
HARD_HANDS = "33445566778899TTJQKA", "3334445556667789TJQK", "333444555666777889TJ"
TIMED = """async (index) => {
  const started = performance.now(), answer = await play(positions[index]);
  return { ...answer, ms: performance.now() - started };
}"""

Answers = list[dict[str, Any]]


def in_python(model: Path, vectors: Answers) -> Answers:
    from agents.portable.file import open_model

    session, metadata = open_model(model.read_bytes())
    gc.collect()  # a pass over this script's torch and Numba takes 200 ms, and is no move's time
    answers = []
    for vector in vectors:
        inputs = {
            name: np.array(value, np.int32).reshape(metadata["inputs"][name]["shape"])
            for name, value in vector["inputs"].items()
        }
        started = time.thread_time()
        policy = session.run(["policy"], inputs)[0]
        answers.append({"policy": policy, "cpu_ms": 1000 * (time.thread_time() - started)})
    return answers


def in_node(model: Path, vectors: Answers) -> Answers:
    lines = "".join(json.dumps(vector["position"]) + "\n" for vector in vectors)
    output = subprocess.check_output(["node", EXAMPLE / "bot.js", model], input=lines, text=True)
    return list(map(json.loads, output.splitlines()))


def in_chromium(model: Path, vectors: Answers) -> Answers:
    """The CPU time is that of the page's thread, with the cost of asking it."""
    with static_site(model.parent) as address, chromium() as browser:
        page, answers = browser.new_page(), []
        page.goto(f"{address}?model={model.stem}")
        page.evaluate(LOAD_PLAYER, model.stem)
        page.evaluate(
            "(text) => { positions = JSON.parse(text); }",
            json.dumps([v["position"] for v in vectors]),
        )
        tools = page.context.new_cdp_session(page)
        tools.send("Performance.enable")

        def thread_ms() -> float:
            metrics = tools.send("Performance.getMetrics")["metrics"]
            return 1000 * next(one["value"] for one in metrics if one["name"] == "ThreadTime")

        for index in range(len(vectors)):
            started = thread_ms()
            answers.append(page.evaluate(TIMED, index) | {"cpu_ms": thread_ms() - started})
        return answers


def report(runtime: str, answers: Answers, vectors: Answers, count: int) -> None:
    pairs = [(np.array(a["policy"]), v["policy"]) for a, v in zip(answers, vectors, strict=True)]
    same = sum(ours.argmax() == np.argmax(theirs) for ours, theirs in pairs)
    error = max(abs(ours - theirs).max() for ours, theirs in pairs)
    print(f"  {runtime}: torch's move in {same} of {len(pairs)}, probabilities within {error:.0e}")
    for key, clock in (("cpu_ms", "CPU"), ("ms", "wall")):
        if key in answers[0]:
            times = [answer[key] for answer in answers]
            hard = f", hard leads {max(times[count:]):.1f}" if times[count:] else ""
            median, worst = np.median(times[:count]), max(times[:count])
            print(f"    {clock} ms: median {median:.1f}, worst {worst:.1f}{hard}")


def measure(name: str, game: str, count: int, folder: Path) -> None:
    model = Path(kkota.export(name, folder / f"{game}.onnx", game=game)["model"])
    network = agents.load(name, game).network
    vectors = vectors_of(network, varied_decisions(network, count // 10)[:count])
    if game == "doudizhu":
        deals = ({"game": game, "landlord": 0, "hands": [hand, None, None]} for hand in HARD_HANDS)
        hard = envs.Decisions.from_views(network.game, list(map(envs.view_from, deals)))
        vectors += vectors_of(network, hard)
    print(f"{game}, {model.stat().st_size / 1e6:.1f} MB")
    for runtime, run in (("Python", in_python), ("Node", in_node), ("Chromium", in_chromium)):
        report(runtime, run(model, vectors), vectors, count)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agent", default="portable")
    parser.add_argument("--games", nargs="+", default=envs.GAMES)
    parser.add_argument("--positions", type=int, default=1000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for game_name in options.games:
            measure(options.agent, game_name, options.positions, Path(scratch))
    print(cpu())
