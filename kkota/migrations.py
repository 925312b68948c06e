"""Every step from what an earlier release stored to what this one reads.

It works on plain data and imports nothing of Kkota's, so all three packages may call it.
"""

import hashlib
import json
import re
import sys
from collections.abc import Callable, Container, Iterator, Mapping
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from itertools import product
from pathlib import Path
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

import numpy as np

# Configs and sweeps' plans.

# What formats 1 and 2 of a config mean by the keys that they leave out.
RELEASE_1_DEFAULTS: dict[str, dict[str, Any]] = {
    "update": {"deals": 768, "minibatches": 10},
    "network": {"encoder": "observation-1", "move_width": 64},
    "ppo": {"keep": 0.4, "foresight": 0},
}
RELEASE_2_CONFIG = 3  # the format; a long run of Dou Dizhu had no defaults of its own
_STRONGEST = re.compile(r"(?i)^((?:[^,=]*=)?(?:search:)?)(?:(pretrained)|hard)(?=,|$)")


def _numbered(name: str, release: int | None) -> str:
    """`pretrained` and `hard` mean the strongest agent, which each release replaces."""
    if release is None:
        return name
    return _STRONGEST.sub(lambda found: f"{found[1]}{found[2] or 'pretrained'}-{release}", name)


def config_defaults(config_format: int) -> dict[str, dict[str, Any]]:
    return RELEASE_1_DEFAULTS if config_format < 3 else {}


def with_format_of(release: int, values: Mapping[str, Any]) -> dict[str, Any]:
    """A sweep goes on with the defaults of the release that began it."""
    return {"format": RELEASE_2_CONFIG, **values} if release == 2 else dict(values)


def with_agents_of_its_release(values: Mapping[str, Any], config_format: Any) -> dict[str, Any]:
    """A run goes on with the `pretrained` that it began with. From format 4, it is numbered."""
    release = {1: 1, 2: 1, 3: 2}.get(config_format) if type(config_format) is int else None
    return with_agents_of(release, values)


def with_agents_of(release: int | None, values: Mapping[str, Any]) -> dict[str, Any]:
    def pinned(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(pinned, value))
        if isinstance(value, Mapping):
            return {key: pinned(item) for key, item in value.items()}
        return _numbered(value, release) if isinstance(value, str) else value

    names_agents = re.compile(r"(?i)start_from|distil|pool(\..*)?").fullmatch
    return {key: pinned(value) if names_agents(key) else value for key, value in values.items()}


def sweep_plan(plan: Any, plan_format: object) -> Any:
    """In release 2, each setting had the defaults that it would have had alone."""
    return plan | {"release": 2, "defaults": {}} if plan_format == 2 else plan


# Results.

# The start of each release's agents' SHA-256.
_RELEASES = {
    "0369567524715d0c": 1,
    "7dea1159046f1906": 1,
    "589d05e5142cac31": 2,
    "952bfe4017fba78d": 2,
    "a348c27593e339d4": 3,
    "d7f27134abbde7a7": 3,
    "1ac9ef2942e39b31": 4,
    "fd8e5518a47ac8fa": 4,
}


def entrant(name: str, sha256: str | None) -> str:
    """Today's name for the agent that played under that name and hash."""
    return _numbered(name, _RELEASES.get((sha256 or "")[:16]))


