"""A run's config: read from TOML, changed by flags, checked, and written back."""

import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from math import inf
from operator import attrgetter
from pathlib import Path
from typing import Any

import tomli_w
from pydantic import BaseModel, Field, ValidationError

from agents.learning.settings import NO_REWARD, PoolSettings, Recipe
from agents.learning.worker import ALGORITHMS
from agents.naming import parts
from agents.naming.keywords import read_value
from agents.naming.kinds import PRETRAINED
from agents.naming.kinds import SHIPPED as SHIPPED_AGENTS
from agents.network.settings import OUR_MODEL, OUR_TRUNK, explained
from envs import BadInput, get_game
from envs.checks import limits
from envs.checks.errors import brief, unknown
from envs.checks.textfiles import check_format, check_nesting, fold_keys, read_text, without_text
from kkota import migrations
from kkota.training import defaults

FORMAT = 4
# The number of the agents that `pretrained` means.
RELEASE = max(int(name.rpartition("-")[2]) for name in SHIPPED_AGENTS if "-" in name)
POOL_KEYS = ("partners", "opponents")
AGENT_KEYS = ("start_from", "distil", *(f"pool.{key}" for key in POOL_KEYS))
LEARNING_FROM = {"imitate": "imitation", "distil": "distillation"}  # the algorithm for each key
BETWEEN_NAMES = re.compile(r",(?!\s*\w+\s*=)")  # a piece like `depth=2` belongs to the name before
SHORT_MINUTES, SHORT_STEPS = 0.25, 1_000_000
LONG_MINUTES, LONG_STEPS = 5, 8_000_000
BACKSLASH = ". A backslash in double quotes starts an escape: use / or single quotes"
DEFAULT_MINUTES = 10.0
BUDGET = ("minutes", "steps")
FREE_ON_RESUME = (*BUDGET, "threads", "device", "precision", "checkpoint_seconds", "curve_steps")
# These hold paths. Other text is one of a few choices.
KEEP_CASE = ("start_from", "pool", "imitate", "distil")
# The keys that may name a user's code, by its role, and the choices that do not.
PART_KEYS = {
    "trunk": ("network.trunk", (OUR_TRUNK,)),
    "model": ("network.model", (OUR_MODEL,)),
    "algorithm": ("algorithm", tuple(ALGORITHMS)),
    "reward": ("reward", (NO_REWARD,)),
}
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
    curve_steps: int = Field(default=1_000_000, ge=1, le=10**15)
    threads: int = Field(default=0, ge=0, le=256)  # 0 suits the machine at hand
    start_from: str | None = None
    imitate: str | None = None

    @property
    def is_short(self) -> bool:
        return (self.minutes or inf) < SHORT_MINUTES or (self.steps or inf) < SHORT_STEPS

    @property
    def is_long(self) -> bool:
        return (self.minutes or inf) >= LONG_MINUTES and (self.steps or inf) >= LONG_STEPS

    def fixed_keys(self) -> dict[str, Any]:
        """Those that a run keeps to its end. The files of its parts may move."""
        values = self.model_dump(exclude={"format", *FREE_ON_RESUME})
        names = {PART_KEYS[r][0]: parts.bare(r, name) for r, name in self.users_parts().items()}
        return changed(values, names)

    def users_parts(self) -> dict[str, str]:
        """The names of the user's code, by role."""
        names = {role: attrgetter(key)(self) for role, (key, _) in PART_KEYS.items()}
        return {role: name for role, name in names.items() if name not in PART_KEYS[role][1]}

    def with_agents_of(self, release: int) -> "Config":
        """With a number after `pretrained`, so that an upgrade does not change its meaning."""
        named = self.model_dump(include={"start_from", "distil", "pool"})
        named = migrations.with_agents_of(release, named)
        return self.model_copy(update=named | {"pool": PoolSettings(**named["pool"])})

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
    if any(key.count(".") > limits.NESTING for key in re.split(r"[=,\n]", without_text(text))):
        raise BadInput(f"keys are nested deeper than the limit of {limits.NESTING}")
    try:
        values: dict[str, Any] = _folded(
            tomllib.loads(_TRUTH.sub(lambda found: found[1] or found[0].lower(), text))
        )
    except BadInput:
        raise
    except (ValueError, RecursionError) as error:
        hint = BACKSLASH if "\\" in text else ""
        if re.search(r"=\s*\[\s*[^\W\d]", text) and not hint:
            hint = '. In a list, each name needs quotes, as in ["rule", "runs/a"]'
        raise BadInput(f"not valid TOML: {error}{hint}") from None
    _refuse_escapes(values)
    return values


def _refuse_escapes(value: Any, key: str = "") -> None:
    """In TOML, `"runs\\first"` is valid, and has a form feed in it."""
    if isinstance(value, str) and re.search(r"[\b\t\n\f\r]", value.strip(" ")):
        raise BadInput(f"{key} reads as {brief(value)}{BACKSLASH}")
    for name, item in value.items() if isinstance(value, dict) else ():
        _refuse_escapes(item, name)
    for item in value if isinstance(value, list) else ():
        _refuse_escapes(item, key)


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
    starters = {file.stem: file for file in sorted(SHIPPED.glob("*.toml"))}
    shipped = starters | {file.stem: file for file in (PRETRAINED / "configs").glob("*.toml")}
    if path.parent in (Path(), Path("configs")) and path.name.removesuffix(".toml") in shipped:
        return shipped[path.stem]
    raise BadInput(f"there is no config {path}; those shipped are: {', '.join(starters)}")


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
        if key == "encoder":  # `analysis` chooses one too
            table.pop("analysis", None)
    pool = result["pool"] if isinstance(result.get("pool"), dict) else {}
    for key in POOL_KEYS:
        if isinstance(text := pool.get(key), str):
            listed = [text] if os.path.exists(text) else BETWEEN_NAMES.split(text)
            pool[key] = [name.strip() for name in listed if name.strip()]
    return result


