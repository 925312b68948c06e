"""From each command's flags to the function that does its work."""

from pkgutil import resolve_name
from typing import Any

import kkota
from agents.naming.keywords import read_value
from agents.outside.extras import need
from envs import BadInput
from envs.checks.errors import brief
from envs.checks.textfiles import fold_keys

# The other commands are functions of `kkota` itself.
HOMES = {
    "play": "kkota.table.launch:play",
    "replay": "kkota.coach.advice:replay",
    "advise": "kkota.coach.advice:advise",
    "solve": "kkota.coach.solving:solve_file",
    "serve": "kkota.service.launch:serve",
}
JOBS = ("evaluate", "benchmark", "ladder", "partnership")  # by default they write in results/


def _pairs(flag: str, texts: list[str]) -> list[tuple[str, str]]:
    for text in texts:
        if "=" not in text:
            raise BadInput(f"{flag} takes KEY=VALUE, not {brief(text)}")
    return [(key.strip().lower(), value) for key, _, value in (t.partition("=") for t in texts)]


def run(name: str, options: dict[str, Any]) -> Any:
    """Each flag becomes a keyword of the command's function."""
    if "vary" in options:
        from kkota.sweeps.plan import read_values

        pairs = _pairs("--vary", options["vary"])
        options["vary"] = fold_keys((key, read_values(values)) for key, values in pairs)
    if "rule" in options:
        pairs = _pairs("--rule", options.pop("rule"))
        options["rules"] = fold_keys((key, read_value(value)) for key, value in pairs)
    if "set" in options:
        from kkota.training.config import read_setting

        pairs = _pairs("--set", options.pop("set"))
        options["settings"] = {key: read_setting(value) for key, value in pairs}
    if name in JOBS:
        options["out"] = options["out"] or not options.get("extend")
    if name == "review":
        options["deal"] = options.pop("file")
    for module in ("fastapi", "uvicorn") if name == "serve" else ():
        need(module, "table", "the service")
    if name in HOMES:
        return resolve_name(HOMES[name])(**options)
    return getattr(kkota, name)(verbose=True, **options)
