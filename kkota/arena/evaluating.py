"""`kkota.evaluate`: from its arguments to a tournament."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from envs import BadInput, get_game
from envs.checks.errors import whole_number
from kkota.arena import jobs, store
from kkota.arena.deal_sets import read_deal_set
from kkota.arena.duplicate import games_a_deal
from kkota.arena.entering import Sources, enter_labelled, labelled_sources
from kkota.arena.entrants import MOST_DEALS, checked_conditions, checked_deals
from kkota.arena.extending import EarlierTournament
from kkota.arena.schedule import Schedule
from kkota.arena.store import Results
from kkota.arena.tournament import Tournament, checked_seating


def evaluate(
    game: str | None = None,
    agents: Sources = (),
    *,
    deals: int | None = None,
    series: int | None = None,
    seed: int | None = None,
    rules: Mapping[str, Any] | None = None,
    seating: str | None = None,
    out: store.Out = None,
    save_deals: bool = False,
    until_decided: bool = False,
    deal_file: str | Path | None = None,
    extend: str | Path | None = None,
    move_seconds: float | None = None,
    strict: bool = False,
    workers: int | None = None,
    ray: str | None = None,
    verbose: bool = False,
) -> Results:
    """Play a round robin between agents, on duplicate deals.

    Args:
        game: The game's name. An extended tournament keeps its own.
        agents: Names or objects, in a list or in a dict by label.
        deals: The deals in each match. The default is 2,000, or all those of ``deal_file``.
        series: How many deals in a row the same players keep their seats, and may remember.
        seed: It decides the deals. The default is 0.
        rules: The game's options that are not at their defaults.
        seating: ``"sides"`` or ``"solo"``. The default is sides, where the deal decides them.
        out: The folder for the results and the report, or ``True`` for a new one in ``results/``.
            Without it nothing is written, unless a tournament is extended.
        save_deals: Whether to write every game to ``games.jsonl``.
        until_decided: Whether a match stops once it is decided. ``deals`` is then the most.
        deal_file: A file of deals to play from their start, in place of random ones.
        extend: The folder of a finished tournament that is to gain these agents or deals.
        move_seconds: The time limit on an outside agent's move. The default is 30 for a named class
            or a program, 300 for a language model, and none for an object.
        strict: Whether to stop at the first agent that fails. By default it is withdrawn.
        workers: How many processes play. By default, a long job takes all the cores.
        ray: ``"local"`` or a cluster's address, to run the workers on Ray.
        verbose: Whether to print the progress and the main tables.

    Returns:
        What ``results.json`` holds, with the ``"ratings"``, the ``"matches"`` and the agents that
        ``"failed"``.
    """
    labelled, found = labelled_sources(agents), None
    earlier = None if extend is None else EarlierTournament.read(Path(os.path.abspath(extend)))
    if earlier:
        earlier.refuse_changes(game, rules, seed, seating, series, deals, deal_file)
        labelled, out, old = earlier.joined_by(labelled), out or earlier.folder, earlier.results
        game, rules, seed, seating = old.game, old.rules, old.seed, old.seating
        save_deals, until_decided = save_deals or old.save_deals, until_decided or old.until_decided
        deals, series = deals or old.deals, old.series
        if old.deal_file and deal_file is None:
            deal_file, found = old.deal_file.path, earlier.found(old.deal_file.path)
    if game is None:
        raise BadInput("name the game, with --game, or a tournament to --extend")
    out = store.anchored(out)
    conditions = checked_conditions(game, rules, 0 if seed is None else seed)
    if deal_file is None:
        deals = None if deals is None else checked_deals(deals)
    else:
        most = whole_number("deals", MOST_DEALS if deals is None else deals, 1, MOST_DEALS)
        deal_set, rules = read_deal_set(found or deal_file, conditions.game, conditions.rules, most)
        deal_set = replace(deal_set, name=str(deal_file))
        conditions = conditions._replace(game=get_game(game, rules), rules=rules, deal_set=deal_set)
        deals = len(deal_set.setups)
    seating = checked_seating(conditions, seating, series)
    schedule = Schedule.checked(
        deals, series, games_a_deal(conditions.game, seating), until_decided
    )
    if save_deals and not out:
        raise BadInput("save_deals needs a folder to save them in: give out")
    entrants = enter_labelled(labelled, conditions, 2, move_seconds)
    tournament = Tournament(conditions, entrants, schedule, seating, bool(save_deals))
    return jobs.run(
        tournament, out, workers, ray, verbose, strict, earlier.folder if earlier else None
    )
