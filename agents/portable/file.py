"""An exported model's interface, and the opening of a file that may be anyone's."""

import os
import zlib
from collections.abc import Iterator
from functools import cache
from typing import Any

from agents.encoders.plain_cards import RAGGED, TYPES, Plain, plain_cards, version_read
from agents.outside.extras import need
from envs import BadInput, Batch, Decisions, Game, get_game
from envs.checks.errors import brief
from envs.checks.textfiles import check_format, parse_json

FORMAT = 1
KEY, CHECKSUM = "kkota", "kkota.checksum"  # in the model's metadata
OUTPUTS = ["policy", "points", "win"]


def inputs_of(decision: Decisions) -> Plain:
    plain = plain_cards(decision.game, decision.information_states, decision.moves)
    return {name: value if name in RAGGED else value[0] for name, value in plain.items()}


@cache
def interface_of(game: Game) -> dict[str, Any]:
    """All that a client needs in order to make the inputs."""
    game, inputs = version_read(game), {}
    for name, value in inputs_of(Batch(game, 1, 0).pending()).items():
        shape = [-1, *value.shape[1:]] if name in RAGGED else list(value.shape)
        inputs[name] = {"type": TYPES[game.name][name], "shape": shape}
    return {
        "format": FORMAT,
        "game": game.name,
        "letters": game.letters,
        "deck": game.spell(game.tables.deck),
        "words": list(game.calls),
        "phases": list(game.phases),
        "rules": {option.name: list(option.values) for option in game.options},
        "inputs": inputs,
    }


def onnx_modules() -> tuple[Any, Any]:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # which it reads as it is imported
    onnx, runtime = (need(name, "onnx", "an ONNX model") for name in ("onnx", "onnxruntime"))
    runtime.disable_telemetry_events()
    return onnx, runtime


def checksum_of(model: Any) -> str:
    return f"{zlib.crc32(model.graph.SerializeToString()):08x}"


def _parts(message: Any) -> Iterator[Any]:
    yield message
    for field, value in message.ListFields():
        if field.message_type:
            for part in [value] if hasattr(value, "ListFields") else value:
                yield from _parts(part)


def open_model(content: bytes) -> tuple[Any, dict[str, Any]]:
    """A session of ONNX Runtime on one thread, and the model's metadata."""
    onnx, runtime = onnx_modules()
    try:
        model = onnx.load_from_string(content)
    except Exception:  # protobuf's
        raise BadInput("it is damaged, or no ONNX model") from None
    notes = {entry.key: entry.value for entry in model.metadata_props}
    if not isinstance(metadata := parse_json(notes.get(KEY, "null")), dict):
        raise BadInput("it has no metadata of Kkota's, so kkota export did not write it")
    check_format("it", metadata.get("format"), FORMAT)
    if notes.get(CHECKSUM) not in (None, checksum_of(model)):
        raise BadInput(f"it is damaged. If it was changed on purpose, delete its entry {CHECKSUM}")
    for part in _parts(model):
        if isinstance(part, onnx.TensorProto) and (part.data_location or part.external_data):
            raise BadInput("it keeps weights in another file, which Kkota does not open")
        if isinstance(part, onnx.NodeProto):
            if part.domain or not onnx.defs.has(part.op_type):
                raise BadInput(f"its operator {brief(part.op_type)} is not a standard one")
            if part.op_type == "Loop":
                raise BadInput("it has a loop, which might never end")
    interface = interface_of(get_game(metadata.get("game", "")))
    for key in interface:
        if metadata.get(key) != interface[key]:
            raise BadInput(f"{key!r} in its metadata does not fit {interface['game']}")
    options = runtime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    options.add_session_config_entry("session.load_model_format", "ONNX")  # as it was checked
    try:
        return runtime.InferenceSession(content, options, ["CPUExecutionProvider"]), metadata
    except Exception as error:  # its errors share no other base
        raise BadInput(f"ONNX Runtime refuses it: {brief(str(error), 300)}") from None
