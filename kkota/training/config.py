"""A run's config: read from TOML, changed by flags, checked, and written back."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomli_w
from pydantic import BaseModel, Field, ValidationError

from agents.learning.settings import Recipe
from agents.naming.names import read_value
from envs import BadInput, get_game
from envs.checks import limits
from envs.checks.errors import brief, unknown
from envs.checks.textfiles import check_format, check_nesting, fold_keys, read_text

FORMAT = 1
DEFAULT_MINUTES = 10.0
KEEP_CASE = ("start_from", "pool")  # they hold paths; all other text is one of a few choices
# TOML has only lower-case truth values. Quoted text matches first, so that it stays as it is.
_TRUTH = re.compile(r"""("(?:[^"\\\n]|\\.)*+"?|'[^'\n]*+')|\b(?:true|false)\b""", re.IGNORECASE)
_PACKAGE = Path(__file__).parent.parent
# A wheel carries the configs inside the package. A clone has them at its root.
SHIPPED = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"


class Config(Recipe):
    format: int = FORMAT
    minutes: float | None = Field(default=None, gt=0, le=1e7)
    steps: int | None = Field(default=None, ge=1, le=10**15)
    checkpoint_seconds: float = Field(default=60.0, ge=0, le=1e6)
    threads: int = Field(default=0, ge=0, le=256)  # 0 suits the machine at hand
    start_from: str | None = None

    def to_toml(self) -> str:
        values = self.model_dump(exclude_none=True)
        first = {
            key: values.pop(key) for key in ("format", "game", "minutes", "steps") if key in values
        }
        return tomli_w.dumps(first | values)


def _folded(value: Any, depth: int = 0) -> Any:
    if depth > limits.NESTING:
        raise BadInput(f"tables are nested deeper than the limit of {limits.NESTING}")
    if isinstance(value, Mapping):
        return fold_keys((key, _folded(item, depth + 1)) for key, item in value.items())
    if isinstance(value, list | tuple):
        return [_folded(item, depth + 1) for item in value]
    return value


def _parse_toml(text: str) -> dict[str, Any]:
    check_nesting(text)
    # The parser's time grows with the square of a dotted key's length.
    if (
        any(
            line.partition("=")[0].count(".") > limits.NESTING
            for line in text.splitlines()
            if not line.lstrip().startswith("#")
        )
        or text.count(".") > 10_000
    ):
        raise BadInput(f"keys are nested deeper than the limit of {limits.NESTING}")
    try:
        values: dict[str, Any] = _folded(
            tomllib.loads(_TRUTH.sub(lambda found: found[1] or found[0].lower(), text))
        )
    except BadInput:
        raise
    except (ValueError, RecursionError) as error:
        raise BadInput(f"not valid TOML: {error}") from None
    return values


def read_setting(text: str) -> Any:
    """The value of a `--set`: TOML if it is a list or a table, and quotes are optional."""
    if text.lstrip().startswith(("[", "{", '"', "'")):
        return _parse_toml(f"value = {text}")["value"]
    return read_value(text)


def find(name: str | Path) -> Path:
    """A file, or else the shipped config of that name, as `sasaki` or `configs/sasaki.toml`."""
    path = Path(name)
    if path.exists():
        return path
    shipped = {file.stem: file for file in sorted(SHIPPED.glob("*.toml"))}
    if path.parent in (Path(), Path("configs")) and path.name.removesuffix(".toml") in shipped:
        return shipped[path.stem]
    raise BadInput(f"there is no config {path}; those shipped are: {', '.join(shipped)}")


def read_values(path: Path) -> dict[str, Any]:
    text = read_text(path)
    try:
        values = _parse_toml(text)
        check_format("it", values.get("format", FORMAT), FORMAT)
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from None
    return values


def changed(values: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`values` with each dotted key of `changes` set. A new budget replaces the old one."""
    result: dict[str, Any] = _folded(values)
    if "minutes" in changes or "steps" in changes:
        result = {key: value for key, value in result.items() if key not in ("minutes", "steps")}
    for dotted, value in changes.items():
        *sections, key = dotted.lower().split(".", limits.NESTING)
        table = result
        for section in sections:
            table = table.setdefault(section, {})
            if not isinstance(table, dict):
                raise BadInput(f"cannot set {brief(dotted)}: {section} is not a table")
        table[key] = _folded(value)
    return result


def _explain(error: ValidationError) -> BadInput:
    first = error.errors()[0]
    key = ".".join(map(str, first["loc"]))
    if first["type"] == "missing":
        return BadInput("no game is named: give --game, or game in the config")
    if first["type"] != "extra_forbidden":
        return BadInput(f"{key}: {first['msg'].lower()}, not {brief(first['input'])}")
    model: Any = Config
    for section in first["loc"][:-1]:
        model = model.model_fields[section].annotation
    assert issubclass(model, BaseModel)
    return unknown("config key", key, model.model_fields)


def _choices_folded(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {k: item if k in KEEP_CASE else _choices_folded(item) for k, item in value.items()}
    if isinstance(value, list):
        return [_choices_folded(item) for item in value]
    return value.strip().lower() if isinstance(value, str) else value


def resolve(values: Mapping[str, Any]) -> Config:
    values = _choices_folded(values)
    if isinstance(values.get("steps"), float) and values["steps"].is_integer():
        values["steps"] = int(values["steps"])  # as in 1e8
    if values.get("minutes") is None and values.get("steps") is None:
        values["minutes"] = DEFAULT_MINUTES
    try:
        config = Config.model_validate(values)
    except ValidationError as error:
        raise _explain(error) from None
    check_format("the config", config.format, FORMAT)
    game = get_game(config.game)
    for rules in (config.rules, *config.rule_sets):
        checked = game.rules(rules)
        if config.pool.partners and not game.fixed_sides.items() <= checked.items():
            raise BadInput(
                f"pool.partners needs sides that are dealt: set rules {game.fixed_sides}"
            )
    return config
