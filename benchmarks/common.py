"""What the benchmarks share."""

import argparse
import json
import os
import platform
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
NO_BIDDING = {"bidding": False}
KITTY_SHOWN = NO_BIDDING | {"show_kitty": True}  # as the published agents have it
RELEASES = {1: "8d5baa9", 2: "62666ae"}
TEST_SEED = 2718  # of the reported matches; no setting or agent was chosen on its deals
OPPONENT = "pretrained-1"  # of the teams in the partnership studies


def cpu() -> str:
    """A virtual machine often hides the model, so add what decides the speed."""
    from agents.network.hardware import cpu_has

    name = platform.processor() or platform.machine()
    if Path("/proc/cpuinfo").exists():
        lines = Path("/proc/cpuinfo").read_text().splitlines()
        facts = {key.strip(): value.strip() for key, _, value in (x.partition(":") for x in lines)}
        name = f"{facts.get('model name', name)} (family {facts.get('cpu family', '?')})"
    bfloat16 = cpu_has("avx512_bf16") or cpu_has("amx_bf16")
    return f"{name}, {'with' if bfloat16 else 'no'} bfloat16"


@contextmanager
def source_at(commit: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        yield Path(folder)


def answer_of(source: Path, code: str) -> Any:
    """What `code` prints as JSON, in a process with that source and today's benchmarks."""
    paths = os.pathsep.join(map(str, (source, ROOT / "benchmarks")))
    command, environment = [sys.executable, "-c", code], os.environ | {"PYTHONPATH": paths}
    return json.loads(subprocess.check_output(command, cwd=source, env=environment))


def trained_by(source: Path, **options: Any) -> dict[str, Any]:
    return answer_of(source, f"import json, kkota; print(json.dumps(kkota.train(**{options!r})))")


def kkota_command(*arguments: object) -> list[str]:
    return [sys.executable, "-m", "kkota", *map(str, arguments)]


def interval(value: dict[str, Any], sign: str = "+") -> str:
    margin = max(value["high"] - value["mean"], value["mean"] - value["low"])
    return f"{value['mean']:{sign}.3f} ± {margin:.3f}"


def play_match(game: str, a: Any, b: Any, deals: int, seed: int, **options: Any) -> dict[str, Any]:
    import kkota

    return kkota.evaluate(game, [a, b], deals=deals, seed=seed, **options)["matches"][0]


def match(game: str, a: Any, b: Any, deals: int, seed: int, **options: Any) -> str:
    result = play_match(game, a, b, deals, seed, **options)
    return f"points {interval(result['points'])}, win rate {interval(result['win_rate'], '')}"


def trained(out: Path, game: str, steps: int, settings: dict[str, Any], **keys: Any) -> str:
    """The folder of a finished run on one core. It goes on with one that it finds there."""
    import kkota

    if out.exists():
        reward = tomllib.loads((out / "config.toml").read_text("utf-8"))["reward"]
        run = kkota.train(resume=out, steps=steps, reward=None if reward == "none" else reward)
    else:
        keys = {"threads": 1, "curve_steps": steps, **keys}
        run = kkota.train(game, steps=steps, settings=settings, out=out, **keys)
    against_rule = run["latest"].get("against_rule/points", "")
    print(f"{out}: {run['minutes']:.1f} minutes", against_rule, flush=True)
    return str(out)


def study(game: str, entrants: list[str], deals: int, **options: Any) -> dict[str, Any]:
    """In the partnership lab, on one core."""
    import kkota

    terms = {"opponent": OPPONENT, "deals": deals, "seed": TEST_SEED, "workers": 1}
    return kkota.partnership(game, entrants, **terms | options)


def run_zoo_part(about: str | None, out: Path, *parts: Callable[[str, Path], None]) -> None:
    """The one that the command names, with its game and that game's folder of runs."""
    import envs

    named = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=about)
    parser.add_argument("part", choices=named)
    parser.add_argument("game", choices=envs.GAMES)
    parser.add_argument("--out", type=Path, default=out)
    options = parser.parse_args()
    (folder := options.out / options.game).mkdir(parents=True, exist_ok=True)
    named[options.part](options.game, folder)


def write_card(game: str, partners: dict[str, Any]) -> None:
    """Put these partners' facts on the zoo's card."""
    from kkota.lab.zoo import CARD

    card = json.loads(CARD.read_bytes())
    card[game] |= partners
    rounded = json.loads(json.dumps(card), parse_float=lambda text: round(float(text), 4))
    CARD.write_text(json.dumps(rounded, indent=1) + "\n")