def tournament(results: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """Release 1 wrote none of these keys."""
    saved_deals = (folder / "games.jsonl").exists()
    return {"until_decided": False, "save_deals": saved_deals, "deal_file": None, **results}


def chunk_files(
    folder: Path,
    header: Mapping[str, Any],
    settings: Mapping[str, Any],
    seen: Callable[[str], list[tuple[int, str | None, Any]]],
    parse: Callable[[str], Any],
) -> Iterator[tuple[Path, tuple[int, ...], int, int]]:
    """Release 2's chunks and ledgers, each with its entrants of today, first deal and deals.

    Their names have the entrants' places in `header`, and a hash of all that decided them. For an
    agent's text, `seen` gives the entrants that it may be: their places, digests, and what was seen
    of those that are objects.
    """
    texts = [one["agent"] if isinstance(one, dict) else one[1] for one in header["agents"]]
    versions = [header["versions"].get(key) for key in ("kkota", "environment", "numpy", "torch")]
    saves = [{"save_deals": save} if "save_deals" in settings else {} for save in (False, True)]
    terms = {
        repr((header["all_rules"], header["seed"], versions, {**settings, **s})) for s in saves
    }

    def identities(place: str) -> list[tuple[int, str]]:
        text = texts[int(place)]
        candidates = sorted(seen(text), key=lambda one: one[0] != int(place))[:4]
        return [
            (index, repr((text, (digest, of_object[:2])) if of_object else (parse(text), digest)))
            for index, digest, of_object in candidates
        ]

    for path in sorted(folder.glob("*/*-*-*-*")):
        found = re.fullmatch(r"((?:\d+-){2,3})(\d+)-(\w{16})(?:\.npz|-\d\.jsonl)", path.name)
        if not found or path.is_symlink() or max(map(int, found[1][:-1].split("-"))) >= len(texts):
            continue
        choices = product(
            range(500, 0, -1), terms, product(*map(identities, found[1][:-1].split("-")))
        )
        for deals, term, agents in choices:
            span = f"Span(first={found[2]}, deals={deals})"
            text = f"({term!r}, [{', '.join(identity for _, identity in agents)}], {span})"
            if hashlib.sha256(text.encode()).hexdigest().startswith(found[3]):
                yield path, tuple(index for index, _ in agents), int(found[2]), deals
                break


def chunk(arrays: dict[str, Any]) -> dict[str, Any]:
    """Release 2 kept no sample of a chunk's games, but a match has those with the widest swings."""
    swings = map(json.loads, arrays["widest"].tobytes().splitlines()) if "widest" in arrays else ()
    games = [game for swing in swings for game in swing["games"]]
    for name in arrays.keys() & {"told", "heard"}:  # it tested no opening, of which there are three
        arrays[name] = np.concatenate([arrays[name], np.zeros_like(arrays[name][:, :3])], 1)
    return arrays | {"sample": np.frombuffer(json.dumps(games).encode(), np.uint8)}


# Saved agents and checkpoints.

_TENSOR_NAMES = {
    r"^trunk\.": "trunk.layers.",  # these three are from format 1
    r"^observation\.": "trunk.observation.",
    r"^(?!model\.)": "model.",
    r"^model\.(hidden|open_hands)\.": "model.critic_embedding.",
    r"^model\.critic\.": "model.critic_layers.0.",
    r"^model\.value\.": "model.seat_values.",
    r"^model\.prospects\.": "model.own_value_head.",
}


def weights_header(header: dict[str, Any]) -> dict[str, Any]:
    older: dict[str, Any] = {"logit_scale": 20.0 if header.get("algorithm") == "dmc" else 1.0}
    if header["format"] < 3 and isinstance(header.get("network"), dict):
        header = header | {"network": header["network"] | {"encoder": "observation-1"}}
    return older | header


_RELEASE_2_SEARCH = {
    "draws": 4,
    "likelihood_temperature": 1,
    "likelihood_weight": 0.5,
    "belief_overlap": 0.3,
    "logit_gap": 32.0,
    "depth": 8,
    "q_weight": 256.0,
    "z_cutoff": 1.2,
    "calls": True,
}


def search_defaults(header: Mapping[str, Any]) -> dict[str, Any]:
    """An agent of release 1 or 2 searches as it did, so that its stored results still hold."""
    return _RELEASE_2_SEARCH if header["format"] < 4 else {}


def trained_rule_sets(header: Mapping[str, Any], file: Path) -> Any:
    """Releases 1 and 2 recorded only the last run's. Its config shows a start from a shipped agent.

    Each of those had trained under the defaults.
    """
    if "trained_rules" in header or not isinstance(last := header.get("rule_sets"), list):
        return []
    run = file.parent.parent if file.parent.name == "agents" else file.parent
    config = (run / "config.toml").read_bytes() if (run / "config.toml").is_file() else b""
    shipped = re.search(rb'(?im)^start_from = "(pretrained(-\d)?|hard|zoo:\w+)"', config)
    return [*last, {}] if shipped else last


def tensor_name(name: str, expected: Container[str]) -> str:
    """Today's. A user's model may still have an older name, which is then among the `expected`."""
    tensor, slash, moment = name.partition("/")
    renamed = tensor
    for old, new in _TENSOR_NAMES.items():
        renamed = renamed if renamed in expected else re.sub(old, new, renamed)
    return renamed + slash + moment if renamed in expected else name


def rename_tensors(tensors: dict[str, Any], expected: Container[str]) -> None:
    for name in list(tensors):
        tensors[tensor_name(name, expected)] = tensors.pop(name)


# Pickled environments.


def state_values(game: Any, saved: Any) -> Mapping[str, Any]:
    """Releases 1 and 2 kept a state as the row that is now its fingerprint."""
    if isinstance(saved, Mapping):
        return saved
    fingerprints, values = import_module("envs.core.fingerprint"), {}
    words, blank = fingerprints.WORDS | dict(game.fingerprint_words), game.blank_state({}).values()
    for name, start in words.items():
        values[name] = (
            saved[..., start : start + game.seats] if blank[name].ndim else saved[..., start]
        )
    for name, bit in game.fingerprint_bits.items():
        values[name] = saved[..., 0] >> bit & (3 if name == "named_landlord" else 1) ^ blank[name]
    return values | {"log": saved[..., fingerprints.LOG_WORD :]}


def batch(saved: dict[str, Any]) -> dict[str, Any]:
    if "_blanks" in saved:
        return saved
    game, blanks = saved["game"], np.zeros_like(saved["_states"])
    blanks[:, 0] = saved.pop("_options", saved["_states"][:, 0])
    rows = {"_states": saved["_states"], "_blanks": blanks}
    return saved | {name: state_values(game, rows[name]) for name in rows}


def _network() -> type:
    """A seat environment holds its opponents. Their networks are built again from their weights."""
    network = resolve_name("agents.network.network:Network")

    def thaw(self: Any, state: dict[str, Any]) -> None:
        resolve_name("torch.nn:Module").__setstate__(self, state)
        tensors, part, scale = self.state_dict(), state.get("part"), state.get("logit_scale", 1.0)
        sizes = {"analysis": False} | vars(self.settings)
        users = None if part is None or part.built_in else part
        new = network(self.game, type(self.settings)(**sizes), users)
        rename_tensors(tensors, new.state_dict())
        new.load_state_dict(tensors)
        self.__class__, self.__dict__ = network, vars(new) | {"logit_scale": scale}

    return type("Network", (network,), {"__setstate__": thaw})


def _search_agent(name: str) -> type:
    agent = resolve_name(f"agents.search.agent:{name}")

    def thaw(self: Any, state: dict[str, Any]) -> None:
        settings = _RELEASE_2_SEARCH | {"samples": state.pop("samples")}
        parameters = resolve_name("agents:SearchParameters")(**settings)
        self.__class__, self.__dict__ = agent, state | {"parameters": parameters}

    return type(name, (agent,), {"__setstate__": thaw})


def program(saved: dict[str, Any]) -> dict[str, Any]:
    if "folder" not in saved:
        return saved
    surroundings = resolve_name("agents.outside.surroundings:Surroundings")()
    surroundings.folder = saved.pop("folder")
    return saved | {
        "surroundings": surroundings,
        "watched": resolve_name("agents.outside.hashing:Watched")(),
    }


class NamedClass:
    """Release 2's maker of a user's agent."""

    found: Any
    settings: Mapping[str, Any]

    def make(self, move_seconds: object) -> Any:
        return resolve_name("agents.outside.importing:instantiate")(self.found, self.settings)


# From a module of release 1 or 2 to those that have its classes now.
_MOVED = {
    "agents.baselines": "agents.scripted.baselines",
    "agents.douzero_peers": "agents.outside.douzero_peers",
    "agents.model": "agents.network",
    "agents.model.actor_critic": "agents.network.model",
    "agents.model.analyst": "agents.network.model",
    "agents.model.layers": "agents.network.layers",
    "agents.model.network": "agents.network.network",
    "agents.model.neural": "agents.network.agent",
    "agents.model.part": "agents.network.part",
    "agents.model.search": "agents.search.agent",
    "agents.model.settings": "agents.network.settings",
    "agents.neural": "agents.network.agent",
    "agents.outside.named_class": "kkota.migrations",
    "agents.outside.scopes": "agents.outside.importing",
    "agents.outside.user_classes": "agents.outside.importing",
    "agents.rule": "agents.scripted.rule",
    "agents.settings": "agents.network.settings",
    "envs.aec": "envs.adapters.aec",
    "envs.compact": "envs.adapters.compact",
    "envs.core.options": "envs.engine.options",
    "envs.decisions": "envs.core.decisions",
    "envs.doudizhu": "envs.games.doudizhu",
    "envs.doudizhu.compact": "envs.games.doudizhu.compact",
    "envs.doudizhu.game": "envs.games.doudizhu.game",
    "envs.errors": "envs.checks.errors",
    "envs.kernels": "envs.engine",
    "envs.kernels.layout": "envs.encoding.layout",
    "envs.layout": "envs.encoding.layout",
    "envs.options": "envs.engine.options",
    "envs.registry": "envs.games.registry",
    "envs.sasaki": "envs.games.sasaki",
    "envs.sasaki.game": "envs.games.sasaki.game",
    "envs.view": "envs.core.view",
}


def classes_of(home: str) -> Callable[[str], Any]:
    """The `__getattr__` of a module that a pickle names."""

    def find(name: str) -> Any:
        if name == "Network":
            return _network()
        if name.endswith("SearchAgent"):
            return _search_agent(name)
        if name.islower() and name not in ("get_game", "_running"):
            raise AttributeError(name)
        return getattr(import_module(home), name.lstrip("_") if name.islower() else name)

    return find


class _MovedModules(MetaPathFinder, Loader):
    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        return ModuleSpec(name, self, is_package=True) if name in _MOVED else None

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = classes_of(_MOVED[module.__name__])


def find_moved_classes() -> None:
    sys.meta_path.append(_MovedModules())
