"""From a job's names and objects to its entrants. One that cannot be loaded has a fault."""

import hashlib
import inspect
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import count
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any, NamedTuple

from agents import SearchParameters
from agents.naming import names, parts
from agents.naming.kinds import AGENT_FILE, KINDS, checked_seconds, is_ours, kind_of
from agents.naming.loading import as_player, load, runs_users_code
from agents.naming.parts import NETWORK_ROLES
from agents.outside.child import ChildAgent
from agents.outside.hashing import digest_of
from agents.outside.importing import source_of, split_name
from agents.outside.surroundings import Surroundings
from agents.player import Player
from agents.scripted.baselines import RandomAgent
from envs import BadInput
from envs.checks.errors import brief
from kkota import cores, terminal
from kkota.arena.duplicate import Conditions
from kkota.arena.entrants import Entrant

MOST_AGENTS = 64
LABELLED_FILES = (".py", ".safetensors")
MOST_AWAKE = 12  # child processes that a worker keeps, since each takes a second to start

Sources = Sequence[Any] | Mapping[str, Any]  # names or objects; or either, by label
Labelled = tuple[str, str, Any]  # a label, the text that results record, and the source


class SavedAgent(NamedTuple):
    """A source whose label and path are never parsed, with its user's parts by role."""

    label: str
    path: Path
    parts: Mapping[str, Any]


def labelled_sources(sources: Sources) -> list[Labelled]:
    if isinstance(sources, str) or not isinstance(sources, Sequence | Mapping):
        raise BadInput(f"agents must be a list, or a dict by label, not {brief(sources)}")
    pairs = sources.items() if isinstance(sources, Mapping) else ((None, s) for s in sources)
    labelled = []
    for label, source in pairs:
        if isinstance(source, SavedAgent):
            named = {role: part for role, part in source.parts.items() if role in NETWORK_ROLES}
            agent = load(source.path, **named)
            text = parts.joined(f"{source.label}={source.path}", _as_text(named))
            labelled.append((source.label, text, agent))
        elif isinstance(source, str | os.PathLike):
            text = names.text_of(source)
            labelled.append((str(label or names.parse(text).label), text, source))
        else:
            labelled.append((str(label or type(source).__name__), type(source).__name__, source))
    return labelled


def _as_text(named: Mapping[str, Any]) -> dict[str, str]:
    return {
        role: code if isinstance(code, str) else parts.name_of(code) for role, code in named.items()
    }


def by_folders(labelled: Sequence[Labelled]) -> list[Labelled]:
    """Files that share a name, and have no labels, are labelled by their folders."""
    specs = {
        text: names.parse(text) for _, text, source in labelled if isinstance(source, str | Path)
    }
    places = {text: split_name(spec.name)[0] or spec.name for text, spec in specs.items()}
    files = {t: Path(os.path.abspath(p)) for t, p in places.items() if p.endswith(LABELLED_FILES)}

    def folder_of(text: str) -> str:
        file = files.get(text)
        others = {other.parts[:-1] for other in files.values() if file and other.name == file.name}
        if file is None or len(others) < 2:
            return text
        ends = (file.parts[-1 - length : -1] for length in count(1))
        return "/".join(next(e for e in ends if sum(o[-len(e) :] == e for o in others) < 2))

    wanted = {t: folder_of(t) for label, t, _ in labelled if label == t}
    uses = Counter([*wanted.values(), *{label for label, text, _ in labelled if label != text}])
    return [
        (wanted[text] if label == text and uses[wanted[text]] == 1 else label, text, source)
        for label, text, source in labelled
    ]


def enter(
    sources: Sources, conditions: Conditions, fewest: int, move_seconds: float | None = None
) -> list[Entrant]:
    return enter_labelled(labelled_sources(sources), conditions, fewest, move_seconds)


