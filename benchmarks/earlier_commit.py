"""The same `--steps` runs here and at an earlier commit: the same weights? And how fast?"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from common import ROOT, cpu
from safetensors.numpy import load_file

TRAIN = "import json, sys, kkota; print(json.dumps(kkota.train(**json.loads(sys.argv[1]))))"
RUNS: dict[str, dict[str, Any]] = {
    "self-play": {"game": "doudizhu"},
    "with a pool": {"game": "sasaki", "pool": {"opponents": ["random"], "self_play": 0.5}},
}


def train(source: Path, options: dict[str, Any]) -> tuple[list[bytes], float]:
    """The weights, whatever their names, and the steps a second."""
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-c", TRAIN, json.dumps({**options, "out": out})]
        environment = os.environ | {"PYTHONPATH": str(source)}
        run = json.loads(subprocess.check_output(command, cwd=source, env=environment))
        weights = sorted(tensor.tobytes() for tensor in load_file(run["agent"]).values())
    return weights, run["steps"] / run["minutes"] / 60


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit")
    parser.add_argument("--steps", type=int, default=600_000)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", options.commit], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        for name, run in RUNS.items():
            run = run | {"steps": options.steps, "threads": 1}
            pairs = [(train(Path(folder), run), train(ROOT, run)) for _ in range(options.rounds)]
            same = all(then[0] == now[0] for then, now in pairs)
            ratios = [now[1] / then[1] for then, now in pairs]
            print(
                f"{name}: {'identical' if same else 'DIFFERENT'} weights;"
                f" {statistics.median(ratios):.2f}x the steps a second"
                f" ({min(ratios):.2f} to {max(ratios):.2f})",
                flush=True,
            )
    print(cpu())


if __name__ == "__main__":
    main()
