"""The deals that `review`, `replay` and `advise` are given."""

import os
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

import envs
from envs import BadInput, Game, View
from envs.checks.errors import brief, whole_number
from envs.checks.textfiles import read_json_values
from envs.records.deal_files import PlacedDeal, checked, placed, read_records
from kkota.terminal import warn

SUFFIXES = (".json", ".jsonl", ".ndjson", ".txt")
MOST_NAMES = 12  # in a message

PlayedMove = tuple[View, str]  # a position, and the move that was made in it


def _holds_deals(file: Path) -> bool:
    if not file.is_file() or file.suffix.lower() not in SUFFIXES or file.name == "results.json":
        return False
    try:
        _, first = next(read_json_values(file), ("", None))
    except BadInput:
        return file.suffix.lower() != ".txt"  # reading it will say what is wrong
    return isinstance(first, Mapping) and not {"hands", "hand", "moves"}.isdisjoint(first)


def _files_in(folder: Path, tell: Callable[[str], None]) -> list[Path]:
    visible = sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))
    holds = {entry: _holds_deals(entry) for entry in visible}
    others = [entry.name + os.sep * entry.is_dir() for entry in visible if not holds[entry]]
    more = [f"{len(others) - MOST_NAMES:,} more"] * (len(others) > MOST_NAMES)
    if names := ", ".join(others[:MOST_NAMES] + more):
        tell(f"These are no deal files, so they are left out of {folder}: {names}")
    if "results.json" in others and not any(holds.values()):
        raise BadInput(f"{folder} has results and no deals: play them with --save-deals")
    return [entry for entry in visible if holds[entry]]


def deals_in(
    source: Any,
    index: int | None,
    rules: Mapping[str, Any],
    views: bool = False,
    tell: Callable[[str], None] = warn,
) -> Iterator[PlacedDeal]:
    """Of a deal, a list of deals, a file, or a folder of files. `index` picks one."""
    deals: Iterable[PlacedDeal]
    if isinstance(source, str | os.PathLike):
        found = _files_in(Path(source), tell) if os.path.isdir(source) else [Path(source)]
        deals = (deal for file in found for deal in read_records(file, views))
    else:
        is_many = isinstance(source, Iterable) and not isinstance(source, Mapping)
        deals = map(checked, source if is_many else [source])
    if index is not None:
        deals = islice(deals, whole_number("index", index, 0, sys.maxsize - 1), index + 1)
    deal = None
    for deal in deals:
        if rules and isinstance(deal.get("rules"), dict):  # a View's have not been checked yet
            with placed(deal):
                spelled_out = envs.get_game(deal.get("game", "")).spelled_out
                deal["rules"] = spelled_out(deal["rules"]) | spelled_out(rules)
        yield deal
    if deal is None:
        lacking = "deals" if index is None else f"deal number {index}; they count from 0"
        raise BadInput(f"{brief(source) if isinstance(source, list) else source} has no {lacking}")


def players_of(deal: Mapping[str, Any], game: Game) -> list[str]:
    names = deal.get("players") or [f"seat {number}" for number in range(game.seats)]
    if not isinstance(names, list | tuple) or len(names) != game.seats:
        raise BadInput(f"players must be a list of {game.seats} names, not {brief(names)}")
    return list(map(str, names))


def hinted_steps(deal: Mapping[str, Any]) -> list[int]:
    steps = deal.get("hinted", [])
    if not isinstance(steps, list | tuple) or any(type(step) is not int for step in steps):
        raise BadInput(f"hinted must be a list of places among the moves, not {brief(steps)}")
    return list(steps)


def real_choices(steps: Iterable[PlayedMove]) -> list[PlayedMove]:
    return [(view, move) for view, move in steps if len(view.legal_moves) > 1]


def known_steps(deal: Mapping[str, Any], seats: Collection[int] | None = None) -> list[PlayedMove]:
    """The steps of these seats. If the deal lacks a key for only some choices, a line names it."""
    gaps = dict[int, str]()
    steps = list(envs.replay(deal, on_gap=gaps.__setitem__))
    steps = [(view, move) for view, move in steps if seats is None or view.seat in seats]
    for missing in (gaps[seat] for seat in gaps if seats is None or seat in seats):
        if not real_choices(steps):
            with placed(deal):
                raise BadInput(missing)
        place = getattr(deal, "place", "") or "the deal"
        warn(f"Some choices in {place} cannot be judged, because {missing}.")
    return steps
