"""`kkota.export`: an agent as an ONNX model, with its metadata and test vectors beside it."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from agents.encoders.plain_cards import ENCODER
from agents.naming.loading import load
from agents.naming.names import text_of
from agents.network.agent import BelievingAgent, NetworkAgent
from agents.network.settings import OUR_MODEL, OUR_TRUNK
from agents.portable.file import onnx_modules
from agents.portable.graph import to_onnx
from envs import BadInput
from envs.checks.errors import brief
from kkota import cores, files, terminal
from kkota.arena.entrants import checked_deals
from kkota.arena.evaluating import evaluate
from kkota.portable.vectors import of_each_phase, varied_decisions, vectors_of
from kkota.reports.statistics import Interval
from kkota.reports.tables import shown
from kkota.training.run import train

STUDENT = {
    "drop_history": 0.15,
    "network.width": 256,
    "network.layers": 4,
    "network.move_width": 256,
    "network.critic_width": 64,
    "update.optimiser": "two-sided-soap",
    "update.minibatches": 24,
    "update.final_learning_rate": 0.02,
    "update.belief_weight": 0.2,
    "update.own_value_weight": 0.1,
}
FIXED = {
    "objective": "points",
    "network.encoder": ENCODER,
    "network.trunk": OUR_TRUNK,
    "network.model": OUR_MODEL,
}
SUFFIXES = {"model": ".onnx", "metadata": ".json", "vectors": ".vectors.json"}
VECTOR_DEALS, VECTORS_A_PHASE = 24, 12


def export(
    agent: str | Path,
    out: str | Path,
    *,
    game: str | None = None,
    minutes: float | None = None,
    steps: int | None = None,
    settings: Mapping[str, Any] | None = None,
    deals: int = 2000,
    verbose: bool = False,
) -> dict[str, Any]:
    """Write an agent as one ONNX file that reads plain cards, after distilling it if need be.

    Args:
        agent: Its name. A network with the encoder ``cards-1`` is exported as it is.
        out: A new ``NAME.onnx``. Beside it go ``NAME.json``, ``NAME.vectors.json`` and, if the
            agent is distilled, the student's run, ``NAME-student``.
        game: Needed where a name has an agent for each game.
        minutes: The time to distil.
        steps: The same budget in game moves.
        settings: Dotted config keys for the student's run.
        deals: The deals of the match between the student and its teacher.
        verbose: Whether to print the progress.

    Returns:
        A dict with the paths ``"model"``, ``"metadata"`` and ``"vectors"``. After distilling, it
        also has the run ``"student"``, and its ``"points"`` against the teacher, as an interval.
    """
    say, out = terminal.say if verbose else lambda text: None, Path(out)
    if out.suffix.lower() != ".onnx":
        raise BadInput(f"the model's name must end in .onnx, and {brief(str(out))} does not")
    paths = {key: out.with_suffix(suffix) for key, suffix in SUFFIXES.items()} | {"model": out}
    _refuse_if_used(paths)
    onnx_modules(), checked_deals(deals)
    source, student = load(agent, game), out.with_name(f"{out.stem}-student")
    if distils := not _reads_plain_cards(source):
        if minutes is None and steps is None:
            raise BadInput(
                f"{brief(text_of(agent))} is no network for points with the encoder {ENCODER}, so"
                " it must be distilled into one: add --minutes, such as --minutes 60"
            )
        keys: Any = {"distil": text_of(agent), "minutes": minutes, "steps": steps}
        settings = STUDENT | dict(settings or {})
        for key in settings.keys() & FIXED:
            raise BadInput(f"an exported student's {key} is {FIXED[key]}, and cannot be set")
        train(game, out=student, settings=settings | FIXED, verbose=verbose, **keys)
        source = load(student)
    network = source.network
    network.logit_scale /= source.temperature or 1
    with cores.one_torch_thread():
        model, metadata = to_onnx(network)
        decisions = of_each_phase(varied_decisions(network, VECTOR_DEALS), VECTORS_A_PHASE)
        vectors = ",\n".join(map(json.dumps, vectors_of(network, decisions)))
    _refuse_if_used(paths)  # distilling takes long
    with files.writing(out):
        out.parent.mkdir(parents=True, exist_ok=True)
    files.write_atomically(paths["vectors"], f"[\n{vectors}\n]\n")
    files.write_atomically(paths["metadata"], json.dumps(metadata) + "\n")
    files.write_atomically(out, model)
    say(f"Wrote {out} ({len(model) / 1e6:.1f} MB), {paths['metadata']} and {paths['vectors']}.")
    written: dict[str, Any] = {key: str(path) for key, path in paths.items()}
    if not distils:
        return written
    rules, both = network.trained_rules.latest[0], {"student": student, "teacher": agent}
    say(f"Playing the student against its teacher, on {deals:,} deals.")
    results = evaluate(network.game.name, both, deals=deals, rules=rules, strict=True)
    points = results["matches"][0]["points"]
    say(f"The student scores {shown(Interval(**points), 'points')} points a deal.")
    say(f"To train it further, run: kkota train --resume {student} --minutes TOTAL")
    return written | {"student": str(student), "points": points}


def _refuse_if_used(paths: Mapping[str, Path]) -> None:
    for path in filter(os.path.lexists, paths.values()):
        raise BadInput(f"{path} already exists: choose another --out")


def _reads_plain_cards(agent: Any) -> bool:
    if type(agent) not in (NetworkAgent, BelievingAgent):
        return False
    settings = agent.network.settings
    is_ours = settings.encoder == ENCODER and not (settings.users_part or settings.memory)
    return is_ours and agent.objective == "points" and not agent.shaped