def enter_labelled(
    labelled: Sequence[Labelled], conditions: Conditions, fewest: int, move_seconds: float | None
) -> list[Entrant]:
    if not fewest <= len(labelled) <= MOST_AGENTS:
        raise BadInput(f"name from {fewest} to {MOST_AGENTS} agents, not {len(labelled)}")
    if move_seconds is not None:
        checked_seconds("move_seconds", move_seconds)
    labelled, game = by_folders(labelled), conditions.game
    rules, unseen = game.rules(conditions.rules), dict[int, dict[str, Any]]()
    uses, entrants = Counter(label for label, *_ in labelled), list[Entrant]()
    taken = {label for label in uses if uses[label] == 1}
    specs = [_checked_spec(source, conditions) for *_, source in labelled]

    def loaded(index: int) -> Player | BadInput:
        try:
            player = as_player(labelled[index][2], game, move_seconds, runs_users_code)
            player.check_rules(rules)
            unseen[index] = player.unseen_rules(rules)
        except BadInput as error:
            return error
        if len(apart) > MOST_AWAKE and index not in apart[:MOST_AWAKE]:
            player.close()
        return player

    named = {n: (kind_of(s.name, game)[0], s.settings) for n, s in enumerate(specs) if s}
    apart = [index for index in named if runs_users_code(*named[index])]
    players = {index: loaded(index) for index in range(len(specs)) if index not in apart}
    for index, error in players.items():
        if isinstance(error, BadInput) and not _may_fail(specs[index], conditions):
            raise error
    if apart:
        with ThreadPool(cores.available()) as pool:
            players.update(zip(apart, pool.map(loaded, apart, 1), strict=True))
    for index, ((label, text, source), spec) in enumerate(zip(labelled, specs, strict=True)):
        numbered = (f"{label} #{number}" for number in count(1))
        name = label if uses[label] == 1 else next(one for one in numbered if one not in taken)
        taken.add(name)
        if isinstance(player := players[index], BadInput):
            entrants.append(Entrant(label, name, text, None, RandomAgent(), fault=str(player)))
        else:
            seen, path = (None, names.path_in(spec.name)) if spec else (_seen_of(source), None)
            path = path and os.path.abspath(path)
            origin = None if spec else source_of(type(source))
            facts = path, unseen[index], _former_digest(player, entrants)
            entrants.append(Entrant(label, name, text, origin, player, seen, None, *facts))
    return entrants


def _checked_spec(source: object, conditions: Conditions) -> names.Spec | None:
    """A mistake in a name is the caller's, and withdraws nobody."""
    if not isinstance(source, str | os.PathLike):
        return None
    spec = names.parse(names.text_of(source))
    kind_of(spec.name, conditions.game)
    Surroundings(spec.settings.get("pass_env", ""))
    if is_ours(spec.name) and os.path.isfile(os.path.join(spec.name, AGENT_FILE)):
        terminal.warn(f"{spec.name} is Kkota's own agent. For the folder, write ./{spec.name}")
    return spec


def _may_fail(spec: names.Spec | None, conditions: Conditions) -> bool:
    """Whether the fault can lie in an entrant's own files."""
    kinds = KINDS["network"], KINDS["search"], KINDS["program"]
    return bool(spec and not is_ours(spec.name) and kind_of(spec.name, conditions.game)[0] in kinds)


def _former_digest(player: Player, earlier: Sequence[Entrant]) -> str | None:
    """Release 2 also hashed what the earlier entrants from the same file had read."""
    if not isinstance(player, ChildAgent) or not player.texts:
        return None
    players = *(entrant.player for entrant in earlier), player
    siblings = [p for p in players if isinstance(p, ChildAgent) and p.texts == player.texts]
    files = dict.fromkeys(file for sibling in siblings for file in sibling.files)
    return digest_of([*player.texts, *files]) if list(files) != list(player.files) else None


def _seen_of(agent: object) -> object:
    """An object's code, and the settings and weights of ours. Its other state may be a tally."""
    holders = (getattr(holder, "__dict__", {}) for holder in (agent, *type(agent).__mro__))
    methods = [v for holder in holders for v in holder.values() if inspect.isfunction(v)]
    digest = hashlib.sha256()
    for method in methods:
        constants = [c for c in method.__code__.co_consts if isinstance(c, str | int | float)]
        digest.update(
            method.__code__.co_code + ascii((constants, method.__code__.co_names)).encode()
        )
    network: Any = getattr(agent, "network", None)
    for tensor in network.state_dict().values() if hasattr(network, "state_dict") else ():
        digest.update(tensor.detach().cpu().double().numpy().tobytes())
    settings = [getattr(agent, key, None) for key in ("temperature", "samples")]
    if isinstance(search := getattr(agent, "parameters", None), SearchParameters):
        settings += vars(search).values()
    numbers = [value for value in settings if isinstance(value, int | float)]
    return digest.hexdigest(), numbers, _words_behind(getattr(agent, "ask", None))


def _words_behind(ask: Any) -> list[str]:
    """A text agent's moves cost too much to replay, so its function's texts must tell its model."""
    cells = [cell.cell_contents for cell in getattr(ask, "__closure__", None) or ()]
    code, scope = getattr(ask, "__code__", None), getattr(ask, "__globals__", {})
    values = [*cells, *map(scope.get, code.co_names if code else ()), *getattr(ask, "args", ())]
    values += getattr(ask, "keywords", {}).values()
    values += getattr(getattr(ask, "__self__", ask), "__dict__", {}).values()
    return [value for value in values if isinstance(value, str)]
