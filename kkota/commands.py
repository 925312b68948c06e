"""From each command's flags to the function that does its work."""

from typing import Any

import kkota
from agents.naming.keywords import read_value
from agents.outside.extras import need
from envs import BadInput
from envs.checks.errors import brief
from envs.checks.textfiles import fold_keys


def _pairs(flag: str, texts: list[str]) -> list[tuple[str, str]]:
    for text in texts:
        if "=" not in text:
            raise BadInput(f"{flag} takes KEY=VALUE, not {brief(text)}")
    return [(key.strip().lower(), value) for key, _, value in (t.partition("=") for t in texts)]


def _rules(texts: list[str]) -> dict[str, Any]:
    return fold_keys((key, read_value(value)) for key, value in _pairs("--rule", texts))


def _settings(texts: list[str]) -> dict[str, Any]:
    from kkota.training.config import read_setting

    return {key: read_setting(value) for key, value in _pairs("--set", texts)}


def train(rule: list[str], set: list[str], **options: Any) -> None:
    kkota.train(rules=_rules(rule), settings=_settings(set), verbose=True, **options)


def sweep(rule: list[str], set: list[str], vary: list[str], **options: Any) -> None:
    from kkota.sweeps.grid import read_values

    varied = fold_keys((key, read_values(values)) for key, values in _pairs("--vary", vary))
    kkota.sweep(rules=_rules(rule), settings=_settings(set), vary=varied, verbose=True, **options)


def evaluate(rule: list[str], out: str | None, **options: Any) -> None:
    kkota.evaluate(rules=_rules(rule), out=out or not options["extend"], verbose=True, **options)


def benchmark(out: str | None, **options: Any) -> None:
    kkota.benchmark(out=out or True, verbose=True, **options)


def ladder(rule: list[str], out: str | None, **options: Any) -> None:
    kkota.ladder(rules=_rules(rule), out=out or True, verbose=True, **options)


def partnership(rule: list[str], out: str | None, **options: Any) -> None:
    kkota.partnership(rules=_rules(rule), out=out or True, verbose=True, **options)


def play(rule: list[str], **options: Any) -> None:
    from kkota.table.launch import play

    play(rules=_rules(rule), **options)


def replay(rule: list[str], all: bool, **options: Any) -> None:
    from kkota.coach.advice import replay

    replay(rules=_rules(rule), pause=not all, **options)


def advise(rule: list[str], **options: Any) -> None:
    from kkota.coach.advice import advise

    advise(rules=_rules(rule), **options)


def review(rule: list[str], file: str, **options: Any) -> None:
    kkota.review(file, rules=_rules(rule), verbose=True, **options)


def serve(**options: Any) -> None:
    for module in ("fastapi", "uvicorn"):
        need(module, "table", "the service")
    from kkota.service.launch import serve

    serve(**options)