def flattened(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each value, with its dotted key."""
    for key, value in values.items():
        if isinstance(value, dict):
            yield from flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _explain(error: ValidationError) -> BadInput:
    first = error.errors()[0]
    key = ".".join(map(str, first["loc"]))
    if first["type"] == "missing":
        return BadInput("no game is named: give --game, or game in the config")
    if first["type"] != "extra_forbidden":
        return explained(error)
    model: Any = Config
    for section in first["loc"][:-1]:
        model = model.model_fields[section].annotation
    assert issubclass(model, BaseModel)
    return unknown("config key", key, model.model_fields)


def _choices_folded(value: Any, key: str = "") -> Any:
    if isinstance(value, Mapping):
        return {
            k: item if k in KEEP_CASE else _choices_folded(item, k) for k, item in value.items()
        }
    if isinstance(value, list):
        return [_choices_folded(item) for item in value]
    is_choice = isinstance(value, str) and not (key in PART_KEYS and ":" in value)
    return value.strip().lower() if is_choice else value


def resolve(values: Mapping[str, Any]) -> Config:
    values = _choices_folded(values)
    if isinstance(values.get("steps"), float) and values["steps"].is_integer():
        values["steps"] = int(values["steps"])  # as in 1e8
    if values.get("minutes") is None and values.get("steps") is None:
        values["minutes"] = DEFAULT_MINUTES
    for key, algorithm in LEARNING_FROM.items():
        if values.get(key) is not None and values.get("algorithm", "ppo") == "ppo":
            values["algorithm"] = algorithm
    try:
        config = Config.model_validate(values)
    except ValidationError as error:
        raise _explain(error) from None
    check_format("the config", config.format, FORMAT)
    game = get_game(config.game)
    for rules in (config.rules, *config.rule_sets):
        checked = game.rules(rules)
        if config.pool.partners and not game.deals_sides(checked):
            raise BadInput(
                f"pool.partners needs sides that are dealt: set rules {game.fixed_sides}"
            )
    _check_parts(config)
    for name, special in _special_defaults(config, game.name).items():
        section = getattr(config, name)
        filled = vars(section) | special | section.model_dump(exclude_unset=True)
        unset = type(section).model_construct(section.model_fields_set, **filled)
        config = config.model_copy(update={name: unset})
    return config.model_copy(update={"format": FORMAT, "game": game.name})


def _special_defaults(config: Config, game: str) -> defaults.Defaults:
    if older := migrations.config_defaults(config.format):
        return older
    is_taught = config.imitate is not None or config.distil is not None
    is_new = config.start_from is None and not is_taught
    special = defaults.SMALL_UPDATES if config.is_short or is_taught else {}
    if is_new and game == "sasaki":
        special = defaults.NEW_SASAKI
    elif is_new and game == "doudizhu" and config.is_long and defaults.uses_our_critic(config):
        special = defaults.LONG_DOUDIZHU if config.format > migrations.RELEASE_2_CONFIG else {}
    return defaults.for_series(special, config.pool.series)


def _check_parts(config: Config) -> None:
    named = config.users_parts()
    for role, name in named.items():
        key, choices = PART_KEYS[role]
        if ":" not in name:
            raise unknown(key, name, (*choices, "FILE.py:Name", "MODULE:Name"))
        parts.split(role, name)
    if named.keys() >= set(parts.NETWORK_ROLES):
        raise BadInput("network.model replaces the trunk too: set only one of the two")
    if config.imitate is None and config.algorithm == "imitation":
        raise BadInput("imitation needs saved deals: add --imitate FILE")
    if config.imitate is not None and (
        config.algorithm == "dmc" or config.pool.names or "reward" in named
    ):
        raise BadInput("--imitate plays no deals, so it takes no pool, reward or algorithm=dmc")
    if config.algorithm == "guessing" and not (config.pool.names and config.pool.series > 1):
        raise BadInput("algorithm=guessing needs a pool and a pool.series, to guess its members")
    if config.algorithm == "guessing" and config.network.memory < len(config.pool.names):
        raise BadInput(
            "algorithm=guessing needs a number for each member of the pool:"
            f" set network.memory={len(config.pool.names)}"
        )
    if config.imitate is not None and config.pool.series > 1:
        raise BadInput("--imitate learns each deal alone, so it takes no pool.series")
    if config.network.memory and config.pool.series == 1 and config.start_from is None:
        raise BadInput("network.memory has nothing to learn from without a pool.series")
    if config.distil is None and config.algorithm == "distillation":
        raise BadInput("distillation needs a teacher: add --distil AGENT")
    if config.distil is not None and (
        config.imitate is not None or config.algorithm in ("dmc", "imitation") or "reward" in named
    ):
        raise BadInput("--distil learns from its teacher: drop --imitate, reward and algorithm")
    if config.imitate is not None and config.drop_history:
        raise BadInput("--imitate learns each deal as it is written, so it takes no drop_history")
